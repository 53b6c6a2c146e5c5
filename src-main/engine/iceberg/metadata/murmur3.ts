function rotateLeft(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

function scramble(word: number): number {
  return Math.imul(rotateLeft(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
}

/** The 32-bit x86 variant, seeded with 0, as a signed integer. */
export function murmur3(bytes: Buffer): number {
  const tail = bytes.length % 4;
  const whole = bytes.length - tail;
  let hash = 0;
  for (let offset = 0; offset < whole; offset += 4) {
    hash = Math.imul(rotateLeft(hash ^ scramble(bytes.readInt32LE(offset)), 13), 5) + 0xe6546b64;
  }
  if (tail > 0) hash ^= scramble(bytes.readUIntLE(whole, tail));
  hash ^= bytes.length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}
