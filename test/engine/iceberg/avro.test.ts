import avro from 'avsc';
import { expect, test } from 'vitest';
import { readContainer } from '../../../src-main/engine/iceberg/avro/container';
import { codecFor } from '../../../src-main/engine/iceberg/manifests/layout';

const SYNC = Buffer.alloc(16, 7);
const encode = (type, value) => avro.Type.forSchema(type).toBuffer(value);
const recordOf = (...fields) => JSON.stringify({ type: 'record', name: 'any', fields });

function container(schema, codec, count, block) {
  const header = { 'avro.schema': Buffer.from(schema), 'avro.codec': Buffer.from(codec) };
  return Buffer.concat([
    Buffer.from('Obj\x01'),
    encode({ type: 'map', values: 'bytes' }, header),
    SYNC,
    encode('long', count),
    encode('bytes', block),
    SYNC,
  ]);
}

async function read(bytes) {
  const { schema, blocks } = await readContainer(bytes);
  return codecFor(schema).outlines(blocks, (record) => ({ ...record }));
}

const IDS = recordOf({ name: 'added_snapshot_id', type: 'long', 'field-id': 503 });

// The longs 2^53 + 1 and -1, compressed by Python's standard library and by PyArrow.
const BLOCKS = {
  null: '828080808080802001',
  deflate: '6b6a0003054600',
  snappy: '0920828080808080802001343e4e8a',
  zstandard: '28b52ffd2009490000828080808080802001',
  bzip2:
    '425a6839314159265359c59dd5c1000003d040300040005000200030cd00c34508f6e2ee48a70a1218b3bab820',
  xz: 'fd377a585a000004e6d6b4460200210116000000742fe5a301000882808080808080200100000000e8e40746c03244d0000121096c18c5d51fb6f37d010000000004595a',
};
const idsIn = (codec, digits = BLOCKS[codec]) =>
  container(IDS, codec, 2, Buffer.from(digits, 'hex'));

test.each(Object.keys(BLOCKS))('longs are exact in the %s codec', async (codec) => {
  expect(await read(idsIn(codec))).toEqual([
    { added_snapshot_id: 9007199254740993n },
    { added_snapshot_id: -1n },
  ]);
});

test('fields go by id, in any order and under any name', async () => {
  const schema = recordOf(
    { name: 'added_files_count', type: 'string', 'field-id': 9999 },
    { name: 'added_data_files_count', type: ['null', 'int'], 'field-id': 504 },
    { name: 'path', type: 'string', 'field-id': 500 },
  );
  const row = { added_files_count: 'decoy', added_data_files_count: 3, path: 'm0.avro' };
  expect(await read(container(schema, 'null', 1, encode(JSON.parse(schema), row)))).toEqual([
    { added_files_count: 3, manifest_path: 'm0.avro' },
  ]);
});

test('a file cut anywhere but between blocks is refused', async () => {
  const whole = idsIn('deflate');
  const endOfHeader = whole.indexOf(SYNC) + SYNC.length;
  for (let length = 0; length < whole.length; length++) {
    if (length === endOfHeader) continue;
    await expect(read(whole.subarray(0, length))).rejects.toThrow(/empty|not an Avro|ends early/);
  }
});

test.each([
  [idsIn('snappy', BLOCKS.snappy.replace('2001', '2003')), 'snappy blocks is corrupt'],
  [idsIn('xz', BLOCKS.xz.replace('802001', '802003')), 'xz blocks is corrupt'],
  [idsIn('null', `${BLOCKS.null}02`), 'more than its records'],
  [idsIn('lz77', '00'), 'lz77'],
])('damage is refused with its reason %#', async (bytes, reason) => {
  await expect(read(bytes)).rejects.toThrow(reason);
});
