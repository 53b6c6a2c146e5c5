import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lived } from '../engine/maintenance/tables';
import { cliJson, cliText, refusal } from '../support/cli';

test('vacuum prints what it costs, keeps its floor, and deletes only with --yes', async () => {
  const { path } = await lived('delta');
  const text = await cliText('vacuum', path);
  expect(text).toMatch(/Frees +[\d.]+ \w*B\n[^]*Lost for good +1 version +1 [^]*Add --yes/);
  expect(await refusal(['vacuum', path, '--retain-hours', '0', '--yes'])).toContain('floor');

  const { files, result } = await cliJson('vacuum', path, '--list', '--yes');
  expect(result.cleanup).toEqual({ files: 1, bytes: files[0].size, spared: 0, stopped: null });
  expect(existsSync(join(path, files[0].path))).toBe(false);
});

test('--spark-sql prints only the statements', async () => {
  const { path } = await lived('iceberg');
  const flags = ['--spark-sql', '--spark-table', 'prod.shop.orders'];
  expect(await cliText('delete', path, '--where', 'id = 5', ...flags)).toMatch(
    /^(SET .*;\n)+DELETE FROM prod\.shop\.orders WHERE id = 5L;\n$/,
  );
});
