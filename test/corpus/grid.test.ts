import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { afterAll, expect, test } from 'vitest';
import { decodeRows, rowJson } from '../../src-main/contract/rows';
import { createService } from '../../src-main/service';
import { scratchFolder } from '../support/cli';

const corpus = resolve(import.meta.dirname, '../../../shared/corpus');
const service = createService({ env: {} });
afterAll(() => service.close());

const cases = ['delta', 'iceberg']
  .flatMap((format) => readdirSync(join(corpus, format)).map((name) => `${format}/${name}`))
  .map((name) => ({ name, ...JSON.parse(readFileSync(join(corpus, name, 'case.json'), 'utf8')) }));

async function exported(request) {
  const sink = new PassThrough();
  const lines = text(sink);
  await service.exportTo({ ...request, format: 'jsonl' }, sink).finally(() => sink.end());
  return (await lines).split('\n').slice(0, -1);
}

/** Reads as the grid does: a count, then pages, here at least four where there are that many rows. */
async function shown(request) {
  const count = await service.call('rows.count', request);
  const limit = Math.max(1, Math.floor(count / 4));
  const lines: string[] = [];
  for (let offset = 0; offset <= count; offset += limit) {
    const page = await service.call('rows.page', { ...request, offset, limit });
    lines.push(...decodeRows(page).map((row) => rowJson(page.columns, row)));
  }
  expect(lines).toHaveLength(count);
  return lines;
}

test.each(cases.filter(({ checks }) => checks.some((check) => !check.metadata_only)))(
  'the grid shows what export writes: $name',
  async ({ name, table, checks }) => {
    const folder = scratchFolder();
    execFileSync('tar', ['-xzf', join(corpus, name, 'table.tar.gz'), '-C', folder]);
    for (const { at, refuse, may_refuse, metadata_only } of checks) {
      if (metadata_only) continue;
      const request = { address: { table: join(folder, table) }, at };
      const outcome = (read) =>
        read(request).then(
          (lines) => lines.sort(),
          (error) => {
            if (!(refuse || may_refuse) || error.code === 'internal') throw error;
            return 'refused';
          },
        );
      expect(await outcome(shown), `at ${at ?? 'the latest version'}`).toEqual(
        await outcome(exported),
      );
    }
  },
);
