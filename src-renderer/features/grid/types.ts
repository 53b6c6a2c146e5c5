import type { Snippet } from 'svelte';
import type { RowChangeKind } from '../../../src-main/contract/diff';
import type { Cell, Row } from '../../../src-main/contract/rows';
import type { Column } from '../../../src-main/contract/tables';
import type { ItemRange } from '../../calls/page-cache';
import type { ItemSource } from '../../calls/paged.svelte';

export interface GridRow {
  /** Null where this side of a split diff has no row. */
  cells: Row | null;
  mark?: RowChangeKind;
  /** The columns that differ, and the tone that they get. */
  changed?: { columns: number[]; tone: 'success' | 'danger' | 'warning' };
  /** Shown struck out, beside the changed cells. */
  before?: Row;
  /** What the changed cells hold in the table, shown only in the value viewer. */
  replaced?: Row;
}

/** Lets the user type over cells. The pane shows what becomes of it. */
export interface CellEditing<Item> {
  refusal(item: Item, column: Column): string | undefined;
  set(item: Item, column: Column, value: Cell): void;
}

export interface GridSource<Item> extends ItemSource<Item> {
  /** Null while the end is unknown. */
  readonly total?: number | null;
  read(range: ItemRange): Promise<Item[]>;
}

/** One view of the source's items. Panes lie side by side and scroll together. */
export interface Pane<Item> {
  label: string;
  row(item: Item): GridRow;
}

/** A note beside each row's number, which stays in view as the grid scrolls sideways. */
export interface GridMargin<Item> {
  label: string;
  width: number;
  note: Snippet<[item: Item, row: number]>;
}

export interface GridSort {
  column: string;
  descending: boolean;
}
