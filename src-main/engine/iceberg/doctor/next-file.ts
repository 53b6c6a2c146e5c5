import type { Step } from '../../model/doctor';
import type { JsonObject } from '../../model/json';
import { baseName, join, parentOf } from '../../storage/locations';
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
import { repointStep } from './publish';

/** Writes the metadata file that follows the state's, and makes it current wherever we keep the pointer. */
export function nextFileSteps(keeper: Keeper, state: TableState, json: JsonObject): Step[] {
  const current = baseName(state.metadata.file);
  const version = (catalogVersion(current) ?? hadoopVersion(current) ?? -1) + 1;
  const name =
    keeper.kind === 'hint'
      ? `v${version}${suffixFor(json)}`
      : catalogName(json, version, state.services.newId());
  const location = join(parentOf(state.metadata.file), name);
  const steps = [writeStep(location, encodeMetadata(json, location))];
  if (keeper.kind === 'hint') return [...steps, hintStep(keeper.folder, version)];
  if (keeper.kind !== 'row') return steps;
  const declared = `${declaredMetadataFolder(json)}/${name}`;
  const isDeclared = state.locations.resolve(declared) === location;
  return [...steps, repointStep(keeper.value, isDeclared ? declared : location)];
}
