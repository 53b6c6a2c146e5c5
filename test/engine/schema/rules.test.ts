import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { differenceValues } from '../../../src-main/contract/schema';
import { clauseOf } from '../../../src-main/contract/schema-edits';
import { altering, evolving, expectRefusals, sparkClauses } from '../../support/evolving';
import { tableAt } from '../../support/lake';

const DDL = `id int NOT NULL, kind string NOT NULL, code string, n float, ok boolean,
  seen timestamp, s struct<c: string>, tags array<string>`;
const ROWS = [
  { id: 1, kind: 'a', code: 'ab', s: { c: 'x' }, tags: ['é', 'long'] },
  { id: 2, kind: 'a', code: '🙂🙂🙂', s: null, tags: null },
];

async function sample(format, options = {}) {
  const table = await evolving(format, DDL, options);
  for (const row of ROWS) await table.append([row]);
  return table;
}

/** An empty table, as if another engine had upgraded it. */
async function version3() {
  const { path } = await evolving('iceberg', DDL);
  const folder = join(path, 'metadata');
  const file = join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.metadata.json')),
  );
  const metadata = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...metadata, 'format-version': 3, 'next-row-id': 0 }));
  return altering(tableAt({ table: path }));
}

const definitionOf = async (table) => {
  const { rules, columns } = await table.check();
  return { rules, columns };
};

async function expectNoChange(table, clauses) {
  const { edits } = await table.check(...clauses);
  expect(edits.filter(({ changes, verdict }) => changes || verdict !== 'safe')).toEqual([]);
}

