import { afterAll, describe, expect, test } from 'vitest';
import { parseVerbatim, stringifyJson } from '../../src-main/engine/codecs/json';
import { LocalStorage } from '../../src-main/engine/storage/local';
import {
  append,
  definition,
  mainOf,
  oldestMetadata,
  ORDERS,
  refusal,
  registryWith,
  setProperties,
  tableNames,
  task,
} from '../engine/catalogs/fixtures';
import { testContext, testService } from '../support/lake';
import { envFor, freshNamespace, useServers } from './servers';
import { glueFailure, startSigned } from './servers/glue';
import {
  failure,
  HANG_UP,
  isCommit,
  json,
  startHttpProxy,
  startStoreProxy,
} from './servers/proxies';

const { rest } = useServers();

const open = (settings, context = testContext()) =>
  registryWith({ context, env: envFor(settings) }).resolve('lake');

const isLoad = ({ method, url }) => method === 'GET' && /\/tables\/[^/]+$/.test(url);

/** A table on the server, and a catalog that reaches it through the interceptor. */
async function behind(intercept, settings = {}) {
  const { uri } = await rest();
  const orders = { namespace: [freshNamespace()], name: 'orders' };
  await (await open({ uri })).create(orders, definition());
  const proxy = await startHttpProxy(uri, intercept);
  const given = { uri: proxy.uri, ...settings };
  return { given, orders, proxy, table: async () => (await open(given)).table(orders, task) };
}

/** The server's answer to a load, with a table's own settings. */
async function withConfig({ headers }, pass, config) {
  const answer = await pass({ headers: { ...headers, 'accept-encoding': 'identity' } });
  if (answer.status !== 200) return answer;
  return { ...answer, body: stringifyJson({ ...parseVerbatim(String(answer.body)), config }) };
}

/** The grants that storage gets when a table in S3 is loaded. */
async function grantsFor(members, settings = {}) {
  const location = 's3://lake/shop/orders';
  const properties = { 'write.data.path': 's3://files/orders' };
  const table = {
    'metadata-location': `${location}/metadata/1.metadata.json`,
    metadata: { ...oldestMetadata(location), properties },
  };
  const { uri } = await startHttpProxy(undefined, () => json(200, { ...table, ...members }));
  const grants = [];
  const storage = Object.assign(new LocalStorage(), { grant: (grant) => grants.push(grant) });
  await (await open({ ...settings, uri }, testContext({ storage }))).table(ORDERS, task);
  return grants;
}

describe('SigV4', () => {
  let starting;
  const gateway = () => (starting ??= rest().then(({ uri }) => startSigned('s3tables', uri)));
  afterAll(async () => (await starting)?.stop());

  async function signed(changes = {}) {
    const { uri, signIn } = await gateway();
    return {
      uri,
      ...signIn,
      'rest.sigv4-enabled': 'true',
      'rest.signing-name': 's3tables',
      ...changes,
    };
  }

  test('signs every request as botocore does, whatever the names hold', async () => {
    const warehouse = 'arn:aws:s3tables:eu-west-2:123456789012:bucket/my lake';
    const catalog = await open(await signed({ warehouse }));
    const shop = freshNamespace();
    const awkward = { namespace: [shop, 'eu west', 'münchen'], name: "o'rders+v1(2)" };
    const pointer = await catalog.create(awkward, definition({ owner: 'Zoë' }));
    expect(await append(pointer)).toBe(mainOf(await pointer.load(task)));
    const listing = await catalog.list(task);
    expect(listing.problems).toEqual([]);
    expect(tableNames(listing)).toContain(pointer.address.table);
  });

  test('moves a bearer token aside', async () => {
    const proxy = await startStoreProxy((await gateway()).uri);
    await (await open(await signed({ uri: proxy.uri, token: 'sesame' }))).list(task);
    expect(proxy.requests[0].headers['original-authorization']).toBe('Bearer sesame');
  });

  test.each([
    { 'client.secret-access-key': 'wrong' },
    { 'rest.signing-name': 'glue' },
    { 'rest.signing-region': 'us-east-1' },
  ])('is refused with %j, and the session token is not quoted', async (changes) => {
    const error = await refusal((await open(await signed(changes))).table(ORDERS, task));
    expect(error).toMatchObject({
      code: 'access-denied',
      message:
        'Cannot sign in to the catalog lake: AWS does not accept the credentials (InvalidSignatureException).',
    });
  });

  test('says when the credentials have expired', async () => {
    const { uri } = await startHttpProxy(undefined, () =>
      glueFailure(403, 'ExpiredTokenException'),
    );
    const { message } = await refusal((await open(await signed({ uri }))).table(ORDERS, task));
    expect(message).toMatch('credentials have expired');
  });

  test("reaches a table's files with the user's own credentials where none are vended", async () => {
    const settings = await signed();
    const grants = await grantsFor(
      { config: { 's3.endpoint': 'https://other.invalid' } },
      settings,
    );
    expect(grants).toEqual([
      { catalog: 'lake', location: 's3://lake/shop/orders', configured: expect.anything() },
    ]);
  });
});

