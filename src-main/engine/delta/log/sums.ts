import type { Totals } from '../../../contract/tables';
import { recordCount } from '../statistics';
import type { Add, FileAction } from './actions';

/** File counts and sizes. Unlike `Totals`, these support subtraction. */
export interface FileSums {
  files: number;
  bytes: number;
  /** Live rows of the files that state theirs. */
  rows: number;
  uncounted: number;
}

export function noSums(): FileSums {
  return { files: 0, bytes: 0, rows: 0, uncounted: 0 };
}

export function liveRecords(action: FileAction): number | null {
  const records = recordCount(action);
  return records === null ? null : records - (action.deletionVector?.cardinality ?? 0);
}

export function tally(sums: FileSums, add: Add, sign: 1 | -1): void {
  const rows = liveRecords(add);
  sums.files += sign;
  sums.bytes += sign * add.size;
  sums.rows += sign * (rows ?? 0);
  sums.uncounted += rows === null ? sign : 0;
}

export function addSums(sums: FileSums, more: FileSums, sign: 1 | -1 = 1): void {
  sums.files += sign * more.files;
  sums.bytes += sign * more.bytes;
  sums.rows += sign * more.rows;
  sums.uncounted += sign * more.uncounted;
}

export function toTotals({ files, bytes, rows, uncounted }: FileSums): Totals {
  return { rows: uncounted > 0 ? null : rows, bytes, files };
}
