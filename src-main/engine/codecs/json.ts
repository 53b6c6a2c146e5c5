import { isLosslessNumber, isSafeNumber, LosslessNumber, stringify } from 'lossless-json';
import type { ZodType } from 'zod';
import { isSurelyWithinLimits, parseKeeping } from './json-text';

/** JSON in which a number that a double would round is kept as its text. */
export type Json = null | boolean | number | LosslessNumber | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

/** A number of sixteen or more digits, or a large exponent. A match in a string only costs time. */
const MAY_ROUND = /[:,[][\s-]*\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;

/** Throws a `SyntaxError` on bad input, and `PastLimit`. */
export function parseJson(text: string): Json {
  const isPlain = !MAY_ROUND.test(text) && isSurelyWithinLimits(text);
  return (isPlain ? JSON.parse(text) : parseKeeping(text, isSafeNumber)) as Json;
}

/**
 * Keeps the spelling of every number, for JSON that is written back. Java cannot load a table in
 * which a double's default of `1.0` has become `1`.
 */
export function parseVerbatim(text: string): Json {
  return parseKeeping(text, (digits) => {
    const value = Number(digits);
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER && String(value) === digits;
  }) as Json;
}

/** For documents of our own, in which every number is a double. */
export function parseDocument(text: string): unknown {
  return parseKeeping(text, () => true);
}

/** Also writes a `bigint` as a number. */
export function stringifyJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? 'null';
}

export function isJsonObject(value: Json | undefined): value is JsonObject {
  return (
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    !(value instanceof LosslessNumber)
  );
}

/** The digits of a JSON number; undefined for any other value. */
export function numberText(value: Json | undefined): string | undefined {
  if (typeof value === 'number') return String(value);
  return isLosslessNumber(value) ? value.value : undefined;
}

export function jsonInteger(value: Json | undefined): bigint | undefined {
  const text = numberText(value);
  return text !== undefined && /^-?\d+$/.test(text) ? BigInt(text) : undefined;
}

/** A JSON number with exactly these digits. */
export function jsonNumber(digits: string | bigint): LosslessNumber {
  return new LosslessNumber(String(digits));
}

/** A string as it is, and anything else as JSON. */
export function jsonText(value: Json): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

/** An object's own member: a column may well be called `constructor`. */
export function member(value: Json | undefined, key: string): Json | undefined {
  return isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** What was read, or else a clause about the first fault. */
export type Fitted<T> = { data: T } | { fault: string };

export function fitShape<T>(shape: ZodType<T>, value: unknown): Fitted<T> {
  const result = shape.safeParse(value);
  if (result.success) return { data: result.data };
  const { path = [], message = '' } = result.error.issues[0] ?? {};
  const found = path.reduce<unknown>((parent, key) => Reflect.get(Object(parent), key), value);
  const place = path.join('.') || 'its top level';
  return { fault: found === undefined ? `${place} is missing` : `${place} is wrong (${message})` };
}
