import { orElse } from '../../../contract/errors';
import { compareScalars } from '../../model/scalars';
import type { Scalar } from '../../model/schema';
import type { WrittenColumn } from '../../model/writing';
import { decodeFiles } from '../../scan/decode';
import { inBatch } from '../../storage/storage';
import { groupBy } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { recordedStatistics } from '../files/ranges';
import type { ManifestEntry } from '../manifests/entry';
import type { TableState } from '../state';

const FILES_AT_ONCE = 64;

const keyIds = ({ file }: ManifestEntry) => file.equality_ids ?? [];

/** Whether the entry says anything of its keys by which an engine could skip the file. */
export function hasKeyMetrics(entry: ManifestEntry): boolean {
  const metrics = entry.metrics(keyIds(entry));
  return [metrics.lower_bounds, metrics.upper_bounds, metrics.null_value_counts].some((pairs) =>
    pairs?.some(({ key }) => keyIds(entry).includes(key)),
  );
}

function isAbove(left: Scalar | undefined, right: Scalar | undefined): boolean {
  if (left === undefined || right === undefined || [left, right].includes(NaN)) return false;
  return compareScalars(left, right) > 0;
}

function hidesKeys(entry: ManifestEntry, seen: WrittenColumn): boolean {
  const field = seen.path.at(-1);
  if (!field || !keyIds(entry).includes(field.id ?? -1)) return false;
  const { min, max, nulls, values } = recordedStatistics(entry.metrics(keyIds(entry)), field);
  // Engines disagree on the order of UUIDs.
  const isOrdered = field.type.kind !== 'uuid';
  return (
    (isOrdered && (isAbove(min, seen.min) || isAbove(seen.max, max))) ||
    (nulls === 0 && seen.nulls > 0 && seen.path.length === 1) ||
    (nulls !== undefined && nulls === values && seen.min !== undefined)
  );
}

/** The Parquet files of equality deletes whose metrics leave out a key. Torn ones are passed over. */
export async function hidingKeys(
  { metadata, locations, services: { storage, database } }: TableState,
  entries: ManifestEntry[],
  task: Task,
): Promise<ManifestEntry[]> {
  const hiding = async (batch: ManifestEntry[]) => {
    const ids = batch[0] ? keyIds(batch[0]) : [];
    const tops = ids.flatMap((id) => metadata.column(id)?.slice(0, 1) ?? []);
    const fields = [...new Map(tops.map((field) => [field.id, field])).values()];
    const files = await mapBounded(batch, async ({ file }) => ({
      path: await storage.localPath(locations.resolve(file.file_path), { signal: task.signal }),
      constant: () => undefined,
    }));
    const decoded = await database.withSession(task, (session) =>
      decodeFiles(session, files, fields),
    );
    return batch.filter((entry, index) => {
      const found = decoded[index];
      return found && 'columns' in found && found.columns.some((seen) => hidesKeys(entry, seen));
    });
  };
  const found: ManifestEntry[] = [];
  for (const alike of groupBy(entries, (entry) => keyIds(entry).join())) {
    for (let start = 0; start < alike.length; start += FILES_AT_ONCE) {
      const batch = alike.slice(start, start + FILES_AT_ONCE);
      found.push(
        ...(await inBatch(storage, () => hiding(batch)).catch(
          orElse([], 'unsupported', 'access-denied', 'query-failed'),
        )),
      );
    }
  }
  return found;
}
