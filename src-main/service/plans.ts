import { isRepairIntent } from '../contract/doctor';
import { LakewrightError } from '../contract/errors';
import { isChoreIntent } from '../contract/maintenance';
import { isCreationIntent } from '../contract/imports';
import type { Method, Output } from '../contract/methods';
import type { Plan } from '../contract/plans';
import type { TableAddress } from '../contract/tables';
import { isNetworkUri } from '../engine/iceberg/catalogs';
import { openPatient } from '../engine/operations/doctor/doctor';
import { isChorePlan } from '../engine/operations/maintenance/chores';
import { applyCreation, checkCreation, planCreation } from '../engine/operations/import/creations';
import { invalidPlan, readPlan, sealed } from '../engine/operations/plans/plan-document';
import { isRepairPlan, requireConsent } from '../engine/operations/repair/repairs';
import { checkedAfresh } from '../engine/operations/schema/saved-plan';
import { isUrl, toLocation } from '../engine/storage/locations';
import type { Handlers } from './engine';
import { isCreationPlan, requireNamedSources, siteFor } from './imports';
import { requireUpgradeConsent } from './schema';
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

function loaded(
  saved: Plan,
  address: TableAddress,
  checked: { plan: Plan } | NonNullable<Output<'plan.load'>['conflict']>,
): Output<'plan.load'> {
  if ('plan' in checked) return { plan: checked.plan, conflict: null };
  return { plan: sealed({ ...saved, table: { ...saved.table, address } }), conflict: checked };
}

export const planHandlers: Handlers<Method & `plan.${string}`> = {
  async 'plan.create'({ tables, planner, repairs, chores }, { address, intent }, task) {
    if (isRepairIntent(intent)) return repairs.create(address, intent, task);
    if (isCreationIntent(intent))
      return (await planCreation(await siteFor(tables, address, intent, task), intent)).plan;
    const table = await tables.open(address, task);
    return isChoreIntent(intent)
      ? chores.create(table, intent, task)
      : planner.create(table, intent, task);
  },

  async 'plan.files'({ tables, planner, repairs }, { address, plan: document, ...page }, task) {
    const plan = readPlan(document);
    if (isRepairPlan(plan)) return repairs.files(address, plan, page, task);
    if (isChorePlan(plan) || isCreationPlan(plan)) return { files: [], total: 0 };
    return planner.files(await tables.open(address, task), plan, page, task);
  },

  async 'plan.apply'(
    { tables, planner, repairs, chores },
    { address, plan: document, upgradeProtocol },
    task,
  ) {
    const plan = readPlan(document);
    requireUpgradeConsent(plan, upgradeProtocol);
    if (isRepairPlan(plan)) return repairs.apply(address, plan, task);
    if (isCreationPlan(plan))
      return applyCreation(await siteFor(tables, address, plan.intent, task), plan);
    const table = await tables.open(address, task);
    return isChorePlan(plan) ? chores.apply(table, plan, task) : planner.apply(table, plan, task);
  },

  'plan.save': ({ tables }, { plan, path }) =>
    saveUserText(tables, path, `${JSON.stringify(readPlan(plan), null, 2)}\n`),

  async 'plan.load'(
    { tables, planner, repairs, chores, stores },
    { path, address, consent, sources },
    task,
  ) {
    const saved = await readPlanFile(path);
    const isConnected = await stores.connections.isSaved(saved.table.address.table);
    const target = addressFor(saved, isConnected, address);
    requireNamedSources(saved, sources);
    if (isCreationPlan(saved)) {
      const { plan } = await checkCreation(
        await siteFor(tables, target, saved.intent, task),
        saved,
      );
      return { plan, conflict: null };
    }
    if (isRepairPlan(saved)) {
      requireConsent(saved, consent);
      const checked = await repairs.check(target, saved, task);
      return loaded(saved, (await openPatient(tables, target, task)).address, checked);
    }
    const table = await tables.open(target, task);
    if (isChorePlan(saved))
      return loaded(saved, table.address, await chores.check(table, saved, task));
    const fresh = await checkedAfresh(planner, table, saved, task);
    if (fresh) return { plan: fresh, conflict: null };
    return loaded(saved, table.address, await planner.check(table, saved, task));
  },
};
