import { isJsonObject, jsonInteger, type Json } from '../../codecs/json';

const isLong = (value: Json) => jsonInteger(value) !== undefined;
const isBoolean = (value: Json) => typeof value === 'boolean';
/** Engines take a number or a boolean for its text. */
const isText = (value: Json | undefined) => !isJsonObject(value) && !Array.isArray(value);
const isMap = (value: Json) => isJsonObject(value) && Object.values(value).every(isText);

/** The optional fields that reading a table does not need, and that other engines parse by type. */
const OPTIONAL_FIELDS = Object.entries({
  tags: isMap,
  baseRowId: isLong,
  defaultRowCommitVersion: isLong,
  clusteringProvider: isText,
  deletionTimestamp: isLong,
  extendedFileMetadata: isBoolean,
  lastUpdated: isLong,
  createdTime: isLong,
});

/** Those of `commitInfo`, which the protocol leaves free, and Spark parses by type. */
const INFO_FIELDS = Object.entries({
  timestamp: isLong,
  inCommitTimestamp: isLong,
  readVersion: isLong,
  isBlindAppend: isBoolean,
  operationParameters: isJsonObject,
  operationMetrics: isJsonObject,
  tags: isJsonObject,
});

export function mistypedInfo(commitInfo: object = {}): string[] {
  return mistypedAmong(INFO_FIELDS, commitInfo);
}

/** The optional fields of an action that have the wrong type. */
export function mistypedFields(action: object): string[] {
  return mistypedAmong(OPTIONAL_FIELDS, action);
}

function mistypedAmong(fields: [string, (value: Json) => boolean][], action: object): string[] {
  const mistyped: string[] = [];
  for (const [name, isValid] of fields) {
    const value = (action as Record<string, Json | undefined>)[name] ?? null;
    if (value !== null && !isValid(value)) mistyped.push(name);
  }
  return mistyped;
}

export function withoutMistyped<T extends object>(action: T): T {
  const mistyped = mistypedFields(action);
  if (mistyped.length === 0) return action;
  return Object.fromEntries(Object.entries(action).filter(([key]) => !mistyped.includes(key))) as T;
}
