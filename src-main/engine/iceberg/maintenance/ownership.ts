import type { Ownership } from '../../model/maintenance';
import { baseName, isInside, parentOf, relativeTo } from '../../storage/locations';
import { catalogVersion, hadoopVersion, isMetadataName } from '../catalogs/metadata/file';
import { usesObjectStorage } from '../metadata/locations';
import type { TableState } from '../state';

/** Older names of `write.data.path`. */
const DATA_PATHS = ['write.object-storage.path', 'write.folder-storage.path'];
/** A partition, or a part of the hash that the object storage layout puts before it. */
const DATA_FOLDER = /=|^(?:[01]{4}|[01]{8})$/;

export async function ownershipOf(
  { services, metadata, locations }: TableState,
  listed: string[],
  lineage: Set<string>,
): Promise<Ownership> {
  const earlier = listed.filter(
    (one) => isMetadataName(baseName(one)) && lineage.has(baseName(one)),
  );
  const first = earlier.find(
    (one) => catalogVersion(baseName(one)) === 0 || hadoopVersion(baseName(one)) === 1,
  );
  const created = first === undefined ? null : await services.storage.stat(first);
  const dataFolders = [
    locations.folder('data'),
    ...DATA_PATHS.flatMap((key) => metadata.properties[key] ?? []).map((path) =>
      locations.resolve(path),
    ),
  ];
  const isHashed = usesObjectStorage(metadata.properties);
  return {
    named: new Set(earlier),
    createdAt: created ? [created.modified] : [],
    mayHaveAdopted: metadata.nameMapping !== undefined,
    writesIn(location) {
      const folder = parentOf(location);
      if (folder === locations.folder('metadata')) return true;
      return dataFolders.some((data) => {
        if (!isInside(data, folder)) return false;
        const parts = relativeTo(data, folder).split('/').filter(Boolean);
        // Before Iceberg 1.7, the hash was one folder of six or eight characters.
        if (isHashed && /^(?:[\w-]{6}|[\da-f]{8})$/.test(parts[0] ?? '')) parts.shift();
        return parts.every((part) => DATA_FOLDER.test(part));
      });
    },
  };
}
