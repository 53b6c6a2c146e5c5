import { createHash } from 'node:crypto';

/** Shaped like a random UUID, and the same for the same seed, so that a plan can be made again. */
export function derivedId(seed: string): string {
  const hex = createHash('sha256').update(seed).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
}
