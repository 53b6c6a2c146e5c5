import { type LakewrightError, orElse, unsafe } from '../../../contract/errors';
import type { JsonObject } from '../../codecs/json';
import type { KeptFiles } from '../../model/maintenance';
import { baseName } from '../../storage/locations';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import { readMetadataFile } from '../catalogs';
import { listAt, numberAt, textAt } from '../catalogs/metadata/fields';
import { isMetadataName } from '../catalogs/metadata/file';
import type { TableState } from '../state';
import { ReachableFiles } from './reachable-files';

const FILES_AT_ONCE = 8;

/** A metadata file in outline, since a folder can hold thousands of large ones. */
interface Outline {
  location: string;
  uuid: string | undefined;
  time: number;
  /** The names in its log, oldest first. */
  log: string[];
  parentTime: number;
}

export interface MetadataLineage {
  /** The names of the metadata files that the current one descends from, and its own. */
  lineage: Set<string>;
  /** What commits outside that lineage use. */
  spared: KeptFiles[];
}

function outlineOf(location: string, json: JsonObject): Outline {
  const log = listAt(json, 'metadata-log');
  return {
    location,
    uuid: textAt(json, 'table-uuid'),
    time: numberAt(json, 'last-updated-ms') ?? Infinity,
    log: log.map((entry) => baseName(textAt(entry, 'metadata-file') ?? '')),
    parentTime: numberAt(log.at(-1), 'timestamp-ms') ?? 0,
  };
}

async function usedBy(current: TableState, location: string, task: Task) {
  const state = await current.inFile(location);
  const snapshots = [...state.metadata.snapshots.values()];
  return (await new ReachableFiles(state, task).addWhatCanBeRead(snapshots)).locations;
}

function sharedFolder(root: string, path: string, whose: string): LakewrightError {
  return unsafe(
    `Cannot clean up ${root}: ${path} belongs to ${whose}.`,
    "A clean-up could take that table's files for leftovers. If it is no longer used, move its metadata files out of the folder.",
    { path },
  );
}

/**
 * Classifies the metadata files that the table does not reference, and throws if two tables share
 * the folder. A single commit outside the lineage may have lost a race, but looks the same if the
 * catalog was set back or a second catalog made it. So all the files that it uses are kept.
 */
export async function metadataLineage(
  state: TableState,
  listed: string[],
  task: Task,
): Promise<MetadataLineage> {
  const { services, metadata, loaded, locations } = state;
  const logged = metadata.metadataLog.map(({ path }) => baseName(locations.resolve(path)));
  const own = new Set([baseName(loaded.metadataLocation), ...logged]);
  const oldestLogged = metadata.metadataLog[0]?.timestamp ?? metadata.lastUpdated;
  const all = listed.filter((one) => isMetadataName(baseName(one)));
  if (all.every((one) => own.has(baseName(one)))) return { lineage: own, spared: [] };

  // The log is cut to a length, and the oldest file in it tells what came before.
  const wanted = all.filter((one) => !own.has(baseName(one)) || baseName(one) === logged[0]);
  const outlines = new Map<string, Outline>();
  const read = async (location: string) => {
    task.signal.throwIfAborted();
    const json = await readMetadataFile(services.storage, location).catch(
      orElse(undefined, 'broken-table'),
    );
    if (json) outlines.set(baseName(location), outlineOf(location, json));
  };
  await mapBounded(wanted, read, FILES_AT_ONCE);
  const lineage = new Set(own);
  for (const name of lineage) for (const older of outlines.get(name)?.log ?? []) lineage.add(older);

  const spared: KeptFiles[] = [];
  for (const name of wanted.map(baseName)) {
    const other = outlines.get(name);
    if (!other || own.has(name)) continue;
    const { location, uuid = metadata.uuid, log, time, parentTime } = other;
    if (uuid !== metadata.uuid) throw sharedFolder(loaded.location, location, 'another table');
    if (lineage.has(name)) continue;
    const isOurChild = lineage.has(log.at(-1) ?? '');
    if (!isOurChild && parentTime > oldestLogged) {
      const whose = 'a fork of the table, perhaps in another catalog';
      throw sharedFolder(loaded.location, location, whose);
    }
    // An old file that is cut off from the lineage, since those after it were deleted.
    if (!log.some((older) => lineage.has(older)) && time < oldestLogged) continue;
    const used = await usedBy(state, location, task).catch(orElse(undefined, 'broken-table'));
    spared.push({
      code: 'unlisted-commit',
      reason: `for belonging to ${name}, a commit that the table's history lacks`,
      advice:
        'The catalog may have been set back, or another catalog may hold that commit. If it merely failed, delete that file.',
      // With every metadata file kept, the next clean-up can still trace the lineage.
      locations: new Set([...all, ...(used ?? [])]),
    });
  }
  return { lineage, spared };
}
