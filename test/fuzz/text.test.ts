import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import { clauseOf } from '../../src-main/contract/schema-edits';
import { stringifyJson } from '../../src-main/engine/codecs/json';
import { parseSchema, serialiseType } from '../../src-main/engine/delta/schema';
import { parseClause, parseDataType, parseDdl, typeSql } from '../../src-main/engine/expression';
import { parseExpression, toDuckDb, toSparkSql } from '../../src-main/engine/expression';
import { isPrimitive } from '../../src-main/engine/model/schema';
import { CASES } from '../engine/expression/cases';
import { loadTable, SCHEMA } from '../engine/expression/sample';
import { choice, mutateJson, mutateText, mutations, pick } from './mutations';
import { fuzz, withReason } from './runs';
import { seedTable } from './seeds';

/** Text that users type or paste. */

const textsLike = (seeds: string[]) =>
  fc.oneof(
    { weight: 1, arbitrary: fc.string({ unit: 'binary' }) },
    {
      weight: 15,
      arbitrary: fc
        .tuple(choice, mutations)
        .map(([seed, changes]) => mutateText(pick(seeds, seed), changes, seeds)),
    },
  );

const EXPRESSIONS = Object.values(CASES).flat();
const TYPES = [
  ...['bigint', 'decimal(10, 2)', 'fixed(16)', 'timestamp_ns', 'map<string, array<date>>'],
  "struct<a: int NOT NULL COMMENT 'first', `b c`: struct<d: uuid>>",
];
const CLAUSES = [
  ...TYPES.map((type) => `ADD COLUMN place.more ${type} COMMENT 'new' AFTER city`),
  ...['ADD COLUMNS (a int, b string FIRST)', 'DROP COLUMN IF EXISTS place.city, seen'],
  ...['RENAME COLUMN price TO cost', 'RESTORE COLUMN seen AS again'],
  ...['ALTER COLUMN price TYPE decimal(12, 2)', "ALTER COLUMN id SET NOT NULL COMMENT 'key' FIRST"],
  "SET TBLPROPERTIES ('delta.checkpointInterval' = 10, 'format-version' = '3')",
  "SET TBLPROPERTIES ('delta.logRetentionDuration' = 'interval 7 days')",
  ...[
    "UNSET TBLPROPERTIES IF EXISTS ('owner')",
    'ADD CONSTRAINT sound CHECK (price > 0 AND id < 9)',
  ],
  ...['DROP CONSTRAINT IF EXISTS sound', 'ADD PARTITION FIELD bucket(16, id) AS shard'],
  ...['REPLACE PARTITION FIELD region WITH truncate(region, 2)', 'ADD PARTITION FIELD days(seen)'],
];
const SCRIPTS = [
  `-- orders\nCREATE TABLE a.b (id bigint NOT NULL DEFAULT (1), /* ; */ note varchar(9) COMMENT 'x;',
   place ${TYPES.at(-1)}, PRIMARY KEY (id)) USING delta PARTITIONED BY (region string);`,
  'id bigint, price decimal(10,2)',
];
const ROW_CLAUSES = [
  'MATCHED AND s.id > 1 THEN UPDATE SET price = s.price * 2, place.city = upper(t.region)',
  'NOT MATCHED THEN INSERT (id, region) VALUES (s.id, DEFAULT)',
  'MATCHED THEN UPDATE SET * WHEN NOT MATCHED BY SOURCE THEN DELETE',
];
const CONFLICTS = [
  'ConcurrentAppendException: Files were added to partition [region=eu] by a concurrent update. Conflicting commit: {"timestamp": 1700000000000, "version": 1, "txnId": "00000000-0000-0000-0000-000000000000"}',
  'Failed to commit transaction: version 1 already exists',
  'CommitFailedException: Requirement failed: branch main has changed: expected id 12 != 13',
  'ValidationException: Added data files were found matching the filter for snapshots { 7 }',
];

fuzz('expressions', 800, textsLike(EXPRESSIONS), async () => async (text, attempt) => {
  const expression = await attempt(() => parseExpression(text, SCHEMA));
  if (!expression) return;
  await attempt(() => toDuckDb(expression, SCHEMA));
  await attempt(() => toSparkSql(expression));
});

fuzz('expressions that parse also compile in DuckDB', 100, textsLike(EXPRESSIONS), async () => {
  const { evaluate, close } = await loadTable(SCHEMA, [SCHEMA.map(() => null)]);
  onTestFinished(close);
  return async (text, attempt) => {
    const expression = await attempt(() => parseExpression(text, SCHEMA));
    if (expression && isPrimitive(expression.type)) await attempt(() => evaluate(expression));
  };
});

fuzz('types', 500, textsLike(TYPES), async () => async (text, attempt) => {
  const type = await attempt(() => parseDataType(text));
  if (type) expect(typeSql(parseDataType(typeSql(type))), text).toBe(typeSql(type));
});

fuzz('ALTER clauses', 500, textsLike(CLAUSES), async () => async (text, attempt) => {
  for (const edit of (await attempt(() => parseClause(text))) ?? [])
    await attempt(() => parseClause(clauseOf(edit)));
});

fuzz('CREATE TABLE scripts', 500, textsLike(SCRIPTS), async () => (text, attempt) => {
  return attempt(() => parseDdl(text));
});

fuzz('Delta schema strings', 200, mutations, async () => {
  const struct = { kind: 'struct', fields: SCHEMA } as const;
  const seed = Buffer.from(stringifyJson(serialiseType(struct, () => ({}))));
  return (changes, attempt) =>
    attempt(() => withReason(() => parseSchema(String(mutateJson(seed, changes)), 'none')));
});

for (const format of ['delta', 'iceberg']) {
  const cases = fc.record({
    clauses: fc.array(textsLike(CLAUSES), { minLength: 4, maxLength: 4 }),
    when: textsLike(ROW_CLAUSES),
    error: textsLike(CONFLICTS),
  });
  fuzz(`clauses and pasted conflicts, against a table of ${format}`, 8, cases, async () => {
    const table = await seedTable(format);
    await table.append(5);
    const source = table.source('changes.jsonl', '{"id":1,"price":2}\n');
    return async ({ clauses, when, error }, attempt) => {
      for (const clause of clauses)
        await attempt(async () => {
          const edits = await table.service.call('schema.parse', { clauses: [clause] });
          return table.plan({ kind: 'alter', edits });
        });
      await attempt(() =>
        table.plan({ kind: 'merge', source, on: 't.id = s.id', clauses: [when] }),
      );
      await attempt(() => table.call('conflicts.explain', { text: error }));
    };
  });
}
