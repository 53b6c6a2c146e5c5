import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { LakewrightError } from '../../../src-main/contract/errors';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import {
  backUp,
  contents,
  cut,
  deltaHistory,
  filledDelta,
  keepLines,
  lose,
  doctorFor,
  range,
} from '../../support/damage';
import { metadata } from '../../support/delta-log';
import { deltaTable, fingerprint, tempFolder } from '../../support/lake';
import { FAULT_STEP } from '../../support/sweep';
import { createTable, orders } from '../iceberg/tables';

const ALL = range(0, 12);
const LOSSY = { kind: 'repair', accept: 'lossy' };

/** Makes a method of the disk fail wherever `fails` says so. Gives what ends that. */
function failing(method, code, fails) {
  const real = LocalStorage.prototype[method];
  const spy = vi.spyOn(LocalStorage.prototype, method).mockImplementation(function (
    location,
    ...rest
  ) {
    if (!fails(location)) return real.call(this, location, ...rest);
    return Promise.reject(
      new LakewrightError(code, `Cannot reach ${location}.`, { path: location }),
    );
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

/** Its repair rebuilds a checkpoint, a pointer and a commit, and then commits a loss. */
async function battered() {
  const table = await filledDelta();
  cut(await table.checkpoint(), 0.5);
  await table.add([12]);
  cut(table.commitPath(5), 0.9);
  lose(table.files[0]);
  return table;
}

test.each(['access-denied', 'storage-failed'])(
  '%s is never taken for a missing file',
  async (code) => {
    const { doctor, files, commitPath } = await filledDelta();
    const restoreStorage = failing('stat', code, (location) => location === files[1]);
    const { health, findings, obstacles, checks } = await doctor.diagnose();
    expect([health, findings, obstacles.map(({ path }) => path)]).toEqual([
      'unchecked',
      [],
      [files[1]],
    ]);
    expect(checks.find(({ id }) => id === 'data-files').outcome).toBe('skipped');
    await expect(doctor.plan(LOSSY)).rejects.toMatchObject({ code });
    restoreStorage();
    failing('read', code, (location) => location === commitPath(2));
    await expect(doctor.plan(LOSSY)).rejects.toMatchObject({ code });
  },
);

test('with no version left to read, repair and salvage name the same way out', async () => {
  const { doctor, commitPath } = await filledDelta();
  for (const version of [0, 1, 2]) lose(commitPath(version));
  const wayOut = { data: { hint: expect.stringMatching(/--backup.*lakewright convert/) } };
  await expect(doctor.plan(LOSSY)).rejects.toMatchObject(wayOut);
  const to = join(tempFolder(), 'copy');
  await expect(doctor.plan({ kind: 'salvage', to })).rejects.toMatchObject(wayOut);
});

test('a salvage that meets a spoilt page names a way on, which works', async () => {
  const { doctor, files } = await filledDelta();
  writeFileSync(files[1], readFileSync(files[1]).fill(0xff, 4, 40));
  const salvage = (accept?) => ({ kind: 'salvage', to: join(tempFolder(), 'copy'), accept });
  await expect(doctor.apply(salvage())).rejects.toMatchObject({
    data: { hint: expect.stringContaining('--accept lossy') },
  });
  const lossy = salvage('lossy');
  await doctor.apply(lossy);
  expect(await doctorFor(lossy.to).ids()).toEqual([...range(0, 3), ...range(6, 12)]);
});

test('the plan for a lost rewrite counts the rows that it changed, not those that it moved', async () => {
  const table = await deltaHistory();
  await table.add(range(0, 30));
  await table.rewrite('DELETE', await table.live(), 'id >= 2');
  keepLines(table.commitPath(2), 1);
  const { summary, netRows } = await doctorFor(table.path).repair('inferred');
  expect(netRows).toEqual({ added: 0, removed: 2 });
  expect(summary).toMatch(/adopts 1 file\. The table then holds 28 rows, with 0 in and 2 out\.$/);
});

test('a loss states its rows, and only the plan its partition and values', async () => {
  const { doctor, files } = await filledDelta();
  lose(files[1]);
  const plan = await doctor.repair('lossy');
  expect(plan.repair.losses).toMatchObject([
    { rows: 3, partition: 'region=eu', ranges: [{ column: 'id', min: '3', max: '5' }] },
  ]);
  expect([plan.effect.before.rows, plan.effect.after.rows]).toEqual([12, 9]);
  const [{ id }] = (await doctor.diagnose()).repairs;
  const { markdown } = await doctor.call('doctor.report', { id });
  expect(markdown).toContain(`${basename(files[1])} | 3 |\n`);
  expect(markdown).toContain('9 rows in 3 files, as planned');
});

test('a backup is used only if its file is the one that was lost', async () => {
  const { doctor, files, path } = await filledDelta();
  const backup = backUp(path);
  const spoilt = tempFolder();
  writeFileSync(join(spoilt, basename(files[0])), readFileSync(files[0]).fill(0xff, 4, 40));
  lose(files[0]);
  expect((await doctor.damage({ backup: spoilt }))[0].repairs[0].grade).toBe('lossy');
  await expect(doctor.damage({ backup: join(spoilt, 'none') })).rejects.toMatchObject({
    code: 'not-found',
  });
  await doctor.repair('lossless', { backup: dirname(backup) });
  expect(await doctor.ids()).toEqual(ALL);
});

test('takes what is accepted, and lists what it leaves', async () => {
  const { doctor } = await battered();
  const result = await doctor.apply({ kind: 'repair', accept: 'lossless' });
  expect(result.repair.remaining.map(({ code }) => code)).toEqual([
    'commit-torn',
    'data-file-missing',
  ]);
});

test('refuses if the table has moved on', async () => {
  const table = await filledDelta();
  lose(table.files[0]);
  const plan = await table.doctor.plan(LOSSY);
  await table.add([12]);
  const before = fingerprint(table.path);
  expect(await table.doctor.call('plan.apply', { plan })).toMatchObject({
    outcome: 'conflicted',
    winners: [{ version: '5' }],
  });
  expect(fingerprint(table.path)).toEqual(before);
});

test('is resumed after a crash at any write', async () => {
  const broken = await battered();
  let resumed = 0;
  for (let allowed = 0, hasCrashed = true; hasCrashed; allowed += FAULT_STEP) {
    const copy = backUp(broken.path);
    const doctor = doctorFor(copy, broken.service);
    let writes = 0;
    const restoreStorage = failing('write', 'storage-failed', () => writes++ >= allowed);
    const result = await doctor.apply(LOSSY).catch((error) => error);
    restoreStorage();
    hasCrashed = result.outcome !== 'committed';
    if (result instanceof Error) {
      expect(contents(copy)).toEqual(contents(broken.path));
      continue;
    }
    if (hasCrashed) {
      expect((await doctor.damage())[0].code).toBe('repair-interrupted');
      await expect(doctor.plan({ kind: 'repair', accept: 'inferred' })).rejects.toThrow('lossy');
      await doctor.repair('lossy');
      resumed++;
    }
    expect(await doctor.ids()).toEqual(range(3, 13));
    expect(await doctor.diagnose()).toMatchObject({ version: '6', repairs: [{ state: 'done' }] });
  }
  expect(resumed * FAULT_STEP).toBeGreaterThan(4);
}, 60_000);

test('a journal cannot make a resumed repair write outside the table', async () => {
  const { doctor, path, checkpoint } = await filledDelta();
  cut(await checkpoint(), 0.5);
  const { repair } = await doctor.apply(LOSSY);
  const file = join(dirname(repair.report), 'journal.json');
  const journal = JSON.parse(readFileSync(file, 'utf8'));
  const steps = [{ ...journal.steps[0], path: '../outside', before: null }];
  writeFileSync(file, JSON.stringify({ ...journal, state: 'running', taken: 0, steps }));
  const before = fingerprint(dirname(path));
  await expect(doctor.apply(LOSSY)).rejects.toThrow('outside the table');
  expect(fingerprint(dirname(path))).toEqual(before);
});

describe('undo', () => {
  test('puts every byte back, and takes a commit back with another', async () => {
    const table = await battered();
    const before = contents(table.path);
    const { undo } = await table.doctor.apply(LOSSY);
    expect(await table.doctor.apply(undo)).toMatchObject({ outcome: 'committed', undo: null });
    expect(contents(table.path).filter((line) => !/0[67]\.json/.test(line))).toEqual(before);
    expect(table.actions(7)[1].add.path).toContain(basename(table.files[0]));
    await expect(table.doctor.plan(undo)).rejects.toThrow('undone already');
  });

  test('leaves no rows of the undone repair in a cache', async () => {
    const table = await filledDelta();
    await table.write({ deleteWhere: 'true' });
    await table.add([12]);
    const backup = backUp(table.path);
    lose(table.commitPath(5));
    const { undo } = await table.doctor.apply(LOSSY);
    expect(await table.doctor.ids()).toEqual(range(0, 13));
    await table.doctor.apply(undo);
    await table.doctor.repair('lossless', { backup });
    expect(await table.doctor.ids()).toEqual([12]);
  });

  test('ends when someone else commits', async () => {
    const table = await battered();
    const { undo } = await table.doctor.apply(LOSSY);
    await table.add([13]);
    expect((await table.doctor.diagnose()).repairs).toMatchObject([{ canUndo: false }]);
    await expect(table.doctor.plan(undo)).rejects.toThrow('committed to since');
  });
});

describe('salvage', () => {
  test('copies the last good version without its deleted rows, and leaves the table alone', async () => {
    const table = await filledDelta({
      'delta.enableDeletionVectors': 'true',
      'delta.columnMapping.mode': 'name',
    });
    await table.deleteByVector((await table.live())[0], [1]);
    lose(await table.add([12]));
    await table.add([13], 'us');
    const before = fingerprint(table.path);
    const [whole, partial] = [join(tempFolder(), 'whole'), join(tempFolder(), 'partial')];
    await table.apply({ kind: 'salvage', to: whole });
    await table.apply({ kind: 'salvage', to: partial, accept: 'lossy' });
    expect(await doctorFor(whole).ids()).toEqual(ALL.toSpliced(1, 1));
    expect(await doctorFor(partial).ids({ where: "region = 'us'" })).toEqual([13]);
    for (const to of [whole, join(table.path, 'copy')])
      await expect(table.plan({ kind: 'salvage', to })).rejects.toMatchObject({
        code: 'unsafe-operation',
      });
    expect(fingerprint(table.path)).toEqual(before);
  });

  test('leaves invalid settings behind, and then records no values in the metadata', async () => {
    const delta = await filledDelta();
    const configuration = {
      'delta.dataSkippingStatsColumns': 'gone',
      'delta.parquet.compression.codec': 'lzo',
    };
    delta.commit(5, metadata(delta, { configuration }));
    const iceberg = await createTable();
    await iceberg.append(orders('eu', ...ALL));
    const updates = {
      'write.metadata.metrics.default': 'secret',
      'write.parquet.compression-codec': 'lzo',
    };
    await iceberg.update({ action: 'set-properties', updates });
    for (const [path, properties] of [
      [delta.path, { 'delta.dataSkippingNumIndexedCols': '0' }],
      [iceberg.location, { 'write.metadata.metrics.default': 'none' }],
    ]) {
      const to = join(tempFolder(), 'copy');
      await doctorFor(path).apply({ kind: 'salvage', to });
      expect((await doctorFor(to).call('table.info')).properties).toEqual(properties);
      expect(await doctorFor(to).ids()).toEqual(ALL);
    }
  });

  test('keeps the partition transforms of an Iceberg table', async () => {
    const table = await createTable({ partitioning: ['truncate(5, id)'] });
    await table.append(orders('eu', ...ALL));
    const to = join(tempFolder(), 'copy');
    await doctorFor(table.location).apply({ kind: 'salvage', to });
    expect(await doctorFor(to).call('table.info')).toMatchObject({
      format: 'iceberg',
      files: 3,
      rows: 12,
    });
    expect(await doctorFor(to).ids({ where: 'id >= 10' })).toEqual([10, 11]);
  });
});

test('one table that cannot be examined does not stop a lake', async () => {
  const lake = tempFolder();
  const tables = [];
  for (const name of ['a', 'b', 'c']) tables.push(await deltaTable({}, { path: join(lake, name) }));
  cut(tables[1].commitPath(0), 0);
  failing('read', 'access-denied', (location) => location === tables[2].commitPath(0));
  const found = await tables[0].service.call('doctor.lake', { path: lake });
  expect(found.tables.map(({ diagnosis, error }) => diagnosis?.health ?? error.code)).toEqual([
    'healthy',
    'damaged',
    'access-denied',
  ]);
});
