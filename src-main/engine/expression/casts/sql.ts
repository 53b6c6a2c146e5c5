import { printedSql, sqlType } from '../../duckdb/sql';
import { isInteger, typeName, type DataType } from '../../model/schema';
import { STATES_ZONE, type TimeZone } from '../../model/time-zone';
import { isFloating } from '../numeric-types';
import { failureSql, textSql } from '../sql-text';
import { INT, TIMESTAMP_NTZ, type Node } from '../tree';
import { isInstant, isNanoseconds, isTemporal, isTotal } from './cast';
import * as formats from './from-text';

/** Text that Spark may cast although we cannot. TRY_CAST must fail on it, not give null. */
export const DOUBTFUL_TEXT: Partial<Record<DataType['kind'], string>> = {
  decimal: String.raw`^[+-]?[\d.]+[eE][+-]?\d+$|[^\P{Nd}0-9]`,
  float: '^[+-]?0[xX].*[pP]|^[+-]NaN$',
  double: '^[+-]?0[xX].*[pP]|^[+-]NaN$',
  date: String.raw`^[+-]?\d{7}\b`,
  timestamp: String.raw`^[+\-T]?\d+:|:.*\d.*[A-Za-z+-]|^[+-]?\d{6}\b`,
};

const as = (sql: string, type: DataType): string => `CAST(${sql} AS ${sqlType(type)})`;
const tryAs = (sql: string, type: DataType): string => `TRY_${as(sql, type)}`;
const digitsOf = (sql: string): string => `CAST(${sql} AS VARCHAR)`;
const matches = (sql: string, pattern: string): string =>
  `regexp_matches(${sql}, ${textSql(pattern)})`;

function floorDivideSql(sql: string, divisor: number): string {
  return `(${sql} // ${divisor} - CAST(${sql} % ${divisor} < 0 AS INTEGER))`;
}

/** Goes through plain numbers, since DuckDB rounds nanoseconds and consults ICU for zones. */
export function temporalSql(sql: string, from: DataType, to: DataType): string {
  if (isNanoseconds(to)) {
    const nanos = isNanoseconds(from) ? `epoch_ns(${sql})` : `epoch_us(${sql}) * 1000`;
    return as(`make_timestamp_ns(${nanos})`, to);
  }
  const micros = isNanoseconds(from)
    ? floorDivideSql(`epoch_ns(${sql})`, 1000)
    : `epoch_us(${sql})`;
  const isZoned = to.kind === 'timestamp' && to.zoned;
  return isZoned ? `make_timestamptz(${micros})` : as(`make_timestamp(${micros})`, to);
}

/** Null unless the text matches. `build` gets SQL for the pattern's groups. */
function fromGroups(
  text: string,
  pattern: string,
  build: (group: (index: number) => string) => string,
): string {
  const group = (index: number): string => `regexp_extract(spelled, ${textSql(pattern)}, ${index})`;
  // Bound first, since DuckDB refuses TRY around an operand that can raise an error of ours.
  return `list_transform([${text}], lambda spelled: CASE WHEN ${matches('spelled', pattern)} THEN ${build(group)} END)[1]`;
}

function dateFromGroups(group: (index: number) => string): string {
  const part = (index: number): string => `coalesce(TRY_CAST(${group(index)} AS INTEGER), 1)`;
  return `TRY(make_date(${part(1)}, ${part(2)}, ${part(3)}))`;
}

function timestampFromText(text: string, to: DataType & { kind: 'timestamp' }): string {
  return fromGroups(text, formats.TIMESTAMP_TEXT, (group) => {
    const number = (sql: string): string => `coalesce(TRY_CAST(${sql} AS BIGINT), 0)`;
    const offset = `rpad(replace(${group(8)}, ':', ''), 5, '0')`;
    const offsetSeconds = `${number(offset)} // 100 * 3600 + ${number(offset)} % 100 * 60`;
    const clock = `${number(group(4))} * 3600 + ${number(group(5))} * 60 + ${number(group(6))}`;
    const seconds = `epoch_ms(${dateFromGroups(group)}) // 1000 + ${clock}${to.zoned ? ` - (${offsetSeconds})` : ''}`;
    const places = to.unit === 'nanos' ? 9 : 6;
    const ticks = `(${seconds}) * ${10 ** places} + ${number(`rpad(${group(7)}, ${places}, '0')`)}`;
    return `TRY(${as(`make_timestamp${to.unit === 'nanos' ? '_ns' : ''}(${ticks})`, to)})`;
  });
}

