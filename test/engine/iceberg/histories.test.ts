import {
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { cliText, runCli } from '../../support/cli';
import { addresses, editMetadata, filled, range, setPointer } from './damaged-tables';
import { commitDeletes, positionDeletes } from './delete-files';
import { openTable, orders } from './tables';

const ALL = range(12);
/** File systems stamp files by a coarse clock. */
const tick = () => setTimeout(15);

const metadataFiles = (current) =>
  readdirSync(dirname(current))
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => join(dirname(current), name));

/** Cuts a file as a crash would, which leaves its time. */
function tear(path, length = 0) {
  const { atimeMs, mtimeMs } = statSync(path);
  truncateSync(path, length);
  utimesSync(path, atimeMs / 1000, mtimeMs / 1000);
}

/** An append that wrote everything but its metadata file. */
async function crash({ table, metadata }, ...ids) {
  await tick();
  const [previous, current] = metadataFiles(metadata).slice(-2);
  await (await openTable(table.address)).append(orders('eu', ...ids));
  rmSync(metadataFiles(metadata).at(-1));
  setPointer(table.address.catalog, current, previous);
  await tick();
}

const namesIn = ({ choice }) => choice.histories.map(({ name }) => name);

describe("a crashed job's list", () => {
  test('is left out if it is newer than the torn metadata file', async () => {
    const lake = await filled();
    await crash(lake, 90);
    tear(lake.metadata);
    await lake.table.repairFindings(['metadata-torn inferred']);
    expect(await lake.table.ids()).toEqual(ALL);
  });

  test('is left out if it is older than the last sound metadata file', async () => {
    const lake = await filled();
    await crash(lake, 90);
    for (const name of ['one', 'two'])
      await (await openTable(lake.table.address)).createRef('tag', name);
    rmSync(metadataFiles(lake.metadata).at(-1));
    const plan = await lake.table.repairFindings(['metadata-missing inferred']);
    expect([plan.repair.adopted, await lake.table.ids()]).toEqual([[], ALL]);
  });

  test('gives way to a later one that was written just before the torn file', async () => {
    const lake = await filled();
    await crash(lake, 90);
    await (await openTable(lake.table.address)).append(orders('eu', 12));
    tear(metadataFiles(lake.metadata).at(-1));
    await lake.table.repairFindings(['metadata-torn inferred']);
    expect(await lake.table.ids()).toEqual([...ALL, 12]);
  });

  test('makes a choice where the metadata file is gone, and nothing changes until then', async () => {
    const lake = await filled();
    const { table, metadata } = lake;
    await crash(lake, 90);
    rmSync(metadata);
    const [finding] = await table.damage();
    expect(finding).toMatchObject({
      repairs: [],
      choice: { histories: [{ rows: 13 }, { rows: 12 }] },
    });
    expect(finding.choice.timeline.map(({ kind }) => kind)).toEqual([
      'sound',
      'unnamed',
      'unnamed',
    ]);
    await expect(table.plan({ kind: 'repair', accept: 'lossy' })).rejects.toThrow();
    await table.repairFindings(['metadata-missing inferred'], { choose: [namesIn(finding)[1]] });
    expect(await table.ids()).toEqual(ALL);
  });

  test('makes a choice where a copy has reset the times', async () => {
    const lake = await filled();
    await crash(lake, 90);
    truncateSync(lake.metadata);
    const folder = dirname(lake.metadata);
    const now = Date.now() / 1000;
    for (const [index, name] of readdirSync(folder).sort().entries())
      utimesSync(join(folder, name), now, now + index / 100);
    expect(namesIn((await lake.table.damage())[0])).toHaveLength(2);
  });

  test('is left out if the torn file still names its snapshot', async () => {
    const lake = await filled();
    await crash(lake, 90);
    truncateSync(lake.metadata, readFileSync(lake.metadata, 'utf8').indexOf('"snapshots"'));
    await lake.table.repairFindings(['metadata-torn inferred']);
    expect(await lake.table.ids()).toEqual(ALL);
  });
});

