import { existsSync, readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import {
  append,
  appendTo,
  definition,
  mainOf,
  ORDERS,
  refusal,
  registryWith,
  setProperties,
  tableNames,
  task,
} from '../engine/catalogs/fixtures';
import { tempFolder, testContext } from '../support/lake';
import { useServers } from './servers';
import { makeCertificate, serveDuringTest } from './servers/loopback';
import { PASSWORD, startPostgres } from './servers/postgres';
import { startSwapCutter } from './servers/proxies';

const { postgres } = useServers();

async function setUp() {
  const server = await postgres();
  const { name, uri } = await server.newDatabase();
  const catalog = await registryWith().resolve(uri);
  const pointer = await catalog.create(ORDERS, { ...definition(), location: tempFolder() });
  const query = (sql) => server.query(name, sql);
  return { port: server.port, place: `127.0.0.1:${server.port}/${name}`, uri, pointer, query };
}

const open = async (uri, options) => (await registryWith(options).resolve(uri)).table(ORDERS, task);

test('takes every form of URI, and keeps the password out of the address', async () => {
  const { place } = await setUp();
  const escaped = encodeURIComponent(PASSWORD);
  for (const [uri, address, env = {}] of [
    [`postgresql+psycopg2://lake:${escaped}@${place}`, `postgresql://lake@${place}`],
    [`postgres://lake:${PASSWORD}@${place}`, `postgresql://lake@${place}`],
    [`jdbc:postgresql://${place}?user=lake&password=${escaped}`, `postgresql://${place}?user=lake`],
    [`postgresql://lake@${place}`, `postgresql://lake@${place}`, { PGPASSWORD: PASSWORD }],
  ]) {
    const registry = registryWith({ env });
    const pointer = await (await registry.resolve(uri)).table(ORDERS, task);
    expect(pointer.address.catalog).toBe(address);
    const again = await registry.resolve(address);
    expect(tableNames(await again.list(task))).toEqual(['shop.orders']);
  }
});

test('names the cause of a failure to connect', async () => {
  const { place, uri } = await setUp();
  const rude = await serveDuringTest(createServer((socket) => socket.end()));
  for (const [given, code, cause] of [
    [`postgresql://lake:hunter2@${place}`, 'access-denied', 'password authentication failed'],
    [`${uri}_absent`, 'catalog-failed', 'does not exist'],
    [`${uri}?sslmode=require`, 'catalog-failed', 'does not support SSL'],
    [`postgresql://lake:hunter2@127.0.0.1:${rude.port}/x`, 'catalog-failed', 'terminated'],
  ]) {
    const error = await refusal(open(given));
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
    expect(JSON.stringify(error)).not.toMatch(/hunter2|w%3Ard|w:rd/);
  }
});

test('makes no table in a database that is no catalog', async () => {
  const server = await postgres();
  const { name, uri } = await server.newDatabase();
  expect((await refusal(open(uri))).message).toMatch('has no table iceberg_tables');
  expect(await server.query(name, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'")).toEqual(
    [],
  );
});

test('finds an old catalog, without the type column, in another schema', async () => {
  const { uri, query } = await setUp();
  await query(`CREATE SCHEMA lake_meta; ALTER TABLE iceberg_tables DROP iceberg_type;
               ALTER TABLE iceberg_tables SET SCHEMA lake_meta`);
  for (const option of ['currentSchema=lake_meta', 'options=-csearch_path%3Dlake_meta']) {
    const pointer = await open(`${uri}?${option}`);
    expect(await append(pointer)).toBe(mainOf(await pointer.load(task)));
  }
});

test.each([
  ['before', 0],
  ['after', 1],
])('calls a connection lost %s the swap unknown, and keeps the file', async (moment, snapshots) => {
  const { port, uri, pointer } = await setUp();
  const cutter = await startSwapCutter(port, moment);
  const through = await open(uri.replace(`:${port}/`, `:${cutter.port}/`));
  const { outcome, message } = await through.commit(appendTo(await through.load(task)));
  expect([outcome, cutter.swaps()]).toEqual(['unknown', 1]);
  expect(existsSync(/ (\S+\.json)/.exec(message)[1])).toBe(true);
  expect((await pointer.load(task)).metadata.snapshots).toHaveLength(snapshots);
  expect(await append(through)).toBe(mainOf(await pointer.load(task)));
});

test('lets a reader look, and leaves nothing behind when it tries to commit', async () => {
  const { place, query } = await setUp();
  await query(`CREATE ROLE reader LOGIN PASSWORD 'read';
               GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader`);
  const pointer = await open(`postgresql://reader:read@${place}`);
  const { location } = await pointer.load(task);
  expect((await refusal(pointer.commit(setProperties({ a: 'b' })))).code).toBe('access-denied');
  expect(readdirSync(`${location}/metadata`)).toHaveLength(1);
});

test('refuses a commit from a fast clock', async () => {
  const { uri } = await setUp();
  const pointer = await open(uri, { context: testContext({ now: () => Date.now() + 3_600_000 }) });
  const { message } = await refusal(pointer.commit(setProperties({ a: 'b' })));
  expect(message).toMatch("This machine's clock");
});

test('uses TLS where the server has it, and verifies it on request', async () => {
  const certificate = makeCertificate(tempFolder());
  const server = await startPostgres(certificate);
  onTestFinished(server.stop);
  const { uri } = await server.newDatabase();
  const catalog = await registryWith().resolve(uri);
  await catalog.create(ORDERS, { ...definition(), location: tempFolder() });
  const sessions = `SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                    WHERE application_name = 'lakewright'`;
  expect(await server.query('postgres', sessions)).toEqual([{ ssl: true }]);
  expect((await refusal(open(`${uri}?sslmode=verify-full`))).message).toMatch('self-signed');
  const verified = await open(`${uri}?sslmode=verify-full&sslrootcert=${certificate.cert}`);
  expect(verified.name).toBe('orders');
});
