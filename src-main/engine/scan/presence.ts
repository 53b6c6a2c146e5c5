import { existsSync } from 'node:fs';
import { hasCode, LakewrightError, notSupported } from '../../contract/errors';
import { bytes } from '../../contract/text';
import type { Session } from '../duckdb/session';
import { hasReadableRows, isAvro, type DataFile, type NeededFile } from '../model/data-file';
import { isBucketUrl } from '../storage/buckets/place';
import { inBatch, statAll, type ByteRange, type Entry, type Storage } from '../storage/storage';
import { sumOf } from '../util/collections';
import { mapBounded } from '../util/concurrency';
import { pause } from '../util/pause';
import type { Task } from '../util/task';
import { avroAsParquet } from './avro';
import { declined, decodeStored, reasonOf, unreadable } from './corruption';

/** A download of this size is announced. */
export const LARGE_BYTES = 32 * 2 ** 20;
/** A cancel waits for this many. */
const STATS_AT_ONCE = 64;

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

/** A path to read the file from, once it is known to be there and whole. */
export async function checkedPath(storage: Storage, file: NeededFile): Promise<string> {
  const fault = faultOf(file, await storage.stat(file.location));
  if (fault !== null) throw unreadable(file.location, fault);
  return storage.localPath(file.location);
}

type ParquetFile = Pick<DataFile, 'location' | 'fileFormat' | 'size'> & { records?: number | null };

export const isRemote = ({ location }: { location: string }) => isBucketUrl(location);

/** Whether DuckDB reads the file from the cache. */
export const isCached = (file: ParquetFile) => isRemote(file) || isAvro(file);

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

/** A file that is there, and which of its bytes are wanted. */
export interface WantedFile<File extends ParquetFile = ParquetFile> {
  file: File;
  entry: Entry;
  /** Only these bytes of a remote file are fetched. */
  ranges?: ByteRange[];
  /** Reads what `ranges` hold, so that a sound file need not be fetched whole to clear it. */
  probe?: (path: string) => Promise<unknown>;
}

async function faultIn(session: Session, location: string, path: string) {
  const stored = await decodeStored(session, path, 'strict');
  if ('rows' in stored || stored.reason.startsWith('Conversion')) return undefined;
  return stored.isCorrupt ? unreadable(location, 'is corrupt') : declined(location, stored.reason);
}

/** DuckDB does not say which file it failed to decode, so each is read alone. */
async function undecodable(
  session: Session,
  storage: Storage,
  wanted: WantedFile[],
  paths: string[],
): Promise<LakewrightError | undefined> {
  for (const [index, { file, entry, ranges, probe }] of wanted.entries()) {
    const { location } = file;
    const path = paths[index] ?? '';
    if (!existsSync(path)) {
      // A clean-up can take a file after it was found.
      if (path === location) return unreadable(location, 'is missing');
      // The copies of an earlier batch were read, and are gone.
      continue;
    }
    if (!ranges || path === location) {
      const fault = await faultIn(session, location, path);
      if (fault) return fault;
      continue;
    }
    const reason = await probe?.(path).then(
      () => null,
      (error: unknown) => reasonOf(error, path),
    );
    if (reason === null) continue;
    // A partial copy never decodes in full, so only the whole file can be judged.
    const fault =
      entry.size <= (storage.cache?.room().free ?? Infinity)
        ? await inBatch(storage, async () => {
            const { signal } = session.task;
            return faultIn(session, location, await storage.localPath(location, { entry, signal }));
          })
        : undefined;
    if (fault || reason) return fault ?? declined(location, reason ?? '');
  }
  return undefined;
}

export const lengthOf = (ranges: ByteRange[]) => sumOf(ranges, ({ length }) => length);

