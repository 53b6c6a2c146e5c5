// The other suites load the SDKs from node_modules. Users get the copies that the build bundles.
import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { definition, registryWith } from '../engine/catalogs/fixtures';
import { cliPath } from '../support/build';
import { runCli, scratchFolder } from '../support/cli';
import { envFor, useServers } from './servers';

const { azurite, settingsFor } = useServers();

async function expectRoundTrip(format: string, table: string[], env: Record<string, string>) {
  const file = join(scratchFolder(), 'rows.csv');
  writeFileSync(file, 'id\n7\n');
  const create = ['import', ...table, file, '--create', format, '--yes', '--confirm-writers'];
  const { code, stderr } = await runCli(create, { env });
  expect(code, stderr).toBe(0);
  expect(await runCli(['export', ...table, '--format', 'jsonl'], { env })).toMatchObject({
    code: 0,
    stdout: '{"id":7}\n',
  });
}

test('every chunk that is loaded on demand can be loaded', () => {
  const folder = dirname(cliPath);
  const chunks = readdirSync(folder).filter((name) => /-[\w-]{8}\.js$/.test(name));
  const imports = chunks.map((name) => `await import("${pathToFileURL(join(folder, name))}");`);
  const input = `${imports.join('\n')} console.log('loaded');`;
  expect(chunks.join()).toContain('azure-');
  expect(String(execFileSync(process.execPath, ['--input-type=module'], { input }))).toBe(
    'loaded\n',
  );
});

test('the built command line writes and reads in Azure', async () => {
  const store = await azurite();
  await expectRoundTrip('delta', [`${await store.newBucket()}/numbers`], store.env());
});

test('the built command line writes and reads through a PostgreSQL catalog', async () => {
  const env = envFor(await settingsFor('postgresql'));
  const catalog = await registryWith({ env }).resolve('lake');
  // An empty database is no catalog yet.
  await catalog.create({ namespace: ['shop'], name: 'orders' }, definition());
  await expectRoundTrip('iceberg', ['shop.numbers', '--catalog', 'lake'], env);
});
