import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createService } from '../../src-main/service';
import { tableAt, tempFolder } from '../support/lake';

const corpus = resolve(import.meta.dirname, '../../../shared/corpus');
const service = createService({ env: {} });
afterAll(() => service.close());

function unpacked(name: string, table: string) {
  const folder = tempFolder();
  execFileSync('tar', ['-xzf', join(corpus, name, 'table.tar.gz'), '-C', folder]);
  return tableAt({ table: join(folder, table) }, service);
}

const cases = ['delta', 'iceberg']
  .flatMap((format) => readdirSync(join(corpus, format)).map((name) => `${format}/${name}`))
  .map((name) => ({ name, ...JSON.parse(readFileSync(join(corpus, name, 'case.json'), 'utf8')) }))
  .filter(({ checks }) => !checks.some(({ at, refuse }) => !at && refuse));

/** Versions that the tables' own metadata no longer describes, or never did. */
const UNREADABLE = {
  'delta/checkpoint-with-partitions': { 1: expect.stringContaining('has been cleaned up') },
  'delta/delta-live-table': { 0: expect.stringContaining('it has no schema') },
  'iceberg/equality-deletes': {
    '7342794868382145167': expect.stringMatching(/manifest list .* is missing/),
  },
};

test.each(cases)('every version reads: $name', async ({ name, table, checks }) => {
  const ours = unpacked(name, table);
  const lacksFiles = checks.some((check) => check.metadata_only);
  const { commits, next } = await ours.call('history.page', { limit: 1000 });
  expect(next).toBeNull();
  const failures = {};
  for (const at of new Set<string>(commits.flatMap(({ version }) => version ?? []))) {
    try {
      const lines = (await ours.exported({ at })).split('\n').slice(0, -1);
      expect(lines).toHaveLength(await ours.call('rows.count', { at }));
    } catch (error) {
      const isGone = lacksFiles && error.code === 'files-missing' && !existsSync(error.data.path);
      if (!isGone) failures[at] = error.message;
    }
  }
  expect(failures).toEqual(UNREADABLE[name] ?? {});
});

test("an inline vector that Rust's encoder padded deletes the row that delta-rs leaves out", async () => {
  const ours = unpacked('delta/cdf-table-with-dv', 'table');
  expect(await ours.ids({ at: '5' })).toEqual([0, 1, 2, 4, 5, 6, 7, 8, 9]);
});
