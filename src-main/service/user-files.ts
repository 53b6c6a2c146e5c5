import { stat } from 'node:fs/promises';
import { unsafe } from '../contract/errors';
import { decodeUserText } from '../engine/codecs/user-text';
import { requireOutsideTables } from '../engine/operations/discover';
import type { Tables } from '../engine/operations/tables';
import { realLocation } from '../engine/storage/confined';
import { LocalStorage } from '../engine/storage/local';
import { toLocation } from '../engine/storage/locations';
import { readDocument, StoredFile, storedText } from '../engine/storage/stored-file';
import { replaceFile, writeInPlace, type WriteChunk } from '../engine/storage/whole-file';

/** Files that a user names for themselves, such as exports and plans. They are part of no table. */

const SQLITE_HEADER = 'SQLite format 3\0';

/** A catalog is the only record of its tables' current state. */
async function requireNoDatabase(location: string): Promise<void> {
  const database = location.replace(/-(wal|shm|journal)$/, '');
  const disk = new LocalStorage();
  if (!(await stat(database).catch(() => null))?.isFile()) return;
  const header = await disk
    .read(database, { offset: 0, length: SQLITE_HEADER.length })
    .catch(() => undefined);
  if (new TextDecoder().decode(header) !== SQLITE_HEADER) return;
  throw unsafe(
    `Cannot write ${location}: that would destroy a SQLite database, which may be a catalog.`,
    'Choose another name.',
    { path: location },
  );
}

/** The file appears whole or not at all, and an older one survives a failure. */
export async function saveUserFile<T>(
  tables: Tables,
  location: string,
  produce: (write: WriteChunk) => Promise<T>,
): Promise<T> {
  await requireOutsideTables(tables, location);
  await requireNoDatabase(location);
  const entry = await stat(location).catch(() => null);
  if (entry && !entry.isFile()) return writeInPlace(location, produce);
  return replaceFile(await realLocation(location), produce);
}

export async function saveUserText(
  tables: Tables,
  path: string,
  text: string,
): Promise<{ path: string }> {
  const location = toLocation(path);
  await saveUserFile(tables, location, (write) => write(text));
  return { path: location };
}

/** Saves a versioned document, such as a plan. Refuses to overwrite one in a newer format. */
export async function saveUserDocument(
  tables: Tables,
  path: string,
  document: { formatVersion: number },
): Promise<{ path: string }> {
  await new StoredFile(toLocation(path), document.formatVersion).requireNotNewer();
  return saveUserText(tables, path, storedText(document.formatVersion, document));
}

/** Reads UTF-8, or UTF-16 with a byte-order mark, as editors and shells save text. */
export async function readUserText(location: string): Promise<string> {
  return decodeUserText(await readDocument(location));
}
