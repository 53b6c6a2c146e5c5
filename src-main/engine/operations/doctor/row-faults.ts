import type { DataFile } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import { pathName, type FieldPath } from '../../model/schema';
import type { WrittenColumn } from '../../model/writing';
import type { FooterStatistics, ObservedColumn } from '../../scan/footer-statistics';
import type { FileFault } from './file-faults';

/** Rows that break the table's schema or partitioning, which no change to metadata mends. */

export function holdsForbiddenNulls({ path, nulls, ownNulls = nulls }: WrittenColumn): boolean {
  return ownNulls > 0 && !path.at(-1)?.nullable;
}

/** Engines take such a column to have no nulls, and give zeros or fail. */
export function requiredFault(file: DataFile, columns: WrittenColumn[]): FileFault[] {
  const evidence = columns
    .filter(holdsForbiddenNulls)
    .map(({ path }) => `${pathName(path)} is required, and the file holds nulls in it.`);
  const hint = 'Allow nulls with ALTER COLUMN … DROP NOT NULL, or change those rows.';
  const { location } = file;
  return evidence.length === 0
    ? []
    : [{ code: 'data-file-nulls', location, evidence, file, isReadElsewhere: true, hint }];
}

/** A footer counts the rows of a null struct among its fields' nulls, so siblings are compared. */
function showsForbiddenNulls(file: DataFile, { columns, lacking }: FooterStatistics): boolean {
  const isStored = ([top]: FieldPath) => top !== undefined && file.constant(top) === undefined;
  const isNeverNull = (path: FieldPath) => path.every(({ nullable }) => !nullable);
  const hasFewer = (path: FieldPath, nulls: number) =>
    columns.some(
      (other) => other.path[path.length - 2] === path.at(-2) && (other.nulls ?? nulls) < nulls,
    );
  return (
    lacking.some((path) => isStored(path) && isNeverNull(path)) ||
    columns.some(
      ({ path, nulls = 0 }) =>
        nulls > 0 &&
        isStored(path) &&
        !path.at(-1)?.nullable &&
        (isNeverNull(path) || hasFewer(path, nulls)),
    )
  );
}

function liesOutsidePartition(file: DataFile, { path, min, max, nulls = 0 }: ObservedColumn) {
  // A partition column that has no bounds is never read from the file.
  const isRead =
    path[0] &&
    (file.constant(path[0]) === undefined || file.statisticsRange(path).min !== undefined);
  if (!isRead) return false;
  const range = file.partitionRange(path);
  const isOutside = (value: ObservedColumn['min']) =>
    value !== undefined &&
    (range.hasValues === false ||
      range.mayContain?.(value) === false ||
      compareScalars(value, range.min ?? value) < 0 ||
      compareScalars(value, range.max ?? value) > 0);
  return isOutside(min) || isOutside(max) || (nulls > 0 && range.hasNulls === false);
}

/** Engines skip a file by its partition, and so miss the rows that belong in another. */
export function partitionFault(file: DataFile, columns: WrittenColumn[]): FileFault[] {
  const evidence = columns
    .filter((column) => liesOutsidePartition(file, column))
    .map(({ path }) => `It holds values of ${pathName(path)} that belong in another partition.`);
  const hint =
    "Revert the commit that added it and load its rows again, or rewrite it with Spark's rewrite_data_files.";
  const { location } = file;
  return evidence.length === 0
    ? []
    : [{ code: 'data-file-partition', location, evidence, file, isReadElsewhere: true, hint }];
}

export function showsRowFault(file: DataFile, footer: FooterStatistics): boolean {
  return (
    showsForbiddenNulls(file, footer) ||
    footer.columns.some((column) => liesOutsidePartition(file, column))
  );
}
