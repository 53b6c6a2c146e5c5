import { LosslessNumber, parse } from 'lossless-json';
import { isJsonObject, jsonInteger, member, type Json, type JsonObject } from '../../../model/json';

/**
 * Keeps the spelling of every number, for JSON that is written back. Java cannot load a table in
 * which a double's default of `1.0` has become `1`.
 */
export function parseVerbatim(text: string): Json {
  return parse(text, null, {
    parseNumber: (digits) => {
      const value = Number(digits);
      const exact = String(value) === digits && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
      return exact ? value : new LosslessNumber(digits);
    },
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Json;
}

export function textAt(value: Json | undefined, key: string): string | undefined {
  const found = member(value, key);
  return typeof found === 'string' ? found : undefined;
}

export function longAt(value: Json | undefined, key: string): bigint | undefined {
  return jsonInteger(member(value, key));
}

/** For field ids and times, which a double holds exactly. */
export function numberAt(value: Json | undefined, key: string): number | undefined {
  const found = longAt(value, key);
  return found === undefined ? undefined : Number(found);
}

export function objectAt(value: Json | undefined, key: string): JsonObject {
  const found = member(value, key);
  return isJsonObject(found) ? found : {};
}

export function listAt(value: Json | undefined, key: string): Json[] {
  const found = member(value, key);
  return Array.isArray(found) ? found : [];
}

export function propertyOf(metadata: JsonObject, key: string): string | undefined {
  return textAt(metadata.properties, key);
}

export function without(object: JsonObject, ...keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

export function highest(values: (number | undefined)[], floor: number): number {
  return values.reduce<number>((most, value) => Math.max(most, value ?? floor), floor);
}
