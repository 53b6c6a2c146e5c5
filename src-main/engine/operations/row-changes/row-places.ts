import { createHash } from 'node:crypto';
import { LakewrightError } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import type { CellEdit, RowPlace } from '../../../contract/row-changes';
import { ROW_COLUMN } from '../../duckdb/sql';
import { fileInZone, type DataFile } from '../../model/data-file';
import { collectFiles } from '../../model/file-sets';
import { isPrimitive, type Schema } from '../../model/schema';
import { scanEncoder } from '../../scan/cells';
import { scan } from '../../scan/scan';
import { columnList } from '../../writer/survey';
import type { PlanningContext } from '../plans/proposal';
import { requireColumn } from '../requirements';

/** A saved plan names an edited row by where it lies, and so holds none of its values. */

/** A digest, since a path can hold partition values. */
const fileId = ({ location }: DataFile): string =>
  createHash('sha256').update(location).digest('hex').slice(0, 16);

const unnested = (schema: Schema) => schema.filter(({ type }) => isPrimitive(type));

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

/** Gives the edits of a saved plan their rows' values again. */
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
