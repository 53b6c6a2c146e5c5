import { LakewrightError } from '../../../contract/errors';
import type { RowIntent, RowIntentOf } from '../../../contract/row-changes';
import { quotedName } from '../../../contract/spark-quoting';
import { count } from '../../../contract/text';
import { toScalar } from '../../duckdb/values';
import { inZone, parsePredicate, toSparkSql, type Expression } from '../../expression';
import { sparkPath } from '../../expression/access';
import { requireDistinctTargets, type Assignment } from '../../expression/assignment';
import { MATCHES, type MergeClause } from '../../expression/syntax/merge';
import { literal } from '../../expression/tree';
import { isPrimitive, type Field } from '../../model/schema';
import { columnList } from '../../scan/writing/survey';
import type { Ground } from '../plans/proposal';
import { PLACE } from '../writing/hits';
import { parseCellEdits } from './cells';
import { duplicateRule } from './deduplicate';
import { MergePlan } from './merge-plan';
import { withRows } from './row-places';
import { parseAssignments } from './where';

const MOST_INLINE_ROWS = 5000;

function notForSpark(reason: string, hint = 'Apply the plan here instead.'): LakewrightError {
  return new LakewrightError('unsupported', `This has no Spark SQL: ${reason}.`, { hint });
}

const names = (fields: Field[]) => fields.map(({ name }) => quotedName(name)).join(', ');

function setList(assignments: Assignment[], print = toSparkSql): string {
  requireDistinctTargets(assignments);
  return assignments
    .map(({ path, value }) => `${sparkPath(path)} = ${value ? print(value) : 'DEFAULT'}`)
    .join(', ');
}

function clauseSql(merge: MergePlan, { match, condition, assignments }: MergeClause): string {
  // A row may leave out every key, and Spark's clause must set something.
  const idle = merge.scope.target.slice(0, 1).map((field): Assignment => ({
    path: [field],
    value: { kind: 'column', type: field.type, path: [field] },
  }));
  const print = (value: Expression) => merge.spark(value);
  const head = `WHEN ${match}${condition ? ` AND (${print(condition)})` : ''} THEN`;
  if (!assignments) return `${head} DELETE`;
  if (match !== 'NOT MATCHED')
    return `${head} UPDATE SET ${setList(assignments.length > 0 ? assignments : idle, print)}`;
  const columns = assignments.map(({ path }) => sparkPath(path));
  const values = assignments.map(({ value }) => (value ? print(value) : 'DEFAULT'));
  return `${head} INSERT (${columns.join(', ')}) VALUES (${values.join(', ')})`;
}

/** The cluster cannot see this machine's files, and would read a CSV otherwise, so the rows go in the text. */
async function inlineSource({ context, task }: Ground, merge: MergePlan): Promise<string> {
  const { source: fields } = merge.scope;
  const hint = 'Apply the plan here, or import the source into a table and merge from that.';
  if (merge.source.rows === 0) throw notForSpark('the source has no rows', hint);
  if (merge.source.rows > MOST_INLINE_ROWS)
    throw notForSpark(
      `the source has more than ${count(MOST_INLINE_ROWS)} rows to spell out`,
      hint,
    );
  const rows = await context.database.withSession(task, async (session) =>
    session.rows(
      `SELECT ${columnList(fields)} FROM (${await merge.source.sql(session)}) ORDER BY ${PLACE}`,
    ),
  );
  const tuples = rows.map((row) =>
    fields.map(({ name, type }, index) => {
      if (!isPrimitive(type)) throw notForSpark(`the source's column ${name} is nested`, hint);
      return toSparkSql(literal(type, toScalar(type, row[index] ?? null)));
    }),
  );
  const values = tuples.map((tuple) => `  (${tuple.join(', ')})`).join(',\n');
  return `(SELECT * FROM VALUES\n${values}\n  AS source(${names(fields)}))`;
}

async function mergeSql(ground: Ground, intent: RowIntentOf<'merge'>, table: string) {
  const merge = await MergePlan.of(ground, intent);
  return [
    `MERGE INTO ${table} AS t`,
    `USING ${await inlineSource(ground, merge)} AS s`,
    `ON ${merge.spark(merge.on)}`,
    ...MATCHES.flatMap((match) => merge.clauses.filter((clause) => clause.match === match)).map(
      (clause) => clauseSql(merge, clause),
    ),
  ].join('\n');
}

/** Spark SQL cannot name one of two equal rows, so it writes the whole table again. */
function deduplicationSql(
  { base: { schema }, zone }: Ground,
  intent: RowIntentOf<'deduplicate'>,
  table: string,
) {
  const { keys, compared, ranking, direction } = duplicateRule(schema, intent);
  const eligible = [
    intent.where === undefined
      ? 'TRUE'
      : `(${toSparkSql(inZone(parsePredicate(intent.where, schema), zone))}) IS TRUE`,
    ...keys.map(({ name }) => `${quotedName(name)} IS NOT NULL`),
  ].join(' AND ');
  const order = ranking ? `${quotedName(ranking.name)} ${direction}` : names(compared);
  return [
    `INSERT OVERWRITE ${table}`,
    `SELECT ${names(schema)} FROM (`,
    `  SELECT *, row_number() OVER (PARTITION BY ${names(compared)}, ${eligible} ORDER BY ${order}) AS lakewright_rank`,
    `  FROM ${table})`,
    `WHERE lakewright_rank = 1 OR NOT (${eligible})`,
  ].join('\n');
}

/** Spark records a statement's condition in the commit, so the rows' values go in a source. */
async function cellsSql(ground: Ground, intent: RowIntentOf<'edit-cells'>, table: string) {
  const { parsed } = parseCellEdits(
    ground.base.schema,
    await withRows(ground, intent),
    ground.zone,
  );
  const source: string[] = [];
  const clauses = parsed.map(({ keys, assignments }) => {
    const tests = keys.map(({ path, value }) => {
      source.push(`${toSparkSql(value)} AS lakewright_${source.length}`);
      return `t.${sparkPath(path)} <=> s.lakewright_${source.length - 1}`;
    });
    return { test: `(${tests.join(' AND ')})`, set: setList(assignments) };
  });
  return [
    `MERGE INTO ${table} AS t`,
    `USING (SELECT ${source.join(', ')}) AS s`,
    `ON ${clauses.map(({ test }) => test).join(' OR ')}`,
    ...clauses.map(({ test, set }) => `WHEN MATCHED AND ${test} THEN UPDATE SET ${set}`),
  ].join('\n');
}

async function statementOf(ground: Ground, intent: RowIntent, table: string): Promise<string> {
  const {
    base: { schema },
    zone,
  } = ground;
  const where = (text: string) => `WHERE ${toSparkSql(inZone(parsePredicate(text, schema), zone))}`;
  switch (intent.kind) {
    case 'delete':
      return `DELETE FROM ${table} ${where(intent.where)}`;
    case 'update':
      return `UPDATE ${table} SET ${setList(parseAssignments(intent.set, schema, zone))} ${where(intent.where)}`;
    case 'merge':
      return mergeSql(ground, intent, table);
    case 'deduplicate':
      return deduplicationSql(ground, intent, table);
    case 'edit-cells':
      return cellsSql(ground, intent, table);
    case 'rewrite-column':
      throw notForSpark(
        "Spark can change such a type only by replacing the table, which loses the table's settings",
      );
  }
}

/** For a session in the ground's time zone and in ANSI mode. `table` is quoted already. */
export async function sparkStatements(
  ground: Ground,
  intent: RowIntent,
  table: string,
): Promise<string[]> {
  return [await statementOf(ground, intent, table)];
}
