import { existsSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { parseActions } from '../../../src-main/engine/delta/log/actions';
import { resolvePath } from '../../../src-main/engine/delta/log/paths';
import { inBursts } from '../../../src-main/engine/storage/bursts';
import { join as joinLocation } from '../../../src-main/engine/storage/locations';
import { LIMITS } from '../../../src-main/engine/util/limits';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { range } from '../../support/buckets';
import { checkpointFile, padded, remove, stateAt } from '../../support/delta-log';
import { deltaTable, idRows } from '../../support/lake';
import { longLog } from '../../support/long-log';

const addOf = (name, numRecords) => ({
  add: { path: `${name}.parquet`, size: numRecords, stats: JSON.stringify({ numRecords }) },
});
const settle = (table) => utimesSync(join(table.path, '_delta_log'), 1000, 1000);

/** Commits that add, replace and remove a few files over and over, and the rows after each. */
async function churned(commits) {
  const table = await deltaTable();
  const [live, rows] = [new Map(), [0]];
  for (const version of range(commits, 1)) {
    const [name, gone] = [`f${(version * 7) % 23}`, `f${(version * 5) % 29}`];
    table.commit(version, remove({ path: `${gone}.parquet` }), addOf(name, version));
    live.delete(gone);
    live.set(name, version);
    rows.push([...live.values()].reduce((total, count) => total + count));
  }
  return { table, rows };
}

test('one replay answers for every version, and a new commit is the only file read', async () => {
  const { table, rows } = await churned(600);
  const read = vi.spyOn(table.context.storage, 'readAll');
  const rowsAt = async (at) => {
    const snapshot = await table.table.snapshot(at?.toString(), UNATTENDED);
    let listed = 0;
    for await (const batch of snapshot.files(UNATTENDED))
      for (const { records } of batch) listed += records;
    expect((await snapshot.totals(UNATTENDED)).rows).toBe(listed);
    return listed;
  };
  const versions = [300, 600, 1, 299, 0, 555, 256];
  expect(await Promise.all(versions.map(rowsAt))).toEqual(versions.map((version) => rows[version]));
  const { commits } = await table.table.history({ cursor: '400', limit: 50 }, UNATTENDED);
  expect(commits.map(({ totals }) => totals.rows)).toEqual(rows.slice(351, 401).reverse());
  table.commit(601, addOf('new', 5));
  expect(await rowsAt(undefined)).toBe(rows[600] + 5);
  expect(read.mock.calls.flatMap(([files]) => files)).toHaveLength(602);
});

test('a long log is listed once, and whatever then changes in it is seen', async () => {
  const { table, rows } = await churned(1100);
  const list = vi.spyOn(table.context.storage, 'list');
  const status = () => table.table.status(UNATTENDED);
  settle(table);
  expect(await status()).toEqual(await status());
  expect(list).toHaveBeenCalledOnce();

  // As on a network disk, whose folder times lag.
  table.commit(1101, addOf('new', 5));
  settle(table);
  expect(await status()).toMatchObject({ version: '1101', damage: null });
  writeFileSync(table.commitPath(1101), '{"add":');
  expect(await status()).toMatchObject({
    version: '1100',
    damage: { path: table.commitPath(1101) },
  });
  rmSync(table.commitPath(500));
  expect(await status()).toMatchObject({ version: '499', damage: { path: table.commitPath(500) } });
  table.commit(500, addOf('other', 1));
  expect((await (await table.table.snapshot('500', UNATTENDED)).totals(UNATTENDED)).rows).toBe(
    rows[499] + 1,
  );
});

test('a commit never goes by a kept listing', async () => {
  const { table } = await churned(1100);
  settle(table);
  await table.table.status(UNATTENDED);
  writeFileSync(table.commitPath(500), '{"add":');
  await expect(table.append(idRows([1]))).rejects.toThrow('Commit 500 is damaged');
  expect(existsSync(table.commitPath(1101))).toBe(false);
});

test('the first page of history does not replay a long log up to its only checkpoint', async () => {
  const table = await deltaTable();
  for (const version of range(2500, 1)) table.commit(version, addOf(`f${version}`, 1));
  await checkpointFile(table, `${padded(2498)}.checkpoint.parquet`, stateAt(table, 2498));
  writeFileSync(join(table.path, '_delta_log/_last_checkpoint'), '{"version":2498}');
  table.commit(2496, { add: { ...addOf('f1', 1).add, dataChange: false } }, addOf('f2496', 1));
  const read = vi.spyOn(table.context.storage, 'readAll');
  const page = async (cursor) => {
    const { commits } = await table.table.history({ cursor, limit: 5 }, UNATTENDED);
    return commits.map(({ totals, rows }) => [totals?.rows, rows.added]);
  };
  const known = [2500, 2499, 2498, 2497, 2496].map((rows) => [rows, 1]);
  expect(await page()).toEqual([...known.slice(0, 3), [undefined, 1], [undefined, 1]]);
  expect(read.mock.calls.flatMap(([files]) => files)).toHaveLength(5);
  expect(await page('2500')).toEqual(known);
});

test('only the end of a long log is looked at, unless its times show that it was copied', async () => {
  const table = await longLog(2000);
  const setTimes = (seconds) =>
    range(2004).forEach((version) => utimesSync(table.commitPath(version), 0, seconds(version)));
  const timeNow = async () =>
    (await table.table.history({ limit: 5 }, UNATTENDED)).commits[0].timestamp;
  const stat = vi.spyOn(table.context.storage, 'statAll');
  setTimes((version) => version);
  expect(await timeNow()).toBe('1970-01-01T00:33:23.000Z');
  expect(stat.mock.calls.flat(2)).not.toContain(table.commitPath(999));
  // By Spark's rule every later commit is then from the year 2001, which the history does not show.
  setTimes((version) => (version === 10 ? 1e9 : version));
  await expect(table.call('table.info', { at: await timeNow() })).rejects.toThrow(
    'could mean version 9 or version 2003',
  );
  setTimes(() => 60);
  const time = await timeNow();
  expect([time, (await table.call('table.info', { at: time })).version]).toEqual([
    '1970-01-01T00:01:02.003Z',
    '2003',
  ]);

  // However far past the checkpoint a commit lies, the gap before it is noticed.
  table.commit(9000, addOf('far', 1));
  expect(await table.call('table.status')).toMatchObject({
    version: '2003',
    damage: { path: table.commitPath(2004) },
  });
});

test('a cancel stops a replay, and the next call goes on from there', async () => {
  const { table, rows } = await churned(1000);
  const controller = new AbortController();
  const read = vi.spyOn(table.context.storage, 'readAll');
  const task = { signal: controller.signal, report: () => controller.abort() };
  await expect(table.table.snapshot(undefined, task)).rejects.toMatchObject({ name: 'AbortError' });
  expect(read.mock.calls.flatMap(([files]) => files).length).toBeLessThan(600);
  const snapshot = await table.table.snapshot(undefined, UNATTENDED);
  expect((await snapshot.totals(UNATTENDED)).rows).toBe(rows[1000]);
});

test('a cancel stops the look at each commit', async () => {
  const { table } = await churned(1100);
  const controller = new AbortController();
  const { storage } = table.context;
  const statAll = storage.statAll.bind(storage);
  const stat = vi.spyOn(storage, 'statAll').mockImplementation((locations) => {
    if (locations.length > 100) controller.abort();
    return statAll(locations);
  });
  const task = { signal: controller.signal, report() {} };
  await expect(table.table.snapshot(undefined, task)).rejects.toMatchObject({ name: 'AbortError' });
  expect(stat.mock.calls.flat(2)).not.toContain(table.commitPath(1099));
});

test('a commit is read in pieces, and a line past the limit is not damage', async () => {
  const table = await deltaTable();
  const lines = range(30_000).map((index) => JSON.stringify(addOf(`é${index}`, 1)));
  writeFileSync(table.commitPath(1), lines.join('\n'));
  expect(await table.call('table.info')).toMatchObject({ files: 30_000 });
  expect(() => parseActions(Buffer.from(lines.with(29_000, '{').join('\n')))).toThrow(
    'line 29001 is cut short',
  );

  const path = table.commitPath(2);
  writeFileSync(path, Buffer.alloc(LIMITS.lineLength + 1, ' '));
  writeFileSync(join(table.path, '_delta_log', `${padded(1)}.crc`), '['.repeat(5000));
  await expect(table.call('table.info')).rejects.toMatchObject({
    data: { code: 'unsupported', path },
  });
  expect(
    await table.call('files.page', { at: '1', show: 'all', offset: 0, limit: 1 }),
  ).toMatchObject({ total: 30_000 });
});

test.each(['/', '/lake/t', '/lake/./t/', 's3://bucket', 'C:/'])(
  'a plain path under %s resolves as any other',
  (root) => {
    for (const path of ['a', 'p=1/a b.parquet', '.a', 'a/../b', 'a//b', 'a/', 'a..b/c.'])
      expect(resolvePath(root, path)).toBe(joinLocation(root, path));
  },
);

test('calls in bursts keep their order, on a disk that is slow or fails', async () => {
  const quick = (item) => {
    if (item === 3) throw new Error('Refused');
    if (item === 5) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15);
    return item % 7 === 0 ? undefined : item;
  };
  expect(await inBursts(range(500), quick, async (item) => item)).toEqual(range(500));
  await expect(inBursts([3], quick, () => Promise.reject(new Error('Worded')))).rejects.toThrow(
    'Worded',
  );
});
