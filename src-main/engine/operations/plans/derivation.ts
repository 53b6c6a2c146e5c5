import type { Fork } from '../../../contract/conflicts';
import type { Intent } from '../../../contract/intents';
import type { ApplyResult, Plan, PlanEffect } from '../../../contract/plans';
import type { EngineContext } from '../../context';
import type { StagedChange } from '../../model/commit';
import type { FileChanges } from '../../model/data-file';
import type { Conflict } from '../../model/outcomes';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import type { TimeZone } from '../../model/time-zone';
import type { Task } from '../../util/task';
import type { InventoryFile } from '../maintenance/inventory';
import type { Tables } from '../tables';
import type { FileCheck } from './file-check';

/** The result of deriving an intent: the plan's content, and how to apply it. It writes nothing. */
export interface Derivation extends Omit<Plan, 'formatVersion' | 'table' | 'effect' | 'checksum'> {
  tableId: string;
  /** A part of the effect that is left out means no change to that part. */
  effect: Pick<PlanEffect, 'before'> & Partial<PlanEffect>;
  /** The files that the commit adds to the table and removes from it. */
  files?: FileChanges;
  /** `digest` with every delete file named, as plan files of the first release have it. */
  fullDigest?: () => string;
  /** The files that are deleted from storage. */
  toDelete?: InventoryFile[];
  /** The conflict checker's verdict on the commits that have followed the base. */
  judge?: (task: Task, planId?: string) => Promise<Fork>;
  /** Checks that are too slow for a review. They run before anything is written. */
  verify?: (task: Task) => Promise<void>;
  apply: (task: Task, applied: { plan: Plan; planId: string }) => Promise<ApplyResult>;
}

/** The state of a table that a plan was made on. */
export type PlanBase = Pick<Plan, 'baseToken' | 'baseVersion'>;

/** A table, or the place for one, opened for one intent. */
export interface PlanTarget<D = Derivation> {
  table: Omit<Plan['table'], 'id'>;
  location: string;
  /** A damaged table's id is known only from its derivation. */
  state(): Promise<{ token: string; tableId?: string }>;
  /** Derives the intent on the table's latest state. */
  derive(): Promise<D>;
  /** Derives a plan whose base is no longer the latest. If absent or null, the plan conflicts. */
  deriveStale?(baseToken: string): Promise<D | null>;
  /** Names the commits since the base, with the conflict checker's verdict if there is one. */
  conflict(base: PlanBase, fork?: Fork): Promise<Conflict>;
}

export type OpenTarget<I> = (
  tables: Tables,
  address: Plan['table']['address'],
  intent: I,
  task: Task,
) => Promise<PlanTarget>;

/** What an intent is worked out against. */
export interface PlanningContext {
  context: EngineContext;
  table: Table;
  base: Snapshot;
  /** The branch whose head `base` is, unless that is main. */
  branch?: string;
  files: FileCheck;
  task: Task;
  /** The intent's time zone, unless that is UTC. */
  zone?: TimeZone;
  /** The name of the intent's time zone, even if that is UTC. */
  statedZone?: string;
}

/** An intent that ends in one commit, staged. */
export interface Proposal extends Pick<
  Derivation,
  'undoes' | 'netRows' | 'rowUndo' | 'work' | 'verify'
> {
  /** With timestamps and refs resolved. */
  intent: Intent;
  title: string;
  /** The start of the summary, before the counts. */
  lead: string;
  staged: StagedChange;
  /** The version whose rows the table will then have, if it is one that exists already. */
  result?: Snapshot;
  /** `summary` and `flows` override what would be worked out from `staged`. */
  summary?: string;
  flows?: Pick<PlanEffect, 'rows' | 'files' | 'bytes'>;
  /** Work that only applying does, such as writing data files. Gives the change to commit. */
  prepare?: (task: Task) => Promise<StagedChange>;
}
