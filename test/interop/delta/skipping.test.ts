import { join } from 'node:path';
import { expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { DELTA_SCHEMA, randomBatches } from '../../engine/expression/random-rows';
import { checkSkipping } from '../../engine/expression/skipping-check';
import { deltaTable, tempFolder } from '../../support/lake';
import { python, spark } from '../harness';
import { SharedTable } from './tables';

const numRuns = 500;

const APPEND_DOUBLES = `
import pyarrow as pa
from deltalake import write_deltalake
write_deltalake(path, pa.Table.from_pylist([{**row, "d": float(row["d"])} for row in rows]), mode="append")`;

/** Each engine copies this, three rows to a file, and records its own statistics. */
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
    # A slice of nested structs makes delta-rs abort, so the rows are copied.
    for start in range(0, len(rows), 3):
        write_deltalake(path, rows.take(list(range(len(rows)))[start:start + 3]), mode="append")`,
    { source: source.path, path: table.path },
  );
  expect(await table.ourRows()).toEqual(await source.ourRows());
  await checkSkipping(table.path, { seed, numRuns });
});

test.each(['Spark', 'delta-rs', 'Lakewright'])(
  'no statistics by %s hide NaN or -0',
  async (writer) => {
    const files = [['1', 'NaN'], ['NaN', '2', '3'], ['NaN'], ['-0.0', '-1'], ['Infinity', '0']];
    const schema = [namedField('id', { kind: 'long' }), namedField('d', { kind: 'double' })];
    const ours = await deltaTable({ schema });
    const table = new SharedTable(ours.path);
    for (const [index, values] of files.entries()) {
      const rows = values.map((d, row) => ({ id: 10 * index + row, d }));
      if (writer === 'Lakewright') await ours.append(rows);
      else if (writer === 'delta-rs') await python(APPEND_DOUBLES, { path: table.path, rows });
      else {
        const list = rows.map(({ id, d }) => `(${id}, double('${d}'))`);
        await table.sql(`INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM VALUES ${list.join()}`);
      }
    }
    for (const [where, ids] of [
      ['d > 100', [1, 10, 20, 40]],
      ["d = 'NaN'", [1, 10, 20]],
      ["d > 'Infinity'", [1, 10, 20]],
      ['d <> 1', [1, 10, 11, 12, 20, 30, 31, 40, 41]],
      ['d < 100', [0, 11, 12, 30, 31, 41]],
      ['d BETWEEN 0 AND 1', [0, 30, 41]],
      ['d <= -0.0D', [30, 31, 41]],
    ]) {
      expect(await table.ours.ids({ where }), String(where)).toEqual(ids);
    }
  },
);
