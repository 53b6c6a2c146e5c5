import type { Flow } from '../../contract/history';
import type { Totals } from '../../contract/tables';
import type { Task } from '../util/task';
import { fileKey, liveRows, type DataFile, type FileChanges } from './data-file';

export function emptyTotals(): Totals {
  return { rows: 0, bytes: 0, files: 0 };
}

/** The sum is null, meaning unknown, if either side is. */
export function sum(left: number | null, right: number | null): number | null {
  return left === null || right === null ? null : left + right;
}

export function addFile(totals: Totals, file: DataFile): void {
  totals.rows = sum(totals.rows, liveRows(file));
  totals.bytes += file.size;
  totals.files += 1;
}

export function addTotals(totals: Totals, more: Totals): void {
  totals.rows = sum(totals.rows, more.rows);
  totals.bytes += more.bytes;
  totals.files += more.files;
}

export function totalsOf(files: Iterable<DataFile>): Totals {
  const totals = emptyTotals();
  for (const file of files) addFile(totals, file);
  return totals;
}

export async function collectFiles(
  batches: AsyncIterable<DataFile[]>,
  wanted: (file: DataFile) => boolean = () => true,
): Promise<DataFile[]> {
  const files: DataFile[] = [];
  for await (const batch of batches) {
    for (const file of batch) if (wanted(file)) files.push(file);
  }
  return files;
}

export function compareFiles(before: DataFile[], after: DataFile[], keyOf = fileKey): FileChanges {
  const without = (files: DataFile[], others: DataFile[]): DataFile[] => {
    const keys = new Set(others.map(keyOf));
    return files.filter((file) => !keys.has(keyOf(file)));
  };
  return { added: without(after, before), removed: without(before, after) };
}

interface HasFiles {
  files(task: Task): AsyncIterable<DataFile[]>;
}

/** Works for any two snapshots. It holds the keys of one side, and only the files that differ. */
export async function compareSnapshots(
  from: HasFiles,
  to: HasFiles,
  task: Task,
): Promise<FileChanges> {
  const unmatched = new Set<string>();
  for await (const batch of from.files(task)) {
    for (const file of batch) unmatched.add(fileKey(file));
  }
  const added = await collectFiles(to.files(task), (file) => !unmatched.delete(fileKey(file)));
  if (unmatched.size === 0) return { added, removed: [] };
  return {
    added,
    removed: await collectFiles(from.files(task), (file) => unmatched.has(fileKey(file))),
  };
}

/** A file's contribution to the totals of a change. Null means unrecorded. */
export interface FileWeight {
  location: string;
  bytes: number | null;
  rows: number | null;
}

export function weightOf(file: DataFile): FileWeight {
  return { location: file.location, bytes: file.size, rows: liveRows(file) };
}

/** A data file on both sides only had its deletes changed, so only the row difference counts. */
export function flowsOf(
  added: FileWeight[],
  removed: FileWeight[],
): Record<'rows' | 'files' | 'bytes', Flow> {
  const total = (files: FileWeight[], weigh: (file: FileWeight) => number | null) =>
    files.reduce<number | null>((running, file) => sum(running, weigh(file)), 0);
  const rowsOnlyIn = (files: FileWeight[], others: FileWeight[]) => {
    const otherRows = new Map(others.map((file) => [file.location, file.rows]));
    return total(files, ({ location, rows }) => {
      const other = otherRows.get(location);
      return rows === null || other === null ? null : Math.max(0, rows - (other ?? 0));
    });
  };
  return {
    rows: { added: rowsOnlyIn(added, removed), removed: rowsOnlyIn(removed, added) },
    files: { added: added.length, removed: removed.length },
    bytes: {
      added: total(added, (file) => file.bytes),
      removed: total(removed, (file) => file.bytes),
    },
  };
}
