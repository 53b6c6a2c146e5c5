import type { DataFile, FileChanges } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import type { Field, Scalar } from '../../model/schema';
import { sumOf } from '../../util/collections';
import { rangedColumns } from './key-range';

/** So many rows are compared in memory. More would spill to disk, which is several times slower. */
const ROWS_AT_ONCE = 1_000_000;
const SMALL_BYTES = 64 * 2 ** 20;

export interface Batch extends FileChanges {
  /** Whether its removed files might serve again, in place of its added ones. */
  isReusable: boolean;
}

const rowsIn = (files: DataFile[]) => sumOf(files, ({ records }) => records ?? ROWS_AT_ONCE);

const isSmall = ({ added, removed }: FileChanges) => rowsIn([...added, ...removed]) <= ROWS_AT_ONCE;

/** Whether another batch can be compared beside this one. */
export const sharesMemory = (batch: FileChanges) =>
  isSmall(batch) && sumOf([...batch.added, ...batch.removed], ({ size }) => size) <= SMALL_BYTES;

/** Runs of files whose ranges in one column overlap. Equal rows can lie only in the same run. */
function overlapping(run: FileChanges, field: Field): FileChanges[] {
  const bounded: { side: keyof FileChanges; file: DataFile; min: Scalar; max: Scalar }[] = [];
  for (const side of ['added', 'removed'] as const) {
    for (const file of run[side]) {
      const { min, max } = file.range([field]);
      if (min === undefined || max === undefined) return [run];
      bounded.push({ side, file, min, max });
    }
  }
  const runs: FileChanges[] = [];
  let end: Scalar | undefined;
  for (const one of bounded.sort((left, right) => compareScalars(left.min, right.min))) {
    if (end === undefined || compareScalars(one.min, end) > 0)
      runs.push({ added: [], removed: [] });
    runs.at(-1)?.[one.side].push(one.file);
    if (end === undefined || compareScalars(one.max, end) > 0) end = one.max;
  }
  return runs;
}

/**
 * Splits a change into batches, within which most of its rewritten rows cancel out. Runs that
 * `mayReuse` accepts are kept apart from the others.
 */
export function inBatches(
  files: FileChanges,
  columns: Field[],
  mayReuse?: (run: FileChanges) => boolean,
): Batch[] {
  let runs = [files];
  const isDone = (run: FileChanges) => isSmall(run) && (mayReuse?.(run) ?? true);
  for (const field of rangedColumns(columns))
    runs = runs.flatMap((run) => (isDone(run) ? [run] : overlapping(run, field)));
  const batches: Batch[] = [];
  const open = new Map<boolean, { batch: Batch; rows: number }>();
  for (const run of runs) {
    const [isReusable, rows] = [mayReuse?.(run) ?? false, rowsIn([...run.added, ...run.removed])];
    let current = open.get(isReusable);
    if (!current || current.rows + rows > ROWS_AT_ONCE) {
      open.set(isReusable, (current = { batch: { added: [], removed: [], isReusable }, rows: 0 }));
      batches.push(current.batch);
    }
    current.rows += rows;
    for (const file of run.added) current.batch.added.push(file);
    for (const file of run.removed) current.batch.removed.push(file);
  }
  return batches;
}
