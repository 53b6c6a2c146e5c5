import type { Totals } from '../../contract/tables';
import type { Task } from '../util/task';
import { neededByAll, type DataFile, type NeededFile, type RangeLookup } from './data-file';
import { addFile, emptyTotals, totalsOf } from './file-sets';
import type { FieldPath, PrimitiveType, Scalar } from './schema';

/** A constant that a column is compared with. Its type may be wider than the column's. */
export interface ComparedConstant {
  type: PrimitiveType;
  value: Scalar;
}

export interface TestedColumn {
  path: FieldPath;
  /** The constants that it is compared with. Null if the filter depends on more than those. */
  constants: ComparedConstant[] | null;
}

/** Data skipping by one predicate. */
export interface FileFilter {
  /** Identifies the filter, so that its results can be cached. */
  key: string;
  /** The columns that decide whether a file is kept. */
  columns: TestedColumn[];
  /** Tests column ranges, which may describe a whole group of files, such as a manifest. */
  mayMatch(ranges: RangeLookup): boolean;
  keeps(file: DataFile): boolean;
}

export type FilterSide = 'all' | 'kept' | 'skipped';

export interface SidePage {
  side: FilterSide;
  offset: number;
  limit: number;
}

/** The totals that a filter keeps and skips, and a page of files in `Snapshot.files` order. */
export interface FilteredPage {
  kept: Totals;
  skipped: Totals;
  files: { file: DataFile; isKept: boolean }[];
}

/** Files that have the same partition and size range as `sample`. */
export interface FileGroup {
  sample: Pick<DataFile, 'size' | 'partition'>;
  totals: Totals;
}

/**
 * Answers questions about a snapshot's files by going through them all. A format overrides the
 * answers that it can give without making an object of each file.
 */
export class FileIndex {
  constructor(protected readonly all: (task: Task) => AsyncIterable<DataFile[]>) {}

  /** The files that the filter keeps. Call this through `Snapshot.files`. */
  async *matching(filter: FileFilter, task: Task): AsyncGenerator<DataFile[]> {
    for await (const batch of this.all(task)) yield batch.filter((file) => filter.keeps(file));
  }

  async page(filter: FileFilter, wanted: SidePage, task: Task): Promise<FilteredPage> {
    const page: FilteredPage = { kept: emptyTotals(), skipped: emptyTotals(), files: [] };
    let seen = 0;
    for await (const batch of this.all(task)) {
      for (const file of batch) {
        const side = filter.keeps(file) ? 'kept' : 'skipped';
        addFile(page[side], file);
        if (wanted.side !== 'all' && wanted.side !== side) continue;
        if (seen++ >= wanted.offset && page.files.length < wanted.limit)
          page.files.push({ file, isKept: side === 'kept' });
      }
    }
    return page;
  }

  /** The size steps ascend. The groups come in the order of their first files. */
  async *groups(_sizeSteps: number[], task: Task): AsyncGenerator<FileGroup[]> {
    for await (const batch of this.all(task))
      yield batch.map((file) => ({ sample: file, totals: totalsOf([file]) }));
  }

  /** The data files and their delete files, in any order. */
  async *needed(task: Task): AsyncGenerator<NeededFile[]> {
    for await (const batch of this.all(task)) yield neededByAll(batch);
  }

  /** At least the files whose locations end in this name. */
  named(_name: string, task: Task): AsyncIterable<DataFile[]> {
    return this.all(task);
  }
}
