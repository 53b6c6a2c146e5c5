import type { RowChangeKind, RowDiffPage } from '../../../src-main/contract/diff';
import { rowsOf, type Row } from '../../../src-main/contract/rows';
import type { Pane } from '../grid/types';

export interface RowChange {
  kind: RowChangeKind;
  columns: number[];
  before: Row;
  after: Row;
}

/** The key, then the columns with changed cells, so that those are in view however wide the table. */
export function columnOrder({ keyColumns, changedCells }: RowDiffPage): number[] {
  const indexes = changedCells.map((_, index) => index);
  if (!changedCells.some(Boolean)) return indexes;
  const rank = (index: number) => (keyColumns.includes(index) ? 0 : changedCells[index] ? 1 : 2);
  return indexes.sort((a, b) => rank(a) - rank(b));
}

export function rowChanges(page: RowDiffPage): RowChange[] {
  const order = columnOrder(page);
  const [before, after] = [rowsOf(page.before), rowsOf(page.after)];
  const ordered = (row?: Row): Row => ({ at: (column) => row?.at(order[column] ?? column) });
  return page.kinds.map((kind, index) => ({
    kind,
    columns: (page.changedColumns[index] ?? []).map((column) => order.indexOf(column)),
    before: ordered(before[index]),
    after: ordered(after[index]),
  }));
}

export const unifiedPane: Pane<RowChange> = {
  label: 'Row changes',
  row: ({ kind, columns, before, after }) => ({
    mark: kind,
    cells: kind === 'removed' ? before : after,
    changed: { columns, tone: 'success' },
    before,
  }),
};

export function splitPanes(from: string, to: string): Pane<RowChange>[] {
  return [
    {
      label: from,
      row: ({ kind, columns, before }) =>
        kind === 'added'
          ? { cells: null }
          : { mark: kind, cells: before, changed: { columns, tone: 'danger' } },
    },
    {
      label: to,
      row: ({ kind, columns, after }) =>
        kind === 'removed'
          ? { cells: null }
          : { mark: kind, cells: after, changed: { columns, tone: 'success' } },
    },
  ];
}
