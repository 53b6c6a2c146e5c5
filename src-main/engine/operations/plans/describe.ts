import { createHash } from 'node:crypto';
import { PLAN_FORMAT_VERSION, type Plan, type PlanEffect } from '../../../contract/plans';
import type { Totals } from '../../../contract/tables';
import { listed, plural } from '../../../contract/text';
import { flowsOf, sum, weightOf } from '../../model/file-sets';
import { schemaChanges } from '../compare/schema-changes';
import { sealed } from './plan-document';
import type { Ground, Proposal } from './proposal';

function afterFlows(
  before: Totals,
  { rows, files, bytes }: Pick<PlanEffect, 'rows' | 'files' | 'bytes'>,
): Totals {
  const net = ({ added, removed }: PlanEffect['rows']) =>
    sum(added, removed === null ? null : -removed);
  return {
    rows: sum(before.rows, net(rows)),
    bytes: before.bytes + (net(bytes) ?? 0),
    files: before.files + (net(files) ?? 0),
  };
}

async function effectOf({ base, task }: Ground, proposal: Proposal): Promise<PlanEffect> {
  const { staged, result } = proposal;
  const before = await base.totals(task);
  const flows =
    proposal.flows ?? flowsOf(staged.files.added.map(weightOf), staged.files.removed.map(weightOf));
  const schema = schemaChanges(base.schema, staged.schema);
  const isUnchanged = (name: string) =>
    !schema.some(({ column }) => column === name || column.startsWith(`${name}.`));
  return {
    before,
    after: result ? await result.totals(task) : afterFlows(before, flows),
    ...flows,
    schema,
    unchangedColumns: staged.schema.map(({ name }) => name).filter(isUnchanged),
    items: staged.items,
  };
}

function summaryOf(lead: string, { rows, files, schema, items }: PlanEffect): string {
  const moves = (verb: string, side: 'added' | 'removed') => {
    const [rowCount, fileCount] = [rows[side], files[side] ?? 0];
    if (fileCount === 0 || (rowCount === 0 && rows.added !== rows.removed)) return [];
    return [
      `${verb} ${rowCount === null ? '' : `${plural(rowCount, 'row')} in `}${plural(fileCount, 'file')}`,
    ];
  };
  const settings = items.filter(
    ({ topic, before, after }) => topic !== 'ref' && before !== after,
  ).length;
  const data = [...moves('brings back', 'added'), ...moves('removes', 'removed')];
  const parts = [
    ...(data.length > 0 ? data : ['changes no rows']),
    ...(schema.length > 0 ? [`makes ${plural(schema.length, 'schema change')}`] : []),
    ...(settings > 0 ? [`changes ${plural(settings, 'setting')}`] : []),
  ];
  return `${lead} ${listed(parts)}.`;
}

export async function describePlan(ground: Ground, proposal: Proposal): Promise<Plan> {
  const { table, base } = ground;
  const effect = await effectOf(ground, proposal);
  const digest = createHash('sha256');
  for (const action of proposal.staged.fingerprint) digest.update(`${action}\n`);
  return sealed({
    formatVersion: PLAN_FORMAT_VERSION,
    intent: proposal.intent,
    table: { address: table.address, id: base.tableId, name: table.name, format: table.format },
    baseVersion: base.version,
    baseToken: base.token,
    title: proposal.title,
    summary: proposal.summary ?? summaryOf(proposal.lead, effect),
    effect,
    risks: proposal.staged.risks,
    ...(proposal.work && { work: proposal.work }),
    digest: digest.digest('hex'),
  });
}
