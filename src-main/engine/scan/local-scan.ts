import type { Session } from '../duckdb/session';
import { FILE_COLUMN, ROW_COLUMN } from '../duckdb/sql';
import type { DataFile } from '../model/data-file';
import type { Field } from '../model/schema';
import type { Storage } from '../storage/storage';
import { equalityFilter } from './equality-deletes';
import { fileRelation } from './file-relation';
import type { FilePart } from './row-groups';
import { maskLoaders } from './row-masks';

export interface LocalScan {
  files: DataFile[];
  /** Where each file's bytes are on this machine. */
  paths: string[];
  fields: Field[];
  /** The quoted name to give each field. */
  columns: string[];
  part?: FilePart;
}

/** SQL for the live rows. */
export async function scanLocal(
  session: Session,
  storage: Storage,
  { files, paths, fields, columns, part }: LocalScan,
): Promise<string> {
  const masks = await maskLoaders(session, files, paths);
  const local = files.map((file, index) => ({
    path: paths[index] ?? '',
    constant: file.constant.bind(file),
    mask: masks[index],
    honoursLegacyCalendar: file.honoursLegacyCalendar,
    zone: file.zone,
  }));
  const live = await equalityFilter(session, storage, files, fields.length);
  const relation = await fileRelation(session, local, [...fields, ...live.extraFields], part);
  const values = columns.map((name, index) => `, scanned.c${index} AS ${name}`).join('');
  return `SELECT ${FILE_COLUMN}, ${ROW_COLUMN}${values} FROM (${relation}) AS scanned ${live.joins.join(' ')}`;
}
