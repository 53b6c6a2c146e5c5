import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PolicyJudge } from '../../../src-main/engine/operations/migration/policy-findings';
import { readPolicy } from '../../../src-main/engine/operations/policy/read';
import { tempFolder } from '../../support/lake';
import { migrating } from '../../support/migrating';

const read = (text: string) => readPolicy(new TextEncoder().encode(text), 'p.yaml');

function saved(folder: string, name: string, text: string): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

async function governed(format: string) {
  const lake = await migrating({ 'shop/orders': format });
  const under = (policy: string, ...clauses: string[]) =>
    lake.plan(clauses.map((clause) => `ALTER TABLE shop.orders ${clause};`).join('\n'), {
      policy: saved(tempFolder(), 'policy.yaml', policy),
    });
  /** The rules that stop the migration. */
  const stops = async (policy: string, ...clauses: string[]) => {
    const { review, steps } = await under(policy, ...clauses);
    const rules = review.findings.filter(({ blocks }) => blocks).map(({ rule }) => rule);
    expect([review.passed, steps.length]).toEqual(rules.length > 0 ? [false, 0] : [true, 1]);
    return rules;
  };
  return { ...lake, under, stops };
}

const engines = (readers: string, writers = 'delta-spark 4.0') =>
  `compatibility: none\ntables:\n  shop.*:\n    readers: [${readers}]\n    writers: [${writers}]\n`;
const [RENAME, WIDEN] = ['RENAME COLUMN a TO c', 'ALTER COLUMN id TYPE bigint'];
const [LOCKED, UNKNOWN] = ['engine-locked-out', 'engine-support-unknown'];

