import type { Session } from '../duckdb/session';
import { FILE_COLUMN, ROW_COLUMN, sqlType, unionAll } from '../duckdb/sql';
import type { DataFile } from '../model/data-file';
import { allFields, type Field } from '../model/schema';
import { groupBy } from '../util/collections';
import { fileValues, type NumberedFile } from './file-values';
import { withJsonNulls } from './json-nulls';
import { rebasesOf } from './legacy-calendar';
import { groupBySchema, readParquetSql, storedColumns, type StoredColumn } from './parquet-schema';
import { findStored, Projection } from './projection';
import type { FilePart } from './row-groups';

export interface LocalFile
  extends Omit<NumberedFile, 'index'>, Pick<DataFile, 'honoursLegacyCalendar' | 'zone'> {
  path: string;
}

function constantFields(file: LocalFile, fields: Field[]): Field[] {
  return fields.filter((field) => file.constant(field) !== undefined);
}

function hasDates(field: Field): boolean {
  return allFields([field]).some(({ type }) => type.kind === 'date' || type.kind === 'timestamp');
}

/** `files` share one Parquet schema, and take the same things from metadata. */
async function groupSql(
  session: Session,
  files: (LocalFile & NumberedFile)[],
  fields: Field[],
  projection: Projection,
  part: FilePart | undefined,
): Promise<string> {
  const [first] = files;
  const constant = first ? constantFields(first, fields) : [];
  projection.requireIdentifiable(fields.filter((field) => !constant.includes(field)));
  const { file, constants, join } = await fileValues(session, files, constant);
  const { columns } = projection;
  const values: string[] = [];
  for (const [index, field] of fields.entries()) {
    let value = constants[constant.indexOf(field)] ?? projection.sqlFor(field);
    if (field.type.kind === 'variant')
      value = await withJsonNulls(
        session,
        { files, file, part },
        columns,
        findStored(field, columns),
        value,
      );
    values.push(`, ${value} AS c${index}`);
  }
  const reader = await readParquetSql(
    session,
    files.map(({ path }) => path),
  );
  // Right on the reader, so that it passes over the other row groups: a partial copy lacks them.
  const where = part
    ? `WHERE file_row_number >= ${part.firstRow} AND file_row_number < ${part.firstRow + part.rows}`
    : '';
  return `SELECT ${file} AS ${FILE_COLUMN}, file_row_number AS ${ROW_COLUMN}${values.join('')}
    FROM ${reader} AS stored(${projection.aliases.join(', ')}) ${join} ${where}`;
}

/** SQL for every row of the files that no mask hides: its file and position, then `c0`, `c1`… */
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
  const paths = files.map(({ path }) => path);
  const dated = fields.filter(hasDates);
  const groups = await groupBySchema(session, paths);
  const groupOf = new Map(groups.flatMap((group, at) => group.paths.map((path) => [path, at])));
  const columnsOf: StoredColumn[][] = [];
  for (const group of groups) columnsOf.push(await storedColumns(session, group));
  const mayBeLegacy = (file: LocalFile) =>
    file.honoursLegacyCalendar && dated.some((field) => file.constant(field) === undefined);
  const rebases = await rebasesOf(
    session,
    files.filter(mayBeLegacy).map(({ path }) => path),
    files[0]?.zone?.name,
  );

  const shapeOf = (file: LocalFile) =>
    [
      groupOf.get(file.path),
      rebases.get(file.path)?.key,
      file.mask !== undefined,
      ...constantFields(file, fields).map(({ identity }) => identity),
    ].join('\0');
  const numbered = files.map((file, index) => ({ ...file, index }));
  const selects: string[] = [];
  for (const alike of groupBy(numbered, shapeOf)) {
    const path = alike[0]?.path ?? '';
    const columns = columnsOf[groupOf.get(path) ?? -1];
    if (!columns) throw new Error(`DuckDB gave no schema for ${path}.`);
    const projection = new Projection(columns, path, rebases.get(path));
    selects.push(await groupSql(session, alike, fields, projection, part));
  }
  return unionAll(selects);
}
