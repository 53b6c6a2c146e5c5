import { expect, test } from 'vitest';
import { parseClause } from '../../src-main/engine/expression';
import { altering, evolving } from '../support/evolving';
import { tableAt } from '../support/lake';
import { EVOLVING_DDL, RandomEvolution } from '../support/random-evolution';
import { SharedTable } from './delta/tables';
import { sorted, spark } from './harness';
import { sharedLake } from './iceberg-lake';

const SEEDS = Array.from({ length: Number(process.env.LAKEWRIGHT_SEEDS ?? 1) }, (_, n) => n + 101);
const STEPS = 10;
const lake = sharedLake('schema_edits');
const addressOf = (name) => ({
  table: `shop.${name}`,
  catalog: `sqlite:///${lake.warehouse}/catalog.db`,
});

test.each(SEEDS)(
  'Delta: Spark reads every version of a random history (seed %i)',
  async (seed) => {
    const table = await evolving('delta', EVOLVING_DDL);
    const [story, shared] = [new RandomEvolution(table, seed), new SharedTable(table.path)];
    const expected = [];
    while (expected.length < STEPS) {
      await story.step();
      expected.push(sorted(story.expected));
    }
    for (const [index, rows] of expected.entries())
      expect(await shared.expectSameAsSpark(index + 1), story.log.join('\n')).toEqual(rows);
  },
  240_000,
);

test.each(SEEDS)(
  'Iceberg: Spark and PyIceberg read every state of a random history (seed %i)',
  async (seed) => {
    const name = `random_${seed}`;
    const table = await evolving('iceberg', EVOLVING_DDL, { address: addressOf(name) });
    const story = new RandomEvolution(table, seed);
    const snapshots = new Map();
    for (let step = 0; step < STEPS; step++) {
      await story.step();
      await lake.expectAllToRead(name, story.expected);
      const { version } = await table.call('table.status');
      if (!snapshots.has(version)) snapshots.set(version, sorted(story.expected));
    }
    for (const [at, rows] of snapshots) {
      expect(await lake.ourRows(name, { at })).toEqual(rows);
      expect(await lake.sparkRows(name, `VERSION AS OF ${at}`)).toEqual(rows);
    }
  },
  240_000,
);

test('Delta: Spark obeys our rules, keeps its own, and runs our SQL', async () => {
  const table = await SharedTable.bySpark(
    `CREATE TABLE $t USING delta PARTITIONED BY (p) AS
     SELECT 1 AS id, 5 AS n, 'x' AS p, CAST('ab' AS varchar(2)) AS code, 'kept' AS gone`,
  );
  const [ours, twin] = [altering(table.ours), table.copy()];
  const clauses = ['RENAME COLUMN p TO part', 'ALTER COLUMN n TYPE bigint', 'DROP COLUMN gone'];
  const sql = await twin.ours.call('schema.write-up', {
    edits: clauses.flatMap(parseClause),
    as: 'sql',
  });
  await spark.sql(...sql.split('\n').filter((line) => line.startsWith('ALTER')));
  await ours.alter(
    ...clauses,
    'ALTER COLUMN id SET NOT NULL',
    'ADD CONSTRAINT positive CHECK (n > 0)',
  );
  expect(await table.expectSameAsSpark()).toEqual(await twin.ourRows());

  await ours.alter('RESTORE COLUMN gone');
  const insert = (values) =>
    table.sql(`INSERT INTO $t (id, n, part, code, gone) VALUES (${values})`);
  await expect(insert("NULL, 1, 'y', 'c', 'z'")).rejects.toThrow(/NOT NULL/);
  await expect(insert("2, -1, 'y', 'c', 'z'")).rejects.toThrow(/positive/);
  await insert("2, 5000000000, 'y', 'c', 'new'");
  expect((await table.expectSameAsSpark()).map(({ gone }) => gone).sort()).toEqual(['kept', 'new']);
}, 240_000);

test.each([1, 2])(
  'Iceberg %i: Spark writes on after our NOT NULL, restore and new partitioning',
  async (version) => {
    const [name, short] = [lake.sparkName(`spec_${version}`), `spec_${version}`];
    await spark.sql(
      `CREATE TABLE ${name} USING iceberg PARTITIONED BY (region) TBLPROPERTIES ('format-version' = '${version}')
     AS SELECT * FROM VALUES (1, 'eu', 'kept'), (2, NULL, NULL), (NULL, 'none', NULL) AS t (id, region, gone)`,
      `DELETE FROM ${name} WHERE region = 'none'`,
      `ALTER TABLE ${name} WRITE ORDERED BY id`,
    );
    const ours = altering(tableAt(addressOf(short)));
    expect((await ours.judge('DROP COLUMN id')).reason).toMatch(/sort order/);
    await ours.alter(
      'ALTER COLUMN id SET NOT NULL',
      'DROP COLUMN gone',
      'REPLACE PARTITION FIELD region WITH bucket(4, id)',
      'RENAME COLUMN region TO area',
    );
    await ours.alter(
      'RESTORE COLUMN gone',
      'ALTER COLUMN id TYPE bigint',
      'ADD PARTITION FIELD area',
    );
    await spark.sql(`INSERT INTO ${name} VALUES (3, 'us', 'new')`);
    await lake.expectAllToRead(short, [
      { id: 1, area: 'eu', gone: 'kept' },
      { id: 2, area: null, gone: null },
      { id: 3, area: 'us', gone: 'new' },
    ]);
    expect(await spark.sql(`SELECT * FROM ${name}.partitions`)).toHaveLength(3);
  },
  240_000,
);
