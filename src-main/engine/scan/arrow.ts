import { makeData, Table, tableToIPC, Utf8, Vector } from 'apache-arrow';
import type { Cell, RowBatch } from '../../contract/rows';
import type { Column } from '../../contract/tables';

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
