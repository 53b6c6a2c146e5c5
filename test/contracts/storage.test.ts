import { ListMultipartUploadsCommand } from '@aws-sdk/client-s3';
import { ContainerSASPermissions } from '@azure/storage-blob';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Bucket } from '../../src-main/engine/storage/buckets/bucket';
import { mapBounded } from '../../src-main/engine/util/concurrency';
import { bucketStorage, range, tableInBucket } from '../support/buckets';
import { idRows, tableAt, tempFolder, testService } from '../support/lake';
import { useServers } from './servers';

const servers = useServers();
const text = (bytes) => Buffer.from(bytes).toString();

async function storeOf(kind) {
  const server = await servers[kind]?.();
  const root = server ? await server.newBucket() : tempFolder();
  const env = server?.env() ?? {};
  const storage = bucketStorage(env, root);
  const at = (path) => `${root}/${path}`;
  const put = (path, content = path, condition = 'create-if-absent') =>
    storage.write(at(path), Buffer.from(content), condition);
  return { server, env, root, storage, at, put };
}

describe.each(['disk', 'minio', 'azurite', 'gcs'])('storage on %s', (kind) => {
  test('reads what was written, whole and in ranges', async () => {
    const { storage, at, put } = await storeOf(kind);
    expect([await put('a/file', 'abcdef'), await put('a/empty', '')]).toEqual([
      'written',
      'written',
    ]);
    const read = async (path, offset?, length?) =>
      text(await storage.read(at(path), offset === undefined ? undefined : { offset, length }));
    expect(await read('a/file')).toBe('abcdef');
    expect(await read('a/file', 0, 2)).toBe('ab');
    expect(await read('a/file', 4, 100)).toBe('ef');
    for (const nothing of [
      ['a/file', 6, 1],
      ['a/file', 60, 1],
      ['a/file', 2, 0],
      ['a/empty'],
      ['a/empty', 0, 1],
    ])
      expect(await read(...nothing), nothing.join()).toBe('');
    expect(readFileSync(await storage.localPath(at('a/empty')))).toHaveLength(0);
  });

  test('tells files, folders and absence apart', async () => {
    const { storage, root, at, put } = await storeOf(kind);
    await put('orders_old/log/0', 'abc');
    await put('orders_old/empty', '');
    expect(await storage.stat(at('orders_old/log/0'))).toMatchObject({ kind: 'file', size: 3 });
    expect(await storage.stat(at('orders_old/empty'))).toMatchObject({ kind: 'file', size: 0 });
    for (const folder of [root, at('orders_old'), at('orders_old/log')])
      expect(await storage.stat(folder)).toMatchObject({ kind: 'folder' });
    const path = at('orders');
    expect(await storage.stat(path)).toBeNull();
    await expect(storage.list(path)).rejects.toMatchObject({ data: { code: 'not-found', path } });
    await expect(storage.read(path)).rejects.toMatchObject({ data: { code: 'not-found', path } });
    expect(await storage.list(root)).toEqual([
      { name: 'orders_old', location: at('orders_old'), kind: 'folder' },
    ]);
  });

  test('keeps odd names as they are', async () => {
    const { storage, at, put } = await storeOf(kind);
    const names = ['a b', 'a+b', 'p=a%2Fb', '100%', 'ünï 日本', "q?x=1&y#z'", '<&>"', '.hidden'];
    for (const name of names) await put(`odd/${name}/${name}`, name);
    const folders = await storage.list(at('odd'));
    expect(folders.map(({ name }) => name).sort()).toEqual(names.toSorted());
    for (const { name, location } of folders) {
      const [file] = await storage.list(location);
      expect([file.name, text(await storage.read(file.location))]).toEqual([name, name]);
    }
  });

  test('of racing writers exactly one wins', async () => {
    const { storage, at, put } = await storeOf(kind);
    const results = await Promise.all(range(12).map((writer) => put('log/commit', `by ${writer}`)));
    expect(results.toSorted()).toEqual([...Array(11).fill('exists'), 'written']);
    expect(text(await storage.read(at('log/commit')))).toBe(`by ${results.indexOf('written')}`);
    expect((await storage.list(at('log'))).map(({ name }) => name)).toEqual(['commit']);
  });

  test('a replaced file has a new tag and a new copy, and a deleted one is gone', async () => {
    const { storage, at, put } = await storeOf(kind);
    const look = async () => ({
      tag: (await storage.stat(at('hint'))).tag,
      copy: readFileSync(await storage.localPath(at('hint')), 'utf8'),
    });
    await put('hint', 'one');
    const before = await look();
    expect(await put('hint', 'two', 'replace')).toBe('written');
    const after = await look();
    expect([before.copy, after.copy, before.tag === after.tag]).toEqual(['one', 'two', false]);
    expect(await storage.versions(at('hint'))).toEqual([]);
    await storage.delete(at('hint'));
    await storage.delete(at('hint'));
    expect(await storage.stat(at('hint'))).toBeNull();
  });

  test('a large file goes up in parts, once, and comes back whole', async () => {
    const { server, storage, root, at } = await storeOf(kind);
    const [localFile, bytes] = [join(tempFolder(), 'large'), randomBytes(17 * 2 ** 20 + 5)];
    writeFileSync(localFile, bytes);
    const write = () => storage.write(at('large'), { localFile }, 'create-if-absent');
    expect((await Promise.all([write(), write()])).sort()).toEqual(['exists', 'written']);
    expect(readFileSync(await storage.localPath(at('large'))).equals(bytes)).toBe(true);
    if (kind !== 'minio') return;
    const left = new ListMultipartUploadsCommand({ Bucket: new URL(root).host, Prefix: 'large' });
    expect((await server.client.send(left)).Uploads ?? []).toEqual([]);
  });

  test('lists a folder whole, and from part-way', async () => {
    const { server, storage, at, put } = await storeOf(kind);
    // More than a page of S3's. Azure's pages hold 5,000, and have a test of their own.
    const count = kind === 'minio' ? 1010 : 10;
    const names = range(count).map((index) => String(index).padStart(4, '0'));
    if (kind === 'minio') {
      const folder = tempFolder();
      for (const name of names) writeFileSync(join(folder, name), `log/${name}`);
      await server.upload(folder, at('log'));
    } else await mapBounded(names, (name) => put(`log/${name}`));
    const listed = async (options?) =>
      (await storage.list(at('log'), options)).map(({ name }) => name).sort();
    expect(await listed()).toEqual(names);
    expect((await listed({ after: '0004' })).slice(5 - count)).toEqual(names.slice(5));
    const [child] = await storage.list(at('log'));
    const { size, tag } = await storage.stat(child.location);
    expect(child.entry ?? { size, tag }).toMatchObject({ size: 8, tag });
  });
});