function fromTextSql(text: string, to: DataType): string {
  switch (to.kind) {
    case 'boolean':
      return `CASE WHEN ${matches(text, `(?i)${formats.TRUE_TEXT}`)} THEN TRUE WHEN ${matches(text, `(?i)${formats.FALSE_TEXT}`)} THEN FALSE END`;
    case 'float':
    case 'double':
      return fromGroups(text, `(?i)${formats.FLOATING_TEXT}`, (group) =>
        tryAs(`${group(1)} || ${group(2)}`, to),
      );
    case 'date':
      return fromGroups(text, formats.DATE_TEXT, dateFromGroups);
    case 'timestamp':
      return timestampFromText(text, to);
    default: {
      const pattern = to.kind === 'decimal' ? formats.DECIMAL_TEXT : formats.INTEGER_TEXT;
      return fromGroups(text, pattern, () => tryAs(text, to));
    }
  }
}

function toTextSql(sql: string, from: DataType): string {
  if (from.kind === 'decimal') return `regexp_replace(${digitsOf(sql)}, '^(-?)[.]', '\\10.')`;
  if (!isTemporal(from)) return digitsOf(sql);
  const plain = from.kind === 'timestamp' ? temporalSql(sql, from, { ...from, zoned: false }) : sql;
  const failure = failureSql('Only the years 1 to 9999 can be cast to text, not ', plain);
  const year = `year(${temporalSql(sql, from, TIMESTAMP_NTZ)})`;
  return `CASE WHEN ${year} NOT BETWEEN 1 AND 9999 THEN ${failure} ELSE ${digitsOf(plain)} END`;
}

/** A float's shortest text without an exponent, which DuckDB misreads when it makes a decimal. */
export function plainDigitsSql(sql: string): string {
  const text = printedSql(`CAST(${sql} AS DOUBLE)`);
  const exponent = `TRY_CAST(split_part(${text}, 'e', 2) AS INTEGER)`;
  const digits = `regexp_replace(${text}, '[-.]|e.*', '', 'g')`;
  const sign = `if(${sql} < 0, '-', '')`;
  const small = `${sign} || '0.' || repeat('0', -1 - ${exponent}) || ${digits}`;
  const large = `${sign} || rpad(${digits}, ${exponent} + 1, '0')`;
  return `CASE sign(${exponent}) WHEN -1 THEN ${small} WHEN 1 THEN ${large} ELSE ${text} END`;
}

/** Numbers pass through their text where only that is rounded correctly. Null where it fails. */
function numberSql(sql: string, from: DataType, to: DataType): string {
  if (to.kind === 'boolean') return `(${sql} <> 0)`;
  if (from.kind === 'boolean') return tryAs(as(sql, INT), to);
  if (from.kind === 'decimal' && isFloating(to)) return as(digitsOf(sql), to);
  if (from.kind === 'double' && to.kind === 'float') {
    return `coalesce(${tryAs(sql, to)}, ${as(`${sql} * CAST('inf' AS DOUBLE)`, to)})`;
  }
  if (isFloating(from) && to.kind === 'decimal') return tryAs(plainDigitsSql(sql), to);
  if (isFloating(from) && to.kind === 'long') {
    return `CASE WHEN ${sql} = pow(2, 63) THEN 9223372036854775807 ELSE ${tryAs(`trunc(${sql})`, to)} END`;
  }
  if (isInteger(to) && (isFloating(from) || from.kind === 'decimal'))
    return tryAs(`trunc(${sql})`, to);
  return isTotal(from, to) ? as(sql, to) : tryAs(sql, to);
}

