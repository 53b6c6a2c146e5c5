import type { DuckDBValue } from '@duckdb/node-api';
import { LakewrightError } from '../../contract/errors';
import type { Session } from '../duckdb/session';
import { columnSql, fieldIdsSql, quoteName, sqlNames } from '../duckdb/sql';
import { childrenOf, mapChildren, typeName, type Field } from '../model/schema';
import {
  DEFAULT_CODEC,
  MOST_ROW_GROUP_BYTES,
  type ParquetSettings,
} from '../model/write-properties';
import type { WriteTarget } from '../model/writing';
import { PROLEPTIC_CALENDAR } from '../scan/legacy-calendar';
import { asParts, rebuildSql } from './nested-sql';
import { PARTITION_COLUMN } from './partitions';

const UNWRITABLE = new Set(['unsupported', 'void']);

/** The field under the name that it has in new files. */
export function asStored(field: Field): Field {
  if (UNWRITABLE.has(field.type.kind))
    throw unwritable(`${field.name}, of type ${typeName(field.type)}`);
  const type = mapChildren(field.type, asStored);
  const stored = { ...field, name: field.stored.names[0] ?? field.name, type };
  requireOwnNames([stored]);
  requireOwnNames(childrenOf(type));
  return stored;
}

function unwritable(what: string): LakewrightError {
  return new LakewrightError('unsupported', `Lakewright cannot write ${what}.`, {
    hint: 'Nothing was changed. Make this change with another engine.',
  });
}

/** Refuses a field without an id that DuckDB would rename, since readers would see only nulls. */
export function requireOwnNames(stored: Field[]): void {
  const names = sqlNames(stored);
  const renamed = stored.find(
    (field, at) => field.stored.id === undefined && field.name !== names[at],
  );
  if (renamed) throw unwritable(`a column that its files call ${renamed.name}`);
}

/** The fields of a data file, and a select list for them. `extras` come with their own SQL. */
export function storedValues({ schema, layout }: WriteTarget, extras: [Field, string][] = []) {
  const stored = [...layout.fields, ...extras.map(([field]) => field)].map(asStored);
  requireOwnNames(stored);
  const values = stored.map((field, index) => {
    const source = schema.find(({ identity }) => identity === field.identity);
    return source && index < layout.fields.length
      ? rebuildSql(columnSql(schema, [source]), source, field, asParts)
      : (extras[index - layout.fields.length]?.[1] ?? '');
  });
  const columns = sqlNames(stored).map(
    (name, index) => `${values[index] ?? ''} AS ${quoteName(name)}`,
  );
  return { stored, columns };
}

export interface Copy {
  /** A query whose columns are `stored`, and then `PARTITION_COLUMN` if `isSplit`. */
  sql: string;
  stored: Field[];
  isSplit: boolean;
  /** Whether the query ends in an ORDER BY, which the files must keep. Never with `isSplit`. */
  isSorted: boolean;
  fileBytes: number;
  parquet: ParquetSettings;
}

export interface CopiedFile {
  path: string;
  /** The index of its partition. */
  partition: number;
  records: number;
  /** By column, as `RETURN_STATS` gives them. */
  statistics: DuckDBValue | undefined;
}

/** Options of `COPY`. */
export function compressionSql({ codec = DEFAULT_CODEC, zstdLevel }: ParquetSettings): string {
  return `COMPRESSION ${codec}${zstdLevel === undefined ? '' : `, COMPRESSION_LEVEL ${zstdLevel}`}`;
}

/** Only for an isolated session, since the setting is the whole database's. */
export async function withThreads<T>(
  session: Session,
  count: (all: number) => number,
  work: () => Promise<T>,
): Promise<T> {
  const [[threads] = []] = await session.rows(`SELECT current_setting('threads')`);
  await session.run(`SET threads = ${Math.max(1, count(Number(threads)))}`);
  const result = await work();
  await session.run(`SET threads = ${Number(threads)}`);
  return result;
}

/** Streams rows into Parquet files in a local folder. */
export async function copyToFolder(
  session: Session,
  folder: string,
  { sql, stored, isSplit, isSorted, fileBytes, parquet }: Copy,
): Promise<CopiedFile[]> {
  const ids = fieldIdsSql(stored);
  const options = [
    'FORMAT parquet, RETURN_STATS',
    compressionSql(parquet),
    PROLEPTIC_CALENDAR,
    `FILE_SIZE_BYTES ${Math.ceil(fileBytes)}, ROW_GROUP_SIZE_BYTES ${parquet.rowGroupBytes ?? MOST_ROW_GROUP_BYTES}`,
    ...(ids.length > 0 ? [`FIELD_IDS {${ids.join(', ')}}`] : []),
    ...(isSplit ? [`PARTITION_BY (${PARTITION_COLUMN})`] : []),
  ];
  const copy = () => session.rows(`COPY (${sql}) TO $1 (${options.join(', ')})`, [folder]);
  // ORDER_BY sorts each file by itself, so that their ranges overlap, and runs out of memory on
  // gigabytes. A sorted query spills, and one thread writes its rows in order.
  const files = await (isSorted ? withThreads(session, () => 1, copy) : copy());
  const partitionOf = (path: string) =>
    isSplit ? Number(/=(\d+)[/\\][^/\\]+$/.exec(path)?.[1]) : 0;
  return files
    .map(([path, records, , , statistics]) => ({
      path: String(path),
      partition: partitionOf(String(path)),
      records: Number(records),
      statistics,
    }))
    .filter(({ records }) => records > 0)
    .sort((left, right) => left.path.localeCompare(right.path, 'en', { numeric: true }));
}
