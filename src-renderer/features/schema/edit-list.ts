import type { ColumnState, DraftColumn } from '../../../src-main/contract/schema';
import { clauseOf, type SchemaEdit } from '../../../src-main/contract/schema-edits';

/** Turns what is typed in the tree into edits. A column has at most one edit for each of its cells. */

export type EditableCell = keyof ColumnState;
const OPS = {
  name: 'rename',
  type: 'retype',
  nullable: 'nullability',
  comment: 'comment',
  default: 'default',
} as const;

export const isSame = (left: unknown, right: unknown) =>
  JSON.stringify(left) === JSON.stringify(right);

/** Whether an edit changes this column. One that the draft adds is known only by its name. */
export function touches(edit: SchemaEdit, column: DraftColumn): boolean {
  if (!('column' in edit) || ['add', 'restore'].includes(edit.op) || 'transform' in edit)
    return false;
  const ids = edit.basis?.ids;
  return ids ? isSame(ids, column.ids) : isSame(edit.column, column.path);
}

function valuesOf(edit: SchemaEdit | undefined): Partial<ColumnState> {
  switch (edit?.op) {
    case 'add': {
      const { column, type, nullable = true, comment = '' } = edit;
      return { name: column.at(-1), type, nullable, comment, default: edit.default };
    }
    case 'restore':
      return { name: edit.as ?? edit.column.at(-1) };
    case 'rename':
      return { name: edit.to };
    case 'retype':
      return { type: edit.type };
    case 'nullability':
      return { nullable: edit.nullable };
    case 'comment':
      return { comment: edit.comment };
    case 'default':
      return { default: edit.expression ?? undefined };
    default:
      return {};
  }
}

/** The column as typed. It is ahead of the engine's while an edit is refused or unchecked. */
export function typed(edits: SchemaEdit[], column: DraftColumn): ColumnState {
  const own = [edits[column.addedBy ?? -1], ...edits.filter((edit) => touches(edit, column))];
  return own.reduce((state, edit) => ({ ...state, ...valuesOf(edit) }), column.saved ?? column);
}

function cellEdit(column: string[], cell: EditableCell, state: ColumnState): SchemaEdit {
  switch (cell) {
    case 'name':
      return { op: 'rename', column, to: state.name };
    case 'type':
      return { op: 'retype', column, type: state.type };
    case 'nullable':
      return { op: 'nullability', column, nullable: state.nullable };
    case 'comment':
      return { op: 'comment', column, comment: state.comment };
    case 'default':
      return { op: 'default', column, expression: state.default ?? null };
  }
}

/** Changes the edit that adds a column. The engine gives later edits its new name, once that is free. */
function withNewColumn(
  edit: SchemaEdit,
  column: DraftColumn,
  cell: EditableCell,
  state: ColumnState,
): SchemaEdit {
  // A refused addition is in no schema, so nothing can have known it by that name.
  const knownAs = edit.basis?.knownAs ?? (column.ids.length > 0 ? valuesOf(edit).name : undefined);
  const basis = { ...edit.basis, knownAs };
  delete basis.value;
  if (edit.op === 'restore') return { ...edit, as: state.name, basis };
  if (edit.op !== 'add') return edit;
  if (cell !== 'name') return { ...edit, [cell]: state[cell] };
  return { ...edit, column: edit.column.with(-1, state.name), basis };
}

/** Typing the table's own value again takes the edit away. */
export function withCell<C extends EditableCell>(
  edits: SchemaEdit[],
  column: DraftColumn,
  cell: C,
  value: ColumnState[C],
): SchemaEdit[] {
  const state = { ...typed(edits, column), [cell]: value };
  const old = edits.find((edit) => edit.op === OPS[cell] && touches(edit, column));
  if (column.addedBy !== null) {
    return edits.map((edit, index) => {
      if (old) return edit === old && 'column' in edit ? cellEdit(edit.column, cell, state) : edit;
      return index === column.addedBy ? withNewColumn(edit, column, cell, state) : edit;
    });
  }
  if (value === column.saved?.[cell]) return edits.filter((edit) => edit !== old);
  const fresh = { ...cellEdit(column.path, cell, state), basis: old?.basis ?? { ids: column.ids } };
  return old ? edits.map((edit) => (edit === old ? fresh : edit)) : [...edits, fresh];
}

/** The tree can be a keystroke behind what is typed, and a new column has only its name. */
function nameOf(edits: SchemaEdit[], column: DraftColumn): string {
  if (column.saved) return column.name;
  return edits[column.addedBy ?? -1]?.basis?.knownAs ?? typed(edits, column).name;
}

/** A new column's default as an edit of its own, for a format that cannot add the two together. */
export function withLaterDefault(
  edits: SchemaEdit[],
  column: DraftColumn,
  expression: string | undefined,
): SchemaEdit[] {
  const others = withCell(
    edits.filter((edit) => edit.op !== 'default' || !touches(edit, column)),
    column,
    'default',
    undefined,
  );
  if (expression === undefined) return others;
  return [
    ...others,
    { op: 'default', column: column.path.with(-1, nameOf(edits, column)), expression },
  ];
}

export function withoutEditsOf(edits: SchemaEdit[], column: DraftColumn): SchemaEdit[] {
  return edits.filter((edit, index) => index !== column.addedBy && !touches(edit, column));
}

export function withDrop(edits: SchemaEdit[], column: DraftColumn): SchemaEdit[] {
  const rest = withoutEditsOf(edits, column);
  return column.saved
    ? [...rest, { op: 'drop', column: column.path, basis: { ids: column.ids } }]
    : rest;
}

/** `after` is null for the first place. A move straight after another of that column replaces it. */
export function withMove(
  edits: SchemaEdit[],
  column: DraftColumn,
  after: DraftColumn | null,
): SchemaEdit[] {
  const last = edits.at(-1);
  const kept = last?.op === 'move' && touches(last, column) ? edits.slice(0, -1) : edits;
  const path = [...column.path.slice(0, -1), nameOf(edits, column)];
  const basis = column.saved ? { basis: { ids: column.ids } } : {};
  return [...kept, { op: 'move', column: path, after: after && nameOf(edits, after), ...basis }];
}

/** Our edits, less those that another window removed, and with those that it made. */
export function combined(
  base: SchemaEdit[],
  ours: SchemaEdit[],
  theirs: SchemaEdit[],
): SchemaEdit[] {
  // Each window fills in a basis by itself, and storing can reorder an edit's members.
  const isIn = (edits: SchemaEdit[], edit: SchemaEdit) =>
    edits.some((other) => clauseOf(other) === clauseOf(edit));
  return [
    ...ours.filter((edit) => isIn(theirs, edit) || !isIn(base, edit)),
    ...theirs.filter((edit) => !isIn(ours, edit) && !isIn(base, edit)),
  ];
}

export function freeName(stem: string, taken: string[]): string {
  let name = stem;
  for (let count = 2; taken.includes(name); count++) name = `${stem}_${count}`;
  return name;
}
