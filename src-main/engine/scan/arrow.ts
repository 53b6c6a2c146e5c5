import {
  AsyncByteQueue,
  DataType,
  makeData,
  RecordBatchFileWriter,
  RecordBatchReader,
  Table,
  tableToIPC,
  Utf8,
  Vector,
  type Field,
} from 'apache-arrow';
import { LakewrightError } from '../../contract/errors';
import type { Cell, RowBatch } from '../../contract/rows';
import type { Column } from '../../contract/tables';
import { PastLimit } from '../util/limits';
import { arrowStreams, isReaderFailure } from './parquet-wasm';

/** Laid out directly, since Arrow's builders take longer to start than a page takes to read. */
function textVector(cells: Cell[]): Vector<Utf8> {
  const valueOffsets = new Int32Array(cells.length + 1);
  const nullBitmap = new Uint8Array(Math.ceil(cells.length / 8));
  const data = Buffer.alloc(cells.reduce((size, cell) => size + Buffer.byteLength(cell ?? ''), 0));
  let [end, nullCount] = [0, 0];
  for (const [row, cell] of cells.entries()) {
    if (cell === null) nullCount++;
    else nullBitmap[row >> 3] = (nullBitmap[row >> 3] ?? 0) | (1 << (row & 7));
    valueOffsets[row + 1] = end += cell ? data.write(cell, end) : 0;
  }
  const { length } = cells;
  return new Vector([
    makeData({ type: new Utf8(), length, nullCount, nullBitmap, valueOffsets, data }),
  ]);
}

export function encodeRows(columns: Column[], rows: Cell[][]): RowBatch {
  const vectors = columns.map(
    (_, index) => [`c${index}`, textVector(rows.map((row) => row[index] ?? null))] as const,
  );
  return { columns, arrow: tableToIPC(new Table(Object.fromEntries(vectors)), 'stream') };
}

/** DuckDB writes nothing but a UUID as fixed-size binary, and parquet-wasm drops its annotation. */
function markUuids(fields: Field<DataType>[] | null): void {
  for (const { type, metadata } of fields ?? []) {
    if (DataType.isFixedSizeBinary(type)) metadata.set('ARROW:extension:name', 'arrow.uuid');
    markUuids(type.children as Field<DataType>[] | null);
  }
}

/** Arrow's writer pushes without waiting, so its bytes are taken after each batch. */
class Sink extends AsyncByteQueue {
  readonly #chunks: Uint8Array[] = [];
  override write = (chunk: Uint8Array) => void this.#chunks.push(chunk);
  take = () => Buffer.concat(this.#chunks.splice(0));
}

/** The bytes of an Arrow IPC file with the rows of a Parquet file that DuckDB wrote. */
export async function* arrowFile(path: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const sink = new Sink();
  const writer = new RecordBatchFileWriter().reset(sink);
  try {
    for await (const stream of arrowStreams(path, signal)) {
      // A stream with no rows gives one empty batch, which has the schema.
      for (const batch of RecordBatchReader.from(stream)) {
        markUuids(batch.schema.fields);
        writer.write(batch);
      }
      yield sink.take();
    }
  } catch (cause) {
    if (!isReaderFailure(cause) && !(cause instanceof PastLimit)) throw cause;
    throw new LakewrightError('unsupported', 'These rows are too large to convert to Arrow.', {
      cause,
      hint: 'Export as Parquet instead.',
    });
  }
  writer.finish();
  yield sink.take();
}
