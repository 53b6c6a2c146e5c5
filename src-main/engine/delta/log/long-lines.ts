import type { Storage } from '../../storage/storage';
import { LIMITS, PastLimit } from '../../util/limits';

const WINDOW_BYTES = 2 ** 20;
const NEWLINE = 0x0a;

/**
 * Rejects a file with an overlong line before reading all of it. It looks for a line break just
 * before each multiple of the limit, so a valid file costs one small read in every 64 MiB.
 */
export async function requireShortLines(
  storage: Storage,
  location: string,
  size: number,
): Promise<void> {
  for (let lineStart = 0; size - lineStart > LIMITS.lineLength;) {
    let [offset, found] = [lineStart + LIMITS.lineLength + 1, -1];
    while (found < 0) {
      const length = Math.min(WINDOW_BYTES, offset - lineStart);
      if (length === 0) throw new PastLimit('lineLength', `The log file ${location}`, location);
      offset -= length;
      found = (await storage.read(location, { offset, length })).lastIndexOf(NEWLINE);
    }
    lineStart = offset + found + 1;
  }
}
