import type { DataEvidence } from '../../../contract/schema';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { columnSql, FILE_COLUMN, quoteName, ROW_COLUMN, sqlNames } from '../../duckdb/sql';
import { mustMatch, referencedColumns, toDuckDb, type Expression } from '../../expression';
import { castTests, fitsByBounds, VALUE } from '../../expression/casts/loss';
import type { DataFile } from '../../model/data-file';
import { isInCollection, lastOf } from '../../model/field-paths';
import {
  childrenOf,
  isPrimitive,
  pathName,
  type DataType,
  type FieldPath,
  type Schema,
} from '../../model/schema';
import { scanEncoder } from '../../scan/cells';
import { scan } from '../../scan/scan';
import type { Task } from '../../util/task';

export const SAMPLES = 5;
/** Leading columns shown beside a bad value, to tell its row by. */
const CONTEXT_COLUMNS = 2;
const FILES_PER_SCAN = 512;

/** Something that must hold in every live row. */
export type RowRule =
  | { kind: 'not-null'; path: FieldPath; nullParentsCount: boolean }
  /** As in a Delta constraint, a null result breaks it. */
  | { kind: 'condition'; condition: Expression }
  | { kind: 'cast'; path: FieldPath; to: DataType }
  /** The number of characters in a text. */
  | { kind: 'length'; path: FieldPath; least: number; most: number }
  /** No two rows have the same values in all of these columns. */
  | { kind: 'unique'; paths: FieldPath[] };

type ValueRule = Extract<RowRule, { path: FieldPath }>;

export type RowCheckResult = Omit<DataEvidence, 'version'>;

const isAmong = (paths: FieldPath[], identity: string) =>
  paths.some(([top]) => top?.identity === identity);

export function isProvedByStatistics(rule: RowRule, file: DataFile): boolean {
  if (rule.kind === 'condition') return mustMatch(rule.condition, (column) => file.range(column));
  if (rule.kind === 'unique' || isInCollection(rule.path)) return false;
  const range = file.range(rule.path);
  if (rule.kind === 'not-null') return range.hasNulls === false;
  if (range.hasValues === false) return true;
  return rule.kind === 'cast' && fitsByBounds(lastOf(rule.path).type, rule.to, range);
}

/** SQL with one row for each value at the rule's path, beside the `kept` columns. */
function valuesSql(rows: string, kept: string, schema: Schema, rule: ValueRule) {
  const { path } = rule;
  const skipsNullParents = rule.kind !== 'not-null' || !rule.nullParentsCount;
  let sql = `SELECT ${kept}, ${columnSql(schema, path.slice(0, 1))} AS lakewright_part FROM (${rows})`;
  path.slice(1).forEach((field, depth) => {
    const parent = lastOf(path.slice(0, depth + 1)).type;
    const place = childrenOf(parent).findIndex(({ identity }) => identity === field.identity);
    const part =
      parent.kind === 'struct'
        ? `lakewright_part.${quoteName(sqlNames(parent.fields)[place] ?? '')}`
        : `unnest(${parent.kind === 'list' ? '' : place === 0 ? 'map_keys' : 'map_values'}(lakewright_part))`;
    const where = skipsNullParents ? ' WHERE lakewright_part IS NOT NULL' : '';
    sql = `SELECT * REPLACE (${part} AS lakewright_part) FROM (${sql})${where}`;
  });
  return `SELECT * RENAME (lakewright_part AS ${VALUE}) FROM (${sql})`;
}

/**
 * The columns that a rule tests, and those of a sample. A sample ends with the tested value,
 * if the rule is about one column.
 */
export function columnsOf(schema: Schema, rule: RowRule) {
  const tested =
    rule.kind === 'condition'
      ? referencedColumns(rule.condition)
      : rule.kind === 'unique'
        ? rule.paths
        : [rule.path];
  const constants = schema
    .filter(({ type, identity }) => isPrimitive(type) && !isAmong(tested, identity))
    .slice(0, CONTEXT_COLUMNS);
  return { tested, shown: [...constants.map((field) => [field]), ...tested] };
}

