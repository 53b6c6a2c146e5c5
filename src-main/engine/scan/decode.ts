import { hasCode, type LakewrightError } from '../../contract/errors';
import type { Session } from '../duckdb/session';
import { FILE_COLUMN } from '../duckdb/sql';
import { readableFields, type Schema } from '../model/schema';
import type { WrittenColumn } from '../model/writing';
import { PastLimit } from '../util/limits';
import { decodeStored, isMalformed, isQueryFailure, reasonOf } from './corruption';
import { fileRelation, type LocalFile } from './file-relation';
import { measurementOf } from './measurement';

/** Failures of the machine's, which say nothing about the file. */
const NOT_THE_FILE = /^Permission Error|Cannot open file/i;

export type Decoded =
  | { rows: number; columns: WrittenColumn[] }
  /** A whole file with a value that we cannot hold, though other engines may. */
  | { rows: number; mismatch: string }
  | { fault: 'torn' | 'types'; reason: string }
  /** Nothing shows that its rows are lost. If it is malformed, parquet-wasm has read them all. */
  | { fault: 'declined'; reason: string; isMalformed: boolean };

async function measureAll(session: Session, files: LocalFile[], schema: Schema) {
  const fields = readableFields(schema);
  const named = fields.map((field, index) => ({ ...field, name: `c${index}` }));
  const measurement = measurementOf(fields, named);
  // DuckDB could take a count from the footer, and bounds do not reach into lists.
  const digests = named.map(({ name }) => `, bit_xor(hash(${name}))`).join('');
  const rows = await session.rows(`
    SELECT ${FILE_COLUMN}, count(*)${measurement.sql}${digests}
    FROM (${await fileRelation(session, files, fields)}) GROUP BY 1`);
  const byFile = new Map(rows.map(([file, ...results]) => [Number(file), results]));
  return files.map((_, index): Decoded => {
    const [count = 0, ...results] = byFile.get(index) ?? [];
    return { rows: Number(count), columns: measurement.read(results) };
  });
}

function declinedAtLimit(error: unknown): Decoded {
  if (!(error instanceof PastLimit)) throw error;
  return { fault: 'declined', reason: `It ${error.predicate}`, isMalformed: false };
}

/** Tells a damaged file from one that merely failed to read as the table's. */
async function judged(session: Session, path: string, error: LakewrightError): Promise<Decoded> {
  const stored = await decodeStored(session, path, 'replace');
  if ('reason' in stored) {
    const { reason, isCorrupt } = stored;
    return isCorrupt
      ? { fault: 'torn', reason }
      : { fault: 'declined', reason, isMalformed: isMalformed(reason) };
  }
  if (error.code === 'broken-table')
    return { fault: 'types', reason: error.message.replaceAll(` ${path}`, '') };
  const reason = reasonOf(error, path);
  return isMalformed(reason)
    ? { fault: 'declined', reason, isMalformed: true }
    : { rows: stored.rows, mismatch: reason };
}

/** Decodes every value of some Parquet files as `schema`. A failure is narrowed down by halving. */
export async function decodeFiles(
  session: Session,
  files: LocalFile[],
  schema: Schema,
): Promise<Decoded[]> {
  try {
    return await measureAll(session, files, schema);
  } catch (error) {
    const isPastLimit = error instanceof PastLimit;
    if (!isPastLimit && !isQueryFailure(error) && !hasCode(error, 'broken-table')) throw error;
    if (NOT_THE_FILE.test(error.message)) throw error;
    const [only] = files;
    if (only && files.length === 1) {
      if (isPastLimit) return [declinedAtLimit(error)];
      return [await judged(session, only.path, error).catch(declinedAtLimit)];
    }
    const half = Math.ceil(files.length / 2);
    return [
      ...(await decodeFiles(session, files.slice(0, half), schema)),
      ...(await decodeFiles(session, files.slice(half), schema)),
    ];
  }
}
