import { createHash } from 'node:crypto';
import { hasCode, LakewrightError } from '../../../contract/errors';
import type { CreationIntent } from '../../../contract/imports';
import {
  PLAN_FORMAT_VERSION,
  type ApplyResult,
  type Plan,
  type PlanItem,
} from '../../../contract/plans';
import type { TableAddress } from '../../../contract/tables';
import type { Task } from '../../model/context';
import { typeName } from '../../model/schema';
import { baseName, toLocation } from '../../storage/locations';
import { foundInPlace } from '../convert/convert';
import { hasSameEffect, invalidPlan, sealed } from '../plans/plan-document';
import type { Tables } from '../tables';
import { foundFromFiles } from './create';
import type { Founding, Site } from './founding';

/** Plans for tables that do not exist yet. Like any plan, each is derived again to be applied. */

export type CreationPlan = Plan & { intent: CreationIntent };

export async function vacantSite(tables: Tables, given: TableAddress, task: Task): Promise<Site> {
  const isFolder = given.catalog === undefined;
  const address = isFolder ? { table: toLocation(given.table) } : given;
  try {
    await tables.open(address, task);
  } catch (error) {
    if (!hasCode(error, 'not-found', 'not-a-table')) throw error;
    return { tables, address, name: isFolder ? baseName(address.table) : address.table, task };
  }
  throw new LakewrightError('unsafe-operation', `${address.table} is a table already.`, {
    hint: 'Nothing was changed. Choose another name, or import into it without --create.',
  });
}

function describe({ address, name }: Site, founding: Founding): Plan {
  const { intent, title, summary, draft, totals, work, partitioning } = founding;
  const item = (topic: PlanItem['topic'], key: string, after: string) => ({
    topic,
    key,
    before: null,
    after,
  });
  const flow = (added: number | null) => ({ added, removed: 0 });
  return sealed({
    formatVersion: PLAN_FORMAT_VERSION,
    intent,
    table: { address, id: '', name, format: intent.format },
    baseVersion: null,
    baseToken: '',
    title,
    summary,
    effect: {
      before: { rows: 0, bytes: 0, files: 0 },
      after: totals,
      rows: flow(totals.rows),
      files: flow(totals.files),
      bytes: flow(totals.bytes),
      schema: draft.schema.map(({ name: column, type, nullable }) => ({
        kind: 'added',
        column,
        before: null,
        after: typeName(type) + (nullable ? '' : ' not null'),
      })),
      unchangedColumns: [],
      items: [
        ...draft.items,
        ...(partitioning.length > 0
          ? [item('layout', 'Partitioning', partitioning.join(', '))]
          : []),
        ...Object.entries(intent.properties ?? {}).map(([key, value]) =>
          item('property', key, value),
        ),
      ],
    },
    risks: [...founding.risks, ...draft.risks],
    work,
    digest: createHash('sha256').update(founding.fingerprint.join('\n')).digest('hex'),
  });
}

export async function planCreation(site: Site, intent: CreationIntent) {
  const founding = await (intent.kind === 'create'
    ? foundFromFiles(site, intent)
    : foundInPlace(site, intent));
  return { founding, plan: describe(site, founding) };
}

export async function checkCreation(site: Site, reviewed: CreationPlan) {
  const derived = await planCreation(site, reviewed.intent);
  if (hasSameEffect(reviewed, derived.plan)) return derived;
  throw invalidPlan('the files are no longer those that were reviewed');
}

export async function applyCreation(site: Site, reviewed: CreationPlan): Promise<ApplyResult> {
  const { founding } = await checkCreation(site, reviewed);
  const result = await founding.commit(site.task);
  return result.outcome === 'committed' ? { ...result, undo: null } : result;
}
