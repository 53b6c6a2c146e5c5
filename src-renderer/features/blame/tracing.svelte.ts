import type { Input } from '../../../src-main/contract/methods';
import { rowsOf, type Row } from '../../../src-main/contract/rows';
import type { Column } from '../../../src-main/contract/tables';
import type { LastChange } from '../../../src-main/contract/tracing';
import { Paged } from '../../calls/paged.svelte';
import type { TableSession } from '../../state/session.svelte';
import type { CellSelection } from '../grid/selection';
import { CommitFlags } from '../history/flags.svelte';

type Listing = Omit<Input<'rows.page'>, 'offset' | 'limit'>;

/** A row of the grid as it was when it was chosen. A later commit may move it or change it. */
export interface Subject {
  columns: Column[];
  cells: Row;
  /** The column of the chosen cell. */
  column: string;
  listing: Listing;
  row: number;
  version: string | null;
}

/** Arrow keys pass many rows whose history nobody wants. */
const REST_MS = 120;

/** What the Data view shows of its rows' past: one row's history, and each row's last change. */
export class RowTracing {
  showsGutter = $state(false);
  selection = $state.raw<CellSelection | null>(null);
  subject = $state.raw<Subject | null>(null);
  readonly flags: CommitFlags;
  readonly lastChanges: Paged<'blame.last', { cells: Row | undefined; change: LastChange }>;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** Call it while a component initialises. */
  constructor(
    session: TableSession,
    private readonly rows: Paged<'rows.page', Row>,
    private readonly listing: () => Listing,
  ) {
    const isOn = () => this.showsGutter || this.subject !== null;
    this.flags = new CommitFlags(session, isOn);
    this.lastChanges = new Paged(
      'blame.last',
      () => (this.showsGutter ? { ...listing(), key: session.key.columns } : null),
      (page) => {
        const listed = rowsOf(page.rows);
        return { items: page.changes.map((change, index) => ({ change, cells: listed[index] })) };
      },
    );
    $effect(() => {
      if (isOn()) session.tryKey();
    });
  }

  /** Undefined until it is known for this very row, since the two lists load separately. */
  lastChangeOf(row: Row, index: number): LastChange | undefined {
    const { version, columns = [] } = this.rows.value ?? {};
    const found = this.lastChanges.item(index);
    const isCurrent = this.lastChanges.value?.latest === version;
    const isSame = columns.every((_, column) => found?.cells?.at(column) === row.at(column));
    return isCurrent && isSame ? found?.change : undefined;
  }

  /** An open history follows the selection. */
  select(selection: CellSelection | null): void {
    this.selection = selection;
    clearTimeout(this.#timer);
    if (this.subject) this.#timer = setTimeout(() => this.open(), REST_MS);
  }

  open(): void {
    const { row = -1, column = -1 } = this.selection?.focus ?? {};
    const [cells, page] = [this.rows.item(row), this.rows.value];
    const name = page?.columns[column]?.name;
    if (!cells || !page || name === undefined) return;
    const { columns, version } = page;
    this.subject = { columns, cells, column: name, listing: this.listing(), row, version };
  }

  close(): void {
    clearTimeout(this.#timer);
    this.subject = null;
  }
}
