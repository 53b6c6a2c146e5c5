import { join } from 'node:path';
import { expect, test } from 'vitest';
import { namedField, type DataType } from '../../src-main/engine/model/schema';
import { parquetFile } from '../support/delta-log';
import { deltaTable, tableAt, tempFolder } from '../support/lake';
import { parseJsonLines, python } from './harness';

/** Exports a table, and gives what PyArrow finds in the file. */
async function exported(table: ReturnType<typeof tableAt>, request = {}) {
  const path = join(tempFolder(), 'rows.arrow');
  await table.service.call('rows.export', {
    request: { address: table.address, format: 'arrow', ...request },
    path,
  });
  return python<{ types: Record<string, string>; rows: unknown[] }>(
    `
import pyarrow as pa
read = pa.ipc.open_file(path).read_all()
read.validate(full=True)
{'types': {field.name: str(field.type) for field in read.schema}, 'rows': read}`,
    { path },
  );
}

test('PyArrow finds every type, with the extreme values that PyIceberg wrote', async () => {
  const { metadata, rows } = await python<{ metadata: string; rows: unknown[] }>(
    `
import uuid, pyarrow as pa
from decimal import Decimal
from pyiceberg.catalog.sql import SqlCatalog
def column(kind, *values): return pa.array([*values, None], kind)
written = pa.table({
  'flag': column(pa.bool_(), True, False),
  'int': column(pa.int32(), -2**31, 2**31 - 1),
  'long': column(pa.int64(), -2**63, 2**63 - 1),
  'float': column(pa.float32(), 0.1, float('-inf')),
  'double': column(pa.float64(), 5e-324, float('nan')),
  'price': column(pa.decimal128(4, 2), Decimal('-0.01'), Decimal('99.99')),
  'wide': column(pa.decimal128(38, 1), Decimal('-' + '9' * 37 + '.9'), Decimal('0.1')),
  'text': column(pa.string(), '\\ufeff\\0😀', ''),
  'bytes': column(pa.binary(), b'\\xff\\0', b''),
  'fixed': column(pa.binary(2), b'\\xff\\0', b'ab'),
  'uuid': column(pa.uuid(), b'\\xff' + bytes(range(15)), bytes(16)),
  'day': column(pa.date32(), -719162, 2932896),
  'time': column(pa.time64('us'), 0, 86399999999),
  'local': column(pa.timestamp('us'), -62135596800000000, -1),
  'instant': column(pa.timestamp('us', 'UTC'), 253402300799999999, 1),
  'list': column(pa.list_(pa.int64()), [2**53 + 1, None], []),
  'map': column(pa.map_(pa.int32(), pa.string()), [(2, 'b'), (1, None)], []),
  'struct': column(pa.struct([('a b', pa.list_(pa.string()))]), {'a b': ['x']}, {}),
})
catalog = SqlCatalog('c', uri=f'sqlite:///{folder}/c.db', warehouse=f'file://{folder}')
catalog.create_namespace('n')
table = catalog.create_table('n.t', written.schema)
table.append(written)
{'metadata': table.metadata_location, 'rows': written}`,
    { folder: tempFolder() },
  );
  const table = tableAt({ table: metadata });
  const types = {
    flag: 'bool',
    int: 'int32',
    long: 'int64',
    float: 'float',
    double: 'double',
    price: 'decimal128(4, 2)',
    wide: 'decimal128(38, 1)',
    text: 'string',
    bytes: 'binary',
    fixed: 'binary',
    uuid: 'extension<arrow.uuid>',
    day: 'date32[day]',
    time: 'time64[us]',
    local: 'timestamp[us]',
    instant: 'timestamp[us, tz=UTC]',
    list: 'list<element: int64>',
    map: 'map<int32, string>',
    struct: 'struct<a b: list<element: string>>',
  };
  expect(await exported(table)).toEqual({ types, rows });
  expect(await exported(table, { where: 'int = 7' })).toEqual({ types, rows: [] });
});

test('the types that only Delta has come through, in order over several batches', async () => {
  const kinds = ['short', 'byte', 'void'] as const;
  const table = await deltaTable({ schema: kinds.map((kind) => namedField(kind, { kind })) });
  const rows = 'SELECT range::SMALLINT AS short, (range % 128)::TINYINT AS byte FROM range(17000)';
  table.commit(1, await parquetFile(table, 'a.parquet', rows));
  const request = { sort: [{ column: 'short', descending: true }] };
  expect(await exported(table, request)).toEqual({
    types: { short: 'int16', byte: 'int8', void: 'bool' },
    rows: parseJsonLines(await table.exported(request)),
  });
});

test.each<[DataType, string]>([
  [{ kind: 'variant' }, 'Column v is a variant'],
  [{ kind: 'list', element: namedField('element', { kind: 'variant' }) }, 'Column v has a variant'],
])('a variant is refused by name', async (type, message) => {
  const table = await deltaTable({ schema: [namedField('v', type)] });
  await expect(exported(table)).rejects.toThrow(message);
});
