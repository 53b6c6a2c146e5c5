import { buffer } from 'node:stream/consumers';
import { crc32, inflateRawSync } from 'node:zlib';

type Decompress = (block: Buffer) => Uint8Array | Promise<Uint8Array>;

async function snappy(block: Buffer): Promise<Uint8Array> {
  const { default: snappyjs } = await import('snappyjs');
  const bytes = snappyjs.uncompress(block.subarray(0, -4));
  if (crc32(bytes) !== block.readUInt32BE(block.length - 4)) throw new Error('wrong checksum');
  return bytes;
}

async function xz(block: Buffer): Promise<Uint8Array> {
  const { default: library } = await import('xz-decompress');
  return buffer(new library.XzReadableStream(new Blob([block]).stream()));
}

/** Most tables use deflate, so the other libraries load on first use. */
export const CODECS = new Map<string, Decompress>([
  ['null', (block) => block],
  ['deflate', (block) => inflateRawSync(block)],
  ['snappy', snappy],
  ['zstandard', async (block) => (await import('fzstd')).decompress(block)],
  ['bzip2', async (block) => (await import('seek-bzip')).default.decode(block)],
  ['xz', xz],
]);
