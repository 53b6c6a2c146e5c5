import { readdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { spark } from '../harness';
import { create, ID_AND_NAME, idsOf, insert, SharedTable } from './tables';

test('deletion vectors, also through a shallow clone', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME, { enableDeletionVectors: true }),
    insert(0, 70_000),
    'DELETE FROM $t WHERE id BETWEEN 10 AND 69900 AND id % 997 <> 0',
    "UPDATE $t SET name = 'changed' WHERE id IN (3, 65802)",
  );
  await table.expectSameAsSpark(2);
  const rows = await table.expectSameAsSpark();
  expect(await table.ours.call('table.info')).toMatchObject({ rows: rows.length, files: 2 });

  const clone = await SharedTable.bySpark(
    `CREATE TABLE $t SHALLOW CLONE ${table.name}`,
    'DELETE FROM $t WHERE id = 4',
  );
  expect(await clone.ourRows(0)).toEqual(rows);
  expect(await clone.expectSameAsSpark()).toHaveLength(rows.length - 1);
  await clone.restore(0);
  expect(await clone.sparkRows()).toEqual(rows);
});

test.each(['name', 'id'])('column mapping by %s, with renames and drops', async (mode) => {
  const table = await SharedTable.bySpark(
    create(
      'id INT, `a b` STRING, part STRING, s STRUCT<x: INT, y: STRING>, list ARRAY<STRUCT<x: INT, y: INT>>, m MAP<STRING, STRUCT<x: INT>>',
      { 'columnMapping.mode': mode },
      'PARTITIONED BY (part)',
    ),
    "INSERT INTO $t VALUES (1, 'a', 'p', (1, 'y'), array((1, 2), NULL), map('k', struct(5))), (2, NULL, NULL, NULL, NULL, NULL)",
    'ALTER TABLE $t RENAME COLUMN part TO `the.part`',
    'ALTER TABLE $t RENAME COLUMN list.element.x TO z',
    'ALTER TABLE $t DROP COLUMNS (`a b`, s.x)',
    'ALTER TABLE $t ADD COLUMNS (`a b` INT, s.x STRING, m.value.w INT)',
    "INSERT INTO $t VALUES (3, 'q', ('y', 'new'), array((3, 4)), map('k', (6, 7)), 8)",
  );
  await table.expectSameAsSpark(1);
  const rows = await table.expectSameAsSpark();
  expect(rows.find(({ id }) => id === 1)).toMatchObject({ 'a b': null, s: { x: null, y: 'y' } });
  expect(idsOf(await table.ourRows(undefined, "`the.part` = 'p' AND s.x IS NULL"))).toEqual([1]);
});

test('type widening', async () => {
  const widened = {
    b: 'BIGINT',
    f: 'DOUBLE',
    n: 'DECIMAL(12,2)',
    i: 'DOUBLE',
    d: 'DECIMAL(20,4)',
    day: 'TIMESTAMP_NTZ',
    's.x': 'INT',
    'list.element': 'BIGINT',
    'm.key': 'DOUBLE',
    part: 'BIGINT',
  };
  const changes = Object.entries(widened).map(([column, type]) => `${column} TYPE ${type}`);
  const table = await SharedTable.bySpark(
    create(
      'id INT, b TINYINT, f FLOAT, n INT, i INT, d DECIMAL(5,2), day DATE, s STRUCT<x: SMALLINT>, list ARRAY<INT>, m MAP<FLOAT, INT>, part INT',
      { enableTypeWidening: true, 'feature.timestampNtz': 'supported' },
      'PARTITIONED BY (part)',
    ),
    "INSERT INTO $t VALUES (1, -128, 0.1, 2147483647, 7, 999.99, DATE '1969-12-31', struct(5), array(1), map(0.1, 1), 1)",
    `ALTER TABLE $t ALTER COLUMN ${changes.join()}`,
    "INSERT INTO $t VALUES (2, 9007199254740993, 0.1, 0.25, 0.5, 0.0001, '2024-02-29 01:02:03.000004', struct(70000), array(5000000000), map(0.1, 1), 5000000000)",
  );
  await table.expectSameAsSpark(1);
  expect(await table.expectSameAsSpark()).toHaveLength(2);
  for (const where of [
    'f > 0.1',
    'f = 0.10000000149011612',
    "day < '1969-12-31 00:00:01'",
    'd = 999.99 AND n > 1',
  ]) {
    expect(idsOf(await table.ourRows(undefined, where)), where).toEqual([1]);
  }
});

test.each([
  ['plain', false],
  ['shredded', true],
])('%s variants', async (_, shredded) => {
  const shredInto = (schema: string) =>
    spark.configure({
      'spark.sql.variant.writeShredding.enabled': String(schema !== ''),
      'spark.sql.variant.forceShreddingSchemaForTest': schema,
    });
  await shredInto(shredded ? 'a BIGINT, b STRUCT<c: STRING>' : '');
  onTestFinished(() => shredInto(''));
  const documents = [
    '{"a":1,"b":{"c":"é😀","d":[1,null,{"e":true}]}}',
    '{"a":"no number","z":12345678901234567890.123456789}',
    '{"a":9007199254740993,"b":null}',
    '{"a":null}',
    '{}',
    '[1.5,"x"]',
    '"text"',
    'null',
  ];
  const rows = documents.map((json, id) => `(${id}, parse_json('${json}'))`);
  const table = await SharedTable.bySpark(
    create('id INT, v VARIANT', shredded ? { enableVariantShredding: true } : {}),
    `INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM VALUES ${rows.join()}, (99, NULL)`,
    "INSERT INTO $t VALUES (100, parse_json('null'))",
    'INSERT INTO $t VALUES (101, NULL)',
  );
  expect(await table.expectSameAsSpark()).toHaveLength(documents.length + 3);
  // JSON's null is a value, whether or not its file has true nulls too.
  const cells = Object.fromEntries(await table.ours.cells());
  expect([7, 99, 100, 101].map((id) => cells[id])).toEqual(['null', null, 'null', null]);
  const sql = 'SELECT id FROM t WHERE v IS NULL ORDER BY id';
  const nulls = await table.ours.call('rows.query', { sql, limit: 9 });
  expect(decodeRows(nulls)).toEqual([['99'], ['101']]);
  const { after } = await table.ours.call('diff.rows', { from: '1', to: '3', offset: 0, limit: 9 });
  expect(Object.fromEntries(decodeRows(after))).toEqual({ 100: 'null', 101: null });
  const { files } = await table.ours.call('files.page', { show: 'all', offset: 0, limit: 1 });
  const footer = await table.ours.call('files.footer', {
    path: files[0].path,
    offset: 0,
    limit: 1,
  });
  expect(JSON.stringify(footer.schema).includes('typed_value')).toBe(shredded);
});

