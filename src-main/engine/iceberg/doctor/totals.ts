import { mapBounded } from '../../model/concurrency';
import { sum } from '../../model/file-sets';
import { completed } from '../manifests/entry';
import { holdsDeletes, liveRowCount, type ManifestFile } from '../manifests/layout';
import { entriesOf, fileCount } from '../manifests/snapshot-manifests';
import type { TableState } from '../state';
import { damagedAs } from './bench';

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

/** The totals of a snapshot's summary that its list alone gives. */
export function listTotals(manifests: ManifestFile[]): Record<string, string> {
  const totals = {
    'total-data-files': fileCount(manifests, 'data'),
    'total-delete-files': fileCount(manifests, 'delete'),
    'total-records': recordCount(manifests),
  };
  return Object.fromEntries(
    Object.entries(totals).flatMap(([key, total]) =>
      total === null ? [] : [[key, String(total)]],
    ),
  );
}

/** Fills in what a list of version 1 may lack. `snapshotId` stands in for an unknown author. */
export function withCounts(
  state: TableState,
  manifests: ManifestFile[],
  snapshotId: string,
): Promise<ManifestFile[]> {
  return mapBounded(manifests, (manifest) =>
    completed(manifest, snapshotId, () => entriesOf(state, manifest).catch(damagedAs([]))),
  );
}
