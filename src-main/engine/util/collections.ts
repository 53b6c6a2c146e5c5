import { groupsByKey } from '../../contract/groups';

export { groupsByKey };

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[][] {
  return [...groupsByKey(items, keyOf).values()];
}

export function sumOf<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}

/** The index at which a test turns true, by bisection; the length if it never does. */
export async function firstWhere<T>(
  items: readonly T[],
  test: (item: T) => Promise<boolean>,
): Promise<number> {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (await test(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** All the numbers of several lists, which may have millions, in order. Repeats stay. */
export function sortedTogether(lists: readonly ArrayLike<number>[]): Float64Array {
  const all = new Float64Array(sumOf(lists, ({ length }) => length));
  let filled = 0;
  for (const list of lists) {
    all.set(list, filled);
    filled += list.length;
  }
  return all.sort();
}
