import { tryOr } from '../../../contract/errors';
import { mapListedColumns, type SchemaEdit } from '../../../contract/schema-edits';
import { quotedName } from '../../../contract/spark-quoting';
import { tokenize, type Token } from '../../expression/syntax/tokens';
import { createsColumn } from './basis';

/** A column that a draft adds has no identity yet, so the later edits must follow its name. */

const isSameName = (left: string | undefined, right: string | undefined) =>
  left?.toLowerCase() === right?.toLowerCase();
const startsWith = (names: string[], start: string[]) =>
  start.every((name, depth) => isSameName(names[depth], name));

/** Whether the tokens up to `last` name the column, and not a function, type or literal prefix. */
function spells(tokens: Token[], last: number, column: string[]): boolean {
  const first = last - 2 * (column.length - 1);
  const is = (index: number, text: string, ...kinds: Token['kind'][]) =>
    kinds.some((kind) => kind === tokens[index]?.kind) && isSameName(tokens[index]?.text, text);
  return (
    column.every((name, depth) => is(first + 2 * depth, name, 'word', 'name')) &&
    column.slice(1).every((_, depth) => is(first + 2 * depth + 1, '.', 'symbol')) &&
    !['.', '::', 'AS'].some((before) => is(first - 1, before, 'symbol', 'word')) &&
    !is(last + 1, '(', 'symbol') &&
    tokens[last + 1]?.kind !== 'string'
  );
}

function renamedIn(condition: string, column: string[], to: string): string {
  const tokens = tryOr(() => tokenize(condition), [], 'invalid-expression');
  return tokens.reduceRight((text, token, index) => {
    if (!spells(tokens, index, column)) return text;
    const { length } =
      token.kind === 'name' ? `\`${token.text.replaceAll('`', '``')}\`` : token.text;
    return text.slice(0, token.position) + quotedName(to) + text.slice(token.position + length);
  }, condition);
}

function following(edit: SchemaEdit, column: string[], to: string): SchemaEdit {
  if (edit.op === 'add-constraint')
    return { ...edit, condition: renamedIn(edit.condition, column, to) };
  const depth = column.length - 1;
  if (!('column' in edit)) {
    return mapListedColumns(edit, (names, at) =>
      !edit.basis?.columns?.[at] && startsWith(names, column) ? names.with(depth, to) : names,
    );
  }
  const isPlacedAfter =
    'after' in edit &&
    edit.basis?.after === undefined &&
    edit.column.length === column.length &&
    startsWith([...edit.column.slice(0, -1), edit.after ?? ''], column);
  const anchor = createsColumn(edit) ? edit.column.slice(0, -1) : edit.column;
  const isOnIt = !edit.basis?.ids && startsWith(anchor, column);
  return {
    ...edit,
    ...(isOnIt && { column: edit.column.with(depth, to) }),
    ...(isPlacedAfter && { after: to }),
  };
}

/** Once the edit at `index` has passed, gives the later ones the name that its column has now. */
export function withNewName(edits: SchemaEdit[], index: number): SchemaEdit[] {
  const edit = edits[index];
  const knownAs = edit?.basis?.knownAs;
  if (knownAs === undefined || (edit?.op !== 'add' && edit?.op !== 'restore')) return edits;
  const column = edit.column.with(-1, knownAs);
  const to = (edit.op === 'restore' ? edit.as : undefined) ?? edit.column.at(-1) ?? '';
  // After the next rename or drop of the column, its old name may mean another column.
  const last = edits.findIndex(
    (later, at) =>
      at > index &&
      (later.op === 'rename' || later.op === 'drop') &&
      !later.basis?.ids &&
      later.column.length === column.length &&
      startsWith(later.column, column),
  );
  return edits.map((later, at) =>
    at > index && (last < 0 || at <= last) ? following(later, column, to) : later,
  );
}
