import { LakewrightError } from '../../../../contract/errors';
import type { EngineContext } from '../../../context';
import { baseName, join, parentOf } from '../../../storage/locations';
import type { Cache } from '../../../util/cache';
import type { NewTable, TablePointer } from '../catalog';
import { pointerCache } from '../entries';
import { hadoopVersion, isMetadataName } from '../metadata/file';
import { MetadataReader } from '../metadata/reader';
import { ownedByCatalog } from './current-file';
import { FolderPointer } from './folder-pointer';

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

const opened = new WeakMap<EngineContext, Cache<TablePointer>>();

function keep(context: EngineContext, pointer: TablePointer): Promise<TablePointer> {
  const pointers = opened.get(context) ?? pointerCache<TablePointer>();
  opened.set(context, pointers);
  return pointers.get(pointer.address.table, () => Promise.resolve(pointer));
}

/** Takes a table's folder, its `metadata` folder or a metadata file. Null for anything else. */
export async function openPath(context: EngineContext, path: string): Promise<TablePointer | null> {
  if (isMetadataName(baseName(path)) && (await context.storage.stat(path))?.kind === 'file') {
    return keep(context, pinnedPointer(context, path));
  }
  const folders = baseName(path) === 'metadata' ? [path, parentOf(path)] : [path];
  for (const table of folders) {
    const pointer = new FolderPointer(context, join(table, 'metadata'), { table });
    if (await pointer.folder.holdsTable()) return keep(context, pointer);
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
