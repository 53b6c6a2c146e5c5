import { z } from 'zod';
import type { Commit, CommitCategory } from './history';

export const isolationLevels = ['serializable', 'write-serializable', 'snapshot'] as const;
export type Isolation = (typeof isolationLevels)[number];

export const ruleTitles = {
  'protocol-changed': 'The protocol changed',
  'metadata-changed': 'The schema or settings changed',
  'data-added': 'Rows arrived where it had read',
  'read-removed': 'A file that it read is gone',
  'both-removed': 'Both replace the same file',
  'rows-deleted': 'Rows were deleted from its files',
  'same-transaction': 'Both use the same transaction id',
  'same-domain': 'Both write the same domain',
  'already-applied': 'A plan lands only once',
  'table-moved-on': 'Another commit came first',
  'history-gone': 'A commit in between cannot be read',
} as const;
export type ConflictRule = keyof typeof ruleTitles;

/** The parts of a change, each of which gets its own verdict. */
export type ChangePart = 'result' | 'read' | 'remove' | 'add' | 'definition' | 'marker';

/** What two changes both touch. Long lists are truncated, but the counts are complete. */
export interface Overlap {
  files: string[];
  fileCount: number;
  partitions: string[];
  partitionCount: number;
  columns: string[];
  /** Transaction ids, domains, properties or features. */
  keys: string[];
}

export interface Clash {
  rule: ConflictRule;
  part: ChangePart;
  /** What the winner did, to follow its name: "added 2 files where this change had read." */
  deed: string;
  /** What the format's own engine throws in this case. */
  exception: string | null;
  overlap: Overlap;
}

/** Counts of files. The name is empty in a table without partitions. */
export interface PartitionUse {
  name: string;
  read: number;
  added: number;
  removed: number;
  /** Files that stay, with rows marked as deleted. */
  marked: number;
}

export interface ChangeOutline {
  category: CommitCategory;
  summary: string;
  /** Contested ones first. */
  partitions: PartitionUse[];
  partitionCount: number;
}

/** Names a commit. A simulated commit has no version and no time. */
export type CommitLabel = Pick<Commit, 'id' | 'version' | 'operation' | 'category' | 'writer'> & {
  timestamp: string | null;
};

export interface ConcurrentCommit extends CommitLabel {
  change: ChangeOutline;
  clashes: Clash[];
  /** Why both can land; null where they clash. */
  reason: string | null;
}

export interface PartVerdict {
  part: ChangePart;
  label: string;
  /** The first concurrent commit that conflicts with this part, and how. Null if none does. */
  broken: { rival: string; clash: Clash } | null;
}

/** The result of checking one change against the commits that followed its base. */
export interface Fork {
  /** `current`: no commit has landed since the base. `compatible`: the change can still commit. */
  verdict: 'current' | 'compatible' | 'conflict';
  versionNoun: string;
  baseVersion: string | null;
  isolation: Isolation;
  /** Null where the base is gone, so that the change cannot be worked out again. */
  ours: ChangeOutline | null;
  /** The concurrent commits, oldest first. A truncated list keeps those that conflict. */
  rivals: ConcurrentCommit[];
  rivalCount: number;
  parts: PartVerdict[];
  /** A cause that lies in the table's state and in no one commit, such as an expired snapshot. */
  obstacle: string | null;
}

export type EvidenceKind = 'recorded' | 'inferred' | 'unrecorded';

export interface TrailCommit extends CommitLabel {
  timestamp: string;
  readVersion: string | null;
  /** How `readVersion` is known. */
  evidence: EvidenceKind;
  /** How many commits landed between this one's read version and itself. Above 0, it raced. */
  passed: number;
  partitions: string[];
  /** The partitions that it shares with the commits that it raced, or probably lost to. */
  contested: string[];
  /** Always inferred: the commit that an earlier try of this one may have lost to. */
  mayHaveLostTo: string | null;
}

export interface WriterTally {
  name: string | null;
  commits: number;
  races: number;
  /** Commits that record no read version. */
  unrecorded: number;
}

