import type { Session } from '../duckdb/session';
import { FILE_COLUMN, ROW_COLUMN, sqlType } from '../duckdb/sql';
import { fromScalar } from '../duckdb/values';
import { groupBy } from '../model/collections';
import type { DataFile } from '../model/data-file';
import { isPrimitive, type Field } from '../model/schema';
import { groupBySchema, readParquetSql, storedColumns } from './parquet-schema';
import { Projection } from './projection';
import type { FilePart } from './row-groups';

export interface LocalFile extends Pick<DataFile, 'constant'> {
  path: string;
}

interface NumberedFile extends LocalFile {
  index: number;
}

function constantFields(file: LocalFile, fields: Field[]): Field[] {
  return fields.filter((field) => file.constant(field) !== undefined);
}

/** A table of each file's place in the scan and its partition values, by its place in the group. */
function constantsTable(
  session: Session,
  files: NumberedFile[],
  constants: Field[],
): Promise<string> {
  const columns = constants.map((field, index) => `, k${index} ${sqlType(field.type)}`).join('');
  const rows = files.map((file, place) => [
    BigInt(place),
    file.index,
    ...constants.map((field) =>
      isPrimitive(field.type) ? fromScalar(field.type, file.constant(field) ?? null) : null,
    ),
  ]);
  return session.temporaryTable(`place UBIGINT, file INTEGER${columns}`, rows);
}

/** `files` share one Parquet schema, and take the same fields from metadata. */
async function groupSql(
  session: Session,
  files: NumberedFile[],
  fields: Field[],
  projection: Projection,
  part: FilePart | undefined,
): Promise<string> {
  const [first] = files;
  const constants = first ? constantFields(first, fields) : [];
  projection.requireIdentifiable(fields.filter((field) => !constants.includes(field)));
  const values = fields.map((field, index) => {
    const constant = constants.indexOf(field);
    return `, ${constant < 0 ? projection.sqlFor(field) : `k${constant}`} AS c${index}`;
  });
  const select = (file: string) =>
    `SELECT ${file} AS ${FILE_COLUMN}, file_row_number AS ${ROW_COLUMN}${values.join('')}`;
  const source = `${await readParquetSql(
    session,
    files.map((file) => file.path),
  )} AS stored(${projection.aliases.join(', ')})`;
  const start = first?.index ?? 0;
  // Right on the reader, so that it passes over the other row groups: a partial copy lacks them.
  const where = part
    ? ` WHERE file_row_number >= ${part.firstRow} AND file_row_number < ${part.firstRow + part.rows}`
    : '';
  if (constants.length === 0 && files.every((file, place) => file.index === start + place)) {
    return `${select(`CAST(file_index + ${start} AS INTEGER)`)} FROM ${source}${where}`;
  }
  return `${select('file')} FROM ${source} JOIN ${await constantsTable(session, files, constants)} ON place = file_index${where}`;
}

/** Balanced, because a long chain of unions overruns DuckDB's depth limit. */
function unionAll(selects: string[]): string {
  if (selects.length <= 2) return selects.map((select) => `(${select})`).join(' UNION ALL ');
  const half = Math.ceil(selects.length / 2);
  return unionAll([unionAll(selects.slice(0, half)), unionAll(selects.slice(half))]);
}

/** SQL for every row of the files, deleted or not: its file and position, then `c0`, `c1`… */
export async function fileRelation(
  session: Session,
  files: LocalFile[],
  fields: Field[],
  part?: FilePart,
): Promise<string> {
  if (files.length === 0) {
    const values = fields.map(
      (field, index) => `, CAST(NULL AS ${sqlType(field.type)}) AS c${index}`,
    );
    return `SELECT 0 AS ${FILE_COLUMN}, CAST(0 AS BIGINT) AS ${ROW_COLUMN}${values.join('')} WHERE false`;
  }
  const numbered = files.map((file, index) => ({ ...file, index }));
  const selects: string[] = [];
  for (const group of await groupBySchema(
    session,
    files.map((file) => file.path),
  )) {
    const projection = new Projection(await storedColumns(session, group), group.paths[0] ?? '');
    const paths = new Set(group.paths);
    const members = numbered.filter((file) => paths.has(file.path));
    const shapeOf = (file: LocalFile) =>
      constantFields(file, fields)
        .map((field) => field.identity)
        .join('\0');
    for (const alike of groupBy(members, shapeOf)) {
      selects.push(await groupSql(session, alike, fields, projection, part));
    }
  }
  return unionAll(selects);
}
