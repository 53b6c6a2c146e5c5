import { expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { namedField } from '../../../src-main/engine/model/schema';
import { column, metadata, parquetFile, remove } from '../../support/delta-log';
import { deltaTable, tableAt } from '../../support/lake';
import { commitDeletes, equalityDeletes, positionDeletes } from '../iceberg/delete-files';
import { createTable, orders } from '../iceberg/tables';

async function diffOf(table, from, to) {
  const page = await table.call('diff.rows', { from, to, offset: 0, limit: 100 });
  const rows = (kind, side) =>
    decodeRows(side)
      .filter((_, at) => page.kinds[at] === kind)
      .map(([first]) => first)
      .sort();
  const { rewritten } = page.counts;
  return { removed: rows('removed', page.before), added: rows('added', page.after), rewritten };
}

test('position and equality deletes both show, and a row that both delete shows once', async () => {
  const table = await createTable();
  await table.append(orders('eu', 1, 2, 3, 4, 5));
  const [file] = await table.files();
  const versions = [(await table.snapshot()).version];
  const commit = async (...files) => {
    await commitDeletes(table, await Promise.all(files));
    versions.push((await table.snapshot()).version);
  };
  const at = (...positions) =>
    positionDeletes(
      table,
      positions.map((row) => [file, row]),
    );
  await commit(equalityDeletes(table, 'SELECT 2::BIGINT AS id', { id: 1 }), at(0));
  await commit(at(0, 1, 3), at(3));

  const opened = tableAt({ table: table.location });
  const none = { removed: [], added: [], rewritten: 0 };
  const [first, second, third] = versions;
  expect(await diffOf(opened, first, second)).toEqual({ ...none, removed: ['1', '2'] });
  expect(await diffOf(opened, second, third)).toEqual({ ...none, removed: ['4'] });
  expect(await diffOf(opened, third, first)).toEqual({ ...none, added: ['1', '2', '4'] });
});

test('rewritten rows cancel out whatever their types', async () => {
  const table = await deltaTable({ schema: [namedField('id', { kind: 'long' })] });
  const list = { type: 'array', elementType: 'double' };
  const fields = (first) => [
    ...first,
    column('v', 'variant'),
    column('m', { type: 'map', keyType: 'string', valueType: list }),
    column('x', 'double'),
  ];
  const file = (name, odd) =>
    parquetFile(
      table,
      name,
      `SELECT range AS id, CASE WHEN range > 0 THEN {a: range}::VARIANT END AS v,
        MAP {'k': ['nan'::DOUBLE, CASE WHEN range = ${odd} THEN 1 END]} AS m, 'nan'::DOUBLE AS x FROM range(4)`,
    );
  const before = await file('before.parquet', 0);
  table.commit(1, metadata(table, { fields }), before);
  table.commit(2, remove(before.add), await file('after.parquet', 2));
  expect(await diffOf(table, '1', '2')).toEqual({
    removed: ['0', '2'],
    added: ['0', '2'],
    rewritten: 2,
  });
});

test('a zero that changes its sign shows, at any depth', async () => {
  const table = await deltaTable({ schema: [namedField('id', { kind: 'long' })] });
  const struct = { type: 'struct', fields: [column('n', 'long'), column('x', 'float')] };
  const list = { type: 'array', elementType: struct };
  const fields = (first) => [
    ...first,
    column('m', { type: 'map', keyType: 'double', valueType: list }),
  ];
  const zero = (odd) => `CASE WHEN range = ${odd} THEN '-0.0' ELSE '0.0' END`;
  const file = (name, key, value) =>
    parquetFile(
      table,
      name,
      `SELECT range AS id, MAP {${zero(key)}::DOUBLE: [NULL, {n: 1, x: ${zero(value)}::FLOAT}]} AS m FROM range(4)`,
    );
  const before = await file('before.parquet', 0, 3);
  table.commit(1, metadata(table, { fields }), before);
  table.commit(2, remove(before.add), await file('after.parquet', 1, 3));
  table.commit(
    3,
    remove({ ...before.add, path: 'after.parquet' }),
    await file('last.parquet', 1, 2),
  );
  const changed = (...ids) => ({ removed: ids, added: ids, rewritten: 2 });
  expect(await diffOf(table, '1', '2')).toEqual(changed('0', '1'));
  expect(await diffOf(table, '2', '3')).toEqual(changed('2', '3'));
});