test('a crashed append and a lost change of settings leave what a lost append leaves', async () => {
  const crashed = await filled();
  await crash(crashed, 90);
  await (await openTable(crashed.table.address)).createRef('tag', 'settings');
  const appended = await filled();
  await tick();
  await (await openTable(appended.table.address)).append(orders('eu', 90));

  const evidence = async ({ folder, metadata, table }) => {
    rmSync(metadataFiles(metadata).at(-1));
    const files = readdirSync(folder, { recursive: true })
      .map((name) => ({ name: basename(name), stats: statSync(join(folder, name)) }))
      .filter(({ stats }) => stats.isFile());
    const sound = statSync(metadata).mtimeMs;
    const { repair, risks } = await table.plan({ kind: 'repair', accept: 'inferred' });
    return {
      // Names differ only by random ids.
      files: files
        .map(({ name, stats }) =>
          [
            name.replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?<=snap-)\d+/g, ''),
            stats.mtimeMs > sound,
          ].join(),
        )
        .sort(),
      adopted: repair.adopted.map(({ rows }) => rows),
      warning: risks.find(({ code }) => code === 'commit-inferred')?.message,
    };
  };
  const found = await evidence(crashed);
  expect(found).toEqual(await evidence(appended));
  expect(found).toMatchObject({
    adopted: [1],
    warning: expect.stringContaining('a job that crashed'),
  });
});

test('the command line lays out the rows of each history, and takes the chosen one', async () => {
  const lake = await filled();
  await crash(lake, 9090);
  rmSync(lake.metadata);
  const { table: name, catalog } = lake.table.address;
  const repair = ['repair', name, '--catalog', catalog];
  const { code, stdout } = await runCli([...repair, '--accept', 'inferred', '--yes']);
  expect(code).toBe(1);
  expect(stdout).toMatch(/Rows +13 +12\n/);
  expect(stdout).toMatch(/1 row +once +absent +9090 +eu/);
  const names = [...stdout.matchAll(/--choose (append\S+)/g)].map(([, each]) => each);
  await cliText(...repair, '--choose', names.at(-1), '--yes');
  expect(await lake.table.ids()).toEqual(ALL);
});

test.each([
  ['append', ALL],
  ['append-staged', range(9)],
])('with write-audit-publish, a lost snapshot may be %s', async (name, ids) => {
  const properties = { 'write.wap.enabled': 'true' };
  const { table, metadata, versions } = await filled(addresses.sqlite(), { properties });
  rmSync(metadata);
  expect(namesIn((await table.damage())[0])).toEqual(['append', 'append-staged']);
  await table.repairFindings(['metadata-missing inferred'], { choose: [name] });
  const driver = await openTable(table.address);
  expect([await driver.ids(), await driver.ids(versions[3])]).toEqual([ids, ALL]);
});

test.each([
  ['before', ALL],
  ['publish-audit', [...ALL, 50]],
])('with a branch ahead of main, a lost commit without files may be %s', async (name, ids) => {
  const { driver, table, metadata } = await filled();
  await driver.createRef('branch', 'audit');
  await driver.append(orders('eu', 50), 'audit');
  await driver.createRef('tag', 'lost');
  rmSync(metadataFiles(metadata).at(-1));
  expect((await table.damage())[0].choice.histories).toMatchObject([
    { name: 'before', rows: 12 },
    { name: 'publish-audit', rows: 13 },
  ]);
  await table.repairFindings(['metadata-missing inferred'], { choose: [name] });
  expect(await table.ids()).toEqual(ids);
});

describe('a lost CREATE OR REPLACE', () => {
  /** One commit takes the main branch away, sets a schema and spec, and adds a first snapshot. */
  async function replaced() {
    const lake = await filled();
    const sound = readFileSync(lake.metadata);
    const { atimeMs, mtimeMs } = statSync(lake.metadata);
    editMetadata(lake.metadata, (json) => {
      const [id] = json.schemas[0].fields;
      const fields = [id, { id: 3, name: 'town', type: 'string', required: false }];
      json.schemas.push({ type: 'struct', 'schema-id': 1, fields });
      json['partition-specs'].push({ 'spec-id': 1, fields: [] });
      delete json['current-snapshot-id'];
      Object.assign(json, {
        'current-schema-id': 1,
        'default-spec-id': 1,
        'last-column-id': 3,
        refs: {},
      });
    });
    await tick();
    await (await openTable(lake.table.address)).append([{ id: 70, town: 'Oslo' }]);
    writeFileSync(lake.metadata, sound);
    utimesSync(lake.metadata, atimeMs / 1000, mtimeMs / 1000);
    return { table: lake.table, lost: metadataFiles(lake.metadata).at(-1) };
  }
  const rowsOf = async (table) => (await openTable(table.address)).rows();

  test('is rebuilt if its list was written just before the torn file', async () => {
    const { table, lost } = await replaced();
    tear(lost);
    await table.repairFindings(['metadata-torn inferred']);
    expect(await rowsOf(table)).toEqual([{ id: 70, town: 'Oslo' }]);
  });

  test('is otherwise a choice', async () => {
    const { table, lost } = await replaced();
    rmSync(lost);
    expect((await table.damage())[0].choice.histories).toMatchObject([
      { name: 'replace', rows: 1 },
      { name: 'before', rows: 12 },
    ]);
    await table.repairFindings(['metadata-missing inferred'], { choose: ['replace'] });
    expect(await rowsOf(table)).toEqual([{ id: 70, town: 'Oslo' }]);
  });
});

