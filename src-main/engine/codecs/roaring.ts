import { crc32 } from 'node:zlib';
import { RoaringBitmap32, roaringLibraryInitialize } from 'roaring-wasm';
import { BUCKET_SPAN, readPositions } from './roaring-reader';

/** Delta deletion vectors and Iceberg's Puffin vectors share this framing. */

const MAGIC = 1681511377;
/** A length before the bitmap and a checksum after it. */
export const FRAME_BYTES = 8;

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** The bitmap inside a big-endian length and CRC-32. Throws a plain error that gives the reason. */
export function unframe(frame: Uint8Array): Uint8Array {
  const view = viewOf(frame);
  if (frame.length < FRAME_BYTES || view.getUint32(0) !== frame.length - FRAME_BYTES) {
    throw new Error('its length is not the recorded one');
  }
  const bitmap = frame.subarray(4, -4);
  if (crc32(bitmap) !== view.getUint32(frame.length - 4)) throw new Error('its checksum is wrong');
  return bitmap;
}

/** The sorted positions in a magic number and a portable 64-bit bitmap, both little-endian. */
export function decodePositions(bitmap: Uint8Array, cardinality: number): Float64Array {
  if (bitmap.length < 4 || viewOf(bitmap).getUint32(0, true) !== MAGIC) {
    throw new Error('it does not start with the magic number');
  }
  const body = Buffer.from(bitmap.buffer, bitmap.byteOffset + 4, bitmap.length - 4);
  return readPositions(body, cardinality);
}

/** The inverse of `unframe`. */
export function frame(bitmap: Uint8Array): Uint8Array {
  const framed = Buffer.alloc(bitmap.length + FRAME_BYTES);
  framed.writeUInt32BE(bitmap.length);
  framed.set(bitmap, 4);
  framed.writeUInt32BE(crc32(bitmap), 4 + bitmap.length);
  return framed;
}

/** The inverse of `decodePositions`. The positions may come in any order, and more than once. */
export async function encodePositions(
  positions: ArrayLike<number>,
): Promise<{ bitmap: Uint8Array; cardinality: number }> {
  await roaringLibraryInitialize();
  const sorted = Float64Array.from(positions).sort();
  // Spark reads the keys as indexes, so no bucket below the highest is left out.
  const buckets = Math.floor((sorted.at(-1) ?? -1) / BUCKET_SPAN) + 1;
  const header = Buffer.alloc(12);
  header.writeUInt32LE(MAGIC);
  header.writeBigUInt64LE(BigInt(buckets), 4);
  const parts: Uint8Array[] = [header];
  let cardinality = 0;
  for (let key = 0; key < buckets; key++) {
    const members = sorted.filter((position) => Math.floor(position / BUCKET_SPAN) === key);
    const bucket = new RoaringBitmap32(Uint32Array.from(members));
    try {
      bucket.runOptimize();
      cardinality += bucket.size;
      const prefix = Buffer.alloc(4);
      prefix.writeUInt32LE(key);
      parts.push(prefix, bucket.serialize('portable'));
    } finally {
      bucket.dispose();
    }
  }
  return { bitmap: Buffer.concat(parts), cardinality };
}
