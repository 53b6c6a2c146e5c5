import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { actionsOf, checkpointFile, padded, remove, stateAt } from '../../support/delta-log';
import { deltaTable, idRows } from '../../support/lake';

async function walk(table, input) {
  const pages = [];
  for (let cursor; cursor !== null; cursor = pages.at(-1).next)
    pages.push(await table.call('history.page', { ...input, cursor }));
  return pages;
}

test('counts the rows of a remove that does not state them, on any page', async () => {
  const table = await deltaTable();
  await table.append(idRows([1, 2, 3]));
  await table.append(idRows([4]));
  table.commit(3, remove(actionsOf(table, 1, 'add')[0]), remove({ path: 'never-added.parquet' }));
  table.commit(4, { add: { ...actionsOf(table, 2, 'add')[0], dataChange: false } });
  const commits = (await walk(table, { limit: 1 })).flatMap((page) => page.commits);
  expect(commits.map(({ rows, totals }) => [rows.added, rows.removed, totals.rows])).toEqual([
    [0, 0, 1],
    [0, 3, 1],
    [1, 0, 4],
    [3, 0, 3],
    [0, 0, 0],
  ]);
  expect(
    (await table.call('history.timeline', { limit: 3 })).points.map(({ rows }) => rows),
  ).toEqual([4, 1, 1]);
});

test('filters page without gaps or repeats', async () => {
  const table = await deltaTable();
  for (const id of [1, 2, 3, 4, 5])
    await table.write({ rows: idRows([id]), writer: id % 2 ? 'Odd-Job' : 'even' });
  const pages = await walk(table, {
    limit: 2,
    filter: { text: 'odd-job', categories: ['append'] },
  });
  expect(pages.map((page) => page.commits.map(({ version }) => version))).toEqual([
    ['5', '3'],
    ['1'],
  ]);
  expect(
    (await table.call('history.page', { limit: 9, filter: { until: '2001-01-01' } })).commits,
  ).toEqual([]);
});

test('marks where retained history stops, and knows totals from the checkpoint on', async () => {
  const table = await deltaTable();
  for (const id of [1, 2, 3]) await table.append(idRows([id]));
  await checkpointFile(table, `${padded(2)}.checkpoint.parquet`, stateAt(table, 2));
  rmSync(table.commitPath(0));
  const page = await table.call('history.page', { limit: 9 });
  expect(page.truncated).toBe(true);
  expect(page.commits.map(({ totals }) => totals?.rows)).toEqual([3, 2, undefined]);
});

test("the status token follows another writer's commit", async () => {
  const table = await deltaTable();
  const before = await table.call('table.status');
  expect(await table.call('table.status')).toEqual(before);
  table.commit(1, { commitInfo: {} });
  expect((await table.call('table.status')).token).not.toBe(before.token);
});