describe.each(['minio', 'azurite', 'gcs'])('a lake on %s', (kind) => {
  test.each(['delta', 'iceberg'])(
    'is found, read, compared and restored, in %s',
    async (format) => {
      const { env, root, at } = await storeOf(kind);
      const table = await tableInBucket(env, at('shop/orders'), format);
      const { version: good } = await table.append(idRows([1, 2]));
      const { version: bad } = await table.append(idRows([3]));

      const looker = tableAt(table.address, testService({ env }));
      const { tables } = await looker.service.call('lake.tables', { path: `${root}/` });
      expect(tables).toEqual([
        { address: table.address, name: 'orders', parents: ['shop'], format },
      ]);
      expect(await looker.ids({ where: 'id > 1' })).toEqual([2, 3]);
      expect(await looker.call('rows.query', { sql: 'FROM t', limit: 2 })).toMatchObject({
        truncated: true,
      });
      const changes = await looker.call('diff.files', { from: good, to: bad, offset: 0, limit: 9 });
      expect(changes.total).toBe(1);
      await expect(looker.apply({ kind: 'restore', to: good })).rejects.toMatchObject({
        code: 'read-only',
      });
      expect(await looker.ids()).toEqual([1, 2, 3]);

      expect(await table.apply({ kind: 'restore', to: good })).toMatchObject({
        outcome: 'committed',
      });
      expect(await looker.ids()).toEqual([1, 2]);
    },
  );

  test('a missing bucket and a wrong key are never taken for a missing file', async () => {
    const { env, root } = await storeOf(kind);
    const missing = root.replace('lake-', 'none-');
    await expect(bucketStorage(env, missing).stat(`${missing}/file`)).rejects.toThrow(
      'no such bucket',
    );
    // The emulator checks no credentials. See storage-gcs.test.ts.
    if (kind === 'gcs') return;
    const secret = btoa('the wrong secret');
    const wrong = { ...env, AWS_SECRET_ACCESS_KEY: secret, AZURE_STORAGE_KEY: secret };
    await expect(bucketStorage(wrong, root).stat(`${root}/file`)).rejects.toMatchObject({
      code: 'access-denied',
    });
  });
});

