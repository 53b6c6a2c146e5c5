import { createHash } from 'node:crypto';
import { requireWithin } from '../util/limits';

/*
 * The sizes that a Parquet file claims, which DuckDB allocates unchecked. A Thrift library will not
 * do: it believes a list's stated element type, where DuckDB goes by Parquet's definitions.
 */

/** The type codes of Thrift's compact protocol. */
const [TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT] = [
  1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
] as const;
const MOST_DEPTH = 64;

/** What to read: a type code, a list of one shape, or a struct's fields by id. */
type Shape = number | [Shape] | Fields;
interface Fields {
  [id: number]: Shape;
}

/** These have every list of parquet.thrift's `FileMetaData`, and the numbers that are wanted. */
const COLUMN: Fields = {
  1: I32,
  2: [I32],
  3: [BINARY],
  5: I64,
  6: I64,
  7: I64,
  8: [{}],
  9: I64,
  11: I64,
  13: [{}],
  16: { 2: [I64], 3: [I64] },
  17: { 2: [I32] },
};
const CHUNKS: Shape = [{ 3: COLUMN, 8: { 2: { 1: [BINARY] } } }];
const ROW_GROUPS: Shape = [{ 1: CHUNKS, 3: I64, 4: [{}] }];
const SCHEMA: Shape = [{}];
const FOOTER: Fields = { 2: SCHEMA, 3: I64, 4: ROW_GROUPS, 5: [{}], 7: [{}] };
const PAGE_HEADER: Fields = { 2: I32, 3: I32, 7: { 1: I32 } };

interface StoredColumn extends Partial<Record<1 | 5 | 6 | 7 | 9 | 11, number>> {
  3?: number[];
}
interface StoredFooter {
  3?: number;
  4?: { 1?: { 3?: StoredColumn }[]; 3?: number }[];
}
interface StoredPageHeader extends Partial<Record<2 | 3, number>> {
  7?: { 1?: number };
}

/** DuckDB fails at the same place, and says why. */
class Malformed extends Error {}

/** A list that is said to have more entries than there are bytes left. */
export class FalseCount extends Error {}

const codeOf = (shape: Shape) =>
  typeof shape === 'number' ? shape : Array.isArray(shape) ? LIST : STRUCT;

class Reader {
  #entries = 0;
  /** The bytes of each field of the outermost struct, as they were met. */
  readonly #outermost: { id: number; bytes: Buffer }[] = [];

  constructor(
    private readonly bytes: Buffer,
    private at = 0,
  ) {}

  /** Gives a binary as its position, since few are ever wanted. */
  read(shape: Shape, depth = 0): unknown {
    if (Array.isArray(shape)) return this.#list(shape, depth);
    if (typeof shape !== 'number') return this.#struct(shape, depth, []);
    if (shape !== BINARY) return this.#signed();
    const position = this.at;
    this.#skip(BINARY, depth);
    return position;
  }

  text(): string {
    const length = this.#unsigned();
    return this.bytes.toString('utf8', this.at, this.at + length);
  }

  /** A digest of all that was read for one field of the outermost struct. */
  digestOf(field: number): string {
    const hash = createHash('sha256');
    for (const { id, bytes } of this.#outermost) if (id === field) hash.update(bytes);
    return hash.digest('base64');
  }

  #byte(): number {
    const byte = this.bytes[this.at++];
    if (byte === undefined) throw new Malformed();
    return byte;
  }

