import type { Loss } from '../../../../contract/doctor';
import { orElse } from '../../../../contract/errors';
import { jsonNumber, type JsonObject } from '../../../codecs/json';
import { snapshotSummary } from '../../changes/summary';
import type { ManifestEntry } from '../../manifests/entry';
import {
  Content,
  holdsDeletes,
  liveRowCount,
  Status,
  type ManifestFile,
} from '../../manifests/layout';
import { restated } from '../../manifests/write';
import type { SnapshotRecord } from '../../metadata/table-metadata';
import type { TableState } from '../../state';
import { readManifests, type ReadableManifests, type Unlisted } from '../readable-manifests';

/** A manifest list that no snapshot has, and what its header says of the snapshot that had it. */
export interface LostSnapshot {
  id: string;
  parentId: string | null;
  sequenceNumber: number;
  list: Unlisted;
  manifests: ManifestFile[];
}

/** Newest first. Lists older than the metadata come from expired snapshots or from crashes. */
export async function lostSnapshots(survivors: ReadableManifests): Promise<LostSnapshot[]> {
  const { metadata, services } = survivors.state;
  const found: LostSnapshot[] = [];
  for (const list of await survivors.unlisted()) {
    const { header, location, isList } = list;
    const id = header.get('snapshot-id') ?? '';
    const parent = header.get('parent-snapshot-id') ?? '';
    const sequenceNumber = Number(header.get('sequence-number') ?? 0);
    const isLater = metadata.formatVersion === 1 || sequenceNumber > metadata.lastSequenceNumber;
    if (!isList || !/^-?\d+$/.test(id) || metadata.snapshots.has(id) || !isLater) continue;
    const manifests = await services.manifests.list(location).catch(orElse(null, 'broken-table'));
    const parentId = /^-?\d+$/.test(parent) && parent !== '-1' ? parent : null;
    if (manifests) found.push({ id, parentId, sequenceNumber, list, manifests });
  }
  return found;
}

/** The manifests that later commits added, where those commits' manifest lists are lost too. */
export async function strandedLoads(
  survivors: ReadableManifests,
  lost: LostSnapshot[],
): Promise<Loss[]> {
  const { metadata, locations } = survivors.state;
  const listed = new Set(
    lost.flatMap(({ manifests }) => manifests.map((one) => locations.resolve(one.manifest_path))),
  );
  const later = new Set(
    (await survivors.unlisted())
      .filter(({ location, modified }) => modified >= metadata.lastUpdated && !listed.has(location))
      .map(({ location }) => location),
  );
  const isNew = ({ status, snapshotId, content }: ManifestEntry) =>
    status === Status.added &&
    content === Content.data &&
    !metadata.snapshots.has(String(snapshotId));
  return (await survivors.unlistedManifests())
    .filter(({ manifest }) => later.has(locations.resolve(manifest.manifest_path)))
    .flatMap(({ entries }) => entries.filter(isNew))
    .map(({ file }) => ({
      path: survivors.state.shownPath(file.file_path),
      rows: file.record_count,
      partition: '',
      ranges: [],
    }));
}

/** The snapshot and its lost ancestors, oldest first. */
export function chainTo(tip: LostSnapshot, lost: LostSnapshot[]): LostSnapshot[] {
  const chain = new Set<LostSnapshot>();
  let next: LostSnapshot | undefined = tip;
  while (next && !chain.has(next)) {
    chain.add(next);
    const parentId: string | null = next.parentId;
    next = lost.find(({ id }) => id === parentId);
  }
  return [...chain].reverse();
}

export function ownManifests({ id, manifests }: LostSnapshot): ManifestFile[] {
  return manifests.filter((manifest) => String(manifest.added_snapshot_id) === id);
}

/** The snapshot's entry in a metadata file, with a summary worked out from its manifests. */
export async function snapshotJson(
  state: TableState,
  lost: LostSnapshot,
  known: { parent: SnapshotRecord | null; timestamp: number; schemaId: number },
): Promise<JsonObject & { summary: Record<string, string> }> {
  const { id, parentId, sequenceNumber, list, manifests } = lost;
  const entries = (await readManifests(state, ownManifests(lost))).flatMap((read) => read.entries);
  const having = (status: number) =>
    entries
      .filter((entry) => entry.status === status && String(entry.snapshotId) === id)
      .map((entry) => restated(state, entry));
  const changes = { added: having(Status.added), removed: having(Status.deleted) };
  const { 'engine-name': engine, ...counts } = snapshotSummary(known.parent, changes, manifests);
  const summary = { ...counts, 'lakewright.rebuilt-by': engine ?? '' };

  const firstRowId = list.header.get('first-row-id') ?? '';
  const numbered = (manifest: ManifestFile) =>
    !holdsDeletes(manifest) && (manifest.first_row_id ?? -1n) >= BigInt(firstRowId);
  return {
    'snapshot-id': jsonNumber(id),
    ...(parentId !== null && { 'parent-snapshot-id': jsonNumber(parentId) }),
    ...(state.metadata.formatVersion > 1 && { 'sequence-number': sequenceNumber }),
    'timestamp-ms': known.timestamp,
    'manifest-list': state.locations.record(list.location),
    summary,
    'schema-id': known.schemaId,
    ...(/^\d+$/.test(firstRowId) && {
      'first-row-id': jsonNumber(firstRowId),
      'added-rows': manifests
        .filter(numbered)
        .reduce((rows, one) => rows + (liveRowCount(one) ?? 0), 0),
    }),
  };
}
