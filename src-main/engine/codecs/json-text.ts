import { randomUUID } from 'node:crypto';
import { isNumber, LosslessNumber } from 'lossless-json';
import { LIMITS, PastLimit } from '../util/limits';

/**
 * `JSON.parse`, within the limits and without rounding. A parser written in JavaScript would
 * recurse, and would take many times the memory for a long string.
 */

/** No input can hold this key, so it can carry a number's digits through `JSON.parse`. */
const DIGITS = randomUUID();
const NUMBER = /[-+.\deE]+/y;
const [QUOTE, BACKSLASH, COMMA, MINUS, ZERO, NINE] = [0x22, 0x5c, 0x2c, 0x2d, 0x30, 0x39];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** The offset of the quote that closes the string which opens at `start`. */
function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return text.length;
}

/** The offset after an integer of up to fifteen digits, which a double holds. Otherwise 0. */
function endOfShortInteger(text: string, start: number): number {
  let at = start;
  while (text.charCodeAt(at) >= ZERO && text.charCodeAt(at) <= NINE) at++;
  const next = text.charCodeAt(at);
  return at - start <= 15 && (next === COMMA || next === CLOSE_OBJECT) ? at : 0;
}

/** Checks the limits, and wraps each number that must keep its digits. Bad JSON stays bad. */
function withNumbersWrapped(text: string, fitsDouble: (digits: string) => boolean): string {
  const parts: string[] = [];
  let [depth, values, copied] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === COMMA) values++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) {
      values++;
      if (++depth > LIMITS.jsonDepth) throw new PastLimit('jsonDepth');
    } else if (code === MINUS || (code >= ZERO && code <= NINE)) {
      const end = endOfShortInteger(text, at);
      if (end > 0 && depth > 0) {
        at = end - 1;
        continue;
      }
      NUMBER.lastIndex = at;
      const digits = NUMBER.exec(text)?.[0] ?? '-';
      if (!fitsDouble(digits) && isNumber(digits)) {
        parts.push(text.slice(copied, at), `{"${DIGITS}":"${digits}"}`);
        copied = at + digits.length;
      }
      at += digits.length - 1;
    }
    if (values > LIMITS.jsonValues) throw new PastLimit('jsonValues');
    // Outside any bracket, the rest is not JSON however it goes on.
    if (depth <= 0 && code > 0x20) break;
  }
  return parts.length === 0 ? text : parts.join('') + text.slice(copied);
}

function unwrapped(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(unwrapped);
  const members = value as Record<string, unknown>;
  const digits = members[DIGITS];
  if (typeof digits === 'string') return new LosslessNumber(digits);
  for (const key in members) {
    const inner = members[key];
    if (typeof inner === 'object') members[key] = unwrapped(inner);
  }
  return value;
}

/** Throws a `SyntaxError` on bad input. Numbers that do not fit become `LosslessNumber`s. */
export function parseKeeping(text: string, fitsDouble: (digits: string) => boolean): unknown {
  const wrapped = withNumbersWrapped(text, fitsDouble);
  if (wrapped === text) return JSON.parse(text);
  try {
    return unwrapped(JSON.parse(wrapped));
  } catch (error) {
    // Parse the original text, so that the error thrown refers to what the caller gave.
    JSON.parse(text);
    throw error;
  }
}

function keysIn(value: unknown): number {
  if (typeof value !== 'object' || value === null || value instanceof LosslessNumber) return 0;
  const own = Array.isArray(value) ? 0 : 1;
  return Object.values(value).reduce<number>((total, item) => total + own + keysIn(item), 0);
}

/** Whether parsing `text` as `value` lost a member, because an object has one key twice. */
export function hasRepeatedKey(text: string, value: unknown): boolean {
  let colons = 0;
  for (let at = 0; at < text.length; at++) {
    if (text.charCodeAt(at) === QUOTE) at = endOfString(text, at);
    else if (text[at] === ':') colons++;
  }
  return colons > keysIn(value);
}

/** A cheap check that spares small texts, of which there can be millions, the full scan. */
export function isSurelyWithinLimits(text: string): boolean {
  if (text.length <= 2 * LIMITS.jsonDepth) return true;
  if (text.length > LIMITS.jsonValues) return false;
  let opened = 0;
  for (const bracket of '{[') {
    for (let at = text.indexOf(bracket); at >= 0; at = text.indexOf(bracket, at + 1))
      if (++opened > LIMITS.jsonDepth) return false;
  }
  return true;
}
