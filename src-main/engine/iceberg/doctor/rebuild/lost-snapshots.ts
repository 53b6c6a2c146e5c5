import { jsonNumber, type JsonObject } from '../../../codecs/json';
import { sumOf } from '../../../util/collections';
import { snapshotSummary } from '../../changes/summary';
import { holdsDeletes, liveRowCount, Status, type ManifestFile } from '../../manifests/layout';
import { restated } from '../../manifests/write';
import type { SnapshotRecord, TableMetadata } from '../../metadata/table-metadata';
import type { TableState } from '../../state';
import { readManifests, type ReadableManifests, type UnlistedList } from '../readable-manifests';

/** A snapshot that no surviving metadata has. `rebuilt` is its list, where that is lost too. */
export type LostSnapshot = UnlistedList & { rebuilt?: Uint8Array };

/** Newest first. Lists with an old sequence number come from expired snapshots or from crashes. */
export async function lostSnapshots(survivors: ReadableManifests): Promise<LostSnapshot[]> {
  const { formatVersion, lastSequenceNumber } = survivors.state.metadata;
  return (await survivors.unlistedLists()).filter(
    ({ sequenceNumber }) => formatVersion === 1 || sequenceNumber > lastSequenceNumber,
  );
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

/** `CREATE OR REPLACE TABLE` keeps the old snapshots, and starts a line that has no parent. */
export function replacesTable({ current }: TableMetadata, snapshot: LostSnapshot): boolean {
  const isFresh = ownManifests(snapshot).length === snapshot.manifests.length;
  return Boolean(current) && snapshot.parentId === null && isFresh;
}

export function removesFiles(snapshot: LostSnapshot): boolean {
  return ownManifests(snapshot).some(
    (one) => holdsDeletes(one) || Boolean(one.deleted_files_count),
  );
}

/** The row id after the last one that the snapshot assigned. */
export function nextRowIdOf({ firstRowId, manifests }: LostSnapshot): bigint | undefined {
  if (firstRowId === undefined) return undefined;
  const numbered = manifests.filter(
    (one) => !holdsDeletes(one) && (one.first_row_id ?? -1n) >= firstRowId,
  );
  return firstRowId + BigInt(sumOf(numbered, (one) => liveRowCount(one) ?? 0));
}

/** Where a manifest is lost too: what the list alone says, and no sizes. */
function summaryFromList(
  lost: LostSnapshot,
  counted: Record<string, string>,
): Record<string, string> {
  const data = ownManifests(lost).filter((one) => !holdsDeletes(one));
  const counts = {
    'added-data-files': sumOf(data, (one) => one.added_files_count ?? 0),
    'added-records': sumOf(data, (one) => one.added_rows_count ?? 0),
    'deleted-data-files': sumOf(data, (one) => one.deleted_files_count ?? 0),
    'deleted-records': sumOf(data, (one) => one.deleted_rows_count ?? 0),
  };
  const totals = Object.entries(counted).filter(([key]) => /^total-(records|\w+-files)$/.test(key));
  const changes = Object.entries(counts).flatMap(([key, count]): [string, string][] =>
    count > 0 ? [[key, String(count)]] : [],
  );
  return {
    operation: removesFiles(lost) ? 'overwrite' : 'append',
    ...Object.fromEntries([...changes, ...totals]),
  };
}

/** The snapshot's entry in a metadata file, with a summary worked out from its manifests. */
export async function snapshotJson(
  state: TableState,
  lost: LostSnapshot,
  known: { parent: SnapshotRecord | null; timestamp: number; schemaId: number },
): Promise<JsonObject & { summary: Record<string, string> }> {
  const { id, parentId, sequenceNumber, location, manifests, firstRowId } = lost;
  const read = await readManifests(state, ownManifests(lost));
  const having = (status: number) =>
    read
      .flatMap(({ entries }) => entries)
      .filter((entry) => entry.status === status && String(entry.snapshotId) === id)
      .map((entry) => restated(state, entry));
  const changes = { added: having(Status.added), removed: having(Status.deleted) };
  // Totals cannot be carried on from a parent that is lost for good.
  const parent = known.parent ?? (parentId === null ? null : { summary: {} });
  const { 'engine-name': engine, ...counts } = snapshotSummary(parent, changes, manifests);
  const isCounted = read.length === ownManifests(lost).length;
  // Streams skip a `replace`. A compaction of data cannot be told from an update by its manifests.
  const movesNoFile = changes.added.length + changes.removed.length === 0;
  if (read.length > 0 && movesNoFile) counts.operation = 'replace';
  return {
    'snapshot-id': jsonNumber(id),
    ...(parentId !== null && { 'parent-snapshot-id': jsonNumber(parentId) }),
    ...(state.metadata.formatVersion > 1 && { 'sequence-number': sequenceNumber }),
    'timestamp-ms': known.timestamp,
    'manifest-list': state.locations.record(location),
    summary: {
      ...(isCounted ? counts : summaryFromList(lost, counts)),
      'lakewright.rebuilt-by': engine ?? '',
    },
    'schema-id': known.schemaId,
    ...(firstRowId !== undefined && {
      'first-row-id': jsonNumber(firstRowId),
      'added-rows': Number((nextRowIdOf(lost) ?? firstRowId) - firstRowId),
    }),
  };
}
