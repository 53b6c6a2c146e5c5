import { orElse, type ErrorData } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import type { StorageUse, TableSummary } from '../../../contract/lake';
import type { Table } from '../../model/table';
import { sumOf } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { eachCommit } from '../history';
import { deriveCleanup } from '../maintenance/cleanup';
import { takeInventory } from '../maintenance/inventory';
import { isInside } from '../../storage/locations';
import type { Tables } from '../tables';
import { isMaintenance } from './commits';
import { refusalIn } from './scope';

async function lastWriteOf(table: Table, task: Task): Promise<Commit | null> {
  for await (const commit of eachCommit(table, task))
    if (commit.inCurrentLineage && !isMaintenance(commit)) return commit;
  return null;
}

export async function tableSummary(table: Table, task: Task): Promise<TableSummary> {
  const latest = await table.snapshot(undefined, task);
  const { rows, bytes, files } = await latest.totals(task);
  return { rows, bytes, files, version: latest.version, lastWrite: await lastWriteOf(table, task) };
}

/** `reclaimable` is taken from the clean-ups' own plans, so it never promises more than they free. */
export async function storageUse(tables: Tables, table: Table, task: Task): Promise<StorageUse> {
  const { maintenance, location: root } = table;
  const base = await table.snapshot(undefined, task);
  const terms = maintenance.terms(base);
  const reclaimable = new Map<string, number>();
  let refusal: ErrorData | null = null;
  try {
    for (const kind of terms.expiry ? (['vacuum', 'expire'] as const) : (['vacuum'] as const)) {
      const cleanup = await deriveCleanup(tables, table, { kind }, task).catch(
        orElse(null, 'nothing-to-change'),
      );
      for (const { location, entry } of cleanup?.toDelete ?? [])
        reclaimable.set(location, entry.size);
    }
  } catch (error) {
    refusal = refusalIn(error);
    reclaimable.clear();
  }
  const past = await maintenance.historicalFiles(base, task);
  for (const location of reclaimable.keys()) past.delete(location);
  const listed = past.size > 0 ? (await takeInventory(tables, table, terms, task)).files : [];
  const outside = await mapBounded(
    [...past].filter((location) => !isInside(root, location)),
    (location) => tables.context.storage.stat(location),
  );
  const entries = listed.filter(({ location }) => past.has(location)).map(({ entry }) => entry);
  return {
    historical: sumOf([...entries, ...outside], (entry) => entry?.size ?? 0),
    reclaimable: refusal ? null : sumOf([...reclaimable.values()], (size) => size),
    refusal,
  };
}
