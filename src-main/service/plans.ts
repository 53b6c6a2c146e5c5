import { isWithin, type RepairConsent } from '../contract/doctor';
import { LakewrightError, messageOf } from '../contract/errors';
import { isCreationIntent } from '../contract/imports';
import type { Method } from '../contract/methods';
import type { Plan } from '../contract/plans';
import type { TableAddress } from '../contract/tables';
import { isNetworkUri } from '../engine/iceberg/catalogs';
import { parseDocument } from '../engine/model/json';
import { rethrowPastLimit } from '../engine/model/limits';
import { fileChangePage } from '../engine/operations/compare/versions';
import { invalidPlan, readPlan } from '../engine/operations/plans/plan-document';
import { withoutRowValues } from '../engine/operations/plans/without-values';
import { isUrl, toLocation } from '../engine/storage/locations';
import type { Handlers } from './engine';
import { pathsIn, requireNamedSources } from './imports';
import { requireUpgradeConsent } from './schema';
import { readUserText, saveUserDocument } from './user-files';

async function readPlanFile(path: string): Promise<Plan> {
  const text = await readUserText(toLocation(path));
  let document: unknown;
  try {
    document = parseDocument(text);
  } catch (error) {
    rethrowPastLimit(error, 'plan', path);
    throw invalidPlan(`${path} is not JSON, or has been cut short (${messageOf(error)})`);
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

/** A plan file can neither consent to a loss nor name a folder: whoever applies it must. */
function requireConsent({ intent }: Plan, given: RepairConsent = {}): void {
  const missing: string[] = [];
  const accept = ('accept' in intent ? intent.accept : undefined) ?? 'lossless';
  if (!isWithin(accept, given.accept ?? 'lossless')) missing.push(`--accept ${accept}`);
  const folders = {
    backup: intent.kind === 'repair' ? intent.backup : undefined,
    to: intent.kind === 'salvage' ? intent.to : undefined,
  };
  for (const name of ['backup', 'to'] as const) {
    const [wanted, named] = [folders[name], given[name]];
    if (wanted !== undefined && (named === undefined || toLocation(named) !== wanted))
      missing.push(`--${name} ${wanted}`);
  }
  if (missing.length === 0) return;
  throw new LakewrightError(
    'invalid-plan',
    'A plan file cannot accept a risk or choose a folder on your behalf.',
    {
      hint: `Nothing was changed. If you agree with the plan, apply it with ${missing.join(' ')}.`,
    },
  );
}

export const planHandlers: Handlers<Method & `plan.${string}`> = {
  'plan.create': ({ planner }, { address, intent }, task) => planner.create(address, intent, task),

  async 'plan.files'({ planner }, { address, plan, ...page }, task) {
    const derived = await planner.derivationOf(address, readPlan(plan), task);
    return fileChangePage(derived, derived.files ?? { added: [], removed: [] }, page);
  },

  async 'plan.apply'({ planner }, { address, plan: document, upgradeProtocol }, task) {
    const plan = readPlan(document);
    requireUpgradeConsent(plan, upgradeProtocol);
    return planner.apply(address, plan, task);
  },

  'plan.save': ({ tables }, { plan, path }) =>
    saveUserDocument(tables, path, withoutRowValues(readPlan(plan))),

  async 'plan.demands'(_, { path }) {
    const { intent, table } = await readPlanFile(path);
    const consent = {
      accept: 'accept' in intent ? intent.accept : undefined,
      backup: intent.kind === 'repair' ? intent.backup : undefined,
      to: intent.kind === 'salvage' ? intent.to : undefined,
    };
    const creates = isCreationIntent(intent) ? table.address : null;
    return { sources: pathsIn(intent), consent, creates };
  },

  async 'plan.load'(engine, { path, address, consent, sources }, task) {
    const saved = await readPlanFile(path);
    const isConnected = await engine.stores.connections.isSaved(saved.table.address.table);
    const target = addressFor(saved, isConnected, address);
    requireNamedSources(saved, sources);
    requireConsent(saved, consent);
    return engine.planner.reopen(target, saved, task);
  },
};
