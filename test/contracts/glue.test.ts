import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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
import { python } from '../interop/harness';
import { runCli } from '../support/cli';
import { deltaTable, idRows, tableAt, tempFolder, testContext, testService } from '../support/lake';
import { envFor, freshNamespace, useServers } from './servers';
import { glueFailure, glueUri, isUpdate } from './servers/glue';
import { unusedPort } from './servers/loopback';
import { HANG_UP, json, startStoreProxy } from './servers/proxies';

const { glue, minio, settingsFor } = useServers();

const open = (settings, context = testContext()) =>
  registryWith({ context, env: envFor(settings) }).resolve('lake');

/** Calls Glue through boto3. */
async function boto(action, input) {
  const { uri, region, key, secret, token, packages } = await glue();
  const code = `
import json, sys
if packages not in sys.path: sys.path.append(packages)
import boto3
client = boto3.client("glue", region, endpoint_url=uri, aws_access_key_id=key,
    aws_secret_access_key=secret, aws_session_token=token)
json.dumps(getattr(client, action)(**input), default=str)`;
  const variables = { uri, region, key, secret, token, packages, action, input };
  return JSON.parse(await python<string>(code, variables));
}

/** A table, and a catalog that reaches it through the interceptor. */
async function behind(intercept?, more = {}, context = testContext()) {
  const settings = await settingsFor('glue');
  const shop = freshNamespace();
  const orders = { namespace: [shop], name: 'orders' };
  const direct = await (await open(settings)).create(orders, definition());
  const proxy = await startStoreProxy(settings['glue.endpoint'], intercept);
  const catalog = await open({ ...settings, 'glue.endpoint': proxy.uri, ...more }, context);
  const entry = async () => (await boto('get_table', { DatabaseName: shop, Name: 'orders' })).Table;
  const edit = async (changes) => {
    const { Name, Parameters, StorageDescriptor } = await entry();
    const input = { Name, Parameters, StorageDescriptor };
    await boto('update_table', { DatabaseName: shop, TableInput: { ...input, ...changes(input) } });
  };
  const table = () => catalog.table(orders, task);
  return { settings, shop, orders, direct, proxy, catalog, entry, edit, table };
}

function onFirstUpdate(fault) {
  let updates = 0;
  return (request, pass) => (isUpdate(request) && ++updates === 1 ? fault(pass) : pass());
}

