import { hasCode, type ErrorData, type LakewrightError } from '../../contract/errors';
import type { TableStatus } from '../../contract/tables';
import { member } from '../codecs/json';
import type { Storage } from '../storage/storage';
import type { Task } from '../util/task';
import { readMetadataFile, type LoadedTable, type TablePointer } from './catalogs';
import { filesBefore } from './catalogs/folder/current-file';
import { MetadataReader } from './catalogs/metadata/reader';
import { unreachableAs } from './damage';
import { requireManifestsPresent } from './manifests/snapshot-manifests';
import { Locations } from './metadata/locations';
import { stateOf, type Services, type TableState } from './state';

/** The current state or, where its metadata file is damaged, the last good one. */
type Reading =
  { state: TableState; damage: null } | { state: TableState | null; damage: LakewrightError };

/** For a metadata file that parses but is invalid: the previous file in its `metadata-log`. */
async function predecessorOf(
  { storage }: Services,
  broken: LoadedTable,
): Promise<LoadedTable | null> {
  const log = broken.metadata['metadata-log'];
  const path = Array.isArray(log) ? member(log.at(-1), 'metadata-file') : undefined;
  if (typeof path !== 'string') return null;
  const locations = new Locations(broken, { recordedLocation: broken.location, properties: {} });
  const metadataLocation = locations.resolve(path);
  return {
    ...broken,
    metadataLocation,
    metadata: await readMetadataFile(storage, metadataLocation),
  };
}

/** The newest sound file that is numbered before a broken one in its folder. */
export async function soundFileBefore(
  storage: Storage,
  broken: string,
): Promise<LoadedTable | null> {
  return new MetadataReader(storage).loadFallback(await filesBefore(storage, broken));
}

/** The last valid metadata. Storage is searched if the catalog knows of no earlier file. */
async function lastGood(
  { storage }: Services,
  pointer: TablePointer,
  { path }: ErrorData,
  task: Task,
): Promise<LoadedTable | null> {
  const known = await pointer.loadLastGood(task);
  if (known || path === undefined || pointer.address.catalog === undefined) return known;
  return soundFileBefore(storage, path).catch(unreachableAs(null));
}

export async function readTable(
  services: Services,
  pointer: TablePointer,
  task: Task,
): Promise<Reading> {
  let loaded: LoadedTable | undefined;
  try {
    loaded = await pointer.load(task);
    return { state: stateOf(services, loaded), damage: null };
  } catch (damage) {
    if (!hasCode(damage, 'broken-table')) throw damage;
    try {
      const earlier = await (loaded
        ? predecessorOf(services, loaded)
        : lastGood(services, pointer, damage.data, task));
      return { state: earlier && stateOf(services, { ...earlier, readOnly: damage.data }), damage };
    } catch (error) {
      if (!hasCode(error, 'broken-table')) throw error;
      return { state: null, damage };
    }
  }
}

/** Looking for every manifest is too much for each poll, so a sound state is checked once. */
let soundStates = new WeakSet<TableState>();

/** For when files that never change have been found changed, or have been repaired. */
export function distrustCaches({ manifests }: Services, folder: string): void {
  soundStates = new WeakSet();
  manifests.forgetWithin(folder);
}

/** The newest snapshot of the main branch whose manifests are there. */
export async function newestSound(
  state: TableState,
): Promise<Pick<TableStatus, 'version' | 'damage'>> {
  let damage: TableStatus['damage'] = null;
  for (const snapshot of state.metadata.ancestry(state.metadata.current)) {
    try {
      if (!soundStates.has(state)) await requireManifestsPresent(state, snapshot);
      if (!damage) soundStates.add(state);
      return { version: snapshot.id, damage };
    } catch (error) {
      // Manifests that are encrypted or out of reach are not damaged.
      if (hasCode(error, 'unsupported', 'outside-roots')) return { version: snapshot.id, damage };
      if (!hasCode(error, 'broken-table')) throw error;
      damage ??= error.data;
    }
  }
  return { version: null, damage };
}
