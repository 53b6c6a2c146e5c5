import { orElse } from '../../../contract/errors';
import { sum } from '../../model/file-sets';
import { mapBounded } from '../../util/concurrency';
import { completed } from '../manifests/entry';
import { holdsDeletes, type ManifestFile } from '../manifests/layout';
import { entriesOf } from '../manifests/snapshot-manifests';
import type { TableState } from '../state';

export function addedRows(manifests: ManifestFile[]): number | null {
  return manifests
    .filter((manifest) => !holdsDeletes(manifest))
    .map((manifest) => manifest.added_rows_count ?? null)
    .reduce(sum, 0);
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
