import { randomUUID } from 'node:crypto';
import { copyFileSync, cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'libsql';
import { describe, expect, test } from 'vitest';
import { ageFolder, filesIn, leaveFile, setAge } from '../../support/aged';
import { serveFolder, writableAt } from '../../support/buckets';
import { idRows, tableAt, tempFolder } from '../../support/lake';
import { createTable } from '../iceberg/tables';
import { maintenanceLater, FORMATS, lived, pastTable, refused, retire } from './tables';

const VACUUM = { kind: 'vacuum' };
const written = () => `part-00000-${randomUUID()}.parquet`;
const messageOf = (plan, code) => plan.risks.find((risk) => risk.code === code)?.message;

function copy(from, to, days) {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(from, to);
  setAge(to, days);
}

/** Makes a Delta table that names these files by their absolute paths, as a shallow clone does. */
async function cloneOf(locations, path) {
  await pastTable('delta', { partitioning: [] }, path);
  const adds = locations.map((location) => {
    const add = { path: encodeURI(location), size: 1, partitionValues: {}, dataChange: true };
    return `${JSON.stringify({ add })}\n`;
  });
  writeFileSync(join(path, '_delta_log', `${'1'.padStart(20, '0')}.json`), adds.join(''));
}

describe.each(FORMATS)('%s', (format) => {
  const data = format === 'delta' ? '' : 'data/';

  test("deletes a failed write, and says why it spares what may be somebody else's", async () => {
    const table = await pastTable(format);
    await table.write(30, { rows: idRows([1]) });
    const live = join(table.path, table.dataFiles()[0]);
    const [failed, backup, older, own] = [
      `region=eu/${written()}`,
      `backup/region=eu/${written()}`,
      written(),
      'export.parquet',
    ].map((name) => data + name);
    for (const name of [failed, backup, own]) copy(live, join(table.path, name), 20);
    copy(live, join(table.path, older), 50);
    const plan = await table.plan(VACUUM);
    expect(await table.toDelete(plan)).toEqual([failed]);
    expect(plan.summary).toContain('spares 3 files');
    expect(messageOf(plan, 'other-folders')).toContain(backup);
    expect(messageOf(plan, 'older-files')).toContain(older);
    expect(messageOf(plan, 'other-names')).toContain(own);
    leaveFile(join(table.path, '_SUCCESS'), 19);
    await expect(table.plan(VACUUM)).rejects.toMatchObject(
      refused('nothing-to-change', '_SUCCESS'),
    );
  });

  test('spares what a conversion skipped, with its record and without', async () => {
    const source = await pastTable(format, { partitioning: [] });
    await source.write(30, { rows: idRows([1]) });
    const sound = join(source.path, source.dataFiles()[0]);
    const path = join(tempFolder(), 'orders');
    for (const folder of ['day=1', 'day=2', 'backup', 'data'])
      copy(sound, join(path, folder, written()), 0);
    leaveFile(join(path, 'day=1', written()), 0, 'PAR1 and cut short');
    const table = tableAt({ table: path });
    await table.apply({ kind: 'convert', format, skipBadFiles: true });
    ageFolder(path, 30);
    const before = filesIn(path);

    copy(sound, join(path, `${data}day=1`, written()), 20);
    expect(messageOf(await table.plan(VACUUM), 'skipped-files')).toContain('3 files');
    await table.apply(VACUUM);
    expect(filesIn(path)).toEqual(before);
    rmSync(join(path, '_lakewright_skipped.json'));
    await expect(table.plan(VACUUM)).rejects.toMatchObject(
      refused('nothing-to-change', 'before the table was'),
    );
  });

  test.each([
    ['the next folder', '../clone', 'file://'],
    ['another part of the lake, under another scheme', '../../../dev/shop/clone', 'dbfs:/mnt'],
    ['a hidden folder inside it', '_clones/a', ''],
  ])('spares the files of a clone in %s', async (_, place, prefix) => {
    const table = await pastTable(format, {}, join(tempFolder(), 'prod/shop/orders'));
    await table.write(30, { rows: [...idRows([1], 'eu'), ...idRows([2], 'u s')] });
    const [shared, unshared] = table.dataFiles();
    await table.replace(25, 'eu', [3]);
    await table.replace(20, 'u s', [4]);
    // A full copy shares nothing.
    cpSync(table.path, `${table.path}_copy`, { recursive: true });
    const reviewed = await table.plan(retire(format));
    expect(await table.toDelete(reviewed)).toContain(shared);

    const clone = join(table.path, place);
    await cloneOf([prefix + join(table.path, shared)], clone);
    await expect(table.call('plan.apply', { plan: reviewed })).rejects.toMatchObject(
      refused('invalid-plan'),
    );
    expect(messageOf(await table.plan(retire(format)), 'shared-files')).toContain(clone);
    await table.apply(retire(format));
    await expect(table.plan(VACUUM)).rejects.toMatchObject(refused('nothing-to-change', clone));
    expect(table.dataFiles()).toContain(shared);
    expect(table.dataFiles()).not.toContain(unshared);
  });

  test('spares the files that an Iceberg table keeps in its folder', async () => {
    const table = await pastTable(format);
    const properties = { 'write.data.path': join(table.path, data) };
    const other = await pastTable('iceberg', { properties }, `${table.path}_other`);
    await other.write(30, { rows: idRows([1]) });
    ageFolder(table.path, 30);
    await expect(table.plan(VACUUM)).rejects.toMatchObject(
      refused('nothing-to-change', other.path),
    );
    // With no readable version, its manifests still tell.
    for (const name of filesIn(other.path).filter((one) => one.endsWith('.json')))
      writeFileSync(join(other.path, name), '{"format-version":');
    await expect(table.plan(VACUUM)).rejects.toMatchObject(
      refused('nothing-to-change', other.path),
    );
  });

  test('warns of a damaged clone, and spares what its last good version uses', async () => {
    const table = await lived(format);
    expect(messageOf(await table.plan(retire(format)), 'clones-unchecked')).toBeUndefined();
    const clone = join(table.path, '../torn');
    await cloneOf(
      table.dataFiles().map((name) => join(table.path, name)),
      clone,
    );
    leaveFile(join(clone, '_delta_log', `${'2'.padStart(20, '0')}.json`), 1, '{"add":');
    leaveFile(join(table.path, data, written()), 20);
    const plan = await table.plan(retire(format));
    expect(messageOf(plan, 'clones-unchecked')).toContain(clone);
    expect(messageOf(plan, 'shared-files')).toContain(clone);
  });
});

test('spares the files of a clone that cannot be read at any version', async () => {
  const table = await lived('delta');
  const [plain, staged, torn, rubbish] = [written(), written(), written(), written()];
  for (const name of [plain, staged, torn, rubbish]) leaveFile(join(table.path, name), 20);
  const before = await table.toDelete(await table.plan(VACUUM));
  const clone = join(table.path, '../managed');
  await cloneOf([join(table.path, plain)], clone);
  await tableAt({ table: clone }).apply({ kind: 'checkpoint' });
  const log = join(clone, '_delta_log');
  const commit = (version) => join(log, `${String(version).padStart(20, '0')}.json`);
  const add = (name) => JSON.stringify({ add: { path: encodeURI(join(table.path, name)) } });
  const features = { readerFeatures: ['catalogManaged'], writerFeatures: ['catalogManaged'] };
  const protocol = { minReaderVersion: 3, minWriterVersion: 7, ...features };
  for (const version of [0, 1]) rmSync(commit(version));
  writeFileSync(commit(2), JSON.stringify({ protocol }));
  writeFileSync(commit(3), add(torn).slice(0, -2));
  leaveFile(join(log, '_staged_commits/4.json'), 0, add(staged));
  const after = await table.toDelete(await table.plan(VACUUM));
  expect(before.filter((name) => !after.includes(name)).sort()).toEqual(
    [plain, staged, torn].sort(),
  );
  expect(after).toContain(rubbish);
});

test('spares the files of a clone in the same bucket', async () => {
  const root = tempFolder();
  const table = await lived('delta');
  const [shared, ...others] = await table.toDelete(await table.plan(VACUUM));
  leaveFile(join(table.path, written()), 20);
  renameSync(dirname(table.path), join(root, 'lake'));
  await cloneOf([`s3a://lake/orders/${shared}`], join(root, 'lake/dev/clone'));
  const served = await writableAt((await serveFolder(root)).env, 's3://lake/orders');
  expect((await served.apply(VACUUM)).cleanup.files).toBe(others.length + 1);
  expect(filesIn(join(root, 'lake/orders'))).toContain(shared);
});

test('passes over the tables that a catalog nearby keeps in a bucket', async () => {
  const table = await lived('delta');
  const catalog = join(table.path, '../catalog.db');
  const address = { table: 'shop.far', catalog: `sqlite:///${catalog}` };
  await createTable({ location: join(tempFolder(), 'far') }, address);
  const database = new Database(catalog);
  database.exec(
    "UPDATE iceberg_tables SET metadata_location = 's3://lake/far/metadata/1.metadata.json'",
  );
  database.close();
  expect(messageOf(await table.plan(VACUUM), 'clones-unchecked')).toBeUndefined();
});

test.each(FORMATS)('a repair of %s adopts no file that the conversion skipped', async (format) => {
  const source = await pastTable(format, { partitioning: [] });
  for (const id of [1, 2, 3]) await source.write(30, { rows: idRows([id]) });
  const path = join(tempFolder(), 'orders');
  for (const [index, name] of ['a.parquet', 'b.parquet', 'backup/a.parquet'].entries())
    copy(join(source.path, source.dataFiles()[index]), join(path, name), 0);
  const table = tableAt({ table: path });
  await table.apply({ kind: 'convert', format, skipBadFiles: true });
  const first = filesIn(path).find((name) => /0{20}\.json$|-m\d+\.avro$/.test(name));
  writeFileSync(join(path, first), '');
  await table.apply({ kind: 'repair', accept: 'lossy' });
  const { files } = await table.call('files.page', {
    address: { table: path },
    show: 'all',
    offset: 0,
    limit: 9,
  });
  expect(files.map((file) => file.path).sort()).toEqual(['a.parquet', 'b.parquet']);
});

test.each([
  ['adopts both', ['a.parquet', 'b.parquet'], 2],
  ['warns if one may be a first attempt', [written(), written()], 1],
])('of two equal converted files, a repair %s', async (_, names, rows) => {
  const source = await pastTable('delta', { partitioning: [] });
  await source.write(30, { rows: idRows([1]) });
  const path = join(tempFolder(), 'orders');
  for (const name of names) copy(join(source.path, source.dataFiles()[0]), join(path, name), 0);
  const table = tableAt({ table: path });
  await table.apply({ kind: 'convert', format: 'delta' });
  writeFileSync(join(path, '_delta_log', `${'0'.repeat(20)}.json`), '');
  const plan = await table.plan({ kind: 'repair', accept: 'lossy' });
  expect(plan.effect.after.rows).toBe(rows);
  expect(messageOf(plan, 'rows-left-out')?.includes('1 row') ?? false).toBe(rows === 1);
});

test('spares the data of an Iceberg table whose metadata alone was copied', async () => {
  const table = await lived('iceberg');
  cpSync(join(table.path, 'metadata'), `${table.path}_fork/metadata`, { recursive: true });
  const before = table.dataFiles();
  await table.apply({ kind: 'expire' });
  expect(table.dataFiles()).toEqual(before);
});

test('spares a commit that the catalog has lost, also after later commits', async () => {
  const catalog = join(tempFolder(), 'catalog.db');
  const address = { table: 'shop.orders', catalog: `sqlite:///${catalog}` };
  const location = join(dirname(catalog), 'orders');
  const properties = { 'write.metadata.previous-versions-max': '1' };
  const table = await createTable({ partitioning: ['region'], location, properties }, address);
  await table.replace('eu', idRows([1]));
  const database = new Database(catalog);
  database.exec('CREATE TEMP TABLE backup AS SELECT * FROM iceberg_tables');
  await table.replace('eu', idRows([2]));
  // The catalog beside the table lists the table itself, which is no clone.
  expect((await (await maintenanceLater(address)).plan({ kind: 'expire' })).cleanup.files).toBe(3);
  const lost = database.prepare('SELECT metadata_location FROM iceberg_tables').get();
  database.exec('DELETE FROM iceberg_tables; INSERT INTO iceberg_tables SELECT * FROM backup');
  const before = filesIn(location);
  const later = await maintenanceLater(address);

  for (const id of [3, 4, 5]) {
    leaveFile(join(location, 'data', written()), 0);
    expect((await later.plan(VACUUM)).risks).toContainEqual(
      expect.objectContaining({ code: 'unlisted-commit', severity: 'warning' }),
    );
    expect((await later.apply(VACUUM)).cleanup.files).toBe(1);
    await tableAt(address).apply({ kind: 'update', set: [`id = ${id}`], where: 'true' });
  }
  await later.apply({ kind: 'expire' });
  expect(filesIn(location)).toEqual(expect.arrayContaining(before));
  expect(await tableAt({ table: lost.metadata_location }).ids()).toEqual([2]);
  database.close();
});
