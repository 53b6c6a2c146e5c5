import { parseVerbatim, type Json, type JsonObject } from '../../codecs/json';
import { requireWithin } from '../../util/limits';
import { longAt, numberAt, objectAt } from '../catalogs/metadata/fields';

/**
 * A page of history needs a hundred metadata files, and each repeats nearly every snapshot of the
 * next. So the two lists that grow are compared with those of the file before, and only the items
 * that differ are parsed.
 */

const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = [0x22, 0x5c, 0x2c, 0x3a, 0x20];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const UTF8 = new TextDecoder('utf-8', { fatal: true });

function skipSpace(bytes: Buffer, start: number): number {
  let at = start;
  while ((bytes[at] ?? Infinity) <= SPACE) at++;
  return at;
}

/** The offset of the comma, colon or closing bracket that follows the value at `start`. */
function endOfValue(bytes: Buffer, start: number): number {
  for (let [at, depth] = [start, 0]; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      while (++at < bytes.length && bytes[at] !== QUOTE) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      if (depth-- === 0) return at;
    } else if (depth === 0 && (byte === COMMA || byte === COLON)) return at;
  }
  throw new SyntaxError('The JSON ends early.');
}

function parse(bytes: Buffer, start: number, end: number): Json {
  return parseVerbatim(UTF8.decode(bytes.subarray(start, end)));
}

function sharedLength(left: Buffer, right: Buffer): number {
  let [low, high] = [0, Math.min(left.length, right.length)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (left.compare(right, low, middle, low, middle) === 0) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** An entry of `snapshots` or of `snapshot-log`. Its offsets count from the list's bracket. */
interface Item {
  id: string;
  time: number;
  start: number;
  end: number;
}

interface List {
  bytes: Buffer;
  items: Item[];
}

/** `rest` starts with the list's bracket. */
function readList(rest: Buffer, known: List | undefined): List {
  const shared = known ? sharedLength(rest, known.bytes) : 0;
  const items = known?.items.filter(({ end }) => end < shared) ?? [];
  let at = items.at(-1)?.end ?? 0;
  if (at === 0 && rest[skipSpace(rest, 1)] === CLOSE_LIST) at = skipSpace(rest, 1);
  while (at === 0 || rest[at] === COMMA) {
    const [start, end] = [at + 1, endOfValue(rest, at + 1)];
    const json = parse(rest, start, end);
    const [id, time] = [longAt(json, 'snapshot-id'), numberAt(json, 'timestamp-ms')];
    if (id === undefined || time === undefined) throw new SyntaxError('A snapshot is malformed.');
    requireWithin('jsonValues', items.push({ id: String(id), time, start, end }));
    at = end;
  }
  if (rest[at] !== CLOSE_LIST) throw new SyntaxError('A list is not closed.');
  return { bytes: rest.subarray(0, at + 1), items };
}

export interface Skimmed {
  /** The metadata without its snapshot log, and with only the snapshots that a ref names. */
  json: JsonObject;
  /** The timestamp of every snapshot, including those left out of `json`. */
  times: number[];
}

/** Parses metadata files in turn. It keeps the last in memory, so use one per history page. */
export class Skimmer {
  #known = new Map<string, List>();

  /** Throws a `SyntaxError` on bad input, and `PastLimit`. */
  skim(file: Uint8Array): Skimmed {
    const bytes = Buffer.from(file.buffer, file.byteOffset, file.byteLength);
    const lists = new Map<string, List>();
    const kept: Buffer[] = [];
    let copied = 0;
    for (let at = bytes.indexOf(OPEN_OBJECT); bytes[at] !== CLOSE_OBJECT;) {
      const colon = endOfValue(bytes, at + 1);
      if (bytes[colon] !== COLON) break;
      const key = parse(bytes, at + 1, colon);
      const start = skipSpace(bytes, colon + 1);
      if ((key === 'snapshots' || key === 'snapshot-log') && bytes[start] === OPEN_LIST) {
        const list = readList(bytes.subarray(start), this.#known.get(key));
        lists.set(key, list);
        kept.push(bytes.subarray(copied, start + 1));
        copied = start + list.bytes.length - 1;
        at = skipSpace(bytes, copied + 1);
      } else at = endOfValue(bytes, start);
    }
    this.#known = lists;
    const rest = Buffer.concat([...kept, bytes.subarray(copied)]);
    const json = parse(rest, 0, rest.length) as JsonObject;
    const snapshots = lists.get('snapshots');
    if (!snapshots) return { json, times: [] };
    return {
      json: { ...json, snapshots: namedSnapshots(json, snapshots) },
      times: snapshots.items.map(({ time }) => time),
    };
  }
}

/** The snapshots that a metadata file's refs name. */
export function refIds(json: JsonObject): Set<string> {
  const ids = Object.values(objectAt(json, 'refs')).map((ref) => longAt(ref, 'snapshot-id'));
  return new Set([...ids, longAt(json, 'current-snapshot-id')].map(String));
}

function namedSnapshots(json: JsonObject, { bytes, items }: List): Json[] {
  const named = refIds(json);
  return items.filter(({ id }) => named.has(id)).map(({ start, end }) => parse(bytes, start, end));
}

/** The members that come before the snapshots, and the first of those, if `start` holds them. */
export function beforeSnapshots(start: Uint8Array) {
  const bytes = Buffer.from(start.buffer, start.byteOffset, start.byteLength);
  try {
    for (let at = skipSpace(bytes, 0); bytes[at] === OPEN_OBJECT || bytes[at] === COMMA;) {
      const colon = endOfValue(bytes, at + 1);
      const value = skipSpace(bytes, colon + 1);
      if (parse(bytes, at + 1, colon) === 'snapshots') {
        const members = Buffer.concat([bytes.subarray(0, at), Buffer.of(CLOSE_OBJECT)]);
        return {
          json: parse(members, 0, members.length) as JsonObject,
          firstSnapshot: parse(bytes, value + 1, endOfValue(bytes, value + 1)),
        };
      }
      at = endOfValue(bytes, value);
    }
  } catch {
    // Reading the whole file shows whether it is at fault.
  }
  return undefined;
}
