import { requireWithin } from '../util/limits';

/**
 * Reads portable 64-bit Roaring bitmaps. The library trusts the counts and the order that a bitmap
 * declares, so a damaged one could give wrong rows or overrun the library's memory.
 */

const [COOKIE, COOKIE_WITH_RUNS] = [12346, 12347];
/** A bitmap with runs has no table of offsets below this many containers. */
const OFFSETS_FROM = 4;
const LARGEST_ARRAY = 4096;
const BITSET_BYTES = 8192;
export const BUCKET_SPAN = 2 ** 32;
const CONTAINER_SPAN = 2 ** 16;
/** Positions must be exact as doubles. */
const MOST_BUCKETS = 2 ** 21;

/** The positions that share all but their last sixteen bits. */
interface Container {
  kind: 'array' | 'bitset' | 'runs';
  base: number;
  count: number;
  body: Buffer;
}

const corrupt = () => new Error('its bitmap is corrupt');

class Bytes {
  #offset = 0;

  constructor(private readonly bytes: Buffer) {}

  take(length: number): Buffer {
    if (this.#offset + length > this.bytes.length) throw new Error('it ends early');
    return this.bytes.subarray(this.#offset, (this.#offset += length));
  }

  number(length: 2 | 4): number {
    return this.take(length).readUIntLE(0, length);
  }
}

function* bucketContainers(bytes: Bytes): Generator<Container> {
  const [bucket, cookie] = [bytes.number(4), bytes.number(4)];
  const hasRuns = cookie % CONTAINER_SPAN === COOKIE_WITH_RUNS;
  if (bucket >= MOST_BUCKETS || (!hasRuns && cookie !== COOKIE)) throw corrupt();
  const containers = hasRuns ? (cookie >>> 16) + 1 : bytes.number(4);
  const runFlags = bytes.take(hasRuns ? Math.ceil(containers / 8) : 0);
  const headers = bytes.take(containers * 4);
  if (!hasRuns || containers >= OFFSETS_FROM) bytes.take(containers * 4);
  for (let index = 0; index < containers; index++) {
    const base = bucket * BUCKET_SPAN + headers.readUInt16LE(index * 4) * CONTAINER_SPAN;
    const count = headers.readUInt16LE(index * 4 + 2) + 1;
    if (((runFlags[index >> 3] ?? 0) >> (index % 8)) & 1)
      yield { kind: 'runs', base, count, body: bytes.take(bytes.number(2) * 4) };
    else if (count > LARGEST_ARRAY)
      yield { kind: 'bitset', base, count, body: bytes.take(BITSET_BYTES) };
    else yield { kind: 'array', base, count, body: bytes.take(count * 2) };
  }
}

function* containersOf(bitmap: Buffer): Generator<Container> {
  const bytes = new Bytes(bitmap);
  for (let left = bytes.take(8).readBigUInt64LE(); left > 0n; left--)
    yield* bucketContainers(bytes);
}

/** Gives the number of positions that it found. Those beyond the room in `into` are lost. */
function unpack({ kind, base, body }: Container, into: Float64Array): number {
  let [found, last] = [0, -1];
  if (kind === 'array') {
    const view = new DataView(body.buffer, body.byteOffset, body.length);
    for (let at = 0; at < body.length; at += 2) {
      const low = view.getUint16(at, true);
      if (low <= last) throw corrupt();
      into[found++] = base + (last = low);
    }
  } else if (kind === 'bitset') {
    for (let at = 0; at < body.length; at += 4) {
      for (let word = body.readInt32LE(at); word !== 0; word &= word - 1)
        into[found++] = base + at * 8 + 31 - Math.clz32(word & -word);
    }
  } else {
    for (let at = 0; at < body.length && found <= into.length; at += 4) {
      const first = body.readUInt16LE(at);
      if (first <= last) throw corrupt();
      last = first + body.readUInt16LE(at + 2);
      if (last >= CONTAINER_SPAN) throw corrupt();
      for (let low = first; low <= last; low++) into[found++] = base + low;
    }
  }
  return found;
}

/** The number of positions that the bitmap's own headers declare. */
export function countPositions(bitmap: Buffer): number {
  let declared = 0;
  for (const { count } of containersOf(bitmap)) declared += count;
  return declared;
}

/** Sorted. Throws a plain error that gives the reason. */
export function readPositions(bitmap: Buffer, cardinality: number): Float64Array {
  if (countPositions(bitmap) !== cardinality)
    throw new Error(`it does not hold the recorded ${cardinality} rows`);
  requireWithin('deletedRows', cardinality);
  const positions = new Float64Array(cardinality);
  let [filled, base] = [0, -1];
  for (const container of containersOf(bitmap)) {
    if (container.base <= base) throw corrupt();
    base = container.base;
    const room = positions.subarray(filled, (filled += container.count));
    if (unpack(container, room) !== container.count) throw corrupt();
  }
  return positions;
}
