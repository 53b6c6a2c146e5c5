import {
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LakewrightError } from '../../../src-main/contract/errors';
import { ageFolder, DAY, filesIn, leaveFile, setAge } from '../../support/aged';
import { fingerprint, idRows, tableAt, tempFolder } from '../../support/lake';
import { columns } from '../iceberg/tables';
import {
  maintenanceLater,
  maintenanceOver,
  fatesOf,
  FORMATS,
  lived,
  pastTable,
  refused,
  retire,
} from './tables';

const VACUUM = { kind: 'vacuum' };
const failure = (path) => new LakewrightError('storage-failed', `No answer for ${path}.`);

describe.each(FORMATS)('%s', (format) => {
  test('plans without writing, deletes what it listed, and every kept version reads', async () => {
    const table = await lived(format);
    const [before, names] = [fingerprint(table.path), filesIn(table.path)];
    const plan = await table.plan(retire(format));
    const toDelete = await table.toDelete(plan);
    expect(fingerprint(table.path)).toEqual(before);
    // Delta keeps what was current within the retention, and Iceberg what was made within it.
    expect(fatesOf(plan)).toEqual(
      format === 'delta' ? ['1 kept', '1 lost', '3 kept'] : ['2 lost', '2 kept'],
    );

    const { files, bytes } = plan.cleanup;
    expect(await table.call('plan.apply', { plan })).toMatchObject({
      outcome: 'committed',
      undo: null,
      cleanup: { files, bytes, spared: 0, stopped: null },
    });
    expect(names.filter((name) => !existsSync(join(table.path, name)))).toEqual(toDelete);
    expect(table.dataFiles()).toHaveLength(format === 'delta' ? 4 : 3);
    const fresh = tableAt(table.address);
    await expect(fresh.ids({ at: table.versions[0] })).rejects.toThrow();
    if (format === 'delta') expect(await fresh.ids({ at: table.versions[1] })).toEqual([3, 4]);
    expect(await fresh.ids({ at: table.versions[2] })).toEqual([3, 5]);
    expect(await fresh.ids()).toEqual([5, 6]);
    expect((await fresh.call('doctor.table')).health).not.toBe('damaged');
    await expect(fresh.plan(retire(format))).rejects.toMatchObject(refused('nothing-to-change'));
  });

  test('takes old leftovers, and spares what is young, hidden, foreign or linked', async () => {
    const table = await pastTable(format);
    await table.write(30, { rows: idRows([1]) });
    const [elsewhere, [live]] = [tempFolder(), table.dataFiles()];
    const leave = (name, days = 30) => leaveFile(join(table.path, name), days);
    leave('data/region=eu/crashed.parquet');
    leave('data/region=eu/running.parquet', 2);
    utimesSync(leave('data/region=eu/undated.parquet'), 0, 0);
    for (const name of ['_lakewright/a.parquet', '_temporary/a.parquet', '.a.parquet', 'notes.txt'])
      leave(name);
    symlinkSync(dirname(leaveFile(join(elsewhere, 'a.parquet'), 30)), join(table.path, 'link'));
    symlinkSync(join(elsewhere, 'a.parquet'), join(table.path, 'linked.parquet'));
    // The table's own file is a link to one that looks like a leftover.
    renameSync(join(table.path, live), join(table.path, 'target.parquet'));
    symlinkSync(join(table.path, 'target.parquet'), join(table.path, live));

    const plan = await table.plan(VACUUM);
    expect(await table.toDelete(plan)).toEqual(['data/region=eu/crashed.parquet']);
    expect(plan.risks.find(({ code }) => code === 'other-files').message).toContain('notes.txt');
    await table.call('plan.apply', { plan });
    expect(filesIn(elsewhere)).toEqual(['a.parquet']);
    expect(await table.ids()).toEqual([1]);
  });

  test('refuses below the floor, with another table inside, and while damaged', async () => {
    const table = await lived(format);
    const plan = (options) => table.plan(retire(format, options));
    await expect(plan({ retainHours: 23 })).rejects.toMatchObject(
      refused('unsafe-operation', 'floor'),
    );
    const future = new Date(Date.now() + 100 * DAY).toISOString();
    expect((await plan({ asOf: future })).digest).toBe((await plan()).digest);

    for (const other of FORMATS) {
      await pastTable(other, {}, join(table.path, 'data', 'inner'));
      await expect(plan()).rejects.toMatchObject(refused('unsafe-operation', 'another table'));
      rmSync(join(table.path, 'data', 'inner'), { recursive: true });
    }

    const reviewed = await plan();
    const [file] = (await table.call('files.page', { show: 'all', offset: 0, limit: 1 })).files;
    rmSync(join(table.path, file.path));
    const before = filesIn(table.path);
    await expect(table.call('plan.apply', { plan: reviewed })).rejects.toMatchObject(
      refused('unsafe-operation', 'damaged'),
    );
    expect(filesIn(table.path)).toEqual(before);
  });

  test('gives what a repair left out the whole retention, counted from the repair', async () => {
    const table = await lived(format);
    leaveFile(join(table.path, 'data/orphan.parquet'), 30);
    const [file] = (await table.call('files.page', { show: 'all', offset: 0, limit: 1 })).files;
    rmSync(join(table.path, file.path));
    await table.apply({ kind: 'repair', accept: 'lossy' });
    await expect(table.plan(VACUUM)).rejects.toMatchObject(
      refused('unsafe-operation', 'so soon after the repair'),
    );
    const { risks } = await (await maintenanceLater(table.address)).plan(VACUUM);
    expect(risks.map(({ code }) => code)).toContain('repair-made-final');
  });

  test('a plan outlives an append, but not a restore or a change of its files', async () => {
    const table = await lived(format);
    const orphan = leaveFile(join(table.path, 'data/orphan.parquet'), 30);
    const [retiring, vacuum] = [await table.plan(retire(format)), await table.plan(VACUUM)];
    leaveFile(join(table.path, 'data/unreviewed.parquet'), 30);
    await expect(table.call('plan.apply', { plan: vacuum })).rejects.toMatchObject(
      refused('invalid-plan'),
    );
    rmSync(join(table.path, 'data/unreviewed.parquet'));

    await table.apply({ kind: 'restore', to: table.versions[0] });
    expect((await table.call('plan.apply', { plan: retiring })).outcome).toBe('conflicted');
    expect(await table.ids()).toEqual([1, 2, 3]);

    const again = await table.plan(VACUUM);
    await table.write(0, { rows: idRows([7]) });
    const path = join(tempFolder(), 'plan.json');
    await table.call('plan.save', { plan: again, path });
    const { plan } = await table.service.call('plan.load', { path });
    expect((await table.call('plan.apply', { plan })).outcome).toBe('committed');
    expect(existsSync(orphan)).toBe(false);
    expect(await table.ids()).toEqual([1, 2, 3, 7]);
  });

  test('deletes nothing after a failed listing or read, or by a fast clock', async () => {
    const table = await lived(format);
    leaveFile(join(table.path, 'data/orphan.parquet'), 30);
    const before = filesIn(table.path);
    const failing = (pattern) => (real, path) =>
      pattern.test(path) ? Promise.reject(failure(path)) : real();
    for (const faults of [
      { list: failing(/region=eu$/) },
      { read: failing(new RegExp(`01\\.json$|snap-${table.versions[0]}-`)) },
    ]) {
      await expect(
        (await maintenanceOver(table.address, faults)).apply(VACUUM),
      ).rejects.toMatchObject(refused('storage-failed', 'No answer'));
    }
    const fast = await maintenanceOver(table.address, {}, { now: () => Date.now() + 10 * DAY });
    await expect(fast.apply(retire(format))).rejects.toMatchObject(
      refused('unsafe-operation', "the table's storage says"),
    );
    expect(filesIn(table.path)).toEqual(before);
  });

  test('counts a deletion only once storage confirms it', async () => {
    const table = await pastTable(format);
    leaveFile(join(table.path, 'data/held.parquet'), 30);
    const maintenance = await maintenanceOver(table.address, {
      delete: (real, path) => (path.endsWith('held.parquet') ? Promise.resolve() : real()),
    });
    expect((await maintenance.apply(VACUUM)).cleanup).toMatchObject({
      files: 0,
      bytes: 0,
      stopped: refused('storage-failed', 'still there'),
    });
  });
});

