import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fingerprint, tableAt } from '../../support/lake';
import { FORMATS, parquetFiles, saved, site } from './files';

const ids = (from: number, to: number, more = '') =>
  `SELECT range AS id${more} FROM range(${from}, ${to + 1})`;
const SOUND = {
  'day=2024-01-01/shop=a%2Fb/part-0.parquet': ids(1, 3),
  'day=2024-01-02/shop=007/000000_0': ids(4, 5, ', \'x\' AS "a note"'),
  'day=__HIVE_DEFAULT_PARTITION__/shop=007/part-0.parquet': ids(6, 6),
};

async function hive(format: string, files: Record<string, string> = SOUND, options = '') {
  const table = site();
  const paths = await parquetFiles(table.path, files, options);
  saved(join(table.path, '_SUCCESS'), '');
  const intent = { kind: 'convert', format };
  const findings = async () =>
    (await table.call('convert.inspect', { intent })).findings.map(({ code, needs, paths }) =>
      [code, needs, ...paths].join(' '),
    );
  return { ...table, paths, intent, findings };
}

describe.each(FORMATS)('%s', (format) => {
  test('a folder becomes a table, and none of its files changes', async () => {
    const table = await hive(format);
    const before = fingerprint(table.path);
    const plan = await table.plan(table.intent);
    expect(fingerprint(table.path)).toEqual(before);
    expect(plan.effect.after).toMatchObject({ rows: 6, files: 3 });
    await table.call('plan.apply', { plan });
    expect(fingerprint(table.path)).toEqual(expect.arrayContaining(before));
    expect(await table.columns()).toEqual(['id long', 'a note string', 'day date', 'shop string']);
    expect((await table.cells()).sort().slice(2)).toEqual([
      ['3', null, '2024-01-01', 'a/b'],
      ['4', 'x', '2024-01-02', '007'],
      ['5', 'x', '2024-01-02', '007'],
      ['6', null, null, '007'],
    ]);
    expect(
      (await table.call('files.page', { where: 'id = 4', show: 'kept', offset: 0, limit: 9 }))
        .files,
    ).toHaveLength(1);
    await table.apply({
      kind: 'import',
      source: table.source('more.csv', 'id,a note,shop\n7,y,007'),
    });
    expect(await table.ids({ where: '`a note` IS NOT NULL' })).toEqual([4, 5, 7]);
  });

  test('what is wrong is shown first, and must be waived by name', async () => {
    const home = 'day=2024-01-01/shop=a%2Fb';
    const table = await hive(format, {
      ...SOUND,
      [`${home}/text.parquet`]: "SELECT '8' AS id",
      'stray.parquet': ids(9, 9),
      '_temporary/0/part-1.parquet': ids(10, 10),
    });
    const whole = readFileSync(table.paths[0]);
    saved(join(table.path, home, 'cut.parquet'), whole.subarray(0, -10));
    saved(join(table.path, home, 'empty.parquet'), '');
    saved(
      join(table.path, home, 'garbled.parquet'),
      Buffer.from(whole).fill(255, whole.length - 120, whole.length - 8),
    );
    saved(join(table.path, 'notes.txt'), 'hello');
    expect((await table.findings()).filter((line) => !line.includes(' nothing'))).toEqual([
      'unfinished-job acceptUnfinished _temporary',
      `torn-file skipBadFiles ${home}/cut.parquet ${home}/empty.parquet ${home}/garbled.parquet`,
      'foreign-file skipBadFiles notes.txt',
      'misplaced-file skipBadFiles stray.parquet',
      `type-conflict skipBadFiles ${home}/text.parquet`,
    ]);
    await expect(table.plan({ ...table.intent, skipBadFiles: true })).rejects.toThrow(
      'never finished',
    );
    await table.apply({ ...table.intent, skipBadFiles: true, acceptUnfinished: true });
    expect(await table.ids()).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test('a file that arrives after the review stops it', async () => {
    const table = await hive(format);
    const plan = await table.plan(table.intent);
    await parquetFiles(table.path, { 'day=2024-01-03/shop=x/late.parquet': ids(7, 7) });
    await expect(table.call('plan.apply', { plan })).rejects.toThrow(
      'no longer those that were reviewed',
    );
  });

  test('a file must agree with its folder', async () => {
    const table = await hive(format, {
      'n=1/a.parquet': ids(1, 2, ', 1 AS n'),
      'n=2/a.parquet': ids(3, 3, ', 5 AS n'),
    });
    const before = fingerprint(table.path);
    await expect(table.apply(table.intent)).rejects.toThrow('holds values of n other than');
    expect(fingerprint(table.path)).toEqual(before);
  });
});

test.each([
  ['_change_data/a.parquet', 'former-table never _change_data'],
  ['metadata/snap-1-1-a.avro', 'former-table never metadata/snap-1-1-a.avro'],
  ['_lakewright_creating', 'former-table never _lakewright_creating'],
])('what a table left behind is never converted: %s', async (trace, finding) => {
  const table = await hive('delta');
  saved(join(table.path, trace), 'x');
  expect(await table.findings()).toContain(finding);
  await expect(
    table.plan({ ...table.intent, skipBadFiles: true, acceptUnfinished: true }),
  ).rejects.toThrow('deleted rows would come back');
});

test('a copy in a plain folder does not double the rows in silence', async () => {
  const table = await hive('delta', {
    'backup/n=1/a.parquet': ids(1, 2),
    'n=1/a.parquet': ids(1, 2),
  });
  expect(await table.findings()).toEqual(['misplaced-file skipBadFiles backup/n=1/a.parquet']);
  const runs = await hive('delta', { 'old/a.parquet': ids(1, 2), 'new/a.parquet': ids(1, 2) });
  expect((await runs.plan(runs.intent)).risks[0].message).toContain('join the table: new, old.');
});

test('files that job markers disown are found', async () => {
  const table = await hive('delta', {
    'part-tid-1-a.parquet': ids(1, 1),
    'part-tid-2-a.parquet': ids(2, 2),
    'part-tid-3-a.parquet': ids(3, 3),
  });
  saved(
    join(table.path, '_committed_2'),
    '{"added":["part-tid-2-a.parquet"],"removed":["part-tid-1-a.parquet"]}',
  );
  saved(join(table.path, '_started_3'), '');
  await table.apply({ ...table.intent, skipBadFiles: true });
  expect(await table.ids()).toEqual([2]);
});

test('columns that other engines would misread are refused', async () => {
  const unsigned = await hive('delta', { 'a.parquet': 'SELECT 1::UINTEGER AS id' });
  await expect(unsigned.plan(unsigned.intent)).rejects.toThrow('id as an unsigned integer');
  const swapped = await hive(
    'iceberg',
    { 'a.parquet': 'SELECT 1 AS a, 2 AS b' },
    ', FIELD_IDS {a: 2, b: 1}',
  );
  await expect(swapped.plan(swapped.intent)).rejects.toThrow('column ids of another table');
});

test('into a catalog, with a chosen partition type', async () => {
  const { path, folder } = await hive('iceberg', { 'month=01/a.parquet': ids(1, 1) });
  const table = tableAt({
    table: 'sales.orders',
    catalog: `sqlite:///${join(folder, 'catalog.db')}`,
  });
  await table.apply({
    kind: 'convert',
    format: 'iceberg',
    folder: path,
    columns: [{ name: 'month', type: 'int' }],
  });
  expect(await table.cells()).toEqual([['1', '1']]);

  const bad = await hive('iceberg', { 'n=2/a.parquet': ids(3, 3, ', 5 AS n') });
  const other = tableAt({ ...table.address, table: 'sales.other' });
  await expect(other.apply({ ...bad.intent, folder: bad.path })).rejects.toThrow('other than');
  await expect(other.ids()).rejects.toMatchObject({ code: 'not-found' });
});

test('a timestamp folder that names no zone is not taken for UTC', async () => {
  const files = { 'hour=2024-01-01 00%3A00%3A00/part-0.parquet': ids(1, 1) };
  const typed = (type: string) => ({ columns: [{ name: 'hour', type }] });
  const [delta, iceberg] = [await hive('delta', files), await hive('iceberg', files)];
  await delta.apply({ ...delta.intent, ...typed('timestamp') });
  expect(await tableAt({ table: delta.path }).cells({ timeZone: 'Asia/Tokyo' })).toEqual([
    ['1', '2023-12-31T15:00:00Z'],
  ]);
  await expect(iceberg.apply({ ...iceberg.intent, ...typed('timestamp') })).rejects.toThrow(
    'name no time zone',
  );
  await iceberg.apply({ ...iceberg.intent, ...typed('timestamp_ntz') });
});
