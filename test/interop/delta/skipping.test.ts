import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DELTA_SCHEMA, randomBatches } from '../../engine/expression/random-rows';
import { checkSkipping } from '../../engine/expression/skipping-check';
import { deltaTable, tempFolder } from '../../support/lake';
import { python, spark } from '../harness';
import { SharedTable } from './tables';

/** Each engine copies a random table of ours, three rows to a file, and records its own statistics. */

const numRuns = 500;

async function randomTable(seed: number) {
  const source = await deltaTable({ schema: DELTA_SCHEMA });
  await source.append(randomBatches(DELTA_SCHEMA, seed).flat());
  return new SharedTable(source.path);
}

test.each([
  ['in commits', 21, 'UTC', 10],
  ['in a checkpoint, from another time zone', 22, 'Asia/Kolkata', 1],
])("skipping by Spark's statistics %s", async (_, seed, zone, checkpointInterval) => {
  const source = await randomTable(seed);
  await spark.configure({
    'spark.sql.files.maxRecordsPerFile': '3',
    'spark.sql.session.timeZone': zone,
  });
  const table = await SharedTable.bySpark(
    `CREATE TABLE $t USING delta TBLPROPERTIES (
      'delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '${checkpointInterval}',
      'delta.checkpoint.writeStatsAsJson' = 'false', 'delta.checkpoint.writeStatsAsStruct' = 'true'
    ) AS SELECT * FROM ${source.name}`,
    'DELETE FROM $t WHERE id % 7 = 0',
  );
  expect(await table.ourRows(0)).toEqual(await source.ourRows());
  await checkSkipping(table.path, { seed, numRuns });
});

test("skipping by delta-rs's statistics", async () => {
  const seed = 23;
  const source = await randomTable(seed);
  const table = new SharedTable(join(tempFolder(), 'table'));
  await python(
    `
    import glob
    import pyarrow.parquet as parquet
    from deltalake import write_deltalake
    rows = parquet.read_table(glob.glob(f"{source}/*.parquet"))
    for start in range(0, len(rows), 3):
        write_deltalake(path, rows.slice(start, 3), mode="append")`,
    { source: source.path, path: table.path },
  );
  expect(await table.ourRows()).toEqual(await source.ourRows());
  await checkSkipping(table.path, { seed, numRuns });
});
