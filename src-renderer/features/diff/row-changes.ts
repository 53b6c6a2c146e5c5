import type { RowChangeKind, RowDiffPage } from '../../../src-main/contract/diff';
import { decodeRows, type Cell } from '../../../src-main/contract/rows';
import type { Pane } from '../grid/types';

export interface RowChange {
  kind: RowChangeKind;
  columns: number[];
  before: Cell[];
  after: Cell[];
}

export function rowChanges(page: RowDiffPage): RowChange[] {
  const [before, after] = [decodeRows(page.before), decodeRows(page.after)];
  return page.kinds.map((kind, index) => ({
    kind,
    columns: page.changedColumns[index] ?? [],
    before: before[index] ?? [],
    after: after[index] ?? [],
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
