import { join } from 'node:path';
import { expect, test } from 'vitest';
import { splitStatements } from '../../src-main/engine/expression/syntax/script';
import { testService } from '../support/lake';
import { blocksIn, statesIn, swap } from '../support/migrating';
import { SharedTable } from './delta/tables';
import { sorted, spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('migrations');
const ROWS = `SELECT * FROM VALUES (1, 'A', 'B', 'old', named_struct('x', 1)) AS t (id, a, b, c, s)`;

const script = (delta: string, iceberg: string) =>
  [
    "-- It's the same for both; only the first line differs",
    `ALTER TABLE ${delta} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name');`,
    ...[delta, iceberg].map(swap),
    ...[delta, iceberg].map(
      (name) => `alter table ${name} drop column C; /* and anew */
        alter table ${name} add columns (c bigint comment 'one; two', s.\`y\` date);
        ALTER TABLE ${name} CHANGE COLUMN c FIRST;
        COMMENT ON TABLE ${name} IS 'Swapped';`,
    ),
  ].join('\r\n');

async function seenBySpark(name: string) {
  await spark.sql(`REFRESH TABLE ${name}`);
  await spark.sql(
    `INSERT INTO ${name} VALUES (7, 2, 'p', 'q', named_struct('x', 2, 'y', DATE '2024-01-02'))`,
  );
  const described = await spark.sql(`DESCRIBE EXTENDED ${name}`);
  return {
    columns: await spark.sql(`DESCRIBE ${name}`),
    comment: described.find((row) => row.col_name === 'Comment')?.data_type,
    rows: sorted(await spark.sql(`SELECT * FROM ${name}`)),
  };
}

test('Spark finds a migrated lake as if it had run the file itself', async () => {
  const sides = ['ours', 'theirs'].map((name) => [
    new SharedTable(join(lake.warehouse, 'sales', name)).name,
    lake.sparkName(name),
  ]);
  for (const [delta, iceberg] of sides) {
    await spark.sql(
      `CREATE TABLE ${delta} USING delta AS ${ROWS}`,
      `CREATE TABLE ${iceberg} USING iceberg AS ${ROWS}`,
    );
  }
  const [ours, theirs] = sides;
  await spark.sql(...splitStatements(script(theirs[0], theirs[1])).map(({ text }) => text));

  const service = testService();
  const plan = (text = script(ours[0], ours[1])) =>
    service.call('migration.plan', {
      path: lake.warehouse,
      script: { kind: 'text', name: 'swap.sql', text },
    });
  const steps = (await plan()).steps.map(({ address, plan }) => ({ address, plan }));
  const { outcome } = await service.call('plan.applySteps', { steps, upgradeProtocol: true });
  expect(outcome).toBe('committed');

  for (const [index, name] of ours.entries()) {
    const seen = await seenBySpark(name);
    expect(seen).toEqual(await seenBySpark(theirs[index]));
    expect(seen.rows).toContainEqual({ c: null, id: 1, a: 'B', b: 'A', s: { x: 1, y: null } });
    await spark.sql(`ALTER TABLE ${name} ADD COLUMN later int`);
  }
  // The records outlast Spark's own commits.
  expect(statesIn((await plan()).review)).toEqual(['applied', 'applied']);
  // Spark's run left no record, and a second would swap the columns back.
  const { review } = await plan(theirs.map(swap).join(''));
  expect(blocksIn(review).map(([, rule]) => rule)).toEqual(['applied-before', 'applied-before']);
}, 240_000);
