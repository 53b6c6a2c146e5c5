import { randomUUID } from 'node:crypto';
import { open, rm, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { failedTo } from './file-errors';
import { renameOver } from './portability';

export type WriteChunk = (chunk: string | Uint8Array) => Promise<void>;

/** A temporary name for a file being written. Engines ignore names that start with a dot. */
export function draftIn(folder: string): string {
  return join(folder, `.lakewright-${randomUUID()}.tmp`);
}

async function fill<T>(
  opening: Promise<FileHandle>,
  name: string,
  produce: (write: WriteChunk, file: FileHandle) => Promise<T>,
): Promise<T> {
  const explain = failedTo('write', name);
  const file = await opening.catch(explain);
  try {
    return await produce((chunk) => file.writeFile(chunk).catch(explain), file);
  } finally {
    await file.close().catch(explain);
  }
}

/** The file appears whole or not at all, and an older one survives a failure. */
export async function replaceFile<T>(
  path: string,
  produce: (write: WriteChunk) => Promise<T>,
  mode?: number,
): Promise<T> {
  const draft = draftIn(dirname(path));
  try {
    const result = await fill(open(draft, 'wx', mode), path, async (write, file) => {
      const produced = await produce(write);
      await file.sync().catch(failedTo('write', path));
      return produced;
    });
    await renameOver(draft, path).catch(failedTo('write', path));
    return result;
  } finally {
    await rm(draft, { force: true }).catch(() => undefined);
  }
}

/** For a pipe or a device, which must be written to and not replaced. */
export function writeInPlace<T>(
  path: string,
  produce: (write: WriteChunk) => Promise<T>,
): Promise<T> {
  return fill(open(path, 'w'), path, (write) => produce(write));
}
