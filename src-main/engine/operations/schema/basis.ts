import type { Collision } from '../../../contract/schema';
import {
  describeColumns,
  describeOrder,
  listedColumns,
  mapListedColumns,
  type Basis,
  type EditOf,
  type SchemaEdit,
} from '../../../contract/schema-edits';
import { member } from '../../codecs/json';
import { typeSql } from '../../expression';
import { fieldTypeSql } from '../../expression/syntax/data-types';
import type { TableDesign } from '../../model/evolution';
import {
  fieldsUnder,
  idsOf,
  lastOf,
  namesOf,
  pathByIds,
  pathByNames,
} from '../../model/field-paths';
import { findByName, pathName, type Field, type FieldPath, type Schema } from '../../model/schema';
import { rulesOf } from './differences';

/** Three-way merge of edits: an edit's basis is the base, the table is theirs, the edit is ours. */

export const nullability = (nullable: boolean) => (nullable ? 'nullable' : 'not null');
const entry = (record: Record<string, string> | null, key: string) =>
  (member(record, key) as string | undefined) ?? null;

export const createsColumn = (edit: SchemaEdit) => edit.op === 'add' || edit.op === 'restore';

/** The names of the column that must exist for the edit to make sense. */
function anchorNames(edit: SchemaEdit): string[] | undefined {
  if (!('column' in edit)) return undefined;
  return createsColumn(edit) ? edit.column.slice(0, -1) : edit.column;
}

function anchorIds({ op, basis }: SchemaEdit): string[] | undefined {
  return op === 'restore' ? basis?.ids?.slice(0, -1) : basis?.ids;
}

/** What the table has where the edit acts, and what the edit puts there. */
function sides(
  table: TableDesign,
  edit: SchemaEdit,
  anchor: FieldPath,
): [theirs: string | null, ours: string | null] | undefined {
  const field = (): Field => lastOf(anchor);
  switch (edit.op) {
    case 'add': {
      const taken = findByName(fieldsUnder(table.schema, anchor), edit.column.at(-1) ?? '');
      return [taken ? fieldTypeSql(taken) : null, edit.type];
    }
    case 'drop':
      // A new length does not make it another column to drop.
      return [
        `${field().name} ${typeSql(field().type).replaceAll(/\b(var)?char\(\d+\)/g, 'string')}`,
        null,
      ];
    case 'rename':
      return [field().name, edit.to];
    case 'retype':
      return [fieldTypeSql(field()), edit.type];
    case 'nullability':
      return [nullability(field().nullable), nullability(edit.nullable)];
    case 'comment':
      return [field().comment ?? '', edit.comment];
    case 'default':
      return [field().default ?? null, edit.expression];
    case 'cluster':
      return [describeColumns(rulesOf(table).clustering ?? []), describeColumns(edit.columns)];
    case 'order':
      return [describeOrder(rulesOf(table).sortOrder ?? []), describeOrder(edit.fields)];
    case 'set-identifiers':
      return [describeColumns(rulesOf(table).identifiers ?? []), describeColumns(edit.columns)];
    case 'set-property':
    case 'unset-property':
      return [entry(table.properties, edit.key), 'value' in edit ? edit.value : null];
    case 'add-constraint':
    case 'drop-constraint':
      return [
        entry(table.constraints, edit.name.toLowerCase()),
        'condition' in edit ? edit.condition : null,
      ];
    default:
      return undefined;
  }
}

export type Merged =
  | { edit: SchemaEdit; state: 'applies' | 'already made' }
  /**
   * `twin` already has the name that the edit gives. The edit counts as applied only if `twin`
   * is a new column too, which only the table's history can tell.
   */
  | { edit: SchemaEdit; state: 'has a twin'; twin: FieldPath }
  | { edit: SchemaEdit; state: 'collides'; collision: Collision };

/** The edit under the names that its columns have in `draft`, where they still exist. */
function respelt(draft: Schema, edit: SchemaEdit): SchemaEdit {
  if (listedColumns(edit)) {
    return mapListedColumns(edit, (names, at) => {
      const known = edit.basis?.columns?.[at];
      const path = known && pathByIds(draft, known);
      return path?.length ? namesOf(path) : names;
    });
  }
  const ids = anchorIds(edit);
  const anchor = ids && pathByIds(draft, ids);
  if (!anchor || !('column' in edit)) return edit;
  const column = [...namesOf(anchor), ...(createsColumn(edit) ? edit.column.slice(-1) : [])];
  if (column.length === 0) return edit;
  const siblings = fieldsUnder(draft, createsColumn(edit) ? anchor : anchor.slice(0, -1));
  const sibling = siblings.find(({ identity }) => identity === edit.basis?.after);
  return { ...edit, column, ...('after' in edit && sibling && { after: sibling.name }) };
}