describe('a commit', () => {
  const afterLanding = (answer) => async (pass) => (await pass()) && answer;
  const twice = async (pass) => (await pass()) && pass();

  test.each([
    ['a lost request', () => HANG_UP, 'unknown', 0, 1],
    ['a lost reply', afterLanding(HANG_UP), 'unknown', 1, 1],
    ['a 500', afterLanding(glueFailure(500, 'InternalServiceException')), 'unknown', 1, 1],
    ['a time-out', afterLanding(glueFailure(400, 'OperationTimeoutException')), 'unknown', 1, 1],
    ['a login page', () => ({ status: 200, body: '<html>' }), 'unknown', 0, 1],
    ['a gateway that sends it twice', twice, 'committed', 1, 1],
    ['throttling', () => glueFailure(400, 'ThrottlingException'), 'committed', 1, 2],
  ])('that meets %s lands at most once, and keeps its file', async (_, fault, ...wanted) => {
    const { direct, proxy, table } = await behind(onFirstUpdate(fault));
    const pointer = await table();
    const { outcome } = await pointer.commit(appendTo(await pointer.load(task)));
    const { metadata, metadataLocation } = await direct.load(task);
    const sent = proxy.requests.filter(isUpdate).length;
    expect([outcome, metadata.snapshots.length, sent]).toEqual(wanted);
    expect(readdirSync(dirname(metadataLocation))).toHaveLength(2);
  });

  test.each([1, 2])('that was sent twice is found under %i later commits', async (later) => {
    const lake = await behind(
      onFirstUpdate(async (pass) => {
        await pass();
        for (let count = 0; count < later; count++) await append(lake.direct);
        return pass();
      }),
    );
    const { metadataLocation } = await commitOrFail(await lake.table(), setProperties({ a: 'b' }));
    expect(existsSync(metadataLocation)).toBe(true);
  });

  test('loses to one that lands between its read and its update', async () => {
    let winner;
    const lake = await behind(
      onFirstUpdate(async (pass) => (winner = await append(lake.direct)) && pass()),
    );
    const pointer = await lake.table();
    expect((await pointer.commit(appendTo(await pointer.load(task)))).outcome).toBe('conflicted');
    expect(idsIn((await pointer.load(task)).metadata.snapshots)).toEqual([winner]);
  });

  test("keeps the entry's other edits, even one made meanwhile, and refreshes its columns", async () => {
    const lake = await behind(
      onFirstUpdate(async (pass) => {
        await lake.edit(({ Parameters, StorageDescriptor: { Columns, ...storage } }) => ({
          Owner: 'ana',
          Description: 'Orders',
          Parameters: { ...Parameters, team: 'sales' },
          StorageDescriptor: { ...storage, Columns: [{ ...Columns[0], Comment: 'The key' }] },
        }));
        return pass();
      }),
      { 'glue.id': '123456789012' },
    );
    const { metadataLocation: before, location } = await lake.direct.load(task);
    const at = { id: 5, name: 'at', required: true, type: 'timestamptz' };
    const element = { type: 'struct', fields: [at, { ...ID, id: 6, type: 'decimal(9, 2)' }] };
    const type = { type: 'list', 'element-id': 4, element, 'element-required': false };
    const lines = { id: 3, name: 'lines', required: false, type, doc: `a\n${'b'.repeat(300)}` };
    const updates = [
      { action: 'add-schema', schema: { type: 'struct', fields: [ID, lines] } },
      { action: 'set-current-schema', 'schema-id': -1 },
    ];
    const after = await commitOrFail(await lake.table(), { requirements: [], updates });
    const marks = (id, current) => ({
      'iceberg.field.id': id,
      'iceberg.field.optional': 'true',
      'iceberg.field.current': current,
    });
    // The emulator keeps what an update leaves out, and Glue does not, so the request is judged.
    expect(JSON.parse(lake.proxy.requests.findLast(isUpdate).body)).toEqual({
      CatalogId: '123456789012',
      DatabaseName: lake.shop,
      VersionId: '2',
      SkipArchive: true,
      TableInput: {
        Name: 'orders',
        Owner: 'ana',
        Description: 'Orders',
        TableType: 'EXTERNAL_TABLE',
        LastAccessTime: expect.any(Number),
        PartitionKeys: [],
        Parameters: {
          team: 'sales',
          table_type: 'ICEBERG',
          metadata_location: after.metadataLocation,
          previous_metadata_location: before,
        },
        StorageDescriptor: {
          Location: location,
          Columns: [
            { Name: 'id', Type: 'bigint', Comment: 'The key', Parameters: marks('1', 'true') },
            {
              Name: 'lines',
              Type: 'array<struct<at:timestamp,id:decimal(9,2)>>',
              Comment: `a ${'b'.repeat(253)}`,
              Parameters: marks('3', 'true'),
            },
            { Name: REGION.name, Type: 'string', Parameters: marks('2', 'false') },
          ],
        },
      },
    });
  });

  const withEntry = (changes) => async (_, pass) => {
    const { Table } = JSON.parse((await pass()).body);
    return json(200, { Table: { ...Table, ...changes } });
  };

  test.each([
    ['denied', onFirstUpdate(() => glueFailure(400, 'AccessDeniedException')), 'access-denied'],
    ['to an entry with no version', withEntry({ VersionId: undefined }), 'unsafe-operation'],
    ['to a resource link', withEntry({ TargetTable: { Name: 'other' } }), 'read-only'],
  ])('%s is refused, and leaves no file', async (_, intercept, code) => {
    const { direct, table } = await behind(intercept);
    expect((await refusal((await table()).commit(setProperties({ a: 'b' })))).code).toBe(code);
    expect(readdirSync(dirname(await direct.currentLocation(task)))).toHaveLength(1);
  });

  test('from a fast clock is refused', async () => {
    const context = testContext({ now: () => Date.now() + 3_600_000 });
    const { table } = await behind(undefined, {}, context);
    const { message } = await refusal((await table()).commit(setProperties({ a: 'b' })));
    expect(message).toMatch("This machine's clock");
  });
});

test('a table whose creation got no reply is found to exist', async () => {
  const { catalog, shop } = await behind(async ({ headers }, pass) => {
    const answer = await pass();
    return headers['x-amz-target'].endsWith('CreateTable') ? HANG_UP : answer;
  });
  const pointer = await catalog.create({ namespace: [shop], name: 'more' }, definition());
  expect((await pointer.load(task)).readOnly).toBeNull();
});

