import type { DuckDBValue } from '@duckdb/node-api';
import type { Session } from '../duckdb/session';
import { FILE_COLUMN, literalSql, ROW_COLUMN, sqlType, unionAll } from '../duckdb/sql';
import { fromScalar } from '../duckdb/values';
import type { DataFile } from '../model/data-file';
import { allFields, isPrimitive, isReadable, type Field } from '../model/schema';
import { groupBy } from '../util/collections';
import { mapBounded } from '../util/concurrency';
import { columnsOfEach, rebasesOfEach } from './alike-files';
import { withJsonNulls } from './json-nulls';
import { nestedJsonNulls } from './nested-json-nulls';
import { readParquetSql } from './parquet-schema';
import { findStored, Projection, undecodedIn } from './projection';
import type { FilePart } from './row-groups';
import type { LoadMask } from './row-masks';

/** DuckDB copies a constant list for every 2,048 rows, so a join is cheaper for longer ones. */
export const MOST_LISTED_FILES = 256;
const MASKS_PER_BATCH = 16;
const CONSTANTS_PER_BATCH = 2048;

interface NumberedFile extends Pick<DataFile, 'constant'> {
  /** The file's index in the whole scan. */
  index: number;
  mask?: LoadMask;
}

/** What metadata says about the rows of one `read_parquet`, as SQL over its `file_index`. */
interface FileValues {
  /** A row's `NumberedFile.index`. */
  file: string;
  constants: string[];
  /** A JOIN clause to put after `read_parquet`, or empty. */
  join: string;
}

async function* valueRows(files: NumberedFile[], fields: Field[]): AsyncGenerator<DuckDBValue[][]> {
  const step = files[0]?.mask ? MASKS_PER_BATCH : CONSTANTS_PER_BATCH;
  for (let start = 0; start < files.length; start += step) {
    yield await mapBounded(files.slice(start, start + step), async (file, offset) => [
      BigInt(start + offset),
      file.index,
      (await file.mask?.()) ?? null,
      ...fields.map((field) =>
        isPrimitive(field.type) ? fromScalar(field.type, file.constant(field) ?? null) : null,
      ),
    ]);
  }
}

/** SQL for a field's value, if that is the same in all the files. */
function sharedConstant([first, ...others]: NumberedFile[], field: Field): string | undefined {
  const value = first?.constant(field) ?? null;
  const isShared = others.every((file) => Object.is(file.constant(field), value));
  return isShared ? literalSql(field.type, isPrimitive(field.type) ? value : null) : undefined;
}

/** `fields` are constant in each of the files. Either all of the files have a mask, or none has. */
async function fileValues(
  session: Session,
  files: NumberedFile[],
  fields: Field[],
): Promise<FileValues> {
  const start = files[0]?.index ?? 0;
  const isMasked = files[0]?.mask !== undefined;
  const counted = files.every(({ index }, place) => index === start + place)
    ? `CAST(file_index + ${start} AS INTEGER)`
    : undefined;
  const shared = fields.map((field) => sharedConstant(files, field));
  if (counted && !isMasked && shared.every((sql) => sql !== undefined))
    return { file: counted, constants: shared, join: '' };

  const names = fields.map((_, index) => `k${index}`);
  const columns = fields.map(({ type }, index) => `, k${index} ${sqlType(type)}`).join('');
  const table = await session.temporaryTable(
    `place UBIGINT, file INTEGER, mask BIT${columns}`,
    valueRows(files, fields),
  );
  if (isMasked || files.length > MOST_LISTED_FILES) {
    const isLive = isMasked ? ' AND get_bit(mask, CAST(file_row_number AS INTEGER)) = 0' : '';
    return { file: 'file', constants: names, join: `JOIN ${table} ON place = file_index${isLive}` };
  }

  // A look-up runs once for a batch of rows, and not at all for a column that the query leaves out.
  const lists = session.freshName('lists');
  const members = ['file', ...names].map((name) => `${name}: list(${name} ORDER BY place)`);
  await session.run(`SET VARIABLE ${lists} = (SELECT {${members.join(', ')}} FROM ${table})`);
  const lookUp = (name: string) =>
    `getvariable('${lists}').${name}[CAST(file_index AS BIGINT) + 1]`;
  return { file: counted ?? lookUp('file'), constants: names.map(lookUp), join: '' };
}

export interface LocalFile
  extends Omit<NumberedFile, 'index'>, Pick<DataFile, 'honoursLegacyCalendar' | 'zone'> {
  path: string;
}

function constantFields(file: LocalFile, fields: Field[]): Field[] {
  return fields.filter((field) => file.constant(field) !== undefined && isReadable(field));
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
  const nested = await nestedJsonNulls(session, { files, file, part }, columns, fields);
  const values: string[] = [];
  for (const [index, field] of fields.entries()) {
    let value = constants[constant.indexOf(field)] ?? projection.sqlFor(field, nested.restore);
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
  // Filter directly on `read_parquet`, so that it skips the row groups that a partial copy lacks.
  const where = part
    ? `WHERE file_row_number >= ${part.firstRow} AND file_row_number < ${part.firstRow + part.rows}`
    : '';
  return `SELECT ${file} AS ${FILE_COLUMN}, file_row_number AS ${ROW_COLUMN}${values.join('')}
    FROM ${reader} AS stored(${projection.aliases.join(', ')}) ${join} ${nested.join} ${where}`;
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
  if (!fields.every(isReadable))
    session.explainFailures((message) => Promise.resolve(undecodedIn(fields, message)));
  const paths = files.map(({ path }) => path);
  const dated = fields.filter(hasDates);
  const columnsOf = await columnsOfEach(session, paths);
  const schemas = [...new Set(columnsOf.values())];
  const mayBeLegacy = (file: LocalFile) =>
    file.honoursLegacyCalendar && dated.some((field) => file.constant(field) === undefined);
  const rebases = await rebasesOfEach(
    session,
    files.filter(mayBeLegacy).map(({ path }) => path),
    files[0]?.zone?.name,
  );

  const shapeOf = (file: LocalFile) =>
    [
      schemas.indexOf(columnsOf.get(file.path) ?? []),
      rebases.get(file.path)?.key,
      file.mask !== undefined,
      ...constantFields(file, fields).map(({ identity }) => identity),
    ].join('\0');
  const numbered = files.map((file, index) => ({ ...file, index }));
  const selects: string[] = [];
  for (const alike of groupBy(numbered, shapeOf)) {
    const path = alike[0]?.path ?? '';
    const projection = new Projection(columnsOf.get(path) ?? [], path, rebases.get(path));
    selects.push(await groupSql(session, alike, fields, projection, part));
  }
  return unionAll(selects);
}
