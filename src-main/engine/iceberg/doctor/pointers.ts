import type { JsonObject } from '../../codecs/json';
import type { Problem, RepairStep } from '../../model/doctor';
import { baseName, parentOf } from '../../storage/locations';
import type { CatalogRow, TablePointer } from '../catalogs';
import { byVersion } from '../catalogs/folder/current-file';
import { FolderPointer } from '../catalogs/folder/folder-pointer';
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
import { effect } from '../invariants/invariant';
import type { TableState } from '../state';
import { advice, damage } from './problems';
import { repointStep } from './publish-steps';
import { writeStep, type RepairOverlay } from './repair-overlay';

/** Where the current metadata pointer is stored, which decides how a repair can move it. */
export type PointerStore =
  | { kind: 'hint'; folder: MetadataFolder }
  /** `value` is the row's, once the fixes so far are applied. */
  | { kind: 'row'; row: CatalogRow; value: string }
  | { kind: 'server' }
  /** A catalog's table that was opened without it, or one metadata file. */
  | { kind: 'unknown' };

export interface PointerFinding {
  problem: Problem;
  /** The metadata file that is current once the problem is repaired, if it is another. */
  leadsTo?: string;
  /** Set if that file is not there, and nothing names it. */
  isPresumed?: boolean;
}

export async function pointerStoreOf(
  pointer: TablePointer,
  needsCatalog: boolean,
): Promise<PointerStore> {
  const { row } = pointer;
  if (row) return { kind: 'row', row, value: (await row.read()).current ?? '' };
  if (!(pointer instanceof FolderPointer)) {
    return { kind: pointer.address.catalog === undefined ? 'unknown' : 'server' };
  }
  const isHadoop = (await pointer.folder.names()).every(
    (name) => catalogVersion(name) === undefined,
  );
  return isHadoop && !needsCatalog ? { kind: 'hint', folder: pointer.folder } : { kind: 'unknown' };
}

function hintStep(folder: MetadataFolder, hint: string): RepairStep {
  return writeStep(folder.at(VERSION_HINT), Buffer.from(hint));
}

/** Checks `version-hint.text`. If it is ahead of every file, that metadata file is lost. */
export async function checkHint(
  overlay: RepairOverlay,
  folder: MetadataFolder,
  current: string,
): Promise<PointerFinding | null> {
  const [newest] = byVersion(await folder.names());
  const top = hadoopVersion(newest ?? '');
  const [hint, location] = [await folder.hint(), folder.at(VERSION_HINT)];
  const hinted = hadoopVersion(hint) ?? Number(/^v?(\d{1,15})$/.exec(hint)?.[1] ?? NaN);
  if (!newest || top === undefined || hinted >= top) return null;
  const fix = {
    grade: 'lossless' as const,
    summary: `Write ${top}, the highest version in the folder, into the version hint.`,
    steps: () => Promise.resolve([hintStep(folder, String(top))]),
  };
  const common = { code: 'version-hint-stale' as const, location, fix };
  const listing = `The folder holds ${newest}.`;
  if (await overlay.isMissing(location)) {
    const evidence = [
      listing,
      'Java lists the folder instead. Readers that go by the hint alone cannot open the table.',
    ];
    return {
      problem: advice({
        ...common,
        title: 'There is no version hint',
        affects: effect(['PyIceberg'], 'Cannot open the table by its folder.'),
        evidence,
      }),
    };
  }
  const isCutOff = baseName(current) !== newest;
  const evidence = [
    Number.isNaN(hinted) ? 'It holds no version number.' : `It names version ${hinted}.`,
    listing,
    isCutOff
      ? `${baseName(current)} is missing, so readers that probe past the hint stop short too.`
      : 'Readers that go by the hint alone see an older table, or none.',
  ];
  const title = Number.isNaN(hinted)
    ? 'The version hint is unreadable'
    : 'The version hint is stale';
  const affects = effect(
    isCutOff ? ['Spark', 'PyIceberg'] : ['PyIceberg'],
    'Open an older version of the table by its folder, or none.',
  );
  const problem = damage({ ...common, title, evidence, affects, essential: isCutOff });
  return { problem, ...(isCutOff && { leadsTo: folder.at(newest) }) };
}

/** The steps that write the next metadata file and, if we can move the pointer, make it current. */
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
