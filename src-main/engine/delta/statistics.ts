import {
  isJsonObject,
  jsonNumber,
  member,
  numberText,
  parseJson,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../codecs/json';
import { floorDivide, GREGORIAN_START_DAY, ZONES_AGREE_MICROS } from '../model/calendar';
import type { ColumnRange, RecordedStatistics } from '../model/data-file';
import { formatScalar, parseScalar } from '../model/scalars';
import { isPrimitive, type FieldPath, type PrimitiveType, type Scalar } from '../model/schema';
import { contradictionIn, TIE_BREAKER } from '../model/statistics';
import { formatTimestamp } from '../model/temporal';
import type { WrittenColumn } from '../model/writing';
import { orUndefined } from '../util/or-undefined';
import type { FileAction } from './log/actions';

const STRING_PREFIX = 32;
const HIGHEST_CHARACTER = '\u{10ffff}';
const MILLISECOND = 1000n;
const MINUTE = 60_000_000n;
/** The relative error of a decimal bound that went through a double, as some writers' do. */
const DOUBLE_PRECISION = 10n ** 14n;

/** Statistics that do not parse are no statistics. */
export function parseStatistics({ stats }: FileAction): Json {
  return stats ? (orUndefined(() => parseJson(stats)) ?? null) : null;
}

export function recordCount(action: FileAction): number | null {
  const count =
    /^\{"numRecords":(\d{1,15})[,}]/.exec(action.stats ?? '')?.[1] ??
    member(parseStatistics(action), 'numRecords');
  return typeof count === 'string' || typeof count === 'number' ? Number(count) : null;
}

function lookUp(statistics: Json, section: string, path: FieldPath): Json | undefined {
  return path.reduce<Json | undefined>(
    (node, field) => member(node, field.identity),
    member(statistics, section),
  );
}

function toBound(type: PrimitiveType, value: Json | undefined): Scalar | undefined {
  if (type.kind === 'binary' || (type.kind === 'string' && typeof value !== 'string'))
    return undefined;
  // The commonest bounds need no round trip through text. Adding 0 turns -0 into 0, as that does.
  if (typeof value === 'number') {
    if (type.kind === 'double') return value + 0;
    if (type.kind === 'long' && Number.isSafeInteger(value)) return BigInt(value);
    if (type.kind === 'int' && (value | 0) === value) return BigInt(value);
  }
  const text =
    typeof value === 'string' || typeof value === 'boolean' ? String(value) : numberText(value);
  return text === undefined ? undefined : parseScalar(type, text);
}

/** Engines take a number for text or for seconds, and skip files by it. */
const isMisread = ({ kind }: PrimitiveType, bound: Json | undefined) =>
  (kind === 'string' || kind === 'timestamp') && numberText(bound) !== undefined;

export function recordedStatistics(statistics: Json, path: FieldPath): RecordedStatistics {
  const type = path.at(-1)?.type;
  if (!type || !isPrimitive(type)) return {};
  const nulls = lookUp(statistics, 'nullCount', path);
  const [min, max] = [lookUp(statistics, 'minValues', path), lookUp(statistics, 'maxValues', path)];
  return {
    min: toBound(type, min),
    max: toBound(type, max),
    nulls: typeof nulls === 'number' ? nulls : undefined,
    ...((isMisread(type, min) || isMisread(type, max)) && { hasMalformedBound: true }),
  };
}

/** The most that calendar rebasing moves a value. Bounds from a legacy footer are not rebased. */
function calendarSlack({ kind }: PrimitiveType, bound: bigint): bigint {
  const isOld =
    kind === 'date'
      ? bound < GREGORIAN_START_DAY
      : kind === 'timestamp' && bound < ZONES_AGREE_MICROS;
  return isOld ? -bound / 10_000n : 0n;
}

/** Widens a recorded bound to allow for every known way in which writers round or truncate it. */
function safeBound(
  type: PrimitiveType,
  bound: Scalar | undefined,
  raw: Json | undefined,
  outwards: 1n | -1n,
): Scalar | undefined {
  if (typeof bound === 'number') {
    // A column widened from float keeps its old bounds, which name floats by their shortest digits.
    return Number.isNaN(bound)
      ? undefined
      : (outwards > 0 ? Math.max : Math.min)(bound, Math.fround(bound));
  }
  if (typeof bound === 'string') {
    const mayBeCut = bound.length >= STRING_PREFIX || TIE_BREAKER.test(bound);
    if (!bound.isWellFormed()) return undefined;
    return outwards > 0 && mayBeCut
      ? bound.replace(TIE_BREAKER, '') + HIGHEST_CHARACTER.repeat(2)
      : bound;
  }
  if (typeof bound !== 'bigint') return bound;
  if (type.kind === 'decimal')
    return bound + outwards * ((bound < 0n ? -bound : bound) / DOUBLE_PRECISION);
  bound += outwards * calendarSlack(type, bound);
  if (type.kind !== 'timestamp') return bound;
  // Timestamps are cut to milliseconds, and historical zone offsets to minutes.
  const hasOffset = typeof raw === 'string' && /T.*[+-]\d\d:\d\d$/.test(raw);
  return (
    bound + outwards * ((hasOffset ? MINUTE : 0n) + (outwards > 0 || bound < 0n ? MILLISECOND : 0n))
  );
}

export function statisticsRange(statistics: Json, path: FieldPath): ColumnRange {
  const type = path.at(-1)?.type;
  if (!type || !isPrimitive(type)) return {};
  const recorded = recordedStatistics(statistics, path);
  const records = member(statistics, 'numRecords');
  if (contradictionIn(path, type, typeof records === 'number' ? records : null, recorded))
    return {};
  const { min, max, nulls } = recorded;
  return {
    min: safeBound(type, min, lookUp(statistics, 'minValues', path), -1n),
    max: safeBound(type, max, lookUp(statistics, 'maxValues', path), 1n),
    // With a deletion vector, a null count is reliable only if it is zero or equals the row count.
    hasNulls: nulls === 0 ? false : undefined,
    hasValues: nulls !== undefined && nulls === records ? false : undefined,
  };
}

function stringBound(value: string, isMaximum: boolean, length: number): string | undefined {
  const characters = Array.from(value.slice(0, length * 2 + 2));
  if (characters.length <= length) return value;
  const prefix = characters.slice(0, length).join('');
  if (!isMaximum) return prefix;
  return characters[length] === HIGHEST_CHARACTER ? undefined : prefix + HIGHEST_CHARACTER;
}

function boundJson(
  type: PrimitiveType,
  value: Scalar | undefined,
  isMaximum: boolean,
  stringPrefix: number,
): Json | undefined {
  if (typeof value === 'string') return stringBound(value, isMaximum, stringPrefix);
  if (typeof value === 'number')
    return Number.isFinite(value) ? jsonNumber(String(value)) : undefined;
  if (typeof value !== 'bigint') return undefined;
  if (type.kind !== 'date' && type.kind !== 'timestamp')
    return jsonNumber(formatScalar(type, value));
  // Rounded outwards, since not every reader allows for the cut to milliseconds.
  const rounded =
    floorDivide(isMaximum ? value + MILLISECOND - 1n : value, MILLISECOND) * MILLISECOND;
  const text =
    type.kind === 'timestamp'
      ? formatTimestamp(rounded, 'micros').replace(/:\d\d$/, '$&.000') + (type.zoned ? 'Z' : '')
      : formatScalar(type, value);
  return /^\d/.test(text) ? text : undefined;
}

function place(section: JsonObject, path: FieldPath, value: Json | undefined): void {
  const [field, ...rest] = path;
  if (!field || value === undefined || field.identity === '__proto__') return;
  if (rest.length === 0) {
    section[field.identity] = value;
    return;
  }
  const known = member(section, field.identity);
  place((section[field.identity] = isJsonObject(known) ? known : {}), rest, value);
}

export function serialiseStatistics(
  numRecords: number | null,
  columns: (RecordedStatistics & Pick<WrittenColumn, 'path'> & { nans?: number })[],
  stringPrefix = STRING_PREFIX,
): string {
  const [minValues, maxValues, nullCount] = [{}, {}, {}];
  for (const { path, min, max, nulls, nans } of columns) {
    const type = path.at(-1)?.type;
    place(nullCount, path, nulls);
    // Spark ranks NaN above every number, so bounds that leave it out would hide rows.
    if (!type || !isPrimitive(type) || nans) continue;
    // A reader that compares by the collation would skip the wrong files on bounds in byte order.
    if (type.kind === 'string' && type.collation) continue;
    place(minValues, path, boundJson(type, min, false, stringPrefix));
    place(maxValues, path, boundJson(type, max, true, stringPrefix));
  }
  return stringifyJson({
    numRecords: numRecords ?? undefined,
    minValues,
    maxValues,
    nullCount,
  });
}
