import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import {
  cut,
  deltaHistory,
  doctorFor,
  filledDelta,
  keepLines,
  lose,
  range,
} from '../../support/damage';
import { actionsOf, column, metadata, parquetFile, withVector } from '../../support/delta-log';

const fileName = (stem = 'part') => `region=eu/${stem}-00000-${randomUUID()}-c000.parquet`;

/** A table of (id, region, amount), with commits as a writer without metrics makes them. */
async function ledger(configuration = {}) {
  const table = await deltaHistory(configuration);
  table.commit(1, metadata(table, { fields: (all) => [...all, column('amount', 'long')] }));
  let version = 1;
  const file = async (ids, amount = 'id * 7', stem?) => {
    const sql = `SELECT id, ${amount} AS amount FROM (SELECT unnest([${ids.join()}])::BIGINT AS id)`;
    const { add } = await parquetFile(table, fileName(stem), sql);
    return { ...add, partitionValues: { region: 'eu' }, stats: `{"numRecords":${ids.length}}` };
  };
  const commit = (adds, removes = [], ...others) => {
    const files = [...adds.map((add) => ({ add })), ...removes.map((remove) => ({ remove }))];
    table.commit(++version, ...others, ...files);
    return table.commitPath(version);
  };
  const load = async (ids, ...others) => {
    const add = await file(ids);
    return { add, path: commit([add], [], ...others) };
  };
  return { ...table, file, commit, load, doctor: doctorFor(table.path) };
}

/** The table's rows under each history, by its name. */
async function histories({ doctor }) {
  const [{ choice, repairs }] = await doctor.damage();
  expect(repairs).toEqual([]);
  return Object.fromEntries(choice.histories.map(({ name, rows }) => [name, rows]));
}

test('an append that shares a row with an older file is a choice', async () => {
  const table = await ledger();
  await table.load(range(0, 1000));
  cut((await table.load(range(999, 1999))).path, 0);
  expect(await histories(table)).toEqual({ 'append-3': 2000, 'rewrite-3': 1000 });
  const { repair } = await table.doctor.plan({
    kind: 'repair',
    accept: 'lossy',
    choose: ['rewrite-3'],
  });
  expect(repair).toMatchObject({ grade: 'lossy', losses: [{ rows: 999 }] });
  await table.doctor.repair('inferred', { choose: ['append-3'] });
  expect(await table.doctor.ids()).toHaveLength(2000);
});

test.each([
  ['an update of all the rows of a file', range(0, 5), 'id + 100', 10, 5],
  ['a delete', range(0, 3), 'id * 7', 8, 3],
])('%s could also have been an append', async (_, ids, amount, appended, rewritten) => {
  const table = await ledger();
  const { add } = await table.load(range(0, 5));
  cut(table.commit([await table.file(ids, amount)], [add]), 0);
  expect(await histories(table)).toEqual({ 'append-3': appended, 'rewrite-3': rewritten });
});

test.each(['rebuilt', 'recovered'])(
  'a commit that an earlier repair %s does not hide the files of the next',
  async (how) => {
    const table = await ledger();
    const start = Date.now() / 1000 - 1000;
    const stamp = (path, second) => utimesSync(path, start + second, start + second);
    const first = await table.load(range(100, 105));
    const second = await table.load(range(0, 5));
    const output = await table.file(range(0, 3));
    const third = table.commit([output], [second.add]);
    const original = readFileSync(second.path);
    [second.path, third].forEach((path) => cut(path, 0));
    [
      table.commitPath(0),
      table.commitPath(1),
      table.fileOf(first.add),
      first.path,
      table.fileOf(second.add),
      second.path,
      table.fileOf(output),
      third,
    ].forEach(stamp);
    if (how === 'recovered') writeFileSync(second.path, original);
    else {
      const plan = await table.doctor.plan({ kind: 'repair', accept: 'inferred' });
      await table.doctor.call('plan.apply', { plan });
    }
    expect(await histories(table)).toEqual({ 'append-4': 13, 'rewrite-4': 8 });
  },
);

test('a merge that keeps every key is rebuilt, and gives up no row', async () => {
  const table = await ledger();
  const { add } = await table.load(range(0, 30));
  cut(table.commit([await table.file(range(0, 31), 'if(id = 4, -1, id * 7)')], [add]), 0);
  expect((await table.doctor.repair('inferred')).repair.losses).toEqual([]);
  expect(await table.doctor.ids()).toEqual(range(0, 31));
});