describe('a failure is never taken for a missing table:', () => {
  const denied = 'User: ana is not authorized to perform: glue:GetTable';

  test.each([
    [glueFailure(400, 'ExpiredTokenException'), 'access-denied', 'credentials have expired'],
    [glueFailure(400, 'AccessDeniedException', denied), 'access-denied', denied],
    [glueFailure(400, 'InvalidSignatureException', 'Signature expired'), 'catalog-failed', 'clock'],
    [{ status: 404, body: '<html>' }, 'catalog-failed', 'HTTP 404, and not as Glue does'],
    [json(200, {}), 'catalog-failed', 'not as Glue does'],
  ])('$2', async (answer, code, cause) => {
    const error = await refusal((await behind(() => answer)).table());
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
  });

  test('a wrong secret, whose refusal quotes the session token', async () => {
    const { table } = await behind(undefined, { 'client.secret-access-key': 'wrong' });
    expect((await refusal(table())).message).toBe(
      'Cannot sign in to the catalog lake: AWS does not accept the credentials (InvalidSignatureException).',
    );
  });

  test('an unreachable host, no credentials, half a key or no region', async () => {
    const { settings, orders } = await behind();
    const failure = async (changes) => {
      const opening = open({ ...settings, ...changes });
      return (await refusal(opening.then((catalog) => catalog.table(orders, task)))).message;
    };
    const closed = `http://127.0.0.1:${await unusedPort()}`;
    expect(await failure({ 'glue.endpoint': closed })).toMatch(
      `reach the catalog lake at ${closed}`,
    );
    const half = { 'client.access-key-id': '' };
    expect(await failure(half)).toMatch('half of an AWS access key');
    expect(await failure({ ...half, 'client.secret-access-key': '' })).toMatch(
      'no AWS credentials',
    );
    expect(await failure({ 'client.region': '' })).toMatch('no AWS region');
  });
});

test('a listing follows pages, outlasts throttling, and notes a database that is denied', async () => {
  const iceberg = (Name) => ({ Name, Parameters: { table_type: 'ICEBERG' } });
  let throttles = 2;
  const { catalog } = await behind(({ body }) => {
    const { DatabaseName, NextToken } = JSON.parse(body);
    if (!DatabaseName) return json(200, { DatabaseList: [{ Name: 'open' }, { Name: 'secret' }] });
    if (DatabaseName === 'secret') return glueFailure(400, 'AccessDeniedException');
    if (!NextToken) return json(200, { TableList: [iceberg('a')], NextToken: 'more' });
    if (throttles-- > 0) return glueFailure(400, 'ThrottlingException');
    return json(200, { TableList: [iceberg('b')] });
  });
  const listing = await catalog.list(task);
  expect(tableNames(listing)).toEqual(['open.a', 'open.b']);
  expect(listing.problems).toMatchObject([{ code: 'access-denied' }]);
});

test('Delta tables are listed, and are restored and repaired by name', async () => {
  const { settings, shop } = await behind();
  const path = join(tempFolder(), 'folder');
  const local = await deltaTable({}, { path });
  await local.append(idRows([1]));
  await local.append(idRows([2]));
  const entries = {
    by_athena: [{ table_type: 'delta' }, { Location: `${path}/` }],
    by_spark: [
      { 'spark.sql.sources.provider': 'DELTA' },
      { Location: `${path}-__PLACEHOLDER__`, SerdeInfo: { Parameters: { path: `file:${path}` } } },
    ],
    emptied: [{ table_type: 'delta' }, { Location: tempFolder() }],
    plain: [{ classification: 'parquet' }, { Location: path }],
  };
  for (const [Name, [Parameters, StorageDescriptor]] of Object.entries(entries)) {
    const TableInput = { Name, Parameters, StorageDescriptor };
    await boto('create_table', { DatabaseName: shop, TableInput });
  }
  const service = testService({ env: envFor(settings) });
  const at = (name) => ({ table: `${shop}.${name}`, catalog: 'lake' });
  const info = (name) => service.call('table.info', { address: at(name) });
  const { tables } = await service.call('catalog.tables', { catalog: 'lake' });
  expect(
    tables.filter(({ parents }) => parents[0] === shop).map(({ name, format }) => [name, format]),
  ).toEqual([
    ['by_athena', 'delta'],
    ['by_spark', 'delta'],
    ['emptied', 'delta'],
    ['orders', 'iceberg'],
  ]);
  for (const name of ['by_athena', 'by_spark'])
    expect(await info(name)).toMatchObject({ name, address: at(name), location: path, rows: 2 });
  expect((await refusal(info('emptied'))).message).toMatch('has no _delta_log');
  expect((await refusal(info('plain'))).code).toBe('unsupported');

  const table = doctorFor(at('by_spark'), service);
  await table.applied({ kind: 'restore', to: '1' });
  writeFileSync(join(path, '_delta_log/00000000000000000004.json'), '{"add":');
  expect(await table.damage()).toHaveLength(1);
  await table.applied({ kind: 'repair', accept: 'lossy' });
  const read =
    'from deltalake import DeltaTable\nDeltaTable(path).to_pyarrow_table()["id"].to_pylist()';
  expect(await python(read, { path })).toEqual([1]);
});

