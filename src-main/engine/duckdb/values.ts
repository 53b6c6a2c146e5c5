import * as duckdb from '@duckdb/node-api';
import type { DuckDBValue } from '@duckdb/node-api';
import type { PrimitiveType, Scalar } from '../model/schema';

/** The items of a list or a fixed-size array. */
export function itemsOf(value: DuckDBValue | undefined): readonly DuckDBValue[] {
  return value instanceof duckdb.DuckDBListValue || value instanceof duckdb.DuckDBArrayValue
    ? value.items
    : [];
}

/** A value that DuckDB holds as `sqlType(type)`. */
export function toScalar(type: PrimitiveType, value: DuckDBValue): Scalar | null {
  if (typeof value === 'number') {
    return type.kind === 'float' || type.kind === 'double' ? value : BigInt(value);
  }
  if (value === null || typeof value !== 'object') return value;
  if ('micros' in value) return value.micros;
  if ('nanos' in value) return value.nanos;
  if ('millis' in value) return value.millis * 1000n;
  if ('seconds' in value) return value.seconds * 1_000_000n;
  if (value instanceof duckdb.DuckDBDateValue) return BigInt(value.days);
  if (value instanceof duckdb.DuckDBDecimalValue) return value.value;
  if (value instanceof duckdb.DuckDBBlobValue) return value.bytes;
  return value.toString();
}

function timestampValue(type: PrimitiveType & { kind: 'timestamp' }, ticks: bigint): DuckDBValue {
  if (type.unit === 'micros') {
    return type.zoned ? duckdb.timestampTZValue(ticks) : duckdb.timestampValue(ticks);
  }
  return type.zoned
    ? new duckdb.DuckDBTimestampTZNanosecondsValue(ticks)
    : duckdb.timestampNanosValue(ticks);
}

/** The inverse of `toScalar`. */
export function fromScalar(type: PrimitiveType, value: Scalar | null): DuckDBValue {
  if (value instanceof Uint8Array) return duckdb.blobValue(value);
  if (typeof value === 'string' && type.kind === 'uuid') {
    return duckdb.DuckDBUUIDValue.fromUint128(BigInt(`0x${value.replaceAll('-', '')}`));
  }
  if (typeof value !== 'bigint') return value;
  switch (type.kind) {
    case 'long':
      return value;
    case 'decimal':
      return duckdb.decimalValue(value, type.precision, type.scale);
    case 'date':
      return duckdb.dateValue(Number(value));
    case 'time':
      return duckdb.timeValue(value);
    case 'timestamp':
      return timestampValue(type, value);
    default:
      return Number(value);
  }
}
