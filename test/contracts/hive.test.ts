import { readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { BinaryProtocol, BufferedTransport } from '@creditkarma/thrift-server-core';
import { describe, expect, test } from 'vitest';
import {
  append,
  appendTo,
  commitOrFail,
  definition,
  ID,
  idsIn,
  refusal,
  REGION,
  registryWith,
  setProperties,
  tableNames,
  task,
} from '../engine/catalogs/fixtures';
import { doctorFor } from '../engine/iceberg/damaged-tables';
import { spark } from '../interop/harness';
import { runCli } from '../support/cli';
import { tempFolder, testService } from '../support/lake';
import { envFor, freshNamespace, useServers } from './servers';
import { startThriftProxy, withHiveClient } from './servers/hive';
import { serveDuringTest, unusedPort } from './servers/loopback';
import { HANG_UP } from './servers/proxies';

const { hive, settingsFor } = useServers();

const ALTER = 'alter_table_with_environment_context';
const NO_LOCKS = { 'engine.hive.lock-enabled': 'false' };
const open = (settings) => registryWith({ env: envFor(settings) }).resolve('lake');
const isCommit = ({ method, bytes }) => method === ALTER && !bytes.includes('lakewright-probe');

/** A table, and a catalog that reaches it through the interceptor. */
async function behind(intercept?, properties = {}, more = {}) {
  const settings = await settingsFor('hive');
  const shop = freshNamespace();
  const orders = { namespace: [shop], name: 'orders' };
  const direct = await (await open(settings)).create(orders, definition(properties));
  const proxy = await startThriftProxy(settings.uri, intercept);
  const catalog = await open({ ...settings, uri: proxy.uri, ...more });
  const client = (code, variables = {}) =>
    withHiveClient(settings.uri, code, { shop, settings, ...variables });
  return {
    ...{ settings, shop, orders, direct, proxy, catalog, client },
    table: () => catalog.table(orders, task),
    files: async () => readdirSync(dirname(await direct.currentLocation(task))),
    locks: () => client('[l.lockid for l in hive.show_locks(types.ShowLocksRequest(shop)).locks]'),
  };
}

function onFirst(matches, fault) {
  let seen = 0;
  return (call, pass) => (matches(call) && ++seen === 1 ? fault(pass) : pass());
}

/** A reply that throws the method's exception number `id`. */
function thrown(method, id, message) {
  const output = new BinaryProtocol(new BufferedTransport());
  output.writeMessageBegin(method, 2, 1);
  output.writeFieldBegin('', 12, id);
  output.writeFieldBegin('', 11, 1);
  output.writeString(message);
  output.writeFieldStop();
  output.writeFieldStop();
  return output.flush();
}

describe.each([
  ['with locks', {}],
  ['without locks', NO_LOCKS],
])('a commit %s', (_, properties) => {
  const afterLanding = (answer) => async (pass) => (await pass()) && answer;
  const failed = thrown(ALTER, 2, 'JDOException: the database went away');
  const denied = thrown(ALTER, 2, 'AccessControlException: Permission denied');

  test.each([
    ['a lost request', () => HANG_UP, 'unknown', 0],
    ['a lost reply', afterLanding(HANG_UP), 'committed', 1],
    ['a failure of the database', () => failed, 'unknown', 0],
    ['a failure after it landed', afterLanding(failed), 'committed', 1],
    ['a denial after it landed', afterLanding(denied), 'committed', 1],
    ['a server that tries twice', async (pass) => (await pass()) && pass(), 'committed', 1],
  ])('that meets %s is sent once, and keeps its file', async (_, fault, outcome, snapshots) => {
    const lake = await behind(onFirst(isCommit, fault), properties);
    const pointer = await lake.table();
    expect((await pointer.commit(appendTo(await pointer.load(task)))).outcome).toBe(outcome);
    expect((await lake.direct.load(task)).metadata.snapshots).toHaveLength(snapshots);
    expect(lake.proxy.calls.filter(isCommit)).toHaveLength(1);
    expect([(await lake.files()).length, await lake.locks()]).toEqual([2, []]);
  });

  test('locks as the table says, always states the pointer, and uses no call that Hive 4 lacks', async () => {
    const locks = properties !== NO_LOCKS;
    const { table, proxy } = await behind(
      undefined,
      { 'engine.hive.lock-enabled': String(locks) },
      { 'iceberg.engine.hive.lock-enabled': String(!locks) },
    );
    await append(await table());
    const methods = proxy.calls.map(({ method }) => method).filter((m) => m !== 'get_table_req');
    expect(methods).toEqual(
      locks ? ['lock', 'heartbeat', ALTER, 'heartbeat', 'unlock'] : [ALTER, ALTER],
    );
    expect(proxy.calls.find(isCommit).bytes.includes('expected_parameter_key')).toBe(true);
  });

  test('loses to one that takes no lock, and lands between its read and its alter', async () => {
    let winner;
    const race = async (pass) => {
      const other = await open({ ...lake.settings, 'iceberg.engine.hive.lock-enabled': 'false' });
      winner = await append(await other.table(lake.orders, task));
      return pass();
    };
    const lake = await behind(onFirst(isCommit, race), properties);
    const pointer = await lake.table();
    expect((await pointer.commit(appendTo(await pointer.load(task)))).outcome).toBe('conflicted');
    expect(idsIn((await pointer.load(task)).metadata.snapshots)).toEqual([winner]);
    expect([(await lake.files()).length, await lake.locks()]).toEqual([2, []]);
  });

  test('follows Spark, is restored, and Spark follows it', async () => {
    const { settings, shop, client } = await behind();
    await spark.addIcebergCatalog(shop, { type: 'hive', uri: settings.uri });
    const name = `${shop}.${shop}.events`;
    const set = Object.entries({ 'gc.enabled': 'true', ...properties });
    await spark.sql(
      `CREATE TABLE ${name} (id bigint COMMENT 'The key', At timestamp, tags map<string, array<int>>)
       USING iceberg PARTITIONED BY (bucket(2, id))
       TBLPROPERTIES (${set.map(([key, value]) => `'${key}' = '${value}'`).join(', ')})`,
      `INSERT INTO ${name} (id) VALUES (1)`,
    );
    const entry = () =>
      client(`
table = hive.get_table(shop, "events")
{**table.parameters, "rest": repr([table.sd, table.owner, table.tableType, table.createTime])}`);
    const first = await entry();
    await spark.sql(`INSERT INTO ${name} (id) VALUES (2)`);
    const second = await entry();
    const address = { table: `${shop}.events`, catalog: 'lake' };
    const table = doctorFor(address, testService({ env: envFor(settings) }));
    await table.applied({ kind: 'restore', to: first['current-snapshot-id'] });
    // The entry is again as Java wrote it for that snapshot.
    expect(await entry()).toEqual({
      ...first,
      'snapshot-count': '2',
      metadata_location: expect.stringMatching(/\/00003-/),
      previous_metadata_location: second.metadata_location,
      transient_lastDdlTime: expect.any(String),
    });
    const rows = await spark.sql(`INSERT INTO ${name} (id) VALUES (3)`, `SELECT id FROM ${name}`);
    expect(rows.map(({ id }) => Number(id)).sort()).toEqual([1, 3]);
  });
});

describe('without locks, a commit', () => {
  test('is refused by a server that ignores the expected pointer', async () => {
    const unheard = (bytes) =>
      Buffer.from(bytes.toString('latin1').replaceAll('expected_', 'xxxxxxxx_'), 'latin1');
    const lake = await behind(({ bytes }, pass) => pass(unheard(bytes)), NO_LOCKS);
    const entry = () => lake.client('repr(hive.get_table(shop, "orders"))');
    const before = await entry();
    expect(await refusal((await lake.table()).commit(setProperties({ a: 'b' })))).toMatchObject({
      code: 'unsafe-operation',
      message: expect.stringContaining('does not check the pointer'),
    });
    expect([await entry(), (await lake.files()).length]).toEqual([before, 1]);
  });
});

describe('a lock', () => {
  const expire = async (lake) => {
    const [id] = await lake.locks();
    await lake.client('hive.unlock(types.UnlockRequest(id))', { id });
  };

  test('that is lost during the alter leaves the outcome unknown', async () => {
    const lake = await behind(onFirst(isCommit, (pass) => expire(lake).then(() => pass())));
    expect(await (await lake.table()).commit(setProperties({ a: 'b' }))).toMatchObject({
      outcome: 'unknown',
      message: expect.stringContaining('lock was lost'),
    });
  });

  test('that is lost before the alter stops it', async () => {
    const isHeartbeat = ({ method }) => method === 'heartbeat';
    const lake = await behind(onFirst(isHeartbeat, (pass) => expire(lake).then(() => pass())));
    const { outcome } = await (await lake.table()).commit(setProperties({ a: 'b' }));
    expect([outcome, lake.proxy.calls.filter(isCommit)]).toEqual(['conflicted', []]);
  });

  test('is renewed while the alter takes its time', async () => {
    let renewed;
    const lake = await behind(
      async (call, pass) => {
        if (call.method === 'heartbeat') renewed?.();
        if (isCommit(call)) await new Promise((resolve) => (renewed = resolve));
        return pass();
      },
      {},
      { 'iceberg.hive.lock-heartbeat-interval-ms': '100' },
    );
    const { outcome } = await (await lake.table()).commit(setProperties({ a: 'b' }));
    expect(outcome).toBe('committed');
  });

  test('whose reply was lost is found and released', async () => {
    const isLock = ({ method }) => method === 'lock';
    const lake = await behind(onFirst(isLock, async (pass) => (await pass()) && HANG_UP));
    const { code } = await refusal((await lake.table()).commit(setProperties({ a: 'b' })));
    expect([code, await lake.locks(), (await lake.files()).length]).toEqual([
      'catalog-failed',
      [],
      1,
    ]);
  });

  test('that PyIceberg holds is waited for, and its holder named', async () => {
    const lake = await behind(undefined, {}, { 'lock-check-retries': '2' });
    const id = await lake.client(`
from pyiceberg.catalog import load_catalog
hive.lock(load_catalog("lake", **settings)._create_lock_request(shop, "orders")).lockid`);
    const { message } = await refusal((await lake.table()).commit(setProperties({ a: 'b' })));
    expect(message).toMatch(`holds lock ${id}.`);
    expect(lake.proxy.calls.filter(({ method }) => method === 'check_lock')).toHaveLength(2);
    expect(await lake.locks()).toEqual([id]);
  });

  test('is waited for no longer once the work is cancelled, and nothing is left', async () => {
    const controller = new AbortController();
    const lake = await behind(
      onFirst(
        ({ method }) => method === 'check_lock',
        (pass) => (controller.abort(), pass()),
      ),
    );
    const id = await lake.client(`
from pyiceberg.catalog import load_catalog
hive.lock(load_catalog("lake", **settings)._create_lock_request(shop, "orders")).lockid`);
    const table = await lake.table();
    const { code } = await refusal(table.commit(setProperties({ a: 'b' }), controller.signal));
    expect([code, await lake.locks(), (await lake.files()).length]).toEqual(['cancelled', [id], 1]);
    expect(lake.proxy.calls.filter(({ method }) => method === 'check_lock')).toHaveLength(1);
  });
});

test("a commit keeps the entry's other parts, and refreshes its columns and properties", async () => {
  const lake = await behind(undefined, { old: 'x' });
  await lake.client(`
table = hive.get_table(shop, "orders")
table.owner, table.lastAccessTime = "ana", 7
table.parameters.update(team="vendas à vista", storage_handler="the.Handler")
table.sd.parameters = {"kept": "é"}
table.sd.bucketCols, table.sd.sortCols = ["id"], [types.Order("id", 1)]
hive.alter_table(shop, "orders", table)`);
  const at = { id: 3, name: 'At', required: false, type: 'timestamptz', doc: 'b'.repeat(300) };
  const evolve = async (fields) =>
    (await lake.table()).commit({
      requirements: [],
      updates: [
        { action: 'add-schema', schema: { type: 'struct', fields } },
        { action: 'set-current-schema', 'schema-id': -1 },
        { action: 'remove-properties', removals: ['old'] },
        { action: 'set-properties', updates: { 'gc.enabled': 'false', EXTERNAL: 'no' } },
      ],
    });
  await evolve([ID, REGION, at]);
  const [parameters, ...rest] = await lake.client(`
table = hive.get_table(shop, "orders")
[table.parameters, table.owner, table.lastAccessTime, table.sd.parameters, table.sd.sortCols[0].col,
 [[c.name, c.type, c.comment] for c in table.sd.cols][2]]`);
  expect(rest).toEqual(['ana', 7, { kept: 'é' }, 'id', ['at', 'timestamp', 'b'.repeat(255)]]);
  expect(parameters).not.toHaveProperty('old');
  expect(parameters).toMatchObject({
    team: 'vendas à vista',
    storage_handler: 'the.Handler',
    EXTERNAL: 'TRUE',
    'external.table.purge': 'false',
  });
  expect((await refusal(evolve([ID, at]))).hint).toMatch('disallow.incompatible.col.type.changes');
  expect(await lake.files()).toHaveLength(2);
});

test('each failure has its own message, and none is taken for a missing table', async () => {
  const { settings, orders, shop } = await behind();
  const failure = (changes, identifier = orders) =>
    refusal(open({ ...settings, ...changes }).then((lake) => lake.table(identifier, task)));
  const closed = `127.0.0.1:${await unusedPort()}`;
  const web = await serveDuringTest(createServer());
  const mute = await startThriftProxy(settings.uri, () => HANG_UP);
  for (const [changes, code, cause] of [
    [{ uri: `thrift://${closed}` }, 'catalog-failed', `reach the catalog lake at ${closed}`],
    [{ uri: `thrift://127.0.0.1:${web.port}` }, 'catalog-failed', 'not answer as a Hive Metastore'],
    [{ uri: mute.uri }, 'catalog-failed', 'gave no answer'],
    [{ ugi: 'guest:staff' }, 'access-denied', `Not allowed to load ${shop}.orders`],
    [{ uri: (await hive()).saslUri }, 'unsupported', 'The catalog lake asks for Kerberos'],
    [{ 'hive.kerberos-authentication': 'true' }, 'unsupported', 'authentication asks for Kerberos'],
    [{ type: 'hive', uri: 'https://host.invalid' }, 'invalid-input', 'takes only hosts'],
  ])
    expect(await failure(changes)).toMatchObject({ code, message: expect.stringContaining(cause) });
  expect((await failure({}, { ...orders, name: 'nothing' })).code).toBe('not-found');

  const uri = [`thrift://${closed}`, mute.uri, settings.uri].join(', ');
  const pointer = await (await open({ uri, ugi: 'ana:staff' })).table(orders, task);
  await commitOrFail(pointer, setProperties({ a: 'b' }));
});

test('a table whose creation got no reply is found to exist', async () => {
  const { catalog } = await behind(async ({ method }, pass) => {
    const answer = await pass();
    return method.startsWith('create_') ? HANG_UP : answer;
  });
  const pointer = await catalog.create({ namespace: [freshNamespace()], name: 'a' }, definition());
  expect((await pointer.load(task)).readOnly).toBeNull();
});

test('a pointer that was set back is moved forward, and PyIceberg commits on top', async () => {
  const { settings, direct, client } = await behind();
  const pyiceberg = (ids) =>
    client(
      `
import pyarrow as pa
from pyiceberg.catalog import load_catalog
table = load_catalog("lake", **settings).load_table((shop, "orders"))
for id in ids:
    table.append(pa.table({"id": [id], "region": ["eu"]}))
sorted(table.scan().to_arrow()["id"].to_pylist())`,
      { ids },
    );
  const first = await client('hive.get_table(shop, "orders").parameters["metadata_location"]');
  await pyiceberg([1, 2, 3]);
  await client(
    `
table = hive.get_table(shop, "orders")
table.parameters["metadata_location"] = first
hive.alter_table(shop, "orders", table)`,
    { first },
  );
  const table = doctorFor(direct.address, testService({ env: envFor(settings) }));
  await table.repairFindings(['catalog-pointer-stale inferred']);
  expect(await pyiceberg([4])).toEqual([1, 2, 3, 4]);

  rmSync(await direct.currentLocation(task));
  await table.repairFindings(['metadata-missing inferred']);
  expect(await pyiceberg([5])).toEqual([1, 2, 3, 4, 5]);
});

test('a managed table is not renamed, and keeps its files when it is unregistered', async () => {
  const { catalog, orders, shop, client, direct } = await behind();
  const file = await direct.currentLocation(task);
  await client(`
table = hive.get_table(shop, "orders")
table.parameters["EXTERNAL"] = "FALSE"
hive.alter_table(shop, "orders", table)`);
  const entry = { identifier: orders, ...(await catalog.admin.find(orders, task)) };
  const rename = { ...entry, kind: 'rename', to: { ...orders, name: 'sales' } };
  expect((await refusal(catalog.admin.apply(rename))).message).toMatch('is a managed table');
  expect(await catalog.admin.apply({ ...entry, kind: 'unregister' })).toBe(1);
  expect(tableNames(await catalog.list(task))).not.toContain(`${shop}.orders`);
  expect(readdirSync(dirname(file))).toHaveLength(1);
});

test('the built command line lists a metastore by its URI, and warns of nothing', async () => {
  const { settings, shop, client } = await behind();
  await client(
    `
io = "org.apache.hadoop.hive.ql.io.parquet."
serde = types.SerDeInfo(serializationLib=io + "serde.ParquetHiveSerDe", parameters={})
storage = types.StorageDescriptor([types.FieldSchema("id", "int")], folder, io + "MapredParquetInputFormat", serdeInfo=serde)
hive.create_table(types.Table("plain", shop, sd=storage, parameters={}, partitionKeys=[]))`,
    { folder: join(tempFolder(), 'plain') },
  );
  const { stdout, stderr } = await runCli(['tables', '--catalog', settings.uri]);
  expect(stderr).toBe('');
  expect(stdout).toMatch(new RegExp(`iceberg +${shop}.orders[^]*parquet +${shop}.plain`));
});
