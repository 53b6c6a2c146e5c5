import type { ErrorData } from './errors';
import type { Fact, Totals } from './tables';

export const commitCategories = [
  'create',
  'append',
  'overwrite',
  'delete',
  'update',
  'merge',
  'compaction',
  'restore',
  'schema',
  'properties',
  'maintenance',
  'other',
] as const;
export type CommitCategory = (typeof commitCategories)[number];

/** What came in and went out. A rewritten row counts on both sides. Null means unrecorded. */
export interface Flow {
  added: number | null;
  removed: number | null;
}

export interface Commit {
  /** Unique in the history; the version, where there is one. */
  id: string;
  /** Null for a change that made no snapshot. */
  version: string | null;
  parent: string | null;
  /** Set where the version before this one has expired, so that the two cannot be compared. */
  parentExpired?: boolean;
  timestamp: string;
  /** In the writer's own words, for example `MERGE`. */
  operation: string;
  category: CommitCategory;
  writer: string | null;
  /** The job, run, application and stream that wrote it, where recorded. A job's name comes first. */
  writerIds?: Fact[];
  /** Parameters and metrics as the writer recorded them. */
  details: Fact[];
  rows: Flow;
  files: Flow;
  bytes: Flow;
  /** The table after this commit, where it can be known. */
  totals: Totals | null;
  /** The version that this commit went back to. */
  restoredVersion: string | null;
  /** The version whose commit this one took back. */
  revertedVersion?: string;
  /** The last commit that it took back, if that was a run from `revertedVersion` on. */
  revertedThrough?: string;
  /** The restore, from one version to another, that this commit took back. */
  revertedMove?: { from: string; to: string };
  /** The branch, and its version, whose changes this commit brought to main. */
  published?: { branch: string; version: string };
  /** False on side branches, and for snapshots that a rollback left behind. */
  inCurrentLineage: boolean;
  /** Set where the commit cannot be read. */
  damage: ErrorData | null;
}

/** What a branch and main have each done since they parted. */
export interface BranchComparison {
  branch: string;
  head: string;
  /** Null while main is empty. */
  main: string | null;
  /** Where they parted, or how far the branch has been published. Null while main is empty. */
  base: string | null;
  /** The commits that have yet to be published, oldest first. */
  onBranch: Commit[];
  /** The commits that only main has, oldest first. */
  onMain: Commit[];
  /** What publishing would be. */
  publishing: 'fast-forward' | 'merge' | 'nothing';
}

export interface HistoryPage {
  /** Newest first. */
  commits: Commit[];
  /** Pass as `cursor` for older commits; null at the end. */
  next: string | null;
  /** At the end: whether older history once existed and has been cleaned up. */
  truncated: boolean;
}

export interface TimelinePoint extends Totals {
  version: string;
  timestamp: string;
  operation: string;
  category: CommitCategory;
}

export interface Timeline {
  /** Oldest first. */
  points: TimelinePoint[];
  /** Whether older versions exist than those given. */
  hasMore: boolean;
}

export interface RawActions {
  /** The file they come from. */
  path: string;
  total: number;
  /** `json` is exact: show it as text, since parsing it rounds 64-bit numbers. */
  actions: { kind: string; json: string }[];
}

export type Restorability =
  | { version: string; state: 'current' | 'restorable' }
  /** Of very many files, only those that would come back were looked for, as in the plan. */
  | { version: string; state: 'partly-checked' }
  | { version: string; state: 'blocked'; reason: ErrorData };

/** One file in the tree that leads from the table's root metadata down to its data files. */
export interface MetadataNode {
  /** Opaque; pass as `parent` for the children. */
  id: string;
  /** For example "Manifest list" or "Checkpoint". */
  kind: string;
  path: string;
  bytes: number | null;
  facts: Fact[];
  hasChildren: boolean;
}

export interface MetadataPage {
  nodes: MetadataNode[];
  total: number;
}
