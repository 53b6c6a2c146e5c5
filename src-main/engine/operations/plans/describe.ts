import type { Flow } from '../../../contract/history';
import { onBranch } from '../../../contract/intents';
import type { PlanEffect } from '../../../contract/plans';
import type { Totals } from '../../../contract/tables';
import { listed, plural } from '../../../contract/text';
import type { StagedChange } from '../../model/commit';
import { fileKey, fullFileKey } from '../../model/data-file';
import { flowsOf, sum, weightOf } from '../../model/file-sets';
import { UNATTENDED } from '../../util/task';
import { schemaChanges } from '../compare/schema-changes';
import type { Derivation, PlanningContext, Proposal } from './derivation';
import { baseOf, digestOf } from './plan-document';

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

async function effectOf({ base, task }: PlanningContext, proposal: Proposal): Promise<PlanEffect> {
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

/** Leaves out rows that only move between files. Without `net`, gives files and the row balance. */
function rowPhrases({ rows, files }: PlanEffect, net: Flow | undefined): string[] {
  const moves = (verb: string, amount: number | null, noun: string) =>
    amount ? [`${verb} ${plural(amount, noun)}`] : [];
  const both = ({ added, removed }: Flow, noun: string) => [
    ...moves('brings back', added, noun),
    ...moves('removes', removed, noun),
  ];
  if (net) return both(net, 'row');
  const gain = rows.added === null || rows.removed === null ? 0 : rows.added - rows.removed;
  const balance = moves(gain > 0 ? 'gains' : 'loses', Math.abs(gain), 'row');
  return [...both(files, 'file'), ...balance.map((text) => `${text} on balance`)];
}

function summaryOf({ lead, netRows }: Proposal, effect: PlanEffect): string {
  const { schema, items } = effect;
  const settings = items.filter(
    ({ topic, before, after }) => topic !== 'ref' && before !== after,
  ).length;
  const data = rowPhrases(effect, netRows);
  const parts = [
    ...(data.length > 0 ? data : ['changes no rows']),
    ...(schema.length > 0 ? [`makes ${plural(schema.length, 'schema change')}`] : []),
    ...(settings > 0 ? [`changes ${plural(settings, 'setting')}`] : []),
  ];
  return `${lead} ${listed(parts)}.`;
}

/** The fingerprint, with `fullFileKey` in place of each removed file's key. */
function* inFull({ fingerprint, files }: StagedChange): Generator<string> {
  const removed = new Map(files.removed.map((file) => [fileKey(file), file]));
  for (const action of fingerprint) {
    const sign = action.startsWith('-') ? '-' : '';
    const file = removed.get(action.slice(sign.length));
    yield file ? sign + fullFileKey(file) : action;
  }
}

export async function deriveCommit(
  planning: PlanningContext,
  proposal: Proposal,
): Promise<Derivation> {
  const { lead, result, flows, staged, prepare, ...stated } = proposal;
  const effect = await effectOf(planning, proposal);
  const { branch } = planning;
  const summary = stated.summary ?? summaryOf(proposal, effect);
  return {
    ...stated,
    ...baseOf(planning.base),
    summary,
    ...(branch !== undefined && {
      intent: onBranch(stated.intent, branch),
      title: `${stated.title} on ${branch}`,
      summary: `${summary} Only the branch ${branch} changes.`,
    }),
    effect,
    risks: staged.risks,
    digest: digestOf(staged.fingerprint),
    fullDigest: () => digestOf(inFull(staged)),
    files: staged.files,
    judge: (task, planId) => staged.judge(task, { planId }),
    async apply(task, { planId }) {
      const ready = (await prepare?.(task)) ?? staged;
      task.report({ label: 'Committing', fraction: null });
      const landed = await ready.commit(UNATTENDED, { planId, signal: task.signal });
      if (landed.outcome !== 'committed') return landed;
      const undo = ready.undo(landed.version);
      return { ...landed, undo: undo && onBranch(undo, branch) };
    },
  };
}
