import type { PlanItem, Risk } from '../../contract/plans';
import type { Task } from '../util/task';
import type { CommitOptions, CommitOutcome } from './commit';
import type { Schema } from './schema';
import type { WriteTarget, WrittenFile } from './writing';

export interface TableDefinition {
  /** Names, types, nullability and comments count; the format assigns ids and stored names. */
  schema: Schema;
  /** For example `region` or `day(ordered_at)`. */
  partitioning?: string[];
  properties?: Record<string, string>;
  description?: string;
  /** Where a catalog's new table keeps its files, if not where the catalog would put them. */
  location?: string;
}

export interface NewTableSpec extends TableDefinition {
  /** Whether the table takes over existing files in its folder, which lack field ids. */
  adopts: boolean;
}

export interface FirstFiles {
  add: WrittenFile[];
  /** Deletes the files. Called only when it is certain that no table holds them. */
  discard(): Promise<void>;
}

/** A table that does not exist yet. Making a draft writes nothing. */
export interface TableDraft extends WriteTarget {
  /** What the format settles by itself, such as the protocol. */
  items: PlanItem[];
  risks: Risk[];
  /** The value of `DataFile.honoursLegacyCalendar` for the new table's files. */
  honoursLegacyCalendar?: boolean;
  /**
   * Creates the table with its first files. `fill` is given the target to write them for, which
   * may differ from the draft's in its ids and its folder.
   */
  commit(
    fill: (target: WriteTarget) => Promise<FirstFiles>,
    task: Task,
    options?: CommitOptions,
  ): Promise<CommitOutcome>;
}

export function createdMeanwhile(location: string): CommitOutcome {
  const message = `Another writer has created a table in ${location}. Nothing was changed.`;
  return { outcome: 'conflicted', message, winners: [] };
}
