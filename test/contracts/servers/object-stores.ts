import {
  CreateBucketCommand,
  PutObjectCommand,
  PutBucketVersioningCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { BlobServiceClient, StorageSharedKeyCredential } from '@azure/storage-blob';
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ensure, run, TOOLS } from '../../interop/harness/install';
import { unusedPort } from './loopback';

process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const MINIO = join(TOOLS, 'minio');
const AZURITE = join(TOOLS, 'azurite');
const packageIn = (manifest) => readFileSync(manifest, 'utf8').trim();
export const freshName = () => `lake-${randomUUID().slice(0, 8)}`;

function installObjectStores() {
  ensure(MINIO, join(import.meta.dirname, 'minio.txt'), 'MinIO', (manifest) => {
    const channel = ['--override-channels', '-c', 'conda-forge'];
    run(
      'micromamba',
      'create',
      '-y',
      '-q',
      '-p',
      join(MINIO, 'env'),
      ...channel,
      packageIn(manifest),
    );
  });
  ensure(AZURITE, join(import.meta.dirname, 'azurite.txt'), 'Azurite', (manifest) => {
    const quiet = ['--no-audit', '--no-fund', '--ignore-scripts', '--loglevel=error'];
    run('npm', 'install', '--prefix', AZURITE, ...quiet, packageIn(manifest));
  });
}

/** Runs a server in a folder of its own, and waits until it has printed `readyText`. */
export async function startServer(program, args, env, readyText) {
  const folder = mkdtempSync(join(tmpdir(), 'lakewright-store-'));
  const server = spawn(program, args, { cwd: folder, env: { HOME: folder, ...env } });
  const ended = once(server, 'close');
  let log = '';
  await new Promise((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (text) => (log += text).includes(readyText) && resolve(undefined));
    }
    ended.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return async () => {
    server.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true, force: true });
  };
}

export async function startMinio() {
  installObjectStores();
  const address = `127.0.0.1:${await unusedPort()}`;
  const endpoint = `http://${address}`;
  const region = 'eu-west-2';
  const secrets = { accessKeyId: 'lakewright', secretAccessKey: randomBytes(20).toString('hex') };
  const stop = await startServer(
    join(MINIO, 'env/bin/minio'),
    ['server', 'data', '--address', address],
    {
      MINIO_ROOT_USER: secrets.accessKeyId,
      MINIO_ROOT_PASSWORD: secrets.secretAccessKey,
      MINIO_SITE_REGION: region,
      MINIO_KMS_SECRET_KEY: `lake-key:${randomBytes(32).toString('base64')}`,
      MINIO_BROWSER: 'off',
      MINIO_UPDATE: 'off',
      MINIO_CALLHOME_ENABLE: 'off',
      MINIO_DRIVE_SYNC: 'off',
      MINIO_API_ODIRECT: 'off',
    },
    'API:',
  );
  while (!(await fetch(`${endpoint}/minio/health/cluster`)).ok) await sleep(50);
  const client = new S3Client({
    endpoint,
    region,
    credentials: { ...secrets },
    forcePathStyle: true,
  });
  return {
    endpoint,
    region,
    secrets,
    client,
    stop,
    /** The variables that reach this server, or a proxy in front of it. */
    env: (through = endpoint) => ({
      AWS_ENDPOINT_URL: through,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: secrets.accessKeyId,
      AWS_SECRET_ACCESS_KEY: secrets.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
    }),
    /** Copies a folder's files to `url` in one request, as an archive that MinIO unpacks. */
    async upload(folder, url) {
      const { host: Bucket, pathname } = new URL(url);
      const names = readdirSync(folder, { recursive: true }).filter((name) =>
        statSync(join(folder, name)).isFile(),
      );
      const Body = execFileSync('tar', ['-c', '-f', '-', '-C', folder, '-T', '-'], {
        input: names.join('\n'),
        maxBuffer: 2 ** 30,
      });
      const Metadata = {
        'snowball-auto-extract': 'true',
        'minio-snowball-prefix': pathname.slice(1),
      };
      await client.send(new PutObjectCommand({ Bucket, Key: 'files.tar', Body, Metadata }));
    },
    async newBucket({ versioned = false } = {}) {
      const Bucket = freshName();
      await client.send(new CreateBucketCommand({ Bucket }));
      if (versioned) {
        const VersioningConfiguration = { Status: 'Enabled' as const };
        await client.send(new PutBucketVersioningCommand({ Bucket, VersioningConfiguration }));
      }
      return `s3://${Bucket}`;
    },
  };
}

export async function startAzurite() {
  installObjectStores();
  const port = await unusedPort();
  const [account, accountKey] = ['lakewright', randomBytes(32).toString('base64')];
  const endpoint = `http://127.0.0.1:${port}/${account}`;
  const stop = await startServer(
    process.execPath,
    [
      join(AZURITE, 'node_modules/azurite/dist/src/blob/main.js'),
      ...['--blobHost', '127.0.0.1', '--blobPort', String(port), '--inMemoryPersistence'],
      ...['--disableTelemetry', '--skipApiVersionCheck', '--silent'],
    ],
    { AZURITE_ACCOUNTS: `${account}:${accountKey}` },
    'successfully listens',
  );
  const client = new BlobServiceClient(
    endpoint,
    new StorageSharedKeyCredential(account, accountKey),
  );
  return {
    endpoint,
    account,
    accountKey,
    client,
    stop,
    env: (through = endpoint) => ({
      AZURE_STORAGE_ENDPOINT: through,
      AZURE_STORAGE_ACCOUNT: account,
      AZURE_STORAGE_KEY: accountKey,
    }),
    async newBucket() {
      const container = freshName();
      await client.createContainer(container);
      return `abfss://${container}@${account}.dfs.core.windows.net`;
    },
  };
}
