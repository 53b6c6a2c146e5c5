import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseIdentifier } from '../../src-main/engine/iceberg/catalogs';
import {
  definition,
  refusal,
  registryWith,
  tableNames,
  task,
  writeHadoopTable,
} from '../engine/catalogs/fixtures';
import { tempFolder, testService } from '../support/lake';
import { python } from '../interop/harness';
import { envFor, freshNamespace, useServers } from './servers';
import { isUpdate } from './servers/glue';
import { PASSWORD } from './servers/postgres';
import {
  failure,
  HANG_UP,
  isCommit,
  onFirstCommit,
  startHttpProxy,
  startStoreProxy,
  startSwapCutter,
} from './servers/proxies';

const { glue, postgres, settingsFor } = useServers();

const serviceWith = (settings = {}) => testService({ env: envFor(settings) });

/** A table that we create, with the means for PyIceberg to append to it and to judge it. */
async function tableIn(kind) {
  const settings = await settingsFor(kind);
  const shop = freshNamespace();
  const catalog = await registryWith({ env: envFor(settings) }).resolve('lake');
  const { address } = await catalog.create({ namespace: [shop], name: 'orders' }, definition());
  const packages = kind === 'glue' ? [(await glue()).packages] : [];
  const pyiceberg = (ids = []) =>
    python(
      `
import sys
sys.path += [folder for folder in packages if folder not in sys.path]
import pyarrow as pa
from pyiceberg.catalog import load_catalog
catalog = load_catalog("lake", **settings)
assert (shop,) in catalog.list_namespaces()
assert catalog.list_tables(shop) == [(shop, "orders")]
table = catalog.load_table((shop, "orders"))
for id in ids:
    table.append(pa.table({"id": [id], "region": ["eu"]}))
catalog.close()
{
    "ids": sorted(table.scan().to_arrow()["id"].to_pylist()),
    "log": [str(entry.snapshot_id) for entry in table.history()],
}`,
      { settings, shop, ids, packages },
    );
  const { log } = await pyiceberg([1, 2, 3]);
  return { settings, address, pyiceberg, log };
}

async function planAndApply({ call }, address, intent) {
  const plan = await call('plan.create', { address, intent });
  const apply = () => call('plan.apply', { address, plan });
  return { result: await apply(), applyAgain: apply };
}

test.each(['sqlite', 'postgresql', 'rest', 'glue'])(
  'PyIceberg reads and extends a table after a revert and a restore through a %s catalog',
  async (kind) => {
    const { settings, address, pyiceberg, log } = await tableIn(kind);
    const service = serviceWith(settings);
    const { call } = service;
    expect(await call('catalog.list', {})).toMatchObject([{ name: 'lake', kind }]);
    expect(tableNames(await call('catalog.tables', { catalog: 'lake' }))).toContain(address.table);

    await planAndApply(service, address, { kind: 'revert', version: log[1] });
    expect((await pyiceberg([4])).ids).toEqual([1, 3, 4]);
    const { result } = await planAndApply(service, address, { kind: 'restore', to: log[0] });
    expect(result).toMatchObject({ outcome: 'committed', version: log[0] });
    expect((await pyiceberg([5])).ids).toEqual([1, 5]);

    const { location, rows } = await call('table.info', { address });
    const byPath = { table: location };
    expect(rows).toBe(2);
    expect((await call('table.info', { address: byPath })).needsCatalog).toBe(true);
    expect(await call('catalog.locate', { address: byPath, catalog: 'lake' })).toEqual(address);
  },
);

test('PyIceberg reads a table after a restore through a Hadoop catalog', async () => {
  const { settings, address, log } = await tableIn('sqlite');
  const sqlite = await registryWith().resolve(settings.uri);
  const pointer = await sqlite.table(parseIdentifier(address.table), task);
  const { location, metadataLocation } = await pointer.load(task);
  // PyIceberg cannot write the Hadoop layout, so its table is put into that layout.
  const metadata = readFileSync(metadataLocation);
  const folder = join(location, 'metadata');
  for (const name of readdirSync(folder)) if (name.endsWith('.json')) rmSync(join(folder, name));
  writeHadoopTable(location, metadata);

  const service = serviceWith({ type: 'hadoop', warehouse: settings.warehouse });
  const { result } = await planAndApply(service, address, { kind: 'restore', to: log[1] });
  expect(result).toMatchObject({ outcome: 'committed', version: log[1] });
  const read = `
from pyiceberg.table import StaticTable
sorted(StaticTable.from_metadata(location).scan().to_arrow()["id"].to_pylist())`;
  expect(await python(read, { location })).toEqual([1, 2]);
});

