import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { python, spark } from '../harness';
import { create, SharedTable } from './tables';

const logFile = ({ path }: SharedTable, version: number, suffix: string) =>
  join(path, '_delta_log', `${String(version).padStart(20, '0')}.${suffix}`);

/** The checkpoint's actions of one kind, as PyArrow reads them. */
const stored = (table: SharedTable, version: number, kind: string) =>
  python(
    `
    import json, pyarrow.parquet
    rows = pyarrow.parquet.read_table(path)[kind].drop_null().to_pylist()
    json.loads(json.dumps(rows, default=str))`,
    { path: logFile(table, version, 'checkpoint.parquet'), kind },
  );

/** What Spark makes of the log when it has nothing cached, and no checksum to go by. */
async function sparkStatistics(table: SharedTable) {
  const copy = table.copy();
  for (let version = 0; version < 10; version++)
    rmSync(logFile(copy, version, 'crc'), { force: true });
  const { files } = await copy.sparkState();
  return Object.fromEntries(Object.values(files).map(({ path, stats }) => [path, stats]));
}

test('statistics that are kept as a struct stay exact through a checkpoint and a restore', async () => {
  const table = await SharedTable.bySpark(
    create(
      `price DOUBLE, ratio FLOAT, amount DECIMAL(38, 10), big BIGINT, day DATE, seen TIMESTAMP, clock TIMESTAMP_NTZ,
       name STRING, s STRUCT<n: INT, l: ARRAY<INT>>, region STRING, since DATE`,
      {
        checkpointInterval: 1,
        'checkpoint.writeStatsAsJson': false,
        'checkpoint.writeStatsAsStruct': true,
        'columnMapping.mode': 'name',
        enableDeletionVectors: true,
      },
      'PARTITIONED BY (region, since)',
    ),
    `INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM VALUES
      (0.7D, 0.1F, -1234567890123456789012345678.0123456789, 9007199254740993, DATE'0001-01-01', TIMESTAMP'1969-12-31 23:59:59.123456Z',
       TIMESTAMP_NTZ'2024-01-01 00:00:00', 'a', named_struct('n', 1, 'l', array(1)), 'eu', DATE'2020-02-29'),
      (123456789.01D, float('NaN'), 0.5, 9007199254740995, DATE'9999-12-31', TIMESTAMP'2024-01-01 00:00:00Z',
       NULL, repeat('z', 40), named_struct('n', 2, 'l', NULL), 'eu', DATE'2020-02-29')`,
  );
  const before = await sparkStatistics(table);
  const [theirs] = await stored(table, 1, 'add');
  await table.sql('DELETE FROM $t');
  // Each of our commits is followed by a checkpoint.
  const [ours] = await stored(table, await table.restore(1), 'add');
  expect(ours).not.toHaveProperty('stats');
  expect(ours.partitionValues_parsed).toEqual(theirs.partitionValues_parsed);
  expect(ours.stats_parsed.tightBounds).toBe(true);
  expect(await sparkStatistics(table)).toEqual(before);
  await table.expectSameAsSpark();
  rmSync(logFile(table, 3, 'checkpoint.parquet'));
  rmSync(join(table.path, '_delta_log', '_last_checkpoint'));
  const parsed = (all) => Object.values(all).map((text) => JSON.parse(String(text)));
  expect(parsed(await sparkStatistics(table))).toEqual(parsed(before));
});

test('every field comes through two checkpoints, and Spark still skips a batch that it wrote', async () => {
  const table = await SharedTable.bySpark(
    create('id BIGINT', { setTransactionRetentionDuration: 'interval 30 days' }),
  );
  const batch = () =>
    spark.python(
      `spark.range(0, 3, 1, 1).write.format("delta").mode("append").options(txnAppId="job", txnVersion=7).save(path)`,
      { path: table.path },
    );
  await batch();
  const { add } = readFileSync(logFile(table, 1, 'json'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .find((action) => action.add);
  const extra = { origin: { node: 'n1', tries: [1, 2] }, weight: 0.5 };
  const gone = { path: 'gone.parquet', deletionTimestamp: Date.now(), stats: '{"numRecords":1}' };
  const actions = [
    {
      add: { ...add, ...extra, dataChange: false, tags: { a: 'b' }, clusteringProvider: 'liquid' },
    },
    { remove: { ...gone, ...extra, dataChange: false, tags: { c: 'd' } } },
    { txn: { appId: 'other', version: 1, lastUpdated: Date.now(), ...extra } },
    { txn: { appId: 'expired', version: 1, lastUpdated: 1000 } },
  ];
  writeFileSync(logFile(table, 2, 'json'), actions.map((one) => JSON.stringify(one)).join('\n'));
  await table.ours.apply({ kind: 'checkpoint' });
  await batch();
  await table.sql(`ALTER TABLE $t SET TBLPROPERTIES ('team' = 'a')`);
  const version = Number((await table.sql('DESCRIBE HISTORY $t LIMIT 1'))[0].version);
  await table.ours.apply({ kind: 'checkpoint' });

  expect(await table.expectSameEverywhere()).toHaveLength(3);
  expect(await stored(table, version, 'add')).toMatchObject([
    { ...extra, stats: add.stats, tags: [['a', 'b']], clusteringProvider: 'liquid' },
  ]);
  expect(await stored(table, version, 'remove')).toMatchObject([
    { ...gone, ...extra, tags: [['c', 'd']] },
  ]);
  expect(await stored(table, version, 'txn')).toMatchObject([
    { appId: 'job', version: 7, lastUpdated: expect.any(Number) },
    { appId: 'other', ...extra },
  ]);
});
