import { readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  actionsOf,
  checkpointFile,
  features,
  metadata,
  padded,
  remove,
  stateAt,
} from '../../support/delta-log';
import { deltaTable, idRows } from '../../support/lake';

/** Version n holds the ids 1 to n. */
async function threeAppends(definition = {}) {
  const table = await deltaTable(definition);
  for (const id of [1, 2, 3]) await table.append(idRows([id]));
  return table;
}

const logPath = (table, name) => join(table.path, '_delta_log', name);
const checkpointAt = (table, version, actions = stateAt(table, version)) =>
  checkpointFile(table, `${padded(version)}.checkpoint.parquet`, actions);
const cleanUp = (table, versions) =>
  versions.forEach((version) => rmSync(table.commitPath(version)));

describe('checkpoints', () => {
  test('a later remove hides a checkpointed file, however it spells the path', async () => {
    const table = await threeAppends();
    await checkpointAt(table, 3);
    const [add] = actionsOf(table, 2, 'add');
    cleanUp(table, [0, 1, 2]);
    table.commit(4, remove({ path: `file:${table.path}/${add.path.replaceAll('-', '%2D')}` }));
    expect(await table.ids()).toEqual([1, 3]);
    expect(await table.call('table.info')).toMatchObject({ files: 2, rows: 2 });
    await expect(table.ids({ at: '2' })).rejects.toThrow(/before version 3 has been cleaned up/);
  });

  test('an incomplete multi-part checkpoint is ignored', async () => {
    const table = await threeAppends();
    await checkpointFile(
      table,
      `${padded(3)}.checkpoint.${padded(1, 10)}.${padded(2, 10)}.parquet`,
      stateAt(table, 1),
    );
    expect(await table.ids()).toEqual([1, 2, 3]);
  });

  test.each([0, 40])(
    'one cut to %i bytes gives way to the commits, and is named when they are gone',
    async (size) => {
      const table = await threeAppends();
      const path = await checkpointAt(table, 2);
      truncateSync(path, size);
      expect(await table.ids()).toEqual([1, 2, 3]);
      cleanUp(table, [0]);
      await expect(table.ids()).rejects.toMatchObject({ data: { code: 'broken-table', path } });
    },
  );

  test('one with fewer files than _last_checkpoint records is not believed', async () => {
    const table = await threeAppends();
    await checkpointAt(table, 3, stateAt(table, 2));
    writeFileSync(logPath(table, '_last_checkpoint'), '{"version":3,"size":5,"numOfAddFiles":3}');
    expect(await table.ids()).toEqual([1, 2, 3]);
  });

  test('a missing sidecar is an error, never an empty table', async () => {
    const table = await threeAppends();
    const sidecar = await checkpointFile(
      table,
      '_sidecars/a.parquet',
      stateAt(table, 3).filter(({ add }) => add),
    );
    await checkpointAt(table, 3, [...stateAt(table, 0), { sidecar: { path: 'a.parquet' } }]);
    cleanUp(table, [0, 1, 2]);
    expect(await table.ids()).toEqual([1, 2, 3]);
    rmSync(sidecar);
    await expect(table.ids()).rejects.toMatchObject({
      data: { code: 'broken-table', path: sidecar },
    });
  });

  test('struct statistics skip files, and come back as JSON in a restore', async () => {
    const table = await threeAppends();
    const asStruct = ({ add, ...other }) =>
      add ? { add: { ...add, stats: null, stats_parsed: JSON.parse(add.stats) } } : other;
    await checkpointAt(table, 3, stateAt(table, 3).map(asStruct));
    const page = await table.call('files.page', {
      where: 'id = 2',
      show: 'kept',
      offset: 0,
      limit: 9,
    });
    expect([page.kept.files, page.skipped.files]).toEqual([1, 2]);
    await table.write({ deleteWhere: 'true' });
    await table.apply({ kind: 'restore', to: '3' });
    const [add] = actionsOf(table, 5, 'add');
    expect(Object.keys(add).sort()).toEqual([
      'dataChange',
      'modificationTime',
      'partitionValues',
      'path',
      'size',
      'stats',
    ]);
    expect(JSON.parse(add.stats)).toMatchObject({
      numRecords: 1,
      minValues: { id: 1 },
      maxValues: { id: 1 },
    });
  });
});

test('a log compaction stands in for its commits, and they for a torn one', async () => {
  const table = await threeAppends();
  const compaction = logPath(table, `${padded(1)}.${padded(2)}.compacted.json`);
  writeFileSync(compaction, '{"add":');
  expect(await table.ids()).toEqual([1, 2, 3]);
  writeFileSync(
    compaction,
    readFileSync(table.commitPath(1), 'utf8') + readFileSync(table.commitPath(2), 'utf8'),
  );
  cleanUp(table, [1, 2]);
  expect(await table.ids()).toEqual([1, 2, 3]);
});

