import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isComplete, unaskedDrops } from '../../../src-main/contract/desired-schemas';
import { migrationScript } from '../../../src-main/contract/desired-script';
import { parseDdl } from '../../../src-main/engine/expression';
import { childrenOf } from '../../../src-main/engine/model/schema';
import { evolving } from '../../support/evolving';
import { tempFolder } from '../../support/lake';
import { migrating } from '../../support/migrating';

const answersOf = (answers) => Object.entries(answers).map(([column, to]) => ({ column, to }));
const clausesOf = ({ edits }) => edits.map(({ clause }) => clause);
const against = (table, text, answers = {}) =>
  table.call('schema.compare', { source: { kind: 'text', text }, answers: answersOf(answers) });

async function proposing(formats) {
  const lake = await migrating(formats);
  const propose = (ddl: string, answers = {}) => {
    const file = join(tempFolder(), 'schema.sql');
    writeFileSync(file, ddl);
    const input = { path: lake.path, file, answers: answersOf(answers) as never };
    return lake.service.call('desired.propose', input);
  };
  return { ...lake, propose };
}

describe.each(['delta', 'iceberg'])('%s', (format) => {
  test('a possible rename is asked about, and keeps the values', async () => {
    const { propose, migrate, tables } = await proposing({ 'shop/orders': format });
    const ddl =
      'create table shop.orders (id int, region string, n int, first string)' +
      (format === 'iceberg' ? ' partitioned by (region)' : '');
    const asked = await propose(ddl);
    expect(migrationScript(asked)).toBeNull();
    expect(asked[0]).toMatchObject({
      edits: [],
      questions: ['a', 'b'].map((column) => ({
        column,
        candidates: [{ name: 'first' }, { name: 'n' }],
      })),
    });
    expect(migrationScript(await propose(ddl, { b: 'first' }))).toBeNull();
    await migrate(migrationScript(await propose(ddl, { 'shop.orders.b': 'first', a: null })));
    expect(await tables[0].rows()).toEqual([{ id: 1, region: 'eu', n: null, first: 'B' }]);
    expect(migrationScript(await propose(ddl))).toBe('-- shop.orders needs no edit.\n');
  });

  test('the edits reach any order, nesting and types', async () => {
    const leaves = (names: string[]) =>
      fc
        .shuffledSubarray(names, { minLength: 1 })
        .chain((chosen) =>
          fc.tuple(
            ...chosen.map((name) =>
              fc
                .constantFrom('int', 'bigint', "int COMMENT 'it''s'", 'int NOT NULL')
                .map((type) => `${name} ${type}`),
            ),
          ),
        );
    const inner = leaves(['x', 'y', '`z z`']).map((fields) => `struct<${fields.join()}>`);
    const schemas = fc
      .tuple(leaves(['a', 'b', 'c', 'd', 'e']), inner, inner)
      .map(([top, s, l]) => [`s ${s}`, ...top, `l array<${l.replaceAll(' NOT NULL', '')}>`])
      .chain((all) => fc.shuffledSubarray(all, { minLength: all.length }));
    for (const columns of fc.sample(schemas, { seed: 1, numRuns: 6 })) {
      const start = 'a int, b int, c int, s struct<x: int, y: int>, l array<struct<y: int>>';
      const [table, ddl] = [await evolving(format, start), `CREATE TABLE t (${columns.join()})`];
      const { questions } = (await against(table, ddl)).proposal;
      const free = new Map();
      const answers = questions.map(({ column, candidates }) => {
        const parent = column.replace(/[^.]*$/, '');
        if (!free.has(parent)) free.set(parent, [...candidates]);
        return [column, free.get(parent).pop()?.name ?? null];
      });
      const { proposal } = await against(table, ddl, Object.fromEntries(answers));
      await table.alter(...clausesOf(proposal));
      expect(await against(table, ddl), ddl).toMatchObject({
        differences: [],
        proposal: { edits: [] },
      });
    }
  });
});