test('a pointer that was set back is moved forward, and PyIceberg commits on top', async () => {
  const { settings, shop, direct, edit, entry } = await behind();
  const pyiceberg = (ids) =>
    python(
      `
import pyarrow as pa
from pyiceberg.catalog import load_catalog
table = load_catalog("lake", **settings).load_table((shop, "orders"))
for id in ids:
    table.append(pa.table({"id": [id], "region": ["eu"]}))
sorted(table.scan().to_arrow()["id"].to_pylist())`,
      { settings, shop, ids },
    );
  const { metadata_location: first } = (await entry()).Parameters;
  await pyiceberg([1, 2, 3]);
  await edit(({ Parameters }) => ({ Parameters: { ...Parameters, metadata_location: first } }));
  const table = doctorFor(direct.address, testService({ env: envFor(settings) }));
  await table.repairFindings(['catalog-pointer-stale inferred']);
  expect(await pyiceberg([4])).toEqual([1, 2, 3, 4]);

  rmSync(await direct.currentLocation(task));
  await table.repairFindings(['metadata-missing inferred']);
  expect(await pyiceberg([5])).toEqual([1, 2, 3, 4, 5]);
});

test('an attached catalog reaches its tables in S3, and shows no secret', async () => {
  const [server, store] = await Promise.all([glue(), minio()]);
  const shop = freshNamespace();
  const LocationUri = `${await store.newBucket()}/${shop}`;
  await boto('create_database', { DatabaseInput: { Name: shop, LocationUri } });
  const uri = glueUri({
    'glue.region': server.region,
    'glue.access-key-id': server.key,
    'glue.secret-access-key': server.secret,
    'glue.session-token': server.token,
    'glue.endpoint': server.uri,
    's3.endpoint': store.endpoint,
    's3.region': store.region,
    's3.access-key-id': store.secrets.accessKeyId,
    's3.secret-access-key': store.secrets.secretAccessKey,
  });
  const attached = async () => {
    const service = testService({ env: {} });
    const { name: catalog } = await service.call('catalog.attach', { uri });
    return tableAt({ table: `${shop}.rows`, catalog }, service);
  };
  const file = join(tempFolder(), 'rows.csv');
  writeFileSync(file, 'id\n7\n');
  const create = ['import', `${shop}.rows`, '--catalog', uri, file, '--create', 'iceberg'];
  const { code, stdout, stderr } = await runCli([...create, '--yes', '--confirm-writers']);
  expect(code, stderr).toBe(0);
  const table = await attached();
  expect(await table.ids()).toEqual([7]);
  const shown = JSON.stringify([stdout, stderr, await table.call('table.info', {})]);
  expect(shown).toContain(`${LocationUri}/rows`);
  for (const secret of [server.secret, server.token, store.secrets.secretAccessKey])
    for (const spelling of [secret, encodeURIComponent(secret)])
      expect(shown).not.toContain(spelling);
});

test('the built command line takes the keys and region of a profile in .pyiceberg.yaml', async () => {
  const { uri, key, secret, token, region } = await glue();
  const { shop } = await behind();
  const home = tempFolder();
  const files = {
    config: `[profile lake]\nregion = ${region}\n`,
    credentials: `[lake]\naws_access_key_id = ${key}\naws_secret_access_key = ${secret}\naws_session_token = ${token}\n`,
    '.pyiceberg.yaml': `catalog:\n  prod:\n    type: glue\n    glue.endpoint: ${uri}\n    glue.profile-name: lake\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  const env = {
    PYICEBERG_HOME: home,
    AWS_CONFIG_FILE: join(home, 'config'),
    AWS_SHARED_CREDENTIALS_FILE: join(home, 'credentials'),
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  const { stdout, stderr } = await runCli(['tables', '--catalog', 'prod'], { env });
  expect(stdout, stderr).toContain(`${shop}.orders`);
});
