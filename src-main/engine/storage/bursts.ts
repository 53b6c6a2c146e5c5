import type { Dirent } from 'node:fs';
import { opendir } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { mapBounded } from '../util/concurrency';

const BURST_MS = 10;
/** A disk that completes fewer calls than this in a burst is slow, like a network disk. */
const FEWEST_CALLS = 20;
const WAITED_CALLS = 128;
const BUFFERED_ENTRIES = 4096;

/**
 * Makes many small disk calls. If the system has the answers cached, a blocking call costs a tenth
 * of one through the thread pool, so `quick` runs in short bursts between turns of the event loop.
 * `slow` takes over where the disk is slow, and wherever `quick` throws or gives undefined.
 */
export async function inBursts<T, R>(
  items: readonly T[],
  quick: (item: T) => R | undefined,
  slow: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  while (results.length < items.length) {
    const [first, end] = [results.length, performance.now() + BURST_MS];
    while (results.length < items.length && performance.now() < end) {
      const item = items[results.length] as T;
      let result: R | undefined;
      try {
        result = quick(item);
      } catch {
        // `slow` will raise a clearer error.
      }
      results.push(result === undefined ? await slow(item) : result);
    }
    if (results.length - first < FEWEST_CALLS) {
      const next = items.slice(results.length, results.length + WAITED_CALLS);
      results.push(...(await mapBounded(next, slow)));
    } else if (results.length < items.length) await setImmediate();
  }
  return results;
}

/** A folder's entries whose names sort after `after`. `readdir` would sort and hold them all. */
export async function entriesAfter(folder: string, after: string): Promise<Dirent[]> {
  const entries: Dirent[] = [];
  const open = await opendir(folder, { bufferSize: BUFFERED_ENTRIES });
  try {
    for (let index = 0; ; index++) {
      // Only the read that fills the buffer goes to the disk.
      const entry = index % BUFFERED_ENTRIES === 0 ? await open.read() : open.readSync();
      if (!entry) return entries;
      if (entry.name > after) entries.push(entry);
    }
  } finally {
    await open.close();
  }
}
