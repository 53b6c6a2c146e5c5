import { expect, test } from 'vitest';
import { freshNamespace, useServers } from '../contracts/servers';
import { createTable } from '../engine/iceberg/tables';
import { maintenanceLater, fatesOf } from '../engine/maintenance/tables';
import { filesIn } from '../support/aged';
import { bucketStorage, tableInBucket } from '../support/buckets';
import { idRows, tableAt, testService } from '../support/lake';
import { SharedTable } from './delta/tables';
import { sorted, spark } from './harness';
import { sharedLake } from './iceberg-lake';

const servers = useServers();
const lake = sharedLake('maintenance');
const ids = (...values) => values.map((id) => ({ id }));

test("Delta: Spark's table with vectors and row ids survives compaction, a checkpoint and vacuum", async () => {
  const table = await SharedTable.bySpark(
    `CREATE TABLE $t USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true',
      'delta.enableRowTracking' = 'true', 'delta.checkpointPolicy' = 'v2') AS SELECT id FROM range(5)`,
    'DELETE FROM $t WHERE id = 0',
    'DELETE FROM $t WHERE id = 1',
  );
  const vectors = () => filesIn(table.path).filter((name) => /^deletion_vector/.test(name));
  const withRowIds = async () => sorted(await table.sql('SELECT id, _metadata.row_id FROM $t'));
  const later = await maintenanceLater(table.ours.address);
  expect(vectors()).toHaveLength(2);
  expect((await later.apply({ kind: 'vacuum' })).cleanup.files).toBe(1);
  const before = await withRowIds();
  expect(before.map(({ id }) => id)).toEqual([2, 3, 4]);

  await table.ours.apply({ kind: 'optimize', sortBy: ['id'] });
  await table.ours.apply({ kind: 'checkpoint' });
  expect(fatesOf(await later.plan({ kind: 'vacuum' }))).toEqual([
    '1 lost',
    '1 gone',
    '1 lost',
    '1 kept',
  ]);
  await later.apply({ kind: 'vacuum' });
  expect(vectors()).toEqual([]);
  expect(await withRowIds()).toEqual(before);
  expect(await table.deltaRsRows()).toEqual(ids(2, 3, 4));
});

test("Delta: Spark's shallow clone keeps its files and vectors through a vacuum of its source", async () => {
  const table = await SharedTable.bySpark(
    `CREATE TABLE $t USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')
      AS SELECT /*+ COALESCE(1) */ id FROM range(3)`,
    'DELETE FROM $t WHERE id = 0',
  );
  const clone = `delta.\`${table.path}_clone\``;
  await table.sql(`CREATE TABLE ${clone} SHALLOW CLONE $t`);
  await table.sql('INSERT OVERWRITE $t VALUES (7)');
  await expect(
    (await maintenanceLater(table.ours.address)).apply({ kind: 'vacuum' }),
  ).rejects.toThrow('_clone: 2 files');
  expect(sorted(await table.sql(`SELECT id FROM ${clone}`))).toEqual(ids(1, 2));
});

test("Iceberg: Spark's merge-on-read table survives compaction, expiry and orphan removal", async () => {
  const name = lake.sparkName('events');
  await spark.sql(
    `CREATE TABLE ${name} TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS SELECT id FROM range(4)`,
    `DELETE FROM ${name} WHERE id = 0`,
    `ALTER TABLE ${name} CREATE TAG audit`,
    `INSERT INTO ${name} VALUES (7)`,
    `DELETE FROM ${name} WHERE id = 1`,
  );
  const { address } = (await lake.open('events')).table;
  expect((await tableAt(address).apply({ kind: 'optimize' })).outcome).toBe('committed');
  const later = await maintenanceLater(address);
  expect(fatesOf(await later.plan({ kind: 'expire' }))).toEqual([
    '1 lost',
    '1 kept',
    '2 lost',
    '1 kept',
  ]);
  expect((await later.apply({ kind: 'expire' })).cleanup.stopped).toBeNull();
  // Expiry has left no orphan, and Spark's own files are not taken for any.
  await expect(later.plan({ kind: 'vacuum' })).rejects.toMatchObject({ code: 'nothing-to-change' });
  await lake.expectAllToRead('events', ids(2, 3, 7));
  expect(await lake.sparkRows('events', "VERSION AS OF 'audit'")).toEqual(ids(1, 2, 3));
});

test('a REST catalog expires snapshots for us', async () => {
  const address = { table: `${freshNamespace()}.orders`, catalog: (await servers.rest()).uri };
  const table = await createTable({ partitioning: ['region'] }, address);
  for (const id of [1, 2, 3]) await table.replace('eu', idRows([id]));
  const result = await (await maintenanceLater(address)).apply({ kind: 'expire' });
  expect(result).toMatchObject({ outcome: 'committed', cleanup: { stopped: null } });
  expect(filesIn(table.location).filter((name) => name.endsWith('.parquet'))).toHaveLength(1);
  expect(await tableAt(address).ids()).toEqual([3]);
});

test('a bucket is vacuumed, and a read-only connection refuses a job for Spark', async () => {
  const minio = await servers.minio();
  const root = await minio.newBucket();
  const table = await tableInBucket(minio.env(), `${root}/orders`, 'delta');
  for (const id of [1, 2]) await table.append(idRows([id]));
  const looker = tableAt(table.address, testService({ env: minio.env() }));
  const intent = { kind: 'optimize' };
  const { baseToken, digest } = await looker.call('spark.job', { intent });
  await expect(
    looker.call('spark.run', { intent, baseToken, digest, cluster: {} }),
  ).rejects.toMatchObject({ code: 'read-only' });

  await table.apply(intent);
  const store = bucketStorage(minio.env(), root);
  const neighbour = `${root}/orders_old/part.parquet`;
  await store.write(neighbour, Buffer.from('rows'), 'create-if-absent');
  const { cleanup } = await (
    await maintenanceLater(table.address, store)
  ).apply({ kind: 'vacuum' });
  expect(cleanup).toMatchObject({ files: 2, spared: 0, stopped: null });
  expect(await store.stat(neighbour)).not.toBeNull();
  expect(await looker.ids()).toEqual([1, 2]);
});
