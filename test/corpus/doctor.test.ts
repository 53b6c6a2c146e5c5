import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { createService } from '../../src-main/service';
import { scratchFolder } from '../support/cli';

const corpus = resolve(import.meta.dirname, '../../../shared/corpus');
const service = createService({ env: {} });
afterAll(() => service.close());

/** Healthy: the corpus has the rows of its latest version, and allows no reader to refuse it. */
const healthy = ['delta', 'iceberg']
  .flatMap((format) => readdirSync(join(corpus, format)).map((name) => `${format}/${name}`))
  .map((name) => ({ name, ...JSON.parse(readFileSync(join(corpus, name, 'case.json'), 'utf8')) }))
  .filter(({ checks }) => checks.some((check) => !check.at && check.rows && !check.may_refuse));

/** Readers get past its damage, which is what the case is there to show. */
const KNOWN_DAMAGE = { 'delta/corrupted-last-checkpoint-kernel': ['last-checkpoint-invalid'] };

test.each(healthy)('a deep check finds no damage: $name', async ({ name, table }) => {
  const folder = scratchFolder();
  execFileSync('tar', ['-xzf', join(corpus, name, 'table.tar.gz'), '-C', folder]);
  const address = { table: join(folder, table) };
  const { findings, obstacles } = await service.call('doctor.table', { address, deep: true });
  const damage = findings.filter(({ severity }) => severity === 'damage');
  expect(damage.map(({ code }) => code)).toEqual(KNOWN_DAMAGE[name] ?? []);
  expect(obstacles).toEqual([]);
});