function utcCastSql(
  { type: to, operand: { type: from }, onFailure }: Node<'cast'>,
  sql: string,
): string {
  if (to.kind === 'string') return toTextSql(sql, from);
  if (to.kind === 'binary') return from.kind === 'string' ? `encode(${sql})` : sql;
  if (isTemporal(from)) return temporalSql(sql, from, to);
  const text = `regexp_replace(${sql}, ${textSql(formats.PADDING)}, '', 'g')`;
  const attempt = from.kind === 'string' ? fromTextSql(text, to) : numberSql(sql, from, to);
  if (isTotal(from, to)) return attempt;
  const doubtful = from.kind === 'string' ? DOUBTFUL_TEXT[to.kind] : undefined;
  // NaN and the infinities become a null decimal even in a strict cast.
  const isPresent =
    isFloating(from) && to.kind === 'decimal' ? `isfinite(${sql})` : `${sql} IS NOT NULL`;
  const mustFail = onFailure === 'error' ? isPresent : doubtful && matches(text, doubtful);
  if (!mustFail) return attempt;
  const failure = failureSql(`Cannot cast this value to ${typeName(to)}: `, sql);
  return `coalesce(${attempt}, CASE WHEN ${mustFail} THEN ${failure} END)`;
}

const DAY_MICROS = 86_400_000_000;

/** SQL for the zone's UTC offset at an instant. Both are in microseconds. */
export function offsetSql({ name, rules }: TimeZone, micros: string): string {
  if (typeof rules === 'number') return `(${rules * 1e6})`;
  return `(epoch_us(timezone(${textSql(name)}, make_timestamptz(${micros}))) - (${micros}))`;
}

/**
 * SQL for the UTC offset of a local time. In a daylight-saving overlap, `preferred` wins if valid.
 * ICU is asked only for offsets, since it resolves overlaps differently from `TimeZone`.
 */
export function localOffsetSql(zone: TimeZone, micros: string, preferred?: string): string {
  if (typeof zone.rules === 'number') return offsetSql(zone, micros);
  const before = offsetSql(zone, `${micros} - ${DAY_MICROS}`);
  const after = offsetSql(zone, `${micros} + ${DAY_MICROS}`);
  const tries = [...(preferred ? [preferred] : []), before, after].map(
    (offset) => `WHEN ${offsetSql(zone, `${micros} - ${offset}`)} = ${offset} THEN ${offset}`,
  );
  return `CASE ${tries.join(' ')} ELSE ${before} END`;
}

/** Shifts a zoned timestamp. `by` gets its epoch microseconds and gives the shift. */
function shiftedSql(sql: string, type: DataType, by: (micros: string) => string): string {
  const shift = by('epoch_us(moment)');
  const moved =
    type.kind === 'timestamp' && type.unit === 'nanos'
      ? `cast_to_type(make_timestamp_ns(epoch_ns(moment) + (${shift}) * 1000), moment)`
      : `make_timestamptz(epoch_us(moment) + (${shift}))`;
  return `list_transform([${sql}], lambda moment: ${moved})[1]`;
}

/** Shifts an instant so that, read in UTC, it shows the zone's local time. */
export function toLocalSql(sql: string, type: DataType, zone: TimeZone | undefined): string {
  return zone ? shiftedSql(sql, type, (micros) => offsetSql(zone, micros)) : sql;
}

export function toInstantSql(sql: string, type: DataType, zone: TimeZone | undefined): string {
  return zone ? shiftedSql(sql, type, (micros) => `-(${localOffsetSql(zone, micros)})`) : sql;
}

export function castSql(node: Node<'cast'>, sql: string): string {
  const {
    type: to,
    operand: { type: from },
    zone,
  } = node;
  if (!zone || isInstant(from) === isInstant(to)) return utcCastSql(node, sql);
  if (isInstant(from)) return utcCastSql(node, toLocalSql(sql, from, zone));
  const inUtc = utcCastSql(node, sql);
  const instant = toInstantSql(inUtc, to, zone);
  if (from.kind !== 'string') return instant;
  return `CASE WHEN ${matches(sql, STATES_ZONE)} THEN ${inUtc} ELSE ${instant} END`;
}
