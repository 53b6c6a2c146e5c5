import { createHash } from 'node:crypto';

/** Hashing makes neighbouring seeds unlike each other. */
export function randomFrom(seed: string) {
  let draws = 0;
  const below = (limit: number) =>
    createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() % limit;
  return {
    below,
    chance: (percent: number) => below(100) < percent,
    pick: <T>(items: readonly T[]) => items[below(items.length)],
    shuffled: <T>(items: readonly T[]) =>
      items
        .map((item) => ({ item, place: below(2 ** 30) }))
        .sort((a, b) => a.place - b.place)
        .map(({ item }) => item),
  };
}

/** Reads ranges such as `1-200` or `7,12`. */
export function seedsIn(ranges: string) {
  return ranges.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

export type Random = ReturnType<typeof randomFrom>;
