import { DuckDBBitValue } from '@duckdb/node-api';
import { notSupported } from '../../contract/errors';
import { count } from '../../contract/text';
import type { Session } from '../duckdb/session';
import { itemsOf } from '../duckdb/values';
import type { DataFile, PositionDeletes } from '../model/data-file';
import { sortedTogether } from '../util/collections';
import { mapBounded } from '../util/concurrency';

/**
 * Deleted positions reach DuckDB as a bitmap with one bit for each row of a file. Testing a bit is
 * much cheaper than a join, and costs the same however many rows are deleted.
 */

/** DuckDB numbers the bits of a value with 32-bit integers. */
const MOST_ROWS = 2 ** 31 - 8;

/** Reads a file's deletes, and gives its mask. */
export type LoadMask = () => Promise<DuckDBBitValue>;

type MaskedFile = Pick<DataFile, 'location' | 'records' | 'deletes'>;

function positionDeletes({ deletes }: Pick<DataFile, 'deletes'>): PositionDeletes[] {
  return deletes.filter((one) => one.kind === 'positions');
}

/** A file's deleted positions, sorted. A position that is deleted twice appears twice. */
export async function deletedIn(file: DataFile): Promise<Float64Array> {
  const lists = await mapBounded(positionDeletes(file), (deletes) => deletes.positions());
  return sortedTogether(lists);
}

function setBits(bits: Uint8Array, positions: ArrayLike<number>, rows: number): void {
  for (let index = 0; index < positions.length; index++) {
    const position = positions[index] ?? -1;
    if (position >= 0 && position < rows)
      bits[position >>> 3] = (bits[position >>> 3] ?? 0) | (0x80 >>> (position & 7));
  }
}

async function maskOf(file: MaskedFile, rows: number): Promise<DuckDBBitValue> {
  if (rows > MOST_ROWS) {
    throw notSupported(
      `Cannot read ${file.location}: it has deleted rows, and more than ${count(MOST_ROWS)} rows in all.`,
      'Compact the table with the engine that wrote it.',
      { path: file.location },
    );
  }
  // The first byte counts the bits of padding, of which there are none. A value is never empty.
  const bytes = new Uint8Array(2 + (rows >>> 3));
  await mapBounded(positionDeletes(file), async (deletes) =>
    setBits(bytes.subarray(1), await deletes.positions(), rows),
  );
  return new DuckDBBitValue(bytes);
}

async function footerRows(session: Session, paths: string[]): Promise<Map<unknown, number>> {
  const outlines = await session.footerOutlines(paths);
  if (outlines.every((outline) => outline !== undefined))
    return new Map(outlines.map(({ rows }, at) => [paths[at], rows]));
  // As one value, since DuckDB would hand over each file's row in a batch of its own.
  const [[names, counts] = []] = await session.rows(
    `SELECT list(file_name), list(num_rows) FROM parquet_file_metadata(${await session.fileList(paths)})`,
  );
  return new Map(itemsOf(names).map((path, at) => [path, Number(itemsOf(counts)[at])]));
}

/** A loader for each file with deletes. Row counts come from footers, as metadata can be wrong. */
export async function maskLoaders(
  session: Session,
  files: MaskedFile[],
  paths: string[],
): Promise<(LoadMask | undefined)[]> {
  const isMasked = files.map((file) => positionDeletes(file).length > 0);
  const masked = paths.filter((_, index) => isMasked[index]);
  const lengths = await footerRows(session, masked);
  return files.map((file, index) => {
    // Some old writers left the footer's count at zero.
    const rows = Math.max(0, lengths.get(paths[index] ?? '') || (file.records ?? 0));
    return isMasked[index] ? () => maskOf(file, rows) : undefined;
  });
}
