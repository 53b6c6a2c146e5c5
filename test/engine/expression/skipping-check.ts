import fc from 'fast-check';
import { expect, onTestFinished } from 'vitest';
import type { Session } from '../../../src-main/engine/duckdb/session';
import { columnSql, FILE_COLUMN } from '../../../src-main/engine/duckdb/sql';
import { toScalar } from '../../../src-main/engine/duckdb/values';
import {
  mayMatch,
  mustMatch,
  parsePredicate,
  toDuckDb,
  toSparkSql,
} from '../../../src-main/engine/expression';
import { sparkPath } from '../../../src-main/engine/expression/access';
import { isExact, isFloating } from '../../../src-main/engine/expression/numeric-types';
import { literal, STRING } from '../../../src-main/engine/expression/tree';
import { collectFiles } from '../../../src-main/engine/model/file-sets';
import { formatScalar, parseScalar } from '../../../src-main/engine/model/scalars';
import {
  leavesOf,
  type Leaf,
  type Scalar,
  type Schema,
} from '../../../src-main/engine/model/schema';
import { scan } from '../../../src-main/engine/scan/scan';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { createEngine } from '../../../src-main/service/engine';
import { tableAt } from '../../support/lake';

const OPERATORS = fc.constantFrom('=', '<>', '<', '<=', '>', '>=', '<=>');
const quoted = (text: string) => toSparkSql(literal(STRING, text));

/** The values that occur and their neighbours, also written in types that force a cast. */
function literalsFor({ type }: Leaf, values: Scalar[]): string[] {
  const neighbours = values.flatMap((value): Scalar[] => {
    if (typeof value === 'bigint') return [value - 1n, value + 1n];
    return typeof value === 'string' ? [`${value}a`, [...value].slice(0, -1).join('')] : [];
  });
  const fits = (value: Scalar) => parseScalar(type, formatScalar(type, value)) !== undefined;
  return [...values, ...values, ...neighbours.filter(fits)].flatMap((value) => {
    const [own, text] = [toSparkSql(literal(type, value)), formatScalar(type, value)];
    if (isExact(type)) return [own, own, `${text}D`, `${text.split('.')[0]}.5`];
    if (isFloating(type)) return [own, own, quoted(text)];
    if (type.kind === 'timestamp') return [own, quoted(text), `DATE '${text.split('T')[0]}'`];
    return type.kind === 'date' ? [own, `TIMESTAMP '${text} 00:00:01'`] : [own];
  });
}

function testsOf(leaf: Leaf, values: Scalar[]): fc.Arbitrary<string> {
  const name = sparkPath(leaf.path);
  const value = fc.constantFrom('NULL', ...literalsFor(leaf, values));
  const comparison = (subject: string, other: fc.Arbitrary<unknown>) =>
    fc.tuple(OPERATORS, other).map(([operator, text]) => `${subject} ${operator} ${String(text)}`);
  const tests = [
    comparison(name, value),
    comparison(name, value),
    fc.constant(`${name} IS NULL`),
    fc.array(value, { minLength: 1, maxLength: 3 }).map((list) => `${name} IN (${list.join()})`),
  ];
  if (leaf.type.kind === 'string') {
    const prefix = fc
      .tuple(fc.constantFrom('', ...values.map(String)), fc.nat(3))
      .map(([text, cut]) => [...text].slice(0, -cut || undefined).join(''));
    tests.push(prefix.map((text) => `${name} LIKE ${quoted(`${text}%`)}`));
  }
  if (isFloating(leaf.type)) tests.push(fc.constant(`isnan(${name})`));
  if (leaf.type.kind === 'timestamp') {
    tests.push(comparison(`year(${name})`, fc.constantFrom(1969, 1970)));
    tests.push(comparison(`to_date(${name})`, fc.constantFrom("'1969-12-31'", "'1970-01-01'")));
  }
  return fc.oneof(...tests);
}

async function randomPredicates(session: Session, schema: Schema): Promise<fc.Arbitrary<string>> {
  const tests = [];
  for (const leaf of leavesOf(schema)) {
    const cells = await session.rows(
      `SELECT ${columnSql(schema, leaf.path)} FROM everything ORDER BY id`,
    );
    const values = cells.flatMap(([cell = null]) => toScalar(leaf.type, cell) ?? []);
    tests.push(testsOf(leaf, values));
  }
  const negatable = (inner: fc.Arbitrary<string>) =>
    fc.oneof(
      inner,
      inner,
      inner.map((text) => `NOT (${text})`),
    );
  const single = negatable(fc.oneof(...tests));
  const joined = fc
    .tuple(single, fc.constantFrom(' AND ', ' OR '), single)
    .map((parts) => parts.join(''));
  return fc.oneof(single, single, negatable(joined));
}

/** Judging files is cheap, so only every few predicates also get a whole filtered read. */
const READ_EVERY = 8;

/**
 * Compares skipping and filtered reads with a full scan that is held in memory, where no
 * statistics of the table or of Parquet can interfere. The first column must be a unique `id`.
 */
export async function checkSkipping(path: string, options: { seed: number; numRuns: number }) {
  const { context, tables } = createEngine({ env: {} });
  onTestFinished(() => context.database.close());
  const table = await tables.open({ table: path }, UNATTENDED);
  const reader = tableAt(table.address);
  const snapshot = await table.snapshot(undefined, UNATTENDED);
  const { schema } = snapshot;
  const files = await collectFiles(snapshot.files(UNATTENDED));
  const counts = { runs: 0, skipped: 0 };

  await context.database.withSession(UNATTENDED, async (session) => {
    const { sql } = await scan(session, context.storage, files, schema);
    await session.run(`CREATE TEMP TABLE everything AS ${sql}`);
    const property = fc.asyncProperty(await randomPredicates(session, schema), async (where) => {
      const predicate = parsePredicate(where, schema);
      const rows = await session.rows(
        `SELECT id, ${FILE_COLUMN}, ${toDuckDb(predicate, schema)} FROM everything`,
      );
      for (const [index, file] of files.entries()) {
        const results = rows
          .filter((row) => Number(row[1]) === index)
          .map((row) => row[2] === true);
        const isSkipped = !mayMatch(predicate, (column) => file.range(column));
        if (isSkipped) expect(results, `${file.location} is skipped`).not.toContain(true);
        if (mustMatch(predicate, (column) => file.range(column))) {
          expect(results, `${file.location} is said to match whole`).not.toContain(false);
        }
        counts.skipped += Number(isSkipped);
      }
      if (counts.runs++ % READ_EVERY !== 0) return;
      const matching = rows.filter((row) => row[2] === true).map(([id]) => Number(id));
      expect(await reader.ids({ where })).toEqual(matching.sort((a, b) => a - b));
    });
    await fc.assert(property, { ...options, endOnFailure: true });
  });
  expect(
    counts.skipped / (counts.runs * files.length),
    'the share of files skipped',
  ).toBeGreaterThan(0.2);
}
