import { rename } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemCode } from './file-errors';

/** Windows takes these for devices, whatever follows a dot. */
const DEVICE_NAME = /^(?=(?:con|prn|aux|nul|com\d|lpt\d) *\.)./i;
const HELD_OPEN = new Set(['EPERM', 'EACCES', 'EBUSY']);
const WAITS_MS = [10, 20, 50, 100, 200, 400, 800];

/** Disks differ in whether they tell cases apart, and in how they compose accents. */
export function folded(location: string): string {
  return location.normalize('NFC').toLowerCase();
}

/** The files not in `named`, in any spelling: a disk may list `city=Oslo` for `city=oslo`. */
export function notAmong<T extends { location: string }>(
  files: T[],
  named: ReadonlySet<string>,
): T[] {
  const unmatched = files.filter(({ location }) => !named.has(location));
  if (unmatched.length === 0) return [];
  const missing = new Set(unmatched.map(({ location }) => folded(location)));
  const listed = new Set(files.map(({ location }) => location));
  // If both spellings are listed, they are two files. Spark uses the same file name in several
  // partitions.
  for (const location of named) if (!listed.has(location)) missing.delete(folded(location));
  return unmatched.filter(({ location }) => missing.has(folded(location)));
}

/** Escapes Windows device names and a trailing dot or space. Other escaping is already done. */
export function portableName(name: string): string {
  const escape = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return name.replace(DEVICE_NAME, escape).replace(/[. ]$/, escape);
}

/** Windows refuses while a reader or a virus scanner has either file open, which is seldom long. */
export async function renameOver(
  from: string,
  to: string,
  system = { platform: process.platform, rename },
): Promise<void> {
  for (const wait of system.platform === 'win32' ? WAITS_MS : []) {
    try {
      await system.rename(from, to);
      return;
    } catch (error) {
      if (!HELD_OPEN.has(systemCode(error))) throw error;
    }
    await sleep(wait);
  }
  await system.rename(from, to);
}
