import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { matchesPattern } from '../../../src-main/engine/operations/lake/scope';
import { fingerprint, idRows } from '../../support/lake';
import { moment, outcomesOf, statesOf, wholeLake } from '../../support/whole-lake';

describe.each(['delta', 'iceberg'])('%s', (format) => {
  test('changed tables go back, and the others are named and left', async () => {
    const lake = wholeLake();
    const orders = await lake.table(format, 'shop/orders');
    await lake.table(format, 'regions');
    const compacted = await lake.table(format, 'compacted');
    await compacted.load([2]);
    const to = await moment();
    await orders.load([2]);
    await compacted.apply({ kind: 'optimize' });
    const refunds = await lake.table(format, 'refunds', [7]);

    const before = fingerprint(lake.path);
    const plan = await lake.plan({ kind: 'restore', to });
    expect(fingerprint(lake.path)).toEqual(before);
    expect(statesOf(plan)).toEqual({
      orders: 'changes',
      regions: 'unchanged',
      compacted: 'unchanged',
      refunds: 'younger',
    });
    expect(outcomesOf(await lake.apply(plan))).toEqual([['committed']]);
    expect([await orders.ids(), await refunds.ids()]).toEqual([[1], [7]]);
  });

  test('a second run finishes the rest, and keeps what was written after the first', async () => {
    const lake = wholeLake();
    const [a, b] = [await lake.table(format, 'a'), await lake.table(format, 'b')];
    const request = { kind: 'restore', to: await moment() };
    for (const table of [a, b]) await table.load([2]);
    await lake.apply(await lake.plan(request, { only: ['a'] }));
    await a.load([3]);

    const second = await lake.plan(request);
    expect(second.tables).toMatchObject([
      { state: 'undone', remark: expect.stringContaining('1 commit since') },
      { state: 'changes' },
    ]);
    await lake.apply(second);
    expect([await a.ids(), await b.ids()]).toEqual([[1, 3], [1]]);
    const again = await lake.plan({ ...request, again: true });
    expect(statesOf(again)).toEqual({ a: 'changes', b: 'undone' });
    await lake.apply(again);
    expect(await a.ids()).toEqual([1]);
  });

  test('a restore that was itself undone does not count as done', async () => {
    const lake = wholeLake();
    const table = await lake.table(format, 'a');
    const request = { kind: 'restore', to: await moment() };
    await table.load([2]);
    const { steps } = await lake.apply(await lake.plan(request));
    await table.apply(steps[0][0].undo);
    expect(statesOf(await lake.plan(request))).toEqual({ a: 'changes' });
  });

  test('a table whose old files are gone cannot go back', async () => {
    const lake = wholeLake();
    const table = await lake.table(format, 'a');
    const { files } = await table.call('files.page', { show: 'all', offset: 0, limit: 1 });
    const to = await moment();
    await table.write({ rows: idRows([2]), deleteWhere: "region = 'eu'" });
    rmSync(join(table.address.table, files[0].path));
    expect((await lake.plan({ kind: 'restore', to })).tables).toMatchObject([
      { state: 'blocked', error: { code: 'files-missing' } },
    ]);
  });

  test('a commit to one table after the review stops them all', async () => {
    const lake = wholeLake();
    const [a, b] = [await lake.table(format, 'a'), await lake.table(format, 'b')];
    const to = await moment();
    for (const table of [a, b]) await table.load([2]);
    const plan = await lake.plan({ kind: 'restore', to });
    await b.load([3]);
    expect(outcomesOf(await lake.apply(plan))).toEqual([['skipped'], ['conflicted']]);
    expect(await a.ids()).toEqual([1, 2]);
  });
});

test('a table whose history is lost, or that had no snapshot, is not taken for younger', async () => {
  const lake = wholeLake();
  const cleaned = await lake.table('delta', 'cleaned');
  const empty = await lake.table('iceberg', 'empty', []);
  await lake.table('iceberg', 'idle', []);
  const torn = await lake.table('delta', 'torn');
  const to = await moment();
  for (const table of [cleaned, empty, torn]) await table.load([2]);
  await cleaned.apply({ kind: 'checkpoint' });
  const log = join(cleaned.address.table, '_delta_log');
  for (const name of readdirSync(log)) if (/^0+[01]\./.test(name)) rmSync(join(log, name));
  writeFileSync(join(torn.address.table, '_delta_log', `${'2'.padStart(20, '0')}.json`), '{"add');
  expect(statesOf(await lake.plan({ kind: 'restore', to }))).toEqual({
    cleaned: 'blocked',
    empty: 'blocked',
    idle: 'unchanged',
    torn: 'blocked',
  });
});

test('tables are chosen by name, and a slip is refused', async () => {
  const lake = wholeLake();
  for (const name of ['orders', 'shop/orders', 'shop/stock']) await lake.table('delta', name, []);
  const request = { kind: 'restore', to: await moment() };
  const chosen = async (scope) =>
    (await lake.plan(request, scope)).tables.map(({ parents, name }) =>
      [...parents, name].join('/'),
    );
  expect(await chosen({ only: ['shop.*'], except: ['stock'] })).toEqual(['shop/orders']);
  expect(await chosen({ except: ['orders'] })).toEqual(['shop/orders', 'shop/stock']);
  await expect(chosen({ except: ['stok'] })).rejects.toThrow('No table matches stok.');
  await expect(lake.plan({ ...request, to: '7' })).rejects.toThrow('not a timestamp');
  await expect(lake.plan({ ...request, to: '2999-01-01' })).rejects.toThrow('in the future');
});

test.each([
  ['load-1', 'load-12', false],
  ['load-?', 'load-1', true],
  ['*', '', true],
  ['a*b*c', 'abxbyc', true],
  ['a*b', 'abc', false],
  ['a.c', 'abc', false],
])('the pattern %s on "%s" gives %s', (pattern, text, expected) => {
  expect(matchesPattern(pattern, text)).toBe(expected);
});
