import { deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { unpacker } from '../../../src-main/engine/codecs/avro/framing';
import { PastLimit } from '../../../src-main/engine/util/limits';

const unpack = unpacker(new Map([['avro.codec', 'deflate']]));
const ROOM = 2 ** 22;

test('small blocks keep their content, however much they hold', async () => {
  const contents = [0, 1, 700, 200_000, 100_000, 2 ** 18, 2 ** 20, 5].map((size, index) =>
    Buffer.alloc(size, index + 1),
  );
  const unpacked: Buffer[] = [];
  for (const content of contents) unpacked.push(await unpack(deflateRawSync(content), ROOM));
  expect(unpacked.map((bytes, index) => bytes.equals(contents[index]))).not.toContain(false);
});

test('a small block that is cut, corrupt or too long is refused, and spoils no other', async () => {
  const block = deflateRawSync('one entry of a manifest');
  for (const bad of [block.subarray(0, -2), Buffer.alloc(20, 0xff), Buffer.alloc(0)]) {
    expect(() => unpack(bad, ROOM)).toThrow('one of its deflate blocks is corrupt');
    expect(String(await unpack(block, ROOM))).toBe('one entry of a manifest');
  }
  expect(() => unpack(block, 10)).toThrow(PastLimit);
});
