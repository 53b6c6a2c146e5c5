import type { RowChangeKind } from '../../../src-main/contract/diff';
import { decodeRows, type Cell } from '../../../src-main/contract/rows';
import type { BlamePage, CommitStamp } from '../../../src-main/contract/tracing';

export interface CellChange {
  column: string;
  /** Each is absent where the row was not there. */
  before?: Cell;
  after?: Cell;
}

export interface RowEvent {
  commit: CommitStamp;
  kind: RowChangeKind;
  cells: CellChange[];
}

/**
 * A page's changes, newest first. An update lists the cells that it changed, with the chosen
 * column's first. A row that comes or goes lists the chosen column alone.
 */
export function rowEvents(page: BlamePage, chosen: string): RowEvent[] {
  const names = page.after.columns.map(({ name }) => name);
  const own = names.indexOf(chosen);
  const [before, after] = [decodeRows(page.before), decodeRows(page.after)];
  const events = page.commits.map((commit, index): RowEvent => {
    const kind = page.kinds[index] ?? 'changed';
    const columns = kind === 'changed' ? (page.changedColumns[index] ?? []) : own < 0 ? [] : [own];
    const cells = columns
      .toSorted((a, b) => Number(b === own) - Number(a === own))
      .map((column) => ({
        column: names[column] ?? '',
        ...(kind !== 'added' && { before: before[index]?.[column] ?? null }),
        ...(kind !== 'removed' && { after: after[index]?.[column] ?? null }),
      }));
    return { commit, kind, cells };
  });
  return events.reverse();
}
