import { expect, test } from 'vitest';
import { parseClause } from '../../src-main/engine/expression';
import { altering } from '../support/evolving';
import { tableAt } from '../support/lake';
import { create, idsOf, SharedTable } from './delta/tables';
import { python, spark } from './harness';
import { sharedLake } from './iceberg-lake';

/** Defaults, lengths, clustering, sort order, identifier fields and dropped features. */

const lake = sharedLake('schema_rules');
const iceberg = (name) =>
  altering(tableAt({ table: `shop.${name}`, catalog: `sqlite:///${lake.warehouse}/catalog.db` }));
const MINUTES = 240_000;

async function runOnSpark(table, clauses: string[]) {
  const edits = clauses.flatMap(parseClause);
  const sql = await table.call('schema.write-up', { edits, as: 'sql' });
  await spark.sql(...sql.match(/^ALTER.*(?=;$)/gm));
}

const rulesOf = async (table) => (await table.call('schema.check', { edits: [] })).rules;

test(
  'Delta: Spark applies our defaults, lengths and clustering, and runs our SQL to the same end',
  async () => {
    const table = await SharedTable.bySpark(
      `CREATE TABLE $t USING delta AS SELECT 1 AS id, 'ab' AS code, 'abc' AS name,
     CAST('x' AS string) AS note, array('a') AS tags, named_struct('c', 'k', 'n', 1) AS s`,
    );
    const [ours, twin] = [altering(table.ours), table.copy()];
    const shared = [
      "ALTER COLUMN note SET DEFAULT 'none'",
      'ADD COLUMNS (day date, seen timestamp, short varchar(2))',
      "ALTER COLUMN day SET DEFAULT '2026-03-01', seen SET DEFAULT current_timestamp()",
      'ALTER COLUMN short TYPE varchar(4)',
      'CLUSTER BY (id, s.n)',
      "SET TBLPROPERTIES ('comment' = 'About')",
    ];
    const lengths =
      'ALTER COLUMN code TYPE char(2), name TYPE varchar(3), tags.element TYPE varchar(1), s.c TYPE char(1)';
    await runOnSpark(twin.ours, [...shared, lengths]);
    await ours.alter(...shared);
    const [mine, theirs] = [await table.sparkState(), await twin.sparkState()];
    expect(theirs.domains).toMatchObject(mine.domains);
    expect(await rulesOf(table.ours)).toEqual(await rulesOf(twin.ours));
    expect(mine.metaData).toMatchObject({ description: 'About' });

    await ours.alter(lengths);
    await ours.alter('RENAME COLUMN s.c TO d', 'ADD COLUMN s.e string FIRST');
    const insert = (column, value) =>
      table.sql(`INSERT INTO $t (id, ${column}) VALUES (2, ${value})`);
    const tooLong = {
      name: "'abcd'",
      tags: "array('ab')",
      s: "struct('any', 'kk', 1)",
      short: "'abcde'",
    };
    for (const [column, value] of Object.entries(tooLong))
      await expect(insert(column, value), column).rejects.toThrow(/length/i);
    await insert('code', "'z'");
    await table.sql('OPTIMIZE $t');
    expect(await table.expectSameAsSpark()).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ id: 1, note: 'x', day: null, seen: null }),
        expect.objectContaining({
          code: 'z ',
          note: 'none',
          day: '2026-03-01',
          seen: expect.any(String),
        }),
      ]),
    );

    await ours.alter('CLUSTER BY NONE', 'ALTER COLUMN note DROP DEFAULT, name TYPE string');
    await insert('name', "'long again'");
    expect(await table.ourRows(undefined, "name = 'long again'")).toMatchObject([{ note: null }]);
    expect(await table.sql('DESCRIBE DETAIL $t')).toMatchObject([{ clusteringColumns: [] }]);
  },
  MINUTES,
);

const READ_WITH_PYARROW = `
from deltalake import DeltaTable
DeltaTable(path).to_pyarrow_table()`;

