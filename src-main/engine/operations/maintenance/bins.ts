import { LakewrightError } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { parseExpression } from '../../expression';
import { spellingKey, type DataFile } from '../../model/data-file';
import { findByName, isPrimitive, type FieldPath } from '../../model/schema';
import type { Snapshot } from '../../model/table';
import { TimeZone } from '../../model/time-zone';
import type { Task } from '../../util/task';
import { Selection } from '../selection';

/** A file this near to the target is not worth rewriting. */
const FULL = 0.75;

/** Files of one partition that are rewritten together. */
export interface Bin {
  files: DataFile[];
  bytes: number;
}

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
): Promise<Bin[]> {
  const bins: Bin[] = [];
  const open = new Map<string, Bin>();
  const hasDeletes = (file: DataFile) => file.deletes.length > 0;
  for await (const batch of new Selection(base, where, TimeZone.parse(timeZone)).files(task)) {
    for (const file of batch) {
      if (!sortBy && file.size >= targetBytes * FULL && !hasDeletes(file)) continue;
      const key = JSON.stringify(file.partition()) + spellingKey(file);
      let bin = open.get(key);
      if (!bin || (!sortBy && bin.bytes + file.size > targetBytes)) {
        bin = { files: [], bytes: 0 };
        bins.push(bin);
        open.set(key, bin);
      }
      bin.files.push(file);
      bin.bytes += file.size;
    }
  }
  return bins.filter(({ files }) => sortBy ?? (files.length > 1 || files.some(hasDeletes)));
}

export function totalsOfBins(bins: Bin[], targetBytes: number) {
  const sum = (measure: (bin: Bin) => number) =>
    bins.reduce((total, bin) => total + measure(bin), 0);
  return {
    files: sum(({ files }) => files.length),
    bytes: sum(({ bytes }) => bytes),
    into: sum(({ bytes }) => Math.ceil(bytes / targetBytes)),
  };
}
