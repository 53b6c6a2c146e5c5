const SUBSETS_TO_TRY = 200_000;

/** The one choice of `size` items whose weights add up to `total`; null if there are none, several, or too many to try. */
export function onlySubset<T>(
  items: T[],
  size: number,
  total: number,
  weigh: (item: T) => number,
): T[] | null {
  const found: T[][] = [];
  let tried = 0;
  const extend = (chosen: T[], from: number, left: number): void => {
    if (chosen.length === size) {
      if (left === 0) found.push(chosen);
      return;
    }
    for (let index = from; index <= items.length - (size - chosen.length); index++) {
      if (found.length > 1 || ++tried > SUBSETS_TO_TRY) return;
      const item = items[index] as T;
      if (weigh(item) <= left) extend([...chosen, item], index + 1, left - weigh(item));
    }
  };
  if (size === items.length)
    return items.reduce((sum, item) => sum + weigh(item), 0) === total ? items : null;
  if (size >= 0 && size <= 1000) extend([], 0, total);
  return found.length === 1 && tried <= SUBSETS_TO_TRY ? (found[0] ?? null) : null;
}
