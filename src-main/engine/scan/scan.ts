import type { Session } from '../duckdb/session';
import { quoteName, sqlNames } from '../duckdb/sql';
import { neededByAll, type DataFile } from '../model/data-file';
import type { Schema } from '../model/schema';
import type { Storage } from '../storage/storage';
import { DeferredScan, isWorthDeferring } from './deferred-scan';
import { scanLocal } from './local-scan';
import { isRemote, pathsOf, presentFiles } from './presence';
import type { FilePart } from './row-groups';

export interface Scan {
  /** The live rows: `FILE_COLUMN`, `ROW_COLUMN` and `columns`. Valid in its session only. */
  sql: string;
  /** The quoted name of each field of the schema. */
  columns: string[];
  /** Every local file that the SQL reads, apart from those in `folder`. */
  paths: string[];
  /** Where the copies of a deferred scan will be. */
  folder?: string;
}

/**
 * The one way from data files to rows. With `part`, it reads only that part of a single file. A
 * large scan of remote files is deferred: each statement that reads it fetches what it needs.
 */
export async function scan(
  session: Session,
  storage: Storage,
  files: DataFile[],
  schema: Schema,
  part?: FilePart,
): Promise<Scan> {
  const columns = sqlNames(schema).map(quoteName);
  const present = await presentFiles(session, storage, files);
  const { cache } = storage;
  if (!part && cache && (await isWorthDeferring(storage, cache, present))) {
    const deferred = new DeferredScan(session, storage, cache, present, schema);
    const locations = neededByAll(files).map(({ location }) => location);
    return {
      sql: await session.deferred.add(deferred),
      columns,
      paths: locations.filter((location) => !isRemote({ location })),
      folder: await cache.folderInUse(),
    };
  }
  const wanted = part ? present.map((one) => ({ ...one, ranges: part.ranges })) : present;
  const paths = await pathsOf(session, storage, wanted);
  const local = { files, paths, fields: schema, columns, part };
  return { sql: await scanLocal(session, storage, local), columns, paths };
}
