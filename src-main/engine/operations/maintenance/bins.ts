import { LakewrightError } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { parseExpression } from '../../expression';
import type { DataFile } from '../../model/data-file';
import { collectFiles, totalsOf } from '../../model/file-sets';
import { findByName, isPrimitive, type FieldPath } from '../../model/schema';
import type { Snapshot } from '../../model/table';
import { TimeZone } from '../../model/time-zone';
import { sumOf } from '../../util/collections';
import type { Task } from '../../util/task';
import { Selection } from '../selection';
import { inBins } from '../writing/apply-edits';

/** A file this near to the target is not worth rewriting. */
const FULL = 0.75;

export const hasDeletes = (file: DataFile) => file.deletes.length > 0;

export function sortColumns(
  { schema }: Snapshot,
  { sortBy = [] }: IntentOf<'optimize'>,
): FieldPath[] {
  return sortBy.map((name) => {
    const field = findByName(schema, name);
    const node = field
      ? { kind: 'column' as const, path: [field], type: field.type }
      : parseExpression(name, schema);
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
