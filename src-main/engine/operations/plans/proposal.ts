import type { Intent, Plan, PlanEffect } from '../../../contract/plans';
import type { PlanWork } from '../../../contract/work';
import type { StagedChange } from '../../model/change';
import type { EngineContext, Task } from '../../model/context';
import type { Snapshot, Table } from '../../model/table';
import type { TimeZone } from '../../model/time-zone';
import type { FileCheck } from './file-check';

/** What an intent is worked out against. */
export interface Ground {
  context: EngineContext;
  table: Table;
  base: Snapshot;
  files: FileCheck;
  task: Task;
  /** The intent's time zone, unless that is UTC. */
  zone?: TimeZone;
}

/** An intent, worked out. */
export interface Proposal extends Pick<Plan, 'undoes' | 'netRows'> {
  /** With timestamps and refs resolved. */
  intent: Intent;
  title: string;
  /** The start of the summary, before the counts. */
  lead: string;
  staged: StagedChange;
  /** The version whose rows the table will then have, if it is one that exists already. */
  result?: Snapshot;
  /** In place of those that would be worked out from `staged`. */
  summary?: string;
  flows?: Pick<PlanEffect, 'rows' | 'files' | 'bytes'>;
  work?: PlanWork;
  /** Work that only applying does, such as writing data files. Gives the change to commit. */
  prepare?: (task: Task) => Promise<StagedChange>;
}
