import { floorDivide } from '../../model/calendar';
import { decimalWithin, formatDecimal, formatScalar, signed } from '../../model/scalars';
import {
  INTEGER_BITS,
  isInteger,
  isPrimitive,
  type DataType,
  type PrimitiveType,
  type Scalar,
} from '../../model/schema';
import { SECONDS_PER_DAY, TICKS_PER_SECOND } from '../../model/temporal';
import { scaleOf } from '../numeric-types';
import { INT } from '../tree';
import { fromText, nearestFloat, roundedDecimal } from './from-text';

/** Spark's casts of single values, for literals and bounds. `sql.ts` does the same for rows. */

function fromExact(value: bigint, scale: number, to: PrimitiveType): Scalar | undefined {
  if (to.kind === 'decimal') {
    const rescaled =
      to.scale >= scale
        ? value * 10n ** BigInt(to.scale - scale)
        : roundedDecimal(formatDecimal(value, scale), to.scale);
    return decimalWithin(to.precision, rescaled);
  }
  if (to.kind === 'boolean') return value !== 0n;
  if (to.kind === 'double') return Number(formatDecimal(value, scale));
  if (!isInteger(to)) return nearestFloat(formatDecimal(value, scale));
  return signed(scale === 0 ? value : value / 10n ** BigInt(scale), INTEGER_BITS[to.kind]);
}

function fromFloating(value: number, to: PrimitiveType): Scalar | null | undefined {
  if (to.kind === 'double') return value;
  if (to.kind === 'float') return Math.fround(value);
  if (to.kind === 'boolean') return value !== 0;
  if (to.kind === 'decimal') {
    if (!Number.isFinite(value)) return null;
    return decimalWithin(to.precision, roundedDecimal(String(value), to.scale));
  }
  // Spark's range check is made in doubles, where the highest long is 2^63.
  if (to.kind === 'long' && value === 2 ** 63) return 2n ** 63n - 1n;
  return Number.isFinite(value) ? fromExact(BigInt(Math.trunc(value)), 0, to) : undefined;
}

function ticksPerDay(type: PrimitiveType): bigint {
  return type.kind === 'timestamp' ? SECONDS_PER_DAY * TICKS_PER_SECOND[type.unit] : 1n;
}

function toText(value: Scalar, from: PrimitiveType): string | undefined {
  const text = formatScalar(from, value);
  if (from.kind !== 'date' && from.kind !== 'timestamp') return text;
  if (!/^(?!0000)\d{4}-/.test(text)) return undefined;
  return text
    .replace('T', ' ')
    .replace('Z', '')
    .replace(/(\.\d*[1-9])0+$/, '$1');
}

/** Undefined where the cast fails. */
export function castValue(value: Scalar, from: DataType, to: DataType): Scalar | null | undefined {
  if (!isPrimitive(from) || !isPrimitive(to)) return undefined;
  if (typeof value === 'string') return fromText(value, to);
  if (value instanceof Uint8Array) return value;
  if (to.kind === 'string') return toText(value, from);
  if (typeof value === 'boolean') return castValue(BigInt(value), INT, to);
  if (typeof value === 'number') return fromFloating(value, to);
  if (to.kind !== 'date' && to.kind !== 'timestamp') return fromExact(value, scaleOf(from), to);
  return signed(floorDivide(value * ticksPerDay(to), ticksPerDay(from)), 64);
}
