import { LakewrightError, notFound } from '../../../contract/errors';
import type { TableAddress } from '../../../contract/tables';
import type { EngineContext } from '../../context';
import { baseName } from '../../storage/locations';
import type { Task } from '../../util/task';
import type { Catalog, LoadedTable } from './catalog';
import { openPath } from './folder/open-path';
import { parseIdentifier } from './identifier';
import { textAt } from './metadata/fields';
import { isSamePlace } from './metadata/placement';

async function loadOrFailure(catalog: Catalog, address: TableAddress, task: Task) {
  try {
    return await (await catalog.table(parseIdentifier(address.table), task)).load(task);
  } catch (error) {
    if (error instanceof LakewrightError) return error;
    throw error;
  }
}

async function loadByPath(context: EngineContext, path: string, task: Task): Promise<LoadedTable> {
  const pointer = await openPath(context, path);
  if (!pointer) {
    throw new LakewrightError('not-a-table', `There is no Iceberg table in ${path}.`, {
      path,
      hint: "Give the table's folder or one of its metadata files.",
    });
  }
  // The folder's newest file may be a failed commit that the catalog never accepted.
  return pointer.load(task).catch(async (error: unknown) => {
    const earlier = await pointer.loadLastGood(task);
    if (!earlier) throw error;
    return earlier;
  });
}

/** Finds the catalog's entry for the table in that very folder: a copy has the same UUID. */
export async function locateTable(
  context: EngineContext,
  catalog: Catalog,
  path: string,
  task: Task,
): Promise<TableAddress> {
  const wanted = await loadByPath(context, path, task);
  const { tables, problems } = await catalog.list(task);
  const failures = [...problems];
  const uuid = textAt(wanted.metadata, 'table-uuid');
  const likely = (name: string) => Number(baseName(wanted.location).startsWith(name));
  const candidates = tables
    .filter(({ format }) => format === 'iceberg')
    .sort((a, b) => likely(b.name) - likely(a.name));
  let elsewhere: string | undefined;
  for (const [index, { address, name, location }] of candidates.entries()) {
    task.signal.throwIfAborted();
    task.report({ label: 'Looking for the table', fraction: index / candidates.length });
    if (location !== null && (await isSamePlace(location, wanted.location))) return address;
    if (location !== null && !likely(name)) continue;
    const table = await loadOrFailure(catalog, address, task);
    if (table instanceof LakewrightError) {
      failures.push(table.data);
      continue;
    }
    if (textAt(table.metadata, 'table-uuid') !== uuid) continue;
    if (await isSamePlace(table.location, wanted.location)) return address;
    elsewhere = `Its ${address.table} is the same table, but lies in ${table.location}.`;
  }
  // A table that failed to load may be the wanted one, so report that failure, not an absence.
  const unanswered = failures.find(
    ({ code }) => code === 'catalog-failed' || code === 'storage-failed',
  );
  if (unanswered) throw LakewrightError.from(unanswered);
  throw notFound(
    `The catalog ${catalog.reference} has no table in ${wanted.location}.`,
    elsewhere ?? 'Choose the catalog that the writers of this table use.',
  );
}
