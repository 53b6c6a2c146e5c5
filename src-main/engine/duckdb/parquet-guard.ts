import type { DuckDBValue } from '@duckdb/node-api';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import {
  dictionarySizes,
  FalseCount,
  footerSizes,
  type ChunkSizes,
  type DictionarySizes,
  type FooterOutline,
} from '../codecs/parquet-sizes';
import { originOf } from '../storage/cache';
import { isSystemError } from '../storage/file-errors';
import { sumOf } from '../util/collections';
import { LIMITS, PastLimit, rethrowPastLimit } from '../util/limits';
import { pause } from '../util/pause';
import type { Task } from '../util/task';
import { memoryShare } from './memory';
import { quoteName } from './sql';

const MIB = 2 ** 20;
/** DuckDB reads and copies this many rows at a time. */
const CHUNK_ROWS = 2048;
const TRAILER_BYTES = 8;
/** One read of this size has the whole of most footers. */
const TAIL_BYTES = 8192;
const PAGE_HEADER_BYTES = 64;
/** It and `FIXED_LEN_BYTE_ARRAY` are the last of Parquet's physical types. */
const BYTE_ARRAY = 6;
const VALUE_BYTES = 16;
/** What a list's element takes with its copies, by physical type. Text and binary take the most. */
const ELEMENT_BYTES = [8, 8, 16, 16, 8, 16, 64, 64];
/** A file is named as the cause of a failure only if a chunk of its rows takes this much of the limit. */
const HEAVY_SHARE = 1 / 4;
/** A rewrite holds about this many chunks of rows, of which none can spill to disk. */
const CHUNKS_HELD = 12;
/** No database has less memory, unless the machine has none to give. */
const LEAST_MEMORY = 256 * MIB;

/** A row group that may repeat too much. */
interface Suspect {
  firstRow: number;
  rows: number;
  listBytes: number;
  /** Those whose dictionaries have to be measured. */
  columns: string[][];
}

interface Claims {
  /** About the most that DuckDB holds to read one chunk of the file's rows. */
  bytes: number;
  suspects?: Suspect[];
  hasFalseCount?: true;
  outline?: FooterOutline;
}

type Read = (position: number, length: number) => Buffer;

/** A guess at what repeats of dictionary values take in one chunk of rows. It only picks suspects. */
function dictionaryRepeats(chunk: ChunkSizes, dictionary: DictionarySizes): number {
  const hasOnlyIndices = chunk.compressedBytes - dictionary.compressedBytes < 4 * chunk.values;
  // Writers give up on a dictionary at 1 MiB, so one far larger may hold a single vast value.
  const mayBeUneven = hasOnlyIndices && dictionary.bytes > 8 * MIB;
  const length = dictionary.bytes / (mayBeUneven ? 1 : dictionary.values);
  const bytes = length * Math.min(chunk.values - dictionary.values, CHUNK_ROWS);
  // A column of images is large on disk too, and would take long to measure.
  return bytes > 16 * chunk.compressedBytes ? bytes : 0;
}

/** What the elements of lists take, if mere runs. DuckDB reads no more than the footer counts. */
function bytesInRuns({ type, values, compressedBytes }: ChunkSizes, rows: number): number {
  const elements = values > 1000 * compressedBytes ? Math.max(0, values - rows) : 0;
  return elements * (ELEMENT_BYTES[type] ?? 0);
}

function claimsIn(footer: Buffer, read: Read): Claims {
  const { outline, rowGroups } = footerSizes(footer);
  const claims: Claims = { bytes: 0, outline };
  let firstRow = 0;
  for (const { rows, chunks } of rowGroups) {
    const share = Math.min(1, CHUNK_ROWS / Math.max(1, rows));
    const repeating: { chunk: ChunkSizes; bytes: number }[] = [];
    let held = 0;
    for (const chunk of chunks) {
      // DuckDB holds a page to what its header says, and never to what the footer does.
      const dictionary =
        chunk.type >= BYTE_ARRAY
          ? dictionarySizes(read(chunk.firstPage, PAGE_HEADER_BYTES))
          : undefined;
      const bytes = dictionary ? dictionaryRepeats(chunk, dictionary) : 0;
      held += Math.max(
        (chunk.bytes + VALUE_BYTES * chunk.values) * share,
        dictionary?.bytes ?? 0,
        bytes,
      );
      if (bytes > MIB) repeating.push({ chunk, bytes });
    }
    claims.bytes = Math.max(claims.bytes, held);
    const listBytes = share * sumOf(chunks, (chunk) => bytesInRuns(chunk, rows));
    if (listBytes + sumOf(repeating, ({ bytes }) => bytes) > LIMITS.repeatedBytes) {
      const columns = repeating.map(({ chunk }) => chunk.path());
      (claims.suspects ??= []).push({ firstRow, rows, listBytes, columns });
    }
    firstRow += rows;
  }
  // Once rows are kept or sorted, a chunk is filled from several small row groups.
  const total = sumOf(rowGroups, ({ chunks }) => sumOf(chunks, ({ bytes }) => bytes));
  claims.bytes = Math.max(claims.bytes, total * Math.min(1, CHUNK_ROWS / Math.max(1, firstRow)));
  return claims;
}

