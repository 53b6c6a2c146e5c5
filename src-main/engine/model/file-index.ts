import type { Totals } from '../../contract/tables';
import type { Task } from './context';
import type { DataFile, NeededFile } from './data-file';
import type { FieldPath, PrimitiveType, Scalar } from './schema';
import type { Page } from './table';

/** A constant that a column is compared with. Its type may be wider than the column's. */
export interface Landmark {
  type: PrimitiveType;
  value: Scalar;
}

export interface TestedColumn {
  path: FieldPath;
  /** Of its bounds, all that matters is how they stand to these. Null where more may matter. */
  landmarks: Landmark[] | null;
}

/** Data skipping, and what its verdict on a file depends on. */
export interface FileTest {
  /** Equal keys are the same test. */
  key: string;
  columns: TestedColumn[];
  keeps(file: DataFile): boolean;
}

export type Side = 'all' | 'kept' | 'skipped';

/** A version's files, each with a test's verdict. */
export interface Sifting {
  kept: Totals;
  skipped: Totals;
  /** In the order of `Snapshot.files`. */
  page(side: Side, page: Page, task: Task): Promise<{ file: DataFile; isKept: boolean }[]>;
}

/** Files that share a partition and a step of size with `sample`. */
export interface FileGroup {
  sample: Pick<DataFile, 'size' | 'partition'>;
  totals: Totals;
}

/**
 * What going through `Snapshot.files` would tell, from a format that can work it out without making
 * an object of each file. Undefined means that this time it cannot, and the caller must go through them.
 */
export interface FileIndex {
  /** Its first `sift` goes through every file, so it helps only a caller that wants pages. */
  readonly isOnlyForPages?: true;
  sift(test: FileTest, task: Task): Promise<Sifting | undefined>;
  /** `sizeSteps` ascends. The groups come in the order of their first files. */
  groups(sizeSteps: number[], task: Task): Promise<FileGroup[] | undefined>;
  /** The data files and their delete files, in any order. */
  needed(task: Task): AsyncIterable<NeededFile[]>;
  /** At least the files whose locations end in this name. */
  named(name: string, task: Task): AsyncIterable<DataFile[]>;
}
