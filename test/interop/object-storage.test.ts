import { expect, test } from 'vitest';
import { useServers } from '../contracts/servers';
import { startStoreProxy } from '../contracts/servers/proxies';
import { bucketStorage, range, tableInBucket, writableAt } from '../support/buckets';
import { actionsOf, padded } from '../support/delta-log';
import { deltaTable, ID_AND_REGION, idRows } from '../support/lake';
import { python } from './harness';

const servers = useServers();
/** Our commits follow these, and must stop short of the next automatic checkpoint. */
const IDLE_COMMITS = 1001;
const REPAIR = { kind: 'repair', accept: 'lossless' };
const ADD_NOTE = { kind: 'alter', edits: [{ op: 'add', column: ['note'], type: 'STRING' }] };

/** Runs code with `table()`, `append(id)` and `ids()` of delta-rs, on the table at the URL. */
async function deltaRs(url, code) {
  const options = { ...(await servers.minio()).env(), AWS_ALLOW_HTTP: 'true' };
  delete options.AWS_EC2_METADATA_DISABLED;
  return python(
    `
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
table = lambda: DeltaTable(url, storage_options=options)
ids = lambda: sorted(table().to_pyarrow_table()["id"].to_pylist())
def append(id):
    write_deltalake(table(), pa.table({"id": [id], "region": ["eu"]}), mode="append")
${code}`,
    { url, options },
  );
}

test('a Delta log of over 1,000 keys is restored, altered and repaired from object versions', async () => {
  const minio = await servers.minio();
  const url = `${await minio.newBucket({ versioned: true })}/orders`;
  const local = await deltaTable({ schema: ID_AND_REGION });
  await local.append(idRows([1, 2]));
  for (const version of range(IDLE_COMMITS, 2))
    local.commit(version, { txn: { appId: 'stream', version } });
  await python('import deltalake; deltalake.DeltaTable(path).create_checkpoint()', {
    path: local.path,
  });
  await minio.upload(local.path, url);
  await deltaRs(url, 'append(3); append(666)');
  const [table, storage] = [await writableAt(minio.env(), url), bucketStorage(minio.env(), url)];
  expect((await storage.list(`${url}/_delta_log`)).length).toBeGreaterThan(1000);

  const good = IDLE_COMMITS + 2;
  expect(await table.apply({ kind: 'restore', to: String(good) })).toMatchObject({
    version: String(good + 2),
  });
  expect(await table.apply(ADD_NOTE)).toMatchObject({ version: String(good + 3) });
  const state = '[ids(), [field.name for field in table().schema().fields]]';
  const sound = [
    [1, 2, 3],
    ['id', 'region', 'note'],
  ];
  expect(await deltaRs(url, state)).toEqual(sound);

  const commit = `${url}/_delta_log/${padded(good)}.json`;
  const dataFile = `${url}/${actionsOf(local, 1, 'add')[0].path}`;
  const contents = () => Promise.all([commit, dataFile].map((file) => storage.read(file)));
  const originals = await contents();
  await storage.write(commit, originals[0].subarray(0, 40), 'replace');
  await storage.delete(dataFile);
  expect((await storage.versions(commit)).map(({ isCurrent }) => isCurrent)).toEqual([true, false]);
  await expect(table.ids()).rejects.toMatchObject({ code: 'broken-table' });
  expect(await table.apply(REPAIR)).toMatchObject({ outcome: 'committed' });
  expect(await contents()).toEqual(originals);
  expect(await deltaRs(url, state)).toEqual(sound);
});

test('an Iceberg table is altered, and repaired from object versions', async () => {
  const minio = await servers.minio();
  const url = `${await minio.newBucket({ versioned: true })}/orders`;
  const table = await tableInBucket(minio.env(), url, 'iceberg');
  await table.append(idRows([1, 2]));
  expect(await table.apply(ADD_NOTE)).toMatchObject({ outcome: 'committed' });
  const [dataFile] = await table.storage.list(`${url}/data`);
  const manifest = (await table.storage.list(`${url}/metadata`)).find(({ name }) =>
    /-m\d+\.avro$/.test(name),
  );
  await table.storage.delete(dataFile.location);
  await table.storage.write(manifest.location, Buffer.from('torn'), 'replace');
  const repairable = await writableAt(minio.env(), url);
  expect(await repairable.apply(REPAIR)).toMatchObject({ outcome: 'committed' });

  const { endpoint, region, secrets } = minio;
  const rows = await python(
    `
from pyiceberg.table import StaticTable
StaticTable.from_metadata(file, properties).scan().to_arrow()`,
    {
      file: `${url}/metadata/v3.metadata.json`,
      properties: {
        's3.endpoint': endpoint,
        's3.region': region,
        's3.access-key-id': secrets.accessKeyId,
        's3.secret-access-key': secrets.secretAccessKey,
      },
    },
  );
  expect(rows.map(({ id, note }) => [Number(id), note])).toEqual([
    [1, null],
    [2, null],
  ]);
});

test('in races with delta-rs, no commit of either is lost', async () => {
  const minio = await servers.minio();
  const url = `${await minio.newBucket()}/orders`;
  let rival;
  // The rival commits after every check of ours, so only the store's condition can stop us.
  const proxy = await startStoreProxy(minio.endpoint, async ({ method, url: key }, pass) => {
    if (rival && method === 'PUT' && /\d{20}\.json/.test(key)) {
      const code = rival;
      rival = undefined;
      await deltaRs(url, code);
    }
    return pass();
  });
  const table = await tableInBucket(minio.env(proxy.uri), url);
  await table.append(idRows([1]));
  rival = 'append(2)';
  expect(await table.append(idRows([3]))).toMatchObject({ outcome: 'committed', version: '3' });
  rival = 'append(4)';
  expect(await table.apply({ kind: 'restore', to: '1' })).toMatchObject({
    outcome: 'conflicted',
    winners: [{ version: '4' }],
  });

  const ours = async () => {
    for (const id of range(10, 5))
      expect((await table.append(idRows([id]))).outcome).toBe('committed');
  };
  await Promise.all([ours(), deltaRs(url, 'for id in range(15, 25): append(id)')]);
  expect(await deltaRs(url, '[ids(), table().version()]')).toEqual([range(24, 1), 24]);
  expect(await table.ids()).toEqual(range(24, 1));
});