/** It claims nothing if it is out of reach or is not Parquet: the query will say so. */
function claimsOf(path: string): Claims {
  let handle: number | undefined;
  try {
    const file = (handle = openSync(path, 'r'));
    const { size } = fstatSync(file);
    const fromDisk: Read = (position, length) => {
      const bytes = Buffer.allocUnsafe(length);
      return bytes.subarray(0, readSync(file, bytes, 0, length, position));
    };
    const tailStart = Math.max(0, size - TAIL_BYTES);
    const tail = fromDisk(tailStart, size - tailStart);
    const read: Read = (position, length) =>
      position < 0 || position >= tailStart
        ? tail.subarray(position - tailStart, position - tailStart + length)
        : fromDisk(position, length);
    if (tail.length < TRAILER_BYTES || tail.toString('latin1', tail.length - 4) !== 'PAR1')
      return { bytes: 0 };
    const length = tail.readUInt32LE(tail.length - TRAILER_BYTES);
    const start = size - TRAILER_BYTES - length;
    return start < 0 ? { bytes: 0 } : claimsIn(read(start, length), read);
  } catch (error) {
    if (error instanceof FalseCount) return { bytes: 0, hasFalseCount: true };
    rethrowPastLimit(error, 'file', originOf(path));
    if (isSystemError(error)) return { bytes: 0 };
    throw error;
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

/** Gives the first value of a query with one parameter, or undefined if it fails. */
type TryQuery = (sql: string, value: string) => Promise<DuckDBValue | undefined>;

/**
 * DuckDB's memory limit covers pages, lists and the text in them. This covers what it leaves out:
 * the lists of a footer, and the copies of a dictionary's values. It also names the file.
 */
export class ParquetGuard {
  readonly #claims = new Map<string, Claims>();

  constructor(
    private readonly task: Task,
    private readonly tryQuery: TryQuery,
  ) {}

  /** Gives a file whose footer is corrupt in a way that DuckDB must not be left to find. */
  async checkFooters(paths: string[]): Promise<string | undefined> {
    for (const path of paths) {
      let claims = this.#claims.get(path);
      if (!claims) {
        this.#claims.set(path, (claims = claimsOf(path)));
        await pause(this.task);
      }
      if (claims.hasFalseCount) return path;
    }
    return undefined;
  }

  /** Undefined for a file whose footer does not parse, or comes after a corrupt one. */
  async outlines(paths: string[]): Promise<(FooterOutline | undefined)[]> {
    await this.checkFooters(paths);
    return paths.map((path) => this.#claims.get(path)?.outline);
  }

  /** For files whose footers have been checked. */
  async checkRepeats(paths: string[]): Promise<void> {
    for (const path of paths) {
      const claims = this.#claims.get(path);
      if (!claims?.suspects) continue;
      for (const suspect of claims.suspects) {
        let total = suspect.listBytes;
        for (const column of suspect.columns)
          if (total <= LIMITS.repeatedBytes) total += await this.#measure(path, suspect, column);
        if (total > LIMITS.repeatedBytes)
          throw new PastLimit('repeatedBytes', `The file ${originOf(path)}`, originOf(path));
      }
      claims.suspects = undefined;
    }
  }

  /** Gives a database with a low memory limit the room that large rows need, up to its share. */
  async makeRoom(paths: string[]): Promise<void> {
    const most = paths.reduce((max, path) => Math.max(max, this.#claims.get(path)?.bytes ?? 0), 0);
    const needed = Math.min(Math.ceil(most * CHUNKS_HELD), memoryShare());
    if (needed > LEAST_MEMORY && needed > (await this.#memoryLimit()))
      await this.tryQuery('SET memory_limit = $1', `${needed}B`);
  }

  async outOfMemory(): Promise<PastLimit> {
    return this.refusal('memoryShare', await this.#memoryLimit());
  }

  /** A query's refusal, which names the file with the largest rows if they may be the cause. */
  refusal(limit: PastLimit['limit'], limitBytes: number = LIMITS[limit]): PastLimit {
    let [heaviest, most] = ['', limitBytes * HEAVY_SHARE];
    for (const [path, { bytes }] of this.#claims)
      if (bytes > most) [heaviest, most] = [originOf(path), bytes];
    return heaviest
      ? new PastLimit(limit, `A read of ${heaviest}`, heaviest)
      : new PastLimit(limit, 'The query');
  }

  async #memoryLimit(): Promise<number> {
    const sql = 'SELECT parse_formatted_bytes(current_setting($1))';
    return Number((await this.tryQuery(sql, 'memory_limit')) ?? memoryShare());
  }

  /** The most bytes that repeats take in one chunk of rows. The query copies no value. */
  async #measure(path: string, { firstRow, rows }: Suspect, column: string[]): Promise<number> {
    const value = `stored.${column.map(quoteName).join('.')}`;
    // One is for text and one for binary. Neither binds inside a list, which needs no measuring.
    for (const length of ['strlen', 'octet_length']) {
      const sql = `SELECT coalesce(max(bytes), 0) FROM (SELECT sum(repeats * length) AS bytes FROM (
        SELECT (file_row_number - ${firstRow}) // ${CHUNK_ROWS} AS chunk, hash(${value}),
          ${length}(${value}) AS length, count(*) - 1 AS repeats
        FROM read_parquet([{filename: $1}], hive_partitioning = false) AS stored
        WHERE file_row_number >= ${firstRow} AND file_row_number < ${firstRow + rows} GROUP BY 1, 2, 3
      ) GROUP BY chunk)`;
      const bytes = await this.tryQuery(sql, path);
      if (bytes !== undefined) return Number(bytes);
    }
    return 0;
  }
}
