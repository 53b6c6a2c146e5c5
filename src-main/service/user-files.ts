import { randomUUID } from 'node:crypto';
import { open, readFile, rename, rm, stat } from 'node:fs/promises';
import { LakewrightError } from '../contract/errors';
import { decodeUserText } from '../engine/model/user-text';
import { formatOfFolder } from '../engine/operations/discover';
import type { Write } from '../engine/operations/export';
import type { Tables } from '../engine/operations/tables';
import { realLocation } from '../engine/storage/confined';
import { fileError, LocalStorage } from '../engine/storage/local';
import { join, parentOf, toLocation } from '../engine/storage/locations';

/** Files that a user names for themselves, such as exports and plans. They are part of no table. */

export async function requireOutsideTables(
  { context, formats }: Tables,
  location: string,
): Promise<void> {
  const real = await realLocation(location);
  for (let folder = parentOf(real); folder !== parentOf(folder); folder = parentOf(folder)) {
    const children = await context.storage.list(folder).catch(() => []);
    if (await formatOfFolder(formats, children).catch(() => undefined)) {
      throw new LakewrightError(
        'unsafe-operation',
        `Cannot write ${location}: it lies inside the table ${folder}.`,
        {
          path: location,
          hint: "It could replace one of the table's files, and a vacuum would delete it. Choose a place outside.",
        },
      );
    }
  }
}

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
  throw new LakewrightError(
    'unsafe-operation',
    `Cannot write ${location}: that would destroy a SQLite database, which may be a catalog.`,
    {
      path: location,
      hint: 'Choose another name.',
    },
  );
}

/** The file appears whole or not at all, and an older one survives a failure. */
export async function saveUserFile<T>(
  tables: Tables,
  location: string,
  produce: (write: Write) => Promise<T>,
): Promise<T> {
  await requireOutsideTables(tables, location);
  await requireNoDatabase(location);
  const explain = (error: unknown): never => {
    throw fileError(error, 'write', location);
  };
  // A pipe or a device must be written to, not replaced.
  const isDirect = await stat(location).then(
    (entry) => !entry.isFile(),
    () => false,
  );
  const target = await realLocation(location);
  const draft = join(parentOf(target), `.lakewright-${randomUUID()}.tmp`);
  const file = await (isDirect ? open(location, 'w') : open(draft, 'wx')).catch(explain);
  try {
    const result = await produce((chunk) => file.writeFile(chunk).catch(explain));
    if (!isDirect) await file.sync().catch(explain);
    await file.close();
    if (!isDirect) await rename(draft, target).catch(explain);
    return result;
  } finally {
    await file.close();
    if (!isDirect) await rm(draft, { force: true });
  }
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

/** As editors and shells save text: UTF-8, or UTF-16 with its mark. */
export async function readUserText(location: string): Promise<string> {
  const bytes = await readFile(location).catch((error: unknown) => {
    throw fileError(error, 'read', location);
  });
  return decodeUserText(bytes);
}
