import { readdirSync, readFileSync, rmSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { addresses, filled, range, setPointer } from './damaged-tables';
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
