import {
  BLOB,
  DuckDBDataChunk,
  DuckDBTypeId,
  LIST,
  STRUCT,
  VARCHAR,
  type DuckDBType,
  type DuckDBValue,
} from '@duckdb/node-api';
import duckdb, { type Vector } from '@duckdb/node-bindings';
import { LIMITS } from '../util/limits';

/*
 * A chunk becomes JavaScript values in one step, which no guard can stop, so it is sized first.
 * Sizes are about what the values will take on the heap.
 */

const NUMBER_BYTES = 16;
const OBJECT_BYTES = 64;
const BATCH_BYTES = 32 * 2 ** 20;
/** The length of a text, and the offset and length of a list, are in entries of this size. */
const ENTRY_BYTES = 16;
/** A variant is stored as its keys, its children, its values and their bytes. */
const VARIANT_PARTS = [LIST(VARCHAR), LIST(STRUCT({})), LIST(STRUCT({})), BLOB];

/** The size of a vector's items from `start` up to `end`. */
type Sizer = (start: number, end: number) => number;

/** `sizeAt` gets the entries as words, and where one starts. That of a null may hold anything. */
function entrySizer(
  vector: Vector,
  count: number,
  sizeAt: (words: Uint32Array, at: number) => number,
): Sizer {
  if (count === 0) return () => 0;
  const data = duckdb.vector_get_data(vector, count * ENTRY_BYTES);
  const words = new Uint32Array(data.buffer, data.byteOffset, count * 4);
  const valid = duckdb.vector_get_validity(vector, Math.ceil(count / 64) * 8) as Uint8Array | null;
  return (start, end) => {
    let size = 0;
    for (let item = start; item < end; item++) {
      const isNull = valid && ((valid[item >> 3] ?? 0) & (1 << (item & 7))) === 0;
      size += isNull ? NUMBER_BYTES : OBJECT_BYTES + sizeAt(words, item * 4);
    }
    return size;
  };
}

function listSizer(vector: Vector, count: number, types: DuckDBType[]): Sizer {
  const [child, length] = [
    duckdb.list_vector_get_child(vector),
    duckdb.list_vector_get_size(vector),
  ];
  const [only, second] = types;
  const items = only && !second ? sizerOf(child, only, length) : structSizer(child, length, types);
  return entrySizer(vector, count, (words, at) => {
    const offset = words[at] ?? 0;
    return items(offset, Math.min(length, offset + (words[at + 2] ?? 0)));
  });
}

function together(members: Sizer[]): Sizer {
  return (start, end) =>
    members.reduce((size, sizer) => size + sizer(start, end), (end - start) * OBJECT_BYTES);
}

function structSizer(vector: Vector, count: number, types: readonly DuckDBType[]): Sizer {
  return together(
    types.map((type, index) => sizerOf(duckdb.struct_vector_get_child(vector, index), type, count)),
  );
}

function sizerOf(vector: Vector, type: DuckDBType, count: number): Sizer {
  switch (type.typeId) {
    case DuckDBTypeId.VARCHAR:
      return entrySizer(vector, count, (words, at) => words[at] ?? 0);
    case DuckDBTypeId.BLOB:
      // It is shown as text of up to twice its length.
      return entrySizer(vector, count, (words, at) => 2 * (words[at] ?? 0));
    case DuckDBTypeId.LIST:
      return listSizer(vector, count, [type.valueType]);
    case DuckDBTypeId.MAP:
      return listSizer(vector, count, [type.keyType, type.valueType]);
    case DuckDBTypeId.STRUCT:
      return structSizer(vector, count, type.entryTypes);
    case DuckDBTypeId.VARIANT:
      return structSizer(vector, count, VARIANT_PARTS);
    case DuckDBTypeId.INTEGER:
    case DuckDBTypeId.FLOAT:
    case DuckDBTypeId.DOUBLE:
      return (start, end) => (end - start) * NUMBER_BYTES;
    default:
      return (start, end) => (end - start) * 2 * NUMBER_BYTES;
  }
}

/** A chunk of a result, whose rows are sized before they are converted. */
export class SizedChunk {
  readonly bytes: number;
  readonly #sizer: Sizer;

  constructor(
    private readonly chunk: DuckDBDataChunk,
    types: DuckDBType[],
  ) {
    const { rowCount } = chunk;
    this.#sizer = together(
      types.map((type, at) =>
        sizerOf(duckdb.data_chunk_get_vector(chunk.chunk, at), type, rowCount),
      ),
    );
    this.bytes = this.#sizer(0, rowCount);
  }

  /** Its rows, in several batches if they are large. A row past the limit throws `refusal`. */
  *batches(refusal: () => Error): Generator<DuckDBValue[][]> {
    const { chunk } = this;
    if (this.bytes <= BATCH_BYTES) {
      yield chunk.getRows();
      return;
    }
    const { rowCount } = chunk;
    for (let start = 0, end = 0; start < rowCount; start = end) {
      for (let size = 0; size < BATCH_BYTES && end < rowCount; end++) {
        const row = this.#sizer(end, end + 1);
        if (row > LIMITS.rowBytes) throw refusal();
        size += row;
      }
      // The wrapper keeps whatever it has converted, so each batch has its own.
      const fresh = new DuckDBDataChunk(chunk.chunk);
      yield Array.from({ length: end - start }, (_, row) => fresh.getRowValues(start + row));
    }
  }
}
