import { LakewrightError } from '../../../../contract/errors';
import type { EngineContext } from '../../../model/context';
import { baseName, join, parentOf } from '../../../storage/locations';
import type { NewTable, TablePointer } from '../catalog';
import { hadoopVersion, isMetadataName } from '../metadata/file';
import { MetadataReader } from '../metadata/reader';
import { ownedByCatalog } from './current-file';
import { FolderPointer } from './folder-pointer';
import { MetadataFolder } from './metadata-folder';

/** A table held at one metadata file, whatever has been committed since. */
function pinnedPointer(context: EngineContext, location: string): TablePointer {
  const reader = new MetadataReader(context.storage);
  const file = baseName(location);
  const folder = parentOf(location);
  const refusal = new LakewrightError('read-only', `The table was opened at ${file}.`, {
    path: location,
    hint: "Open the table's folder or its catalog to change it.",
  });
  const target =
    hadoopVersion(file) === undefined
      ? ownedByCatalog(location, `${file}, which was opened`)
      : { location, readOnly: refusal.data };
  return {
    address: { table: location },
    name: baseName(baseName(folder) === 'metadata' ? parentOf(folder) : folder),
    currentLocation: () => Promise.resolve(location),
    load: () => reader.load(target),
    loadLastGood: () => Promise.resolve(null),
    commit: () => Promise.reject(refusal),
  };
}

/** Takes a table's folder, its `metadata` folder or a metadata file. Null for anything else. */
export async function openPath(context: EngineContext, path: string): Promise<TablePointer | null> {
  const { storage } = context;
  if (isMetadataName(baseName(path))) {
    return (await storage.stat(path))?.kind === 'file' ? pinnedPointer(context, path) : null;
  }
  const folders = baseName(path) === 'metadata' ? [path, parentOf(path)] : [path];
  for (const table of folders) {
    const metadata = join(table, 'metadata');
    if (await new MetadataFolder(storage, metadata).holdsTable()) {
      return new FolderPointer(context, metadata, { table });
    }
  }
  return null;
}

/** Creates a table in the Hadoop layout. */
export function createAtPath(
  context: EngineContext,
  folder: string,
  table: NewTable,
): Promise<TablePointer> {
  return new FolderPointer(context, join(folder, 'metadata'), { table: folder }).create(table);
}
