import { expect, test } from 'vitest';
import { MIGRATION_REPORTS } from '../../../src-main/contract/migration-reports';
import { queryFindings } from '../../../src-main/engine/operations/migration/findings';
import { migrating } from '../../support/migrating';

const PATHS = { migration: 'db/1,a.sql', consumers: 'models' };
const reportsOf = (review) => ({
  markdown: MIGRATION_REPORTS.markdown(review, PATHS),
  github: MIGRATION_REPORTS.github(review, PATHS),
  junit: MIGRATION_REPORTS.junit(review, PATHS),
});

function withQueries(review) {
  const query = (file, verdict, message) => ({
    ...{ file, line: 1, name: null, verdict, tables: ['orders'] },
    problems: message
      ? [{ verdict, line: 3, column: 8, table: 'orders', message, nextStep: null }]
      : [],
  });
  const queries = [
    query('a.sql', 'unchecked', 'It has a macro.'),
    query('b.sql', 'breaks', 'There is no column a.'),
    query('c.sql', 'fine', null),
  ];
  const consumers = { folder: '/repo/models', files: 3, queries } as never;
  return { ...review, consumers, findings: [...review.findings, ...queryFindings(consumers)] };
}

test('each report has every finding at its place', async () => {
  const { review } = await migrating({ orders: 'iceberg' });
  const script = 'ALTER TABLE orders ADD COLUMN n int;\n\nALTER TABLE orders\n  DROP COLUMN a;';
  const { markdown, github, junit } = reportsOf(withQueries(await review(script)));
  expect(github.split('\n')).toEqual([
    '::error file=db/1%2Ca.sql,line=3,title=breaking-change::orders: a (dropped): Queries and writes that name it fail.',
    '::error file=models/b.sql,line=3,col=8,title=broken-query::orders: There is no column a.',
    '::warning file=models/a.sql,line=3,col=8,title=unchecked-query::orders: It has a macro.',
    'The review fails: 2 errors, 1 warning.',
    '',
  ]);
  expect(markdown).toContain('| ❌ Error | `models/b.sql:3:8` | orders: There is no column a. |');
  expect(markdown).toContain('| 1 | `ADD COLUMN n int` | Safe | Existing rows read it as null. |');
  expect(junit).toContain(
    '<testsuites name="Migration review" tests="5" failures="2" errors="0" skipped="1">',
  );
  expect(junit).toContain(
    'DROP COLUMN a" file="db/1,a.sql" line="3"><failure type="breaking-change"',
  );
  expect(junit).toContain('<skipped message="It has a macro."/>');
});

test('a name cannot become markup, a mention, a link or a command', async () => {
  const { review, migrate } = await migrating({ orders: 'iceberg' });
  const name =
    '`x|</failure><img src="y">&\n::stop-commands::z 5%0A @team https://e.test $x$ ``\uffff`';
  await migrate(`ALTER TABLE orders ADD COLUMN ${name} int`, { name: 'earlier.sql' });
  const { markdown, github, junit } = reportsOf(
    await review(`ALTER TABLE orders DROP COLUMN ${name}`),
  );
  expect(github.split('\n')).toHaveLength(3);
  expect(github).toContain('\\u000a::stop-commands::z 5%250A');
  expect(junit).toContain('x|&lt;/failure&gt;&lt;img src=&quot;y&quot;&gt;&amp;\\u000a');
  expect(junit).not.toMatch(/<img|\uffff/);
  expect(markdown).not.toMatch(/(?<!\\)<img|@team|https:\/\/|(?<!\\)\$/);
  const rows = markdown.split('\n').filter((line) => line.startsWith('|'));
  expect(rows.map((row) => row.split(/(?<!\\)\|/).length)).toEqual([6, 6, 6, 6, 6, 6]);
});

test.each(["a = 'ok'", 'CAST(a AS int) > 0', 'id * id > 0'])(
  'a row that breaks %s is shown only on request',
  async (condition) => {
    const { review, tables } = await migrating({ orders: 'delta' });
    await tables[0].write({ rows: [{ id: 987654, region: 'eu', a: 'p987654', b: 'B' }] });
    const script = `ALTER TABLE orders ADD CONSTRAINT c CHECK (id < 5 OR ${condition})`;
    const withheld = await review(script);
    expect(withheld.canApply).toBe(false);
    for (const text of [...Object.values(reportsOf(withheld)), JSON.stringify(withheld)])
      expect(text).not.toContain('987654');
    for (const text of Object.values(reportsOf(await review(script, { showValues: true }))))
      expect(text).toContain('987654');
  },
);

test('the Markdown fits in a comment, and starts with what fails', async () => {
  const { review } = await migrating({ orders: 'iceberg' });
  const reviewed = await review('ALTER TABLE orders DROP COLUMN a');
  const [error] = reviewed.findings;
  const note = { ...error, severity: 'note', message: 'n'.repeat(5000) };
  const { markdown } = reportsOf({ ...reviewed, findings: [...Array(200).fill(note), error] });
  expect(markdown.length).toBeLessThan(65_536);
  expect(markdown).toMatch(/❌ Error[^]*cut short/);
});
