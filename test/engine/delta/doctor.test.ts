import { copyFileSync, cpSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import {
  backUp,
  cut,
  deltaHistory,
  filledDelta,
  keepLines,
  lose,
  doctorFor,
  range,
} from '../../support/damage';
import {
  checkpointFile,
  column,
  metadata,
  padded,
  parquetFile,
  stateAt,
} from '../../support/delta-log';
import { fingerprint, tempFolder } from '../../support/lake';

const ALL = range(0, 12);
const without = (...ids) => ALL.filter((id) => !ids.includes(id));
const VECTORS = { 'delta.enableDeletionVectors': 'true' };
const codesOf = (items) => items.map(({ code }) => code);

async function expectDamage({ doctor }, code, path, options?) {
  const damage = await doctor.damage(options);
  expect(damage.map((found) => [found.code, basename(found.path)])).toEqual([
    [code, basename(path)],
  ]);
  return damage[0];
}

/** A file of a job that never committed, written at `time`. */
async function crashedJob(table, ids, time = new Date()) {
  const name = `region=eu/crashed-${ids[0]}.parquet`;
  await parquetFile(table, name, `SELECT unnest([${ids.join()}])::BIGINT AS id`);
  utimesSync(join(table.path, name), time, time);
}

test('a healthy table has its checks listed, and looking changes nothing', async () => {
  const table = await filledDelta();
  await crashedJob(table, [70]);
  const before = fingerprint(table.path);
  const { health, findings, checks } = await table.doctor.diagnose();
  expect([health, codesOf(findings)]).toEqual(['advice', ['orphan-files']]);
  expect(checks.filter(({ outcome }) => outcome !== 'passed').map(({ id }) => id)).toEqual([
    'data-decodes',
  ]);
  await expect(table.plan({ kind: 'repair', accept: 'lossy' })).rejects.toMatchObject({
    code: 'nothing-to-change',
  });
  expect(fingerprint(table.path)).toEqual(before);
});

describe('a lost commit', () => {
  test.each([
    ['commit-missing', 1, lose],
    ['commit-empty', 2, (path) => cut(path, 0)],
    ['commit-torn', 4, (path) => cut(path, 0.9)],
    ['commit-short', 3, (path) => keepLines(path, 1)],
  ])(
    '%s fails reads by name, and is rebuilt without the files of crashed jobs',
    async (code, version, harm) => {
      const table = await filledDelta();
      await crashedJob(table, [70], new Date(Date.now() - 3_600_000));
      await crashedJob(table, [80], new Date(Date.now() + 3_600_000));
      const path = harm(table.commitPath(version));
      await expect(table.doctor.ids()).rejects.toThrow(basename(path));
      expect(await expectDamage(table, code, path)).toMatchObject({
        rows: 3,
        versions: { from: String(version), to: '4' },
      });
      await expect(table.plan({ kind: 'repair', accept: 'lossless' })).rejects.toThrow('inferred');
      const { repair } = await table.doctor.repair('inferred');
      expect(repair.adopted.map((file) => basename(file.path))).toEqual([
        basename(table.files[version - 1]),
      ]);
      expect(await table.doctor.ids()).toEqual(ALL);
    },
  );

  test("its own metrics tell its files from a crashed job's", async () => {
    const table = await filledDelta();
    await crashedJob(table, [70, 71]);
    await table.add([12]);
    keepLines(table.commitPath(5), 1);
    await table.doctor.repair('inferred');
    expect(await table.doctor.ids()).toEqual(range(0, 13));
  });

  test('a first attempt that a retry repeated is not adopted too', async () => {
    const table = await filledDelta();
    await crashedJob(table, [12, 13]);
    await table.add([12, 13]);
    cut(table.commitPath(5), 0);
    await table.doctor.repair('inferred');
    expect(await table.doctor.ids()).toEqual(range(0, 14));
  });

  test("a file that is not named as a writer's is left out", async () => {
    const table = await filledDelta();
    await crashedJob(table, [70]);
    await table.add([12]);
    lose(table.commitPath(4));
    cut(table.commitPath(5), 0);
    await table.doctor.repair('inferred');
    expect(await table.doctor.ids()).toEqual(range(0, 13));
  });

  test('is lossy if its only file is torn or gone', async () => {
    const table = await filledDelta();
    const { mtime } = statSync(table.files[1]);
    lose(table.commitPath(2));
    utimesSync(cut(table.files[1], 0.5), mtime, mtime);
    utimesSync(table.commitPath(1), new Date(mtime.getTime() - 1), new Date(mtime.getTime() - 1));
    const { repair } = await table.plan({ kind: 'repair', accept: 'lossy' });
    expect(repair.grade).toBe('lossy');
    expect(repair.losses.map(({ path }) => basename(path))).toEqual([basename(table.files[1])]);
    lose(table.files[1]);
    expect(codesOf((await table.doctor.repair('lossy')).risks)).toContain('adds-lost');
  });

  test('a load that a second lost commit compacted is in the table once', async () => {
    const table = await filledDelta();
    await table.add([12, 13]);
    await table.compact();
    await table.add([20]);
    for (const version of [5, 6]) lose(table.commitPath(version));
    const plan = await table.doctor.plan({ kind: 'repair', accept: 'lossy' });
    await table.doctor.call('plan.apply', { plan });
    expect(await table.doctor.ids()).toEqual([...range(0, 14), 20]);
  });

  test("a delete's count of rows tells which file it removed", async () => {
    const table = await filledDelta();
    await table.add([12, 13]);
    const operationMetrics = { numAddedFiles: '0', numRemovedFiles: '1', numDeletedRows: '2' };
    table.commit(6, { commitInfo: { operation: 'DELETE', operationMetrics } });
    await table.doctor.repair('inferred');
    expect(await table.doctor.ids()).toEqual(ALL);
  });

  test('is rebuilt in a copy, whose file times say nothing', async () => {
    const table = await filledDelta();
    lose(table.commitPath(2));
    const copy = join(tempFolder(), 'copy');
    cpSync(table.path, copy, { recursive: true });
    await doctorFor(copy).repair('inferred');
    expect(await doctorFor(copy).ids()).toEqual(ALL);
  });

  test('a compaction is recognised by its rows, which are not doubled', async () => {
    const table = await filledDelta();
    await table.compact();
    await table.add([12]);
    lose(table.commitPath(5));
    expect(codesOf((await table.doctor.repair('inferred')).risks)).toContain('taken-for-rewrite');
    expect(await table.doctor.ids()).toEqual([...ALL, 12]);
    expect(table.actions(5).filter(({ add }) => add)).toMatchObject([
      { add: { dataChange: false } },
    ]);
  });

  test('one that left no file says that deleted rows come back', async () => {
    const table = await filledDelta();
    await table.write({ deleteWhere: 'true' });
    cut(table.commitPath(5), 0);
    expect(codesOf((await table.doctor.repair('lossy')).risks)).toContain('deletes-lost');
    expect(await table.doctor.ids()).toEqual(ALL);
  });

  test('a delete by vector, which a checksum cannot show, says that its rows come back', async () => {
    const table = await filledDelta(VECTORS);
    await table.deleteByVector((await table.live())[0], [1]);
    await table.checksum();
    cut(table.commitPath(5), 0);
    expect(codesOf((await table.doctor.repair('inferred')).risks)).toContain('deletes-lost');
    expect(await table.doctor.ids()).toEqual(ALL);
  });

  test('a vector whose remove was cut off still ends the old entry', async () => {
    const table = await filledDelta(VECTORS);
    await table.deleteByVector((await table.live())[0], [1]);
    await expectDamage(table, 'commit-short', keepLines(table.commitPath(5), 2));
    await table.doctor.repair('inferred');
    expect(await table.doctor.ids()).toEqual(without(1));
  });

  test('a cut that only took a vector is not excused by a checksum that still adds up', async () => {
    const table = await filledDelta(VECTORS);
    await table.deleteByVector((await table.live())[0], [1]);
    await table.checksum({ allFiles: await table.live() });
    const path = keepLines(table.commitPath(5), 1);
    await expect(table.doctor.ids()).rejects.toThrow(basename(path));
    await table.doctor.repair();
    expect(await table.doctor.ids()).toEqual(without(1));
  });

  test('a rewrite whose output is gone too is taken back whole', async () => {
    const table = await filledDelta();
    lose(await table.compact());
    keepLines(table.commitPath(5), 1);
    expect(codesOf((await table.doctor.repair('inferred')).risks)).toContain('commit-undone');
    expect(await table.doctor.ids()).toEqual(ALL);
  });

  test('several in a row, with a later remove of their files, and a lost data file besides', async () => {
    const table = await filledDelta();
    await table.rewrite('DELETE', (await table.live()).slice(1, 2), 'id <> 4');
    [table.commitPath(2), table.commitPath(3), table.files[3]].forEach(lose);
    expect(codesOf(await table.doctor.damage())).toEqual([
      'commit-missing',
      'commit-missing',
      'data-file-missing',
    ]);
    await table.doctor.repair('lossy');
    expect(await table.doctor.ids()).toEqual(without(4, 9, 10, 11));
  });

  test('the first gets its schema from the data files', async () => {
    const table = await filledDelta();
    lose(table.commitPath(0));
    expect(codesOf((await table.doctor.repair('lossy')).risks)).toContain('schema-guessed');
    expect(await table.doctor.cells({ where: 'id = 7' })).toEqual([['7', 'eu']]);
  });

  test('a log whose beginning is gone is never rebuilt from the folder', async () => {
    const table = await filledDelta();
    [0, 1, 2].map(table.commitPath).forEach(lose);
    expect(await expectDamage(table, 'commit-missing', table.commitPath(0))).toMatchObject({
      repairs: [],
    });
  });

  test('a checksum that lists the files makes it lossless', async () => {
    const table = await filledDelta();
    await table.write({ rows: [{ id: 50, region: 'eu' }], deleteWhere: 'true' });
    await table.checksum({ allFiles: await table.live() });
    await expectDamage(table, 'commit-missing', lose(table.commitPath(5)));
    await table.doctor.repair();
    expect(await table.doctor.ids()).toEqual([50]);
  });

  test('a checksum gives away removes that no metric counts', async () => {
    const table = await filledDelta();
    const [first] = await table.live();
    table.commit(
      5,
      { commitInfo: { operation: 'DELETE', txnId: 'five' } },
      { remove: { path: first.path } },
    );
    await table.checksum();
    keepLines(table.commitPath(5), 1);
    await expect(table.doctor.ids()).rejects.toThrow(basename(table.commitPath(5)));
    await expectDamage(table, 'commit-short', table.commitPath(5));
  });

  test('a pointer gives away a lost tail, whose number is not reused', async () => {
    const table = await filledDelta();
    [await table.checkpoint(), table.commitPath(4)].forEach(lose);
    await expect(table.plan({ kind: 'restore', to: '1' })).rejects.toThrow(
      basename(table.commitPath(4)),
    );
    await table.doctor.repair('inferred');
    expect(await table.doctor.ids()).toEqual(ALL);
  });

  test("comes back exactly from a backup or a temporary file, and not from another table's", async () => {
    const [table, other] = [await filledDelta(), await filledDelta()];
    const [backup, path] = [backUp(table.path), table.commitPath(2)];
    const original = readFileSync(path);
    lose(path);
    expect((await table.doctor.damage({ backup: other.path }))[0].repairs[0].grade).toBe(
      'inferred',
    );
    await table.doctor.repair('lossless', { backup });
    copyFileSync(path, table.inLog(`.${basename(path)}.1234.tmp`));
    cut(path, 0.5);
    await table.doctor.repair();
    expect(readFileSync(path)).toEqual(original);
  });

  test('behind a good checkpoint it is only advice', async () => {
    const table = await filledDelta();
    await table.checkpoint();
    lose(table.commitPath(2));
    const { findings } = await table.doctor.diagnose();
    expect(findings).toMatchObject([{ code: 'history-lost', severity: 'advice', repairs: [] }]);
  });
});

describe('checkpoints', () => {
  const part = (index) => `${padded(4)}.checkpoint.${padded(index, 10)}.${padded(2, 10)}.parquet`;
  const point = (table, pointer) =>
    writeFileSync(table.inLog('_last_checkpoint'), JSON.stringify(pointer));

  test.each([
    ['checkpoint-corrupt', async (table) => cut(await table.checkpoint(), 0.5)],
    [
      'checkpoint-short',
      (table) => checkpointFile(table, `${padded(4)}.checkpoint.parquet`, stateAt(table, 3)),
    ],
    [
      'checkpoint-incomplete',
      async (table) => {
        await checkpointFile(table, part(1), stateAt(table, 2));
        point(table, { version: 4, size: 6, parts: 2 });
        return part(2);
      },
    ],
    [
      'sidecar-damaged',
      async (table) => {
        const sidecar = await checkpointFile(
          table,
          '_sidecars/a.parquet',
          stateAt(table, 4).slice(2),
        );
        await checkpointFile(table, `${padded(4)}.checkpoint.80a083e8.parquet`, [
          ...stateAt(table, 0),
          { sidecar: { path: 'a.parquet' } },
        ]);
        return cut(sidecar, 0.5);
      },
    ],
  ])('%s is rebuilt, so that the commits before it can go', async (code, harm) => {
    const table = await filledDelta();
    await expectDamage(table, code, await harm(table));
    await table.doctor.repair();
    range(0, 4).map(table.commitPath).forEach(lose);
    expect(await doctorFor(table.path).ids()).toEqual(ALL);
  });

  test.each([
    ['torn', (table) => cut(table.inLog('_last_checkpoint'), 0.5)],
    ['naming a missing one', (table) => point(table, { version: 2, size: 4 })],
    ['beyond the log', (table) => point(table, { version: 9999, size: 4 })],
    ['with a wrong count', (table) => point(table, { version: 4, size: 6, numOfAddFiles: 9 })],
  ])('a pointer that is %s is rewritten', async (_, harm) => {
    const table = await filledDelta();
    await table.checkpoint();
    harm(table);
    await expectDamage(table, 'last-checkpoint-invalid', '_last_checkpoint');
    await table.doctor.repair();
    expect(JSON.parse(readFileSync(table.inLog('_last_checkpoint'), 'utf8'))).toEqual({
      version: 4,
      size: 6,
      numOfAddFiles: 4,
    });
  });

  test.each([
    ['checkpoint-corrupt', (path) => cut(path, 0.5)],
    ['checkpoint-incomplete', lose],
  ])('the only base is never set aside, and comes from a backup: %s', async (code, harm) => {
    const table = await filledDelta();
    const checkpoint = await table.checkpoint();
    range(0, 4).map(table.commitPath).forEach(lose);
    const backup = backUp(table.path);
    expect(await expectDamage(table, code, harm(checkpoint))).toMatchObject({ repairs: [] });
    await table.doctor.repair('lossless', { backup });
    expect(await table.doctor.ids()).toEqual(ALL);
  });

  test('a short one that is the only base adopts the files that make up its count', async () => {
    const table = await filledDelta();
    const actions = stateAt(table, 4).toSpliced(2, 1);
    await checkpointFile(table, basename(await table.checkpoint()), actions);
    range(0, 4).map(table.commitPath).forEach(lose);
    await table.doctor.repair('inferred');
    expect(await table.doctor.ids()).toEqual(ALL);
  });

  test("a stale checksum is set aside, with Hadoop's checksum of it", async () => {
    const table = await filledDelta();
    const path = await table.checksum({ txnId: 'another', numFiles: 9 });
    writeFileSync(join(dirname(path), `.${basename(path)}.crc`), 'crc');
    await expectDamage(table, 'checksum-stale', path);
    await table.doctor.repair();
    expect(fingerprint(dirname(path)).filter((line) => line.includes('.crc'))).toEqual([]);
  });
});

describe('the definition', () => {
  test('an invalid protocol is followed by a valid one', async () => {
    const table = await filledDelta();
    table.commit(5, {
      protocol: { minReaderVersion: 3, minWriterVersion: 2, readerFeatures: ['deletionVectors'] },
    });
    await expectDamage(table, 'protocol-invalid', table.commitPath(5));
    await table.doctor.repair();
    expect(table.actions(6)[1].protocol).toEqual({
      minReaderVersion: 3,
      minWriterVersion: 7,
      readerFeatures: ['deletionVectors'],
      writerFeatures: ['appendOnly', 'deletionVectors', 'invariants'],
    });
  });

  test('a repair and its undo follow the features that the mended protocol has', async () => {
    const table = await filledDelta();
    const writerFeatures = ['rowTracking', 'domainMetadata', 'inCommitTimestamp'];
    const [lost, resized] = await table.live();
    table.commit(
      5,
      { protocol: { minReaderVersion: 1, minWriterVersion: 6, writerFeatures } },
      metadata(table, { configuration: { 'delta.enableInCommitTimestamps': 'true' } }),
      { add: { ...resized, size: resized.size - 1 } },
    );
    lose(table.fileOf(lost));
    await table.doctor.repair('lossy', { advice: true });
    const repair = Object.assign({}, ...table.actions(6));
    expect(repair).toMatchObject({
      commitInfo: { readVersion: 5, inCommitTimestamp: expect.any(Number) },
      metaData: { configuration: { 'delta.inCommitTimestampEnablementVersion': '6' } },
      add: { size: resized.size, baseRowId: 0, defaultRowCommitVersion: 6 },
      domainMetadata: { configuration: '{"rowIdHighWaterMark":2}' },
    });
    const [{ id }] = (await table.doctor.diagnose()).repairs;
    await table.doctor.apply({ kind: 'undo-repair', id });
    const undo = Object.assign({}, ...table.actions(7));
    expect(undo.protocol).toEqual(table.actions(5)[0].protocol);
    expect(undo.metaData).toEqual(table.actions(5)[1].metaData);
  });

  test('columns that clash are renamed in place if they are mapped, and otherwise by salvage', async () => {
    const mapping = { 'delta.columnMapping.id': 3, 'delta.columnMapping.physicalName': 'c3' };
    const fields = (all) => [...all, column('ID', 'long', { metadata: mapping })];
    const names = async (view) => (await view.call('table.info')).columns.map(({ name }) => name);
    const mapped = await filledDelta({ 'delta.columnMapping.mode': 'name' });
    mapped.commit(5, metadata(mapped, { fields }));
    await expectDamage(mapped, 'columns-clash', mapped.commitPath(5));
    await mapped.doctor.repair('inferred');
    expect(await names(mapped.doctor)).toEqual(['id', 'region', 'ID_2']);

    const [plain, to] = [await filledDelta(), join(tempFolder(), 'copy')];
    plain.commit(5, metadata(plain, { fields }));
    await plain.apply({ kind: 'salvage', to });
    expect([await names(doctorFor(to)), await doctorFor(to).ids()]).toEqual([
      ['id', 'region', 'ID_2'],
      ALL,
    ]);
  });
});

describe('lost data', () => {
  test('a compaction is taken back through two generations, though the middle one is gone', async () => {
    const table = await filledDelta();
    const middle = await table.compact();
    await table.add([12]);
    await table.checkpoint();
    [middle, await table.compact()].forEach(lose);
    await table.doctor.repair();
    expect(await table.doctor.ids()).toEqual(range(0, 13));
  });

  test.each([
    ['an input is gone', (table) => lose(table.files[0])],
    [
      'rows have been deleted from it since',
      async (table) => table.deleteByVector((await table.live())[0], [0]),
    ],
  ])('it is not taken back where %s', async (_, change) => {
    const table = await filledDelta(VECTORS);
    const output = await table.compact();
    await change(table);
    expect((await expectDamage(table, 'data-file-missing', lose(output))).repairs[0].grade).toBe(
      'lossy',
    );
  });

  test('a lost vector never brings deleted rows back', async () => {
    const table = await filledDelta(VECTORS);
    const vector = await table.deleteByVector((await table.live())[0], [1]);
    await expectDamage(table, 'delete-file-missing', lose(vector));
    expect((await table.doctor.repair('lossy')).repair.losses).toMatchObject([{ rows: 2 }]);
    expect(await table.doctor.ids()).toEqual(range(3, 12));
  });

  test('an append-only table is offered no loss', async () => {
    const table = await filledDelta({ 'delta.appendOnly': 'true' });
    expect(await expectDamage(table, 'data-file-missing', lose(table.files[0]))).toMatchObject({
      repairs: [],
      hint: expect.stringContaining('append-only'),
    });
  });

  test('a deep check finds spoilt pages and wrong types', async () => {
    const table = await filledDelta();
    writeFileSync(table.files[0], readFileSync(table.files[0]).fill(0xff, 4, 40));
    const { add } = await parquetFile(table, 'region=eu/text.parquet', "SELECT 'x' AS id");
    table.commit(5, { add: { ...add, partitionValues: { region: 'eu' } } });
    expect(codesOf(await table.doctor.damage())).toEqual(['data-file-types']);
    expect(codesOf(await table.doctor.damage({ deep: true }))).toEqual([
      'data-file-torn',
      'data-file-types',
    ]);
    const { repair } = await table.doctor.plan({ kind: 'repair', accept: 'lossy', deep: true });
    expect(repair.losses.map(({ path }) => basename(path))).toEqual([basename(table.files[0])]);
  });

  test('a whole file of another size is damage, since delta-rs fails on it', async () => {
    const table = await filledDelta();
    table.commit(5, { add: { ...(await table.live())[0], size: 7000 } });
    expect((await table.doctor.diagnose()).findings).toMatchObject([
      { code: 'data-file-size', severity: 'damage' },
    ]);
    await table.doctor.repair('inferred');
    expect((await table.doctor.diagnose()).health).toBe('healthy');
  });

  test('small files and a long log are advice', async () => {
    const table = await deltaHistory();
    const file = await table.add([1]);
    const [add] = await table.live();
    for (const version of range(2, 103)) {
      copyFileSync(file, join(table.path, `${version}.parquet`));
      table.commit(version, { add: { ...add, path: `${version}.parquet` } });
    }
    const { health, findings } = await doctorFor(table.path).diagnose();
    expect([health, codesOf(findings)]).toEqual(['advice', ['log-long', 'small-files']]);
  });
});

test('a lost data file is marked from the version that added it', async () => {
  const table = await filledDelta();
  const { versions } = await expectDamage(table, 'data-file-missing', lose(table.files[1]));
  expect(versions).toEqual({ from: '2', to: '4' });
});

test('a compaction whose commit was cleaned up is inferred from its tombstones', async () => {
  const table = await filledDelta();
  const output = await table.compact();
  await table.add([12]);
  await table.checkpoint();
  for (const version of range(0, 6)) lose(table.commitPath(version));
  lose(output);
  const input = backUp(table.files[0]);
  lose(table.files[0]);
  expect((await table.doctor.damage())[0].repairs).toMatchObject([{ grade: 'lossy' }]);
  copyFileSync(input, table.files[0]);
  expect(codesOf((await table.doctor.repair('inferred')).risks)).toContain('taken-for-compaction');
  expect(await table.doctor.ids()).toEqual(range(0, 13));
});
