import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, cliText, refusal } from '../support/cli';
import { fingerprint, idRows } from '../support/lake';
import { moment, wholeLake } from '../support/whole-lake';

async function incident() {
  const lake = wholeLake();
  const tables = [await lake.table('delta', 'shop/orders'), await lake.table('iceberg', 'stock')];
  const time = await moment();
  for (const table of tables) await table.load([2], 'nightly');
  return { path: lake.path, tables, time, ids: () => Promise.all(tables.map((one) => one.ids())) };
}

test('a job is found across a lake, and reverted once', async () => {
  const { path, time, ids } = await incident();
  const job = [path, '--all', '--writer', 'nightly', '--since', time];
  expect(await cliText('history', ...job)).toMatch(/2 commits in 2 of 2 tables/);
  const text = await cliText('revert', ...job, '--key', 'orders=id', '--yes');
  expect(text).toContain('There is no atomic commit across these tables.');
  expect(text).toMatch(/shop\/orders +Committed.*\n +stock +Committed/);
  expect(await cliJson('revert', ...job, '--yes')).toMatchObject({
    plan: { tables: [{ state: 'undone' }, { state: 'undone' }] },
    result: null,
  });
  expect(await ids()).toEqual([[1], [1]]);
});

test('one table that cannot go back stops a restore, until it is left out', async () => {
  const { path, tables, time, ids } = await incident();
  const [orders] = tables;
  const { files } = await orders.call('files.page', { at: '1', show: 'all', offset: 0, limit: 1 });
  await orders.write({ rows: idRows([3]), deleteWhere: "region = 'eu'" });
  rmSync(join(orders.address.table, files[0].path));
  const restore = ['restore', '--all', path, '--to', time, '--yes'];
  const before = fingerprint(path);
  expect(await refusal(restore)).toContain('shop/orders cannot go back, so no table was changed');
  expect(fingerprint(path)).toEqual(before);
  expect((await cliJson(...restore, '--except', 'orders')).result).toMatchObject({
    outcome: 'committed',
    tables: [{ table: 'stock', outcomes: [{ outcome: 'committed' }] }],
  });
  expect(await ids()).toEqual([[3], [1]]);
});

test("tables --details gives each table's figures", async () => {
  const { path } = await incident();
  const figures = {
    health: expect.stringMatching(/healthy|advice/),
    summary: { rows: 2, lastWrite: { writer: 'nightly' } },
    storage: { reclaimable: 0 },
  };
  expect((await cliJson('tables', path, '--details')).tables).toMatchObject([figures, figures]);
});
