import { groupsByKey } from '../../util/collections';

/** What this share of an operation's commits also do is part of the table's pattern. */
const USUAL_SHARE = 0.2;
/** How many times the usual a measure must be to stand out. */
export const UNUSUAL_FACTOR = 5;

export interface Measured {
  operation: string;
  value: number;
}

/**
 * For each commit, the value that enough others of its operation reach for it to be usual, and 0
 * if there are not enough. Later commits count too, so the start of a routine is not flagged.
 */
export function usualValues<T extends Measured>(all: T[], leastOthers: number): Map<T, number> {
  const usual = new Map<T, number>();
  for (const peers of groupsByKey(all, ({ operation }) => operation).values()) {
    const needed = Math.max(leastOthers, Math.ceil((peers.length - 1) * USUAL_SHARE));
    const ranked = peers.toSorted((a, b) => b.value - a.value);
    for (const [rank, own] of ranked.entries())
      usual.set(own, ranked[rank < needed ? needed : needed - 1]?.value ?? 0);
  }
  return usual;
}
