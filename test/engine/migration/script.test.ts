import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { splitStatements } from '../../../src-main/engine/expression/syntax/script';
import { LakeNames } from '../../../src-main/engine/operations/migration/table-names';
import { fingerprint, tempFolder } from '../../support/lake';
import { blocksIn, migrating } from '../../support/migrating';

test.each([
  ["a 'x;y'; b `p;q`;; c", ["a 'x;y'", 'b `p;q`', 'c']],
  ["-- it's; here\na /* ; /* ; */ */ b; -- end;", ['a /* ; /* ; */ */ b']],
  ["a 'x\\';y'; b r'\\'; c", ["a 'x\\';y'", "b r'\\'", 'c']],
  ['a $1 @ {; b', ['a $1 @ {', 'b']],
  ["a; b 'open; c;", ['a', "b 'open; c;"]],
  ['a; /* open; c', ['a', '/* open; c']],
  [' ;\n-- nothing', []],
])('%j is split at the semicolons that are code', (script, texts) => {
  expect(splitStatements(script).map(({ text }) => text)).toEqual(texts);
});

test.each(['\n', '\r\n', '\r'])('lines that end in %j are counted', (end) => {
  const script = ['/* one', 'two */ a', 'b; c;', '', '-- five', "d 'x", "y'", ';'].join(end);
  const spans = splitStatements(script).map(({ line, endLine }) => [line, endLine]);
  expect(spans).toEqual([
    [2, 3],
    [3, 3],
    [6, 7],
  ]);
});

const folders = ['shop/orders', 'crm.db/orders', 'crm.db/people', 'stock', 'x/Case', 'x/case'];
const names = new LakeNames({
  root: '/data/lake',
  problems: [],
  tables: folders.map((folder) => {
    const [name, ...parents] = folder.split('/').reverse();
    return { address: { table: `/data/lake/${folder}` }, name, parents, format: 'delta' };
  }),
});

test.each([
  ['shop orders', 'shop.orders'],
  ['SHOP Orders', 'shop.orders'],
  ['spark_catalog crm orders', 'crm.orders'],
  ['people', 'crm.people'],
  ['lake stock', 'stock'],
  ['spark_catalog default stock', 'stock'],
  ['x Case', 'x.Case'],
  ['delta /data/lake/shop/orders/', 'shop.orders'],
  ['DELTA file:///data/lake/stock', 'stock'],
  ['delta crm.db/orders', 'crm.orders'],
])('%s is the table %s', async (name, found) => {
  expect(names.nameOf(await names.find(name.split(' ')))).toBe(found);
});

test.each([
  ['orders', 'could be any of shop.orders and crm.orders'],
  ['x CASE', 'could be any of'],
  ['staging stock', 'There is no table'],
  ['staging people', 'There is no table'],
  ['a b shop orders', 'There is no table'],
  ['delta /data/other/shop/orders', 'There is no table'],
  ['iceberg /data/lake/stock', 'There is no table'],
])('%s names no one table', async (name, message) => {
  await expect(names.find(name.split(' '))).rejects.toThrow(message);
});

const SCRIPT = `-- Café; it's a comment
use Shop;
ALTER TABLE orders ADD COLUMNS (note string COMMENT 'é; b', /* c */ gift boolean);
alter table \`stock\`.\`items\`
  rename column A to code; USE CATALOG ice; USE DATABASE stock;
COMMENT ON COLUMN items.code IS 'new';
ALTER TABLE shop.orders DROP COLUMN gift`;

test('each statement is judged after those before it, however the file is saved', async () => {
  const lake = await migrating({ 'shop/orders': 'delta', 'stock/items': 'iceberg' });
  const [file, before] = [join(tempFolder(), 'm.sql'), fingerprint(lake.path)];
  const windows = `\ufeff${SCRIPT.replaceAll('\n', '\r\n')}`;
  const utf16 = Buffer.from(windows, 'utf16le');
  for (const bytes of [SCRIPT, windows, utf16, Buffer.from(utf16).swap16()]) {
    writeFileSync(file, bytes);
    const review = await lake.review('', { script: { kind: 'path', path: file } });
    expect(review.statements.map(({ line, table, verdict }) => [line, table, verdict])).toEqual([
      [2, null, 'safe'],
      [3, 'shop.orders', 'safe'],
      [4, 'stock.items', 'safe'],
      [5, null, 'safe'],
      [5, null, 'safe'],
      [6, 'stock.items', 'safe'],
      [7, 'shop.orders', 'upgrade'],
    ]);
    expect(review.tables[0].after.slice(4)).toMatchObject([{ name: 'note', comment: 'é; b' }]);
    expect(review.tables[1].after[2]).toMatchObject({ name: 'code', comment: 'new' });
    expect(review.findings.map(({ line, rule }) => [line, rule])).toEqual([
      [4, 'breaking-change'],
      [7, 'protocol-upgrade'],
    ]);
    expect(review).toMatchObject({ passed: false, canApply: true });
  }
  expect(fingerprint(lake.path)).toEqual(before);
});

