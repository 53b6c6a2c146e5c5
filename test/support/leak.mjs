import { getHeapStatistics } from 'node:v8';

const hoard = [];

export const grow = () => hoard.push(new Array(10_000).fill(0.5));

/** Fills a heap of this size by degrees, and stays just short of the limit at which V8 gives up. */
export function leak(heapMib) {
  const isFull = () => getHeapStatistics().used_heap_size > 0.86 * heapMib * 2 ** 20;
  setInterval(() => {
    for (let step = 0; step < 40 && !isFull(); step++) grow();
  }, 1).unref();
}
