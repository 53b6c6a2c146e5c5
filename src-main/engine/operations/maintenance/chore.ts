import { createHash } from 'node:crypto';
import {
  PLAN_FORMAT_VERSION,
  type ApplyResult,
  type Plan,
  type PlanItem,
} from '../../../contract/plans';
import type { Task } from '../../model/context';
import { flowsOf } from '../../model/file-sets';
import type { Snapshot, Table } from '../../model/table';
import { sealed } from '../plans/plan-document';
import type { StoredFile } from './inventory';

/** A clean-up or a checkpoint, worked out. */
export interface Chore {
  plan: Plan;
  doomed: StoredFile[];
  apply(task: Task): Promise<ApplyResult>;
}

interface Parts extends Pick<Plan, 'intent' | 'title' | 'summary' | 'risks' | 'cleanup'> {
  items: PlanItem[];
  actions: string[];
}

/** The same document as any other plan's. A chore leaves the rows and live files as they are. */
export async function chorePlan(
  { address, name, format }: Table,
  base: Snapshot,
  task: Task,
  { items, actions, ...parts }: Parts,
): Promise<Plan> {
  const totals = await base.totals(task);
  const digest = createHash('sha256');
  for (const action of actions) digest.update(`${action}\n`);
  return sealed({
    formatVersion: PLAN_FORMAT_VERSION,
    table: { address, id: base.tableId, name, format },
    baseVersion: base.version,
    baseToken: base.token,
    effect: {
      before: totals,
      after: totals,
      ...flowsOf([], []),
      schema: [],
      unchangedColumns: [],
      items,
    },
    ...parts,
    digest: digest.digest('hex'),
  });
}
