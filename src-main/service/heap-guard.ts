import { getHeapStatistics } from 'node:v8';
import { resourceLimits } from 'node:worker_threads';

const MIB = 2 ** 20;
const INTERVAL_MS = 10;
/** Node's own, where a thread's limits do not say. V8 counts it in the limit; nothing stays in it. */
const YOUNG_GENERATION_MIB = 48;
/**
 * V8 collects before the heap is halfway from what is live to the limit. So garbage alone never
 * reaches this share: at least half of the heap is then in use.
 */
const FULL_SHARE = 0.75;

function isFull(): boolean {
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  const young = (resourceLimits.maxYoungGenerationSizeMb ?? YOUNG_GENERATION_MIB) * MIB;
  return used > FULL_SHARE * (limit - young) + young / 3;
}

/**
 * Notices a heap that is filling while there is still room to stop in good order. At the limit
 * itself V8 may abort the whole process, and always does if DuckDB is at work.
 */
export class HeapGuard {
  #checkedAt = 0;

  constructor(private readonly onFull: () => void) {}

  /** Cheap enough for a loop, which gives the timer no turn. */
  readonly check = (): void => {
    const now = performance.now();
    if (now - this.#checkedAt < INTERVAL_MS / 2) return;
    this.#checkedAt = now;
    if (isFull()) this.onFull();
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
