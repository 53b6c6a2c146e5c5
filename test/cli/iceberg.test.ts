import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { writeInventory } from '../../src-main/engine/demo/inventory';
import { Story } from '../../src-main/engine/demo/story';
import { Database } from '../../src-main/engine/duckdb/database';
import { LocalStorage } from '../../src-main/engine/storage/local';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { cliJson, cliText, refusal, runCli, scratchFolder, startServing } from '../support/cli';

const lake = scratchFolder();
let address;
let table: string[];
/** An older snapshot whose id a double cannot hold. */
let older: string;

beforeAll(async () => {
  const context = {
    storage: new LocalStorage(),
    database: new Database(),
    now: Date.now,
    newId: randomUUID,
  };
  await writeInventory(new Story(context, lake, UNATTENDED));
  await context.database.close();
  const { tables } = await cliJson('tables', lake);
  ({ address } = tables.find(({ format }) => format === 'iceberg'));
  table = [address.table, '--catalog', address.catalog];
  const { commits } = await cliJson('history', ...table);
  older = commits
    .filter(({ version, inCurrentLineage }) => version !== null && inCurrentLineage)
    .map(({ version }) => version)
    .slice(1)
    .find((id) => BigInt(Number(id)) !== BigInt(id));
});

test('demo refuses a folder that holds something', async () => {
  expect(await refusal(['demo', lake])).toContain(lake);
});

test('tables lists a catalog, and catalogs lists those with names', async () => {
  expect(await cliText('tables', '--catalog', address.catalog)).toContain(
    `iceberg  ${address.table}`,
  );
  // Only a process has a home of its own.
  const { code, stdout } = await runCli(['catalogs', '--json'], {});
  expect([code, JSON.parse(stdout)]).toEqual([0, { catalogs: [] }]);
  const env = { PYICEBERG_CATALOG__SHOP__URI: address.catalog };
  expect((await runCli(['catalogs'], { env })).stdout).toMatch(/^shop +.*sqlite:/m);
});

test('a snapshot id beyond 2^53 keeps its digits on the command line', async () => {
  const { location, version } = await cliJson('info', ...table, '--at', older);
  expect(version).toBe(older);
  const metadata = readdirSync(join(location, 'metadata')).filter((name) => name.endsWith('.json'));
  const newest = readFileSync(join(location, 'metadata', metadata.sort().at(-1)), 'utf8');
  expect(newest).toMatch(new RegExp(`"snapshot-id": ?${older}\\b`));

  const file = join(scratchFolder(), 'plan.json');
  expect(
    await cliText('restore', ...table, '--to', older, '--with-schema', '--save-plan', file),
  ).toContain(older);
  const { result } = await cliJson('apply', file, '--catalog', address.catalog, '--yes');
  expect(result).toMatchObject({ outcome: 'committed', version: older });
  expect(await cliJson('query', ...table, 'select 1')).toMatchObject({ version: older });
});

test('and over HTTP', async () => {
  const { send } = await startServing(['serve', lake, '--json']);
  const intent = { kind: 'create-ref', refKind: 'tag', name: 'served', at: older };
  const plan = await send('plan.create', { address, intent });
  expect(await send('plan.apply', { address, plan })).toMatchObject({ outcome: 'committed' });
  expect(await send('table.info', { address, at: 'served' })).toMatchObject({ version: older });
});

test.each(['tag', 'branch'])('a %s is created, listed and removed', async (kind) => {
  const text = await cliText(kind, 'create', ...table, 'audit', '--at', older, '--yes');
  expect(text).toContain(
    `To undo: lakewright ${kind} remove ${address.table} audit --at ${older} --catalog `,
  );
  expect(await cliText('refs', ...table)).toMatch(new RegExp(`^${kind} +audit +${older}$`, 'm'));
  await cliText(kind, 'remove', ...table, 'audit', '--yes');
  expect((await cliJson('refs', ...table)).refs.map(({ name }) => name)).not.toContain('audit');
});

test("a catalog's table read by path comes with a note that its state is a guess", async () => {
  const { location } = await cliJson('info', ...table);
  const { stdout, stderr } = await runCli(['export', location, '--format', 'csv']);
  expect(stdout).not.toContain('note:');
  expect(stderr).toMatch(/^note: .* only the catalog knows .*--catalog/);
});
