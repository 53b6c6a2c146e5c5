import { LakewrightError } from '../contract/errors';
import type { Method } from '../contract/methods';
import type { Plan } from '../contract/plans';
import type { TableAddress } from '../contract/tables';
import { isNetworkUri } from '../engine/iceberg/catalogs';
import { invalidPlan, readPlan, sealed } from '../engine/operations/plans/plan-document';
import { isUrl, toLocation } from '../engine/storage/locations';
import type { Handlers } from './engine';
import { readUserText, saveUserText } from './user-files';

async function readPlanFile(path: string): Promise<Plan> {
  const text = await readUserText(toLocation(path));
  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch {
    throw invalidPlan(`${path} is not JSON, or has been cut short`);
  }
  return readPlan(document);
}

/** A file may name a table on this machine, in a configured catalog or in a saved connection, and never a host to contact. */
function addressFor(
  { table: { address } }: Plan,
  isConnected: boolean,
  given: Partial<TableAddress> = {},
): TableAddress {
  const isLocalTable =
    given.table !== undefined && given.catalog === undefined && /[/\\]/.test(given.table);
  const catalog = given.catalog ?? (isLocalTable ? undefined : address.catalog);
  const table = given.table ?? address.table;
  const namesHost =
    catalog === undefined
      ? given.table === undefined && isUrl(table) && !isConnected
      : given.catalog === undefined && isNetworkUri(catalog);
  if (namesHost) {
    throw new LakewrightError(
      'invalid-plan',
      `The plan is for a table at ${catalog ?? table}, and a plan file cannot choose a host to contact.`,
      {
        hint: `If you trust that host, name it yourself with ${catalog === undefined ? '--table' : '--catalog'}.`,
      },
    );
  }
  return catalog === undefined ? { table } : { table, catalog };
}

export const planHandlers: Handlers<Method & `plan.${string}`> = {
  'plan.create': async ({ tables, planner }, { address, intent }, task) =>
    planner.create(await tables.open(address, task), intent, task),

  'plan.files': async ({ tables, planner }, { address, plan, ...page }, task) =>
    planner.files(await tables.open(address, task), readPlan(plan), page, task),

  'plan.apply': async ({ tables, planner }, { address, plan }, task) =>
    planner.apply(await tables.open(address, task), readPlan(plan), task),

  'plan.save': ({ tables }, { plan, path }) =>
    saveUserText(tables, path, `${JSON.stringify(readPlan(plan), null, 2)}\n`),

  async 'plan.load'({ tables, planner, stores }, { path, address }, task) {
    const saved = await readPlanFile(path);
    const isConnected = await stores.connections.isSaved(saved.table.address.table);
    const table = await tables.open(addressFor(saved, isConnected, address), task);
    const checked = await planner.check(table, saved, task);
    if ('plan' in checked) return { plan: checked.plan, conflict: null };
    return {
      plan: sealed({ ...saved, table: { ...saved.table, address: table.address } }),
      conflict: checked,
    };
  },
};