describe('Delta', () => {
  const commitPath = (table, version) =>
    join(table.path, '_delta_log', `${String(version).padStart(20, '0')}.json`);
  const rewrite = (path, days, change) => {
    writeFileSync(path, change(readFileSync(path, 'utf8')));
    setAge(path, days);
  };

  test('spares a file that a restore brings back after the last check', async () => {
    const table = await lived('delta');
    let restoring;
    const maintenance = await maintenanceOver(table.address, {
      async write(real) {
        await (restoring ??= table.apply({ kind: 'restore', to: '1' }));
        return real();
      },
    });
    expect((await maintenance.apply(VACUUM)).cleanup).toMatchObject({ files: 0, spared: 1 });
    expect(await table.ids()).toEqual([1, 2, 3]);
  });

  test('tells of a restore that raced the deletion itself', async () => {
    const table = await lived('delta');
    const maintenance = await maintenanceOver(table.address, {
      async delete(real, path) {
        if (path.endsWith('.parquet')) await table.apply({ kind: 'restore', to: '1' });
        return real();
      },
    });
    expect((await maintenance.apply(VACUUM)).cleanup.stopped).toMatchObject(
      refused('files-missing', 'brought'),
    );
  });

  test('keeps tombstones that only a checkpoint has, and those that only commits have', async () => {
    const table = await lived('delta');
    await table.apply({ kind: 'checkpoint' });
    // The checkpoint has dropped the tombstone of 20 days ago.
    await expect(table.plan({ kind: 'vacuum', retainHours: 25 * 24 })).rejects.toMatchObject(
      refused('nothing-to-change'),
    );
    for (const version of [0, 1, 2, 3]) rmSync(commitPath(table, version));
    await table.apply(VACUUM);
    expect(table.dataFiles()).toHaveLength(4);
  });

  test('shows versions that an earlier vacuum took as already unrestorable', async () => {
    const table = await lived('delta', {
      properties: { 'delta.deletedFileRetentionDuration': 'interval 1 hour' },
    });
    await table.apply({ kind: 'vacuum', retainHours: 240 });
    const plan = await table.plan(VACUUM);
    expect(plan.intent.retainHours).toBe(24);
    expect(fatesOf(plan)).toEqual(['1 kept', '1 gone', '2 lost', '1 kept']);
  });

  test.each([
    ['no time', ''],
    ['an earlier time', ',"deletionTimestamp":1'],
  ])('ages a tombstone with %s by its commit', async (_, time) => {
    const table = await lived('delta');
    for (const [version, days] of [
      [2, 20],
      [3, 2],
    ])
      rewrite(commitPath(table, version), days, (text) =>
        text.replace(/,"deletionTimestamp":\d+/, time),
      );
    expect(fatesOf(await table.plan(VACUUM))).toEqual(['1 kept', '1 lost', '3 kept']);
  });

  test("keeps a retained commit's change data, however long before it was written", async () => {
    const table = await lived('delta');
    for (const [version, days] of [
      [2, 20],
      [3, 2],
    ]) {
      leaveFile(join(table.path, `_change_data/of ${version}.parquet`), 30);
      const cdc = { path: `_change_data/of%20${version}.parquet`, size: 11, dataChange: false };
      rewrite(commitPath(table, version), days, (text) => `${text}${JSON.stringify({ cdc })}\n`);
    }
    const toDelete = await table.toDelete(await table.plan(VACUUM));
    expect(toDelete.filter((path) => path.startsWith('_'))).toEqual(['_change_data/of 2.parquet']);
  });

  test('sweeps change data and partitions that start with an underscore, never metadata/', async () => {
    const table = await pastTable('delta', {
      schema: columns({ id: 'long', _day: 'string' }),
      partitioning: ['_day'],
    });
    const names = ['_change_data/a.parquet', '_day=1/a.parquet', '_other=1/a.parquet'];
    for (const name of [...names, 'metadata/a.avro', '_delta_log/_sidecars/a.parquet'])
      leaveFile(join(table.path, name), 30);
    expect(await table.toDelete(await table.plan(VACUUM))).toEqual(names.slice(0, 2));
  });

  test('knows its files under an absolute path, and stops at one under another scheme', async () => {
    const table = await pastTable('delta', { partitioning: [] });
    await table.write(30, { rows: idRows([1]) });
    const link = join(tempFolder(), 'link');
    symlinkSync(table.path, link);
    rewrite(commitPath(table, 1), 30, (text) =>
      text.replace('"path":"', `"path":"file://${table.path}/`),
    );
    await expect(tableAt({ table: link }).plan(VACUUM)).rejects.toMatchObject(
      refused('nothing-to-change'),
    );

    leaveFile(join(table.path, 'old.parquet'), 30);
    const path = `dbfs:/mnt/orders/old.parquet`;
    const remove = { path, deletionTimestamp: Date.now(), dataChange: true };
    writeFileSync(commitPath(table, 2), `${JSON.stringify({ remove })}\n`);
    await expect(table.plan(VACUUM)).rejects.toMatchObject(refused('unsafe-operation', path));
  });

  test.each([
    ['an unknown feature', { minWriterVersion: 7, writerFeatures: ['eels'] }, {}, 'eels'],
    ['UniForm', {}, { 'delta.universalFormat.enabledFormats': 'iceberg' }, 'UniForm'],
    ['a garbled retention', {}, { 'delta.deletedFileRetentionDuration': '3 months' }, 'not parse'],
  ])('refuses a table with %s', async (_, protocol, configuration, cause) => {
    const table = await pastTable('delta');
    leaveFile(join(table.path, 'data/orphan.parquet'), 400);
    rewrite(commitPath(table, 0), 40, (text) =>
      text.replace(/^.+$/gm, (line) => {
        const action = JSON.parse(line);
        Object.assign(action.protocol ?? {}, protocol);
        Object.assign(action.metaData?.configuration ?? {}, configuration);
        return JSON.stringify(action);
      }),
    );
    await expect(table.plan(VACUUM)).rejects.toThrow(cause);
  });
});

