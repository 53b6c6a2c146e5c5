import type { IntentOf } from '../../../src-main/contract/intents';
import type { Row } from '../../../src-main/contract/rows';
import type { Column } from '../../../src-main/contract/tables';
import { keyPredicate } from '../keys/predicate';

/** A rectangle of the grid. `names` are its own columns, and `columns` all that its rows have. */
export interface SelectedCells {
  columns: Column[];
  names: string[];
  rows: Row[];
}

/** What has been chosen in the form of a partial restore. It outlasts a review that is cancelled. */
export class RestoreDraft {
  to: string | null;
  rows: 'selected' | 'matching' | 'all';
  where: string;
  extent: 'rows' | 'columns';
  columns: string[];

  constructor(
    to: string | null,
    where: string,
    private readonly selected: SelectedCells | undefined,
  ) {
    const isPart = selected && selected.names.length < selected.columns.length;
    this.to = $state(to);
    this.rows = $state(selected ? 'selected' : 'matching');
    this.where = $state(where);
    this.extent = $state(isPart ? 'columns' : 'rows');
    this.columns = $state.raw(isPart ? selected.names : []);
  }

  /** The intent, or else what it still lacks. */
  outcome(key: string[]): IntentOf<'restore-rows'> | string {
    const { to, rows, selected } = this;
    const columns = this.extent === 'columns' && this.columns.filter((one) => !key.includes(one));
    if (to === null) return 'Choose what to go back to first.';
    if (key.length === 0 && (columns || rows === 'selected'))
      return 'Choose a key first, to find each row in the old version.';
    if (columns && columns.length === 0) return 'Choose a column that is not in the key first.';
    if (rows === 'all' && !columns) return 'To restore the whole table, use History.';
    const where = {
      all: undefined,
      matching: this.where.trim(),
      selected: selected && keyPredicate(selected.columns, key, selected.rows),
    }[rows];
    if (rows === 'matching' && !where) return 'Write a condition first.';
    if (rows === 'selected' && !where)
      return 'This key’s values cannot be written in a filter. Choose another key.';
    return {
      kind: 'restore-rows',
      to,
      ...(where && { where }),
      ...(columns && { columns }),
      ...(key.length > 0 && { key }),
    };
  }
}