/** The rows that break a rule: the file, the row, `shown`, and whether the row fails outright. */
function offencesSql(rows: string, schema: Schema, rule: RowRule, shown: FieldPath[]): string {
  const direct = 'path' in rule ? shown.slice(0, -1) : shown;
  const columns = direct.map((path, index) => `, ${columnSql(schema, path)} AS shown${index}`);
  const kept = `${FILE_COLUMN}, ${ROW_COLUMN}${columns.join('')}`;
  if (rule.kind === 'condition')
    return `SELECT ${kept}, TRUE AS fails FROM (${rows}) AS scanned WHERE (${toDuckDb(rule.condition, schema)}) IS NOT TRUE`;
  if (rule.kind === 'unique') {
    const key = rule.paths.map((path) => columnSql(schema, path)).join(', ');
    return `SELECT ${kept}, TRUE AS fails FROM (${rows}) QUALIFY count(*) OVER (PARTITION BY ${key}) > 1`;
  }
  const values = valuesSql(rows, kept, schema, rule);
  if (rule.kind === 'not-null')
    return `SELECT *, TRUE AS fails FROM (${values}) WHERE ${VALUE} IS NULL`;
  if (rule.kind === 'length')
    return `SELECT *, TRUE AS fails FROM (${values}) WHERE length(${VALUE}) NOT BETWEEN ${rule.least} AND ${rule.most}`;
  const { fails, isInexact } = castTests(lastOf(rule.path).type, rule.to);
  return `SELECT *, ${fails} AS fails FROM (${values}) WHERE ${VALUE} IS NOT NULL AND (${fails} OR ${isInexact})`;
}

async function tally(session: Session, sql: string): Promise<[number, number]> {
  const [[failing, inexact] = []] = await session.rows(`
    SELECT count(*) FILTER (fails), count(*) FILTER (NOT fails) FROM (
      SELECT bool_or(fails) AS fails FROM (${sql}) GROUP BY ${FILE_COLUMN}, ${ROW_COLUMN})`);
  return [Number(failing), Number(inexact)];
}

/** Tests a rule on files read through `schema`: by statistics if they suffice, else row by row. */
export async function checkRows(
  { database, storage }: EngineContext,
  files: DataFile[],
  schema: Schema,
  rule: RowRule,
  task: Task,
): Promise<RowCheckResult> {
  const { shown } = columnsOf(schema, rule);
  const needed = schema.filter(({ identity }) => isAmong(shown, identity));
  const doubtful = files.filter((file) => !isProvedByStatistics(rule, file));
  const encode = scanEncoder(shown.map(lastOf));
  const findings: RowCheckResult = {
    filesByStatistics: files.length - doubtful.length,
    filesScanned: doubtful.length,
    failing: 0,
    inexact: 0,
    samples: { columns: shown.map(pathName), rows: [] },
  };
  // Equal keys can lie in any two files.
  const perScan = rule.kind === 'unique' ? doubtful.length : FILES_PER_SCAN;
  for (let start = 0; start < doubtful.length; start += perScan) {
    await database.withSession(task, async (session) => {
      const batch = doubtful.slice(start, start + perScan);
      const scanned = await scan(session, storage, batch, needed);
      const sql = offencesSql(scanned.sql, needed, rule, shown);
      const [failing, inexact] = await tally(session, sql);
      findings.failing += failing;
      findings.inexact += inexact;
      const wanted = SAMPLES - findings.samples.rows.length;
      if (wanted === 0 || failing + inexact === 0) return;
      // Rows with the same key are shown together.
      const key =
        rule.kind === 'unique' ? rule.paths.map((path) => `shown${shown.indexOf(path)}, `) : [];
      const rows = await session.rows(
        `FROM (${sql}) ORDER BY fails DESC, ${key.join('')}${FILE_COLUMN}, ${ROW_COLUMN} LIMIT ${wanted}`,
      );
      findings.samples.rows.push(...rows.map((row) => encode(row.slice(2))));
    });
  }
  return findings;
}