export interface Contention {
  /** Oldest first. */
  commits: TrailCommit[];
  /** Busiest first. */
  writers: WriterTally[];
  /** Most contested first. */
  partitions: { name: string; commits: number; contested: number }[];
  hasMore: boolean;
}

export interface Race {
  commit: TrailCommit;
  /** The check against the commits that it raced, or the one that it may have lost to. */
  fork: Fork | null;
  explanation: string;
  /** What had to be inferred. */
  notes: string[];
}

export const simulatedNames = {
  append: 'Append',
  overwrite: 'Overwrite',
  delete: 'Delete',
  update: 'Update',
  merge: 'Merge',
  compaction: 'Compaction',
  schema: 'Schema change',
  restore: 'Restore',
  commit: 'Past commit',
};
export const simulatedKinds = Object.keys(simulatedNames) as (keyof typeof simulatedNames)[];

export const simulatedOperation = z.strictObject({
  kind: z.enum(simulatedKinds),
  /** A Spark SQL predicate. For an append, it describes the new rows. */
  where: z.string().optional(),
  /** The target of a restore, or the past commit. */
  version: z.string().min(1).optional(),
});
export type SimulatedOperation = z.infer<typeof simulatedOperation>;

export const scenario = z.strictObject({
  a: simulatedOperation,
  b: simulatedOperation,
  /** By default, these two are as the table's properties say. */
  isolation: z.enum(isolationLevels).optional(),
  deletionVectors: z.boolean().optional(),
});
export type Scenario = z.infer<typeof scenario>;

export interface ConflictRemedy {
  kind: 'predicate' | 'deletion-vectors' | 'isolation';
  title: string;
  detail: string;
  /** In how many of the two orders a conflict remains, by the same checker. */
  conflictsLeft: number;
  scenario: Scenario;
}

export interface WhatIf {
  titles: { a: string; b: string };
  /** B judged after A has landed, and the reverse. */
  aFirst: Fork;
  bFirst: Fork;
  /** The isolation levels that the format has. */
  isolationLevels: Isolation[];
  remedies: ConflictRemedy[];
  notes: string[];
}

export type WinnerCandidate = CommitLabel & { change: ChangeOutline | null };

const streamFaultTitles = {
  'stream-rows-changed': 'The stream met changed rows',
  'stream-schema-changed': 'The stream met a change of schema',
  'stream-rolled-back': 'The table was rolled back past the stream',
  'stream-start-gone': "The stream's place in the history is gone",
  'stream-table-replaced': "The stream's table was replaced",
} as const;
export type StreamFault = keyof typeof streamFaultTitles;

export const errorTitles = { ...ruleTitles, ...streamFaultTitles };

/** One way to start a stopped streaming reader again. */
export interface Restart {
  id: string;
  title: string;
  checkpoint: 'same' | 'new';
  /** For `readStream`. */
  options: Record<string, string>;
  /** Up to the latest version. Null where a count is not known exactly. */
  rows: {
    delivered: number | null;
    /** Of those, the unchanged rows that a commit copied into a new file. */
    repeated: number | null;
    /** New or changed rows that are never delivered. */
    lost: number | null;
    /** Deleted or replaced rows of which the sink is not told. */
    stale: number | null;
  };
  /** The counts in words, and the costs that they do not show. */
  cost: string[];
}

export interface ErrorExplanation {
  engine: string;
  rule: ConflictRule | StreamFault;
  explanation: string;
  advice: string;
  /** If there are `alternatives`, this is only the first of equally likely candidates. */
  winner: WinnerCandidate | null;
  /** `recorded` where the error names the winner or its files. */
  evidence: EvidenceKind;
  /** How the winner was found, or why it was not. */
  basis: string;
  /** The winner's files that the error names. */
  files: string[];
  /** Other commits that fit, newest first. */
  alternatives: WinnerCandidate[];
  /** Only for a streaming reader's error, whose `winner` is the commit that stopped it. */
  restarts?: Restart[];
}

export interface StagedRace {
  /** The job that really lost, and what it was told. */
  loser: string;
  fork: Fork;
  /** What happened, in order. */
  steps: string[];
}

/** Marks the demo's table, the only one on which a race can be staged. */
export const RACE_PROPERTY = 'lakewright.demo.race';
