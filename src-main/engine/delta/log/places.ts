import type { Page } from '../../model/snapshot';

/** Lists of places in a checkpoint, which can have millions of items. */

/** A page of the places in `runs` that are not `omitted`. Both ascend. */
export function pageWithout(
  runs: Iterable<number>[],
  omitted: Float64Array,
  { offset, limit }: Page,
): number[] {
  const page: number[] = [];
  let [next, seen] = [0, 0];
  for (const run of runs) {
    for (const place of run) {
      if (page.length === limit) return page;
      while ((omitted[next] ?? Infinity) < place) next++;
      if (omitted[next] !== place && seen++ >= offset) page.push(place);
    }
  }
  return page;
}
