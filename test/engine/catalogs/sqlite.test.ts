import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  catalogFileTables,
  locateTable,
  parseIdentifier,
} from '../../../src-main/engine/iceberg/catalogs';
import {
  append,
  commitOrFail,
  definition,
  mainOf,
  ORDERS,
  refusal,
  registryWith,
  setProperties,
  tableNames,
  task,
} from './fixtures';
import { fingerprint, tempFolder, testContext } from '../../support/lake';

const change = setProperties({ a: 'b' });
const resolve = (reference) => registryWith().resolve(reference);
const open = async (reference, name = 'shop.orders') =>
  (await resolve(reference)).table(parseIdentifier(name), task);

async function lake(catalogPath = 'catalog.db') {
  const root = join(tempFolder(), 'lake');
  const file = join(root, catalogPath);
  const catalog = await resolve(`sqlite:///${file}?warehouse=file://${root}/wh`);
  const pointer = await catalog.create(ORDERS, definition());
  return { root, file, catalog, pointer, id: await append(pointer) };
}

/** Runs SQL in another process, which keeps the file open until the returned function is called. */
async function hold(file, sql) {
  const script = `globalThis.db = new (require('libsql'))(process.argv[1]); db.exec(process.argv[2]);
    console.log('done'); process.stdin.resume().on('end', () => db.close());`;
  const child = spawn(process.execPath, ['-e', script, file, sql], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const ended = once(child, 'close');
  const release = () => child.stdin.end() && ended;
  onTestFinished(release);
  await Promise.race([
    once(child.stdout, 'data'),
    ended.then(() => Promise.reject(new Error(sql))),
  ]);
  return release;
}

const execute = async (file, sql) => (await hold(file, sql))();

async function discover(folder) {
  const context = testContext();
  return catalogFileTables(context, await context.storage.list(folder), task);
}

describe('looking', () => {
  const RENAME = "PRAGMA journal_mode = WAL; UPDATE iceberg_tables SET table_name = 'sales'";

  async function expectUntouched(root, name) {
    const before = fingerprint(root);
    expect(tableNames(await discover(root))).toEqual([name]);
    expect(mainOf(await (await open(join(root, 'catalog.db'), name)).load(task))).not.toBeNull();
    expect(fingerprint(root)).toEqual(before);
  }

  test('changes nothing', async () => {
    await expectUntouched((await lake()).root, 'shop.orders');
  });

  test('changes nothing beside a write-ahead log that is closed', async () => {
    const { root, file } = await lake();
    await execute(file, RENAME);
    expect(readdirSync(root)).toEqual(['catalog.db', 'wh']);
    await expectUntouched(root, 'shop.sales');
  });

  test('reads a write-ahead log that is in use, or that a backup left without its index', async () => {
    const { root, file } = await lake();
    await hold(file, RENAME);
    await expectUntouched(root, 'shop.sales');
    const backup = tempFolder();
    cpSync(root, backup, { recursive: true, filter: (path) => !path.endsWith('-shm') });
    await expectUntouched(backup, 'shop.sales');
    const pointer = await open(file, 'shop.sales');
    expect(await append(pointer)).toBe(mainOf(await pointer.load(task)));
  });

  test('makes no file where there is none', async () => {
    const folder = tempFolder();
    const error = await refusal(open(`sqlite:///${folder}/typo.db`));
    expect(error).toMatchObject({ code: 'not-found', path: `${folder}/typo.db` });
    expect(readdirSync(folder)).toEqual([]);
  });
});

test('every spelling of a file gives one address', async () => {
  const file = join(tempFolder(), "it's 100% a #1?.db");
  const { address } = await (await resolve(file)).create(ORDERS, definition());
  for (const reference of [
    address.catalog,
    `sqlite:///${file}`,
    `sqlite+pysqlite:///${file}?timeout=5`,
    `jdbc:sqlite:${file}`,
    `jdbc:sqlite:file:${file}`,
    `file://${file}`,
  ]) {
    expect((await open(reference)).address).toEqual(address);
  }
});

test("a commit waits for another program's lock", async () => {
  const { file, pointer } = await lake();
  const release = await hold(file, 'BEGIN IMMEDIATE');
  const committing = pointer.commit(change);
  setTimeout(release, 300);
  expect((await committing).outcome).toBe('committed');
});

test('a statement that fails leaves the table, and the connection, as they were', async () => {
  const { root, file, pointer, id } = await lake();
  await execute(
    file,
    "CREATE TRIGGER frozen BEFORE UPDATE ON iceberg_tables BEGIN SELECT RAISE(ABORT, 'frozen'); END",
  );
  expect((await refusal(pointer.commit(change))).message).toMatch('frozen');
  expect(readdirSync(join(root, 'wh/shop/orders/metadata'))).toHaveLength(2);
  await execute(file, 'DROP TRIGGER frozen');
  expect(mainOf(await commitOrFail(pointer, change))).toBe(id);
});

test('views are not tables, and a table may have no type or no type column', async () => {
  const { file, catalog } = await lake();
  await execute(
    file,
    `UPDATE iceberg_tables SET iceberg_type = NULL;
     INSERT INTO iceberg_tables VALUES ('default', 'shop', 'view', '/v', NULL, 'VIEW'),
                                       ('default', 'shop', 'blank', NULL, NULL, 'TABLE')`,
  );
  expect(tableNames(await catalog.list(task))).toEqual(['shop.blank', 'shop.orders']);
  expect((await refusal(open(file, 'shop.view'))).code).toBe('not-found');
  expect((await refusal((await open(file, 'shop.blank')).load(task))).code).toBe('broken-table');
  const view = { ...ORDERS, name: 'view' };
  expect((await refusal(catalog.create(view, definition()))).message).toMatch('already has');
  await execute(file, 'ALTER TABLE iceberg_tables DROP iceberg_type');
  const pointer = await catalog.create({ ...ORDERS, name: 'old' }, definition());
  expect(await append(pointer)).toBe(mainOf(await pointer.load(task)));
});

test('a file with several catalogs keeps their tables apart', async () => {
  const { file, id } = await lake();
  const staging = await resolve(`sqlite:///${file}?catalog=Staging`);
  await staging.create(ORDERS, definition());
  await staging.create({ ...ORDERS, name: 'drafts' }, definition());
  expect(tableNames(await (await resolve(file)).list(task))).toEqual([
    'default.shop.orders',
    'Staging.shop.drafts',
    'Staging.shop.orders',
  ]);
  expect((await refusal(open(file))).hint).toBe(
    'Write Staging.shop.orders or default.shop.orders.',
  );
  expect(mainOf(await (await open(file, 'default.shop.orders')).load(task))).toBe(id);
  expect((await open(file, 'shop.drafts')).address.table).toBe('Staging.shop.drafts');

  const uri = `sqlite:///${file}`;
  const env = { PYICEBERG_CATALOG__STAGING__URI: uri, PYICEBERG_CATALOG__PROD__URI: uri };
  const list = async (name) => (await registryWith({ env }).resolve(name)).list(task);
  expect(tableNames(await list('staging'))).toEqual(['shop.drafts', 'shop.orders']);
  expect((await list('prod')).problems[0].message).toMatch('no catalog called "prod"');
});

test('new metadata follows write.metadata.path', async () => {
  const { root, pointer } = await lake();
  const apart = tempFolder();
  await commitOrFail(pointer, setProperties({ 'write.metadata.path': `${apart}/` }));
  await append(pointer);
  const table = await pointer.load(task);
  expect(table.metadataLocation).toMatch(`${apart}/00003-`);
  expect(table).toMatchObject({ location: `${root}/wh/shop/orders`, readOnly: null });
});

test('a copied lake is known as one where its metadata is kept apart from its tables', async () => {
  const { root, pointer } = await lake();
  await commitOrFail(pointer, setProperties({ 'write.metadata.path': `${root}/meta/orders` }));
  const copy = join(tempFolder(), 'copy');
  cpSync(root, copy, { recursive: true });
  const copied = await open(`${copy}/catalog.db`);
  expect((await copied.load(task)).location).toBe(`${copy}/wh/shop/orders`);
  expect((await refusal(copied.commit(change))).code).toBe('read-only');
});

test('discovery knows catalogs by their content, and reports a damaged one', async () => {
  const { root, file } = await lake('metastore');
  await execute(join(root, 'other.db'), 'CREATE TABLE notes (text)');
  writeFileSync(join(root, 'Thumbs.db'), 'pictures');
  writeFileSync(join(root, 'torn.db'), 'SQLite format 3\0 and no more');
  expect(await discover(root)).toEqual({
    tables: [
      {
        address: { table: 'shop.orders', catalog: `sqlite:///${file}` },
        name: 'orders',
        parents: ['shop'],
        format: 'iceberg',
        location: `${root}/wh/shop/orders`,
      },
    ],
    problems: [expect.objectContaining({ path: join(root, 'torn.db') })],
  });
});

describe.each(['catalog.db', 'meta/catalog.db', 'wh/shop/orders/catalog.db'])(
  'a lake with its catalog in %s',
  (catalogPath) => {
    const copyOf = (root) => {
      const copy = join(dirname(root), 'copy');
      cpSync(root, copy, { recursive: true });
      return copy;
    };

    test.each(['copied', 'moved'])(
      'is read where it lies once %s, and not written',
      async (how) => {
        const { root, pointer, id } = await lake(catalogPath);
        const copy = copyOf(root);
        if (how === 'moved') renameSync(root, `${root}-gone`);
        else await append(pointer);
        const before = fingerprint(dirname(root));
        const copied = await open(join(copy, catalogPath));
        const table = await copied.load(task);
        expect(mainOf(table)).toBe(id);
        expect(table.metadataLocation).toMatch(copy);
        expect(table).toMatchObject({
          location: `${copy}/wh/shop/orders`,
          movedFrom: `${root}/wh/shop/orders`,
        });
        expect((await discover(dirname(join(copy, catalogPath)))).tables[0].location).toBe(
          table.location,
        );
        expect((await refusal(copied.commit(change))).code).toBe('read-only');
        expect(fingerprint(dirname(root))).toEqual(before);
      },
    );

    test('says so when a copy lacks the file that its catalog names', async () => {
      const { root } = await lake(catalogPath);
      const copied = await open(join(copyOf(root), catalogPath));
      const file = await copied.currentLocation(task);
      rmSync(file);
      expect((await copied.load(task)).readOnly.message).toMatch('beside a copy of this table');
      expect((await refusal(copied.commit(change))).code).toBe('read-only');
      rmSync(root, { recursive: true });
      expect(await refusal(copied.load(task))).toMatchObject({ code: 'broken-table', path: file });
    });

    test('stays writable through a link, and with a backup inside it', async () => {
      const { root } = await lake(catalogPath);
      renameSync(copyOf(root), join(root, 'lake'));
      symlinkSync(root, `${root}-link`);
      for (const folder of [root, `${root}-link`]) {
        const pointer = await open(join(folder, catalogPath));
        expect((await pointer.commit(change)).outcome).toBe('committed');
      }
    });
  },
);

test("a catalog that is kept apart from its warehouse is not a copy's", async () => {
  const { file, root } = await lake();
  const apart = join(tempFolder(), 'catalog.db');
  renameSync(file, apart);
  expect((await (await open(apart)).commit(change)).outcome).toBe('committed');

  const copy = join(dirname(root), 'copy');
  cpSync(`${root}/wh/shop/orders`, `${copy}/orders`, { recursive: true });
  const error = await refusal(
    locateTable(testContext(), await resolve(apart), `${copy}/orders`, task),
  );
  expect(error.hint).toMatch(`same table, but lies in ${root}/wh/shop/orders`);
});

test("a copy makes no table in its original's namespace folder", async () => {
  const { root, file } = await lake();
  await execute(
    file,
    `INSERT INTO iceberg_namespace_properties VALUES ('default', 'shop', 'location', '${root}/ns')`,
  );
  const copy = join(tempFolder(), 'copy');
  mkdirSync(copy);
  cpSync(root, copy, { recursive: true });
  const create = async (folder) =>
    (await resolve(`${folder}/catalog.db`)).create({ ...ORDERS, name: 'new' }, definition());
  expect((await refusal(create(copy))).code).toBe('read-only');
  expect((await (await create(root)).load(task)).location).toBe(`${root}/ns/new`);
});
