import { expect, test } from 'vitest';
import { checkFiles, lakeOf } from '../../support/consumers';

const ORDERS =
  'id bigint, qty int, note string, code string, address struct<city: string, zip: string>';
const lake = lakeOf({
  'shop.orders': [
    ORDERS,
    "id bigint, qty bigint, remark string COMMENT 'note', address struct<city: string>, region string",
  ],
  'shop.regions': ['region string, country string'],
  'shop.pairs': ['a int, b int', "b int COMMENT 'a', a int COMMENT 'b'"],
  'shop.moved': ['a int, b int', 'b int, a int'],
  'shop.nested': ['s struct<x: int>', "s struct<x: int COMMENT 'new'>"],
  'shop.days': ['id int, day date', 'id int, day timestamp_ntz'],
});

async function check(sql: string, tables = lake) {
  const [query] = await checkFiles({ 'query.sql': sql }, tables);
  return query!;
}

/** The verdict, and the text that each of its problems marks. */
async function marked(sql: string, tables = lake) {
  const { verdict, problems } = await check(sql, tables);
  const marks = problems
    .filter((problem) => problem.verdict === verdict)
    .map(({ text, column, length }) => text.slice(column - 1, column - 1 + length));
  return [verdict, ...marks];
}

test('a break names its place, its column and what to write', async () => {
  expect(await check('-- Notes\nSELECT id,\n\tupper(o.NOTE)\nFROM shop.orders o')).toEqual({
    file: 'query.sql',
    line: 2,
    name: null,
    verdict: 'breaks',
    tables: ['shop.orders'],
    problems: [
      {
        verdict: 'breaks',
        line: 3,
        column: 8,
        length: 6,
        text: '\tupper(o.NOTE)',
        table: 'shop.orders',
        path: ['note'],
        oldType: 'string',
        newType: 'string',
        message: 'There is no column o.NOTE. The migration renames shop.orders.note to remark.',
        nextStep: 'Write remark, and release that with the migration.',
      },
    ],
  });
});

test('a star lists each way in which its result changes', async () => {
  const { problems } = await check('SELECT * FROM shop.orders');
  expect(problems.map(({ path, oldType, newType }) => [path?.join('.'), oldType, newType])).toEqual(
    [
      ['qty', 'int', 'bigint'],
      ['note', 'string', 'string'],
      ['code', 'string', null],
      ['address.zip', 'struct<city: string, zip: string>', 'struct<city: string>'],
      ['region', null, 'string'],
    ],
  );
});

test.each([
  ["SELECT '😀', address.zip, code FROM shop.orders", 'breaks', 'zip', 'code'],
  ['SELECT region FROM shop.orders, shop.regions', 'breaks', 'region'],
  ['SELECT id FROM shop.orders QUALIFY rank() OVER (ORDER BY code) = 1', 'breaks', 'code'],
  ['SELECT code:a.b[0]::int FROM shop.orders', 'breaks', 'code'],
  ['SELECT id FROM shop.orders WHERE code = :code AND id = ?', 'breaks', 'code'],
  ['OPTIMIZE prod.shop.orders ZORDER BY code', 'breaks', 'code'],
  ['OPTIMIZE shop.orders ZORDER BY (id, code)', 'breaks', 'code'],
  ['OPTIMIZE shop.orders; SELECT 1', 'fine'],
  ['DESCRIBE TABLE shop.orders; DESC HISTORY shop.orders; SELECT 1', 'fine'],
  ['DESCRIBE shop.orders code', 'unchecked', 'DESCRIBE'],
  ["SHOW PARTITIONS shop.orders PARTITION (code = 'a')", 'unchecked', 'SHOW'],
  ['DELETE FROM prod.shop.orders WHERE code IS NULL', 'breaks', 'code'],
  ['USE shop; SELECT code FROM orders', 'breaks', 'code'],
  ['SELECT day + 1 FROM shop.days', 'breaks', 'day + 1'],
  ['SELECT id, qty * 2 AS twice FROM shop.orders', 'changes', 'qty * 2 AS twice'],
  ['SELECT max(day) FROM shop.days', 'changes', 'max(day)'],
  ['SELECT sum(qty) FROM shop.orders', 'fine'],
  ['SELECT count(address) FROM shop.orders WHERE address IS NOT NULL', 'fine'],
  ['SELECT NOT qty > 1, qty - id FROM shop.orders', 'fine'],
  ['SELECT id FROM shop.days WHERE day > next_day(now(), "MO") - make_interval(1)', 'fine'],
  ['SELECT _metadata.file_path, hash(id) FROM shop.orders', 'fine'],
])('%s', async (sql, ...expected) => {
  expect(await marked(sql)).toEqual(expected);
});

