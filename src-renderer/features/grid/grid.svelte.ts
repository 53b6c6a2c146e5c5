import { untrack } from 'svelte';
import { SvelteMap } from 'svelte/reactivity';
import { MAX_PAGE } from '../../../src-main/contract/methods';
import type { Cell, Row } from '../../../src-main/contract/rows';
import type { Column } from '../../../src-main/contract/tables';
import { count, plural } from '../../../src-main/contract/text';
import type { ItemRange } from '../../calls/page-cache';
import { announce, copy } from '../../text/announcer.svelte';
import { hasModifier } from '../../ui/keys';
import { indexesOf, revealing, sizedAxis, uniformAxis, visibleRange } from '../../ui/virtual/axis';
import { Scroller } from '../../ui/virtual/scroller.svelte';
import { watch } from '../../ui/watch.svelte';
import { clipboardText, type CopyStyle } from './clipboard';
import { boundsOf, destination, everything, type Position, type CellSelection } from './selection';
import type { CellEditing, GridMargin, GridRow, GridSource, Pane } from './types';
import { CHARACTER, fittedWidth, leastWidth, MIN_WIDTH } from './widths';

export const ROW_HEIGHT = 24;
export const HEADER_HEIGHT = 38;
const SAMPLE_ROWS = 200;
const WIDTH_STEPS: Record<string, number> = { ArrowLeft: -32, ArrowRight: 32 };

/** Reactive, as props are, so that each part follows only what it reads. */
export interface GridInput<Item> {
  columns: Column[];
  source: GridSource<Item>;
  panes: Pane<Item>[];
  editing?: CellEditing<Item> | undefined;
  margin?: GridMargin<Item> | undefined;
}

/** The layout, scroll position and selection that a grid's panes share. */
export class Grid<Item> {
  selection = $state.raw<CellSelection | null>(null);
  activePane = $state(0);
  viewerOpen = $state(false);
  /** The cell being typed over. It holds its row, which a refresh may move. */
  editor = $state.raw<(Position & { item: Item }) | null>(null);

  readonly #input: GridInput<Item>;
  readonly #resized = new SvelteMap<string, number>();
  /** By column. They only grow, so that columns do not shift to and fro as rows scroll by. */
  readonly #least = new SvelteMap<string, number>();
  readonly scroller = new Scroller(() => HEADER_HEIGHT + this.source.count * ROW_HEIGHT);