test('a later rewrite shows what a lost one replaced, though its own file is gone', async () => {
  const table = await ledger();
  const { add } = await table.load(range(0, 5));
  const updated = await table.file(range(0, 5), 'if(id = 4, -1, id * 7)');
  const path = table.commit([updated], [add]);
  table.commit([await table.file(range(0, 6), 'if(id = 4, -1, id * 7)')], [updated]);
  [path, table.fileOf(updated)].forEach(lose);
  await table.doctor.repair('inferred');
  expect(await table.doctor.ids()).toEqual(range(0, 6));
});

test('change files among the data files are no orphans, and show what a lost commit did', async () => {
  const table = await ledger({ 'delta.enableChangeDataFeed': 'true' });
  const { add } = await table.load(range(0, 5));
  const cdc = { ...(await table.file([3, 4], 'id * 7', 'cdc')), dataChange: false };
  const path = table.commit([await table.file(range(0, 3))], [add], { cdc });
  expect((await table.doctor.diagnose()).findings).toEqual([]);
  cut(path, 0);
  await table.doctor.repair('inferred');
  expect(await table.doctor.ids()).toEqual(range(0, 3));
  expect(actionsOf(table, 3, 'cdc')).toMatchObject([{ path: cdc.path }]);
});

test.each([
  ['has new values for older keys, it is a choice', [1], ['append-3', 'undo-3']],
  ['has only new keys, it is an append', [9], undefined],
])('where a lost commit may have written a vector, and %s', async (_, ids, names) => {
  const table = await ledger({ 'delta.enableDeletionVectors': 'true' });
  const { add } = await table.load(range(0, 5));
  const marked = await withVector(table, add, `deletion_vector_${randomUUID()}.bin`, [1]);
  cut(table.commit([marked, await table.file(ids, '-id')], [add]), 0);
  const [{ choice }] = await table.doctor.damage();
  expect(choice?.histories.map(({ name }) => name)).toEqual(names);
});

test("a stream's lost batch gets its marker, unless others write too", async () => {
  const table = await ledger();
  const batch = (version) => table.load([version], { txn: { appId: 'stream', version } });
  await batch(0);
  await batch(1);
  cut((await batch(2)).path, 0);
  await table.doctor.repair('inferred');
  expect(actionsOf(table, 4, 'txn')).toEqual([{ appId: 'stream', version: 2 }]);
  await table.load([50]);
  cut((await batch(3)).path, 0);
  expect(Object.keys(await histories(table))).toEqual(['append-6-stream1', 'append-6']);
});

test("another job's lost commit does not take a stream's next marker", async () => {
  const table = await ledger();
  const batch = (version) =>
    table.load(
      range(10 * version, 10 * version + 5),
      { commitInfo: { operation: 'STREAMING UPDATE' } },
      { txn: { appId: 'stream', version } },
    );
  await batch(0);
  const { add } = await batch(1);
  const updated = await table.file(range(10, 15), 'if(id = 14, -1, id * 7)');
  const path = table.commit([updated], [add], { commitInfo: { operation: 'UPDATE' } });
  writeFileSync(path, readFileSync(path, 'utf8').split('"add"')[0]);
  const { repair } = await table.doctor.plan({ kind: 'repair', accept: 'inferred' });
  expect(JSON.stringify(repair)).not.toContain('stream');
  cut(path, 0);
  expect(await histories(table)).toEqual({ 'rewrite-4-stream1': 10, 'rewrite-4': 10 });
  await table.doctor.repair('inferred', { choose: ['rewrite-4'] });
  expect(actionsOf(table, 4, 'txn')).toEqual([]);
});

test.each([
  ['the same rows', 2, [20, 21], [0, 10, 20, 21]],
  ['the next batch', 3, [30, 31], [0, 10, 20, 21, 30, 31]],
  ['other rows, so the lost commit was not its own', 2, [30, 31], [0, 10, 20, 21, 30, 31]],
])('before the repair of an empty commit, a stream sends %s', async (_, next, ids, all) => {
  const table = await ledger();
  const batch = (version, rows) => table.load(rows, { txn: { appId: 'stream', version } });
  await batch(0, [0]);
  await batch(1, [10]);
  cut((await batch(2, [20, 21])).path, 0);
  await batch(next, ids);
  await table.doctor.repair('inferred');
  expect(await table.doctor.ids()).toEqual(all);
});

test('a rewrite whose input nothing identifies is not doubled on a guess', async () => {
  const table = await ledger();
  const loads = [];
  for (const id of range(0, 6)) loads.push(await table.load([id, id]));
  const operationMetrics = { numAddedFiles: '1', numRemovedFiles: '1' };
  const info = { commitInfo: { operation: 'UPDATE', operationMetrics } };
  keepLines(table.commit([await table.file([3, 3], '-1')], [loads[3].add], info), 1);
  expect(await histories(table)).toEqual({ 'rewrite-8': 14, 'undo-8': 12 });
});

