import type { Cell } from '../../contract/rows';
import type { Schema } from '../model/schema';
import { scanEncoder, type RowEncoder } from '../scan/cells';

const LONGEST_CELL = 200;
const COLUMNS_IN_A_MESSAGE = 8;

/** Rows for a sample or a message, where one huge value must not swamp the rest. */
export function briefCells(schema: Schema): RowEncoder {
  const encode = scanEncoder(schema);
  const cut = (cell: Cell) =>
    cell !== null && cell.length > LONGEST_CELL
      ? `${cell.slice(0, LONGEST_CELL).replace(/[\ud800-\udbff]$/, '')}…`
      : cell;
  return (row) => encode(row).map(cut);
}

/** As in `(id: 7, region: NULL)`. */
export function describeRow(columns: { name: string }[], cells: Cell[]): string {
  const shown = columns
    .slice(0, COLUMNS_IN_A_MESSAGE)
    .map(({ name }, index) => `${name}: ${cells[index] ?? 'NULL'}`);
  return `(${shown.join(', ')}${columns.length > shown.length ? ', …' : ''})`;
}
