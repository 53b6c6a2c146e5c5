import { isDeepStrictEqual } from 'node:util';
import type { Plan } from '../../../contract/plans';
import type { Task } from '../../model/context';
import type { Table } from '../../model/table';
import { hasSeenWarnings } from '../plans/plan-document';
import type { Planner } from '../plans/planner';

/**
 * A saved alter, judged again on today's table, data checks included. Throws if an edit no longer
 * passes. Null for other plans, and where it would now do something that its reviewer did not see.
 */
export async function checkedAfresh(
  planner: Planner,
  table: Table,
  saved: Plan,
  task: Task,
): Promise<Plan | null> {
  if (saved.intent.kind !== 'alter') return null;
  const { tableId, token } = await table.snapshot(undefined, task);
  if (tableId !== saved.table.id || token === saved.baseToken) return null;
  const fresh = await planner.create(table, saved.intent, task);
  const isSeen = hasSeenWarnings(saved, fresh);
  return isSeen && isDeepStrictEqual(fresh.effect.schema, saved.effect.schema) ? fresh : null;
}
