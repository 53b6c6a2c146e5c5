import type { DuckDBValue } from '@duckdb/node-api';
import type { Session } from '../duckdb/session';
import { sqlType } from '../duckdb/sql';
import { fromScalar } from '../duckdb/values';
import type { DataFile } from '../model/data-file';
import { isPrimitive, type Field } from '../model/schema';
import { mapBounded } from '../util/concurrency';
import type { LoadMask } from './row-masks';

/** DuckDB copies a constant list for every 2,048 rows, so a join is cheaper for longer ones. */
export const MOST_LISTED_FILES = 256;
const MASKS_PER_BATCH = 16;
const CONSTANTS_PER_BATCH = 2048;

export interface NumberedFile extends Pick<DataFile, 'constant'> {
  /** Its place in the whole scan. */
  index: number;
  mask?: LoadMask;
}

/** What metadata says about the rows of one `read_parquet`, as SQL over its `file_index`. */
export interface FileValues {
  /** A row's `NumberedFile.index`. */
  file: string;
  constants: string[];
  /** Follows the reader in the FROM clause. */
  join: string;
}

async function* valueRows(files: NumberedFile[], fields: Field[]): AsyncGenerator<DuckDBValue[][]> {
  const step = files[0]?.mask ? MASKS_PER_BATCH : CONSTANTS_PER_BATCH;
  for (let start = 0; start < files.length; start += step) {
    yield await mapBounded(files.slice(start, start + step), async (file, offset) => [
      BigInt(start + offset),
      file.index,
      (await file.mask?.()) ?? null,
      ...fields.map((field) =>
        isPrimitive(field.type) ? fromScalar(field.type, file.constant(field) ?? null) : null,
      ),
    ]);
  }
}

/** `fields` are constant in each of the files. Either all of the files have a mask, or none has. */
export async function fileValues(
  session: Session,
  files: NumberedFile[],
  fields: Field[],
): Promise<FileValues> {
  const start = files[0]?.index ?? 0;
  const isMasked = files[0]?.mask !== undefined;
  const counted = files.every(({ index }, place) => index === start + place)
    ? `CAST(file_index + ${start} AS INTEGER)`
    : undefined;
  if (counted && fields.length === 0 && !isMasked)
    return { file: counted, constants: [], join: '' };

  const names = fields.map((_, index) => `k${index}`);
  const columns = fields.map(({ type }, index) => `, k${index} ${sqlType(type)}`).join('');
  const table = await session.temporaryTable(
    `place UBIGINT, file INTEGER, mask BIT${columns}`,
    valueRows(files, fields),
  );
  if (isMasked || files.length > MOST_LISTED_FILES) {
    const isLive = isMasked ? ' AND get_bit(mask, CAST(file_row_number AS INTEGER)) = 0' : '';
    return { file: 'file', constants: names, join: `JOIN ${table} ON place = file_index${isLive}` };
  }

  // A look-up runs once for a batch of rows, and not at all for a column that the query leaves out.
  const lists = session.freshName('lists');
  const members = ['file', ...names].map((name) => `${name}: list(${name} ORDER BY place)`);
  await session.run(`SET VARIABLE ${lists} = (SELECT {${members.join(', ')}} FROM ${table})`);
  const lookUp = (name: string) =>
    `getvariable('${lists}').${name}[CAST(file_index AS BIGINT) + 1]`;
  return { file: counted ?? lookUp('file'), constants: names.map(lookUp), join: '' };
}