describe('a read', () => {
  const busy = (status, wait) => ({ ...failure(status), headers: { 'retry-after': wait } });

  test('outlasts a busy server and a cut connection', async () => {
    const faults = [failure(503), HANG_UP, failure(429)];
    const { table } = await behind(
      (request, pass) => (isLoad(request) && faults.shift()) || pass(),
    );
    expect((await (await table()).load(task)).readOnly).toBeNull();
    expect(faults).toEqual([]);
  });

  test('waits for as long as Retry-After asks', async () => {
    const times = [];
    const { table } = await behind((request, pass) =>
      isLoad(request) && times.push(performance.now()) === 1 ? busy(429, '1') : pass(),
    );
    await table();
    expect(times[1] - times[0]).toBeGreaterThan(990);
  });

  test.each([
    ['after four tries', failure(503), 4, 'Wait a little'],
    ['at once on a long pause', busy(429, '120'), 1, 'a pause of 120 s'],
    ['at once on a far date', busy(503, 'Fri, 01 Jan 2100 00:00:00 GMT'), 1, 'a pause of'],
  ])('gives up %s', async (_, answer, tries, hint) => {
    const { table, proxy } = await behind(() => answer);
    expect(await refusal(table())).toMatchObject({
      code: 'catalog-failed',
      hint: expect.stringContaining(hint),
    });
    expect(proxy.requests).toHaveLength(tries);
  });
});

test("a commit carries the table's own token, which is renewed and never quoted", async () => {
  let valid = 'table-1';
  let isRevoked = false;
  const intercept = (request, pass) => {
    const { authorization } = request.headers;
    const wanted = isCommit(request) ? !isRevoked && valid : 'catalog';
    if (authorization !== `Bearer ${wanted}`) return failure(401, `Bad ${authorization}`);
    return isLoad(request) ? withConfig(request, pass, { token: valid }) : pass();
  };
  const pointer = await (await behind(intercept, { token: 'catalog' })).table();
  await append(pointer);
  await pointer.load(task);
  valid = 'table-2';
  await append(pointer);
  isRevoked = true;
  const { message } = await refusal(pointer.commit(setProperties({ a: 'b' })));
  expect(message).toMatch('Bad Bearer ***');
});

test.each([
  ['server', undefined, true],
  [undefined, 'server', true],
  ['client', 'server', false],
])('scan planning of %s for the table and %s for the catalog', async (own, general, isRefused) => {
  const mode = (value) => ({ 'scan-planning-mode': value });
  const { given, orders } = await behind((request, pass) => {
    if (request.url.includes('/v1/config')) return json(200, { overrides: mode(general) });
    return isLoad(request) ? withConfig(request, pass, mode(own)) : pass();
  });
  const { call } = testService({ env: envFor(given) });
  const address = { table: `${orders.namespace[0]}.orders`, catalog: 'lake' };
  const { refusals } = await call('table.info', { address });
  const codes = [refusals['read-rows']?.code, refusals.restore?.code];
  const examined = await call('doctor.table', { address }).catch((error) => error);
  expect([...codes, examined.code]).toEqual(Array(3).fill(isRefused ? 'unsupported' : undefined));
});

test('each folder of a table gets the credentials with its longest prefix', async () => {
  const credential = (prefix, key) => ({ prefix, config: { 's3.access-key-id': key } });
  const grants = await grantsFor({
    config: { 's3.access-key-id': 'general', 's3.region': 'eu-west-2' },
    'storage-credentials': [
      credential('s3://lake/', 'lake'),
      credential('s3://lake/shop/orders/data/', 'data'),
      credential('s3://files/', 'files'),
    ],
  });
  const keys = async ({ location, vended }) => [
    location,
    vended.properties['s3.access-key-id'],
    (await vended.renew())['s3.access-key-id'],
  ];
  expect(await Promise.all(grants.slice().map(keys))).toEqual([
    ['s3://lake/shop/orders', 'lake', 'lake'],
    ['s3://lake/shop/orders/data', 'data', 'data'],
    ['s3://files', 'files', 'files'],
    ['s3://files/orders', 'files', 'files'],
  ]);
  expect(grants[1].vended.properties['s3.region']).toBe('eu-west-2');
});