  readonly #fitted = $derived.by(() => {
    const { columns, panes } = this.#input;
    const sample = untrack(() => this.#rowsIn({ start: 0, end: SAMPLE_ROWS }, panes));
    return columns.map((column, index) => fittedWidth(column, index, sample));
  });
  readonly across = $derived(
    sizedAxis(
      this.columns.map(({ name }, index) =>
        Math.max(
          this.#resized.get(name) ?? this.#fitted[index] ?? MIN_WIDTH,
          this.#least.get(name) ?? 0,
        ),
      ),
    ),
  );
  readonly down = $derived(uniformAxis(this.source.count, ROW_HEIGHT));
  /** The margin leaves most of a narrow grid to the cells. */
  readonly marginWidth = $derived(
    Math.min(this.margin?.width ?? 0, Math.floor(this.scroller.width * 0.3)),
  );
  readonly gutter = $derived(
    Math.ceil(Math.max(3, count(this.source.count).length) * CHARACTER) + 18 + this.marginWidth,
  );
  readonly visibleRows = $derived(
    visibleRange(this.down, this.scroller.top, this.scroller.height, 4),
  );
  readonly visibleColumns = $derived(
    visibleRange(this.across, this.scroller.left, this.scroller.width, 1),
  );
  readonly bounds = $derived(this.selection && boundsOf(this.selection));

  /** Call it while a component initialises. */
  constructor(input: GridInput<Item>) {
    this.#input = input;
    $effect(() => this.source.show?.(this.visibleRows));
    watch(
      () => this.source.identity,
      () => {
        this.selection = this.editor = null;
        this.#least.clear();
        this.scroller.scrollTo(0);
      },
    );
    $effect(() => {
      const rows = this.#rowsIn(this.visibleRows, input.panes);
      for (const [index, column] of this.columns.entries()) {
        const width = leastWidth(column, index, rows);
        if (width > (this.#least.get(column.name) ?? 0)) this.#least.set(column.name, width);
      }
    });
    // The viewer takes room from the grid, and must not cover the cell that it shows.
    watch(
      () => this.viewerOpen && this.scroller.width,
      (isOpen) => isOpen && this.selection && this.#reveal(this.selection.focus),
    );
  }

  get columns(): Column[] {
    return this.#input.columns;
  }
  get source(): GridSource<Item> {
    return this.#input.source;
  }

  get margin(): GridMargin<Item> | undefined {
    return this.#input.margin;
  }

  get #pane(): Pane<Item> | undefined {
    const { panes } = this.#input;
    return panes[this.activePane] ?? panes[0];
  }

  get focusedRow(): GridRow | undefined {
    const item = this.selection ? this.source.item(this.selection.focus.row) : undefined;
    return item === undefined ? undefined : this.#pane?.row(item);
  }

  get isEditable(): boolean {
    return this.#input.editing !== undefined;
  }

  /** Why the focused cell cannot be edited. */
  get editRefusal(): string | undefined {
    const { item, column } = this.#focused;
    const { editing } = this.#input;
    return editing && item !== undefined && column
      ? editing.refusal(item, column)
      : 'Choose a cell first.';
  }

  get #focused() {
    const { row = -1, column = -1 } = this.selection?.focus ?? {};
    return { item: this.source.item(row), column: this.columns[column] };
  }

  beginEdit(): void {
    const [{ editRefusal, selection }, { item }] = [this, this.#focused];
    if (editRefusal) announce(editRefusal);
    if (editRefusal || !selection || item === undefined) return;
    this.#reveal(selection.focus);
    this.editor = { ...selection.focus, item };
  }

  /** Without a value, the cell stays as it was. */
  endEdit(editor: typeof this.editor, value?: Cell): void {
    const column = editor && this.columns[editor.column];
    if (column && value !== undefined) this.#input.editing?.set(editor.item, column, value);
    if (this.editor === editor) this.editor = null;
  }

  setNull(): void {
    const { item, column } = this.#focused;
    if (this.editRefusal) announce(this.editRefusal);
    else if (item !== undefined && column) this.#input.editing?.set(item, column, null);
  }

  width(column: number): number {
    return this.across.start(column + 1) - this.across.start(column);
  }

  resize({ name }: Column, width: number): void {
    this.#resized.set(name, Math.max(MIN_WIDTH, width));
  }

  select(focus: Position, extend: boolean): void {
    this.selection = { anchor: extend ? (this.selection?.anchor ?? focus) : focus, focus };
  }

  selectRow(row: number, extend: boolean): void {
    const from = extend ? (this.selection?.anchor.row ?? row) : row;
    this.selection = {
      anchor: { row: from, column: this.columns.length - 1 },
      focus: { row, column: 0 },
    };
  }

  /** Whether the key meant something to the grid. */
  press(event: KeyboardEvent): boolean {
    const size = { rows: this.source.count, columns: this.columns.length };
    const modified = hasModifier(event);
    if (modified && event.key === 'c') this.copy('cells');
    else if (modified && event.key === 'a') this.selection = everything(size);
    else if (this.isEditable && event.key === 'F2') this.beginEdit();
    else if (this.isEditable && event.key === 'Delete') this.setNull();
    else if (event.altKey && event.key in WIDTH_STEPS) this.#widen(WIDTH_STEPS[event.key]);
    else if (event.key === 'Enter' && !modified) this.viewerOpen = !this.viewerOpen;
    else {
      const pageRows = Math.max(1, Math.floor((this.scroller.height - HEADER_HEIGHT) / ROW_HEIGHT));
      const from = this.selection?.focus ?? { row: -1, column: -1 };
      const to = destination(from, { key: event.key, toEdge: modified, pageRows }, size);
      if (!to) return false;
      this.select(to, event.shiftKey);
      this.#reveal(to);
    }
    return true;
  }

  copy(style: CopyStyle): void {
    const { bounds } = this;
    const pane = this.#pane;
    if (!bounds || !pane) return;
    const rowCount = bounds.rows.end - bounds.rows.start;
    if (
      rowCount > MAX_PAGE ||
      (this.source.total === null && bounds.rows.end === this.source.count)
    ) {
      announce(`Nothing was copied. Select up to ${count(MAX_PAGE)} loaded rows, or export.`);
      return;
    }
    const columns = this.columns.slice(bounds.columns.start, bounds.columns.end);
    const cut = (row: Row) =>
      columns.map((_, index) => row.at(bounds.columns.start + index) ?? null);
    const what = `${plural(rowCount, 'row')} × ${plural(columns.length, 'column')}`;
    let guarded = 0;
    const text = this.source.read(bounds.rows).then((items) => {
      const rows = items.map((item) => pane.row(item).cells).filter((cells) => cells !== null);
      return clipboardText(columns, rows.map(cut), style, () => guarded++);
    });
    void copy(text, () =>
      guarded > 0
        ? `${what}, with a ' put before ${plural(guarded, 'value')} that a spreadsheet would run`
        : what,
    );
  }

  #widen(by = 0): void {
    const index = this.selection?.focus.column ?? -1;
    const column = this.columns[index];
    if (column) this.resize(column, this.width(index) + by);
  }

  #reveal({ row, column }: Position): void {
    const { top, left, width, height } = this.scroller;
    this.scroller.scrollTo(
      revealing(this.down, row, top, height - HEADER_HEIGHT),
      revealing(this.across, column, left, width - this.gutter),
    );
  }

  #rowsIn(range: ItemRange, panes: Pane<Item>[]): GridRow[] {
    return indexesOf(range).flatMap((index) => {
      const item = this.source.item(index);
      return item === undefined ? [] : panes.map((pane) => pane.row(item));
    });
  }
}
