import { note, type Risk, warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { neededByAll } from '../../model/data-file';
import { HOUR, type KeptFiles } from '../../model/maintenance';
import type { Table } from '../../model/table';
import { realLocation } from '../../storage/confined';
import { isInside, join, relativeTo } from '../../storage/locations';
import { folded } from '../../storage/portability';
import { statAll, type Storage } from '../../storage/storage';
import { groupsByKey } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import type { Tables } from '../tables';
import { endingsOf, type Inventory, type InventoryFile } from './inventory';
import { isLasting, NearbyTables, type Neighbour } from './nearby-tables';

const TABLES_AT_ONCE = 4;

interface Search {
  table: Table;
  inventory: Inventory;
  asOf: number;
}

/** The files that a vacuum of `table` would keep. */
async function neededBy(table: Table, asOf: number, task: Task): Promise<Set<string>> {
  const latest = await table.snapshot(undefined, task);
  return table.maintenance.needed(
    latest,
    asOf - table.maintenance.terms(latest).vacuum.hours * HOUR,
    task,
  );
}

async function lastGoodFiles(table: Table, task: Task): Promise<Set<string>> {
  const { version } = await table.status(task);
  const locations = new Set<string>();
  if (version === null) return locations;
  for await (const batch of (await table.snapshot(version, task)).files(task))
    for (const { location } of neededByAll(batch)) locations.add(location);
  return locations;
}

/** The files that a nearby table is known to need, and that may lie in the folder to clean. */
async function borrowedBy(
  storage: Storage,
  { format, address }: Neighbour,
  { table, inventory: { root, realRoot, locations }, asOf }: Search,
  task: Task,
  onGap: (error: Error) => void,
): Promise<string[]> {
  const isByPath = address.catalog === undefined;
  if (isByPath && format.name === table.format && (await realLocation(address.table)) === realRoot)
    return [];
  const mentioned = async (error: unknown) => {
    if (!isLasting(error)) throw error;
    onGap(error);
    return [...((await format.mentionedFiles?.(address, task)) ?? [])];
  };
  const other = await format.open(address, task).catch(mentioned);
  if (other === null || Array.isArray(other)) return mapBounded(other ?? [], realLocation);
  const home = await realLocation(other.location);
  const tokenOf = async (one: Table) => (await one.status(task)).token;
  // A catalog's entry for this folder is another table only if it points at another state.
  if (home === realRoot && !isByPath && (await tokenOf(other)) === (await tokenOf(table)))
    return [];
  const needed = await neededBy(other, asOf, task).catch(async (error: unknown) => [
    ...(await mentioned(error)),
    ...(await lastGoodFiles(other, task).catch((failure: unknown) => {
      if (!isLasting(failure)) throw failure;
      return [];
    })),
  ]);
  const real = await mapBounded([...needed], realLocation);
  const isOwn = (location: string) => isInside(home, location) && !isInside(realRoot, location);
  // A copy has files of the same names in its own folder, unless only its metadata was copied.
  const twins = real.filter(
    (one) => isOwn(one) && locations.has(join(root, relativeTo(home, one))),
  );
  const entries = await statAll(storage, twins);
  return [...real.filter((one) => !isOwn(one)), ...twins.filter((_, index) => !entries[index])];
}

/** Finds those of the files that a clone, or any other table in the lake around, still reads. */
export async function sharedFiles(
  tables: Tables,
  search: Search,
  files: InventoryFile[],
  task: Task,
): Promise<{ spared: KeptFiles[]; risks: Risk[] }> {
  if (files.length === 0) return { spared: [], risks: [] };
  const { root, realRoot } = search.inventory;
  const around = new NearbyTables(tables, task);
  for (const start of new Set([realRoot, root])) await around.search(start);
  const gaps = new Map(around.gaps.map((gap) => [gap, gap]));
  const byPath = groupsByKey(files, ({ path }) => folded(path));
  const sparedFor = async (neighbour: Neighbour): Promise<KeptFiles> => {
    const { table, catalog } = neighbour.address;
    const name = catalog === undefined ? table : `${table} in ${catalog}`;
    const onGap = ({ message }: Error) => gaps.set(name, `${name}: ${message}`);
    const borrowed = await borrowedBy(tables.context.storage, neighbour, search, task, onGap).catch(
      (error: unknown) => {
        if (!isLasting(error)) throw error;
        onGap(error);
        return [];
      },
    );
    // Another scheme, host or mount point can lead to this folder, so only a path's end counts.
    const shared = borrowed.flatMap((location) =>
      endingsOf(folded(location)).flatMap((ending) => byPath.get(ending) ?? []),
    );
    const locations = new Set(shared.map(({ location }) => location));
    return { code: 'shared-files', reason: `for being used by ${name}`, locations };
  };
  const spared = await mapBounded(around.neighbours, sparedFor, TABLES_AT_ONCE);
  const risks = [
    note(
      'clones-searched',
      `Tables that share these files were looked for in ${around.extent}. One that lies elsewhere cannot be seen, and would break.`,
    ),
  ];
  if (gaps.size > 0) {
    const message = `${plural(gaps.size, 'place')} nearby could not be fully checked for a clone, which this would break. ${[...gaps.values()].sort()[0] ?? ''}`;
    risks.push(warning('clones-unchecked', message));
  }
  return { spared, risks };
}
