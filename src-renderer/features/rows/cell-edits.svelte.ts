import type { SvelteMap } from 'svelte/reactivity';
import { MAX_EDITED_ROWS, type CellEdit } from '../../../src-main/contract/row-changes';
import type { Cell, Row } from '../../../src-main/contract/rows';
import type { Column } from '../../../src-main/contract/tables';
import type { CellEditing, GridRow } from '../grid/types';

/** Edits that wait for review. A row is known by its values, so they follow it through a sort or a filter. */
export class CellEdits implements CellEditing<Row> {
  readonly #edits: SvelteMap<string, CellEdit>;

  constructor(
    edits: SvelteMap<string, CellEdit>,
    private readonly columns: () => Column[],
    private readonly whyReadOnly: () => string | undefined,
  ) {
    this.#edits = edits;
  }

  get rows(): number {
    return this.#edits.size;
  }

  get cells(): number {
    return this.all.reduce((all, { set }) => all + Object.keys(set).length, 0);
  }

  get all(): CellEdit[] {
    return [...this.#edits.values()];
  }

  refusal(cells: Row, column: Column): string | undefined {
    if (column.kind === 'nested') return 'A nested value is changed by an update.';
    const isFull = this.rows >= MAX_EDITED_ROWS && !this.#edits.has(this.#keyOf(cells));
    return isFull ? 'Review the edits so far first.' : this.whyReadOnly();
  }

  /** Typing the old value again takes the edit back. */
  set(cells: Row, { name }: Column, value: Cell): void {
    const [key, row] = [this.#keyOf(cells), this.#valuesOf(cells)];
    const changes = Object.entries({ ...this.#edits.get(key)?.set, [name]: value }).filter(
      ([column, cell]) => cell !== row[column],
    );
    if (changes.length === 0) this.#edits.delete(key);
    else this.#edits.set(key, { row, set: Object.fromEntries(changes) });
  }

  discard(edits: CellEdit[]): void {
    for (const [key, edit] of [...this.#edits]) if (edits.includes(edit)) this.#edits.delete(key);
  }

  /** The row as it would be. */
  shown(cells: Row): GridRow {
    const set = this.rows > 0 && this.#edits.get(this.#keyOf(cells))?.set;
    if (!set) return { cells };
    const names = this.columns().map(({ name }) => name);
    const columns = names.flatMap((name, index) => (Object.hasOwn(set, name) ? [index] : []));
    return {
      cells: names.map((name, index) => (columns.includes(index) ? set[name] : cells.at(index))),
      mark: 'changed',
      changed: { columns, tone: 'warning' },
      replaced: cells,
    };
  }

  #valuesOf(cells: Row): CellEdit['row'] {
    return Object.fromEntries(
      this.columns().flatMap(({ name, kind }, index) =>
        kind === 'nested' ? [] : [[name, cells.at(index) ?? null]],
      ),
    );
  }

  /** An edit still belongs to its row after columns have been added or moved. */
  #keyOf(cells: Row): string {
    const values = this.#valuesOf(cells);
    const isOfRow = ({ row }: CellEdit) =>
      Object.keys(row).every((name) => row[name] === values[name]);
    return [...this.#edits].find(([, edit]) => isOfRow(edit))?.[0] ?? JSON.stringify(values);
  }
}
