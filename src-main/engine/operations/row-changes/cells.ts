import { invalidInput, LakewrightError } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import type { CellEdit, RowPlace } from '../../../contract/row-changes';
import type { Cell } from '../../../contract/rows';
import { plural } from '../../../contract/text';
import { ROW_COLUMN } from '../../duckdb/sql';
import { inZone, mayMatch, toDuckDb, toSparkSql, type Expression } from '../../expression';
import type { Assignment } from '../../expression/assignment';
import { cast, isInstant } from '../../expression/casts/cast';
import { isNull } from '../../expression/predicates';
import { BOOLEAN, columnAt, comparison, constantOf, literal, STRING } from '../../expression/tree';
import { fileInZone, type DataFile } from '../../model/data-file';
import { collectFiles } from '../../model/file-sets';
import { parseScalar } from '../../model/scalars';
import { isPrimitive, typeName, type Field, type Schema } from '../../model/schema';
import { isZoneless, type TimeZone } from '../../model/time-zone';
import { scanEncoder } from '../../scan/cells';
import { scan } from '../../scan/scan';
import { describeRow } from '../../writer/brief-rows';
import { columnList } from '../../writer/survey';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { sha256 } from '../plans/plan-document';
import { requireColumn } from '../requirements';
import { proposeEdit, rowsText } from '../writing/edit';
import { targetOf } from '../writing/job';
import { keep, PLACE } from '../writing/matched-rows';
import { newValues } from './new-values';
import { tableScope } from './where';

const EDIT_COLUMN = '__lakewright_edit';

/** Identifies a file by a digest, since its path can hold partition values. */
const fileId = ({ location }: DataFile) => sha256(location).slice(0, 16);

const unnested = (schema: Schema) => schema.filter(({ type }) => isPrimitive(type));

/** Names an edited row by file and position, so that a saved plan holds none of its values. */
export function placeOf(
  schema: Schema,
  file: DataFile,
  position: number,
  edit: CellEdit,
): RowPlace {
  const columns = Object.keys(edit.row);
  const isWhole = unnested(schema).every(({ name }) => columns.includes(name));
  return { file: fileId(file), position, ...(!isWhole && { columns }) };
}

async function rowAt(
  { context, base, task, zone }: PlanningContext,
  files: DataFile[],
  place: RowPlace,
) {
  const fields =
    place.columns?.map((name) => requireColumn(base.schema, name)) ?? unnested(base.schema);
  const holders = files
    .filter((file) => fileId(file) === place.file)
    .map((file) => fileInZone(file, zone));
  const [values] = await context.database.withSession(task, async (session) => {
    const { sql } = await scan(session, context.storage, holders, fields);
    return session.rows(
      `SELECT ${columnList(fields)} FROM (${sql}) WHERE ${ROW_COLUMN} = ${place.position}`,
    );
  });
  if (!values) {
    throw new LakewrightError('not-found', 'An edited row is no longer where the plan found it.', {
      hint: 'It has been changed, deleted or compacted since. Make the edit again.',
    });
  }
  const cells = scanEncoder(fields)(values);
  return Object.fromEntries(fields.map(({ name }, index) => [name, cells[index] ?? null]));
}

/** Reads back the values of the edited rows, which a saved plan names only by file and position. */
export async function withRows(
  planning: PlanningContext,
  { edits }: IntentOf<'edit-cells'>,
): Promise<CellEdit[]> {
  const wanted = new Set(edits.flatMap(({ row, at }) => (at && !row ? [at.file] : [])));
  const files =
    wanted.size === 0
      ? []
      : await collectFiles(planning.base.files(planning.task), (file) => wanted.has(fileId(file)));
  const found: CellEdit[] = [];
  for (const { row, at, set } of edits)
    found.push({ row: row ?? (at ? await rowAt(planning, files, at) : {}), set });
  return found;
}

/** Parses a cell's text as the column's type, without the rounding that a cast would do. */
function valueOf({ name, type }: Field, cell: Cell, zone: TimeZone | undefined): Expression {
  if (cell === null) return literal(type, null);
  if (!isPrimitive(type))
    throw invalidInput(
      `${name} is ${typeName(type)}, and is not edited as text.`,
      'Use an update.',
    );
  const value = parseScalar(type, cell);
  if (value !== undefined && isInstant(type) && isZoneless(cell))
    return inZone(cast(literal(STRING, cell), type), zone);
  if (value !== undefined) return literal(type, value);
  throw invalidInput(
    `Column ${name} is ${typeName(type)}, and cannot hold ${JSON.stringify(cell)}.`,
    'Write the value as the grid shows others in that column.',
  );
}

