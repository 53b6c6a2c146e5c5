import type { Intent } from '../../../contract/plans';
import type { StagedChange } from '../../model/change';
import type { EngineContext, Task } from '../../model/context';
import type { Snapshot, Table } from '../../model/table';
import type { FileCheck } from './file-check';

/** What an intent is worked out against. */
export interface Ground {
  context: EngineContext;
  table: Table;
  base: Snapshot;
  files: FileCheck;
  task: Task;
}

/** An intent, worked out. */
export interface Proposal {
  /** With timestamps and refs resolved. */
  intent: Intent;
  title: string;
  /** The start of the summary, before the counts. */
  lead: string;
  staged: StagedChange;
  /** The version whose rows the table will then have, if it is one that exists already. */
  result?: Snapshot;
}
