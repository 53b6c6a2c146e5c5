import { randomUUID } from 'node:crypto';
import { messageOf } from '../../contract/errors';
import { isJsonObject, jsonNumber, type Json, type JsonObject } from '../model/json';
import { isSurelyWithinLimits, parseKeeping } from '../model/json-text';
import { PastLimit } from '../model/limits';
import { faultAt, pastLimitAt, requireShortRecord, type Pass, type SourceFile } from './file';
import type { RoutineLines } from './json-patterns';
import { textOf } from './text';

/** A routine line is left as text. */
export type JsonRecord = { line: number } & ({ value: JsonObject } | { text: string });

const HINT = 'Each line must be one JSON object. If this is the last, the file may be cut short.';
const NOT_DATA = /^(\/\/|#|```|$)/;
const MAY_ROUND = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;
/** A number that JavaScript spells otherwise, such as 1.10, 1E5, -0 or 0.0000001. */
const MAY_RESPELL = /[:,[]\s*(?:-0\b|-?[\d.]+[eE]|-?\d+\.(?:\d*0\b|0{6}))/;
/** Strings, so as to step over them; numbers; Python's words for what JSON lacks; stray commas. */
const TOKENS = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|NaN|-?Infinity|,(?=\s*[}\]])/g;
/** No file can hold this, so it can carry a number's digits through `JSON.parse`. */
const DIGITS_MARK = randomUUID().slice(0, 18);

function protect(token: string, keepsSpelling: boolean): string {
  if (token.startsWith('"')) return token;
  if (token === ',') return '';
  if (!/\d/.test(token)) return `"${DIGITS_MARK}${token}"`;
  const isShort = !keepsSpelling && token.length < 16 && !/e[+-]?\d{3}/i.test(token);
  const isExact = isShort || String(+token) === token;
  return isExact || Number.isNaN(+token) ? token : `"${DIGITS_MARK}${token}"`;
}

function revive(value: Json | undefined): Json | undefined {
  if (typeof value === 'string' && value.startsWith(DIGITS_MARK)) {
    const digits = value.slice(DIGITS_MARK.length);
    return /\d/.test(digits) ? jsonNumber(digits) : Number(digits);
  }
  if (typeof value !== 'object' || value === null) return value;
  const members = value as JsonObject;
  for (const key of Object.keys(members)) members[key] = revive(members[key]);
  return value;
}

/** Like `parseJson`, but it takes NaN and trailing commas, and stays fast on long numbers. */
export function parseRowJson(text: string, keepsSpelling = false): Json {
  const isSmall = isSurelyWithinLimits(text);
  if (isSmall && !MAY_ROUND.test(text) && !(keepsSpelling && MAY_RESPELL.test(text))) {
    try {
      return JSON.parse(text) as Json;
    } catch {
      // Tried again below.
    }
  }
  const mended = text.replace(TOKENS, (token) => protect(token, keepsSpelling));
  const value = (isSmall ? JSON.parse(mended) : parseKeeping(mended, () => true)) as Json;
  return mended.includes(DIGITS_MARK) ? (revive(value) ?? null) : value;
}

function recordOf(file: SourceFile, text: string, line: number, keepsSpelling = false): JsonRecord {
  let value: Json;
  try {
    value = parseRowJson(text, keepsSpelling);
  } catch (error) {
    if (error instanceof PastLimit) throw pastLimitAt(file, line, error.limit);
    const reason = messageOf(error).replace(/(,| in JSON) .*/s, '');
    throw faultAt(file, line, `this is not valid JSON (${reason})`, HINT);
  }
  if (isJsonObject(value)) return { line, value };
  throw faultAt(file, line, `${text.slice(0, 40)} is not a JSON object`, HINT);
}

async function* byLine(
  pass: Pass,
  routine: RoutineLines,
  keepsSpelling: boolean,
): AsyncGenerator<JsonRecord[]> {
  let [rest, line] = ['', 0];
  const records = (lines: string[]) => {
    const found: JsonRecord[] = [];
    for (const raw of lines) {
      const text = raw.trim();
      line++;
      if (!text.startsWith('{') && NOT_DATA.test(text)) continue;
      if (routine.has(text)) found.push({ line, text });
      else
        found.push(
          recordOf(pass.file, text.endsWith(',') ? text.slice(0, -1) : text, line, keepsSpelling),
        );
    }
    return found;
  };
  for await (const piece of textOf(pass)) {
    const lines = piece.includes('\r') ? piece.split(/\r\n?|\n/) : piece.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    const found = records(lines);
    yield found;
    if (found.some((record) => 'value' in record)) routine.update();
    requireShortRecord(pass.file, line + 1, rest);
  }
  yield records([rest]);
}

/** For objects that span lines or share one: an array, or the output of a pretty-printer. */
async function* byBrace(pass: Pass, keepsSpelling: boolean): AsyncGenerator<JsonRecord[]> {
  let [open, line, firstLine, depth, arrays] = ['', 1, 1, 0, 0];
  let state: 'code' | 'string' | 'escape' | 'comment' = 'code';
  for await (const piece of textOf(pass)) {
    const records: JsonRecord[] = [];
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece.charAt(at);
      const endsLine = character === '\n' || (character === '\r' && piece[at + 1] !== '\n');
      if (endsLine) line++;
      if (state === 'comment') state = endsLine ? 'code' : state;
      else if (state === 'escape') state = 'string';
      else if (state === 'string')
        state = character === '\\' ? 'escape' : character === '"' ? 'code' : state;
      else if (character === '{') {
        if (depth++ === 0) [start, firstLine] = [at, line];
      } else if (depth > 0) {
        if (character === '"') state = 'string';
        if (character !== '}' || --depth > 0) continue;
        records.push(
          recordOf(pass.file, open + piece.slice(start, at + 1), firstLine, keepsSpelling),
        );
        open = '';
      } else if (character === (arrays === 0 ? '[' : ']')) arrays = 1 - arrays;
      else if ('/#`'.includes(character)) state = 'comment';
      else if (!/[\s,]/.test(character))
        recordOf(
          pass.file,
          piece
            .slice(at)
            .split(/[\r\n,]/, 1)
            .join(),
          line,
        );
    }
    if (depth > 0) open += piece.slice(start);
    yield records;
    requireShortRecord(pass.file, firstLine, open);
  }
  if (depth + arrays > 0) {
    const fault = `${depth > 0 ? 'an object' : 'the array'} never closes`;
    throw faultAt(pass.file, depth > 0 ? firstLine : line, fault, 'The file may be cut short.');
  }
}

function firstDataLine(start: string): string {
  return (
    start
      .split(/[\r\n]/, 200)
      .find((line) => !NOT_DATA.test(line.trim()))
      ?.trim() ?? ''
  );
}

export function looksLikeJson(start: string): boolean {
  return /^(\[\s*)?\{\s*("|\}|$)|^\[$/.test(firstDataLine(start));
}

/**
 * `routine` is updated between batches, from what the caller has made of them. `keepsSpelling` is
 * for numbers that may go into a column of text, where 1.10 must not become 1.1.
 */
export function jsonRecords(
  pass: Pass,
  start: string,
  routine: RoutineLines,
  keepsSpelling = false,
): AsyncGenerator<JsonRecord[]> {
  return /^\{.*\},?$/s.test(firstDataLine(start))
    ? byLine(pass, routine, keepsSpelling)
    : byBrace(pass, keepsSpelling);
}