test.each([
  ['gone', lose],
  ['empty', (file) => cut(file, 0)],
])('with its only file %s, a lost rewrite leaves what a lost append leaves', async (_, harm) => {
  const outcomes = [];
  for (const isRewrite of [false, true]) {
    const table = await ledger();
    const { add } = await table.load(range(0, 5));
    const written = await table.file(isRewrite ? range(0, 3) : range(5, 8));
    cut(table.commit([written], isRewrite ? [add] : []), 0);
    harm(table.fileOf(written));
    const evidence = readdirSync(table.path, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => `${name} ${readFileSync(join(parentPath, name), 'latin1')}`)
      .map((text) => text.replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|1\d{12}/g, ''))
      .sort();
    const { repair, risks } = await table.doctor.repair('lossy');
    expect(repair.losses).toMatchObject([{ rows: null }]);
    expect(risks.map(({ code }) => code)).toEqual(
      expect.arrayContaining(['adds-lost', 'deletes-lost']),
    );
    expect(await table.doctor.ids()).toEqual(range(0, 5));
    outcomes.push(evidence);
  }
  expect(outcomes[1]).toEqual(outcomes[0]);
});

test("a crashed job's file in the same period is a choice", async () => {
  const table = await ledger();
  await table.load([0]);
  await table.file([70, 71]);
  cut((await table.load([1])).path, 0);
  expect(await histories(table)).toEqual({
    'append-3-all': 4,
    'append-3-job1': 3,
    'append-3-job2': 2,
  });
});

test('the metrics in a torn first line tell the files apart', async () => {
  const table = await ledger();
  await table.load([0]);
  await table.file([70, 71]);
  const operationMetrics = { numFiles: '1', numOutputRows: '1', numOutputBytes: '400' };
  const { path } = await table.load([1], { commitInfo: { operation: 'WRITE', operationMetrics } });
  writeFileSync(path, readFileSync(path, 'utf8').split('Bytes')[0]);
  await table.doctor.repair('inferred');
  expect(await table.doctor.ids()).toEqual([0, 1]);
});

test.each([
  ['torn', (file) => cut(file, 0.5)],
  [
    'gone, but for its checksum',
    (file) => copyFileSync(file, file.replace(/[^/]*$/, '.$&.crc')) ?? lose(file),
  ],
  ['gone, but for its folder', (file) => mkdirSync(join(dirname(lose(file)), '../region=us'))],
])('a lost commit is lossy if one of its files is %s', async (_, harm) => {
  const table = await ledger();
  await table.load([0]);
  const files = [await table.file([1]), await table.file([2])];
  const path = table.commit(files);
  harm(table.fileOf(files[1]));
  cut(path, 0);
  expect((await table.doctor.repair('lossy')).repair.losses).toMatchObject([{ rows: null }]);
  expect(await table.doctor.ids()).toEqual([0, 1]);
});

test('metrics give the true count of the rows that are missing', async () => {
  const table = await filledDelta();
  keepLines(table.commitPath(4), 1);
  lose(table.files[3]);
  expect((await table.doctor.repair('lossy')).repair.losses).toMatchObject([{ rows: 3 }]);
});

test('a delete whose output is gone can be kept or taken back', async () => {
  const table = await filledDelta();
  lose(await table.rewrite('DELETE', (await table.live()).slice(0, 4), 'id <> 4'));
  keepLines(table.commitPath(5), 1);
  expect(await histories(table)).toEqual({ 'rewrite-5': 0, 'undo-5': 12 });
});

test('an older file is not adopted because it is the only one', async () => {
  const table = await ledger();
  const crashed = table.fileOf(await table.file([70]));
  const hourAgo = new Date(statSync(crashed).mtimeMs - 3_600_000);
  utimesSync(crashed, hourAgo, hourAgo);
  const { add } = await table.load([0]);
  cut(table.commit([], [add]), 0);
  expect((await table.doctor.repair('lossy')).repair.adopted).toEqual([]);
});

test('with no base left, the hint does not lead to salvage', async () => {
  const table = await filledDelta();
  cut(await table.checkpoint(), 0.5);
  range(0, 4).map(table.commitPath).forEach(lose);
  const [{ hint }] = await table.doctor.damage();
  expect(hint).toMatch(/no version can be read or salvaged.*backup.*convert/);
});
