import type { JsonObject } from '../../codecs/json';
import type { Step } from '../../model/doctor';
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
import { writeStep } from './bench';
import { hintStep, type Keeper } from './pointers';
import { repointStep } from './publish-steps';

/** Writes the metadata file that follows the state's, and makes it current wherever we keep the pointer. */
export async function nextFileSteps(
  keeper: Keeper,
  state: TableState,
  json: JsonObject,
): Promise<Step[]> {
  const { metadata, services } = state;
  const folder = new MetadataFolder(services.storage, parentOf(metadata.file));
  // With no pointer to move, the file must outrank every other in the folder.
  const rivals = [
    baseName(metadata.file),
    ...(keeper.kind === 'unknown' ? await folder.names() : []),
  ];
  const version =
    highest(
      rivals.map((name) => catalogVersion(name) ?? hadoopVersion(name)),
      -1,
    ) + 1;
  const name =
    keeper.kind === 'hint'
      ? `v${version}${suffixFor(json)}`
      : catalogName(json, version, services.newId());
  const location = folder.at(name);
  const write = writeStep(location, encodeMetadata(json, location));
  if (keeper.kind === 'hint') return [write, hintStep(folder, String(version))];
  if (keeper.kind === 'row') {
    const declared = `${declaredMetadataFolder(json)}/${name}`;
    const isDeclared = state.locations.resolve(declared) === location;
    return [write, repointStep(keeper.value, isDeclared ? declared : location)];
  }
  const isHinted = (await services.storage.stat(folder.at(VERSION_HINT))) !== null;
  return isHinted ? [write, hintStep(folder, name.slice(0, -suffixFor(json).length))] : [write];
}
