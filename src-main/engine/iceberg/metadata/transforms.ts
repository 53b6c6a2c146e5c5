import { floorDivide, fromEpochDay, toEpochDay } from '../../model/calendar';
import type { ColumnRange } from '../../model/data-file';
import { compareScalars, formatScalar } from '../../model/scalars';
import type { PrimitiveType, Scalar } from '../../model/schema';
import { formatDate, SECONDS_PER_DAY, TICKS_PER_SECOND } from '../../model/temporal';
import { above, lengthOf, prefixOf, toBytes } from '../values';
import { murmur3 } from './murmur3';

/** A partition transform, bound to the type of its source column. */
export interface Transform {
  resultType: PrimitiveType;
  apply(value: Scalar): Scalar | null;
  /** What is known of the source values whose results lie from `least` to `greatest`. */
  sourceRange(least: Scalar, greatest: Scalar): ColumnRange;
  /** A result as people write it. */
  format(value: Scalar): string;
}

const INT: PrimitiveType = { kind: 'int' };
const LONG: PrimitiveType = { kind: 'long' };
const HOURS_PER_DAY = 24n;

function keepingType(type: PrimitiveType): Pick<Transform, 'resultType' | 'format'> {
  return { resultType: type, format: (value) => formatScalar(type, value) };
}

export function bucketHash(type: PrimitiveType, value: Scalar): number {
  if (typeof value !== 'bigint' || type.kind === 'decimal') return murmur3(toBytes(type, value));
  const isNanos = type.kind === 'timestamp' && type.unit === 'nanos';
  return murmur3(toBytes(LONG, isNanos ? floorDivide(value, 1000n) : value));
}

function bucket(type: PrimitiveType, count: number): Transform | undefined {
  if (['boolean', 'float', 'double'].includes(type.kind)) return undefined;
  const apply = (value: Scalar): bigint => BigInt((bucketHash(type, value) & 0x7fffffff) % count);
  return {
    ...keepingType(INT),
    apply,
    sourceRange: (least, greatest) => ({
      mayContain: (value) => {
        const result = apply(value);
        return compareScalars(least, result) <= 0 && compareScalars(result, greatest) <= 0;
      },
    }),
  };
}

function truncateNumber(type: PrimitiveType, width: bigint): Transform {
  const bits = type.kind === 'int' ? 32 : type.kind === 'long' ? 64 : 128;
  const isStep = (value: Scalar): value is bigint =>
    typeof value === 'bigint' && value % width === 0n;
  return {
    ...keepingType(type),
    // Near the smallest integer the result overflows, as in other engines, and is then no multiple
    // of the width.
    apply: (value) => BigInt.asIntN(bits, floorDivide(value as bigint, width) * width),
    sourceRange: (least, greatest) =>
      isStep(least) && isStep(greatest) ? { min: least, max: greatest + width - 1n } : {},
  };
}

function truncateSequence(type: PrimitiveType, length: number): Transform {
  return {
    ...keepingType(type),
    apply: (value) => prefixOf(value, length),
    sourceRange: (least, greatest) => {
      const prefix = greatest as string | Uint8Array;
      return {
        min: least,
        max: lengthOf(prefix) < length ? prefix : above(prefix),
        mayContain: (value) => compareScalars(prefixOf(value, length), greatest) <= 0,
      };
    },
  };
}

function truncate(type: PrimitiveType, width: number): Transform | undefined {
  if (type.kind === 'string' || type.kind === 'binary') return truncateSequence(type, width);
  const isNumber = ['int', 'long', 'decimal'].includes(type.kind);
  return isNumber ? truncateNumber(type, BigInt(width)) : undefined;
}

/** Periods are numbered from 1970, and measured in hours from then. */
interface Period {
  containing(hour: bigint): bigint;
  firstHour(period: bigint): bigint;
  format(period: bigint): string;
}

function months(span: bigint, suffixLength: number): Period {
  const firstDay = (period: bigint): bigint => {
    const years = floorDivide(period * span, 12n);
    const month = Number(period * span - years * 12n) + 1;
    return BigInt(toEpochDay({ year: 1970 + Number(years), month, day: 1 }));
  };
  return {
    containing: (hour) => {
      const { year, month } = fromEpochDay(Number(floorDivide(hour, HOURS_PER_DAY)));
      return floorDivide(BigInt((year - 1970) * 12 + month - 1), span);
    },
    firstHour: (period) => firstDay(period) * HOURS_PER_DAY,
    format: (period) => formatDate(firstDay(period)).slice(0, -suffixLength),
  };
}

const PERIODS = {
  year: months(12n, '-01-01'.length),
  month: months(1n, '-01'.length),
  day: {
    containing: (hour) => floorDivide(hour, HOURS_PER_DAY),
    firstHour: (day) => day * HOURS_PER_DAY,
    format: formatDate,
  },
  hour: {
    containing: (hour) => hour,
    firstHour: (hour) => hour,
    format: (hour) => {
      const day = floorDivide(hour, HOURS_PER_DAY);
      return `${formatDate(day)}-${String(hour - day * HOURS_PER_DAY).padStart(2, '0')}`;
    },
  },
} satisfies Record<string, Period>;

export function isByTime(transformName: string): boolean {
  return Object.hasOwn(PERIODS, transformName);
}

function temporal(type: PrimitiveType, name: keyof typeof PERIODS): Transform | undefined {
  if (type.kind !== 'timestamp' && (type.kind !== 'date' || name === 'hour')) return undefined;
  const period: Period = PERIODS[name];
  const perDay = type.kind === 'timestamp' ? SECONDS_PER_DAY * TICKS_PER_SECOND[type.unit] : 1n;
  const start = (index: bigint): bigint => (period.firstHour(index) * perDay) / HOURS_PER_DAY;
  const isExact = type.kind === 'date' && name === 'day';
  return {
    resultType: name === 'day' ? { kind: 'date' } : INT,
    apply: (value) => period.containing(floorDivide((value as bigint) * HOURS_PER_DAY, perDay)),
    sourceRange: (least, greatest) => {
      const first = least as bigint;
      // Iceberg before 0.11 rounded towards 1970, so an earlier value may sit one period late.
      const slack = first <= 0n && !isExact ? 1n : 0n;
      return { min: start(first - slack), max: start((greatest as bigint) + 1n) - 1n };
    },
    format: (value) => period.format(value as bigint),
  };
}

/** Undefined for a transform that is unknown, or that does not take the type. */
export function bindTransform(name: string, type: PrimitiveType): Transform | undefined {
  const [, kind = name, width = '0'] = /^(\w+)\[\s*(\d+)\s*\]$/.exec(name) ?? [];
  const size = Number(width);
  switch (kind) {
    case 'identity':
      return {
        ...keepingType(type),
        apply: (value) => value,
        sourceRange: (min, max) => ({ min, max }),
      };
    case 'void':
      return { ...keepingType(type), apply: () => null, sourceRange: () => ({}) };
    case 'bucket':
      return size > 0 ? bucket(type, size) : undefined;
    case 'truncate':
      return size > 0 ? truncate(type, size) : undefined;
    case 'year':
    case 'month':
    case 'day':
    case 'hour':
      return temporal(type, kind);
    default:
      return undefined;
  }
}
