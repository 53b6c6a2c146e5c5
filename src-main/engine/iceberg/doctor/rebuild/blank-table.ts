import { baseName, parentOf } from '../../../storage/locations';
import { firstMetadata } from '../../catalogs/metadata/next';
import { TableState } from '../../state';
import { ReadableManifests } from '../readable-manifests';
import type { RepairOverlay } from '../repair-overlay';
import { withLayoutOf } from './metadata-file';

/** Where every metadata file is lost: a table without snapshots, laid out as its manifests say. */
export async function blankTable(
  overlay: RepairOverlay,
  metadataLocation: string,
): Promise<TableState | null> {
  const { services, examineOptions } = overlay;
  const location = parentOf(parentOf(metadataLocation));
  if (baseName(parentOf(metadataLocation)) !== 'metadata') return null;
  const empty = { schema: { type: 'struct', fields: [] }, partitionFields: [], properties: {} };
  const blank = { ...firstMetadata(services, empty, location), 'last-updated-ms': 0 };
  const loaded = {
    metadataLocation,
    metadata: blank,
    location,
    movedFrom: null,
    readOnly: null,
    needsCatalog: false,
  };
  const files = await (
    await ReadableManifests.read(new TableState(services, loaded), examineOptions.task)
  ).unlisted();
  const manifests = files.filter(({ isList, header }) => !isList && header.has('schema')).reverse();
  if (manifests.length === 0 || !files.some(({ isList }) => isList)) return null;
  const formatVersion = files.reduce(
    (most, { header }) => Math.max(most, Number(header.get('format-version') ?? 1)),
    1,
  );
  const metadata = manifests.reduce<TableState['loaded']['metadata']>(
    (json, { header }) => withLayoutOf(json, header),
    { ...blank, 'format-version': formatVersion, schemas: [], 'partition-specs': [] },
  );
  return new TableState(services, { ...loaded, metadata });
}