describe('a broken log', () => {
  test.each([
    ['is empty', (path) => truncateSync(path, 0)],
    ['is cut short', (path) => truncateSync(path, 30)],
    ['is missing', (path) => rmSync(path)],
    ['has no valid size', (path) => writeFileSync(path, '{"add":{"path":"a"}}')],
  ])('opens up to a commit that %s, and names it', async (reason, damage) => {
    const table = await threeAppends();
    const path = table.commitPath(2);
    damage(path);
    await expect(table.call('table.info')).rejects.toThrow(reason);
    expect(await table.call('table.status')).toMatchObject({ version: '1', damage: { path } });
    expect(await table.ids({ at: '1' })).toEqual([1]);
    const { commits } = await table.call('history.page', { limit: 9 });
    expect(
      commits.map((commit) => [commit.version, commit.damage?.path, commit.totals?.rows]),
    ).toEqual([
      ['3', undefined, undefined],
      ['2', path, undefined],
      ['1', undefined, 1],
      ['0', undefined, 0],
    ]);
    await expect(table.plan({ kind: 'restore', to: '1' })).rejects.toMatchObject({
      code: 'broken-table',
    });
  });

  test('a checksum file gives away a lost newest commit', async () => {
    const table = await threeAppends();
    writeFileSync(logPath(table, `${padded(4)}.crc`), '{}');
    await expect(table.ids()).rejects.toThrow('commit 4 is missing');
  });
});

describe('features', () => {
  test('an unknown reader feature is refused by name', async () => {
    const table = await threeAppends();
    table.commit(4, features(['hovercraft']));
    await expect(table.ids()).rejects.toThrow('reader feature hovercraft');
    expect(await table.ids({ at: '3' })).toEqual([1, 2, 3]);
  });

  test.each([
    ['writer feature eels', () => features([], ['eels'])],
    [
      'UniForm',
      (table) =>
        metadata(table, { configuration: { 'delta.universalFormat.enabledFormats': 'iceberg' } }),
    ],
  ])('with %s the table reads, and refuses writes', async (cause, action) => {
    const table = await threeAppends();
    table.commit(4, action(table));
    expect(await table.ids()).toEqual([1, 2, 3]);
    expect((await table.call('table.info', { at: '1' })).refusals.restore.message).toContain(cause);
    await expect(table.plan({ kind: 'restore', to: '1' })).rejects.toThrow(cause);
    await expect(table.append(idRows([4]))).rejects.toThrow(cause);
  });

  test('a catalog-managed table is not read by its path', async () => {
    const table = await threeAppends();
    table.commit(4, features(['catalogManaged']));
    await expect(table.ids()).rejects.toThrow('catalogManaged');
  });
});

describe('time travel', () => {
  const versionAt = async (table, at) => (await table.call('table.info', { at })).version;
  const setTimes = (table, seconds) =>
    seconds.forEach((time, version) => utimesSync(table.commitPath(version), time, time));

  test('goes by file times, forced to increase', async () => {
    const table = await threeAppends();
    setTimes(table, [10, 30, 20, 40]);
    expect(await versionAt(table, '1970-01-01T00:00:29Z')).toBe('0');
    expect(await versionAt(table, '1970-01-01T00:00:30Z')).toBe('1');
    expect(await versionAt(table, '1970-01-01T01:00:30.001+01:00')).toBe('2');
    expect(await versionAt(table, '2000-01-01')).toBe('3');
    await expect(versionAt(table, '1970-01-01')).rejects.toThrow(
      'version 0, is from 1970-01-01T00:00:10.000Z',
    );
  });

  test('goes by in-commit timestamps from the version that enabled them', async () => {
    const table = await threeAppends();
    const configuration = {
      'delta.enableInCommitTimestamps': 'true',
      'delta.inCommitTimestampEnablementVersion': '4',
    };
    table.commit(
      4,
      { commitInfo: { inCommitTimestamp: 50_000 } },
      features([], ['inCommitTimestamp']),
      metadata(table, { configuration }),
    );
    setTimes(table, [10, 20, 30, 40, 999]);
    expect(await versionAt(table, '1970-01-01T00:00:49Z')).toBe('3');
    expect(await versionAt(table, '1970-01-01T00:00:50Z')).toBe('4');
  });

  test.each([
    ['9', 'the latest is 3'],
    ['-1', 'does not exist'],
    ['yesterday', 'neither a version nor a timestamp'],
  ])('refuses %s', async (at, cause) => {
    await expect(versionAt(await threeAppends(), at)).rejects.toThrow(cause);
  });
});
