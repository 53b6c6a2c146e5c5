import { hasCode, LakewrightError } from '../../contract/errors';
import type { Session } from '../duckdb/session';

/**
 * DuckDB's words for bytes that break the Parquet format. It also declines files that other engines
 * read, for a codec, an encoding or a value that it does not take, so no other failure is proof.
 */
const CORRUPTION = [
  /too small to be a Parquet file|No magic bytes|Footer length|Could not read enough bytes/i,
  /TProtocolException|TTransportException|don't know what type|Variable-length int|Varint-decoding/,
  /decompression fail|Failed to decompress|unsupported GZIP stream|size mismatch/i,
  /Out of buffer|corrupt|Malformed|Mismatch in parquet read|Page size|Missing .*header/i,
];

/** Without the paths and values that it quotes, which could say anything, and are private. */
function reasonOf(error: LakewrightError, path: string): string {
  const [line = ''] = error.message.replaceAll(path, '').split('\n');
  if (line.includes('Invalid string encoding')) return 'It holds text that is not UTF-8.';
  return line.replace(/ (""|'')/g, '').replace(/[.!]?$/, '.');
}

export interface Failure {
  /** Whether it proves that the file is damaged. */
  isCorrupt: boolean;
  reason: string;
}

/** What a failed query says of the one file that it read. Any other error is thrown again. */
export function failureOf(error: unknown, path: string): Failure {
  if (!hasCode(error, 'query-failed')) throw error;
  const reason = reasonOf(error, path);
  const isOurs = /^(Out of Memory|Not implemented|Permission|Conversion) Error|encrypt/i;
  const isCorrupt = !isOurs.test(reason) && CORRUPTION.some((words) => words.test(reason));
  return { isCorrupt, reason };
}

/** Decodes every page of a file as it is stored. `text` says what becomes of bytes that are not UTF-8. */
export async function decodeStored(
  session: Session,
  path: string,
  text: 'strict' | 'replace',
): Promise<{ rows: number } | Failure> {
  const reader = `read_parquet(${await session.fileList([path])}, hive_partitioning = false, utf8_validation = '${text}')`;
  try {
    const [row] = await session.rows(`SELECT count(*), max(hash(COLUMNS(*))) FROM ${reader}`);
    return { rows: Number(row?.[0]) };
  } catch (error) {
    return failureOf(error, path);
  }
}

export function declined(location: string, reason: string): LakewrightError {
  return new LakewrightError('unsupported', `Lakewright cannot decode ${location}. ${reason}`, {
    path: location,
    hint: 'That does not mean that it is damaged. Read it with the engine that wrote it.',
  });
}