describe('the file', () => {
  test('keeps a version as it is written, in either form', async () => {
    const { tables } = await read(`tables:
  "*":
    readers: &old
      - engine: delta-spark
        version: 3.10
      - Databricks 15.4 LTS
      - snowflake
    writers: *old`);
    const versions = ['3.10', '15.4', null];
    expect(tables[0].engines.map(({ version }) => version)).toEqual([...versions, ...versions]);
  });

  test.each([
    ['compatibility: full\nwavers: []', /line 2: There is no key "wavers"/, /mean waivers/],
    ['\ncompatibility: backwards', /line 2: There is no compatibility/, /mean backward\?/],
    ['tables:\n  t:\n    reader: [trino 440]', /line 3: There is no key/, /mean readers/],
    ['tables:\n  t:\n    readers:\n    - trino 440\n    - trio 440', /line 5/, /mean trino/],
    ['tables:\n  t:\n    readers: [spark 3.5]', /no engine "spark"/, /delta-spark/],
    ['tables:\n  t:\n    readers: [trino]', /line 3: trino has no version/, /oldest/],
    ['tables:\n  t:\n    readers: trino 440, delta-rs 1.0', /is not a version/, /one engine/],
    ['tables:\n  - t', /line 1: "tables" must hold keys/, /For example/],
    ['tables:\n  *.t:\n    readers: []', /alias|YAML/, /straight quotes/],
    ['tables:\n  “t”: {}', /line 2: .* quotation mark/, /straight quotes/],
    ['waivers:\n- reason: x\n  rule: column-drop', /line 3/, /mean column-dropped/],
    ['waivers:\n- reason: x\n  rule: refused-edit', /no waivable rule/, /choices/],
    ['waivers:\n- rule: column-dropped\n  reason:', /line 2: .* has no reason/, /say why/],
    ['waivers:\n- rule: column-dropped\n  reason: x\n  table:', /line 4: .* no value/, /^$/],
    ['# Nothing yet', /sets nothing/, /compatibility/],
    ['tables: {}\ntables: {}', /line 2: duplicate key/, /indent/],
  ])('refuses %j', async (text, message, hint) => {
    const { data } = await read(text).catch((error) => error);
    expect([data.message, data.hint ?? '']).toEqual(
      [message, hint].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('is the nearest one above the migration, within its repository', async () => {
    const { path, service } = await migrating({ orders: 'iceberg' });
    const top = tempFolder();
    const script = { kind: 'path', path: saved(top, 'repo/db/sql/1.sql', '-- nothing') } as const;
    const found = async (policy?) =>
      (await service.call('migration.review', { path, script, policy })).policy;
    const outer = saved(top, 'lakewright.yaml', 'tables: {}');
    expect(await found()).toBe(outer);
    saved(top, 'repo/.git', '');
    expect(await found()).toBeNull();
    const inner = saved(top, 'repo/db/lakewright.yml', 'tables: {}');
    expect([await found(), await found(outer)]).toEqual([inner, outer]);
    await expect(found(join(top, 'none.yaml'))).rejects.toThrow(/no policy file/);
    saved(top, 'repo/db/lakewright.yaml', 'tables: {}');
    await expect(found()).rejects.toThrow(/Both/);
  });
});

test('an upgrade fails for each engine that lacks it, or may lack it', async () => {
  const { stops, under } = await governed('delta');
  expect(await stops(engines('trino 440, pyiceberg 0.9'), RENAME)).toEqual([]);
  expect(await stops(engines('delta-spark 1.1'), RENAME)).toEqual([LOCKED]);
  expect(await stops(engines('delta-spark 1.10'), RENAME)).toEqual([]);
  expect(await stops(engines('delta-rs 1.7'), RENAME)).toEqual(['engine-partly-locked-out']);
  expect(await stops(engines('trino 400, snowflake'), RENAME)).toEqual([UNKNOWN, UNKNOWN]);
  expect(await stops(engines('delta-rs 1.7'), WIDEN)).toEqual([LOCKED]);
  expect(await stops(engines('delta-rs 9.0'), WIDEN)).toEqual([UNKNOWN]);

  const vectors = "SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')";
  const { review } = await under(engines('trino 440', 'trino 440'), 'ADD COLUMN n int', vectors);
  expect(review.findings).toMatchObject([
    {
      line: 2,
      message: expect.stringMatching(/^Trino 440 cannot write .* deletion vectors.* for 454/),
      hint: expect.stringContaining('454 or later'),
    },
  ]);
  const check = 'ADD CONSTRAINT c CHECK (id > 0)';
  expect(await stops(engines('delta-spark 0.7'), check)).toEqual([]);
  expect(await stops(engines('', 'delta-spark 0.7'), check)).toEqual([LOCKED]);
  // Nobody has said who reads the table.
  expect(await stops('tables: { orders: { writers: delta-spark 4.0 } }', WIDEN)).toEqual([
    'protocol-upgrade',
  ]);
});

test('an Iceberg type can lock an engine out, with no upgrade', async () => {
  const { stops } = await governed('iceberg');
  const policy = engines('pyiceberg 0.12, iceberg-spark4 1.12');
  expect(await stops(policy, 'ADD COLUMN t time')).toEqual([LOCKED]);
  expect(await stops(policy, 'ADD COLUMN t date')).toEqual([]);
});

test('what was so already is a warning, as is a pattern that names nothing', async () => {
  const { migrate, under } = await governed('delta');
  await migrate(`ALTER TABLE orders ${WIDEN}`, { name: 'earlier.sql' });
  const { review } = await under(`${engines('delta-rs 1.7')}  shp.*: {}`, 'ADD COLUMN n int');
  expect([review.passed, ...review.findings.map(({ rule }) => rule)]).toEqual([
    true,
    'engine-already-locked-out',
    'unmatched-pattern',
  ]);
});

test('backward protects writers, and forward protects readers', async () => {
  const { stops, migrate } = await governed('iceberg');
  await migrate('ALTER TABLE orders ALTER COLUMN b SET NOT NULL', { name: 'earlier.sql' });
  const clauses = ['ALTER COLUMN a SET NOT NULL', 'ALTER COLUMN b DROP NOT NULL', 'DROP COLUMN id'];
  const stopped = async (policy: string) => {
    const counts = [];
    for (const clause of clauses) counts.push((await stops(policy, clause)).length);
    return counts;
  };
  expect(await stopped('compatibility: backward')).toEqual([1, 0, 1]);
  expect(await stopped('compatibility: forward')).toEqual([0, 1, 1]);
  expect(await stopped('tables: {}')).toEqual([1, 1, 1]);
  const last = 'tables: { "*": { compatibility: full }, shop/orders: { compatibility: none } }';
  expect(await stopped(last)).toEqual([0, 0, 0]);
});

test('a waiver lifts its own rule, within its scope, and never a refusal', async () => {
  const { stops, under } = await governed('iceberg');
  const waiver = (scope: string) => `waivers: [{ rule: column-renamed, reason: Agreed, ${scope} }]`;
  for (const scope of ['', 'table: shop.*, column: a', 'column: C', 'migration: one.*'])
    expect(await stops(waiver(scope), RENAME)).toEqual([]);
  for (const scope of ['table: stock', 'column: b', 'migration: two.sql', 'engine: trino'])
    expect(await stops(waiver(scope), RENAME)).toEqual(['column-renamed']);
  expect(await stops(waiver(''), RENAME, 'DROP COLUMN b')).toEqual(['column-dropped']);
  expect(await stops(waiver(''), 'RENAME COLUMN a TO b')).toEqual(['refused-edit']);
  expect((await under(waiver(''), RENAME)).review.findings).toMatchObject([
    { rule: 'column-renamed', line: 1, waiver: { reason: 'Agreed' } },
  ]);
});

test('queries are waived one by one', async () => {
  const policy = await read('waivers: [{ rule: broken-query, query: old/*, reason: Retired }]');
  const query = (file) => ({ file, verdict: 'breaks', problems: [{ verdict: 'breaks' }] });
  const report = { queries: ['old/a.sql', 'b.sql', 'old/c.sql'].map(query) } as never;
  expect(new PolicyJudge(policy, 'one.sql', new Map()).queryFindings(report)).toMatchObject([
    { queries: [0, 2], blocks: false, waiver: { reason: 'Retired' } },
    { queries: [1], blocks: true, waiver: null },
  ]);
});

test('protocol versions that only Spark would act on do not pass', async () => {
  const { stops } = await governed('delta');
  const versions = "SET TBLPROPERTIES ('delta.minReaderVersion' = 2, 'delta.minWriterVersion' = 5)";
  expect(await stops(engines('delta-rs 0.10'), versions)).toContain('protocol-upgrade');
  expect(await stops(engines('delta-spark 4.0'), versions, RENAME)).toEqual([]);
});
