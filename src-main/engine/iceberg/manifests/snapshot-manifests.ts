import { LakewrightError } from '../../../contract/errors';
import { mapBounded } from '../../model/concurrency';
import type { Task } from '../../model/context';
import { sum } from '../../model/file-sets';
import { damaged } from '../damage';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import type { ManifestEntry } from './entry';
import type { ManifestFile } from './layout';
import { holdsDeletes, liveFileCount } from './store';

const READ_AHEAD = 16;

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
        services.manifests.describe(locations.resolve(path), path),
      );
}

type FileKind = 'data' | 'delete';

export function fileCount(manifests: ManifestFile[], kind: FileKind): number | null {
  return manifests
    .filter((manifest) => holdsDeletes(manifest) === (kind === 'delete'))
    .map(liveFileCount)
    .reduce(sum, 0);
}

/**
 * A list cut at the end of a block is still good Avro, and only the summary gives that away. Some
 * writers' totals drift, so the parent's list must also show that files have gone unaccounted for.
 */
async function isCutShort(
  state: TableState,
  snapshot: SnapshotRecord,
  kind: FileKind,
  found: number | null,
): Promise<boolean> {
  if (found === null || found >= (summaryNumber(snapshot, `total-${kind}-files`) ?? 0))
    return false;
  const parent = state.metadata.parentOf(snapshot);
  const isBare = kind === 'data' && found === 0;
  if (!parent) return isBare || snapshot.parentId === null;
  const before = await listManifests(state, parent).then(
    (manifests) => fileCount(manifests, kind),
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
    const found = fileCount(manifests, kind);
    if (!(await isCutShort(state, snapshot, kind, found))) continue;
    const recorded = snapshot.summary[`total-${kind}-files`] ?? '';
    const reason = `it leads to ${String(found)} ${kind} files, and its snapshot has ${recorded}`;
    throw damaged('manifest list', state.locations.resolve(snapshot.manifests), reason);
  }
  return manifests;
}

/** Deleted entries too. */
export function entriesOf(state: TableState, manifest: ManifestFile): Promise<ManifestEntry[]> {
  const location = state.locations.resolve(manifest.manifest_path);
  if (manifest.key_metadata?.length) throw encrypted(`The manifest ${location}`);
  return state.services.manifests.entries(location, manifest);
}

/** The live entries, a manifest at a time and in order, with a few read ahead. */
export async function* liveEntries(
  state: TableState,
  manifests: ManifestFile[],
  task: Task,
): AsyncGenerator<{ manifest: ManifestFile; entries: ManifestEntry[] }> {
  const wanted = manifests.filter((manifest) => liveFileCount(manifest) !== 0);
  for (let start = 0; start < wanted.length; start += READ_AHEAD) {
    task.signal.throwIfAborted();
    if (start > 0) task.report({ label: 'Reading manifests', fraction: start / wanted.length });
    yield* await mapBounded(wanted.slice(start, start + READ_AHEAD), async (manifest) => ({
      manifest,
      entries: (await entriesOf(state, manifest)).filter((entry) => entry.isLive),
    }));
  }
}

export async function collectLiveEntries(
  state: TableState,
  manifests: ManifestFile[],
  task: Task,
): Promise<ManifestEntry[]> {
  const batches: ManifestEntry[][] = [];
  for await (const { entries } of liveEntries(state, manifests, task)) batches.push(entries);
  return batches.flat();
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
  await mapBounded(await manifestsOf(state, snapshot), async (manifest) => {
    const location = locations.resolve(manifest.manifest_path);
    if ((await services.storage.stat(location))?.size === manifest.manifest_length) return;
    // Tools that rewrite paths leave wrong lengths behind, so only reading it can tell.
    services.manifests.forget(location);
    await entriesOf(state, manifest);
  });
}
