import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { hasCode, LakewrightError } from '../../contract/errors';
import type { Session } from '../duckdb/session';
import type { Task } from '../util/task';
import { arrowStreams, isReaderFailure } from './parquet-wasm';

/** Failures on files that other engines may still read, such as LZO or encrypted ones. */
const NOT_DAMAGE =
  /^(Not implemented|Permission|Conversion|Binder) Error|supported|encrypt|not UTF-8/i;

/** Failures that show a breach of the Parquet format, whatever a lenient reader makes of it. */
const MALFORMED =
  /TProtocolException|TType|know what type|corrupt|Incorrect stats size|negative number|size mismatch|enough bytes|decompression fail|magic bytes|can only be set|Unsupported converted type \((?:-|2[2-9]|[3-9]\d|\d{3})/i;

export const isMalformed = (reason: string): boolean => MALFORMED.test(reason);

/** A spoilt footer can also trip one of DuckDB's own assertions. */
export function isQueryFailure(error: unknown): error is LakewrightError {
  return (
    hasCode(error, 'query-failed') ||
    (hasCode(error, 'internal') && error.message.startsWith('INTERNAL'))
  );
}

/**
 * Why a query of one file failed, without the paths and values that DuckDB quotes, which could say
 * anything, and are private. Any other error is thrown again.
 */
export function reasonOf(error: unknown, path: string): string {
  if (!isQueryFailure(error)) throw error;
  const [line = ''] = error.message.replaceAll(path, '').split('\n');
  if (line.includes('Invalid string encoding')) return 'It holds text that is not UTF-8.';
  return line.replace(/ (""|'')|\p{Cc}/gu, '').replace(/[.!]?$/, '.');
}

/** Whether a file or row group that DuckDB failed to read is corrupt: only if parquet-wasm fails too. */
export async function isCorrupt(
  path: string,
  reason: string,
  { signal }: Task,
  rowGroup?: number,
): Promise<boolean> {
  if (NOT_DAMAGE.test(reason) && !isMalformed(reason)) return false;
  const only = rowGroup === undefined ? undefined : { rowGroups: [rowGroup] };
  try {
    await finished(Readable.from(arrowStreams(path, signal, only)).resume());
    return false;
  } catch (error) {
    if (isReaderFailure(error)) return true;
    throw error;
  }
}

/** Decodes every page of a file as stored. `text` says how to treat bytes that are not UTF-8. */
export async function decodeStored(
  session: Session,
  path: string,
  text: 'strict' | 'replace',
): Promise<{ rows: number } | { reason: string; isCorrupt: boolean }> {
  const reader = `read_parquet(${await session.parquetList([path])}, hive_partitioning = false, utf8_validation = '${text}')`;
  try {
    const [row] = await session.rows(`SELECT count(*), max(hash(COLUMNS(*))) FROM ${reader}`);
    return { rows: Number(row?.[0]) };
  } catch (error) {
    const reason = reasonOf(error, path);
    return { reason, isCorrupt: await isCorrupt(path, reason, session.task) };
  }
}

export function unreadable(location: string, fault: string): LakewrightError {
  return new LakewrightError('files-missing', `Cannot read these rows: ${location} ${fault}.`, {
    path: location,
    hint: 'A clean-up or a failed copy can do this. Run doctor, put the file back from a backup, or read another version.',
  });
}

export function declined(location: string, reason: string): LakewrightError {
  return new LakewrightError('unsupported', `Lakewright cannot decode ${location}. ${reason}`, {
    path: location,
    hint: 'That does not mean that it is damaged. Read it with the engine that wrote it.',
  });
}
