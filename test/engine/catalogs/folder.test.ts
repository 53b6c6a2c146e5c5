import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { createAtPath, isTableFolder, openPath } from '../../../src-main/engine/iceberg/catalogs';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import {
  append,
  definition,
  mainOf,
  oldestMetadata,
  ORDERS,
  refusal,
  registryWith,
  setProperties,
  tableNames,
  task,
  writeHadoopTable,
} from './fixtures';
import { fingerprint, tempFolder, testContext } from '../../support/lake';

const open = (path) => openPath(testContext(), path);
const change = setProperties({ a: 'b' });

/** Files are given as `NAME` or `NAME@TIME`, without `.metadata.json`. */
function folderWith(files, hint?) {
  const folder = tempFolder();
  for (const [name, time = 1] of files.split(' ').map((file) => file.split('@'))) {
    const text = JSON.stringify({ ...oldestMetadata(folder), 'last-updated-ms': Number(time) });
    const content = time === 'torn' ? text.slice(0, 20) : text;
    writeHadoopTable(
      folder,
      name.includes('gz') ? gzipSync(content) : content,
      `${name}.metadata.json`,
    );
  }
  if (hint !== undefined) writeHadoopTable(folder, hint, 'version-hint.text');
  return folder;
}

describe("a folder's current metadata", () => {
  test.each([
    ['v1 v2 v3', '3', 'v3', false],
    ['v1 v2.gz v3 v4.gz', '1\r\n', 'v4.gz', false],
    ['v9 v10', undefined, 'v10', false],
    ['v1 v2', '', 'v2', false],
    ['v1 v2', 'rubbish', 'v2', false],
    ['v1 v2 v1.1@9 backup@9', '2', 'v2', false],
    ['v1 12345678-1234-1234-1234-123456789012@9', '1', 'v1', false],
    ['00000-a backup@9', undefined, '00000-a', true],
    ['v7 v8', '2', 'v8', false],
    ['v1700000000 v1700000900', undefined, 'v1700000900', true],
    ['00000-a 00009-a 00010-a', undefined, '00010-a', true],
    ['00000-a 00001-a 00002-a', '00001-a', '00001-a', true],
    ['00000-a 00001-a@5 00001-b@9 00001-c@7', undefined, '00001-b', true],
    ['00000-a 00001-a@torn 00001-b', undefined, '00001-b', true],
    ['00000-a 00001-a@2 00002-a@3 00000-b@8 00001-b@9', undefined, '00001-b', true],
    ['v1 v2@2 00000-a@3', '2', '00000-a', true],
    ['vfinal', undefined, 'vfinal', true],
  ])('of %s with the hint %j is %s', async (files, hint, expected, needsCatalog) => {
    const folder = folderWith(files, hint);
    const before = fingerprint(folder);
    const table = await (await open(folder)).load(task);
    expect(basename(table.metadataLocation)).toBe(`${expected}.metadata.json`);
    expect([table.needsCatalog, table.readOnly !== null]).toEqual([needsCatalog, needsCatalog]);
    expect(fingerprint(folder)).toEqual(before);
  });

  test.each([
    ['v1 v2', '3', 'v3', 'v2'],
    ['v1 v2 v4', '2', 'v3', 'v4'],
    ['v1 v2.gz@torn', '1', 'v2.gz', 'v1'],
    ['00000-a 00001-a@torn', undefined, '00001-a', '00000-a'],
  ])('of %s with the hint %j is broken at %s', async (files, hint, culprit, fallback) => {
    const pointer = await open(folderWith(files, hint));
    const error = await refusal(pointer.load(task));
    expect([error.code, basename(error.path)]).toEqual([
      'broken-table',
      `${culprit}.metadata.json`,
    ]);
    expect(error.message).toContain(error.path);
    expect((await refusal(pointer.commit(change))).code).toBe('broken-table');
    const { metadataLocation } = await pointer.loadLastGood(task);
    expect(basename(metadataLocation)).toBe(`${fallback}.metadata.json`);
  });

  test.each([
    ['', 'broken-table', 'is empty'],
    ['[]', 'broken-table', 'has no format-version'],
    ['{"format-version":2}', 'broken-table', 'has no location'],
    ['{"format-version":4}', 'unsupported', 'format version 4'],
    ['{"format-version":1,"view-uuid":"x"}', 'not-a-table', 'a view'],
  ])('that holds %j is refused', async (content, code, cause) => {
    const folder = tempFolder();
    writeHadoopTable(folder, content);
    const error = await refusal((await open(folder)).load(task));
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
  });
});

