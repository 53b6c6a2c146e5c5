import { hasCode } from '../../contract/errors';
import type { Session } from '../duckdb/session';
import { FILE_COLUMN } from '../duckdb/sql';
import { allFields, type Schema } from '../model/schema';
import { fileRelation, type LocalFile } from './file-relation';

/** Failures of ours or of the machine's, which say nothing about the file. */
const NOT_THE_FILE =
  /^(?:Out of Memory|Not implemented|Permission) Error|Cannot open file|encrypt/i;

export type Decoded = { rows: number } | { fault: 'torn' | 'types'; reason: string };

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
    if (only && files.length === 1) {
      const isTypes = error.code === 'broken-table' || error.message.startsWith('Conversion');
      const [line = ''] = error.message.replaceAll(` ${only.path}`, '').split('\n');
      const reason = line.replaceAll(only.path, 'the file').replace(/\.?$/, '.');
      return [{ fault: isTypes ? 'types' : 'torn', reason }];
    }
    const half = Math.ceil(files.length / 2);
    return [
      ...(await decodeFiles(session, files.slice(0, half), schema)),
      ...(await decodeFiles(session, files.slice(half), schema)),
    ];
  }
}
