import { liveRows, type ColumnRange, type DataFile } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import type { FieldPath, PrimitiveType, Scalar } from '../../model/schema';

/** No value lies beyond it. If it is exact, a live row has it. */
export interface Bound {
  value: Scalar;
  isExact: boolean;
}

/** What metadata proves about one column in the live rows of one file. Undefined is unknown. */
export interface FileStatistics {
  nulls?: number;
  /** The nulls among all its rows, deleted or not. */
  storedNulls?: number;
  /** False if it has no value for a bound to describe. */
  mayHaveValues: boolean;
  min?: Bound;
  max?: Bound;
}

const areEqual = (left: Scalar | undefined, right: Scalar | undefined) =>
  left !== undefined && right !== undefined && compareScalars(left, right) === 0;

/** For a column that has one value in every row. */
export function constantStatistics(file: DataFile, value: Scalar | null): FileStatistics {
  const rows = liveRows(file) ?? undefined;
  if (value === null)
    return { nulls: rows, storedNulls: file.records ?? undefined, mayHaveValues: false };
  const bound = { value, isExact: rows !== undefined };
  const mayHaveValues = rows !== 0 && !Number.isNaN(value);
  return { nulls: 0, storedNulls: 0, mayHaveValues, min: bound, max: bound };
}

function mayBeTruncated(value: Scalar, length: number): boolean {
  return (typeof value === 'string' || value instanceof Uint8Array) && value.length >= length;
}

function boundsOf(
  file: DataFile,
  path: FieldPath,
  type: PrimitiveType,
  range: ColumnRange,
  truncatedAt: number,
): Pick<FileStatistics, 'min' | 'max'> {
  const recorded = file.statistics(path);
  const isWhole = file.deletes.length === 0;
  const isFloat = type.kind === 'float' || type.kind === 'double';
  // A format widens the bounds that writers round, such as Delta's timestamps.
  const isRounded =
    !isFloat &&
    typeof recorded.min !== 'string' &&
    !(areEqual(recorded.min, range.min) && areEqual(recorded.max, range.max));
  const bound = (end: 'min' | 'max'): Bound | undefined => {
    const [safe, own] = [range[end], recorded[end]];
    if (safe === undefined) return undefined;
    if (own === undefined || isRounded || !(isFloat || areEqual(safe, own)))
      return { value: safe, isExact: false };
    // Parquet records a zero minimum as -0.
    const value = own === 0 ? 0 : own;
    return { value, isExact: isWhole && !mayBeTruncated(own, truncatedAt) };
  };
  return { min: bound('min'), max: bound('max') };
}

export function recordedStatistics(
  file: DataFile,
  path: FieldPath,
  type: PrimitiveType,
  truncatedAt: number,
): FileStatistics {
  const range = file.range(path);
  if (range.hasValues === false) return constantStatistics(file, null);
  // Some writers leave out the rows in which a struct above the field is null.
  const isCounted = path.length === 1 || range.hasNulls !== undefined;
  const storedNulls = isCounted ? file.statistics(path).nulls : undefined;
  return {
    nulls: file.deletes.length === 0 || storedNulls === 0 ? storedNulls : undefined,
    storedNulls,
    mayHaveValues: liveRows(file) !== 0,
    ...boundsOf(file, path, type, range, truncatedAt),
  };
}