describe('Iceberg', () => {
  const EXPIRE = { kind: 'expire' };
  const metadataOf = (table) => {
    const version = readFileSync(join(table.path, 'metadata/version-hint.text'), 'utf8').trim();
    return readFileSync(join(table.path, `metadata/v${version}.metadata.json`), 'utf8');
  };
  const ref = (name, type, id, settings = {}) => ({
    action: 'set-snapshot-ref',
    'ref-name': name,
    type,
    'snapshot-id': BigInt(id),
    ...settings,
  });

  test('honours tags, branches and their own retention', async () => {
    const table = await lived('iceberg');
    const [first, second] = table.versions;
    await table.update(1, ref('old', 'branch', second, { 'min-snapshots-to-keep': 2 }));
    await expect(table.plan(EXPIRE)).rejects.toMatchObject(refused('nothing-to-change'));

    const shortLived = { 'max-ref-age-ms': BigInt(10 * DAY) };
    await table.update(1, ref('old', 'branch', second, shortLived), ref('audit', 'tag', first));
    await expect(table.plan({ ...EXPIRE, retainLast: 3 })).resolves.toMatchObject({
      cleanup: { files: 0 },
    });
    const plan = await table.plan(EXPIRE);
    expect(fatesOf(plan)).toEqual(['1 kept', '1 lost', '2 kept']);
    expect(plan.effect.items).toMatchObject([{ key: 'branch old', after: null }]);
    await table.call('plan.apply', { plan });
    expect(await tableAt(table.address).ids({ at: 'audit' })).toEqual([1, 2, 3]);
    // Time travel must not answer with the tagged snapshot for the time of the expired one.
    const then = new Date(Date.now() - 10 * DAY).toISOString();
    await expect(table.ids({ at: then })).rejects.toMatchObject(refused('version-unavailable'));
  });

  test("lets a released revert's tag age out only with its snapshot", async () => {
    const table = await lived('iceberg');
    const id = table.versions[1];
    const tag = { action: 'set-snapshot-ref', 'ref-name': `reverted-${id}`, type: 'tag' };
    await table.update(1, { ...tag, 'snapshot-id': BigInt(id), 'max-ref-age-ms': 1n });
    expect((await table.plan({ ...EXPIRE, retainLast: 3 })).effect.items).toEqual([]);
    expect((await table.plan(EXPIRE)).effect.items).toMatchObject([{ after: null }]);
  });

  test('keeps files that a rollback brought back, and what was current within the floor', async () => {
    const table = await lived('iceberg');
    await table.commit(1.2, { kind: 'restore', at: table.versions[0], withSchema: false });
    await table.replace(0.5, 'new', [9]);
    const plan = await table.plan({ ...EXPIRE, retainHours: 24 });
    expect(fatesOf(plan)).toEqual(['1 kept', '3 lost', '1 kept']);
    expect(plan.risks[0].code).toBe('short-retention');
    await table.call('plan.apply', { plan });
    expect(await tableAt(table.address).ids()).toEqual([1, 2, 3, 9]);
    expect(table.dataFiles()).toHaveLength(3);
  });

  test('expires a snapshot that cannot be read, and leaves what it hides', async () => {
    const table = await lived('iceberg');
    const list = filesIn(table.path).find((name) => name.includes(`snap-${table.versions[0]}-`));
    writeFileSync(join(table.path, list), 'torn');
    const fresh = tableAt(table.address);
    const plan = await fresh.plan(EXPIRE);
    expect(plan.risks.at(-1).message).toContain(
      `1 expiring snapshot, such as ${table.versions[0]}`,
    );
    await fresh.call('plan.apply', { plan });
    expect(table.dataFiles()).toHaveLength(4);
    expect(await fresh.ids({ at: table.versions[2] })).toEqual([3, 5]);
  });

  test('deletes nothing if a tag lands before the commit, or its outcome is unknown', async () => {
    const table = await lived('iceberg');
    const before = table.dataFiles();
    const isCommit = (path) => path.endsWith('.metadata.json');
    const silent = await maintenanceOver(table.address, {
      write: (real, path) => (isCommit(path) ? Promise.resolve('unknown') : real()),
    });
    expect((await silent.apply(EXPIRE)).outcome).toBe('unknown');
    let tagging;
    const raced = await maintenanceOver(table.address, {
      async write(real, path) {
        if (isCommit(path)) await (tagging ??= table.update(0, ref('t', 'tag', table.versions[0])));
        return real();
      },
    });
    expect((await raced.apply(EXPIRE)).outcome).toBe('conflicted');
    expect(table.dataFiles()).toEqual(before);
  });

  test('keeps statistics and logged metadata, and drops statistics with their snapshot', async () => {
    const table = await lived('iceberg');
    const statistics = [table.versions[0], table.versions[3]].map((id) => {
      const path = leaveFile(join(table.path, `metadata/${id}.stats`), 30);
      return `{"snapshot-id":${id},"statistics-path":"${path}","file-size-in-bytes":11,"file-footer-size-in-bytes":1,"blob-metadata":[]}`;
    });
    const edited = metadataOf(table).replace('{', `{"statistics":[${statistics.join()}],`);
    writeFileSync(join(table.path, 'metadata/v5.metadata.json'), edited);
    ageFolder(table.path, 30);
    await expect(table.plan(VACUUM)).rejects.toMatchObject(refused('nothing-to-change'));
    await table.apply(EXPIRE);
    const kept = `metadata/${table.versions[3]}.stats`;
    expect(filesIn(table.path).filter((name) => name.endsWith('.stats'))).toEqual([kept]);
    expect(JSON.parse(metadataOf(table)).statistics).toHaveLength(1);
  });

  test('refuses with gc.enabled off, and where another table shares the folder', async () => {
    const table = await lived('iceberg');
    const stranger = metadataOf(table).replace(/"table-uuid":"[^"]+"/, '"table-uuid":"other"');
    const path = leaveFile(join(table.path, 'metadata/other.metadata.json'), 30, stranger);
    for (const intent of [VACUUM, EXPIRE])
      await expect(table.plan(intent)).rejects.toMatchObject(
        refused('unsafe-operation', 'another table'),
      );
    rmSync(path);
    await table.update(1, { action: 'set-properties', updates: { 'gc.enabled': 'false' } });
    for (const intent of [VACUUM, EXPIRE])
      await expect(table.plan(intent)).rejects.toMatchObject(
        refused('unsafe-operation', 'gc.enabled'),
      );
  });

  test("never deletes outside the table's folder", async () => {
    const elsewhere = tempFolder();
    const table = await lived('iceberg', { properties: { 'write.data.path': elsewhere } });
    const plan = await table.plan(EXPIRE);
    expect(plan.risks.find(({ code }) => code === 'files-outside').message).toContain('2 files');
    await table.call('plan.apply', { plan });
    expect(filesIn(elsewhere)).toHaveLength(5);
  });
});
