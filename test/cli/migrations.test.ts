import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, cliText, refusal, runCli } from '../support/cli';
import { fingerprint, tempFolder } from '../support/lake';
import { migrating, ROW, swap } from '../support/migrating';

function saved(text: string) {
  const file = join(tempFolder(), 'change.sql');
  writeFileSync(file, text);
  return file;
}

test('review and migrate exit as documented, and a refusal changes no table', async () => {
  const { path } = await migrating({ 'shop/orders': 'delta', stock: 'iceberg' });
  const add = 'ALTER TABLE stock ADD COLUMN c int;\n';
  const [safe, upgrade] = [saved(add), saved(add + swap('shop.orders'))];
  const [refused, before] = [saved(`${add}ALTER TABLE orders DROP COLUMN z`), fingerprint(path)];
  const results = await Promise.all(
    [
      ['review', path, `--migration=${safe}`],
      ['review', '--migration', refused, path],
      ['review', path, '--migration', saved('')],
      ['migrate', path, safe],
      ['migrate', path, refused, '--yes'],
      ['migrate', path, upgrade, '--yes'],
    ].map((args) => runCli(args)),
  );
  expect(results.map(({ code }) => code)).toEqual([0, 1, 2, 0, 2, 2]);
  expect(results[1].stdout).toContain(`${refused}:2: error: shop.orders: Cannot DROP COLUMN z.`);
  expect(results[5].stderr).toContain('--upgrade-protocol');
  expect(await refusal(['alter', join(path, 'shop/orders'), add, '--yes'])).toContain(
    'names stock',
  );
  expect(fingerprint(path)).toEqual(before);
});

test('a migration that died after its first table is finished by the same command', async () => {
  const { path, tables } = await migrating({ 'shop/orders': 'delta', stock: 'iceberg' });
  const file = saved(swap('shop.orders') + swap('stock'));
  const command = ['migrate', path, file, '--yes', '--upgrade-protocol'];
  const swapped = [{ ...ROW, a: 'B', b: 'A' }];
  const rows = () => Promise.all(tables.map((table) => table.rows()));
  await runCli(command, { fault: 'engine-death' });
  expect(await rows()).toEqual([swapped, [ROW]]);
  expect(await cliJson(...command)).toMatchObject({
    plan: { review: { tables: [{ state: 'applied' }, { state: 'changes' }] } },
    result: { outcome: 'committed', tables: [{ table: 'stock' }] },
  });
  expect(await cliText(...command)).toContain('There is nothing left to apply.');
  expect(await rows()).toEqual([swapped, swapped]);
});

test("a disk that fails at the second table leaves the first one's commit standing", async () => {
  const { path, tables } = await migrating({ 'shop/orders': 'delta', stock: 'iceberg' });
  const file = saved(`${swap('stock')} ALTER TABLE shop.orders ALTER COLUMN a SET NOT NULL`);
  const { code, stdout } = await runCli(['migrate', path, file, '--yes'], {
    fault: 'disk-failure',
  });
  expect(code).toBe(4);
  expect(stdout).toMatch(/stock +Committed.*\n +shop\.orders +Outcome unknown/);
  await cliText('migrate', path, file, '--yes');
  expect(await tables[1].rows()).toEqual([{ ...ROW, a: 'B', b: 'A' }]);
});

test('a query that breaks is named by file, line and column, and stops migrate', async () => {
  const { path } = await migrating({ 'shop/orders': 'delta', stock: 'iceberg' });
  const [file, folder] = [saved('ALTER TABLE stock RENAME COLUMN a TO code'), tempFolder()];
  writeFileSync(join(folder, 'fine.sql'), 'SELECT a FROM shop.orders');
  writeFileSync(
    join(folder, 'joined.sql'),
    'SELECT o.a,\n  s.a\nFROM orders o JOIN stock s USING (id)',
  );
  writeFileSync(join(folder, 'half.sql'), 'SELECT code, a FROM stock');
  const [review, migrate] = await Promise.all([
    runCli(['review', path, '--migration', file, '--consumers', folder]),
    runCli(['migrate', path, file, '--consumers', folder, '--yes']),
  ]);
  expect([review.code, migrate.code]).toEqual([1, 2]);
  expect(review.stdout).toMatch(/joined\.sql:2:\d: Breaks/);
  expect(review.stdout).toContain('Breaks: 1, Already fails: 1, Fine: 1');
  expect(migrate.stderr).toContain('2 queries would fail.');
});
