import { expect, test } from 'vitest';
import { python, spark } from '../harness';
import { create, ID_AND_NAME, idsOf, insert, SharedTable } from './tables';

const setProperty = (key: string, value: unknown) =>
  `ALTER TABLE $t SET TBLPROPERTIES ('delta.${key}' = '${String(value)}')`;

/** Restores a copy with Spark, and expects the same protocol, metadata, files and domains of ours. */
async function restoreAsSparkDoes(table: SharedTable, version: number) {
  const copy = table.copy();
  await copy.sql(`RESTORE TABLE $t TO VERSION AS OF ${version}`);
  const { id } = await table.ours.call('table.info');
  await table.restore(version);
  const [state, theirs] = [await table.sparkState(), await copy.sparkState()];
  // Spark brings back the id that a table had before it was replaced. We never change the id.
  expect(state).toEqual({ ...theirs, metaData: { ...theirs.metaData, id } });
  return state;
}

test('delta-rs and Spark read our restore and revert of a delta-rs table, and write on', async () => {
  const table = new SharedTable();
  const deltaRs = (code: string) =>
    python(
      `
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
def write(ids, part, **options):
    write_deltalake(path, pa.table({"id": ids, "part": [part] * len(ids)}), partition_by=["part"], **options)
${code}`,
      { path: table.path },
    );
  await deltaRs(`
write([1, 2], "a/b %")
write([3, 4], "c", mode="append")
DeltaTable(path).delete("id = 1")
DeltaTable(path).create_checkpoint()
write([5], "c", mode="overwrite")`);
  await table.restore(2);
  expect(idsOf(await table.expectSameEverywhere())).toEqual([2, 3, 4]);
  await deltaRs('write([6], "c", mode="append")');
  await table.revert(2);
  expect(idsOf(await table.expectSameEverywhere())).toEqual([1, 2, 3, 4, 6]);
  await deltaRs(`
DeltaTable(path).create_checkpoint()
DeltaTable(path).vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)`);
  await table.sql('DELETE FROM $t WHERE id = 2');
  expect(idsOf(await table.expectSameEverywhere())).toEqual([1, 3, 4, 6]);
});

test('deletion vectors and row ids', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME, { enableDeletionVectors: true, enableRowTracking: true }),
    insert(0, 6),
    'DELETE FROM $t WHERE id = 0',
    "UPDATE $t SET name = 'changed' WHERE id = 1",
    'DELETE FROM $t WHERE id = 2',
    insert(6, 8),
    'OPTIMIZE $t',
  );
  const tracked = (travel = '') =>
    table.sql(
      `SELECT *, _metadata.row_id, _metadata.row_commit_version FROM $t ${travel} ORDER BY id`,
    );
  const mark = async () =>
    (await table.sparkState()).domains['delta.rowTracking']?.rowIdHighWaterMark;
  const [highest, old] = [Number(await mark()), await tracked('VERSION AS OF 3')];

  await restoreAsSparkDoes(table, 3);
  expect(await tracked()).toEqual(old);
  expect(await mark()).toBe(highest);

  await table.sql('DELETE FROM $t WHERE id = 3', insert(8, 9));
  await table.revert(8);
  expect(await tracked()).toEqual([
    ...old,
    { id: 8, name: 'row 8', row_id: highest + 1, row_commit_version: 9 },
  ]);
  await table.expectSameAsSpark();
});

test('restoring to before row tracking began', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME),
    insert(0, 2),
    'DELETE FROM $t WHERE id = 0',
    setProperty('enableRowTracking', true),
  );
  await table.restore(1);
  await table.sql(insert(2, 3), setProperty('enableRowTracking', true));
  const rows = await table.sql('SELECT id, _metadata.row_id FROM $t');
  expect(idsOf(rows)).toEqual([0, 1, 2]);
  expect(new Set(rows.map((row) => row.row_id)).size).toBe(3);
});

test('column mapping: a dropped column returns, and its successor’s id is not reused', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME, { 'columnMapping.mode': 'name' }),
    insert(0, 2),
    'ALTER TABLE $t DROP COLUMN name',
    'ALTER TABLE $t ADD COLUMN name INT',
    'INSERT INTO $t VALUES (2, 7)',
  );
  const { metaData } = await restoreAsSparkDoes(table, 1);
  expect(metaData.configuration['delta.columnMapping.maxColumnId']).toBe('3');
  await table.sql(
    'ALTER TABLE $t ADD COLUMN extra INT',
    'ALTER TABLE $t RENAME COLUMN name TO label',
    "INSERT INTO $t VALUES (3, 'new', 1)",
  );
  await table.revert(7);
  expect(await table.expectSameAsSpark()).toEqual([
    { id: 3, name: 'new', extra: 1 },
    { id: 0, name: 'row 0', extra: null },
    { id: 1, name: 'row 1', extra: null },
  ]);
});