test.each([
  ['SELECT id FROM shop.orders, shop.pairs WHERE a > 1', 'a'],
  ['INSERT INTO shop.moved VALUES (1, 2)', 'shop.moved'],
  ["SELECT concat_ws('|', *) AS row FROM shop.moved", "concat_ws('|', *)"],
  ['SELECT s FROM shop.nested', 's'],
  ['SELECT count(*) FROM shop.orders GROUP BY address', 'address'],
  ['SELECT count(DISTINCT address) FROM shop.orders', 'count(DISTINCT address)'],
  [
    'SELECT 1 FROM shop.orders a, shop.orders b WHERE a.address = b.address',
    'a.address = b.address',
  ],
  [
    'SELECT sum(id) OVER (PARTITION BY address) FROM shop.orders',
    'sum(id) OVER (PARTITION BY address)',
  ],
  ['SELECT x FROM shop.moved AS m (x, y)', 'x'],
  ['SELECT count(*) FROM (SELECT DISTINCT * EXCEPT (address) FROM shop.orders)', 'SELECT'],
  ['SELECT a FROM (SELECT * FROM shop.moved ORDER BY 1 LIMIT 1)', '1'],
])('a change that keeps the result’s columns is found: %s', async (sql, mark) => {
  expect(await marked(sql)).toEqual(['changes', mark]);
});

test.each([
  ['SELECT hash(qty) FROM shop.orders', 'hash(qty)'],
  ['SELECT my_udf(id) FROM shop.orders', 'my_udf'],
  ['SELECT a FROM crm.leads', 'crm.leads'],
  ['SELECT region FROM crm.leads, shop.orders', 'region', 'crm.leads'],
  ['SELECT code FROM shop.orders VERSION AS OF 3', 'shop.orders'],
  ['SELECT id FROM shop.orders WHERE id IN (1,, 2)', ','],
  ['SELECT id FROM shop.orders\nSELECT code FROM shop.orders', expect.any(String)],
  ['SELECT id FROM shop.orders /* ; SELECT code FROM shop.orders', expect.any(String)],
  ['SELECT id FROM ${schema}.orders', '$'],
  ["SELECT id FROM IDENTIFIER('shop.orders')", "IDENTIFIER('shop.orders')"],
  ['ALTER TABLE shop.orders DROP COLUMN code', 'ALTER'],
  [`SELECT ${'('.repeat(5000)}1${')'.repeat(5000)}`, '('],
])('doubt is never fine: %#', async (sql, ...marks) => {
  expect(await marked(sql)).toEqual(['unchecked', ...marks]);
});

test('a table that is not known hides no certain break', async () => {
  expect(await marked('SELECT l.x, y, o.code, note FROM shop.orders o, crm.leads l')).toEqual([
    'breaks',
    'o.code',
    'note',
  ]);
});

test('a query written for the new schema is told apart from one that is half done', async () => {
  expect((await check('SELECT remark FROM shop.orders')).problems).toMatchObject([
    { verdict: 'already-fails', nextStep: expect.stringContaining('The migration mends this') },
  ]);
  expect(await check('SELECT remark, code FROM shop.orders')).toMatchObject({
    verdict: 'already-fails',
    problems: [{ verdict: 'breaks', path: ['code'] }, { verdict: 'already-fails' }],
  });
});

test('a notebook’s SQL cells are read, and its other code is not called fine', async () => {
  const notebook = ['SELECT 1', '-- MAGIC %md\n-- MAGIC Bob’s code']
    .concat(
      '-- MAGIC %sql\n-- MAGIC SELECT code\n-- MAGIC FROM shop.orders',
      "-- MAGIC %run ./it's",
    )
    .join('\n\n-- COMMAND ----------\n\n');
  expect(await checkFiles({ 'n.sql': notebook.replaceAll('\n', '\r\n') }, lake)).toMatchObject([
    { verdict: 'fine' },
    { verdict: 'breaks', problems: [{ line: 11, column: 17 }] },
    { verdict: 'unchecked', problems: [{ message: 'A %run cell is not SQL.' }] },
  ]);
});