test(
  'Delta: delta-rs reads again once features are dropped, and Spark writes on',
  async () => {
    const unused = ['vacuumProtocolCheck', 'materializePartitionColumns', 'domainMetadata'];
    const features = {
      ...Object.fromEntries(unused.map((name) => [`feature.${name}`, 'supported'])),
      enableDeletionVectors: true,
      enableTypeWidening: true,
      checkpointPolicy: 'v2',
      checkpointInterval: 3,
      enableInCommitTimestamps: true,
    };
    const table = await SharedTable.bySpark(
      create('id int, gone string', features),
      "INSERT INTO $t SELECT id, 'old' FROM range(0, 4, 1, 1)",
      'DELETE FROM $t WHERE id = 1',
      'ALTER TABLE $t ALTER COLUMN id TYPE bigint',
    );
    const ours = altering(table.ours);
    await ours.alter('DROP COLUMN gone');
    await expect(table.deltaRsRows()).rejects.toThrow(/typeWidening/i);
    const drops = [
      'deletionVectors',
      'typeWidening',
      'columnMapping',
      'v2Checkpoint',
      'inCommitTimestamp',
      ...unused,
    ].map((name) => `DROP FEATURE ${name}`);
    const verdicts = (await ours.check(...drops)).edits.map(({ verdict }) => verdict);
    expect(verdicts.join(' ')).toBe('refused refused refused upgrade safe upgrade safe safe');

    await table.ours.apply({ kind: 'optimize', sortBy: ['id'] });
    expect(await ours.alter(...drops)).toMatchObject({ outcome: 'committed', version: '9' });
    expect(idsOf(await python(READ_WITH_PYARROW, { path: table.path }))).toEqual([0, 2, 3]);
    expect(await table.sparkState()).toMatchObject({
      protocol: {
        minReaderVersion: 1,
        writerFeatures: ['appendOnly', 'checkpointProtection', 'invariants'],
      },
      metaData: { configuration: { 'delta.requireCheckpointProtectionBeforeVersion': '9' } },
    });
    const append = `from deltalake import write_deltalake\nimport pyarrow\nwrite_deltalake(path, pyarrow.table({"id": [7]}), mode="append")`;
    await python(append, { path: table.path });
    await table.sql(
      'ALTER TABLE $t ADD COLUMN gone string',
      "INSERT INTO $t VALUES (5000000000, 'new')",
    );
    const rows = await table.expectSameEverywhere();
    expect(rows.map(({ gone }) => gone).filter(Boolean)).toEqual(['new']);
    expect(idsOf(await table.expectSameAsSpark(2))).toEqual([0, 2, 3]);
    const { findings } = await table.ours.call('doctor.table', { deep: true });
    expect(findings.filter(({ severity }) => severity !== 'advice')).toEqual([]);
  },
  MINUTES,
);

test(
  'Iceberg: our sort order and identifier fields are what Spark makes of the same clauses',
  async () => {
    for (const name of ['ours', 'twin']) {
      await spark.sql(
        `CREATE TABLE ${lake.sparkName(name)} (id int NOT NULL, kind string NOT NULL, n int) USING iceberg`,
      );
    }
    await spark.sql('USE schema_rules');
    const [ours, twin, name] = [iceberg('ours'), iceberg('twin'), lake.sparkName('ours')];
    const drafts = [
      [
        'WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY bucket(4, id), n NULLS LAST',
        'SET IDENTIFIER FIELDS kind, id',
      ],
      ['WRITE UNORDERED', 'DROP IDENTIFIER FIELDS kind'],
      ['WRITE LOCALLY ORDERED BY n'],
      ['WRITE ORDERED BY id DESC'],
    ];
    for (const clauses of drafts) {
      await runOnSpark(twin, clauses);
      await ours.alter(...clauses);
      expect(await rulesOf(ours), String(clauses)).toEqual(await rulesOf(twin));
    }
    await spark.sql(`INSERT INTO ${name} VALUES (1, 'a', 0), (3, 'a', 0), (2, 'a', 0)`);
    expect((await spark.sql(`SELECT id FROM ${name}`)).map(({ id }) => id)).toEqual([3, 2, 1]);
    await lake.expectAllToRead(
      'ours',
      [1, 2, 3].map((id) => ({ id, kind: 'a', n: 0 })),
    );
    expect(
      await lake.pyiceberg('ours', '[{"key": list(table.schema().identifier_field_names())}]'),
    ).toEqual([{ key: ['id'] }]);
  },
  MINUTES,
);

test(
  'Iceberg 3: Spark reads our initial defaults, and writes our write defaults',
  async () => {
    const name = lake.sparkName('defaults');
    await spark.sql(
      `CREATE TABLE ${name} USING iceberg TBLPROPERTIES ('format-version' = '3') AS SELECT 1 AS id`,
    );
    const ours = iceberg('defaults');
    await ours.alter(
      `ADD COLUMNS (note string NOT NULL DEFAULT 'old', big bigint DEFAULT 9007199254740993, f float DEFAULT 0.1,
      price decimal(6,2) DEFAULT 1.5, day date DEFAULT '2026-03-01', raw binary DEFAULT X'00ff',
      seen timestamp DEFAULT '2026-03-01 10:00:00+01:00', ok boolean DEFAULT true)`,
    );
    await ours.alter("ALTER COLUMN note SET DEFAULT 'new', ok DROP DEFAULT, f TYPE double");
    // No file holds the column, and its initial default is all that comes back.
    await ours.apply((await ours.alter('DROP COLUMN note')).undo);
    await spark.sql(`INSERT INTO ${name} (id) VALUES (2)`);
    const rows = await lake.sparkRows('defaults');
    expect(await lake.ourRows('defaults')).toEqual(rows);
    const common = `big = 9007199254740993 AND f = CAST(0.1 AS float) AND price = 1.5
    AND day = '2026-03-01' AND raw = X'00ff' AND seen = '2026-03-01 09:00:00Z'`;
    expect(
      await spark.sql(
        `SELECT id, note, ok FROM (SELECT * FROM ${name} LIMIT 9) WHERE ${common} ORDER BY id`,
      ),
    ).toEqual([
      { id: 1, note: 'old', ok: true },
      { id: 2, note: 'new', ok: null },
    ]);
  },
  MINUTES,
);
