import type { CheckedEdit, DraftColumn, SchemaCheck } from '../../../src-main/contract/schema';
import { isSame, touches } from './edit-list';

export interface ColumnTreeRow {
  /** Stays the same while the column is edited, so that its fields keep the focus. */
  key: string;
  column: DraftColumn;
  depth: number;
  /** Those that are not dropped, the column among them. */
  siblings: DraftColumn[];
  verdicts: CheckedEdit[];
}

/** A refused addition is in no schema, and still needs a row in which to be corrected. */
function refusedAdditions({ edits }: SchemaCheck, parent: DraftColumn | null): DraftColumn[] {
  return edits.flatMap(({ edit, changes }, addedBy): DraftColumn[] => {
    if (changes || (edit.op !== 'add' && edit.op !== 'restore')) return [];
    if (!isSame(edit.column.slice(0, -1), parent?.path ?? [])) return [];
    const state = { name: edit.column.at(-1) ?? '', type: '', nullable: true, comment: '' };
    const blank = {
      ids: [],
      fieldId: null,
      container: null,
      saved: null,
      usedBy: [],
      widenings: [],
    };
    return [
      {
        ...state,
        ...blank,
        path: edit.column,
        isNamed: true,
        isDropped: false,
        addedBy,
        children: [],
      },
    ];
  });
}

export function treeRows(
  check: SchemaCheck,
  collapsed: Set<string>,
  filter: string,
): ColumnTreeRow[] {
  const wanted = filter.trim().toLowerCase();
  const under = (parent: DraftColumn | null, depth: number): ColumnTreeRow[] => {
    const columns = parent?.children ?? check.columns;
    const siblings = columns.filter(({ isDropped }) => !isDropped);
    return [...columns, ...refusedAdditions(check, parent)].flatMap((column) => {
      const key = column.addedBy === null ? JSON.stringify(column.ids) : `added ${column.addedBy}`;
      const verdicts = check.edits.filter(
        ({ edit }, index) => index === column.addedBy || touches(edit, column),
      );
      const isOpen = column.container !== null && (wanted !== '' || !collapsed.has(key));
      const inner = isOpen ? under(column, depth + 1) : [];
      const matches = column.path.join('.').toLowerCase().includes(wanted);
      if (!matches && inner.length === 0 && verdicts.length === 0) return [];
      return [{ key, column, depth, siblings, verdicts }, ...inner];
    });
  };
  return under(null, 0);
}
