import { PutObjectCommand } from '@aws-sdk/client-s3';
import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { collectFiles } from '../../src-main/engine/model/file-sets';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { bucketStorage, range, tableInBucket, writableAt } from '../support/buckets';
import { idRows } from '../support/lake';
import { useServers } from './servers';
import { HANG_UP, s3Failure, startStoreProxy } from './servers/proxies';

const servers = useServers();

const isCommit = ({ method, url }) => method === 'PUT' && /\d{20}\.json|\.metadata\.json/.test(url);
const isPut = ({ method }) => method === 'PUT' || method === 'POST';
const isProbe = ({ url }) => url.includes('.lakewright-probe-');
const loseReply = async (pass) => (await pass()) && HANG_UP;

async function behind(intercept, kind = 'minio') {
  const server = await servers[kind]();
  const root = await server.newBucket();
  const proxy = await startStoreProxy(server.endpoint, intercept);
  const env = server.env(proxy.uri);
  const [storage, direct] = [bucketStorage(env, root), bucketStorage(server.env(), root)];
  return { server, root, proxy, env, storage, direct, file: `${root}/log/file` };
}

/** Lets the faults answer, in turn, the puts of any file but the probe's. */
function onPuts(...faults) {
  return (request, pass) =>
    isPut(request) && !isProbe(request) && faults.length > 0 ? faults.shift()(pass) : pass();
}

test('200 commits by rival writers, over a link that fails, lose and duplicate nothing', async () => {
  let seed = 7;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const faults = {
    reset: () => HANG_UP,
    throttle: () => s3Failure(503, 'SlowDown'),
    lostReply: loseReply,
    lateError: async (pass) => (await pass()) && s3Failure(503, 'ServiceUnavailable'),
    resent: async (pass) => (await pass()) && pass(),
  };
  const commitFaults = Object.fromEntries(Object.keys(faults).map((name) => [name, 0]));
  const { server, root, env } = await behind((request, pass) => {
    if (random() > (isCommit(request) ? 0.3 : 0.02)) return pass();
    const name = Object.keys(faults)[Math.floor(random() * 5)];
    if (isCommit(request)) commitFaults[name] += 1;
    return faults[name](pass);
  });

  // Short logs, because every commit and every lost race reads its log again.
  const formats = [...Array(8).fill('delta'), 'iceberg', 'iceberg'];
  const run = async (format, index) => {
    const url = `${root}/table${index}`;
    const { table } = await tableInBucket(env, url, format);
    // The files need not exist. Each is known by its size.
    const commit = async (size) => {
      const base = await table.snapshot(undefined, UNATTENDED);
      const add = [
        { location: `${url}/data/${size}.parquet`, partition: [], size, records: 1, columns: [] },
      ];
      return (await table.stage(base, { kind: 'write', add, remove: [] }, UNATTENDED)).commit(
        UNATTENDED,
      );
    };
    const write = async (ids) => {
      for (const id of ids) {
        let result;
        do result = await commit(id);
        while (result.outcome === 'conflicted');
        expect(result.outcome).toBe('committed');
      }
    };
    await Promise.all([write(range(10, 1)), write(range(10, 11))]);
    const judge = await writableAt(server.env(), url);
    const files = await collectFiles(
      (await table.snapshot(undefined, UNATTENDED)).files(UNATTENDED),
    );
    expect(files.map(({ size }) => size).sort((a, b) => a - b)).toEqual(range(20, 1));
    const { commits } = await judge.call('history.page', { limit: 100 });
    expect(commits.filter(({ rows }) => rows.added === 1)).toHaveLength(20);
  };
  await Promise.all(formats.map(run));
  expect(Math.min(...Object.values(commitFaults))).toBeGreaterThan(2);
});

describe.each(['minio', 'azurite', 'gcs'])('on %s', (kind) => {
  const write = ({ storage, file }) => storage.write(file, Buffer.from('ours'), 'create-if-absent');

  test('a put whose reply is lost is recognised, and not sent again', async () => {
    const store = await behind(onPuts(loseReply), kind);
    expect(await write(store)).toBe('written');
    expect(store.proxy.requests.filter((each) => isPut(each) && !isProbe(each))).toHaveLength(1);
  });

  test('a put that lands after its retry was sent is still ours', async () => {
    let delayed;
    const hold = (pass) => (delayed = pass) && HANG_UP;
    const store = await behind(
      onPuts(hold, async (pass) => (await delayed()) && pass()),
      kind,
    );
    expect(await write(store)).toBe('written');
  });

  test("a rival's file is never taken for ours, even with the same bytes", async () => {
    const rivalWins = async () => (await write({ ...store, storage: store.direct })) && HANG_UP;
    const store = await behind(onPuts(rivalWins), kind);
    expect(await write(store)).toBe('exists');
  });

  test('a download that is cut short is fetched again', async () => {
    let cuts = 2;
    const store = await behind(
      async ({ method }, pass) => ({ ...(await pass()), cutShort: method === 'GET' && cuts-- > 0 }),
      kind,
    );
    await write({ ...store, storage: store.direct });
    expect(readFileSync(await store.storage.localPath(store.file), 'utf8')).toBe('ours');
  });
});

