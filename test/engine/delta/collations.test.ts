import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { namedField } from '../../../src-main/engine/model/schema';
import { actionsOf, column, metadata, parquetFile } from '../../support/delta-log';
import { deltaTable, tableAt, tempFolder } from '../../support/lake';

const LCASE = 'spark.UTF8_LCASE';
const list = (elementType) => ({ type: 'array', elementType, containsNull: true });
const map = (valueType) => ({ type: 'map', keyType: 'string', valueType, valueContainsNull: true });
const collated = (name, type, path) =>
  column(name, type, { metadata: { __COLLATIONS: { [name + path]: LCASE } } });

const FIELDS = [
  column('id', 'long'),
  collated('name', 'string', ''),
  collated('tags', list('string'), '.element'),
  collated('by.key', map('string'), '.key'),
  collated('deep', map(list('string')), '.value.element'),
  column(
    'items',
    list({ type: 'struct', fields: [collated('codes', list('string'), '.element')] }),
  ),
  column('plain', list('string')),
];

async function collatedTable() {
  const table = await deltaTable({ schema: [namedField('id', { kind: 'long' })] });
  const rows = `SELECT id::BIGINT AS id, s AS name, [s] AS tags, MAP {s: 'x'} AS "by.key", MAP {'k': [s]} AS deep,
    [{codes: [s]}] AS items, ['7'] AS plain FROM (VALUES (1, 'a'), (2, 'A')) AS t(id, s)`;
  const writerFeatures = ['collations', 'domainMetadata'];
  table.commit(
    1,
    { protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures } },
    metadata(table, { fields: () => FIELDS }),
    await parquetFile(table, 'rows.parquet', rows),
  );
  return table;
}

const fieldsAt = (table, version) =>
  JSON.parse(actionsOf(table, version, 'metaData')[0].schemaString).fields;

test('nothing compares collated text by its bytes, at any depth, unless it is cast', async () => {
  const table = await collatedTable();
  const conditions = [
    "array_contains(tags, 'a')",
    "tags[0] <> 'a'",
    "element_at(tags, 1) LIKE 'a%'",
    "`by.key`['a'] IS NULL",
    '`by.key`.a IS NULL',
    "map_contains_key(`by.key`, 'a')",
    "try_element_at(`by.key`, 'a') IS NULL",
    "deep['k'][0] IN ('a')",
    "coalesce(items)[0].codes[0] > 'B'",
  ];
  const intents = [
    ...conditions.map((where) => ({ kind: 'delete', where })),
    ...[['tags'], ['by.key'], ['items'], []].map((keys) => ({ kind: 'deduplicate', keys })),
  ];
  for (const intent of intents)
    await expect(table.plan(intent), JSON.stringify(intent)).rejects.toThrow(/collation/);
  const where = "CAST(deep.k[0] AS STRING) = 'A' AND `by.key` IS NOT NULL AND size(tags) = 1";
  expect(await table.ids({ where })).toEqual([2]);

  const configuration = { 'delta.constraints.no_a': "NOT array_contains(tags, 'A')" };
  const writerFeatures = ['collations', 'domainMetadata', 'checkConstraints'];
  table.commit(
    2,
    { protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures } },
    metadata(table, { fields: () => FIELDS, configuration }),
  );
  await expect(table.apply({ kind: 'update', set: ['id = 3'], where: 'id = 1' })).rejects.toThrow(
    /collation/,
  );
});

test('writes and a salvage keep collations, and a column that is no longer text loses its own', async () => {
  const table = await collatedTable();
  await table.apply({ kind: 'update', set: ['tags = plain', "name = '8'"], where: 'true' });
  expect((await table.cells()).map((row) => row[2])).toEqual(['["7"]', '["7"]']);
  expect(JSON.parse(actionsOf(table, 2, 'add')[0].stats).minValues).toEqual({ id: 1 });

  const to = join(tempFolder(), 'copy');
  await table.apply({ kind: 'salvage', to });
  const [copy, original] = await Promise.all(
    [tableAt({ table: to }), table].map((one) => one.call('table.info')),
  );
  expect(copy.columns).toEqual(original.columns);
  expect(copy.columns[2].type).toBe(`array<string collate ${LCASE}>`);

  await table.apply({ kind: 'rewrite-column', column: ['tags', 'element'], type: 'int' });
  expect(fieldsAt(table, 3)).toEqual(FIELDS.with(2, column('tags', list('integer'))));
});

test('the console shows collated text, and compares it only if it is cast', async () => {
  const table = await collatedTable();
  const rows = async (sql) => decodeRows(await table.call('rows.query', { sql, limit: 9 }));
  for (const sql of [
    "SELECT id FROM t WHERE t.NAME = 'a'",
    "SELECT list_contains(tags, 'a') FROM t",
    'SELECT DISTINCT name FROM t',
    'SELECT name, count(*) FROM t GROUP BY 1',
    'SELECT name AS n FROM t ORDER BY n',
    'SELECT * FROM t ORDER BY 2',
    'SELECT count(*) FROM t JOIN t AS u USING (name)',
    "SELECT n FROM (SELECT name AS n FROM t) WHERE n = 'a'",
    'FROM t UNION FROM t',
    'SUMMARIZE t',
  ])
    await expect(rows(sql), sql).rejects.toThrow(/collation/);
  expect(await rows("SELECT id, name FROM t WHERE CAST(name AS STRING) = 'A'")).toEqual([
    ['2', 'A'],
  ]);
  expect(await rows('FROM t WHERE name IS NOT NULL ORDER BY id LIMIT 5')).toHaveLength(2);
  expect(await rows('SELECT count(*), max(id) FROM t')).toEqual([['2', '2']]);
});
