import { Table, tableToIPC, Utf8, vectorFromArray } from 'apache-arrow';
import type { Cell, RowBatch } from '../../contract/rows';
import type { Column } from '../../contract/tables';

export function encodeRows(columns: Column[], rows: Cell[][]): RowBatch {
  const vectors = columns.map(
    (_, index) =>
      [
        `c${index}`,
        vectorFromArray(
          rows.map((row) => row[index] ?? null),
          new Utf8(),
        ),
      ] as const,
  );
  return { columns, arrow: tableToIPC(new Table(Object.fromEntries(vectors)), 'stream') };
}
