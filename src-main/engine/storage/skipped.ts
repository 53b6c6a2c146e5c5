import { z } from 'zod';
import { LakewrightError, unsafe } from '../../contract/errors';
import { join, relativeTo } from './locations';
import type { Storage } from './storage';

/** Every engine passes over a name that starts with an underscore. */
const RECORD = '_lakewright_skipped.json';
const record = z.object({ formatVersion: z.literal(1), paths: z.array(z.string()) });

/** Skipped files look like a failed write's, so a vacuum and a repair have to be told of them. */
export async function recordSkipped(
  storage: Storage,
  folder: string,
  locations: string[],
): Promise<void> {
  if (locations.length === 0) return;
  const path = join(folder, RECORD);
  const paths = locations.map((location) => relativeTo(folder, location));
  const content = Buffer.from(JSON.stringify({ formatVersion: 1, paths }, null, 2));
  if ((await storage.write(path, content, 'replace')) === 'written') return;
  throw new LakewrightError('storage-failed', `Storage did not confirm the writing of ${path}.`, {
    path,
    hint: 'Nothing was converted. Try again.',
  });
}

/** The paths that a conversion of the folder skipped, or null if there is no record. */
export async function readSkipped(storage: Storage, folder: string): Promise<Set<string> | null> {
  const path = join(folder, RECORD);
  if (!(await storage.stat(path))) return null;
  const text = new TextDecoder().decode(await storage.read(path));
  try {
    return new Set(record.parse(JSON.parse(text)).paths);
  } catch (cause) {
    throw unsafe(
      `Cannot tell which files the conversion skipped: ${path} is damaged, or from a newer Lakewright.`,
      'Move the skipped files out of the folder, and delete this one.',
      { path, cause },
    );
  }
}

/** The files that were not skipped when the folder was converted to a table. */
export async function notSkipped<T extends { location: string }>(
  storage: Storage,
  folder: string,
  files: T[],
): Promise<T[]> {
  const paths = (await readSkipped(storage, folder)) ?? [];
  const skipped = new Set([...paths].map((path) => join(folder, path)));
  return files.filter(({ location }) => !skipped.has(location));
}
