import { messageOf } from '../../contract/errors';
import { isJsonObject, parseJson, type Json, type JsonObject } from '../codecs/json';
import { hasRepeatedKey } from '../codecs/json-text';
import { PastLimit } from '../util/limits';
import { faultAt, pastLimitAt, requireShortRecord, type Pass, type SourceFile } from './file';
import type { Skim } from './skim';
import { textOf, wholeLines } from './text';

export interface JsonRecord {
  line: number;
  text: string;
  value: JsonObject;
}

const HINT = 'Each line must be one JSON object. If this is the last, the file may be cut short.';
/** In characters, of up to three bytes each. DuckDB refuses an object of over 16 MiB. */
const LONGEST_PLAIN = 2 ** 22;
const NOT_DATA = /^(\/\/|#|```|$)/;
/** Strings, so as to step over them; Python's words for what JSON lacks; stray commas. */
const NOT_STRICT = /("[^"\\]*(?:\\.[^"\\]*)*")|(NaN|-?Infinity)|,(?=\s*[}\]])/g;

/** Merges two parses of one text, with NaN and the infinities as strings and as nulls. */
function withNonFinite(named: Json | undefined, nulled: Json | undefined): Json | undefined {
  if (typeof named === 'string' && nulled === null) return Number(named);
  if (!Array.isArray(named) && !isJsonObject(named)) return named;
  const [members, others] = [named as JsonObject, nulled as JsonObject];
  for (const key of Object.keys(members)) members[key] = withNonFinite(members[key], others[key]);
  return named;
}

/** Also takes NaN and trailing commas. */
export function parseRowJson(text: string, parse = parseJson): Json {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const reading = (spell: (word: string) => string) =>
      parse(
        text.replace(
          NOT_STRICT,
          (_, string?: string, word?: string) => string ?? (word ? spell(word) : ''),
        ),
      );
    return (
      withNonFinite(
        reading((word) => `"${word}"`),
        reading(() => 'null'),
      ) ?? null
    );
  }
}

function recordOf(file: SourceFile, text: string, line: number): JsonRecord {
  let value: Json;
  try {
    value = parseRowJson(text);
  } catch (error) {
    if (error instanceof PastLimit) throw pastLimitAt(file, line, error.limit);
    const reason = messageOf(error).replace(/(,| in JSON) .*/s, '');
    throw faultAt(file, line, `this is not valid JSON (${reason})`, HINT);
  }
  if (isJsonObject(value)) return { line, text, value };
  throw faultAt(file, line, `${text.slice(0, 40)} is not a JSON object`, HINT);
}

function hasLoneSurrogate(text: string): boolean {
  const SURROGATE = /\\ud[89a-f]/i;
  return (
    SURROGATE.test(text) && SURROGATE.test(text.replace(/\\ud[89ab]..\\ud[c-f]..|\\[^u]/gi, ''))
  );
}

/** A line's record, if it is strict JSON that DuckDB reads as we do. */
function plainRecordOf(text: string, line: number): JsonRecord | undefined {
  if (text.length > LONGEST_PLAIN || hasLoneSurrogate(text)) return undefined;
  try {
    const value = parseJson(text);
    return isJsonObject(value) && !hasRepeatedKey(text, value) ? { line, text, value } : undefined;
  } catch {
    return undefined;
  }
}

async function* byLine(pass: Pass, skim?: Skim): AsyncGenerator<JsonRecord[]> {
  let line = 0;
  for await (const piece of wholeLines(pass)) {
    for (const [skipped, lines] of skim?.split(piece) ?? [[0, piece] as const]) {
      const records: JsonRecord[] = [];
      line += skipped;
      const hasReturns = lines.includes('\r');
      if (skim && (pass.byteOrderMark || (hasReturns && /\r(?!\n)/.test(lines))))
        skim.isPlain = false;
      for (const raw of lines.split(hasReturns ? /\r\n?|\n/ : '\n').slice(0, -1)) {
        line++;
        const plain = skim?.isPlain && plainRecordOf(raw, line);
        if (plain) {
          records.push(plain);
          continue;
        }
        if (skim?.isPlain && /[^ \t]/.test(raw)) skim.isPlain = false;
        const text = raw.trim();
        if (!text.startsWith('{') && NOT_DATA.test(text)) continue;
        records.push(recordOf(pass.file, text.endsWith(',') ? text.slice(0, -1) : text, line));
      }
      yield records;
    }
  }
}

/** For objects that span lines or share one: an array, or the output of a pretty-printer. */
async function* byBrace(pass: Pass): AsyncGenerator<JsonRecord[]> {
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
        records.push(recordOf(pass.file, open + piece.slice(start, at + 1), firstLine));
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

/** With a `skim`, familiar records are left out. */
export function jsonRecords(pass: Pass, start: string, skim?: Skim): AsyncGenerator<JsonRecord[]> {
  if (/^\{.*\},?$/s.test(firstDataLine(start))) return byLine(pass, skim);
  if (skim) skim.isPlain = false;
  return byBrace(pass);
}
