import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ageFolder, leaveFile } from '../../support/aged';
import { deltaTable, fingerprint, idRows } from '../../support/lake';
import { moment, wholeLake } from '../../support/whole-lake';

const listed = ({ tables, commits }) =>
  commits.map(({ table, commit }) => `${tables[table].name} ${commit.writer}`);

test('one timeline holds both formats, by writer and time', async () => {
  const lake = wholeLake();
  const [a, b] = [await lake.table('delta', 'a'), await lake.table('iceberg', 'b')];
  await a.load([2], 'nightly');
  const since = await moment();
  for (const [table, writer] of [
    [b, 'nightly'],
    [a, 'nightly-2'],
    [a, 'nightly'],
  ] as const) {
    await table.load([3], writer);
    await moment();
  }
  const until = await moment();
  await b.load([4], 'nightly');

  const found = await lake.timeline({ writer: 'nightly', since, until });
  expect(listed(found)).toEqual(['a nightly', 'b nightly']);
  expect(found).toMatchObject({ more: false, writers: ['nightly', 'nightly-2'] });
  const newest = await lake.timeline({ writer: 'night*' }, { limit: 3 });
  expect(listed(newest)).toEqual(['b nightly', 'a nightly', 'a nightly-2']);
  expect(newest.more).toBe(true);
  await expect(lake.timeline({ since: until, until: since })).rejects.toThrow('ends before');
});

test("a job is found by its run's id and by its stream's, past the first pages", async () => {
  const lake = wholeLake();
  const table = await deltaTable({}, { path: join(lake.path, 'a') });
  const job = { jobName: 'etl', jobRunId: 77 };
  table.commit(1, { commitInfo: { operation: 'WRITE', job, userName: 'ann' } });
  table.commit(2, { commitInfo: { operation: 'WRITE' } }, { txn: { appId: 'cdc', version: 1 } });
  for (let version = 3; version < 60; version++) table.commit(version, { commitInfo: {} });
  const versionsBy = async (writer) =>
    (await lake.timeline({ writer })).commits.map(({ commit }) => commit.version);
  expect([await versionsBy('77'), await versionsBy('cdc')]).toEqual([['1'], ['2']]);
  expect(await versionsBy('ann')).toEqual(['1']);
});

test.each(['delta', 'iceberg'])('%s: live, historical and reclaimable bytes', async (format) => {
  const lake = wholeLake();
  const table = await lake.table(format, 'a');
  const root = table.address.table;
  const liveFile = async () =>
    join(
      root,
      (await table.call('files.page', { show: 'all', offset: 0, limit: 1 })).files[0].path,
    );
  const old = await liveFile();
  expect(await table.call('lake.storageUse')).toEqual({
    historical: 0,
    reclaimable: 0,
    refusal: null,
  });
  await table.write({ rows: idRows([2, 3]), deleteWhere: "region = 'eu'", writer: 'nightly' });
  expect(await table.call('lake.tableSummary')).toMatchObject({
    rows: 2,
    bytes: statSync(await liveFile()).size,
    lastWrite: { writer: 'nightly' },
  });

  const before = fingerprint(root);
  const { historical } = await table.call('lake.storageUse');
  expect(fingerprint(root)).toEqual(before);
  // An old Iceberg snapshot also has manifests of its own.
  if (format === 'delta') expect(historical).toBe(statSync(old).size);
  else expect(historical).toBeGreaterThan(statSync(old).size);

  leaveFile(old.replace(/[^/]+$/, 'part-00000-orphan.parquet'), 0, '12345');
  expect(await table.call('lake.storageUse')).toMatchObject({ historical, reclaimable: 0 });
});

test('what a vacuum would delete is reclaimable, and no longer historical', async () => {
  const lake = wholeLake();
  const table = await deltaTable({}, { path: join(lake.path, 'a') });
  await table.append(idRows([1]));
  const { add } = table.actions(1).find((action) => action.add);
  table.commit(2, { remove: { path: add.path, deletionTimestamp: 1, dataChange: true } });
  ageFolder(table.path, 30);
  expect(await table.call('lake.storageUse')).toEqual({
    historical: 0,
    reclaimable: add.size,
    refusal: null,
  });
});
