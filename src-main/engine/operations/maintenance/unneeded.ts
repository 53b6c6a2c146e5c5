import { LakewrightError, unsafe } from '../../../contract/errors';
import { realLocation } from '../../storage/confined';
import { isInside, join, relativeTo } from '../../storage/locations';
import { folded } from '../../storage/portability';
import { mapBounded } from '../../util/concurrency';
import { isLinked, type Inventory, type InventoryFile } from './inventory';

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
