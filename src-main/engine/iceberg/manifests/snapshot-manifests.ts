import { LakewrightError, orElse } from '../../../contract/errors';
import type { Totals } from '../../../contract/tables';
import { addTotals, emptyTotals, sum } from '../../model/file-sets';
import { statAll } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { damaged } from '../damage';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { completed, type ManifestEntry } from './entry';
import { holdsDeletes, isDataFile, liveFileCount, liveRowCount, type ManifestFile } from './layout';
import { describeManifest } from './read';

/** A caller may want only the first files, so reading ahead starts small. */
const READ_AHEAD = { step: 4, manifests: 32, bytes: 8 * 2 ** 20 };
const MANIFESTS_PER_REPORT = 16;

/** What `read` gives for each manifest that has live files, in order, with a few read ahead. */
async function* readInTurn<T>(
  manifests: ManifestFile[],
  task: Task,
  read: (manifest: ManifestFile) => Promise<T>,
): AsyncGenerator<T> {
  const wanted = manifests.filter((manifest) => liveFileCount(manifest) !== 0);
  const ahead: Promise<T>[] = [];
  let bytesAhead = 0;
  for (const [index, { manifest_length: length }] of wanted.entries()) {
    await pause(task);
    if (index > 0 && index % MANIFESTS_PER_REPORT === 0)
      task.report({ label: 'Reading manifests', fraction: index / wanted.length });
    const most = Math.min((index + 1) * READ_AHEAD.step, READ_AHEAD.manifests);
    for (const next of wanted.slice(index + ahead.length, index + most)) {
      if (ahead.length > 0 && bytesAhead + next.manifest_length > READ_AHEAD.bytes) break;
      const reading = read(next);
      // A failed read throws when it is awaited below, and the caller may stop before then.
      reading.catch(() => undefined);
      ahead.push(reading);
      bytesAhead += next.manifest_length;
    }
    yield await (ahead.shift() as Promise<T>);
    bytesAhead -= length;
  }
}

function encrypted(what: string): LakewrightError {
  return new LakewrightError('unsupported', `${what} is encrypted, and Lakewright has no keys.`, {
    hint: 'Read the table with an engine that can reach its key service.',
  });
}

function listManifests(state: TableState, snapshot: SnapshotRecord): Promise<ManifestFile[]> {
  const { locations, services } = state;
  if (snapshot.isEncrypted) throw encrypted(`Snapshot ${snapshot.id}`);
  return typeof snapshot.manifests === 'string'
    ? services.manifests.list(locations.resolve(snapshot.manifests))
    : mapBounded(snapshot.manifests, (path) =>
        describeManifest(services.storage, locations.resolve(path), path),
      );
}

type FileKind = 'data' | 'delete';

export function fileCount(manifests: ManifestFile[], kind: FileKind): number | null {
  return manifests
    .filter((manifest) => holdsDeletes(manifest) === (kind === 'delete'))
    .map(liveFileCount)
    .reduce(sum, 0);
}

export function recordCount(manifests: ManifestFile[]): number | null {
  return manifests
    .filter((manifest) => !holdsDeletes(manifest))
    .map(liveRowCount)
    .reduce(sum, 0);
}

export function addedRows(manifests: ManifestFile[]): number | null {
  return manifests
    .filter((manifest) => !holdsDeletes(manifest))
    .map((manifest) => manifest.added_rows_count ?? null)
    .reduce(sum, 0);
}

/**
 * A manifest list truncated at a block boundary is still valid Avro, so it is checked against the
 * snapshot's summary. Some writers' totals drift, so the parent's list must also show that files
 * are missing.
 */
async function isCutShort(
  state: TableState,
  snapshot: SnapshotRecord,
  kind: FileKind,
  manifests: ManifestFile[],
): Promise<boolean> {
  const found = fileCount(manifests, kind);
  if (found === null || found >= (summaryNumber(snapshot, `total-${kind}-files`) ?? 0))
    return false;
  // With every row accounted for, it is the summary's count of files that is wrong.
  const rows = summaryNumber(snapshot, 'total-records');
  if (kind === 'data' && rows !== null && rows > 0 && recordCount(manifests) === rows) return false;
  const parent = state.metadata.parentOf(snapshot);
  const isBare = kind === 'data' && found === 0;
  if (!parent) return isBare || snapshot.parentId === null;
  const before = await listManifests(state, parent).then(
    (earlier) => fileCount(earlier, kind),
    () => null,
  );
  if (before === null) return isBare;
  // Java drops delete files that no longer apply, and has not always counted them.
  if (kind === 'delete' && snapshot.summary.operation !== 'append') {
    return found < (summaryNumber(snapshot, 'added-delete-files') ?? 0);
  }
  const added = summaryNumber(snapshot, `added-${kind}-files`) ?? 0;
  return found < before + added - (summaryNumber(snapshot, `deleted-${kind}-files`) ?? 0);
}

