import { expect, test } from 'vitest';
import { altering, evolving } from '../support/evolving';
import { tableAt } from '../support/lake';
import { create, idsOf, SharedTable } from './delta/tables';
import { python, spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('lock_outs');
const addressOf = (name) => ({
  table: `shop.${name}`,
  catalog: `sqlite:///${lake.warehouse}/catalog.db`,
});

/** Gives the names of the attempts that fail, each on a copy of the table. */
const TRY_DELTA_RS = `
import shutil, tempfile, pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake
def rows(at): return pa.table(QueryBuilder().register("t", DeltaTable(at)).execute("FROM t SELECT *").read_all())
attempts = {
    "reads": rows,
    "writes": lambda at: DeltaTable(at).update({"n": "7"}, predicate="id = 1"),
    "PyArrow reader": lambda at: DeltaTable(at).to_pyarrow_table(),
    "compaction": lambda at: DeltaTable(at).optimize.compact(),
    "schema merging": lambda at: write_deltalake(at, pa.table({"id": [3], "more": [3]}), mode="append", schema_mode="merge"),
}
def fails(attempt):
    with tempfile.TemporaryDirectory() as folder:
        try: attempt(shutil.copytree(path, folder + "/t"))
        except Exception: return True
    return False
[name for name, attempt in attempts.items() if fails(attempt)]`;
const EVERYTHING = ['reads', 'writes', 'PyArrow reader', 'compaction', 'schema merging'];

const set = (key, value = 'true') => `SET TBLPROPERTIES ('delta.${key}' = '${value}')`;
const UPGRADES = {
  columnMapping: 'RENAME COLUMN s TO t',
  typeWidening: 'ALTER COLUMN n TYPE bigint',
  timestampNtz: 'ADD COLUMN at timestamp_ntz',
  variantType: 'ADD COLUMN v variant',
  deletionVectors: set('enableDeletionVectors'),
  v2Checkpoint: set('checkpointPolicy', 'v2'),
  changeDataFeed: set('enableChangeDataFeed'),
  inCommitTimestamp: set('enableInCommitTimestamps'),
  checkConstraints: 'ADD CONSTRAINT c CHECK (id > 0)',
};

test.each(Object.entries(UPGRADES))('%s locks out just what we say', async (feature, clause) => {
  const table = await evolving('delta', 'id bigint, n int, s string');
  for (const id of [1, 2]) await table.append([{ id, n: id, s: 'a' }]);
  const { upgrades } = await table.check(clause);
  expect(upgrades).toMatchObject([{ feature }]);
  await table.alter(clause);

  const claimed = upgrades[0].locksOut.flatMap(({ engine }) => {
    const part = /^delta-rs 1\.7's (.*)/.exec(engine)?.[1] ?? [];
    return part === 'reads and writes, all of them' ? EVERYTHING : part;
  });
  expect(await python(TRY_DELTA_RS, { path: table.path })).toEqual(claimed);
  const shared = new SharedTable(table.path);
  expect(idsOf(await shared.sql('SELECT id FROM $t'))).toEqual([1, 2]);
});

test('Iceberg: dates read as timestamps lock out just what we say', async () => {
  const name = lake.sparkName('dates');
  await spark.sql(
    `CREATE TABLE ${name} USING iceberg TBLPROPERTIES ('format-version' = '3') AS SELECT DATE '2026-03-01' AS d`,
  );
  const ours = altering(tableAt(addressOf('dates')));
  const clause = 'ALTER COLUMN d TYPE timestamp_ntz';
  const [{ locksOut }] = (await ours.check(clause)).upgrades;
  await ours.alter(clause);
  const where = "d = '2026-03-01T00:00:00'";
  const readers = {
    Spark: () => lake.sparkRows('dates', `WHERE ${where}`),
    PyIceberg: () => lake.pyiceberg('dates', 'table.scan(where).to_arrow()', { where }),
  };
  const right = await lake.ourRows('dates');
  for (const [engine, read] of Object.entries(readers)) {
    const isNamed = locksOut.some((claim) => claim.engine.startsWith(engine));
    const rows = await read().catch(String);
    expect(
      JSON.stringify(rows) !== JSON.stringify(right),
      `${engine}: ${JSON.stringify(rows)}`,
    ).toBe(isNamed);
  }
});

const COLUMNS = 'id int, name string, s struct<a: int>, code string';
const ROWS = `SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'a', named_struct('a', 1), '1'), (2, NULL, named_struct('a', NULL), 'x')`;
const NOT_NULL = ['ALTER COLUMN name SET NOT NULL', 'ALTER COLUMN s.a SET NOT NULL'];

async function expectRefusedUntilCompacted(ours) {
  const { edits } = await ours.check(...NOT_NULL, 'ALTER COLUMN id SET NOT NULL');
  expect(edits.map(({ reason }) => reason.includes('null in 1 deleted row'))).toEqual([
    true,
    true,
    false,
  ]);
  expect((await ours.judge('ALTER COLUMN code TYPE int')).verdict).toBe('rewrite');
  await ours.apply({ kind: 'optimize' });
  await ours.alter(...NOT_NULL);
}

test('Delta: deleted rows stand in the way of NOT NULL, and of no other rule', async () => {
  const table = await SharedTable.bySpark(
    create(COLUMNS, { enableDeletionVectors: true }),
    `INSERT INTO $t ${ROWS}`,
    'DELETE FROM $t WHERE id = 2',
  );
  const ours = altering(table.ours);
  await ours.alter('ADD CONSTRAINT first CHECK (id = 1)');
  expect(idsOf(await table.deltaRsRows())).toEqual([1]);
  const rewritten = table.copy();
  await rewritten.ours.apply({ kind: 'rewrite-column', column: ['code'], type: 'int' });
  expect(await rewritten.deltaRsRows()).toMatchObject([{ code: 1 }]);
  await expectRefusedUntilCompacted(ours);
  expect(idsOf(await table.expectSameEverywhere())).toEqual([1]);
});

test('Iceberg: so do rows behind a delete file', async () => {
  const name = lake.sparkName('deletes');
  await spark.sql(
    `CREATE TABLE ${name} (${COLUMNS}) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')`,
    `INSERT INTO ${name} ${ROWS}`,
    `DELETE FROM ${name} WHERE id = 2`,
  );
  await expectRefusedUntilCompacted(altering(tableAt(addressOf('deletes'))));
  await lake.expectAllToRead('deletes', [{ id: 1, name: 'a', s: { a: 1 }, code: '1' }]);
});
