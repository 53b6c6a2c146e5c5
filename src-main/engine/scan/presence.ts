import { existsSync } from 'node:fs';
import { hasCode, LakewrightError, notSupported } from '../../contract/errors';
import { bytes } from '../../contract/text';
import type { Session } from '../duckdb/session';
import type { DataFile, NeededFile } from '../model/data-file';
import type { ByteRange, Entry, Storage } from '../storage/storage';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';
import { declined, decodeStored } from './corruption';

const LARGE_BYTES = 32 * 2 ** 20;
/** What is wrong with a needed file, as the end of a sentence; null if nothing is. */
export function faultOf({ size }: NeededFile, entry: Entry | null): string | null {
  if (entry?.kind !== 'file') return 'is missing';
  if ('exactly' in size) {
    return entry.size === size.exactly
      ? null
      : `has ${entry.size} bytes, not the recorded ${size.exactly}`;
  }
  return entry.size >= size.atLeast
    ? null
    : `has ${entry.size} bytes, and needs at least ${size.atLeast}`;
}

function unreadable(location: string, fault: string): LakewrightError {
  return new LakewrightError('files-missing', `Cannot read these rows: ${location} ${fault}.`, {
    path: location,
    hint: 'A clean-up or a failed copy can do this. Run doctor, put the file back from a backup, or read another version.',
  });
}

/** A path to read the file from, once it is known to be there and whole. */
export async function checkedPath(storage: Storage, file: NeededFile): Promise<string> {
  const fault = faultOf(file, await storage.stat(file.location));
  if (fault !== null) throw unreadable(file.location, fault);
  return storage.localPath(file.location);
}

type ParquetFile = Pick<DataFile, 'location' | 'fileFormat' | 'size'> & { records?: number | null };

async function footerRows(session: Session, path: string): Promise<number | undefined> {
  try {
    const [row] = await session.rows(
      `SELECT num_rows FROM parquet_file_metadata(${await session.fileList([path])})`,
    );
    return Number(row?.[0]);
  } catch (error) {
    if (hasCode(error, 'query-failed')) return undefined;
    throw error;
  }
}

const DECODING_FAILURE = /^(Invalid|Invalid Input|IO|Serialization) Error/;

/** DuckDB does not say which file it failed to decode, so each is read alone. */
async function undecodable(
  session: Session,
  files: ParquetFile[],
  paths: string[],
): Promise<LakewrightError | undefined> {
  for (const [index, file] of files.entries()) {
    const path = paths[index] ?? '';
    // The copies of an earlier batch were read, and are gone.
    if (path !== file.location && !existsSync(path)) continue;
    const stored = await decodeStored(session, path, 'strict');
    if ('rows' in stored || stored.reason.startsWith('Conversion')) continue;
    return stored.isCorrupt
      ? unreadable(file.location, 'is corrupt')
      : declined(file.location, stored.reason);
  }
  return undefined;
}

/** Paths on this machine for the files. Before a large download starts, it says how large. */
async function localCopies(
  storage: Storage,
  files: { location: string; entry: Entry }[],
  { signal, report }: Task,
  ranges?: ByteRange[],
): Promise<string[]> {
  const total =
    ranges?.reduce((sum, { length }) => sum + length, 0) ??
    (await storage.downloadSize?.(files)) ??
    0;
  const label = `Downloading ${bytes(total)}`;
  if (total >= LARGE_BYTES) report({ label, fraction: 0, isNotice: true });
  let done = 0;
  const onBytes = (count: number) =>
    report({ label, fraction: Math.min(1, (done += count) / total) });
  return mapBounded(files, ({ location, entry }) =>
    storage.localPath(location, { entry, ranges, signal, onBytes }),
  );
}

/**
 * Local paths for Parquet files. Some writers record sizes wrongly, so a file of another size is
 * still read if its footer is whole and has the recorded number of rows. With `ranges`, only those
 * bytes of a remote file are fetched.
 */
export async function parquetPaths(
  session: Session,
  storage: Storage,
  files: ParquetFile[],
  ranges?: ByteRange[],
): Promise<string[]> {
  const foreign = files.find(({ fileFormat }) => fileFormat.toLowerCase() !== 'parquet');
  if (foreign) throw notParquet(foreign);
  const found = await mapBounded(files, async (file, index) => {
    session.task.signal.throwIfAborted();
    session.task.report({ label: 'Checking data files', fraction: index / files.length });
    const { location, size } = file;
    const entry = await storage.stat(location);
    if (entry?.kind !== 'file') throw unreadable(location, 'is missing');
    return { file, location, entry, fault: faultOf({ location, size: { exactly: size } }, entry) };
  });
  const paths = await localCopies(storage, found, session.task, ranges);
  for (const [index, { file, fault }] of found.entries()) {
    if (fault === null) continue;
    const rows = await footerRows(session, paths[index] ?? '');
    if (rows === undefined || rows !== (file.records ?? rows))
      throw unreadable(file.location, fault);
  }
  session.explainFailures(async (message) =>
    DECODING_FAILURE.test(message) ? undecodable(session, files, paths) : undefined,
  );
  return paths;
}

function notParquet({ location, fileFormat }: ParquetFile): LakewrightError {
  return notSupported(
    `Cannot read ${location}: Lakewright reads Parquet files, and this one is ${fileFormat.toUpperCase()}.`,
    'History, metadata and restore still work. Read the rows with another engine.',
    { path: location },
  );
}
