import type { Fork } from '../../contract/conflicts';
import type { Commit } from '../../contract/history';
import type { Intent } from '../../contract/intents';
import type { RefRetention } from '../../contract/intents/metadata';
import type { PlanItem, Risk } from '../../contract/plans';
import type { Task } from '../util/task';
import type { FileChanges } from './data-file';
import type { ReadWriteSet } from './read-write-set';
import type { FieldPath, Scalar, Schema } from './schema';
import type { Snapshot } from './table';
import type { Codec, ParquetSettings } from './write-properties';
import type { WriteConstraints, Write } from './writing';

export interface PartitionField {
  source: FieldPath;
  /** From the source's value to the partition's. Null stays null. */
  transform(value: Scalar): Scalar | null;
  /** Whether all the instants of an hour share a partition. */
  isByTime?: boolean;
}

export interface FileLayout {
  /** The fields that a data file holds. */
  fields: Schema;
  partitionFields: PartitionField[];
  /** Whether a partition value can be the text of a timestamp that states no zone. */
  keepsZonelessValues?: boolean;
  /** A fresh location for a data file of the partition. */
  newLocation(partition: (Scalar | null)[], codec?: Codec): string;
  /** The size at which to start another file. */
  targetBytes: number;
  parquet: ParquetSettings;
  /** The table's settings that new files do not follow. */
  notes: Risk[];
  writeConstraints: WriteConstraints;
}

export interface WrittenColumn {
  path: FieldPath;
  /** Exact, and without NaN. Absent if there is no such value. */
  min?: Scalar;
  max?: Scalar;
  nulls: number;
  nans: number;
}

/** A data file that is in storage and not yet in the table. */
export interface WrittenFile {
  location: string;
  size: number;
  records: number;
  /** One value for each of the layout's partition fields. */
  partition: (Scalar | null)[];
  columns: WrittenColumn[];
}

export type Change =
  | Write
  | { kind: 'restore'; target: Snapshot; withSchema: boolean }
  /** `undo` leads from `commit` to `parent`, the state before it, and no later commit has touched its files. */
  | { kind: 'revert'; commit: Snapshot; parent: Snapshot; undo: FileChanges }
  | {
      kind: 'create-ref';
      refKind: 'branch' | 'tag';
      name: string;
      target: Snapshot;
      retention?: RefRetention;
    }
  | { kind: 'remove-ref'; refKind: 'branch' | 'tag'; name: string };

export type CommitOutcome =
  | { outcome: 'committed'; version: string | null }
  | { outcome: 'conflicted'; message: string; winners: Commit[]; fork?: Fork }
  | { outcome: 'unknown'; message: string; hint: string };

export interface CommitOptions {
  /** The job or person to record as the writer. */
  writer?: string;
  /** Recorded in the commit, so that the same plan cannot land again. */
  planId?: string;
}

/** Holds `planId` in a Delta commit's tags, and in an Iceberg snapshot's summary. */
export const PLAN_KEY = 'lakewright.plan-id';

export interface StagedChange {
  /** The table's files that come and go. Newly written files are not listed. */
  files: FileChanges;
  /** The schema afterwards. */
  schema: Schema;
  items: PlanItem[];
  risks: Risk[];
  /** The actions as text, free of clocks and random ids, so that staging again gives the same. */
  fingerprint: Iterable<string>;
  /** What takes the change back once it has landed as `version`. */
  undo(version: string | null): Intent | null;
  /** What it read and what it writes, for the conflict checker. */
  readWriteSet: ReadWriteSet;
  /** What `commit` would find now. Writes nothing. */
  judge(task: Task, options?: CommitOptions): Promise<Fork>;
  /** The long part of `commit`, for a caller that wants progress and to cancel. `commit` must follow. */
  writeFiles?(task: Task): Promise<void>;
  /** Confirms the table's identity and checks every commit since the base. Cannot be cancelled. */
  commit(task: Task, options?: CommitOptions): Promise<CommitOutcome>;
}
