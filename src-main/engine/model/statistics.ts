import type { RecordedStatistics } from './data-file';
import { compareScalars } from './scalars';
import type { FieldPath, PrimitiveType, Scalar } from './schema';

/** How a column's statistics can be seen to be wrong without reading the file. */
export type Contradiction =
  | 'bound-malformed'
  | 'bounds-reversed'
  | 'count-impossible'
  | 'bounds-without-values'
  | 'nulls-in-required';

/** What Spark appends to a string maximum that it has cut. */
export const TIE_BREAKER = /[\x7f\ufffd]$/;
const MILLISECOND = 1000n;

function isReversed(type: PrimitiveType, min: Scalar, max: Scalar): boolean {
  if (compareScalars(min, max) <= 0) return false;
  // Old writers let NaN into bounds, and Java orders UUIDs as signed numbers.
  if (Number.isNaN(min) || type.kind === 'uuid') return false;
  // A maximum may have been cut shorter than the minimum.
  if (typeof min === 'string' && typeof max === 'string')
    return max === '' || !min.startsWith(max.replace(TIE_BREAKER, '') || max);
  const isInstant = type.kind === 'timestamp' && typeof min === 'bigint' && typeof max === 'bigint';
  return !isInstant || min - max >= MILLISECOND;
}

/** Nothing is skipped by statistics that have one, and doctor reports it. */
export function contradictionIn(
  path: FieldPath,
  type: PrimitiveType,
  records: number | null,
  { min, max, nulls, nans, values, hasMalformedBound }: RecordedStatistics,
): Contradiction | undefined {
  if (hasMalformedBound) return 'bound-malformed';
  if (min !== undefined && max !== undefined && isReversed(type, min, max))
    return 'bounds-reversed';
  const rows = values ?? records ?? Infinity;
  const unbounded = (nulls ?? 0) + (nans ?? 0);
  if (Math.min(nulls ?? 0, nans ?? 0) < 0 || unbounded > rows || rows > (records ?? rows))
    return 'count-impossible';
  if (unbounded === 0) return undefined;
  const isBound = (bound: Scalar | undefined) => bound !== undefined && !Number.isNaN(bound);
  if (unbounded === rows && (isBound(min) || isBound(max))) return 'bounds-without-values';
  return nulls && path.every(({ nullable }) => !nullable) ? 'nulls-in-required' : undefined;
}
