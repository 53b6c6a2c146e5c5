import type { CommitStamp, HistoryStart } from '../../contract/tracing';
import type { DataFile, FileChanges } from './data-file';
import type { EqualityDeletes, EqualityFile } from './deletes';
import type { Schema } from './schema';

/** A run of steps, by their indexes. `until` is the first after it, or `Infinity`. */
export interface Steps {
  from: number;
  until: number;
}

/** With the steps in which the table has it. */
export type TimedEqualityFile = EqualityFile & Steps;

/** What one commit did to the table's files. */
export interface FileStep {
  commit: CommitStamp;
  /** The schema after the commit. Consecutive steps share the object while it is unchanged. */
  schema: Schema;
  /** As if the table had no equality deletes, each of which would change every older file. */
  files: FileChanges;
  /** How many equality delete files it added and removed. Absent if none. */
  equalityFiles?: { added: number; removed: number };
  /** The rows that it updated or deleted, as its writer counted them. */
  rowsChanged?: number;
}

/** The line of versions that leads to one snapshot. */
export interface FileHistory {
  /** Oldest first. The first adds all of its version's files, whichever commit wrote them. */
  steps: FileStep[];
  start: HistoryStart;
  /** Versions that were once current, and that a rollback has taken out of this line. */
  rolledBack: number;
  /** A recorded bound of text or bytes that is this long may have been truncated. */
  truncatedAt: number;
  /** The equality deletes that apply to a file of `steps`, for as long as the table has both. */
  equalityDeletes?: (file: DataFile) => EqualityDeletes<TimedEqualityFile>[];
}

export function mayRemoveRows({ files, equalityFiles }: FileStep): boolean {
  return files.removed.length > 0 || equalityFiles !== undefined;
}

/** The sum of the counts that a writer recorded under these names. Undefined if there are none. */
export function recordedCount(
  names: string[],
  lookUp: (name: string) => string | undefined,
): number | undefined {
  const counts = names.map(lookUp).filter((text) => /^\d{1,15}$/.test(text ?? ''));
  return counts.length > 0 ? counts.reduce((total, text) => total + Number(text), 0) : undefined;
}
