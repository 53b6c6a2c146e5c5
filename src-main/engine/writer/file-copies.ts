import { isDeepStrictEqual } from 'node:util';
import { columnSql } from '../duckdb/sql';
import { isParquet, spellingKey, type DataFile } from '../model/data-file';
import type { Field } from '../model/schema';
import type { Partition } from '../model/writing';
import { rebasesOf } from '../scan/legacy-calendar';
import { groupBySchema, readParquetSql, storedColumns } from '../scan/parquet-schema';
import { isCached, parquetPaths } from '../scan/presence';
import { findStored, Projection } from '../scan/projection';
import { inBatch } from '../storage/storage';
import { sumOf } from '../util/collections';
import { codecOf } from './kept-codec';
import { storedValues } from './parquet-files';
import { sharedPartition, splitByPartition } from './partitions';
import { measure } from './statistics';
import type { RowWriter } from './writer';

/**
 * The columns of the files at `paths`, if they read the same under any metadata, and are stored just
 * as in the `live` files. Whether a column is marked as required plays no part.
 */
async function commonColumns({ session, target }: RowWriter, paths: string[], live: string[]) {
  const [first, ...others] = await groupBySchema(session, [...paths, ...live]);
  if (!first || (await rebasesOf(session, paths)).size > 0) return undefined;
  const columns = await storedColumns(session, first);
  for (const group of others) {
    const shape = [group.root.children, await storedColumns(session, group)];
    if (!isDeepStrictEqual(shape, [first.root.children, columns])) return undefined;
  }
  const stored = new Set(target.layout.fields.map(({ identity }) => identity));
  const isThere = (field: Field) => !stored.has(field.identity) || findStored(field, columns);
  return target.schema.every(isThere) ? columns : undefined;
}

/**
 * Adds byte-for-byte copies of some old files, in place of the `live` ones. It does nothing, and
 * gives false, unless the copies are as good as files that are written now.
 */
export async function copyFiles(
  writer: RowWriter,
  files: DataFile[],
  live: DataFile[],
): Promise<boolean> {
  if (![...files, ...live].every(isParquet)) return false;
  const { storage } = writer.context;
  const bytes = sumOf([...files, ...live].filter(isCached), ({ size }) => size);
  // Two calls may run at once. Rows that do not fit are rewritten, part by part.
  if (bytes > 0 && bytes > (storage.cache?.room().limit ?? Infinity) / 4) return false;
  return inBatch(storage, () => copyIfAlike(writer, files, live));
}

async function copyIfAlike(writer: RowWriter, files: DataFile[], live: DataFile[]) {
  const { context, session, target } = writer;
  const { layout } = target;
  const spellings = new Set(live.map(spellingKey));
  const isPlain = (file: DataFile) => file.deletes.length === 0 && spellings.has(spellingKey(file));
  // A copy would give its rows new ids, or old versions.
  if (layout.writeConstraints.lineage || !files.every(isPlain)) return false;
  const pathsOf = (some: DataFile[]) => parquetPaths(session, context.storage, some);
  const paths = await pathsOf(files);
  const columns = await commonColumns(writer, paths, await pathsOf(live));
  if (!columns) return false;

  const copies: { origin: DataFile; path: string; partition: Partition }[] = [];
  for (const [index, origin] of files.entries()) {
    const known = sharedPartition(layout, [origin]);
    const [partition, other] = known
      ? [known]
      : (await splitByPartition(session, target, await writer.scan([origin]))).partitions;
    if (!partition || other) return false;
    copies.push({ origin, path: paths[index] ?? '', partition });
  }
  for (const { origin, path, partition } of copies) {
    const projection = new Projection(columns, path);
    const values = target.schema.map(
      (field) => `${projection.sqlFor(field)} AS ${columnSql(target.schema, [field])}`,
    );
    const rows = `SELECT ${values.join(', ')}
      FROM ${await readParquetSql(session, [path])} AS stored(${projection.aliases.join(', ')})`;
    const reader = `(SELECT ${storedValues(target).columns.join(', ')} FROM (${rows}))`;
    const contents = await measure(session, path, layout.fields, reader);
    const codec = await codecOf(session, context.storage, origin);
    await writer.putFile(path, { ...contents, partition }, origin, codec);
  }
  return true;
}
