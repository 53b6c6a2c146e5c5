import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FEATURES, namedProtocol } from '../../src-main/engine/delta/features';
import { ENGINES } from '../../src-main/engine/model/engine-facts';
import { supportFor } from '../../src-main/engine/model/engine-support';
import { UNATTENDED } from '../../src-main/engine/util/task';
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
const WRITES = ['writes', 'compaction', 'schema merging'];

/** The installed engines. */
const VERSIONS = {
  'delta-rs': '1.7.0',
  'delta-spark': '4.4.0',
  'iceberg-spark4': '1.12.0',
  pyiceberg: '0.12.0',
};
const answer = (engine, side, format, feature) =>
  supportFor(ENGINES.get(engine), VERSIONS[engine], side, format, feature);

/** The attempts that the facts say will fail. */
function claimedOfDeltaRs(feature) {
  const [reads, writes] = ['readers', 'writers'].map((side) =>
    answer('delta-rs', side, 'delta', feature),
  );
  if (reads.state === 'lacking') return FEATURES.get(feature).reader ? EVERYTHING : WRITES;
  return [reads, writes].flatMap((each) => (each.state === 'partial' ? each.parts : []));
}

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

  expect(await python(TRY_DELTA_RS, { path: table.path })).toEqual(claimedOfDeltaRs(feature));
  expect(answer('delta-spark', 'readers', 'delta', feature).state).toBe('supported');
  const shared = new SharedTable(table.path);
  expect(idsOf(await shared.sql('SELECT id FROM $t'))).toEqual([1, 2]);
});

const UNTRIED = Object.keys(ENGINES.get('delta-rs').formats.delta).filter(
  (feature) => FEATURES.has(feature) && !(feature in UPGRADES),
);

test.each(UNTRIED)('delta-rs meets a protocol that lists %s as we say', async (feature) => {
  const table = await evolving('delta', 'id bigint, n int, s string');
  for (const id of [1, 2]) await table.append([{ id, n: id, s: 'a' }]);
  const needs = ['clustering', 'rowTracking'].includes(feature) ? ['domainMetadata'] : [];
  writeFileSync(
    `${table.path}/_delta_log/${'3'.padStart(20, '0')}.json`,
    JSON.stringify({ protocol: namedProtocol([feature, ...needs]) }),
  );
  expect(await python(TRY_DELTA_RS, { path: table.path })).toEqual(claimedOfDeltaRs(feature));
});

test.each([
  ['time', '2', 'timeType'],
  ['int', '3', 'formatVersion3'],
  ['variant', '3', 'variantType'],
  ['timestamp_ns', '3', 'nanosecondTimestamps'],
])('Iceberg: a %s column in version %s locks out just what we say', async (type, version, last) => {
  const name = lake.sparkName(`of_${type}`);
  await spark.sql(
    `CREATE TABLE ${name} USING iceberg TBLPROPERTIES ('format-version' = '${version}') AS SELECT 1 AS id`,
  );
  await altering(tableAt(addressOf(`of_${type}`))).alter(`ADD COLUMN c ${type}`);
  const { table } = await lake.open(`of_${type}`);
  const evolution = table.evolution(await table.snapshot(undefined, UNATTENDED));
  const features = evolution.requirements(evolution.design).map(({ feature }) => feature);
  expect(features.at(-1)).toBe(last);
  const pyiceberg = (code) => lake.pyiceberg(`of_${type}`, code);
  const attempts = [
    ['pyiceberg', 'readers', () => pyiceberg('table.scan().to_arrow().num_rows')],
    ['pyiceberg', 'writers', () => pyiceberg('table.append(table.scan().to_arrow())')],
    ['iceberg-spark4', 'readers', () => spark.sql(`SELECT * FROM ${name}`)],
    ['iceberg-spark4', 'writers', () => spark.sql(`INSERT INTO ${name} VALUES (2, NULL)`)],
  ] as const;
  for (const [engine, side, attempt] of attempts) {
    const states = features.map((feature) => answer(engine, side, 'iceberg', feature).state);
    const failure = await attempt().then(() => null, String);
    expect(states).not.toContain('unknown');
    expect
      .soft(failure !== null, `${engine} ${side}: ${failure}`)
      .toBe(states.some((state) => state !== 'supported'));
  }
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
