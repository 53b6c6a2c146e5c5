import { sum } from '../../model/file-sets';
import type { ManifestFile } from '../manifests/layout';
import { fileCount } from '../manifests/snapshot-manifests';
import { holdsDeletes } from '../manifests/store';
import { liveRowCount } from './row-ids';

export function recordCount(manifests: ManifestFile[]): number | null {
  return manifests
    .filter((manifest) => !holdsDeletes(manifest))
    .map(liveRowCount)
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
