import { constants, crc32, inflateRawSync } from 'node:zlib';
import { isOutputTooLong, PastLimit } from '../../util/limits';
import { inflateSmall } from './inflate';

/** Stops with `PastLimit` as soon as the result would be longer than `room`. */
type Decompress = (block: Buffer, room: number) => Uint8Array | Promise<Uint8Array>;

const CHUNK_BYTES = 2 ** 16;
const SMALL_BLOCK_BYTES = 4096;
/** Snappy's longest copy takes three bytes and gives 64. */
const BEST_SNAPPY_RATIO = 22;

function requireRoom(size: number, room: number): void {
  if (size > room) throw new PastLimit('unpackedBytes');
}

function deflate(block: Buffer, room: number): Uint8Array {
  const small = block.length <= SMALL_BLOCK_BYTES ? inflateSmall(block) : undefined;
  if (small && small.length <= room) return small;
  // The result keeps its whole output chunk in memory, so the chunk is sized to the block.
  const chunkSize = Math.min(Math.max(block.length * 2, constants.Z_MIN_CHUNK), CHUNK_BYTES);
  try {
    return inflateRawSync(block, { chunkSize, maxOutputLength: Math.max(room, 1) });
  } catch (error) {
    throw isOutputTooLong(error) ? new PastLimit('unpackedBytes') : error;
  }
}

async function snappy(block: Buffer, room: number): Promise<Uint8Array> {
  const { default: snappyjs } = await import('snappyjs');
  const digits = block.subarray(0, block.findIndex((byte) => byte < 0x80) + 1);
  const size = digits.reduceRight((total, byte) => total * 128 + (byte & 0x7f), 0);
  if (size > block.length * BEST_SNAPPY_RATIO) throw new Error('wrong size');
  requireRoom(size, room);
  const bytes = snappyjs.uncompress(block.subarray(0, -4));
  if (crc32(bytes) !== block.readUInt32BE(block.length - 4)) throw new Error('wrong checksum');
  return bytes;
}

async function bzip2(block: Buffer, room: number): Promise<Uint8Array> {
  const { default: library } = await import('seek-bzip');
  const chunks: Buffer[] = [];
  let [chunk, size] = [Buffer.alloc(0), 0];
  library.decode(block, {
    writeByte(byte) {
      requireRoom(size + 1, room);
      if (size % CHUNK_BYTES === 0) chunks.push((chunk = Buffer.alloc(CHUNK_BYTES)));
      chunk[size++ % CHUNK_BYTES] = byte;
    },
  });
  return Buffer.concat(chunks, size);
}

async function xz(block: Buffer, room: number): Promise<Uint8Array> {
  const { default: library } = await import('xz-decompress');
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of new library.XzReadableStream(new Blob([block]).stream())) {
    requireRoom((size += chunk.length), room);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Most tables use deflate, so the other libraries load on first use. */
export const CODECS = new Map<string, Decompress>([
  ['null', (block) => block],
  ['deflate', deflate],
  ['snappy', snappy],
  ['zstandard', async (block, room) => (await import('./zstandard')).unzstd(block, room)],
  ['bzip2', bzip2],
  ['xz', xz],
]);
