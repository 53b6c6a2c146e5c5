import { z } from 'zod';
import type { Fork } from './conflicts';
import type { SchemaChange, ValueChange } from './diff';
import { repairIntents, type RepairDetail, type RepairOutcome } from './doctor';
import type { Commit, Flow } from './history';
import { maintenanceIntents, type CleanupDetail, type CleanupOutcome } from './maintenance';
import { importIntents } from './imports';
import { rowIntents } from './row-changes';
import { alterIntent } from './schema-edits';
import type { FormatName, TableAddress, Totals } from './tables';
import type { PlanWork } from './work';

const version = z.string().min(1);
const refName = z.string().min(1);

export const intent = z.discriminatedUnion('kind', [
  alterIntent,
  ...rowIntents,
  z.strictObject({
    kind: z.literal('restore'),
    to: version,
    withSchema: z.boolean().optional(),
    /** The commits that followed this version stay, or the restore is refused. */
    keepAfter: version.optional(),
  }),
  z.strictObject({ kind: z.literal('revert'), version }),
  z.strictObject({
    kind: z.literal('create-ref'),
    refKind: z.enum(['branch', 'tag']),
    name: refName,
    at: version.optional(),
  }),
  z.strictObject({
    kind: z.literal('remove-ref'),
    refKind: z.enum(['branch', 'tag']),
    name: refName,
    /** The removal is refused unless the ref is still there. */
    at: version.optional(),
  }),
  ...repairIntents,
  ...importIntents,
  ...maintenanceIntents,
]);
export type Intent = z.infer<typeof intent>;
export type IntentOf<Kind extends Intent['kind']> = Extract<Intent, { kind: Kind }>;

export const planTopics = [
  'constraint',
  'property',
  'protocol',
  'layout',
  'streaming',
  'ref',
] as const;
export type PlanTopic = (typeof planTopics)[number];

/** One thing that a plan changes, or leaves alone where a reviewer might expect otherwise. */
export interface PlanItem extends ValueChange {
  topic: PlanTopic;
  /** Equal `before` and `after` mean that it stays; this may say why. */
  note?: string;
}

export interface Risk {
  code: string;
  severity: 'note' | 'warning';
  message: string;
}

export interface PlanEffect {
  before: Totals;
  after: Totals;
  rows: Flow;
  files: Flow;
  bytes: Flow;
  schema: SchemaChange[];
  /** Top-level columns that stay as they are. */
  unchangedColumns: string[];
  items: PlanItem[];
}

export type UndoneCommit = Pick<
  Commit,
  'id' | 'version' | 'timestamp' | 'operation' | 'writer' | 'rows'
>;

/** The commits whose work a plan takes away. */
export interface Undoes {
  versionNoun: string;
  /** Newest first. */
  commits: UndoneCommit[];
  /** False where the history no longer holds them all. */
  isComplete: boolean;
}

export const PLAN_FORMAT_VERSION = 1;

export interface Plan {
  formatVersion: typeof PLAN_FORMAT_VERSION;
  /** With timestamps and refs resolved to versions. */
  intent: Intent;
  table: { address: TableAddress; id: string; name: string; format: FormatName };
  /** The version that the plan was made against. */
  baseVersion: string | null;
  /** Identifies the base's exact state, which can change without a new version. */
  baseToken: string;
  /** Names the action, for a button: "Restore version 41". */
  title: string;
  /** One sentence with the counts and the target. */
  summary: string;
  effect: PlanEffect;
  risks: Risk[];
  undoes?: Undoes;
  /** The rows that a restore or revert really brings back and removes, where they were counted. */
  netRows?: Flow;
  repair?: RepairDetail;
  cleanup?: CleanupDetail;
  /** Present where the plan writes data files. */
  work?: PlanWork;
  /** SHA-256 over the actions. */
  digest: string;
  /** SHA-256 over everything above. */
  checksum: string;
}

export type ApplyResult =
  | {
      outcome: 'committed';
      version: string | null;
      /** The intent that takes this change back. */
      undo: Intent | null;
      repair?: RepairOutcome;
      cleanup?: CleanupOutcome;
    }
  | { outcome: 'conflicted'; message: string; winners: Commit[]; fork?: Fork }
  | { outcome: 'unknown'; message: string; hint: string };
