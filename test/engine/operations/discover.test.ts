import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deltaTable, tableAt, tempFolder, testService } from '../../support/lake';

const names = ({ tables }) => tables.map(({ parents, name }) => [...parents, name].join('/'));

test('finds tables at any depth, once each, without entering them', async () => {
  const lake = tempFolder();
  for (const path of ['t10', 't2', 'a/b/deep', 't2/inner', '.trash/hidden'])
    await deltaTable({}, { path: join(lake, path) });
  symlinkSync(lake, join(lake, 'a', 'loop'));
  const service = testService();
  expect(names(await service.call('lake.tables', { path: lake }))).toEqual([
    'a/b/deep',
    't2',
    't10',
  ]);
  for (const path of ['t10', 't10/_delta_log']) {
    expect(names(await service.call('lake.tables', { path: join(lake, path) }))).toEqual(['t10']);
  }
});

test('a folder that cannot be listed is reported, and spoils nothing', async () => {
  const lake = tempFolder();
  await deltaTable({}, { path: join(lake, 'orders') });
  symlinkSync(tempFolder(), join(lake, 'elsewhere'));
  const listing = await testService({ roots: [lake] }).call('lake.tables', { path: lake });
  expect(names(listing)).toEqual(['orders']);
  expect(listing.problems).toMatchObject([{ code: 'outside-roots' }]);
});

test.each([
  ['none', 'does not exist'],
  ['empty', 'it is empty'],
  ['plain', 'it holds Parquet files'],
  ['plain/a.parquet', 'it is a file'],
])('%s is no table, because %s', async (path, cause) => {
  const lake = tempFolder();
  for (const folder of ['empty', 'plain']) mkdirSync(join(lake, folder));
  writeFileSync(join(lake, 'plain', 'a.parquet'), '');
  await expect(tableAt({ table: join(lake, path) }).call('table.info')).rejects.toThrow(cause);
});
