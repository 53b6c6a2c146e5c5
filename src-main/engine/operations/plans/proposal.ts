import type { Intent } from '../../../contract/intents';
import type { PlanEffect } from '../../../contract/plans';
import type { EngineContext } from '../../context';
import type { StagedChange } from '../../model/change';
import type { Snapshot, Table } from '../../model/table';
import type { TimeZone } from '../../model/time-zone';
import type { Task } from '../../util/task';
import type { Derivation } from './derivation';
import type { FileCheck } from './file-check';

/** What an intent is worked out against. */
export interface PlanningContext {
  context: EngineContext;
  table: Table;
  base: Snapshot;
  files: FileCheck;
  task: Task;
  /** The intent's time zone, unless that is UTC. */
  zone?: TimeZone;
}

/** An intent that ends in one commit, staged. */
export interface Proposal extends Pick<Derivation, 'undoes' | 'netRows' | 'work' | 'verify'> {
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
  /** Work that only applying does, such as writing data files. Gives the change to commit. */
  prepare?: (task: Task) => Promise<StagedChange>;
}