  #unsigned(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.#byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  #signed(): number {
    const value = this.#unsigned();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  #length(header: number): number {
    return header >> 4 === 15 ? this.#unsigned() : header >> 4;
  }

  #list(shape: [Shape], depth: number): unknown[] {
    const length = this.#length(this.#byte());
    if (!(length <= this.bytes.length - this.at)) throw new FalseCount();
    if (shape === CHUNKS || shape === ROW_GROUPS || shape === SCHEMA)
      requireWithin('footerEntries', (this.#entries += length));
    const items = [];
    while (items.length < length) items.push(this.read(shape[0], depth));
    return items;
  }

  #struct(fields: Fields | undefined, depth: number, values?: unknown[]): unknown {
    for (let id = 0; ;) {
      const start = this.at;
      const header = this.#byte();
      const type = header & 15;
      if (type === 0) return values;
      id = header >> 4 === 0 ? this.#signed() : id + (header >> 4);
      const shape = fields?.[id];
      if (values && shape !== undefined && codeOf(shape) === type)
        values[id] = this.read(shape, depth + 1);
      // A field's header holds its boolean.
      else if (type !== TRUE && type !== FALSE) this.#skip(type, depth + 1);
      if (depth === 0) this.#outermost.push({ id, bytes: this.bytes.subarray(start, this.at) });
    }
  }

  #skip(type: number, depth: number): void {
    if (depth > MOST_DEPTH || this.at >= this.bytes.length) throw new Malformed();
    if (type === I16 || type === I32 || type === I64) this.#unsigned();
    else if (type === BINARY) this.at = this.#unsigned() + this.at;
    else if (type === STRUCT) this.#struct(undefined, depth);
    else if (type === TRUE || type === FALSE || type === BYTE) this.#byte();
    else if (type === DOUBLE) this.at += 8;
    else if (type === LIST || type === SET) {
      const header = this.#byte();
      for (let left = this.#length(header); left > 0; left--) this.#skip(header & 15, depth + 1);
    } else if (type === MAP) {
      const length = this.#unsigned();
      const types = length === 0 ? 0 : this.#byte();
      for (let left = length; left > 0; left--) {
        this.#skip(types >> 4, depth + 1);
        this.#skip(types & 15, depth + 1);
      }
    } else throw new Malformed();
  }
}

function readOrNothing(reader: Reader, shape: Shape): unknown {
  try {
    return reader.read(shape);
  } catch (error) {
    if (error instanceof Malformed) return undefined;
    throw error;
  }
}

export interface ChunkSizes {
  path(): string[];
  /** The code of its physical type. */
  type: number;
  values: number;
  bytes: number;
  compressedBytes: number;
  firstPage: number;
}

/** A footer's count of rows, and digests of the bytes of its schema and its key-value metadata. */
export interface FooterOutline {
  rows: number;
  schema: string;
  keyValues: string;
}

/** A footer that does not parse has no outline and no row groups. */
export function footerSizes(footer: Buffer): {
  outline?: FooterOutline;
  rowGroups: { rows: number; chunks: ChunkSizes[] }[];
} {
  const reader = new Reader(footer);
  const { 3: total, 4: groups = [] } = (readOrNothing(reader, FOOTER) ?? {}) as StoredFooter;
  const rowGroups = groups.map(({ 1: chunks = [], 3: rows = 0 }) => ({
    rows,
    chunks: chunks.map(({ 3: column = {} }) => {
      const { 1: type = 0, 3: names = [], 9: data = 0, 11: dictionary = 0 } = column;
      return {
        path: () => names.map((position) => new Reader(footer, position).text()),
        type,
        values: column[5] ?? 0,
        bytes: column[6] ?? 0,
        compressedBytes: column[7] ?? 0,
        firstPage: dictionary >= 4 ? dictionary : data,
      };
    }),
  }));
  if (total === undefined) return { rowGroups };
  const [schema, keyValues] = [reader.digestOf(2), reader.digestOf(5)];
  return { outline: { rows: total, schema, keyValues }, rowGroups };
}

export interface DictionarySizes {
  values: number;
  bytes: number;
  compressedBytes: number;
}

/** Undefined if the bytes do not start with the header of a dictionary page. */
export function dictionarySizes(header: Buffer): DictionarySizes | undefined {
  const page = readOrNothing(new Reader(header), PAGE_HEADER) as StoredPageHeader | undefined;
  const values = page?.[7]?.[1];
  return values ? { values, bytes: page[2] ?? 0, compressedBytes: page[3] ?? 0 } : undefined;
}