/** Paths on this machine for the files. Before a large download starts, it says how large. */
async function localCopies(
  storage: Storage,
  wanted: WantedFile[],
  { signal, report }: Task,
): Promise<string[]> {
  const whole = wanted.flatMap(({ file, entry, ranges }) =>
    ranges ? [] : [{ location: file.location, entry }],
  );
  const total =
    sumOf(wanted, ({ ranges = [] }) => lengthOf(ranges)) +
    ((await storage.downloadSize?.(whole)) ?? 0);
  const label = `Downloading ${bytes(total)}`;
  if (total >= LARGE_BYTES) report({ label, fraction: 0, isNotice: true });
  let done = 0;
  const onBytes = (count: number) =>
    report({ label, fraction: Math.min(1, (done += count) / total) });
  return mapBounded(wanted, ({ file, entry, ranges }) =>
    storage.localPath(file.location, { entry, ranges, signal, onBytes }),
  );
}

/** Like `localCopies`, with each Avro file written as Parquet. */
async function withAvroFiles(session: Session, storage: Storage, wanted: WantedFile[], task: Task) {
  const others = wanted.filter(({ file }) => !isAvro(file));
  const copies = (await localCopies(storage, others, task)).reverse();
  const paths: string[] = [];
  for (const [index, { file, entry }] of wanted.entries()) {
    task.report({ label: 'Reading Avro files', fraction: index / wanted.length });
    const { location } = file;
    paths.push(
      isAvro(file)
        ? await avroAsParquet(session, storage, { location, entry })
        : (copies.pop() ?? ''),
    );
  }
  return paths;
}

/** Every later read names the entry that is found here, so a file that is replaced is noticed. */
export async function presentFiles<File extends ParquetFile>(
  { task }: Session,
  storage: Storage,
  files: File[],
): Promise<WantedFile<File>[]> {
  const foreign = files.find((file) => !hasReadableRows(file));
  if (foreign) throw unknownFormat(foreign);
  const present: WantedFile<File>[] = [];
  while (present.length < files.length) {
    await pause(task);
    task.report({ label: 'Checking data files', fraction: present.length / files.length });
    const some = files.slice(present.length, present.length + STATS_AT_ONCE);
    const locations = some.map(({ location }) => location);
    const entries = await statAll(storage, locations);
    for (const [index, file] of some.entries()) {
      const entry = entries[index];
      if (entry?.kind !== 'file') throw unreadable(file.location, 'is missing');
      present.push({ file, entry });
    }
  }
  return present;
}

/**
 * Local paths of the files as Parquet. Some writers record sizes wrongly, so a file of another size is
 * still read if its footer is whole and has the recorded number of rows.
 */
export async function pathsOf(
  session: Session,
  storage: Storage,
  wanted: WantedFile[],
  task = session.task,
): Promise<string[]> {
  const paths = await (wanted.some(({ file }) => isAvro(file))
    ? withAvroFiles(session, storage, wanted, task)
    : localCopies(storage, wanted, task));
  for (const [index, { file, entry }] of wanted.entries()) {
    const fault = faultOf({ location: file.location, size: { exactly: file.size } }, entry);
    if (fault === null) continue;
    const rows = await footerRows(session, paths[index] ?? '');
    if (rows === undefined || rows !== (file.records ?? rows))
      throw unreadable(file.location, fault);
  }
  session.explainFailures(async (message) =>
    DECODING_FAILURE.test(message) ? undecodable(session, storage, wanted, paths) : undefined,
  );
  return paths;
}

/** `presentFiles`, then `pathsOf`. With `ranges`, only those bytes of a remote file are fetched. */
export async function parquetPaths(
  session: Session,
  storage: Storage,
  files: ParquetFile[],
  ranges?: ByteRange[],
): Promise<string[]> {
  const present = await presentFiles(session, storage, files);
  return pathsOf(
    session,
    storage,
    present.map((one) => ({ ...one, ranges })),
  );
}

function unknownFormat({ location, fileFormat }: ParquetFile): LakewrightError {
  return notSupported(
    `Cannot read ${location}: Lakewright reads Parquet and Avro files, and this one is ${fileFormat.toUpperCase()}.`,
    'History, metadata and restore still work. Read the rows with another engine.',
    { path: location },
  );
}
