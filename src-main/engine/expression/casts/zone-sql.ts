import type { DataType } from '../../model/schema';
import type { TimeZone } from '../../model/time-zone';
import { textSql } from '../sql-text';

/** `TimeZone`'s conversions in SQL. ICU gives only offsets, since it resolves overlaps its own way. */

const DAY_MICROS = 86_400_000_000;

/** The microseconds east of UTC at an instant, itself in microseconds. */
export function offsetSql({ name, rules }: TimeZone, micros: string): string {
  if (typeof rules === 'number') return `(${rules * 1e6})`;
  return `(epoch_us(timezone(${textSql(name)}, make_timestamptz(${micros}))) - (${micros}))`;
}

/** The offset by which a local time becomes an instant. In an overlap, `preferred` wins if it fits. */
export function localOffsetSql(zone: TimeZone, micros: string, preferred?: string): string {
  if (typeof zone.rules === 'number') return offsetSql(zone, micros);
  const before = offsetSql(zone, `${micros} - ${DAY_MICROS}`);
  const after = offsetSql(zone, `${micros} + ${DAY_MICROS}`);
  const tries = [...(preferred ? [preferred] : []), before, after].map(
    (offset) => `WHEN ${offsetSql(zone, `${micros} - ${offset}`)} = ${offset} THEN ${offset}`,
  );
  return `CASE ${tries.join(' ')} ELSE ${before} END`;
}

/** Moves a zoned timestamp by some microseconds, which are worked out from its own. */
function shiftedSql(sql: string, type: DataType, by: (micros: string) => string): string {
  const shift = by('epoch_us(moment)');
  const moved =
    type.kind === 'timestamp' && type.unit === 'nanos'
      ? `cast_to_type(make_timestamp_ns(epoch_ns(moment) + (${shift}) * 1000), moment)`
      : `make_timestamptz(epoch_us(moment) + (${shift}))`;
  return `list_transform([${sql}], lambda moment: ${moved})[1]`;
}

/** The instant at which UTC's clocks show what the zone's show at this one. */
export function toLocalSql(sql: string, type: DataType, zone: TimeZone | undefined): string {
  return zone ? shiftedSql(sql, type, (micros) => offsetSql(zone, micros)) : sql;
}

export function toInstantSql(sql: string, type: DataType, zone: TimeZone | undefined): string {
  return zone ? shiftedSql(sql, type, (micros) => `-(${localOffsetSql(zone, micros)})`) : sql;
}