describe.each([
  ['restore', (log) => ({ kind: 'restore', to: log[0] }), [1]],
  ['revert', (log) => ({ kind: 'revert', version: log[1] }), [1, 3]],
])('a %s', (_, intentOf, wanted) => {
  async function expectOutcome(table, through, outcome) {
    const { address, log, pyiceberg } = table;
    const { result, applyAgain } = await planAndApply(serviceWith(through), address, intentOf(log));
    const landed = outcome === 'committed';
    expect(result.outcome).toBe(outcome);
    if (landed) expect((await applyAgain()).outcome).toBe('conflicted');
    const after = await pyiceberg();
    expect(after.ids).toEqual(landed ? wanted : [1, 2, 3]);
    expect(after.log).toHaveLength(landed ? 4 : 3);
  }

  const afterLanding = (answer) => async (pass) => (await pass()) && answer;

  test.each([
    ['a 409', () => failure(409), 'committed', 2],
    ['a lost reply', afterLanding(HANG_UP), 'committed', 1],
    ['a 504 after it lands', afterLanding(failure(504)), 'committed', 1],
    ["a gateway's 409 after it lands", afterLanding(failure(409)), 'committed', 1],
    ['a 503 before it lands', () => failure(503), 'unknown', 1],
  ])('that meets %s never applies twice', async (_fault, fault, outcome, requests) => {
    const table = await tableIn('rest');
    const proxy = await startHttpProxy(table.settings.uri, onFirstCommit(fault));
    await expectOutcome(table, { uri: proxy.uri }, outcome);
    expect(proxy.requests.filter(isCommit)).toHaveLength(requests);
  });

  test.each([
    ['before', () => HANG_UP, 'unknown'],
    ['after', afterLanding(HANG_UP), 'committed'],
  ])('that loses Glue %s the update is sent once', async (_moment, fault, outcome) => {
    const table = await tableIn('glue');
    const proxy = await startStoreProxy(table.settings['glue.endpoint'], (request, pass) =>
      isUpdate(request) ? fault(pass) : pass(),
    );
    await expectOutcome(table, { ...table.settings, 'glue.endpoint': proxy.uri }, outcome);
    expect(proxy.requests.filter(isUpdate)).toHaveLength(1);
  });

  test.each([
    ['before', 'unknown'],
    ['after', 'committed'],
  ])('that loses PostgreSQL %s the swap is %s', async (moment, outcome) => {
    const table = await tableIn('postgresql');
    const { port } = await postgres();
    const cutter = await startSwapCutter(port, moment);
    const uri = table.settings.uri.replace(`:${port}/`, `:${cutter.port}/`);
    await expectOutcome(table, { uri }, outcome);
    expect(cutter.swaps()).toBe(1);
  });
});

test('a password in a URI reaches no listing, plan or error', async () => {
  const { settings, address: named, log } = await tableIn('postgresql');
  const { call } = serviceWith();
  const address = { ...named, catalog: settings.uri };
  const plan = await call('plan.create', { address, intent: { kind: 'restore', to: log[0] } });
  const path = join(tempFolder(), 'plan.json');
  await call('plan.save', { address, plan, path });
  const shown = JSON.stringify([
    await call('catalog.attach', { uri: settings.uri }),
    await call('catalog.list', {}),
    await call('catalog.tables', { catalog: settings.uri }),
    await call('table.info', { address }),
    await refusal(call('table.info', { address: { ...address, table: 'no.such' } })),
    readFileSync(path, 'utf8'),
  ]);
  expect(shown).toContain('postgresql://lake@127.0.0.1');
  for (const secret of [PASSWORD, encodeURIComponent(PASSWORD)])
    expect(shown).not.toContain(secret);
  expect((await call('plan.apply', { address: plan.table.address, plan })).outcome).toBe(
    'committed',
  );
});

test('an open table works again once its catalog is attached with a new token', async () => {
  const { settings, address: named } = await tableIn('rest');
  let valid = 'first';
  const { uri } = await startHttpProxy(settings.uri, ({ headers }, pass) =>
    headers.authorization === `Bearer ${valid}` ? pass() : failure(401),
  );
  const { call } = serviceWith();
  const rows = async () => (await call('table.info', { address: { ...named, catalog: uri } })).rows;
  await call('catalog.attach', { uri, token: 'first' });
  expect(await rows()).toBe(3);
  valid = 'second';
  expect((await refusal(rows())).code).toBe('access-denied');
  await call('catalog.attach', { uri, token: 'second' });
  expect(await rows()).toBe(3);
});