test.each(['json', 'parquet'])(
  'a %s v2 checkpoint, with the commits before it gone',
  async (format) => {
    await spark.configure({ 'spark.databricks.delta.checkpointV2.topLevelFileFormat': format });
    const table = await SharedTable.bySpark(
      create(ID_AND_NAME, {
        checkpointPolicy: 'v2',
        checkpointInterval: 3,
        enableDeletionVectors: true,
        'checkpoint.writeStatsAsJson': false,
        'checkpoint.writeStatsAsStruct': true,
      }),
      insert(0, 5),
      insert(5, 10),
      'DELETE FROM $t WHERE id = 7',
      'DELETE FROM $t WHERE id < 6',
    );
    const log = join(table.path, '_delta_log');
    expect(readdirSync(log).join()).toMatch(new RegExp(`3\\.checkpoint\\.[\\w-]+\\.${format}`));
    for (const name of readdirSync(log)) if (/^\.?0{19}[012]\./.test(name)) rmSync(join(log, name));

    expect(idsOf(await table.ourRows())).toEqual([6, 8, 9]);
    const page = await table.ours.call('files.page', {
      at: '3',
      where: 'id > 4',
      show: 'all',
      offset: 0,
      limit: 9,
    });
    expect([page.kept.rows, page.skipped.rows]).toEqual([4, 5]);
    await table.restore(3);
    expect(idsOf(await table.sparkRows(undefined, 'id <= 7'))).toEqual([0, 1, 2, 3, 4, 5, 6]);
  },
);

test('time travel by timestamp, before and after in-commit timestamps begin', async () => {
  const table = await SharedTable.bySpark(
    create(ID_AND_NAME),
    insert(0, 1),
    "ALTER TABLE $t SET TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true')",
    insert(1, 2),
  );
  // From version 2 on, the time of a file must not count.
  utimesSync(join(table.path, '_delta_log', '00000000000000000003.json'), 1e9, 1e9);
  const history = await table.sql<{ version: number; timestamp: string }>('DESCRIBE HISTORY $t');
  const { commits } = await table.ours.call('history.page', { limit: 10 });
  expect(commits.map(({ timestamp }) => Date.parse(timestamp))).toEqual(
    history.map(({ timestamp }) => Date.parse(timestamp)),
  );
  const versionAt = async (time: number) =>
    (await table.ours.call('table.info', { at: new Date(time).toISOString() })).version;
  for (const { version, timestamp } of history.slice(0, -1)) {
    expect(await versionAt(Date.parse(timestamp))).toBe(String(version));
    expect(await versionAt(Date.parse(timestamp) - 1)).toBe(String(version - 1));
  }
});

const AWKWARD_VALUES = {
  STRING: ["'a/b=c'", "'100% +é😀'", "' #?:*[x]'", "'%2F'", "'null'"],
  BOOLEAN: ['true', 'false'],
  TINYINT: ['-128'],
  SMALLINT: ['32767'],
  INT: ['-2147483648'],
  BIGINT: ['9223372036854775807', '-9007199254740993'],
  FLOAT: ["'NaN'", '0.1', "'-Infinity'", '3.4028235e38'],
  DOUBLE: ["'Infinity'", "'NaN'", '1e-7', '4.9e-324', '1e21'],
  'DECIMAL(38,18)': ['0.000000000000000001', '-99999999999999999999.999999999999999999', '0'],
  DATE: ["'0001-01-01'", "'1582-10-10'", "'9999-12-31'"],
  TIMESTAMP: ["'1969-12-31 23:59:59.999999'", "'9999-12-31 23:59:59.999999'", "'0001-01-01'"],
  TIMESTAMP_NTZ: ["'1969-12-31 23:59:59.000001'", "'2024-02-29'", "'1500-01-01 01:02:03'"],
  BINARY: ["'a b'", "X'01c3a9'"],
};

test.each(['data', 'partition'])('awkward values of every type in %s columns', async (place) => {
  const columns = Object.entries(AWKWARD_VALUES);
  const names = columns.map((_, index) => `c${index}`);
  const rows = [0, 1, 2, 3, 4, 5].map((id) => {
    const cells = columns.map(
      ([type, values], index) => `CAST(${values[id] ?? 'NULL'} AS ${type}) AS c${index}`,
    );
    return `SELECT ${id} AS id, ${cells.join()}`;
  });
  const layout = place === 'partition' ? `PARTITIONED BY (${names.join()})` : '';
  const table = await SharedTable.bySpark(
    `CREATE TABLE $t USING delta ${layout} AS ${rows.join(' UNION ALL ')}`,
  );
  expect(await table.expectSameAsSpark()).toHaveLength(rows.length);
});