const anyOf = (kind: 'and' | 'or', operands: Expression[]): Expression =>
  operands.length === 1 && operands[0] ? operands[0] : { kind, type: BOOLEAN, operands };

export function parseCellEdits(schema: Schema, edits: CellEdit[], zone?: TimeZone) {
  const parsed = edits.map(({ row, set }) => {
    const entries = (cells: CellEdit['row']) =>
      Object.entries(cells).map(([name, cell]) => {
        const field = requireColumn(schema, name);
        return { path: [field], value: valueOf(field, cell, zone) };
      });
    const keys = entries(row);
    const tests = keys.map(({ path, value: right }): Expression => {
      const left = columnAt(path, right.type);
      return constantOf(right) === null ? isNull(left) : comparison('=', left, right);
    });
    const assignments: Assignment[] = entries(set);
    if (tests.length === 0 || assignments.length === 0)
      throw invalidInput('An edit names no row, or sets nothing.', 'Give both "row" and "set".');
    return { test: anyOf('and', tests), keys, assignments };
  });
  return {
    parsed,
    predicate: anyOf(
      'or',
      parsed.map(({ test }) => test),
    ),
  };
}

function notOneRow({ row }: CellEdit, count: number): LakewrightError {
  const columns = Object.keys(row).map((name) => ({ name }));
  const described = describeRow(columns, Object.values(row));
  return count === 0
    ? invalidInput(
        `The table has no row ${described}.`,
        'It may have changed since. Look at it again.',
      )
    : invalidInput(
        `${plural(count, 'row')} are ${described}, and an edit must name one.`,
        'Remove the duplicates first, or change them all with an update.',
      );
}

/** Rows are found by their values, so an edit survives a compaction and never hits another row. */
export async function proposeCellEdits(
  planning: PlanningContext,
  intent: IntentOf<'edit-cells'>,
): Promise<Proposal> {
  const target = await targetOf(planning, {});
  const { schema } = target;
  const edits = await withRows(planning, intent);
  const { parsed, predicate } = parseCellEdits(schema, edits, planning.zone);
  const tests = parsed.map(({ test }) => toDuckDb(test, schema));
  const files = (
    await collectFiles(planning.base.files(planning.task), (file) =>
      mayMatch(predicate, (column) => fileInZone(file, planning.zone).range(column)),
    )
  ).map((file) => fileInZone(file, planning.zone));
  let places: number[][] = [];
  const proposal = await proposeEdit(planning, {
    intent,
    operation: 'update',
    title: ({ changed }) => `Edit ${rowsText(changed)}`,
    files,
    use: { assignments: parsed.flatMap(({ assignments }) => assignments) },
    predicate: toSparkSql(predicate),
    // The predicate holds the rows' values, which a commit must not record.
    isNarrower: true,
    whenIdle: 'No row is edited.',
    async find(session, scanned) {
      const which = `CASE ${tests.map((test, index) => `WHEN ${test} THEN ${index}`).join(' ')} END`;
      const found = await keep(
        session,
        'edited',
        `FROM (SELECT *, ${which} AS ${EDIT_COLUMN} FROM (${scanned})) WHERE ${EDIT_COLUMN} IS NOT NULL`,
      );
      const [counts = []] = await session.rows(
        `SELECT count(*), ${tests.map((test) => `count(CASE WHEN ${test} THEN 1 END)`).join(', ')} FROM ${found}`,
      );
      const [total, ...each] = counts.map(Number);
      for (const [index, edit] of edits.entries())
        if (each[index] !== 1) throw notOneRow(edit, each[index] ?? 0);
      if (total !== each.length)
        throw invalidInput('Two edits name the same row.', 'Put its cells in one edit.');
      const rows = await session.rows(`SELECT ${PLACE} FROM ${found} ORDER BY ${EDIT_COLUMN}`);
      places = rows.map((row) => row.map(Number));
      const scope = (index: number) =>
        tableScope(schema, `${found} WHERE ${EDIT_COLUMN} = ${index}`);
      return {
        updates: parsed.map(({ assignments }, index) =>
          newValues(target, assignments, scope(index)),
        ),
      };
    },
  });
  const placed = edits.map((edit, index) => {
    const [file = 0, position = 0] = places[index] ?? [];
    return { ...edit, at: placeOf(schema, files[file] as DataFile, position, edit) };
  });
  return { ...proposal, intent: { ...(proposal.intent as typeof intent), edits: placed } };
}