describe('Delta', () => {
  test('refuses defaults, lengths and clustering that do not fit, and what the format lacks', async () => {
    await expectRefusals(await sample('delta'), [
      ['ADD COLUMN x int DEFAULT 1', /cannot add a column with a default/],
      ["ALTER COLUMN s.c SET DEFAULT 'x'", /only for top-level columns/],
      ["ALTER COLUMN id SET DEFAULT 'x'", /not a value of type int/],
      ['ALTER COLUMN id SET DEFAULT 1.5', /would round it/],
      [
        ['ADD COLUMN d decimal(6,2)', "ALTER d SET DEFAULT '1.5'", "ALTER d SET DEFAULT '1.555'"],
        /would round it/,
      ],
      ['ALTER COLUMN id SET DEFAULT 1 / 0', /not a plain value/],
      ['ALTER COLUMN id SET DEFAULT CAST(1 AS bigint)', /it is bigint, not int/],
      ["ALTER COLUMN ok SET DEFAULT 'true'", /it is string, not boolean/],
      ['ALTER COLUMN n SET DEFAULT CAST(NULL AS string)', /it is string, not float/],
      ['ALTER COLUMN id SET DEFAULT NULL', /NOT NULL/],
      ['ALTER COLUMN id SET DEFAULT now()', /gives a timestamp/],
      [["ALTER code SET DEFAULT 'four'", 'ALTER code TYPE varchar(3)'], /longer than varchar\(3\)/],
      ['ALTER COLUMN code TYPE varchar(2)', /more than 2 characters in 1 row/],
      ['ALTER COLUMN code TYPE char(3)', /exactly 3 characters in 1 row/],
      ['ALTER COLUMN tags.element TYPE varchar(3)', /more than 3 characters in 1 row/],
      ['ALTER COLUMN id TYPE varchar(3)', /only a plain string/],
      ['CLUSTER BY (ok)', /which is boolean/],
      ['CLUSTER BY (id, ID)', /named twice/],
      ['CLUSTER BY (id, kind, code, n, seen)', /at most 4/],
      [['CLUSTER BY (code)', 'DROP COLUMN code'], /the clustering uses it/],
      [
        ['CLUSTER BY (code)', "SET TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = 1)"],
        /needs statistics for code/,
      ],
      ['WRITE ORDERED BY id', /no sort order/],
      ['DROP IDENTIFIER FIELDS id', /no identifier fields/],
    ]);
    await expectRefusals(await sample('delta', { partitioning: ['kind'] }), [
      ['CLUSTER BY (id)', /partitioned or clustered/],
    ]);
  });

  test('our writer obeys a new default and length, and each edit can be run twice and undone', async () => {
    const table = await sample('delta');
    const upgrading = [
      "SET TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')",
      "ALTER COLUMN code SET DEFAULT 'no'",
      'CLUSTER BY (id)',
    ];
    expect((await table.check(...upgrading)).upgrades.map(({ feature }) => feature)).toEqual([
      'allowColumnDefaults',
      'clustering',
      'domainMetadata',
    ]);
    await table.alter(...upgrading);
    const before = await definitionOf(table);
    const clauses = [
      'ALTER code TYPE varchar(3), s.c TYPE char(1), code DROP DEFAULT',
      'CLUSTER BY (kind)',
    ];
    const { differences } = await table.check(...clauses);
    expect(differences.map(({ column, kind, writers }) => `${column} ${kind} ${writers}`)).toEqual([
      'code length breaking',
      'code default breaking',
      's.c length breaking',
      'Clustering clustering compatible',
    ]);
    expect(differenceValues(differences[1])).toBe("'no' → none");
    const { undo } = await table.alter(...clauses);
    const { columns } = await table.call('table.info');
    expect(columns[2]).toMatchObject({ type: 'string', declaredType: 'varchar(3)' });
    expect(columns[6].children[0].declaredType).toBe('char(1)');
    await expectNoChange(table, clauses);
    await expect(table.append([{ id: 3, kind: 'b', code: 'four' }])).rejects.toThrow(/more than 3/);
    await expect(table.append([{ id: 3, kind: 'b', s: { c: 'xy' } }])).rejects.toThrow(
      /more than 1/,
    );
    await table.apply(undo);
    expect(await definitionOf(table)).toEqual(before);
    await table.apply({ kind: 'update', set: ['code = DEFAULT'], where: 'id = 1' });
    expect((await table.rows())[0].code).toBe('no');
  });

  test('clustering needs statistics in each file that holds the column', async () => {
    const indexed = 'delta.dataSkippingNumIndexedCols';
    const table = await sample('delta', { properties: { [indexed]: '1' } });
    await table.alter('ADD COLUMN later int');
    const { undo } = await table.alter(`UNSET TBLPROPERTIES ('${indexed}')`);
    await expectRefusals(table, [['CLUSTER BY (id, s.c)', /s\.c, and 2 live files have none/]]);
    expect((await table.judge('CLUSTER BY (id, later)')).verdict).toBe('upgrade');
    await table.apply({ kind: 'optimize', sortBy: ['id'] });
    await table.alter('CLUSTER BY (id, s.c)');
    await expect(table.apply(undo)).rejects.toThrow(/needs the statistics/);
    await table.alter('RENAME COLUMN s.c TO d');
    expect((await table.check()).rules.clustering).toEqual([['id'], ['s', 'd']]);
  });

  test('the Spark SQL leaves out a length inside a column, and spells a feature as Spark does', async () => {
    const table = await sample('delta', { properties: { 'delta.checkpointPolicy': 'v2' } });
    await table.alter('ALTER s.c TYPE char(1), code TYPE varchar(3)');
    expect(
      await sparkClauses(
        table,
        'ALTER s.c TYPE varchar(2), code TYPE string',
        'DROP FEATURE V2CHECKPOINT',
      ),
    ).toEqual(['ALTER COLUMN code TYPE string', 'DROP FEATURE v2Checkpoint']);
  });

  test('a length is proved on the rows that are there when it is committed', async () => {
    const table = await sample('delta');
    const plan = await table.planAlter('ALTER COLUMN code TYPE varchar(3)');
    await table.append([{ id: 3, kind: 'b', code: 'four' }]);
    expect(await table.call('plan.apply', { plan })).toMatchObject({ outcome: 'conflicted' });
  });

  test("a check that fails on a row keeps the row's value out of its reason", async () => {
    const judged = await (
      await sample('delta')
    ).judge('ADD CONSTRAINT c CHECK (CAST(code AS int) > 0)');
    expect(judged).toMatchObject({
      verdict: 'refused',
      reason: expect.not.stringMatching(/'ab'|🙂/),
    });
    expect(judged.evidence.samples.rows[0][0]).toMatch(/ab|🙂/);
  });
});

