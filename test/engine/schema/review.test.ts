import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isBreaking } from '../../../src-main/contract/schema';
import { clauseOf } from '../../../src-main/contract/schema-edits';
import { parseClause } from '../../../src-main/engine/expression';
import { evolving } from '../../support/evolving';
import { tempFolder } from '../../support/lake';

const DDL = 'id int NOT NULL, name string, day date, s struct<a: int>';
const outline = ({ differences }) =>
  differences.map(
    ({ column, kind, readers, writers }) => `${column} ${kind} ${readers[0]}${writers[0]}`,
  );

test('every clause reads back from its own text', () => {
  const clauses = [
    "ADD COLUMN s.`a b` map<string, array<struct<x: decimal(9,2) COMMENT 'it\\'s'>>> COMMENT 'a\\\\b' AFTER `first`",
    'DROP COLUMN IF EXISTS `a``b`',
    'RESTORE COLUMN a AS b',
    'RENAME COLUMN l.element.a TO é',
    'ALTER COLUMN n TYPE timestamp_ns',
    'ALTER COLUMN n SET NOT NULL',
    'ALTER COLUMN n FIRST',
    "SET TBLPROPERTIES ('a.b' = 'c')",
    "UNSET TBLPROPERTIES IF EXISTS ('a')",
    "ADD CONSTRAINT c CHECK ((a > 1) OR b = ')')",
    'ADD PARTITION FIELD truncate(4, s.a) AS short',
  ];
  for (const clause of clauses)
    expect(parseClause(clause).map(clauseOf)).toEqual([clause.replace('é', '`é`')]);
  expect(parseClause('add columns (a long, b INT first);').map(clauseOf)).toEqual([
    'ADD COLUMN a bigint',
    'ADD COLUMN b int FIRST',
  ]);
  for (const bad of [
    '',
    'ALTER TABLE t DROP COLUMN a',
    'ADD COLUMN a strng',
    'ADD CONSTRAINT c CHECK (a',
  ])
    expect(() => parseClause(bad), bad).toThrow(/Expected/);
});

test('differences from every kind of source are classified for readers and writers', async () => {
  const table = await evolving('delta', DDL);
  const against = comparing(table);
  const ddl = `-- next\r\nCREATE TABLE t (id BIGINT, name VARCHAR(9) DEFAULT f(1, 2) NOT NULL,\r\n s STRUCT<a: SMALLINT, b: INT>) USING delta;\r\n`;
  const expected = [
    'day dropped bb',
    'id retyped cc',
    'id nullability bc',
    'name nullability cb',
    's.a retyped bb',
    's.b added cc',
    'name length cb',
    'name default cc',
    'Protocol protocol cb',
  ];
  expect(await against('a.sql', ddl)).toEqual(expected);
  expect(await against('b.sql', Buffer.from(`\ufeff${ddl}`, 'utf16le'))).toEqual(expected);

  const { metaData } = table.made.actions(0).find((action) => action.metaData);
  expect(await against('delta.json', metaData.schemaString)).toEqual([]);
  const fields = [{ id: 9, name: 'id', required: true, type: 'long' }];
  expect(await against('iceberg.json', JSON.stringify({ type: 'struct', fields }))).toContain(
    'id retyped cc',
  );
  const rows = '{"id":1,"day":"2026-03-01","s":{"a":1.5}}\n{"id":2,"extra":true}\n';
  expect(await against('rows.jsonl', rows)).toEqual([
    'name dropped cc',
    's.a retyped cb',
    'extra added cb',
  ]);
  await expect(against('cut.json', '{"type":"str')).rejects.toThrow(/not valid JSON/);
  const typed = (field) => JSON.stringify({ type: 'struct', fields: [{ type: 'long', ...field }] });
  await expect(against('a.json', typed({}))).rejects.toThrow('a column has no name');
  await expect(against('b.json', typed({ name: 'id', required: true }))).rejects.toThrow(
    'fields.0.id is missing',
  );
  await expect(against('c.sql', 'id \x1b[1mint')).rejects.toThrow('character \\u001b.');
  expect(await against('d.md', '```sql\r\nid bigint\r\n```\r\n')).toEqual(
    await against('d.md', 'id bigint'),
  );
  await expect(against('noted.json', '// next\n{}')).rejects.toThrow(/not valid JSON/);
  const latin = Buffer.from('`café` string', 'latin1');
  await expect(against('latin.sql', latin)).rejects.toThrow(/not UTF-8/);
  await expect(against('bad.sql', 'id int,\nname')).rejects.toThrow(/Line 2: Expected a type/);
  await expect(against('bad.parquet', 'nope')).rejects.toThrow(/Cannot read bad.parquet/);

  const other = await evolving(
    'iceberg',
    'id bigint NOT NULL, name string, day date, s struct<a: int>',
  );
  await other.append([{ id: 1 }]);
  const file = readdirSync(other.path, { recursive: true }).find((name) =>
    name.endsWith('.parquet'),
  );
  const compare = async (source) => outline(await table.call('schema.compare', { source }));
  expect(await compare({ kind: 'path', path: other.path })).toEqual(['id retyped cc']);
  expect(await compare({ kind: 'path', path: join(other.path, file) })).toEqual(['id retyped cb']);
  await table.alter('RENAME COLUMN name TO title');
  const renaming = [
    'title renamed bb',
    'Protocol protocol bb',
    'delta.columnMapping.mode property cc',
  ];
  expect(await compare({ kind: 'version', at: '0' })).toEqual(renaming);
  expect(await compare({ kind: 'version' })).toEqual(renaming);
});