describe('a catalog that is two commits behind', () => {
  async function rewound() {
    const lake = await filled();
    const files = metadataFiles(lake.metadata);
    setPointer(lake.table.address.catalog, files[2], files[1]);
    return lake;
  }

  test('is moved on to a torn newest file, which is rebuilt', async () => {
    const { table, metadata } = await rewound();
    tear(metadata);
    await table.repairFindings(['metadata-torn inferred', 'catalog-pointer-stale inferred']);
    expect(await table.ids()).toEqual(ALL);
  });

  test('is damaged though the newest file is gone, whose list may be of a crash', async () => {
    const { table, metadata } = await rewound();
    rmSync(metadata);
    const found = await table.damage();
    expect(found.map(({ code, repairs }) => [code, repairs])).toEqual([
      ['metadata-missing', []],
      ['catalog-pointer-stale', []],
    ]);
    expect(namesIn(found[0])).toEqual(['append', 'before']);
    await table.applied({ kind: 'repair', accept: 'inferred', choose: ['append'] });
    expect([await table.findings(), await table.ids()]).toEqual([[], ALL]);
    await table.applied({ kind: 'undo-repair' });
    expect(await table.ids()).toEqual(range(6));
  });
});

test.each([
  ['forward', ALL],
  ['stay', range(9)],
])('a catalog that was set one commit back by hand can go %s', async (name, ids) => {
  const { table, metadata } = await filled();
  setPointer(table.address.catalog, metadataFiles(metadata)[3], null);
  await table.repairFindings(['catalog-pointer-stale inferred'], { choose: [name] });
  expect(await table.ids()).toEqual(ids);
});

describe('a lost commit', () => {
  test('is rebuilt from its manifests where its list is gone too', async () => {
    const { driver, table } = await filled();
    await driver.replace('eu', orders('eu', 20));
    const { metadata, list } = await table.layout();
    for (const path of [metadata, list]) rmSync(path);
    await table.repairFindings(['metadata-missing inferred']);
    expect(await table.ids()).toEqual([3, 4, 5, 9, 10, 11, 20]);
  });

  test('gives up just the rows of its own torn data file', async () => {
    const { table, metadata, files } = await filled();
    rmSync(metadata);
    tear(files[0].location, 30);
    const plan = await table.repairFindings(['metadata-missing inferred', 'data-file-torn lossy']);
    expect([plan.repair.losses.map(({ rows }) => rows), await table.ids()]).toEqual([
      [3],
      range(9),
    ]);
  });

  test('cannot tell its loss if only the torn file shows that it made a snapshot', async () => {
    const { table, metadata, list, manifests, files } = await filled();
    tear(metadata, readFileSync(metadata, 'utf8').indexOf('"snapshots"'));
    for (const path of [list, manifests[0], files[0].location]) rmSync(path);
    const plan = await table.repairFindings(['metadata-torn lossy']);
    expect([plan.repair.losses.map(({ rows }) => rows), await table.ids()]).toEqual([
      [null],
      range(9),
    ]);
  });

  test('removes the files that its summary counts, where its list and manifests are gone', async () => {
    const { driver, table, manifests: older } = await filled();
    await driver.append([...orders('asia', 20, 21), ...orders('mars', 22)]);
    await driver.replace('asia');
    const { list, manifests } = await table.layout();
    for (const path of [list, ...manifests.filter((one) => !older.includes(one))]) rmSync(path);
    await table.repairFindings(['manifest-list-missing inferred']);
    expect(await table.ids()).toEqual([...ALL, 22]);
  });
});

test('a manifest of data and the manifest of its deletes are rebuilt in one run', async () => {
  const { driver, table, files } = await filled(addresses.hadoop());
  await commitDeletes(driver, [
    { ...(await positionDeletes(driver, [[files[0], 1]])), region: 'us' },
  ]);
  const { manifests } = await table.layout();
  for (const path of [manifests[0], manifests.at(-1)]) rmSync(path);
  await table.repairFindings(['manifest-missing inferred', 'manifest-missing inferred']);
  expect(await table.ids()).toEqual([...range(10), 11]);
});
