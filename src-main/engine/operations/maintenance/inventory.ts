import { LakewrightError, unsafe } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import type { MaintenanceTerms } from '../../model/maintenance';
import type { Table } from '../../model/table';
import { realLocation } from '../../storage/confined';
import { isInside, join, relativeTo } from '../../storage/locations';
import { folded } from '../../storage/portability';
import type { Child, Entry, Storage } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import type { Tables } from '../tables';

export interface InventoryFile {
  location: string;
  /** Relative to the table. */
  path: string;
  entry: Entry;
}

/** What lies in a table's folder, as far as a clean-up may look. */
export interface Inventory {
  root: string;
  /** The root, with links followed. */
  realRoot: string;
  files: InventoryFile[];
  locations: Set<string>;
}

/** A link can lead out of the table, so nothing is ever deleted through one. */
export async function isLinked(
  { root, realRoot }: Pick<Inventory, 'root' | 'realRoot'>,
  location: string,
): Promise<boolean> {
  return (await realLocation(location)) !== join(realRoot, relativeTo(root, location));
}

function sharedFolder(root: string, other: string): LakewrightError {
  return unsafe(
    `Cannot clean up ${root}: the folder also holds another table (${other}).`,
    "A clean-up could take that table's files for leftovers. Move it out of the folder first.",
    { path: other },
  );
}

/** Any failure to list is thrown: a part of a listing proves nothing. */
export async function takeInventory(
  { context: { storage }, formats }: Tables,
  table: Table,
  { sweeps }: Pick<MaintenanceTerms, 'sweeps'>,
  task: Task,
): Promise<Inventory> {
  const root = table.location;
  const inventory: Inventory = {
    root,
    realRoot: await realLocation(root),
    files: [],
    locations: new Set(),
  };
  const visit = async (folder: string): Promise<Child[]> => {
    task.signal.throwIfAborted();
    if (await isLinked(inventory, folder)) return [];
    const children = await storage.list(folder);
    for (const format of formats) {
      const isItself = folder === root && format.name === table.format;
      if (!isItself && (await format.recognises(children)))
        throw sharedFolder(root, folder === root ? `in the ${format.name} format` : folder);
    }
    return children.filter(({ location }) => sweeps(relativeTo(root, location)));
  };
  for (let level = [root]; level.length > 0;) {
    const children = (await mapBounded(level, visit)).flat();
    await mapBounded(children, async ({ location, kind, entry: listed }) => {
      task.signal.throwIfAborted();
      const entry = kind === 'file' && (listed ?? (await storage.stat(location)));
      if (entry) inventory.files.push({ location, path: relativeTo(root, location), entry });
    });
    level = children.filter(({ kind }) => kind === 'folder').map(({ location }) => location);
    task.report({ label: `Listed ${plural(inventory.files.length, 'file')}`, fraction: null });
  }
  inventory.files.sort((left, right) => (left.path < right.path ? -1 : 1));
  for (const { location } of inventory.files) inventory.locations.add(location);
  return inventory;
}

/** What the listing lacks may be hidden from it, or newer, so storage is asked. */
export async function missingAmong(
  storage: Storage,
  { root, locations: listed }: Inventory,
  locations: string[],
): Promise<Set<string>> {
  const unlisted = locations.filter((one) => isInside(root, one) && !listed.has(one));
  const entries = await mapBounded(unlisted, (location) => storage.stat(location));
  return new Set(unlisted.filter((_, index) => !entries[index]));
}

function otherSpelling(named: string, file: InventoryFile): LakewrightError {
  return unsafe(
    `Cannot tell whether ${file.location} is still needed: the table names ${named}, which may be the same file.`,
    'Open the table by the address that its metadata uses, or clean it up with the engine that wrote it.',
    { path: file.location },
  );
}

/** `a/b/c`, `b/c` and `c`. */
export function endingsOf(location: string): string[] {
  return location.split('/').map((_, start, parts) => parts.slice(start).join('/'));
}

/** The candidates that match no needed location, under any spelling or link. */
export async function unneeded(
  inventory: Inventory,
  candidates: InventoryFile[],
  needed: Set<string>,
  signal?: AbortSignal,
): Promise<InventoryFile[]> {
  const { root, realRoot } = inventory;
  const unnamed = candidates.filter(({ location }) => !needed.has(location));
  if (unnamed.length === 0) return [];
  const real = await mapBounded([...needed], (location) => {
    signal?.throwIfAborted();
    return realLocation(location);
  });
  const kept = new Set(real.map(folded));
  const free = unnamed.filter(
    ({ location }) => !kept.has(folded(join(realRoot, relativeTo(root, location)))),
  );
  // Another scheme, authority or mount point can lead to this same folder.
  const byPath = new Map(free.map((file) => [file.path, file]));
  for (const location of real.filter((one) => !isInside(realRoot, one))) {
    for (const ending of endingsOf(location)) {
      const twin = byPath.get(ending);
      if (twin) throw otherSpelling(location, twin);
    }
  }
  const links = await mapBounded(free, ({ location }) => {
    signal?.throwIfAborted();
    return isLinked(inventory, location);
  });
  return free.filter((_, index) => !links[index]);
}