test('a file may hold several tables, with USE and later statements', async () => {
  const { propose } = await proposing({ 'shop/orders': 'delta', 'shop/stock': 'iceberg' });
  const columns = 'id int, region string, a string';
  const ddl = `USE shop;\r\nCREATE TABLE IF NOT EXISTS \`orders\` (${columns}) COMMENT 'All';\r
    CREATE OR REPLACE TABLE stock (${columns}, b string) PARTITIONED BY (region, bucket(4, id))
      TBLPROPERTIES ('key.secret' = '*********(redacted)');
    ALTER TABLE shop.orders ADD CONSTRAINT c CHECK (id > 0);
    CREATE TABLE later (id int)`;
  const proposals = await propose(ddl);
  expect(proposals.map(clausesOf)).toEqual([
    ['ADD CONSTRAINT c CHECK (id > 0)', "SET TBLPROPERTIES ('comment' = 'All')", 'DROP COLUMN b'],
    ['ADD PARTITION FIELD bucket(4, id)'],
    [],
  ]);
  expect(proposals.map(isComplete)).toEqual([true, true, false]);
  expect(migrationScript(proposals)).toMatch(/not compared: .*redacted[^]*later, not reached/);
});

test('an answer or a file that does not fit is refused', async () => {
  const { propose } = await proposing({ one: 'iceberg', two: 'iceberg' });
  const create = (name) => `CREATE TABLE ${name} (id int, region string, c string);`;
  const both = create('one') + create('two');
  for (const [ddl, answers, message] of [
    [both, { a: 'c' }, /a is missing from one and two/],
    [both, { 'one.id': null }, /not a column that the file leaves out/],
    [both, { 'one.a': 'region' }, /not a new column/],
    [both, { 'one.a': 'c', 'one.b': 'c' }, /Both a and b/],
    [create('one'), { 'one.a': 'c', a: null }, /two answers/],
    [create('one') + create('ONE'), {}, /creates one twice/],
    [both.replace(';', '\n'), {}, /Line 2: Expected a semicolon/],
    ['\r\nCREATE TABLE one AS SELECT f(a)', {}, /Line 2: The columns of one are not stated/],
    ['id int', {}, /names no table/],
  ] as const)
    await expect(propose(ddl, answers)).rejects.toThrow(message);
});

test('for one table, its own statement is picked, and the edits bear its own name', async () => {
  const { tables } = await proposing({ 'shop/orders': 'delta' });
  const create = (name, more) =>
    `CREATE TABLE ${name} (id int, region string, a string, b string, ${more} int);`;
  for (const ddl of [
    create('other', 'x') + create('shop.orders', 'y'),
    create('staging.orders', 'y'),
  ]) {
    const { proposal } = await against(tables[0], ddl);
    expect(migrationScript([proposal])).toBe('ALTER TABLE shop.orders ADD COLUMN y int;\n');
  }
});

test('what no edit can do is said, and not half done', async () => {
  const table = await evolving('delta', 'id bigint, day date');
  const { proposal } = await against(
    table,
    `CREATE TABLE t (id int, day date, y int GENERATED ALWAYS AS (year(day))) PARTITIONED BY (day)
     TBLPROPERTIES ('delta.feature.rowTracking' = 'supported')`,
  );
  expect(proposal.edits).toMatchObject([
    { clause: 'ALTER COLUMN id TYPE int', objection: expect.stringMatching(/Rewrite/) },
  ]);
  expect(proposal.unreachable).toEqual(
    [/^y is generated/, /partitioning/, /rowTracking/].map((text) => expect.stringMatching(text)),
  );
});

test('what Spark SQL cannot write is no difference', async () => {
  const schema = parseDdl('u uuid, f fixed(4), l array<int>, v string');
  childrenOf(schema[2].type)[0].nullable = false;
  const table = await evolving('iceberg', 'id int', { schema } as never);
  expect(await against(table, 'u string, f binary, l array<int>, v varchar(3)')).toMatchObject({
    differences: [],
    proposal: { edits: [] },
  });
});

test('a drop that nobody was asked about is plain', async () => {
  const { propose } = await proposing({ t: 'iceberg' });
  const proposals = await propose('create table t (id int, region string, a string)');
  expect(proposals.flatMap(unaskedDrops)).toEqual(['b']);
  expect(migrationScript(proposals)).toContain('values go with it.\nALTER TABLE t DROP COLUMN b;');
});

test('records of migrations are no part of a schema', async () => {
  const { migrate, tables } = await proposing({ t: 'delta', copy: 'delta' });
  await migrate('ALTER TABLE t ADD COLUMN c int');
  await tables[1].alter('ADD COLUMN c int');
  const source = { kind: 'table', address: (await tables[0].call('table.info')).address };
  expect((await tables[1].call('schema.compare', { source })).differences).toEqual([]);
  const { proposal } = await against(
    tables[1],
    "create table copy (id int, region string, a string, b string, c int) tblproperties ('lakewright.migration.0001' = '{}')",
  );
  expect(proposal.edits).toEqual([]);
});
