import { opendir, stat } from 'node:fs/promises';
import { LakewrightError } from '../contract/errors';
import { isBucketUrl, placeOf } from '../engine/storage/buckets/place';
import { fileError } from '../engine/storage/file-errors';
import { toLocation } from '../engine/storage/locations';

/** Checks a path while there is still a terminal to say what is wrong with it. */
export async function readablePath(input: string): Promise<{ path: string; isFolder: boolean }> {
  const path = toLocation(input);
  if (isBucketUrl(path)) {
    // Only the URL's syntax is checked here, since reaching a bucket needs the engine.
    placeOf(path);
    return { path, isFolder: true };
  }
  try {
    const isFolder = (await stat(path)).isDirectory();
    if (isFolder) await (await opendir(path)).close();
    return { path, isFolder };
  } catch (error) {
    throw fileError(error, 'open', path);
  }
}

export async function readableFolder(input: string): Promise<string> {
  const { path, isFolder } = await readablePath(input);
  if (isFolder) return path;
  throw new LakewrightError('invalid-input', `Cannot serve ${path}: it is a file.`, {
    path,
    hint: "Name the table's folder, or the lake's.",
  });
}