/** Records the edit's basis. A column that the draft itself adds has no lasting identity. */
function pinned(table: TableDesign, draft: Schema, edit: SchemaEdit): SchemaEdit {
  const names = anchorNames(edit);
  const inDraft = names ? pathByNames(draft, names) : [];
  const anchor = inDraft && pathByIds(table.schema, idsOf(inDraft));
  if (!anchor || edit.op === 'restore') return edit;
  const parent = edit.op === 'add' ? inDraft : inDraft.slice(0, -1);
  const sibling =
    'after' in edit && edit.after ? findByName(fieldsUnder(draft, parent), edit.after) : undefined;
  const isLasting = sibling && pathByIds(table.schema, idsOf([...parent, sibling]));
  const value = sides(table, edit, anchor)?.[0];
  const columns = listedColumns(edit)?.map((column) => {
    const ids = idsOf(pathByNames(draft, column) ?? []);
    return ids.length > 0 && pathByIds(table.schema, ids) ? ids : null;
  });
  const basis: Basis = {
    ...(columns && { columns }),
    ...(names && { ids: idsOf(anchor) }),
    ...(isLasting && { after: sibling.identity }),
    ...(value !== undefined && { value }),
  };
  return respelt(draft, { ...edit, basis: { ...basis, ...edit.basis } });
}

/** Merges an added column, whose name another commit may have used in the meantime. */
function mergeAddition(draft: Schema, edit: EditOf<'add'>, base: string | null): Merged {
  const twin = pathByNames(draft, edit.column);
  if (!twin) return { edit, state: 'applies' };
  const { name, nullable, comment = '', missingValue } = lastOf(twin);
  const siblings = fieldsUnder(draft, twin.slice(0, -1));
  const after = siblings[siblings.indexOf(lastOf(twin)) - 1]?.name ?? null;
  const details = [
    name !== edit.column.at(-1) && `called ${name}`,
    nullable !== (edit.nullable ?? true) && nullability(nullable),
    edit.comment && comment !== edit.comment && 'with another comment',
    (missingValue !== undefined) !== (edit.default !== undefined) && 'with another default',
    edit.after !== undefined && after !== edit.after && 'in another place',
  ].filter(Boolean);
  const theirs = [fieldTypeSql(lastOf(twin)), ...details].join(', ');
  if (theirs === edit.type) return { edit, state: 'has a twin', twin };
  return { edit, state: 'collides', collision: { base, theirs, ours: edit.type, override: null } };
}

/** Merges an edit whose column is gone, whether dropped or replaced by a rewrite. */
function mergeOrphan(draft: Schema, edit: SchemaEdit, base: string | null): Merged {
  const heir = edit.op === 'drop' && pathByNames(draft, edit.column);
  if (heir) {
    const theirs = `another column, ${pathName(heir)} ${typeSql(lastOf(heir).type)}`;
    const override: SchemaEdit = { op: 'drop', column: edit.column, basis: { ids: idsOf(heir) } };
    return { edit, state: 'collides', collision: { base, theirs, ours: null, override } };
  }
  if (edit.op === 'drop' || edit.op === 'drop-partition') return { edit, state: 'already made' };
  const collision = { base, theirs: 'dropped', ours: null, override: null };
  return { edit, state: 'collides', collision };
}

/** Carries an edit onto the table as it is now. `draft` is its schema after the earlier edits. */
export function mergeEdit(table: TableDesign, draft: Schema, written: SchemaEdit): Merged {
  const ids = anchorIds(written);
  const base = written.basis?.value ?? null;
  const anchor = ids?.length || !('column' in written) || createsColumn(written) ? ids : undefined;
  const found = pathByIds(table.schema, anchor ?? []);
  const lacksOne = written.basis?.columns?.some((own) => own && !pathByIds(table.schema, own));
  if (!found || lacksOne) return mergeOrphan(draft, written, base);
  const edit = pinned(table, draft, respelt(draft, written));
  const isComparable = written.basis?.value !== undefined && (anchor ?? !('column' in written));
  const both = isComparable ? sides(table, edit, found) : undefined;
  if (!both || both[0] === base) return { edit, state: 'applies' };
  if (edit.op === 'add') return mergeAddition(draft, edit, base);
  const [theirs, ours] = both;
  // An order also sets the distribution, which may still differ.
  if (theirs === ours) return { edit, state: edit.op === 'order' ? 'applies' : 'already made' };
  const override = { ...edit, basis: { ...edit.basis, value: theirs } };
  return { edit, state: 'collides', collision: { base, theirs, ours, override } };
}
