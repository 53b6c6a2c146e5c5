import { writeFileSync } from 'node:fs';
import { constants, deflateRawSync, gzipSync } from 'node:zlib';
import { frame } from '../../src-main/engine/codecs/roaring';

/** Small files that stand for vast ones. Sizes are in whole MiB. */

const MIB = 2 ** 20;
const repeated = (piece: Buffer, bytes: number) => Array<Buffer>(bytes / MIB).fill(piece);

export const nestedJson = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

export function gzipBomb(bytes: number, filling = ' ') {
  return Buffer.concat(repeated(gzipSync(Buffer.alloc(MIB, filling)), bytes));
}

export function deflateBomb(bytes: number) {
  const piece = deflateRawSync(Buffer.alloc(MIB), { finishFlush: constants.Z_FULL_FLUSH });
  return Buffer.concat([...repeated(piece, bytes), deflateRawSync('')]);
}

/** A frame that declares no size, of blocks that each repeat one byte 128 Ki times. */
export function zstandardBomb(bytes: number) {
  const blocks = repeated(Buffer.from('02001000'.repeat(8), 'hex'), bytes);
  return Buffer.concat([Buffer.from('28b52ffd0050', 'hex'), ...blocks, Buffer.of(1, 0, 0)]);
}

/** A deletion vector of the first rows of a file, at most 2^32 and more than 2^18. */
export function runsBitmap(rows: number) {
  const containers = Math.ceil(rows / 2 ** 16);
  const lasts = Array.from(
    { length: containers },
    (_, key) => Math.min(2 ** 16, rows - key * 2 ** 16) - 1,
  );
  const shorts = (values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
  return Buffer.concat([
    Buffer.from('d1d33964' + '0100000000000000' + '00000000', 'hex'),
    shorts([12347, containers - 1]),
    Buffer.alloc(Math.ceil(containers / 8), 0xff),
    shorts(lasts.flatMap((last, key) => [key, last])),
    Buffer.alloc(containers * 4),
    shorts(lasts.flatMap((last) => [1, 0, last])),
  ]);
}

/** Gives Delta's descriptor of it. */
export function vectorFile(path: string, cardinality: number) {
  const bitmap = runsBitmap(cardinality);
  writeFileSync(path, Buffer.concat([Buffer.of(1), frame(bitmap)]));
  const place = { storageType: 'p', pathOrInlineDv: `file:${path}`, offset: 1 };
  return { ...place, sizeInBytes: bitmap.length, cardinality };
}
