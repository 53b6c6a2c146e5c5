import type { Fork } from '../../contract/conflicts';
import type { Commit } from '../../contract/history';
import type { Intent } from '../../contract/intents';
import type { PlanItem, Risk } from '../../contract/plans';
import type { Task } from '../util/task';
import type { FileChanges } from './data-file';
import type { ReadWriteSet } from './read-write-set';
import type { Schema } from './schema';

export type CommitOutcome =
  | { outcome: 'committed'; version: string | null }
  | { outcome: 'conflicted'; message: string; winners: Commit[]; fork?: Fork }
  | { outcome: 'unknown'; message: string; hint: string };

export interface CommitOptions {
  /** The job or person to record as the writer. */
  writer?: string;
  /** Recorded in the commit, so that the same plan cannot land again. */
  planId?: string;
  /** Ends a wait for a catalog's lock. It never ends a commit that has been sent. */
  signal?: AbortSignal;
}

/** Holds `planId` in a Delta commit's tags, and in an Iceberg snapshot's summary. */
export const PLAN_KEY = 'lakewright.plan-id';

export interface StagedChange {
  /** The existing files that the change adds or removes. Newly written files are not listed. */
  files: FileChanges;
  /** The schema afterwards. */
  schema: Schema;
  items: PlanItem[];
  risks: Risk[];
  /** The actions as text, free of clocks and random ids, so that staging again gives the same. */
  fingerprint: Iterable<string>;
  /** The intent that undoes the change once it is committed as `version`. */
  undo(version: string | null): Intent | null;
  /** What the change reads and writes, for the conflict checker. */
  readWriteSet: ReadWriteSet;
  /** Runs the conflict check that `commit` would run now, and writes nothing. */
  judge(task: Task, options?: CommitOptions): Promise<Fork>;
  /** The slow part of `commit`, with progress and cancellation. `commit` must follow. */
  writeFiles?(task: Task): Promise<void>;
  /** Confirms the table's identity and checks every commit since the base. Cannot be cancelled. */
  commit(task: Task, options?: CommitOptions): Promise<CommitOutcome>;
}

/** The risk of a revert by files whose rows would not show as changed. Writing the rows avoids it. */
export const STALE_ROW_VERSIONS = 'stale-row-versions';
