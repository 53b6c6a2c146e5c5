import type { Session } from '../duckdb/session';
import { FILE_COLUMN, quoteName, ROW_COLUMN, sqlNames } from '../duckdb/sql';
import type { DataFile } from '../model/data-file';
import type { Schema } from '../model/schema';
import type { Storage } from '../storage/storage';
import { equalityFilter } from './equality-deletes';
import { fileRelation } from './file-relation';
import { parquetPaths } from './presence';
import type { FilePart } from './row-groups';
import { maskLoaders } from './row-masks';

export interface Scan {
  /** The live rows: `FILE_COLUMN`, `ROW_COLUMN` and `columns`. Valid in its session only. */
  sql: string;
  /** The quoted name of each field of the schema. */
  columns: string[];
  /** Every local file that the SQL reads. */
  paths: string[];
}

/** The one way from data files to rows. With `part`, it reads only that part of a single file. */
export async function scan(
  session: Session,
  storage: Storage,
  files: DataFile[],
  schema: Schema,
  part?: FilePart,
): Promise<Scan> {
  const paths = await parquetPaths(session, storage, files, part?.ranges);
  const masks = await maskLoaders(session, files, paths);
  const local = files.map((file, index) => ({
    path: paths[index] ?? '',
    constant: file.constant.bind(file),
    mask: masks[index],
    honoursLegacyCalendar: file.honoursLegacyCalendar,
    zone: file.zone,
  }));
  const live = await equalityFilter(session, storage, files, schema.length);
  const relation = await fileRelation(session, local, [...schema, ...live.extraFields], part);
  const columns = sqlNames(schema).map(quoteName);
  const values = columns.map((name, index) => `, scanned.c${index} AS ${name}`).join('');
  const where = live.conditions.length > 0 ? ` WHERE ${live.conditions.join(' AND ')}` : '';
  return {
    sql: `SELECT ${FILE_COLUMN}, ${ROW_COLUMN}${values} FROM (${relation}) AS scanned${where}`,
    columns,
    paths: [...paths, ...live.paths],
  };
}