test("a listing on Azurite goes on from a page's token", async () => {
  const { server, root, put } = await storeOf('azurite');
  await mapBounded(['a', 'b', 'c'], (name) => put(`log/${name}`));
  const { account, accountKey, endpoint } = server;
  const store = { kind: 'azure', signIn: 'key', account, endpoint } as const;
  const bucket = new Bucket(
    { store, secrets: async () => ({ accountKey }) },
    new URL(root).username,
  );
  const first = await bucket.page('log', { limit: 2 });
  const second = await bucket.page('log', { limit: 2, token: first.next });
  const keys = [first, second].map(({ files }) => files.map(({ key }) => key));
  expect([keys, second.next]).toEqual([[['log/a', 'log/b'], ['log/c']], undefined]);
});

test('each spelling of a scheme reaches the same file', async () => {
  const [s3, azure] = [await storeOf('minio'), await storeOf('azurite')];
  await Promise.all([s3.put('file'), azure.put('file')]);
  expect(text(await s3.storage.read(s3.at('file').replace('s3:', 's3a:')))).toBe('file');
  expect(text(await azure.storage.read(azure.at('file').replace(/abfss(.*)@[^/]*/, 'az$1')))).toBe(
    'file',
  );
});

test('MinIO names the right region, which is followed only where none was set', async () => {
  const { env, root, at, put } = await storeOf('minio');
  await put('file');
  const statIn = (AWS_REGION) => bucketStorage({ ...env, AWS_REGION }, root).stat(at('file'));
  await expect(statIn('us-west-1')).rejects.toThrow('the bucket is in another region (eu-west-2)');
  expect(await statIn(undefined)).toMatchObject({ size: 4 });
});

test('a role is assumed on MinIO, and anonymous access is denied', async () => {
  const { server, root, put } = await storeOf('minio');
  await put('shop/file');
  const { endpoint, region, secrets } = server;
  const browse = (settings) =>
    testService().call('connection.browse', {
      store: { kind: 's3', endpoint, region, ...settings },
      secrets,
      bucket: new URL(root).host,
    });
  const roleArn = 'arn:aws:iam::123456789012:role/reader';
  expect(await browse({ signIn: 'keys', roleArn })).toMatchObject({ folders: ['shop'] });
  await expect(browse({ signIn: 'anonymous' })).rejects.toThrow('access was denied');
});

test('a SAS reads what it allows, and says when it has expired', async () => {
  const { server, root, at, put } = await storeOf('azurite');
  await put('file');
  const withSas = async (hours) => {
    const url = await server.client.getContainerClient(new URL(root).username).generateSasUrl({
      permissions: ContainerSASPermissions.parse('rl'),
      expiresOn: new Date(Date.now() + hours * 3_600_000),
    });
    const settings = `AccountName=${server.account};BlobEndpoint=${server.endpoint};SharedAccessSignature=${new URL(url).search}`;
    return bucketStorage({ AZURE_STORAGE_CONNECTION_STRING: settings }, root);
  };
  const reader = await withSas(1);
  expect(text(await reader.read(at('file')))).toBe('file');
  await expect(reader.delete(at('file'))).rejects.toThrow('access was denied');
  await expect((await withSas(-1)).read(at('file'))).rejects.toThrow(
    'the credentials have expired',
  );
});
