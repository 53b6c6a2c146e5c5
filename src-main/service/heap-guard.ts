import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { resourceLimits } from 'node:worker_threads';

const MIB = 2 ** 20;
const INTERVAL_MS = 10;
/** Node's default. V8 counts the young generation in the heap limit, but no data stays there. */
const YOUNG_GENERATION_MIB = 48;
/** Garbage counts towards this share, so reaching it only triggers a collection. */
const CROWDED_SHARE = 0.75;
/** The share that live data may fill. The gap between the two keeps collections rare. */
const FULL_SHARE = 0.65;

function usesMoreThan(share: number): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  const young = (resourceLimits.maxYoungGenerationSizeMb ?? YOUNG_GENERATION_MIB) * MIB;
  return used > share * (limit - young) + young / 3;
}

function collectGarbage(): void {
  // Only a context that is made after the flag is set has the function.
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
}

function isFull(): boolean {
  if (!usesMoreThan(CROWDED_SHARE)) return false;
  collectGarbage();
  return usesMoreThan(FULL_SHARE);
}

/**
 * Notices a heap that is filling while there is still room to stop in good order. At the limit
 * itself V8 may abort the whole process, and always does if DuckDB is at work.
 */
export class HeapGuard {
  #checkedAt = 0;
  #wasFull = false;

  constructor(private readonly onFull: () => void) {}

  /** Cheap enough to call from a busy loop, during which the timer cannot fire. */
  readonly check = (): void => {
    const now = performance.now();
    if (this.#wasFull || now - this.#checkedAt < INTERVAL_MS / 2) return;
    this.#checkedAt = now;
    this.#wasFull = isFull();
    if (this.#wasFull) this.onFull();
  };

  async during<T>(work: () => Promise<T>): Promise<T> {
    const timer = setInterval(this.check, INTERVAL_MS).unref();
    try {
      return await work();
    } finally {
      clearInterval(timer);
    }
  }
}