test('a statement that cannot be judged or made leaves no table with a plan', async () => {
  const lake = await migrating({ 'shop/orders': 'delta', items: 'iceberg' });
  for (const [rest, line, rule] of [
    ['UPDATE shop.orders SET a = :b', 2, 'unsupported-statement'],
    ['SET spark.sql.caseSensitive = true', 2, 'unsupported-statement'],
    ['ALTER VIEW v RENAME TO w', 2, 'unsupported-statement'],
    ["ALTER TABLE shop.orders ALTER COLUMN a COMMENT '${who}'", 2, 'unsupported-statement'],
    ['-- migrate:down\nALTER TABLE items DROP COLUMN c', 3, 'unsupported-statement'],
    ['ALTER TABLE orders ADD COLUMN c int\nALTER TABLE orders ADD COLUMN d int', 3, 'syntax-error'],
    ["ALTER TABLE orders ALTER COLUMN a COMMENT 'caf\ufffd'", 2, 'syntax-error'],
    ['# a note', 2, 'syntax-error'],
    ['USE staging; ALTER TABLE orders ADD COLUMN c int', 2, 'unknown-table'],
    [
      'ALTER TABLE dev.shop.orders DROP COLUMN a;\nALTER TABLE prod.shop.orders DROP COLUMN b',
      3,
      'unknown-table',
    ],
    [
      'ALTER TABLE orders DROP COLUMN a;\nALTER TABLE orders RENAME COLUMN a TO c',
      3,
      'refused-edit',
    ],
    ['ALTER TABLE orders ALTER COLUMN id TYPE string', 2, 'needs-rewrite'],
  ]) {
    const { review, steps } = await lake.plan(`ALTER TABLE items ADD COLUMN c int;\n${rest}`);
    expect(blocksIn(review), rest).toEqual([[line, rule]]);
    expect([steps, review.passed, review.canApply]).toEqual([[], false, false]);
  }
});

test('rows are shown only when asked for', async () => {
  const lake = await migrating({ orders: 'delta' });
  await lake.tables[0].write({ rows: [{ id: 2, region: 'us', a: 'private' }] });
  const script = 'ALTER TABLE orders ADD CONSTRAINT short CHECK (length(a) < 2)';
  const plan = await lake.plan(script);
  expect(plan.review.statements[0].edits[0].evidence.failing).toBe(1);
  expect(JSON.stringify(plan)).not.toContain('private');
  expect(JSON.stringify(await lake.review(script, { showValues: true }))).toContain('private');
});

test("one table takes whole statements, but not another table's", async () => {
  const [orders] = (await migrating({ 'shop/orders': 'delta' })).tables;
  const parse = (text) => orders.call('schema.parse', { clauses: [text] });
  const path = `delta.\`${orders.address.table}\``;
  expect(
    await parse(`alter table SHOP.orders DROP COLUMN a; ALTER TABLE ${path} DROP COLUMN b;`),
  ).toEqual([
    { op: 'drop', column: ['a'] },
    { op: 'drop', column: ['b'] },
  ]);
  for (const name of ['shop.people', 'staging.orders', 'delta.`/other/orders`'])
    await expect(parse(`ALTER TABLE ${name} DROP COLUMN a`)).rejects.toThrow(`names ${name},`);
});

const ADD = (name: string) => `ALTER TABLE t ADD COLUMN ${name} int`;
const cells = (...texts: string[]) => texts.join('\n-- COMMAND ----------\n');

test('cells and changesets end statements, and a SQL cell is read', async () => {
  const { review } = await migrating({ t: 'delta' });
  const lines = async (text: string) =>
    (await review(text)).statements.map(({ line, edits }) => [line, edits[0]?.clause]);
  const notebook = cells(ADD('c'), "-- MAGIC %md it's", `-- MAGIC %sql\n-- MAGIC ${ADD('d')}`);
  expect(await lines(notebook)).toEqual([
    [1, 'ADD COLUMN c int'],
    [6, 'ADD COLUMN d int'],
  ]);
  const changelog = `--changeset al:1\n${ADD('c')}\n--rollback x\n--changeset al:2 labels:y\n${ADD('d')}`;
  expect((await lines(changelog)).map(([line]) => line)).toEqual([2, 5]);
});

test.each([
  ['-- COMMAND ----------\n-- MAGIC %python\n-- MAGIC spark.sql("DROP TABLE t")', 3],
  [`-- //@UNDO\n${ADD('d')}`, 3],
  [`-- !Downs\n${ADD('d')}`, 3],
  [`-- Down Migration\n${ADD('d')}`, 3],
  [`--changeset al:2 ignore:true\n${ADD('d')};\n--changeset al:3\n${ADD('e')}`, 3],
  [`--precondition-sql-check expectedResult:0 SELECT 1\n${ADD('d')}`, 3],
  ["ALTER TABLE t SET TBLPROPERTIES ('lakewright.migration.0002' = '')", 2],
])('what cannot be taken as written blocks the migration: %j', async (text, line) => {
  const { review } = await migrating({ t: 'delta' });
  expect(blocksIn(await review(`${ADD('c')};\n${text}`))).toEqual([
    [line, 'unsupported-statement'],
  ]);
});
