import { z } from 'zod';
import { takes } from './define-method';
import type { ErrorData } from './errors';
import { commitCategories, type Commit } from './history';
import type { IntentOf } from './intents';
import { revertIntent } from './intents/undo';
import type { Plan, Risk, StepOutcome, StepsResult, Undoes } from './plans';
import { conflictPolicies } from './row-undo';
import { zoned } from './sql';
import { tableAddress, type TableEntry, type Totals } from './tables';

const text = z.string().min(1);
const patterns = z.array(text).optional();

/** A folder or a catalog, and which of its tables. In a pattern, `*` and `?` are wildcards. */
const lakeScope = z.strictObject({
  path: text.optional(),
  catalog: text.optional(),
  only: patterns,
  except: patterns,
});
export type LakeScope = z.infer<typeof lakeScope>;

const commitFilter = z.strictObject({
  /** A pattern for the whole of a commit's `writer`, or of one of its `writerIds`. */
  writer: text.optional(),
  since: text.optional(),
  until: text.optional(),
  categories: z.array(z.enum(commitCategories)).optional(),
});
export type CommitFilter = z.infer<typeof commitFilter>;

export interface LakeCommit {
  /** An index into the timeline's `tables`. */
  table: number;
  commit: Commit;
  /** Whether a later restore or revert has taken it back. */
  undone: boolean;
}

export interface LakeTimeline {
  root: string;
  /** `commits` counts those that are listed. `error` says why some or all could not be read. */
  tables: (TableEntry & { commits: number; truncated: boolean; error: ErrorData | null })[];
  /** Newest first. */
  commits: LakeCommit[];
  /** Whether the limit left older commits out. */
  more: boolean;
  /** The writers that were met in the period, whatever the filter's writer. Most recent first. */
  writers: string[];
  problems: ErrorData[];
}

const lakeRequest = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('restore'),
    to: text,
    /** Also restores the tables that went back to that time before, and were written since. */
    again: z.boolean().optional(),
  }),
  z.strictObject({
    kind: z.literal('revert'),
    ...zoned,
    writer: text,
    since: text,
    until: text.optional(),
    /** By the table's name in the lake, the columns that tell its rows apart. */
    keys: z.array(z.strictObject({ table: text, column: text })).optional(),
    onConflict: z.enum(conflictPolicies).optional(),
  }),
]);
export type LakeRequest = z.infer<typeof lakeRequest>;

/** An older run of a job's commits. It is checked with the plan, and reverted after the newer ones. */
export interface FollowUp {
  intent: IntentOf<'revert'>;
  undoes: Undoes;
  risks: Risk[];
}

/** `undone`: an earlier run, or someone else, has done what was asked. */
export type LeftState = 'unchanged' | 'younger' | 'undone';

export type TableVerdict =
  | { state: 'changes'; plan: Plan; followUps: FollowUp[]; remark: string | null }
  /** `remark` is set where the table is left, and is still not quite as was asked. */
  | { state: LeftState; reason: string; remark: string | null }
  /** `intent` is the change that was refused, if it came to one. */
  | { state: 'blocked'; error: ErrorData; intent: IntentOf<'restore' | 'revert'> | null };

export type TableStep = TableEntry & TableVerdict;
export type ChangingStep = Extract<TableStep, { state: 'changes' }>;

export interface LakePlan {
  root: string;
  /** With its times in UTC. */
  request: LakeRequest;
  tables: TableStep[];
  /** Whether the catalog of the tables that change can commit to them all at once. */
  hasTransactions: boolean;
  /** Places that could not be listed, and may hold tables. */
  problems: ErrorData[];
}

/** `steps` has a list for each table given: the outcome of its plan, then of each follow-up. */
export type LakeResult =
  | { outcome: 'committed' | 'stopped'; steps: StepOutcome[][] }
  | Extract<StepsResult, { outcome: 'unknown' }>;

export interface TableSummary extends Totals {
  version: string | null;
  /** The newest commit that was no compaction or clean-up. */
  lastWrite: Commit | null;
}

/** Bytes in storage. Neither figure includes the live files, or the other figure. */
export interface StorageUse {
  /** Files that only older versions use, and that retention still keeps. */
  historical: number;
  /** What a vacuum and an expiry would delete now, with the table's own retention. */
  reclaimable: number | null;
  /** Why `reclaimable` is null. `historical` then has all the files of older versions. */
  refusal: ErrorData | null;
}

export const lakeMethods = {
  'lake.timeline': takes({
    ...lakeScope.shape,
    filter: commitFilter,
    limit: z.int().min(1).optional(),
  }).returns<LakeTimeline>(),
  'lake.plan': takes({ ...lakeScope.shape, request: lakeRequest }).returns<LakePlan>(),
  'lake.apply': takes({
    steps: z
      .array(
        z.strictObject({
          address: tableAddress,
          plan: z.unknown(),
          followUps: z.array(revertIntent.schema),
        }),
      )
      .min(1),
  }).returns<LakeResult>(),
  /** Reads only metadata. */
  'lake.tableSummary': takes({ address: tableAddress }).returns<TableSummary>(),
  /** Lists the table's folder. */
  'lake.storageUse': takes({ address: tableAddress }).returns<StorageUse>(),
};
