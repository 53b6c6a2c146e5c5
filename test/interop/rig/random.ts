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

export type Random = ReturnType<typeof randomFrom>;
