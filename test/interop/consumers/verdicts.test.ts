import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkConsumers } from '../../../src-main/engine/operations/consumers';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { lakeTable, schemaAt } from '../../support/consumers';
import { tempFolder } from '../../support/lake';
import { spark } from '../harness';
import { MIGRATIONS, TABLES, USING } from './lake';

const FOLDER = join(import.meta.dirname, 'queries');
const ANALYSE = readFileSync(join(import.meta.dirname, 'analyse.py'), 'utf8');
const NAMES = TABLES.map((sql) => /shop\.(\w+)/.exec(sql)![1]!);

/** A blank line parts statements. Models are named so that each sorts after those that it reads. */
const QUERIES = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.sql'))
  .sort()
  .flatMap((file) => {
    const model = file.includes('compiled') ? basename(file, '.sql') : null;
    const script = readFileSync(join(FOLDER, file), 'utf8').replaceAll('analytics.', '');
    return (model ? [script] : script.split(/;\n\n/)).map((sql) => ({
      sql,
      text: model ? `CREATE TEMPORARY VIEW ${model} AS ${sql}` : sql,
      view: model ?? /create (?:or replace )?temp\w* view (\w+)/i.exec(sql)?.[1] ?? null,
      writes: /^(insert|update|delete|merge|create table)\b/im.test(sql),
    }));
  });

type Outcome = { columns?: string; error?: string };

/** A comment such as `-- other rows: add` marks a change that no schema shows. */
function sparksVerdict(sql: string, migration: string, before: Outcome, after: Outcome) {
  if (before.error) return 'already-fails';
  if (after.error) return 'breaks';
  const isMarked = new RegExp(`-- other rows:.* ${migration}\\b`).test(sql);
  return before.columns !== after.columns || isMarked ? 'changes' : 'fine';
}

test.each(['delta', 'iceberg'] as const)('%s: each verdict is what Spark does', async (format) => {
  const lake = tempFolder();
  // Other runs may share Spark's own catalog.
  const schema = format === 'delta' ? basename(lake).replace(/\W/g, '_') : 'consumers.shop';
  const inSpark = (sql: string) => sql.replace(/(`shop`|\bshop)\./gi, `${schema}.`);
  if (format === 'iceberg')
    await spark.addIcebergCatalog('consumers', { type: 'hadoop', warehouse: lake });
  await spark.sql(
    `CREATE SCHEMA ${schema} ${format === 'delta' ? `LOCATION '${lake}/shop'` : ''}`,
    ...TABLES.map((sql) => inSpark(sql).replace('$using', USING[format])),
  );
  if (format === 'delta')
    onTestFinished(async () => void (await spark.sql(`DROP SCHEMA ${schema} CASCADE`)));

  const look = async () => ({
    schemas: await Promise.all(NAMES.map((name) => schemaAt(join(lake, 'shop', name)))),
    outcomes: await spark.python<Outcome[]>(ANALYSE, {
      statements: QUERIES.map((query) => ({ ...query, text: inSpark(query.text) })),
    }),
  });

  let before = await look();
  const wrong: string[] = [];
  for (const [migration, statements] of Object.entries(MIGRATIONS)) {
    await spark.sql(...statements.map(inSpark));
    const after = await look();
    const findTable = async (name: string[]) => {
      const index = NAMES.findIndex((each) => `shop.${each}` === name.join('.').toLowerCase());
      if (index < 0) return undefined;
      return lakeTable(`shop.${NAMES[index]}`, format, before.schemas[index], after.schemas[index]);
    };
    const { queries } = await checkConsumers(new LocalStorage(), FOLDER, findTable, UNATTENDED);
    expect(queries).toHaveLength(QUERIES.length);

    const counts = { breaks: 0, changes: 0, unchecked: 0, 'already-fails': 0, fine: 0 };
    for (const [index, { verdict, file, line, problems }] of queries.entries()) {
      const [was, now] = [before.outcomes[index]!, after.outcomes[index]!];
      const expected = sparksVerdict(QUERIES[index]!.sql, migration, was, now);
      const says = (columns = '', type: string | null) =>
        columns.includes(type?.replaceAll(/(?<=[:,]) /g, '') ?? '');
      const hasTheirTypes = problems
        .filter(({ message }) => / changes (from|type)/.test(message))
        .every(({ oldType, newType }) => says(was.columns, oldType) && says(now.columns, newType));
      counts[verdict]++;
      if (verdict !== 'unchecked' && (verdict !== expected || !hasTheirTypes))
        wrong.push(
          `${migration} ${file}:${line} ${verdict}, not ${expected}: ${JSON.stringify([problems.map(({ message }) => message), was, now])}`,
        );
    }
    expect.soft(counts.unchecked, migration).toBeLessThanOrEqual(queries.length / 10);
    expect.soft(Math.min(counts.breaks, counts.changes, counts.fine), migration).toBeGreaterThan(2);
    before = after;
  }
  expect(wrong).toEqual([]);
});
