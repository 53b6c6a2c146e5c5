import type { RowChangeKind } from '../../../src-main/contract/diff';
import type { Cell } from '../../../src-main/contract/rows';
import type { Range } from '../../calls/page-cache';
import type { ItemSource } from '../../calls/paged.svelte';

export interface GridRow {
  /** Null where this side of a split diff has no row. */
  cells: Cell[] | null;
  mark?: RowChangeKind;
  /** The columns that differ, and the tone that they get. */
  changed?: { columns: number[]; tone: 'success' | 'danger' };
  /** Shown struck out, beside the changed cells. */
  before?: Cell[];
}

export interface GridSource<Item> extends ItemSource<Item> {
  /** Null while the end is unknown. */
  readonly total?: number | null;
  read(range: Range): Promise<Item[]>;
}

/** One view of the source's items. Panes lie side by side and scroll together. */
export interface Pane<Item> {
  label: string;
  row(item: Item): GridRow;
}

export interface Sort {
  column: string;
  descending: boolean;
}

export function plainPane(label: string): Pane<Cell[]> {
  return { label, row: (cells) => ({ cells }) };
}
