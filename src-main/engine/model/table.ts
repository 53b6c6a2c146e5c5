import type { ErrorData } from '../../contract/errors';
import type { Commit, HistoryPage, MetadataPage, RawActions } from '../../contract/history';
import type {
  Fact,
  FeatureInfo,
  FormatName,
  FormatTraits,
  OperationName,
  Ref,
  TableAddress,
  TableStatus,
  Totals,
} from '../../contract/tables';
import type { Task } from '../util/task';
import type { Change, FileLayout, StagedChange } from './change';
import type { ConflictChecker } from './conflict-checker';
import type { DataFile, FileChanges } from './data-file';
import type { Alteration, Evolution } from './evolution';
import type { FileFilter, FileIndex } from './file-index';
import type { TableMaintenance } from './maintenance';
import type { Schema } from './schema';
import type { SparkDialect } from './spark';
import type { WriteTarget } from './writing';

export interface Page {
  offset: number;
  limit: number;
}

/** A table as it stood at one version. It never changes. */
export interface Snapshot {
  readonly tableId: string;
  /** Null for a table with no snapshot. */
  readonly version: string | null;
  /** Equal tokens mean the same table in the same state. Stable across processes. */
  readonly token: string;
  /** The version that this one was built on, whether or not it can still be read. */
  readonly parent: string | null;
  readonly schema: Schema;
  /** The identities of the fields that tell its rows apart, where the table declares them. */
  readonly rowKey?: string[];
  readonly partitioning: string[];
  readonly properties: Record<string, string>;
  readonly description: string | null;
  readonly protocol: string;
  readonly features: FeatureInfo[];
  readonly facts: Fact[];
  readonly refs: Ref[];
  readonly refusals: Partial<Record<OperationName, ErrorData>>;
  readonly needsCatalog: boolean;
  /** Milliseconds since the epoch. */
  timestamp(): Promise<number | null>;
  totals(task: Task): Promise<Totals>;
  /** The live files that may match the filter, in batches, always in the same order. */
  files(task: Task, filter?: FileFilter): AsyncIterable<DataFile[]>;
  /** Pages and summaries of the live files. */
  readonly index: FileIndex;
  /** The tree from this version's root metadata down to its files, one level at a time. */
  metadataChildren(parent: string | undefined, page: Page, task: Task): Promise<MetadataPage>;
  /** How new data files must be written. */
  layout(): FileLayout;
}

/** A handle on a table. Each call sees its current state, and caching is up to the format. */
export interface Table {
  readonly format: FormatName;
  readonly traits: FormatTraits;
  /** Absolute, and without credentials. */
  readonly address: TableAddress;
  readonly name: string;
  /** The folder where the table lies. */
  readonly location: string;
  /** What a reader must be told, where Lakewright had to guess the current state. */
  readonly caveat?: string;
  readonly conflictChecker: ConflictChecker;
  readonly maintenance: TableMaintenance;
  readonly spark: SparkDialect;
  /** Describes a broken table instead of throwing. */
  status(task: Task): Promise<TableStatus>;
  /** `at` is a version, a ref or an ISO timestamp. Throws if that version is broken. */
  snapshot(at: string | undefined, task: Task): Promise<Snapshot>;
  history(page: { cursor?: string; limit: number }, task: Task): Promise<HistoryPage>;
  /** What was committed after the state with this token, newest first. Long lists may be cut. */
  commitsSince(token: string, task: Task): Promise<Commit[]>;
  rawActions(commit: string, page: Page, task: Task): Promise<RawActions>;
  changedFiles(from: Snapshot, to: Snapshot, task: Task): Promise<FileChanges>;
  /** The format's rules for changing the definition that `base`, the latest version, has. */
  evolution(base: Snapshot): Evolution;
  /** How files must be written for a commit that also makes this alteration. */
  targetAfter(base: Snapshot, alteration: Alteration, task: Task): Promise<WriteTarget>;
  /** Works out a change against `base`, by the format's rules, and writes nothing. */
  stage(base: Snapshot, change: Change, task: Task): Promise<StagedChange>;
}
