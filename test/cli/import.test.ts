import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FORMATS, parquetFiles, saved, site } from '../engine/import/files';
import { cliJson, cliText, refusal, scratchFolder, startCli } from '../support/cli';
import { fingerprint } from '../support/lake';

const CSV = 'id,region\n1,eu\n2,us\n3,uk\n';
const dataFiles = (path: string) =>
  readdirSync(path, { recursive: true }).filter((name) => String(name).endsWith('.parquet'));

async function killed(...args: string[]) {
  const hook = new URL('../support/kill-at-file.mjs', import.meta.url).href;
  const { child, ended } = startCli(['import', ...args, '--yes'], {
    env: { NODE_OPTIONS: `--import ${hook}`, TMPDIR: scratchFolder() },
  });
  await ended;
  expect(child.signalCode).toBe('SIGKILL');
}

test.each(FORMATS)('an import into %s that is killed halfway changes nothing', async (format) => {
  const table = site();
  const source = table.source('a.csv', CSV);
  await killed(table.path, ...source.files, '--create', format, '--partition-by', 'region');
  expect(dataFiles(table.path)).toHaveLength(1);
  await expect(table.ids()).rejects.toMatchObject({ code: 'not-a-table' });

  await table.apply({ kind: 'create', format, source, partitioning: ['region'] });
  const [before, { token }] = [fingerprint(table.path), await table.call('table.status')];
  const more = table.source('b.csv', CSV.replace(/\d/g, '1$&'));
  await killed(table.path, ...more.files, '--overwrite');
  expect(dataFiles(table.path)).toHaveLength(1 + 3 + 1);
  expect(fingerprint(table.path)).toEqual(expect.arrayContaining(before));
  expect(await table.call('table.status')).toMatchObject({ token, damage: null });
  expect(await table.ids()).toEqual([1, 2, 3]);

  await table.apply({ kind: 'import', source: more, replace: 'true' });
  expect(await table.ids()).toEqual([11, 12, 13]);
});

test('a saved import needs its file named again', async () => {
  const table = site();
  const [file] = table.source('a.csv', 'ID;Preis\n1;1.500\n').files;
  const plan = join(table.folder, 'plan.json');
  await cliText(
    'import',
    table.path,
    file,
    '--create',
    'delta',
    '--decimal',
    'comma',
    '--rename',
    'preis=price',
    '--type',
    'Preis=int',
    '--save-plan',
    plan,
  );
  expect(await refusal(['apply', plan, '--yes'])).toContain('--source');
  await cliText('apply', plan, '--source', file, '--yes');
  expect(await table.exported()).toBe('{"ID":1,"price":1500}\n');
});

test('convert lists what is wrong, and goes ahead when told to', async () => {
  const table = site();
  await parquetFiles(table.path, { 'region=eu/a.parquet': 'SELECT 1 AS id' });
  saved(join(table.path, 'region=eu/b.parquet'), 'PAR1');
  const { code, stdout, stderr } = await startCli([
    'convert',
    table.path,
    '--to',
    'iceberg',
    '--yes',
  ]).ended;
  expect(code).toBe(2);
  expect(stdout).toMatch(/torn-file.*\n.*region=eu\/b.parquet/);
  expect(stderr).toContain('--skip-bad-files');
  expect(
    await cliJson('convert', table.path, '--to', 'iceberg', '--skip-bad-files', '--yes'),
  ).toMatchObject({ report: { files: 1, rows: 1 }, result: { outcome: 'committed' } });
});
