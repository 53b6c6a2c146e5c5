import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { namedField } from '../../../src-main/engine/model/schema';
import { schemaChanges } from '../../../src-main/engine/operations/compare/schema-changes';
import {
  actionsOf,
  column,
  features,
  metadata,
  parquetFile,
  remove,
  withVector,
} from '../../support/delta-log';
import { deltaTable, idRows } from '../../support/lake';

async function rowDiff(table, from, to, more = {}) {
  const page = await table.call('diff.rows', {
    from: from === null ? null : String(from),
    to: String(to),
    offset: 0,
    limit: 1000,
    ...more,
  });
  const [before, after] = [decodeRows(page.before), decodeRows(page.after)];
  const rows = (kind, side) => side.filter((_, index) => page.kinds[index] === kind);
  return {
    ...page,
    added: rows('added', after),
    removed: rows('removed', before),
    was: rows('changed', before),
    now: rows('changed', after),
  };
}

describe('rows', () => {
  test('differ as multisets do, whatever the files', async () => {
    const table = await deltaTable();
    const rows = fc.array(
      fc.record({ id: fc.option(fc.nat(3)), region: fc.constantFrom('eu', 'asia', null) }),
      { minLength: 1, maxLength: 12 },
    );
    const texts = (list) =>
      list.map(({ id, region }) => JSON.stringify([id === null ? null : String(id), region]));
    const minus = (left, right) =>
      right
        .reduce((rest, text) => rest.filter((_, index) => index !== rest.indexOf(text)), left)
        .sort();
    const agrees = async (first, second) => {
      const { version: from } = await table.write({ deleteWhere: 'true', rows: first });
      const { version: to } = await table.write({ deleteWhere: 'true', rows: second });
      const { added, removed } = await rowDiff(table, from, to);
      expect(added.map((row) => JSON.stringify(row)).sort()).toEqual(
        minus(texts(second), texts(first)),
      );
      expect(removed.map((row) => JSON.stringify(row)).sort()).toEqual(
        minus(texts(first), texts(second)),
      );
    };
    await fc.assert(fc.asyncProperty(rows, rows, agrees), { seed: 5, numRuns: 12 });
  });

  test('pair up by a key, except where the key is repeated', async () => {
    const table = await deltaTable();
    await table.append([...idRows([1, 2, 3, 3, 4])]);
    await table.write({
      deleteWhere: 'true',
      rows: [...idRows([1]), ...idRows([2, 3], 'asia'), ...idRows([5])],
    });
    const diff = await rowDiff(table, 1, 2, { key: ['ID'] });
    expect(diff.counts).toEqual({ added: 2, removed: 3, changed: 1, rewritten: 1 });
    expect([diff.was, diff.now]).toEqual([[['2', 'eu']], [['2', 'asia']]]);
    expect(await rowDiff(table, 1, 2, { key: ['id'], kind: 'changed' })).toMatchObject({
      changedColumns: [[1]],
    });
    await expect(rowDiff(table, 1, 2, { key: ['nope'] })).rejects.toThrow('no column nope');
  });

  test('are read only from files that differ', async () => {
    const table = await deltaTable();
    await table.append(idRows([1]));
    await table.append(idRows([2]));
    expect((await rowDiff(table, null, 1)).added).toEqual([['1', 'eu']]);
    rmSync(join(table.path, actionsOf(table, 1, 'add')[0].path));
    expect(await rowDiff(table, 2, 1)).toMatchObject({ removed: [['2', 'eu']], filesRead: 1 });
  });

  test('that a deletion vector spared do not count as rewritten', async () => {
    const table = await deltaTable();
    await table.append(idRows([1, 2, 3]));
    const [plain] = actionsOf(table, 1, 'add');
    table.commit(
      2,
      features(['deletionVectors']),
      { add: await withVector(table, plain, 'v.bin', [1]) },
      remove(plain),
    );
    expect(await rowDiff(table, 1, 2)).toMatchObject({
      removed: [['2', 'eu']],
      counts: { added: 0, rewritten: 0 },
    });
    expect((await table.call('diff.summary', { from: '1', to: '2' })).files).toEqual({
      added: 0,
      removed: 0,
      changed: 1,
    });
  });

  test('compare across a replaced schema', async () => {
    const table = await deltaTable({ partitioning: [] });
    await table.append(idRows([1, 2]));
    const replacement = await parquetFile(
      table,
      'new.parquet',
      `FROM (VALUES ('1', NULL), ('2', 7)) AS v(id, extra)`,
    );
    const fields = () => [column('id', 'string'), column('extra', 'integer')];
    table.commit(
      2,
      metadata(table, { fields }),
      replacement,
      remove(actionsOf(table, 1, 'add')[0]),
    );
    expect(await rowDiff(table, 1, 2, { key: ['id'] })).toMatchObject({
      droppedColumns: ['region'],
      counts: { rewritten: 1 },
      was: [['2', null, 'eu']],
      now: [['2', '7', null]],
      changedColumns: [[1]],
    });
  });
});

test('a row diff sees the sign of zero, and names a dropped nested field', async () => {
  const table = await deltaTable({ schema: [namedField('x', { kind: 'double' })] });
  const struct = (...names) =>
    column('s', { type: 'struct', fields: names.map((name) => column(name, 'integer')) });
  const fields = (...names) => metadata(table, { fields: (first) => [...first, struct(...names)] });
  const file = (x) =>
    parquetFile(table, `${x}.parquet`, `SELECT '${x}'::DOUBLE AS x, {a: 1, b: 2} AS s`);
  const zero = await file('0.0');
  table.commit(1, fields('a', 'b'), zero);
  table.commit(2, fields('a'), remove(zero.add), await file('-0.0'));
  expect(await rowDiff(table, 1, 2)).toMatchObject({
    droppedColumns: ['s.b'],
    counts: { added: 1, removed: 1, rewritten: 0 },
  });
});

test('schemas differ by identity, and one move is one change', () => {
  const field = (name, identity = name, kind = 'int') => ({
    ...namedField(name, { kind }),
    identity,
  });
  const struct = (...fields) => namedField('s', { kind: 'struct', fields });
  const before = [field('a'), field('b'), field('c'), field('x'), struct(field('n'))];
  const after = [
    field('b'),
    field('renamed', 'c'),
    field('x', 'new'),
    struct(field('n', 'n', 'long')),
    field('a'),
  ];
  expect(schemaChanges(before, after).map(({ kind, column: name }) => `${kind} ${name}`)).toEqual([
    'dropped x',
    'renamed renamed',
    'added x',
    'retyped s.n',
    'moved a',
  ]);
});
