import { tableFromIPC } from 'apache-arrow';
import type { Column } from './tables';
import { listed } from './text';

/** A value's exact text, as export writes it but without quotes. Nested values are JSON. */
export type Cell = string | null;

export interface RowBatch {
  columns: Column[];
  /**
   * An Arrow IPC stream with one UTF-8 column for each of `columns`. Cells travel as text
   * because Arrow's JavaScript accessors round timestamps and decimals.
   */
  arrow: Uint8Array;
}

export function decodeRows({ columns, arrow }: RowBatch): Cell[][] {
  const table = tableFromIPC(arrow);
  const vectors = columns.map((_, index) => table.getChildAt(index));
  return Array.from({ length: table.numRows }, (_, row) =>
    vectors.map((vector) => (vector?.get(row) as Cell | undefined) ?? null),
  );
}

export interface RowPage extends RowBatch {
  version: string | null;
}

export interface QueryResult extends RowPage {
  /** Whether the result has more rows than the limit. */
  truncated: boolean;
}

export const exportFormats = ['jsonl', 'csv', 'parquet'] as const;
export type ExportFormat = (typeof exportFormats)[number];

/** A cell as JSON: numbers keep every digit, and those that JSON lacks become strings. */
export function cellJson({ kind }: Pick<Column, 'kind'>, cell: Cell): string {
  if (cell === null) return 'null';
  const isJson = kind === 'nested' || kind === 'boolean' || (kind === 'number' && /\d/.test(cell));
  return isJson ? cell : JSON.stringify(cell);
}

export function rowJson(columns: Column[], row: Cell[]): string {
  const members = columns.map(
    (column, index) => `${JSON.stringify(column.name)}:${cellJson(column, row[index] ?? null)}`,
  );
  return `{${members.join(',')}}`;
}

export function zonelessDoubt(columns: string[]): string {
  return `The log records no time zone for the partition values of ${listed(columns)}. They are read as UTC, and may be hours off.`;
}