/** Compares a table with a file that it saves first. */
function comparing(table) {
  const folder = tempFolder();
  return async (name, content) => {
    const path = join(folder, name);
    writeFileSync(path, content);
    return outline(await table.call('schema.compare', { source: { kind: 'path', path } }));
  };
}

test('the script that made a table differs from it in nothing', async () => {
  const against = comparing(
    await evolving('iceberg', 'id int, note string, day date', {
      partitioning: ['bucket(4, id)', 'day'],
    }),
  );
  const create = "CREATE EXTERNAL TABLE t (id smallint, note string) COMMENT ';'";
  const script = `USE shop; -- it's here; really
    DROP TABLE IF EXISTS t;
    ${create} PARTITIONED BY (bucket(4, id), day date);
    GRANT SELECT ON t TO \`a;b\`; /* done; */`;
  expect(await against('a.sql', script)).toEqual([]);
  await expect(against('b.sql', `${create};\n${create}`)).rejects.toThrow(/Line 2: A second table/);
  await expect(against('c.sql', `${create};\nALTER TABLE t DROP COLUMN id`)).rejects.toThrow(
    /Line 2: ALTER TABLE/,
  );
  await expect(against('d.sql', 'id int, ID int')).rejects.toThrow(/column ID twice/);
});

test('JSON Lines are read as an import reads them', async () => {
  const ddl = 'id int, n int, day date, s struct<a: int>, m map<int, string>';
  const against = comparing(await evolving('delta', ddl));
  const row = '{"id":1,"n":null,"day":"2026-03-01","s":{},"m":[{"key":1,"value":"a"}]}';
  expect(await against('a.jsonl', Buffer.from(`\ufeff${row}\r\n\r\n`, 'utf16le'))).toEqual([]);
  expect(await against('big.jsonl', `${row}\n{"id":3000000000}`)).toEqual(['big.jsonl value cb']);
  const late = '{"id":0.12345678901234567891,"day":"2026-03-01T10:00:00Z"}';
  expect(await against('b.jsonl', `${row}\n${late}`)).toEqual(['id retyped cb', 'day retyped cb']);
  await expect(against('c.jsonl', `${row}\n{"id":`)).rejects.toThrow(/line 2/);
});

test('a report keeps names as text, and rows out of it', async () => {
  const table = await evolving('delta', DDL);
  await table.append([{ id: 1, name: 'confidential' }]);
  const edits = ['ADD COLUMN `<b>|x` int', 'ALTER COLUMN day SET NOT NULL'].flatMap(parseClause);
  const report = await table.call('schema.write-up', { edits, as: 'markdown' });
  expect(report).toContain('\\<b\\>\\|x');
  expect(report).toContain('day is null in 1 row');
  expect(report).not.toContain('confidential');
});

const since = (table, at?) => table.call('schema.compare', { source: { kind: 'version', at } });

test.each([
  ['ADD CONSTRAINT c CHECK (id > 0)', ['c constraint cb', 'Protocol protocol cb']],
  ["SET TBLPROPERTIES ('delta.appendOnly' = 'true')", ['delta.appendOnly property cb']],
  ["SET TBLPROPERTIES ('delta.feature.deletionVectors' = 'supported')", ['Protocol protocol bb']],
  ["SET TBLPROPERTIES ('owner' = 'me')", ['owner property cc']],
])('Delta: a review across %s sees it', async (clause, expected) => {
  const table = await evolving('delta', DDL);
  const proposed = (await table.check(clause)).differences.some(isBreaking);
  await table.alter(clause);
  for (const at of ['0', undefined]) {
    const comparison = await since(table, at);
    expect([outline(comparison), comparison.breaking]).toEqual([expected, proposed]);
  }
});

test('Iceberg: a review follows a rewrite and a new layout, and says what is no longer known', async () => {
  const table = await evolving('iceberg', 'id int, code string');
  const { version } = await table.append([{ id: 1, code: '7' }]);
  await table.alter('ADD PARTITION FIELD id');
  await table.apply({ kind: 'rewrite-column', column: ['code'], type: 'int' });
  expect(outline(await since(table))).toEqual(['code retyped bb']);
  expect(outline((await table.call('schema.history')).steps[1])).toEqual(['code retyped bb']);
  expect(outline(await since(table, version))).toEqual([
    'code retyped bb',
    'Partitioning partitioning cc',
  ]);

  const folder = join(table.path, 'metadata');
  const files = readdirSync(folder).filter((name) => name.endsWith('.metadata.json'));
  for (const name of files.sort().slice(0, 2)) rmSync(join(folder, name));
  const comparison = await since(table, version);
  expect(outline(comparison)).toEqual(['code retyped bb']);
  expect(comparison.markdown).toMatch(/Not compared\s+- The earlier properties and partitioning/);
});
