import { LakewrightError, nothingToChange, refuse } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { bytes, plural } from '../../../contract/text';
import { parseExpression, toSparkSql } from '../../expression';
import { sparkPath } from '../../expression/access';
import { columnAt } from '../../expression/tree';
import type { DataFile } from '../../model/data-file';
import { collectFiles, totalsOf } from '../../model/file-sets';
import { findByName, isPrimitive, pathName, type FieldPath } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { SparkName } from '../../model/spark';
import { TimeZone } from '../../model/time-zone';
import { sumOf } from '../../util/collections';
import type { Task } from '../../util/task';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { Selection } from '../selection';
import { inBins } from '../writing/apply-edits';
import { proposeJob } from '../writing/job';

/** A file this near to the target is not worth rewriting. */
const FULL = 0.75;

export const hasDeletes = (file: DataFile) => file.deletes.length > 0;

function sortColumns({ schema }: Snapshot, { sortBy = [] }: IntentOf<'optimize'>): FieldPath[] {
  return sortBy.map((name) => {
    const field = findByName(schema, name);
    const node = field ? columnAt([field]) : parseExpression(name, schema);
    if (node.kind === 'column' && isPrimitive(node.type)) return node.path;
    throw new LakewrightError('invalid-input', `Cannot sort by ${name}.`, {
      hint: 'Name a column, or a field of a struct, that holds single values.',
    });
  });
}

/**
 * Packs small files, and those with deleted rows, up to the target. The table's own order is kept,
 * since neighbours tend to hold near values. To sort, all files of a partition make one bin.
 */
export async function packBins(
  base: Snapshot,
  { where, sortBy, timeZone }: Pick<IntentOf<'optimize'>, 'where' | 'sortBy' | 'timeZone'>,
  targetBytes: number,
  task: Task,
): Promise<DataFile[][]> {
  const files = await collectFiles(
    new Selection(base, where, TimeZone.parse(timeZone)).files(task),
    (file) => sortBy !== undefined || file.size < targetBytes * FULL || hasDeletes(file),
  );
  if (sortBy) return inBins(files, (file) => file, Infinity);
  return inBins(files, (file) => file, targetBytes).filter(
    (bin) => bin.length > 1 || bin.some(hasDeletes),
  );
}

export function totalsOfBins(bins: DataFile[][], targetBytes: number) {
  const totals = bins.map(totalsOf);
  return {
    files: sumOf(totals, ({ files }) => files),
    bytes: sumOf(totals, ({ bytes }) => bytes),
    into: sumOf(totals, ({ bytes }) => Math.ceil(bytes / targetBytes)),
  };
}

/** Plans from metadata alone. Bins are written one at a time, which bounds the memory used. */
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
