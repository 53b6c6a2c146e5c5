import type { CommitStamp, HistoryStart } from '../../contract/tracing';
import type { FileChanges } from './data-file';
import type { Schema } from './schema';

/** What one commit did to the table's files. */
export interface FileStep {
  commit: CommitStamp;
  /** The schema after the commit. Consecutive steps share the object while it is unchanged. */
  schema: Schema;
  files: FileChanges;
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
}

/** The sum of the counts that a writer recorded under these names. Undefined if there are none. */
export function recordedCount(
  names: string[],
  lookUp: (name: string) => string | undefined,
): number | undefined {
  const counts = names.map(lookUp).filter((text) => /^\d{1,15}$/.test(text ?? ''));
  return counts.length > 0 ? counts.reduce((total, text) => total + Number(text), 0) : undefined;
}
