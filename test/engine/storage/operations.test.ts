import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { STAY_SILENT, startHttpProxy } from '../../contracts/servers/proxies';
import { ageFolder, DAY, filesIn, leaveFile } from '../../support/aged';
import { range, servedLake, serveFolder, tableInBucket, writableAt } from '../../support/buckets';
import { parquetFile } from '../../support/delta-log';
import {
  deltaTable,
  fingerprint,
  idRows,
  tableAt,
  tempFolder,
  testService,
} from '../../support/lake';

const COMMITTED = { outcome: 'committed' };

async function emptyBucket() {
  const root = tempFolder();
  mkdirSync(join(root, 'lake'));
  return { ...(await serveFolder(root)), folder: join(root, 'lake') };
}

test.each(['delta', 'iceberg'])('a %s table lives its whole life in a bucket', async (format) => {
  const { env, folder } = await emptyBucket();
  writeFileSync(join(folder, 'rows.csv'), 'id,region\n1,eu\n2,eu\n3,us\n');
  const source = { files: ['s3://lake/rows.csv'] };
  const table = await writableAt(env, 's3://lake/orders');
  const locked = tableAt(table.address, testService({ env }));
  const create = { kind: 'create', format, source };
  await expect(locked.apply(create)).rejects.toMatchObject({ code: 'read-only' });
  for (const intent of [
    create,
    { kind: 'import', source },
    { kind: 'optimize' },
    { kind: 'delete', where: 'id = 2' },
  ])
    expect(await table.apply(intent), intent.kind).toMatchObject(COMMITTED);

  const stray = 'data/stray.parquet';
  leaveFile(join(folder, 'orders', stray), 40);
  const salvage = { kind: 'salvage', to: 's3://lake/copy' };
  const before = fingerprint(folder);
  for (const intent of [
    { kind: 'update', set: ['id = 4'], where: 'id = 3' },
    { kind: 'vacuum' },
    salvage,
  ])
    await expect(locked.apply(intent), intent.kind).rejects.toMatchObject({ code: 'read-only' });
  const job = { intent: { kind: 'optimize' }, baseToken: '', digest: '', cluster: {} };
  await expect(locked.call('spark.run', job)).rejects.toMatchObject({ code: 'read-only' });
  expect(fingerprint(folder)).toEqual(before);

  expect(await table.apply({ kind: 'vacuum' })).toMatchObject({
    cleanup: { files: 1, stopped: null },
  });
  expect(filesIn(join(folder, 'orders'))).not.toContain(stray);
  expect(await table.apply(salvage)).toMatchObject(COMMITTED);
  for (const each of [table, tableAt({ table: salvage.to }, table.service)])
    expect(await each.ids()).toEqual([1, 1, 3, 3]);
});

test("an Iceberg table's old snapshots expire in a bucket, and a poll of it is cheap", async () => {
  const { env, folder, requests } = await emptyBucket();
  const now = () => Date.now() - 40 * DAY;
  const table = await tableInBucket(env, 's3://lake/orders', 'iceberg', { now });
  await table.append(idRows([1]));
  await table.append(idRows([2]));
  ageFolder(folder, 40);
  expect(await table.apply({ kind: 'expire' })).toMatchObject({
    cleanup: { files: 1, stopped: null },
  });
  const lists = filesIn(join(folder, 'orders/metadata')).filter((name) => name.startsWith('snap-'));
  expect([lists.length, await table.ids()]).toEqual([1, [1, 2]]);

  await table.call('table.status');
  requests.length = 0;
  await table.call('table.status');
  expect(requests.length).toBeLessThanOrEqual(15);
});

test('a deep examination and a compaction read more than the cache holds', async () => {
  const { env, folder } = await emptyBucket();
  const local = await deltaTable({}, { path: join(folder, 'orders') });
  const { add } = await parquetFile(
    local,
    'first.parquet',
    'SELECT CAST(hash(range) >> 1 AS BIGINT) AS id FROM range(1700)',
  );
  const adds = range(90).map((index) => {
    const path = `${index}.parquet`;
    copyFileSync(join(local.path, add.path), join(local.path, path));
    const stats = JSON.stringify({ numRecords: 1700 });
    return { add: { ...add, path, stats, partitionValues: { region: `r${index % 2}` } } };
  });
  local.commit(1, ...adds);
  expect(add.size * adds.length).toBeGreaterThan(2 ** 20);

  const table = await writableAt({ ...env, LAKEWRIGHT_CACHE_MIB: '1' }, 's3://lake/orders');
  expect(await table.call('doctor.table', { deep: true })).toMatchObject({ obstacles: [] });
  expect(await table.apply({ kind: 'optimize' })).toMatchObject(COMMITTED);
  expect(await local.call('table.info')).toMatchObject({ files: 2, rows: 90 * 1700 });
});

test('a cancel, and closing, do not wait for a store that has stalled', async () => {
  const { env, address } = await servedLake();
  const cancel = new AbortController();
  const silent = await startHttpProxy(undefined, () => (cancel.abort(), STAY_SILENT));
  const service = testService({ env: { ...env, AWS_ENDPOINT_URL: silent.uri } });
  const call = service.call('table.info', { address }, { signal: cancel.signal });
  await expect(call).rejects.toMatchObject({ code: 'cancelled' });
  await service.close();
  // Had it waited for the request to time out, it would have sent it again.
  const sent = silent.requests.map(({ method, url }) => `${method} ${url}`);
  expect(sent).toEqual([...new Set(sent)]);
});
