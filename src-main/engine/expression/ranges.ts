import { constantRange, type ColumnRange, type RangeLookup } from '../model/data-file';
import { compareScalars } from '../model/scalars';
import { isPrimitive, type DataType, type Scalar } from '../model/schema';
import type { TimeZone } from '../model/time-zone';
import { castValueIn, isLossless, isTemporal, isTotal } from './casts/cast';
import { castValue } from './casts/values';
import { definitionOf } from './functions';
import { isFloating, isNumeric } from './numeric-types';
import { DATE, type Expression, type Node } from './tree';

/** What the columns' ranges say about the values of an expression. Only floats can have NaN. */
export type RangeOf = (ranges: RangeLookup) => ColumnRange;

const UNKNOWN: ColumnRange = {};

export function mayHaveNaN(range: ColumnRange, type: DataType): boolean {
  return isFloating(type) && range.hasNaN !== false && range.hasValues !== false;
}

function mapBound(
  bound: Scalar | undefined,
  map: (value: Scalar) => Scalar | null | undefined,
): Scalar | undefined {
  return bound === undefined ? undefined : (map(bound) ?? undefined);
}

function risingCastRange(range: ColumnRange, from: DataType, to: DataType): ColumnRange {
  const convert = (value: Scalar): Scalar | null | undefined => castValue(value, from, to);
  const { mayContain, hasValues } = range;
  const mayContainConverted = (value: Scalar): boolean => {
    const original = castValue(value, to, from) ?? undefined;
    return original === undefined || mayContain?.(original) !== false;
  };
  return {
    min: mapBound(range.min, convert),
    max: mapBound(range.max, convert),
    hasNulls: range.hasNulls,
    hasValues,
    hasNaN: mayHaveNaN(range, from),
    mayContain:
      mayContain && (isLossless(from, to) || from.kind === 'date')
        ? mayContainConverted
        : undefined,
  };
}

/** A string partition column that is compared with a number or a date is cast like this. */
function constantCastRange(
  range: ColumnRange,
  from: DataType,
  to: DataType,
  zone?: TimeZone,
): ColumnRange {
  const { min, max, hasNulls, hasValues } = range;
  if (hasValues === false) return { hasNulls, hasValues };
  if (min === undefined || max === undefined || isFloating(from)) return UNKNOWN;
  const value = compareScalars(min, max) === 0 ? castValueIn(zone, min, from, to) : undefined;
  return value === undefined || value === null ? UNKNOWN : { ...constantRange(value), hasNulls };
}

/** Clocks are put back now and then, so order is kept only to within a day. */
function zonedCastRange(range: ColumnRange, from: DataType, to: DataType, zone: TimeZone) {
  const exact = constantCastRange(range, from, to, zone);
  if (exact !== UNKNOWN || !isTemporal(from) || !isTemporal(to) || !isTotal(from, to)) return exact;
  const { min, max, hasNulls, hasValues } = risingCastRange(range, from, to);
  const day = castValue(1n, DATE, to) as bigint;
  return {
    min: mapBound(min, (bound) => (bound as bigint) - day),
    max: mapBound(max, (bound) => (bound as bigint) + day),
    hasNulls,
    hasValues,
  };
}

function castRange({ type: to, operand, zone }: Node<'cast'>): RangeOf {
  const [from, inner] = [operand.type, rangeOf(operand)];
  if (zone) return (ranges) => zonedCastRange(inner(ranges), from, to, zone);
  const keepsOrder = [isNumeric, isTemporal].some((family) => family(from) && family(to));
  const convert =
    isLossless(from, to) || (keepsOrder && isTotal(from, to)) ? risingCastRange : constantCastRange;
  return (ranges) => convert(inner(ranges), from, to);
}

function callRange(node: Node<'call'>): RangeOf {
  const [{ rising }, [operand]] = [definitionOf(node), node.operands];
  if (!rising || !operand) return () => UNKNOWN;
  const inner = rangeOf(operand);
  return (ranges) => {
    const { min, max, hasNulls, hasValues } = inner(ranges);
    return { min: mapBound(min, rising), max: mapBound(max, rising), hasNulls, hasValues };
  };
}

export function rangeOf(node: Expression): RangeOf {
  if (node.kind === 'literal') {
    const range = constantRange(node.value);
    return () => range;
  }
  if (node.kind === 'column' && isPrimitive(node.type)) {
    const { path, type } = node;
    if (type.kind !== 'string' || !type.collation) return (ranges) => ranges(path);
    // Bounds under a collation say nothing about byte order.
    return (ranges) => ({ hasNulls: ranges(path).hasNulls, hasValues: ranges(path).hasValues });
  }
  if (node.kind === 'cast') return castRange(node);
  return node.kind === 'call' ? callRange(node) : () => UNKNOWN;
}