describe('a path', () => {
  test('may be the folder, its metadata folder or a file, which stays pinned', async () => {
    const folder = folderWith('v1 v2');
    expect((await open(join(folder, 'metadata'))).address).toEqual({ table: folder });
    const file = join(folder, 'metadata/v1.metadata.json');
    const pinned = await open(file);
    expect(await pinned.load(task)).toMatchObject({ metadataLocation: file, location: folder });
    expect((await refusal(pinned.commit(change))).code).toBe('read-only');
  });

  test('is not read again when it is opened again', async () => {
    const [context, folder] = [testContext(), folderWith('v1')];
    const load = async () => (await openPath(context, folder)).load(task);
    expect(await load()).toBe(await load());
  });

  test('is no table for having a folder called metadata', async () => {
    const folder = tempFolder();
    writeHadoopTable(folder, '{}', 'notes.json');
    const storage = new LocalStorage();
    expect(await open(folder)).toBeNull();
    expect(await open(join(folder, 'absent'))).toBeNull();
    expect(await isTableFolder(storage, await storage.list(folder))).toBe(false);
    expect(await isTableFolder(storage, await storage.list(folderWith('00000-a')))).toBe(true);
  });

  test.each([
    ["a catalog's table", () => folderWith('00000-a')],
    [
      'a mirror of a Delta table',
      () => {
        const folder = folderWith('v1');
        mkdirSync(join(folder, '_delta_log'));
        return folder;
      },
    ],
  ])('to %s takes no commit', async (_, make) => {
    const folder = make();
    const before = fingerprint(folder);
    expect((await refusal((await open(folder)).commit(change))).code).toBe('read-only');
    expect(fingerprint(folder)).toEqual(before);
  });

  test('to a copy reads the copy and takes no commit, while a link is the table itself', async () => {
    const [original, elsewhere] = [folderWith('v1'), tempFolder()];
    cpSync(original, join(elsewhere, 'copy'), { recursive: true });
    symlinkSync(original, join(elsewhere, 'link'));
    const copy = await open(join(elsewhere, 'copy'));
    expect(await copy.load(task)).toMatchObject({
      location: join(elsewhere, 'copy'),
      movedFrom: original,
    });
    expect((await refusal(copy.commit(change))).message).toContain(original);
    expect((await (await open(join(elsewhere, 'link'))).commit(change)).outcome).toBe('committed');
  });
});

describe('a Hadoop commit', () => {
  function storageWhere(suffix, write) {
    const storage = new LocalStorage();
    const real = storage.write.bind(storage);
    storage.write = (path, ...rest) =>
      path.endsWith(suffix) ? write(() => real(path, ...rest)) : real(path, ...rest);
    return testContext({ storage });
  }

  test('moves the hint and drops checksums that no longer match', async () => {
    const folder = folderWith('v1', '1');
    const checksums = ['.version-hint.text.crc', '.v2.metadata.json.crc', '.v1.metadata.json.crc'];
    for (const name of checksums) writeHadoopTable(folder, 'crc', name);
    await append(await open(folder));
    expect(readFileSync(join(folder, 'metadata/version-hint.text'), 'utf8')).toBe('2');
    const left = checksums.filter((name) => existsSync(join(folder, 'metadata', name)));
    expect(left).toEqual(['.v1.metadata.json.crc']);
  });

  test('lands even if the hint cannot be written', async () => {
    const folder = folderWith('v1', '1');
    const context = storageWhere('version-hint.text', () => Promise.reject(new Error('Full')));
    const id = await append(await openPath(context, folder));
    expect(mainOf(await (await open(folder)).load(task))).toBe(id);
  });

  test('is unknown when storage does not confirm it, and deletes nothing', async () => {
    const folder = folderWith('v1', '1');
    const context = storageWhere('.json', (write) => write().then(() => 'unknown'));
    expect((await (await openPath(context, folder)).commit(change)).outcome).toBe('unknown');
    expect((await (await open(folder)).load(task)).metadata.properties).toEqual({ a: 'b' });
  });

  test('loses to a rival even while it changes the codec', async () => {
    const folder = folderWith('v1', '1');
    const rival = await open(folder);
    const context = storageWhere('.json', (write) => rival.commit(change).then(write));
    const gzip = setProperties({ 'write.metadata.compression-codec': 'gzip' });
    expect((await (await openPath(context, folder)).commit(gzip)).outcome).toBe('conflicted');
  });

  test('refuses a metadata path, as Java does', async () => {
    const request = setProperties({ 'write.metadata.path': tempFolder() });
    expect((await refusal((await open(folderWith('v1'))).commit(request))).code).toBe(
      'unsupported',
    );
  });

  test('sees that the table was dropped and made again under the same file name', async () => {
    const folder = tempFolder();
    const pointer = await createAtPath(testContext(), folder, definition());
    const uuid = (await pointer.load(task)).metadata['table-uuid'];
    rmSync(join(folder, 'metadata'), { recursive: true });
    await createAtPath(testContext(), folder, definition());
    const requirements = [{ type: 'assert-table-uuid', uuid }];
    expect((await pointer.commit({ ...change, requirements })).outcome).toBe('conflicted');
  });
});

describe('a Hadoop catalog', () => {
  test('lists past links in a circle, stray files and the tables of others', async () => {
    const warehouse = tempFolder();
    const catalog = await registryWith().resolve(warehouse);
    await catalog.create(ORDERS, definition());
    symlinkSync(warehouse, join(warehouse, 'shop/loop'));
    writeFileSync(join(warehouse, 'notes.txt'), '');
    mkdirSync(join(warehouse, 'shop/delta/_delta_log'), { recursive: true });
    cpSync(folderWith('00000-a'), join(warehouse, 'shop/theirs'), { recursive: true });
    const listing = await catalog.list(task);
    expect([tableNames(listing), listing.namespaces]).toEqual([['shop.orders'], [['shop']]]);
  });

  test('lets no name lead out of the warehouse', async () => {
    const catalog = await registryWith().resolve(tempFolder());
    for (const name of ['..', 'a/../../b']) {
      const error = await refusal(catalog.create({ namespace: [], name }, definition()));
      expect(error.code).toBe('invalid-input');
    }
  });
});
