import { expect, test } from 'vitest';
import { folderOf } from '../../support/consumers';
import { migrating } from '../../support/migrating';

async function reviewed(format: string, earlier: string[], clauses: string[], queries: string[]) {
  const { review, tables } = await migrating({ t: format, other: format });
  if (earlier.length > 0) await tables[0].alter(...earlier);
  const script = clauses.map((clause) => `ALTER TABLE t ${clause};`).join('\n');
  return review(script, { consumers: folderOf({ 'q.sql': queries.join(';\n') }) });
}

test.each([
  ['SELECT * FROM t JOIN other USING (id)', 'wider-query'],
  ['SELECT DISTINCT * FROM (SELECT * EXCEPT (s) FROM t)', 'wider-query'],
  ['SELECT s FROM t', 'wider-query'],
  ["SELECT concat_ws('|', *) AS line FROM (SELECT * EXCEPT (s) FROM t)", 'changed-query'],
  ['SELECT * EXCEPT (s) FROM t UNION SELECT * FROM other', 'broken-query'],
  ['INSERT INTO other SELECT * EXCEPT (s) FROM t', 'broken-query'],
])('a new column fails the review only if a query suffers: %s', async (query, rule) => {
  const added = ['ADD COLUMNS (c int, s.y int)'];
  const review = await reviewed('iceberg', ['ADD COLUMN s struct<x: int>'], added, [query]);
  expect(review.findings.map((found) => found.rule)).toEqual([rule]);
  const isHarmless = rule === 'wider-query';
  expect(review).toMatchObject({ passed: isHarmless, canApply: isHarmless });
});

const MERGE = 'MERGE INTO t USING other o ON t.id = o.id WHEN';
const LIMITS: [format: string, earlier: string[], clause: string, Record<string, string>][] = [
  [
    'delta',
    [],
    'ALTER COLUMN b SET NOT NULL',
    {
      'INSERT INTO t (id) VALUES (1)': 'breaks',
      "INSERT INTO t (b) VALUES ('x'), (NULL)": 'breaks',
      "INSERT INTO t (b) VALUES ('x'), ('y')": 'fine',
      'UPDATE t SET b = NULL': 'breaks',
      'UPDATE t SET b = a': 'unchecked',
      "UPDATE t SET b = 'x'": 'fine',
    },
  ],
  [
    'delta',
    [],
    'ALTER COLUMN b TYPE varchar(3)',
    {
      "INSERT INTO t (id, b) VALUES (1, 'abc'), (2, 'abc ')": 'breaks',
      "INSERT INTO t (b) SELECT '😀😀😀'": 'fine',
      'INSERT INTO t SELECT * FROM other': 'unchecked',
      'UPDATE t SET b = 12345': 'unchecked',
      "UPDATE t SET a = 'abcd', b = NULL": 'fine',
      [`${MERGE} MATCHED THEN UPDATE SET *`]: 'unchecked',
      'SELECT b FROM t': 'fine',
    },
  ],
  [
    'delta',
    [],
    'ADD CONSTRAINT positive CHECK (id > 0)',
    {
      "INSERT INTO t (a) VALUES ('x')": 'unchecked',
      'UPDATE t SET id = id - 1': 'unchecked',
      "UPDATE t SET a = 'x'": 'fine',
      [`${MERGE} MATCHED THEN DELETE`]: 'fine',
      [`${MERGE} NOT MATCHED THEN INSERT (a) VALUES (o.a)`]: 'unchecked',
    },
  ],
  [
    'delta',
    [],
    "SET TBLPROPERTIES ('delta.appendOnly' = 'true')",
    {
      'DELETE FROM t': 'breaks',
      'TRUNCATE TABLE t': 'breaks',
      "UPDATE t SET a = 'x'": 'breaks',
      'INSERT OVERWRITE t SELECT * FROM other': 'breaks',
      [`${MERGE} MATCHED THEN DELETE`]: 'breaks',
      [`${MERGE} NOT MATCHED THEN INSERT *`]: 'fine',
      'INSERT INTO t SELECT * FROM other': 'fine',
      'OPTIMIZE t ZORDER BY a': 'fine',
    },
  ],
  [
    'delta',
    ["ALTER COLUMN b SET DEFAULT 'x'"],
    'ALTER COLUMN b DROP DEFAULT',
    {
      'INSERT INTO t (id) VALUES (1)': 'changes',
      'UPDATE t SET b = DEFAULT': 'changes',
      "INSERT INTO t (b) VALUES ('y')": 'fine',
    },
  ],
  [
    'delta',
    ["ALTER COLUMN b SET DEFAULT 'x'", 'ALTER COLUMN b SET NOT NULL'],
    'ALTER COLUMN b DROP DEFAULT',
    {
      'INSERT INTO t (id) VALUES (1)': 'breaks',
    },
  ],
  [
    'delta',
    ["ALTER COLUMN b SET DEFAULT 'x'"],
    'ALTER COLUMN b SET NOT NULL',
    {
      'INSERT INTO t (id) VALUES (1)': 'fine',
    },
  ],
  [
    'iceberg',
    [],
    'ADD PARTITION FIELD a',
    {
      'INSERT OVERWRITE t SELECT * FROM other': 'unchecked',
      'INSERT INTO t SELECT * FROM other': 'fine',
    },
  ],
];

test.each(LIMITS)(
  'writers are held to a new limit: %s %j %s',
  async (format, earlier, clause, expected) => {
    const queries = Object.keys(expected);
    const { consumers } = await reviewed(format, earlier, [clause], queries);
    const verdicts = consumers.queries.map(({ verdict }, index) => [queries[index], verdict]);
    expect(Object.fromEntries(verdicts)).toEqual(expected);
  },
);

test('one file of queries is placed under its folder', async () => {
  const { review } = await migrating({ t: 'iceberg' });
  const folder = folderOf({ 'q.sql': 'SELECT a FROM t' });
  const { consumers } = await review('ALTER TABLE t DROP COLUMN a', {
    consumers: `${folder}/q.sql`,
  });
  expect(consumers).toMatchObject({ folder, queries: [{ file: 'q.sql' }] });
});
