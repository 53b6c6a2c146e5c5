import type { JsonObject } from '../../codecs/json';
import type { RepairStep } from '../../model/doctor';
import { baseName, parentOf } from '../../storage/locations';
import { MetadataFolder, VERSION_HINT } from '../catalogs/folder/metadata-folder';
import { highest } from '../catalogs/metadata/fields';
import {
  catalogName,
  catalogVersion,
  declaredMetadataFolder,
  encodeMetadata,
  hadoopVersion,
  suffixFor,
} from '../catalogs/metadata/file';
import type { TableState } from '../state';
import { hintStep, type PointerStore } from './pointers';
import { repointStep } from './publish-steps';
import { writeStep } from './repair-overlay';

/** Writes the metadata file that follows the state's, and makes it current wherever we keep the pointer. */
export async function nextFileSteps(
  pointerStore: PointerStore,
  state: TableState,
  json: JsonObject,
): Promise<RepairStep[]> {
  const { metadata, services } = state;
  const folder = new MetadataFolder(services.storage, parentOf(metadata.file));
  // With no pointer to move, the file needs a higher version than every other in the folder.
  const rivals = [
    baseName(metadata.file),
    ...(pointerStore.kind === 'unknown' ? await folder.names() : []),
  ];
  const version =
    highest(
      rivals.map((name) => catalogVersion(name) ?? hadoopVersion(name)),
      -1,
    ) + 1;
  const name =
    pointerStore.kind === 'hint'
      ? `v${version}${suffixFor(json)}`
      : catalogName(json, version, services.newId());
  const location = folder.at(name);
  const write = writeStep(location, encodeMetadata(json, location));
  if (pointerStore.kind === 'hint') return [write, hintStep(folder, String(version))];
  if (pointerStore.kind === 'row') {
    const declared = `${declaredMetadataFolder(json)}/${name}`;
    const isDeclared = state.locations.resolve(declared) === location;
    return [write, repointStep(pointerStore.value, isDeclared ? declared : location)];
  }
  const isHinted = (await services.storage.stat(folder.at(VERSION_HINT))) !== null;
  return isHinted ? [write, hintStep(folder, name.slice(0, -suffixFor(json).length))] : [write];
}
