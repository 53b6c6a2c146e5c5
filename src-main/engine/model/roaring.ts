import { crc32 } from 'node:zlib';
import { RoaringBitmap32, roaringLibraryInitialize } from 'roaring-wasm';

/** Delta deletion vectors and Iceberg's Puffin vectors share this framing. */

const MAGIC = 1681511377;
const BUCKET_SPAN = 2 ** 32;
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
export async function decodePositions(
  bitmap: Uint8Array,
  cardinality: number,
): Promise<Float64Array> {
  await roaringLibraryInitialize();
  const view = viewOf(bitmap);
  if (bitmap.length < 12 || view.getUint32(0, true) !== MAGIC) {
    throw new Error('it does not start with the magic number');
  }
  const buckets: { base: number; values: Uint32Array }[] = [];
  let offset = 12;
  let count = 0;
  for (let left = view.getBigUint64(4, true); left > 0n; left--) {
    if (offset + 4 >= bitmap.length) throw new Error('it ends early');
    const bucket = RoaringBitmap32.deserialize(bitmap.subarray(offset + 4), 'portable');
    try {
      count += bucket.size;
      if (count > cardinality) break;
      buckets.push({
        base: view.getUint32(offset, true) * BUCKET_SPAN,
        values: bucket.toUint32Array(),
      });
      offset += 4 + bucket.getSerializationSizeInBytes('portable');
    } finally {
      bucket.dispose();
    }
  }
  if (count !== cardinality) throw new Error(`it does not hold the recorded ${cardinality} rows`);
  const positions = new Float64Array(count);
  let filled = 0;
  for (const { base, values } of buckets) {
    for (const value of values) positions[filled++] = base + value;
  }
  return positions;
}
