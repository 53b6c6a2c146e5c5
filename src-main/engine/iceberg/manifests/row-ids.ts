import { longAt } from '../catalogs/metadata/fields';
import { snapshotJsonIn } from '../catalogs/metadata/state';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import type { ManifestEntry } from './entry';
import { Content, holdsDeletes, liveRowCount, type ManifestFile } from './layout';
import { entriesOf } from './snapshot-manifests';
import { restated, type NewSnapshotInfo, type NewEntry } from './write';

/** Row lineage in version 3: a data file keeps its row ids when it moves to another manifest. */

/** Describes an existing snapshot, for writing manifests or a manifest list on its behalf. */
export function authorOf({ metadata }: TableState, snapshot: SnapshotRecord): NewSnapshotInfo {
  const snapshotId = BigInt(snapshot.id);
  const json = snapshotJsonIn(metadata.json, snapshot.id);
  const { parentId, sequenceNumber } = snapshot;
  const firstRowId = metadata.formatVersion >= 3 ? longAt(json, 'first-row-id') : undefined;
  return { snapshotId, parentId, sequenceNumber, firstRowId };
}

/** Gives row ids to the data manifests that have none, as the writer of a list must. */
export function assignRowIds(
  manifests: ManifestFile[],
  { firstRowId }: NewSnapshotInfo,
): { manifests: ManifestFile[]; assigned: number } {
  if (firstRowId === undefined) return { manifests, assigned: 0 };
  let assigned = 0;
  const numbered = manifests.map((manifest) => {
    if (holdsDeletes(manifest) || typeof manifest.first_row_id === 'bigint') return manifest;
    const first = firstRowId + BigInt(assigned);
    assigned += liveRowCount(manifest) ?? 0;
    return { ...manifest, first_row_id: first };
  });
  return { manifests: numbered, assigned };
}

/** The entries for another manifest, with all that they inherited spelt out, row ids included. */
export async function carried(state: TableState, entries: ManifestEntry[]): Promise<NewEntry[]> {
  const firstIds = new Map<string, bigint>();
  for (const manifest of new Set(entries.map(({ source }) => source.manifest))) {
    let next = manifest.first_row_id;
    if (typeof next !== 'bigint') continue;
    for (const { isLive, content, file, key } of await entriesOf(state, manifest)) {
      if (!isLive || content !== Content.data || typeof file.first_row_id === 'bigint') continue;
      firstIds.set(key, next);
      next += BigInt(file.record_count);
    }
  }
  return entries.map((entry) => {
    const { file, ...rest } = restated(state, entry);
    const first = file.first_row_id ?? firstIds.get(entry.key) ?? null;
    return { ...rest, file: { ...file, first_row_id: first } };
  });
}