export async function manifestsOf(
  state: TableState,
  snapshot: SnapshotRecord | null,
): Promise<ManifestFile[]> {
  if (!snapshot) return [];
  const manifests = await listManifests(state, snapshot);
  if (typeof snapshot.manifests !== 'string') return manifests;
  for (const kind of ['data', 'delete'] as const) {
    if (!(await isCutShort(state, snapshot, kind, manifests))) continue;
    const found = fileCount(manifests, kind);
    const recorded = snapshot.summary[`total-${kind}-files`] ?? '';
    const reason = `it leads to ${String(found)} ${kind} files, and its snapshot has ${recorded}`;
    throw damaged('manifest list', state.locations.resolve(snapshot.manifests), reason);
  }
  return manifests;
}

function locate(state: TableState, manifest: ManifestFile): string {
  const location = state.locations.resolve(manifest.manifest_path);
  if (manifest.key_metadata?.length) throw encrypted(`The manifest ${location}`);
  return location;
}

/** All of a manifest's entries, including those with status DELETED. */
export function entriesOf(state: TableState, manifest: ManifestFile): Promise<ManifestEntry[]> {
  return state.services.manifests.entries(locate(state, manifest), manifest);
}

/** The live entries, a manifest at a time and in order. */
export function liveEntries(
  state: TableState,
  manifests: ManifestFile[],
  task: Task,
): AsyncGenerator<{ manifest: ManifestFile; entries: ManifestEntry[] }> {
  return readInTurn(manifests, task, async (manifest) => {
    const entries = (await entriesOf(state, manifest)).filter((entry) => entry.isLive);
    const stray = entries.find(({ file }) => isDataFile(file) === holdsDeletes(manifest));
    if (!stray) return { manifest, entries };
    const reason = `it is listed with other content than that of ${stray.file.file_path}`;
    throw damaged('manifest', stray.source.location, reason);
  });
}

/** Totals before deletes. Each manifest is read, since the list shows no data sizes or damage. */
export async function liveTotals(
  state: TableState,
  manifests: ManifestFile[],
  task: Task,
): Promise<Totals> {
  const totals = emptyTotals();
  const read = async (manifest: ManifestFile) => {
    // Throws if the manifest's spec is lost, as reading its files would.
    state.specOf(manifest);
    return state.services.manifests.totals(locate(state, manifest), manifest);
  };
  for await (const more of readInTurn(manifests, task, read)) addTotals(totals, more);
  return totals;
}

export async function collectLiveEntries(
  state: TableState,
  manifests: ManifestFile[],
  task: Task,
): Promise<ManifestEntry[]> {
  const all: ManifestEntry[] = [];
  for await (const { entries } of liveEntries(state, manifests, task))
    for (const entry of entries) all.push(entry);
  return all;
}

export function withoutShared(manifests: ManifestFile[], others: ManifestFile[]): ManifestFile[] {
  const shared = new Set(others.map((manifest) => manifest.manifest_path));
  return manifests.filter((manifest) => !shared.has(manifest.manifest_path));
}

/** Asks storage and not the cache, which would hide a loss that other engines will meet. */
export async function requireManifestsPresent(
  state: TableState,
  snapshot: SnapshotRecord,
): Promise<void> {
  const { locations, services } = state;
  if (typeof snapshot.manifests === 'string') {
    services.manifests.forget(locations.resolve(snapshot.manifests));
  }
  const manifests = await manifestsOf(state, snapshot);
  const locationOf = (manifest: ManifestFile) => locations.resolve(manifest.manifest_path);
  const found = await statAll(services.storage, manifests.map(locationOf));
  // Path-rewriting tools leave wrong lengths, so a manifest of another size is read to check it.
  const doubtful = manifests.filter((one, index) => found[index]?.size !== one.manifest_length);
  await mapBounded(doubtful, async (manifest) => {
    services.manifests.forget(locationOf(manifest));
    await entriesOf(state, manifest);
  });
}

/** Fills in what a list of version 1 may lack. `snapshotId` stands in for an unknown author. */
export function withCounts(
  state: TableState,
  manifests: ManifestFile[],
  snapshotId: string,
): Promise<ManifestFile[]> {
  return mapBounded(manifests, (manifest) =>
    completed(manifest, snapshotId, () =>
      entriesOf(state, manifest).catch(orElse([], 'broken-table')),
    ),
  );
}
