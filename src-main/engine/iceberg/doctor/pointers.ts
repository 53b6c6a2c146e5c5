import { orElse } from '../../../contract/errors';
import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { JsonObject } from '../../codecs/json';
import type { Problem, RepairStep } from '../../model/doctor';
import { baseName, parentOf } from '../../storage/locations';
import { readMetadataFile, type CatalogRow, type TablePointer } from '../catalogs';
import { byVersion } from '../catalogs/folder/current-file';
import { FolderPointer } from '../catalogs/folder/folder-pointer';
import { MetadataFolder, VERSION_HINT } from '../catalogs/folder/metadata-folder';
import { highest, listAt, textAt } from '../catalogs/metadata/fields';
import {
  catalogName,
  catalogVersion,
  declaredMetadataFolder,
  encodeMetadata,
  hadoopVersion,
  suffixFor,
} from '../catalogs/metadata/file';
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
}

/** A folder holds few files that are later than the current one, unless they descend from it. */
const LATER_FILES_READ = 8;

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
  const problem = damage({ ...common, title, evidence, essential: isCutOff });
  return { problem, ...(isCutOff && { leadsTo: folder.at(newest) }) };
}

/** The newest sound file that descends from the current one, and the files between them. */
async function descendantOf(overlay: RepairOverlay, current: string, uuid: string | null) {
  const folder = new MetadataFolder(overlay.real.storage, parentOf(current));
  const version = catalogVersion(baseName(current)) ?? Infinity;
  const isLater = (name: string) => (catalogVersion(name) ?? -1) > version;
  for (const name of byVersion((await folder.names()).filter(isLater).sort()).slice(
    0,
    LATER_FILES_READ,
  )) {
    const json = await readMetadataFile(overlay.real.storage, folder.at(name)).catch(
      orElse(null, 'broken-table'),
    );
    if (!json || (uuid !== null && textAt(json, 'table-uuid') !== uuid)) continue;
    const log = listAt(json, 'metadata-log').map((entry) =>
      baseName(textAt(entry, 'metadata-file') ?? ''),
    );
    // The log is kept short, so a pointer that is far behind has dropped off it.
    if (log.includes(baseName(current)) || (log.length > 0 && log.every(isLater))) {
      return { location: folder.at(name), line: [...log.filter(isLater), name] };
    }
  }
  return null;
}

/**
 * Checks whether the catalog's pointer was set back. One later file may be a commit that crashed
 * before its swap. But writers build only on the current file, so a later file that has a child
 * proves that the pointer went back.
 */
export async function checkCatalogPointer(
  overlay: RepairOverlay,
  pointer: TablePointer,
  pointerStore: PointerStore,
  current: { location: string; uuid: string | null; isLost: boolean },
): Promise<PointerFinding | null> {
  const later = await descendantOf(overlay, current.location, current.uuid);
  if (!later) return null;
  const row = pointerStore.kind === 'row' ? await pointerStore.row.read() : null;
  const now = await pointer
    .currentLocation(overlay.examineOptions.task)
    .catch(orElse(current.location, 'broken-table'));
  if (now !== current.location) return null;

  const [name, newest] = [baseName(current.location), baseName(later.location)];
  const wentBack = [name, ...later.line].includes(baseName(row?.previous ?? ''));
  const evidence = [
    `The catalog names ${name}${current.isLost ? ', which cannot be read' : ''}.`,
    `${newest} descends from it, ${plural(later.line.length, 'commit')} later.`,
  ];
  const common = { code: 'catalog-pointer-stale' as const, location: current.location, evidence };
  if (later.line.length === 1 && !wentBack && !current.isLost) {
    const title = 'A later metadata file never became current';
    const hint =
      'A commit that crashed or is under way leaves one. If the catalog was restored from a backup, that commit is lost to it: make it again.';
    return { problem: advice({ ...common, location: later.location, title, hint }) };
  }
  const title = 'The catalog points at old metadata';
  if (pointerStore.kind !== 'row') {
    const hint = `A REST catalog moves its own pointer. Have it register ${later.location} under this table's name.`;
    return { problem: damage({ ...common, title, hint, essential: false }) };
  }
  const from = pointerStore.value;
  const to = (pointerStore.value = `${parentOf(from)}/${newest}`);
  const message =
    'If someone pointed the catalog back on purpose, the commits that they undid return.';
  const problem = damage({
    ...common,
    title,
    fix: {
      grade: 'inferred',
      summary: `Point the catalog at ${newest}.`,
      risks: [warning('pointer-moves-forward', message)],
      adopted: [
        {
          path: `${baseName(parentOf(to))}/${newest}`,
          rows: null,
          reason: `It is the newest sound file that descends from ${name}.`,
        },
      ],
      steps: () => Promise.resolve([repointStep(from, to)]),
    },
  });
  return { problem, leadsTo: later.location };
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