describe('a commit', () => {
  async function restoring(intercept) {
    const store = await behind(intercept);
    const url = `${store.root}/orders`;
    const table = await tableInBucket(store.server.env(), url);
    await table.append(idRows([1]));
    await table.append(idRows([2]));
    const through = await writableAt(store.env, url);
    return { ...store, table, restore: () => through.apply({ kind: 'restore', to: '1' }) };
  }

  test('is refused where the store ignores the condition', async () => {
    const overwrite = async ({ method, url, body }, pass) => {
      if (method !== 'PUT') return pass();
      const [, Bucket, Key] = /^\/([^/]+)\/([^?]+)/.exec(url);
      await (await servers.minio()).client.send(new PutObjectCommand({ Bucket, Key, Body: body }));
      return { status: 200 };
    };
    const { restore, table, proxy } = await restoring(overwrite);
    await expect(restore()).rejects.toMatchObject({
      code: 'unsafe-operation',
      message: expect.stringContaining('does not honour conditional puts'),
    });
    expect(proxy.requests.filter(isCommit)).toEqual([]);
    expect(await table.storage.list(`${table.address.table}/_delta_log`)).toHaveLength(3);
  });

  test("is refused where the store's clock differs", async () => {
    const { restore, table } = await restoring(async (_, pass) => {
      const answer = await pass();
      return {
        ...answer,
        headers: { ...answer.headers, date: new Date(Date.now() + 200_000).toUTCString() },
      };
    });
    await expect(restore()).rejects.toThrow(/clock is \d+ seconds behind the store's/);
    expect(await table.ids()).toEqual([1, 2]);
  });

  test('has an unknown outcome where the link dies with it, and nothing is resent', async () => {
    let isDown = false;
    const { restore, table, proxy } = await restoring((request, pass) => {
      if (isDown) return s3Failure(403, 'AccessDenied');
      isDown = isCommit(request);
      return isDown ? loseReply(pass) : pass();
    });
    expect(await restore()).toMatchObject({ outcome: 'unknown' });
    expect(proxy.requests.filter(isCommit)).toHaveLength(1);
    expect(await table.ids()).toEqual([1]);
  });

  test.each([
    [
      'the credentials have expired',
      s3Failure(400, 'ExpiredToken', {}, '<Message>SECRET</Message>'),
    ],
    ['access was denied', s3Failure(403, 'AccessDenied')],
    [
      'is in another region (ap-south-1)',
      s3Failure(301, 'PermanentRedirect', { 'x-amz-bucket-region': 'ap-south-1' }),
    ],
    ['the store is throttling requests', s3Failure(503, 'SlowDown')],
  ])('that is turned away says that %s, and goes through later', async (cause, answer) => {
    let isFailing = true;
    const { restore, table, server } = await restoring((request, pass) =>
      isFailing && isCommit(request) ? answer : pass(),
    );
    const error = await restore().catch((refusal) => refusal);
    expect(error.message).toContain(cause);
    expect(inspect(error, { depth: 9 })).not.toMatch(
      new RegExp(`SECRET|${server.secrets.secretAccessKey}`),
    );
    expect(await table.ids()).toEqual([1, 2]);
    isFailing = false;
    expect(await restore()).toMatchObject({ outcome: 'committed', version: '3' });
  });
});

test.each(['minio', 'gcs'])(
  'on %s a dropped connection, a closed port and a web page each say so, and are no absence',
  async (kind) => {
    const dropping = await behind(() => HANG_UP, kind);
    await expect(dropping.storage.stat(dropping.file)).rejects.toThrow(
      'the connection was dropped',
    );
    dropping.proxy.stop();
    await expect(dropping.storage.stat(dropping.file)).rejects.toThrow(
      'the store cannot be reached',
    );
    for (const status of [200, 404]) {
      const { storage, root } = await behind(
        () => ({ status, body: '<html><p>Hello</p></html>' }),
        kind,
      );
      await expect(storage.list(`${root}/log`)).rejects.toThrow('the request failed');
    }
  },
);

test.each(['minio', 'azurite', 'gcs'])(
  'a redirect from %s to another host is not followed',
  async (kind) => {
    const { proxy: other } = await behind(undefined, kind);
    const redirect = ({ url }) => ({
      status: 307,
      headers: { location: new URL(url, other.uri).href },
    });
    const { storage, file } = await behind(redirect, kind);
    await expect(storage.read(file)).rejects.toThrow('redirects to another address');
    expect(other.requests).toEqual([]);
  },
);
