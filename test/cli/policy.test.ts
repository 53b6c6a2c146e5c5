import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli';
import { fingerprint, tempFolder } from '../support/lake';
import { migrating } from '../support/migrating';

const cli = (...args: string[]) => runCli(args);

test('a desired schema becomes a migration, which the policy stops until it is waived', async () => {
  const { path, tables } = await migrating({ 'shop/orders': 'delta' });
  const folder = tempFolder();
  const save = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const ddl = save(
    'schema.sql',
    'CREATE TABLE shop.orders (id int, region string, c string, b string)',
  );
  expect(await cli('propose', path, ddl)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining("--rename 'shop.orders.a=c'"),
  });
  const { stdout } = await cli('propose', path, ddl, '--rename', 'shop.orders.a=c');
  expect(stdout).toBe('ALTER TABLE shop.orders RENAME COLUMN a TO c;\n');

  const migration = save('1.sql', stdout);
  const policy = 'compatibility: none\ntables: { shop.*: { readers: [delta-rs 1.5] } }\n';
  save('lakewright.yaml', policy);
  expect(await cli('review', path, '--migration', migration, '--format', 'github')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^::error file=.*1\.sql,line=1,title=engine-locked-out::/),
  });
  const migrate = ['migrate', path, migration, '--yes', '--upgrade-protocol'];
  const before = await fingerprint(path);
  expect((await cli(...migrate)).code).toBe(2);
  expect(await fingerprint(path)).toEqual(before);
  const waived = save(
    'other.yaml',
    `${policy}waivers: [{ rule: engine-locked-out, reason: Gone }]`,
  );
  expect((await cli(...migrate, '--policy', waived)).code).toBe(0);
  expect(await tables[0].rows()).toMatchObject([{ c: 'A' }]);
});
