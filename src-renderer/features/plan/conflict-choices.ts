import type { IntentOf } from '../../../src-main/contract/intents';
import type {
  CellConflict,
  CellConflictPage,
  ConflictChoice,
} from '../../../src-main/contract/row-undo';

type Cell = Pick<CellConflict, 'id' | 'column'>;
type Stated = Pick<IntentOf<'revert'>, 'onConflict' | 'columns' | 'cells'>;
type Counts = Pick<CellConflictPage, 'total' | 'columns'>;

/** What is chosen for a revert's conflicts. A wider choice replaces the narrower ones within it. */
export class ConflictChoices {
  constructor(
    private readonly all?: ConflictChoice,
    private readonly columns = new Map<string, ConflictChoice>(),
    private readonly cells: (Cell & { choice: ConflictChoice })[] = [],
  ) {}

  /** An intent does not say which column a chosen cell is in, so `listed` must. */
  static from({ onConflict, columns = {}, cells = {} }: Stated, listed: Cell[]): ConflictChoices {
    return new ConflictChoices(
      onConflict === 'refuse' ? undefined : onConflict,
      new Map(Object.entries(columns)),
      Object.entries(cells).map(([id, choice]) => {
        return { id, choice, column: listed.find((cell) => cell.id === id)?.column ?? null };
      }),
    );
  }

  get stated(): Stated {
    const { all, columns, cells } = this;
    return {
      ...(all && { onConflict: all }),
      ...(columns.size > 0 && { columns: Object.fromEntries(columns) }),
      ...(cells.length > 0 && {
        cells: Object.fromEntries(cells.map(({ id, choice }) => [id, choice])),
      }),
    };
  }

  withColumn(column: string, choice: ConflictChoice): ConflictChoices {
    const others = this.cells.filter((cell) => cell.column !== column);
    return new ConflictChoices(this.all, new Map(this.columns).set(column, choice), others);
  }

  withCell({ id, column }: Cell, choice: ConflictChoice): ConflictChoices {
    const others = this.cells.filter((cell) => cell.id !== id);
    return new ConflictChoices(this.all, this.columns, [...others, { id, column, choice }]);
  }

  of({ id, column }: Cell): ConflictChoice | undefined {
    return this.cells.find((cell) => cell.id === id)?.choice ?? this.#general(column);
  }

  /** The choices that apply to a column's conflicts. Undefined stands for those that are open. */
  #within(column: string | null, total: number): (ConflictChoice | undefined)[] {
    const own = this.cells.filter((cell) => cell.column === column).map(({ choice }) => choice);
    return own.length < total ? [...own, this.#general(column)] : own;
  }

  /** The choice that every conflict has, or every one in `only`. */
  shared(counts: Counts, only?: string): ConflictChoice | undefined {
    const [first, ...rest] = groupsOf(counts)
      .filter(({ name }) => name === (only ?? name))
      .flatMap(({ name, total }) => this.#within(name, total));
    return rest.every((choice) => choice === first) ? first : undefined;
  }

  open(counts: Counts): number {
    return groupsOf(counts)
      .filter(({ name }) => !this.#general(name))
      .map(({ name, total }) => total - this.cells.filter(({ column }) => column === name).length)
      .reduce((sum, open) => sum + Math.max(0, open), 0);
  }

  #general(column: string | null): ConflictChoice | undefined {
    return (column === null ? undefined : this.columns.get(column)) ?? this.all;
  }
}

/** Rows that cannot be traced are in no column. */
function groupsOf({ total, columns }: Counts): { name: string | null; total: number }[] {
  if (columns.length === 0) return [{ name: null, total }];
  return columns.map(({ column, total }) => ({ name: column.name, total }));
}