describe('Iceberg', () => {
  test('refuses keys and orders that do not fit, and what the format lacks', async () => {
    const table = await sample('iceberg');
    await expectRefusals(table, [
      ["ALTER COLUMN code SET DEFAULT 'x'", /from format version 3/],
      ['ALTER COLUMN code TYPE varchar(9)', /no char or varchar/],
      ['CLUSTER BY NONE', /no clustering/],
      ['DROP FEATURE deletionVectors', /no features to drop/],
      ['WRITE ORDERED BY day(id)', /cannot be sorted by day\(id\)/],
      ['WRITE ORDERED BY tags', /cannot be sorted/],
      [['WRITE ORDERED BY code', 'DROP COLUMN code'], /used by the sort order/],
      ['SET IDENTIFIER FIELDS code', /code is nullable/],
      ['SET IDENTIFIER FIELDS s.c', /s is nullable/],
      ['SET IDENTIFIER FIELDS n', /it is float/],
      ['SET IDENTIFIER FIELDS kind', /2 rows share their kind/],
      [['SET IDENTIFIER FIELDS kind, id', 'DROP IDENTIFIER FIELDS id'], /2 rows share/],
      [['SET IDENTIFIER FIELDS id', 'ALTER COLUMN id DROP NOT NULL'], /identifier fields/],
    ]);
    expect(await table.judge('ADD COLUMN x varchar(9)')).toMatchObject({
      verdict: 'safe',
      notes: [{ code: 'length-ignored' }],
    });
  });

  test('the Spark SQL has only the keys that Spark can set and drop', async () => {
    const table = await sample('iceberg');
    await table.alter('SET IDENTIFIER FIELDS id, kind');
    expect(
      await sparkClauses(
        table,
        'DROP IDENTIFIER FIELDS kind, ok',
        'ALTER code SET NOT NULL',
        'SET IDENTIFIER FIELDS code',
      ),
    ).toEqual(['DROP IDENTIFIER FIELDS kind']);
  });

  test('a key must be unique in each branch, not across them', async () => {
    const table = await sample('iceberg');
    await table.apply({ kind: 'create-ref', name: 'audit', refKind: 'branch' });
    await table.apply({ kind: 'update', set: ["code = 'new'"], where: 'id = 1' });
    expect((await table.judge('SET IDENTIFIER FIELDS id')).verdict).toBe('safe');
    await table.apply({ kind: 'delete', where: 'id = 2' });
    expect((await table.judge('SET IDENTIFIER FIELDS kind')).reason).toMatch(/2 rows share/);
  });

  test('each edit can be run twice, and undone by its printed clauses', async () => {
    const table = await version3();
    await table.alter(
      'WRITE LOCALLY ORDERED BY code DESC',
      'SET IDENTIFIER FIELDS kind',
      'ALTER n SET DEFAULT 1e-7',
    );
    const before = await definitionOf(table);
    const clauses = [
      'ADD COLUMN IF NOT EXISTS x int NOT NULL DEFAULT 7',
      'WRITE ORDERED BY x',
      'SET IDENTIFIER FIELDS x, id',
      'DROP COLUMN IF EXISTS code',
      "ALTER n DROP DEFAULT, seen SET DEFAULT '2026-03-01 10:00:00+01:00'",
    ];
    const { undo } = await table.alter(...clauses);
    await expectNoChange(table, clauses);
    await table.alter(...undo.edits.map(clauseOf));
    expect(await definitionOf(table)).toEqual(before);
    expect((await table.judge("ALTER seen SET DEFAULT '2026-03-01 10:00:00'")).reason).toMatch(
      /time zone/,
    );
    expect((await table.judge('ALTER seen SET DEFAULT now()')).reason).toMatch(/one fixed value/);
  });

  test('a drafted order follows a renamed column, and collides with another order', async () => {
    const table = await sample('iceberg');
    const edits = (await table.check('WRITE ORDERED BY code')).edits.map(({ edit }) => edit);
    const merged = async () => (await table.call('schema.check', { edits })).edits[0];
    await table.alter('RENAME COLUMN code TO label', 'ADD COLUMN code int');
    expect(await merged()).toMatchObject({ verdict: 'safe', clause: 'WRITE ORDERED BY label' });
    await table.alter('WRITE ORDERED BY id DESC');
    expect((await merged()).collision).toMatchObject({ theirs: 'id DESC', ours: 'label' });
  });
});
