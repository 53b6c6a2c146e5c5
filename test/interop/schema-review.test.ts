import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tableAt } from '../support/lake';
import { SharedTable } from './delta/tables';
import { spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('schema_review');

async function review(table, source) {
  const { differences, unchecked } = await table.call('schema.compare', { source });
  const found = differences.map(
    ({ column, kind, readers, writers }) => `${column} ${kind} ${readers[0]}${writers[0]}`,
  );
  return [...found, ...unchecked];
}

test('Delta: each departure from the script that Spark ran is found, or named as unread', async () => {
  const statements = [
    `CREATE TABLE $t (id int, code varchar(5), s struct<c: char(2)>, n int DEFAULT 1 + 1, p string) USING delta
     PARTITIONED BY (p) TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported', 'delta.enableChangeDataFeed' = true)`,
    'ALTER TABLE $t ADD CONSTRAINT Positive CHECK (abs(id)>0)',
  ];
  const { ours } = await SharedTable.bySpark(...statements);
  const script = statements.join(';\n').replaceAll('$t', 'shop.t');
  const departures = [
    ['', '', []],
    ['varchar(5)', 'varchar(3)', ['code length cb']],
    ['varchar(5)', 'string', ['code length cc']],
    ['char(2)', 'char(3)', ['s.c length bc']],
    ['p string', 'p string COLLATE utf8_lcase', ['p retyped bc']],
    [' DEFAULT 1 + 1', '', ['n default cb']],
    ['id int', 'id int GENERATED ALWAYS AS (n + 1)', ['id generated cb', 'Protocol protocol cb']],
    ['p string)', 'p string, CHECK (n < 9))', ['check 1 constraint cb']],
    ['>0', '>1', ['positive constraint bb']],
    [/;[^]*/, '', ['positive constraint bc']],
    ['PARTITIONED BY (p)', '', ['Partitioning partitioning cb']],
    ['= true', '= false', ['delta.enableChangeDataFeed property bc']],
    ['allowColumnDefaults', 'deletionVectors', ['Protocol protocol bb']],
    ['USING', 'CLUSTER BY (id) USING', ['This part of the script: CLUSTER BY (id)']],
    ['p string)', 'p string, PRIMARY KEY (id))', ['This part of the script: PRIMARY KEY (id)']],
    [
      /.*?\((.*)\) USING[^]*/,
      '$1',
      [expect.stringMatching(/^The constraints, partitioning and properties/)],
    ],
  ] as const;
  for (const [from, to, expected] of departures) {
    const text = script.replace(from, to);
    expect(await review(ours, { kind: 'text', text }), text).toEqual(expected);
  }
});

test("Iceberg: Spark's own DDL differs in nothing, and an upgrade is seen without old metadata", async () => {
  const name = lake.sparkName('t');
  const [{ createtab_stmt: text }] = await spark.sql<{ createtab_stmt: string }>(
    `CREATE TABLE ${name} USING iceberg PARTITIONED BY (days(at), bucket(4, id)) AS SELECT 1 AS id, now() AS at`,
    `SHOW CREATE TABLE ${name}`,
  );
  const ours = tableAt({ table: 'shop.t', catalog: `sqlite:///${lake.warehouse}/catalog.db` });
  expect(await review(ours, { kind: 'text', text })).toEqual([]);

  const source = { kind: 'version', at: (await ours.call('table.status')).version };
  await spark.sql(`ALTER TABLE ${name} SET TBLPROPERTIES ('format-version' = '3')`);
  expect(await review(ours, source)).toEqual(['Protocol protocol bb']);
  const folder = join(lake.warehouse, 'shop/t/metadata');
  for (const file of readdirSync(folder)) if (file.startsWith('00000-')) rmSync(join(folder, file));
  expect(await review(ours, source)).toEqual([
    'Protocol protocol bb',
    expect.stringMatching(/^The earlier properties:/),
  ]);
});
