import { hasCode, type LakewrightError } from '../../contract/errors';
import type { Session } from '../duckdb/session';
import { FILE_COLUMN } from '../duckdb/sql';
import { allFields, type Schema } from '../model/schema';
import { decodeStored, reasonOf } from './corruption';
import { fileRelation, type LocalFile } from './file-relation';

/** Failures of the machine's, which say nothing about the file. */
const NOT_THE_FILE = /^(?:Out of Memory|Permission) Error|Cannot open file/i;

/**
 * `mismatch` is set for a whole file with a value that we cannot hold, though other engines may.
 * `declined` is for one of which we cannot tell whether it is whole.
 */
export type Decoded =
  { rows: number; mismatch?: string } | { fault: 'torn' | 'types' | 'declined'; reason: string };

async function rowCounts(session: Session, files: LocalFile[], schema: Schema): Promise<number[]> {
  const fields = schema.filter((field) =>
    allFields([field]).every(({ type }) => type.kind !== 'unsupported'),
  );
  // A count alone would come from the footer.
  const digests = fields.map((_, index) => `, bit_xor(hash(c${index}))`).join('');
  const rows = await session.rows(
    `SELECT ${FILE_COLUMN}, count(*)${digests} FROM (${await fileRelation(session, files, fields)}) GROUP BY 1`,
  );
  const counts = new Map(rows.map(([file, count]) => [Number(file), Number(count)]));
  return files.map((_, index) => counts.get(index) ?? 0);
}

/** Tells a damaged file from one that merely failed to read as the table's. */
async function judged(session: Session, path: string, error: LakewrightError): Promise<Decoded> {
  const stored = await decodeStored(session, path, 'replace');
  if ('reason' in stored)
    return { fault: stored.isCorrupt ? 'torn' : 'declined', reason: stored.reason };
  return error.code === 'broken-table'
    ? { fault: 'types', reason: error.message.replaceAll(` ${path}`, '') }
    : { rows: stored.rows, mismatch: reasonOf(error, path) };
}

/** Decodes every value of some Parquet files as `schema`. A failure is narrowed down by halving. */
export async function decodeFiles(
  session: Session,
  files: LocalFile[],
  schema: Schema,
): Promise<Decoded[]> {
  try {
    return (await rowCounts(session, files, schema)).map((rows) => ({ rows }));
  } catch (error) {
    if (!hasCode(error, 'query-failed', 'broken-table') || NOT_THE_FILE.test(error.message))
      throw error;
    const [only] = files;
    if (only && files.length === 1) return [await judged(session, only.path, error)];
    const half = Math.ceil(files.length / 2);
    return [
      ...(await decodeFiles(session, files.slice(0, half), schema)),
      ...(await decodeFiles(session, files.slice(half), schema)),
    ];
  }
}
