import {
  isJsonObject,
  jsonInteger,
  member,
  type Json,
  type JsonObject,
} from '../../../codecs/json';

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
