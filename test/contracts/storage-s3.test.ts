// Rules of S3's own. Where MinIO does not have one, a proxy answers as AWS documents.
import {
  CreateBucketCommand,
  HeadObjectCommand,
  PutObjectLockConfigurationCommand,
} from '@aws-sdk/client-s3';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bucketStorage, serveFolder, tableInBucket } from '../support/buckets';
import { KEYS } from '../support/folder-store';
import { idRows, tempFolder } from '../support/lake';
import { useServers } from './servers';
import { freshName } from './servers/object-stores';
import { s3Failure, startStoreProxy } from './servers/proxies';

const servers = useServers();
const LARGE = randomBytes(17 * 2 ** 20);
const isCompletion = ({ method, url }) => method === 'POST' && url.includes('uploadId=');

function writeLarge(storage, url) {
  const localFile = join(tempFolder(), 'large');
  writeFileSync(localFile, LARGE);
  return storage.write(url, { localFile }, 'create-if-absent');
}

test('a bucket with Object Lock takes commits and large files', async () => {
  const { client, endpoint, env } = await servers.minio();
  const Bucket = freshName();
  await client.send(new CreateBucketCommand({ Bucket, ObjectLockEnabledForBucket: true }));
  const Rule = { DefaultRetention: { Mode: 'COMPLIANCE' as const, Days: 1 } };
  const ObjectLockConfiguration = { ObjectLockEnabled: 'Enabled' as const, Rule };
  await client.send(new PutObjectLockConfigurationCommand({ Bucket, ObjectLockConfiguration }));
  const proxy = await startStoreProxy(endpoint, ({ method, headers }, pass) =>
    method === 'PUT' && !headers['content-md5'] ? s3Failure(400, 'InvalidRequest') : pass(),
  );
  const table = await tableInBucket(env(proxy.uri), `s3://${Bucket}/orders`);
  await table.append(idRows([1]));
  expect(await table.ids()).toEqual([1]);
  expect(await writeLarge(table.storage, `s3://${Bucket}/large`)).toBe('written');
});

test.each([
  ['nobody', 'written', 2],
  ['a rival', 'exists', 1],
])(
  'after a 409 on its last step, an upload that %s beat is %s',
  async (winner, result, uploads) => {
    const minio = await servers.minio();
    const root = await minio.newBucket();
    const [file, direct] = [`${root}/large`, bucketStorage(minio.env(), root)];
    let spoiled;
    const proxy = await startStoreProxy(minio.endpoint, async (request, pass) => {
      if (!isCompletion(request) || (spoiled ??= request.url) !== request.url) return pass();
      if (winner === 'a rival') await direct.write(file, Buffer.from('theirs'), 'create-if-absent');
      return s3Failure(409, 'ConditionalRequestConflict');
    });
    expect(await writeLarge(bucketStorage(minio.env(proxy.uri), root), file)).toBe(result);
    expect(proxy.requests.filter(isCompletion)).toHaveLength(uploads);
    expect(LARGE.equals(await direct.read(file))).toBe(result === 'written');
  },
);

test("files are encrypted as the catalog or the environment says, and a customer's key is refused", async () => {
  const { client, env, newBucket } = await servers.minio();
  const root = await newBucket();
  const granted = (configured) => {
    const storage = bucketStorage(env());
    storage.grant({ catalog: 'lake', location: root, configured });
    return storage;
  };
  const encryptionOf = async (Key) => {
    const head = await client.send(new HeadObjectCommand({ Bucket: new URL(root).host, Key }));
    return [head.ServerSideEncryption, head.SSEKMSKeyId].join(' ').trim();
  };
  const put = (storage, key) =>
    storage.write(`${root}/${key}`, Buffer.from(key), 'create-if-absent');
  const kms = granted({ 's3.sse.type': 'kms', 's3.sse.key': 'lake-key' });
  await put(kms, 'small');
  await writeLarge(kms, `${root}/large`);
  await put(bucketStorage({ ...env(), AWS_SERVER_SIDE_ENCRYPTION: 'AES256' }, root), 'own');
  await put(granted({}), 'plain');
  const byKms = 'aws:kms arn:aws:kms:lake-key';
  expect(await Promise.all(['small', 'large', 'own', 'plain'].map(encryptionOf))).toEqual([
    byKms,
    byKms,
    'AES256',
    '',
  ]);
  await expect(put(granted({ 's3.sse.type': 'custom' }), 'x')).rejects.toThrow(
    's3.sse.type is not supported',
  );
});

test('a directory bucket is asked only what it can answer', async () => {
  const [folder, bucket] = [tempFolder(), 'lake--euw2-az1--x-s3'];
  mkdirSync(join(folder, bucket));
  const store = await serveFolder(folder);
  const session = Object.entries({
    AccessKeyId: KEYS.accessKeyId,
    SecretAccessKey: KEYS.secretAccessKey,
    SessionToken: 'session',
    Expiration: new Date(Date.now() + 300_000).toISOString(),
  }).map(([name, value]) => `<${name}>${value}</${name}>`);
  const proxy = await startStoreProxy(store.endpoint, (request, pass) => {
    // At an IP address, the SDK doubles the slash after a directory bucket's name.
    request.url = request.url.replace('//', '/');
    const query = new URL(request.url, store.endpoint).searchParams;
    if (query.has('session'))
      return {
        status: 200,
        body: `<CreateSessionResult><Credentials>${session.join('')}</Credentials></CreateSessionResult>`,
      };
    const isRefused =
      /[^/]$/.test(query.get('prefix') ?? '') ||
      query.has('start-after') ||
      query.has('versions') ||
      request.headers['content-md5'];
    return isRefused ? s3Failure(400, 'InvalidRequest') : pass();
  });
  const url = `s3://${bucket}/orders`;
  const table = await tableInBucket({ ...store.env, AWS_ENDPOINT_URL: proxy.uri }, url);
  await table.append(idRows([1]));
  expect(await table.ids()).toEqual([1]);
  const { storage } = table;
  expect(await storage.list(`${url}/_delta_log`, { after: '0' })).not.toEqual([]);
  await expect(storage.list(`${url}/none`)).rejects.toMatchObject({ code: 'not-found' });
  expect(await storage.versions(`${url}/none`)).toEqual([]);
});
