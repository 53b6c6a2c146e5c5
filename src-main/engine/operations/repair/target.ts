import { LakewrightError } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import type { TableAddress } from '../../../contract/tables';
import type { RepairableTable } from '../../model/doctor';
import { conflictWith } from '../../model/outcomes';
import type { Task } from '../../util/task';
import { openForRepair } from '../doctor/doctor';
import type { Derivation, OpenTarget } from '../plans/derivation';
import type { Tables } from '../tables';

const WINNERS_TO_SHOW = 20;

/** The latest commits after `baseVersion`. Empty if the table is too broken to list them. */
async function commitsAfter(
  tables: Tables,
  address: TableAddress,
  baseVersion: string | null,
  task: Task,
): Promise<Commit[]> {
  try {
    const table = await tables.open(address, task);
    const { commits } = await table.history({ limit: WINNERS_TO_SHOW }, task);
    const base = commits.findIndex(({ version }) => version === baseVersion);
    return commits.slice(0, Math.max(0, base));
  } catch (error) {
    if (error instanceof LakewrightError && error.code !== 'cancelled') return [];
    throw error;
  }
}

/** For an intent on a table that may be unreadable. Any commit since the plan conflicts with it. */
export function asRepair<I>(
  derive: (
    tables: Tables,
    repairable: RepairableTable,
    intent: I,
    task: Task,
  ) => Promise<Derivation>,
): OpenTarget<I> {
  return async (tables, given, intent, task) => {
    const repairable = await openForRepair(tables, given, task);
    const { address, name, format, location } = repairable;
    return {
      table: { address, name, format },
      location,
      state: async () => ({ token: await repairable.token(task) }),
      derive: () => derive(tables, repairable, intent, task),
      conflict: async ({ baseVersion }) =>
        conflictWith(await commitsAfter(tables, address, baseVersion, task)),
    };
  };
}