test('in-commit timestamps, restoring across their enablement in both directions', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME),
    insert(0, 1),
    setProperty('enableInCommitTimestamps', true),
    insert(1, 2),
  );
  const enablement = async () =>
    (await table.sparkState()).metaData.configuration['delta.inCommitTimestampEnablementVersion'];
  await restoreAsSparkDoes(table, 2);
  expect(await enablement()).toBe('2');
  await restoreAsSparkDoes(table, 1);
  await table.sql(insert(2, 3));
  const version = await table.restore(3);
  expect(await enablement()).toBe(String(version));
  await table.sql(insert(3, 4));

  const { timestamp } = await table.ours.call('table.info', { at: String(version) });
  expect(idsOf(await table.sql(`SELECT id FROM $t TIMESTAMP AS OF '${timestamp}'`))).toEqual([
    0, 1,
  ]);
  expect(idsOf(await table.expectSameAsSpark())).toEqual([0, 1, 3]);
});

test('identity values are not given out again', async () => {
  const table = new SharedTable();
  await spark.python(
    `
    tables = spark._jvm.io.delta.tables.DeltaTable
    column = tables.columnBuilder(spark._jsparkSession, "id").dataType("BIGINT").generatedAlwaysAsIdentity(9007199254740993, 2).build()
    tables.create(spark._jsparkSession).location(path).addColumn(column).addColumn("name", "STRING").execute()
    None`,
    { path: table.path },
  );
  const add = (name: string) => `INSERT INTO $t (name) VALUES ('${name}')`;
  await table.sql(add('kept'), add('restored away'));
  await restoreAsSparkDoes(table, 1);
  await table.sql(add('reverted'));
  await table.revert(4);
  await table.sql(add('new'));
  expect(await table.expectSameAsSpark()).toEqual([
    { id: 9007199254740993n, name: 'kept' },
    { id: 9007199254740999n, name: 'new' },
  ]);
});

test('clustering and constraints return', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME, {}, 'CLUSTER BY (id)'),
    'ALTER TABLE $t ADD CONSTRAINT natural CHECK (id >= 0)',
    insert(0, 2),
    'ALTER TABLE $t CLUSTER BY (name)',
    'ALTER TABLE $t DROP CONSTRAINT natural',
    insert(-2, 0),
  );
  await expect(table.revert(4), 'later rows break the constraint').rejects.toMatchObject({
    code: 'unsafe-operation',
  });
  await restoreAsSparkDoes(table, 2);
  expect(await table.sql('DESCRIBE DETAIL $t')).toMatchObject([{ clusteringColumns: ['id'] }]);
  await expect(table.sql(insert(-1, 0))).rejects.toThrow('CHECK constraint natural');
  await table.sql(insert(2, 3), 'OPTIMIZE $t');
  expect(idsOf(await table.expectSameAsSpark())).toEqual([0, 1, 2]);
});

test('the change feed shows what a restore and a revert did', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME, { enableChangeDataFeed: true, enableDeletionVectors: true }),
    insert(0, 4),
    'DELETE FROM $t WHERE id = 0',
    'DELETE FROM $t WHERE id = 1',
    insert(4, 5),
  );
  const changes = (version: number) =>
    table.sql(
      `SELECT id, _change_type AS change FROM table_changes_by_path('${table.path}', ${version}, ${version}) ORDER BY id`,
    );
  expect(await changes(await table.revert(3))).toEqual([{ id: 1, change: 'insert' }]);
  expect(await changes(await table.restore(1))).toEqual([
    { id: 0, change: 'insert' },
    { id: 4, change: 'delete' },
  ]);
});

test('a replaced table gets its old columns and partitioning back', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME, {}, 'PARTITIONED BY (name)'),
    insert(0, 2),
    "REPLACE TABLE $t USING delta PARTITIONED BY (id) AS SELECT 'x' AS id, DATE '2024-02-29' AS day",
  );
  await restoreAsSparkDoes(table, 1);
  await table.sql(insert(2, 3));
  expect(idsOf(await table.expectSameEverywhere())).toEqual([0, 1, 2]);
});
