import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { isComplete } from '../../src-main/contract/desired-schemas';
import { migrationScript } from '../../src-main/contract/desired-script';
import { tableAt, tempFolder } from '../support/lake';
import { SharedTable } from './delta/tables';
import { spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('desired');

/** Proposes the edits that lead to some DDL, applies them, and finds nothing left to do. */
async function reach({ service, call }, scope, ddl: string, renames: Record<string, string>) {
  const file = join(tempFolder(), 'schema.sql');
  writeFileSync(file, ddl);
  const answers = Object.entries(renames).map(([column, to]) => ({ column, to }));
  const proposals = await service.call('desired.propose', { ...scope, file, answers });
  const text = migrationScript(proposals);
  expect(proposals.every(isComplete), text).toBe(true);
  const script = { kind: 'text', name: 'proposed.sql', text };
  const { review, steps } = await service.call('migration.plan', { ...scope, script });
  expect(
    review.findings.filter(({ blocks }) => blocks),
    text,
  ).toEqual([]);
  await service.call('plan.applySteps', {
    steps: steps.map(({ address, plan }) => ({ address, plan })),
    upgradeProtocol: true,
  });
  const source = { kind: 'path', path: file };
  expect(await call('schema.compare', { source, answers: [] })).toMatchObject({
    differences: [],
    proposal: { edits: [], unreachable: [], unchecked: [] },
  });
}

test("Iceberg: a table comes to show the CREATE TABLE of Spark's other table", async () => {
  const [ours, model] = ['ours', 'model'].map(lake.sparkName);
  await spark.sql(
    `CREATE TABLE ${ours} (id int, old string, gone int NOT NULL, at timestamp, total decimal(6,2),
       s struct<a: int, b: array<struct<x: float>>>) USING iceberg PARTITIONED BY (months(at), bucket(4, id))`,
    `ALTER TABLE ${ours} SET IDENTIFIER FIELDS gone`,
    `ALTER TABLE ${ours} WRITE ORDERED BY gone`,
    `INSERT INTO ${ours} VALUES (1, 'kept', 2, TIMESTAMP '2026-03-01', 1.5, NULL)`,
    `CREATE TABLE ${model} (\`new name\` string COMMENT 'it''s', id bigint NOT NULL, m map<string, int>,
       s struct<c: date COMMENT 'c', b: array<struct<x: double, y: int>>>, total decimal(9,2), at timestamp)
     USING iceberg PARTITIONED BY (days(at), bucket(4, id), truncate(10, total)) COMMENT 'All' TBLPROPERTIES ('a' = 'b')`,
    `ALTER TABLE ${model} SET IDENTIFIER FIELDS id`,
    `ALTER TABLE ${model} WRITE ORDERED BY total DESC, bucket(2, id)`,
  );
  const shown = async (name) =>
    (
      await spark.sql<{ createtab_stmt: string }>(
        `REFRESH TABLE ${name}`,
        `SHOW CREATE TABLE ${name}`,
      )
    )[0].createtab_stmt;
  const ddl = (await shown(model)).replace(model, ours);
  const catalog = `sqlite:///${lake.warehouse}/catalog.db`;
  const answers = { old: 'new name', gone: null, 's.a': null };
  await reach(tableAt({ table: 'shop.ours', catalog }), { catalog }, ddl, answers);

  const definition = (text: string) =>
    text.split('\n').filter((line) => !/LOCATION|current-snapshot-id|lakewright\./.test(line));
  expect(definition(await shown(ours))).toEqual(definition(ddl));
  expect(await spark.sql(`SELECT \`new name\` AS v FROM ${ours}`)).toEqual([{ v: 'kept' }]);
});

// Spark has no SHOW CREATE TABLE for Delta, so it makes a second table from the DDL.
test('Delta: a table comes to be described as the one that Spark makes from the DDL', async () => {
  const ours = await SharedTable.bySpark(
    'CREATE TABLE $t (id int, old varchar(5), gone int, s struct<a: int>, n int) USING delta',
    'ALTER TABLE $t ADD CONSTRAINT named CHECK (length(old) > 0)',
    "INSERT INTO $t VALUES (1, 'kept', 2, NULL, 3)",
  );
  const statements = [
    `CREATE TABLE $t (code varchar(9) COMMENT 'it''s', id bigint NOT NULL, n int DEFAULT 7,
       s struct<b: char(2), a: int>, at timestamp_ntz, state string DEFAULT 'new') USING delta CLUSTER BY (id) COMMENT 'All'
     TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.feature.allowColumnDefaults' = 'supported', 'a' = 'b')`,
    'ALTER TABLE $t ADD CONSTRAINT named CHECK (length(code) > 0)',
  ];
  const model = await SharedTable.bySpark(...statements);
  const ddl = statements.join(';\n').replaceAll('$t', ours.name);
  await reach(ours.ours, { path: dirname(ours.path) }, ddl, { old: 'code', gone: null });

  const described = async (table: SharedTable) => [
    await table.sql('DESCRIBE $t'),
    (await table.sql('DESCRIBE DETAIL $t')).map(({ description, clusteringColumns }) => [
      description,
      clusteringColumns,
    ]),
    await table.sql("SHOW TBLPROPERTIES $t ('delta.constraints.named')"),
  ];
  const squeezed = (value) => JSON.stringify(value).replaceAll(' ', '');
  expect(squeezed(await described(ours))).toEqual(squeezed(await described(model)));
  await ours.sql("INSERT INTO $t (code, id) VALUES ('more', 2)");
  expect(await ours.sql('SELECT code, n, state FROM $t ORDER BY id')).toMatchObject([
    { code: 'kept', n: 3 },
    { code: 'more', n: 7, state: 'new' },
  ]);
});
