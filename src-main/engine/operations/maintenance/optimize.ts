import { nothingToChange, refuse } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { bytes, plural } from '../../../contract/text';
import { toSparkSql } from '../../expression';
import { sparkPath } from '../../expression/access';
import { pathName } from '../../model/schema';
import type { SparkName } from '../../model/spark';
import type { PlanningContext, Proposal } from '../plans/proposal';
import { Selection } from '../selection';
import { proposeJob } from '../writing/job';
import { packBins, sortColumns, totalsOfBins } from './bins';

/** Plans from metadata alone. Bins are written one at a time, so memory does not grow with the table. */
export async function proposeOptimize(
  planning: PlanningContext,
  intent: IntentOf<'optimize'>,
): Promise<Proposal> {
  const { table, base, task } = planning;
  const terms = table.maintenance.terms(base);
  refuse(terms.compactionRefusal);
  const orderBy = sortColumns(base, intent);
  const targetBytes = intent.targetBytes ?? terms.targetBytes;
  const bins = await packBins(base, intent, targetBytes, task);
  if (bins.length === 0) {
    throw nothingToChange(
      `There is nothing to compact in ${table.name}: no partition has small files to merge, or deleted rows to drop.`,
    );
  }
  const totals = totalsOfBins(bins, targetBytes);
  const order = orderBy.length > 0 ? `, sorted by ${orderBy.map(pathName).join(', ')}` : '';
  const files = plural(totals.files, 'file');
  return proposeJob(planning, {
    intent,
    title: `Compact ${files}`,
    summary: `Compacting ${table.name} rewrites ${files} (${bytes(totals.bytes)}) as about ${plural(totals.into, 'file')}${order}. No row changes.`,
    change: { operation: 'compact', remove: bins.flat() },
    expected: { files: totals.into, readBytes: totals.bytes, writeBytes: totals.bytes },
    risks: terms.compactionRisks,
    async write(writer) {
      for (const [done, bin] of bins.entries()) {
        writer.session.task.report({ label: 'Compacting', fraction: done / bins.length });
        await writer.move(bin, { orderBy, targetBytes });
      }
    },
  });
}

const literal = (value: string): string =>
  toSparkSql({ kind: 'literal', type: { kind: 'string' }, value });

export function compactionSql(
  { table, base, zone }: PlanningContext,
  intent: IntentOf<'optimize'>,
  name: SparkName,
) {
  const { predicate } = new Selection(base, intent.where, zone);
  return table.spark.compaction(name, {
    where: predicate && toSparkSql(predicate),
    sortBy: sortColumns(base, intent).map(sparkPath),
    targetBytes: intent.targetBytes ?? table.maintenance.terms(base).targetBytes,
    literal,
  });
}
