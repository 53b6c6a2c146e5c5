import type { SchemaEdit } from '../../../../contract/schema-edits';
import { fieldTypeSql } from '../../../expression/syntax/data-types';
import type { Declaration } from '../../../model/declaration';
import { childrenOf, mapChildren, type Field, type Schema } from '../../../model/schema';
import { tracedChanges } from '../../compare/schema-changes';
import { essence } from '../declared-differences';

/** The edits to columns, in the groups that other edits go between. */
export interface ColumnEdits {
  /** Renames, additions, and changes to a column that stays. */
  changes: SchemaEdit[];
  drops: SchemaEdit[];
}

/** The fields with their lengths and defaults. Those that a side does not state stay the table's. */
export function withColumnRules(
  own: Field[],
  desired: Field[],
  rules: Pick<Declaration, 'length' | 'default'>,
  parents: string[] = [],
): Schema {
  const known = new Map(own.map((field) => [field.identity, field]));
  return desired.map((field) => {
    const [path, earlier] = [[...parents, field.name], known.get(field.identity)];
    const valueOf = (kind: keyof typeof rules) =>
      rules[kind]?.find(({ column }) => column.join('\0') === path.join('\0'))?.value;
    const [, type, length] = /^(\w+)\((\d+)\)$/.exec(valueOf('length') ?? '') ?? [];
    const limit = type ? { length: Number(length), isPadded: type === 'char' } : undefined;
    const inner = earlier ? childrenOf(earlier.type) : [];
    const children = withColumnRules(inner, childrenOf(field.type), rules, path);
    return {
      ...field,
      type: mapChildren(field.type, (child) => children.shift() ?? child),
      limit: rules.length ? limit : earlier?.limit,
      default: rules.default ? valueOf('default') : earlier?.default,
    };
  });
}

function addition(field: Field, column: string[], after: string | null | undefined): SchemaEdit[] {
  const { comment } = field;
  const type = fieldTypeSql(field);
  // A column is added as nullable. Whether it can then be NOT NULL is for the rows to show.
  const plain = { ...field, nullable: true, default: undefined };
  return [
    { op: 'add', column, type, ...(comment && { comment }), ...(after !== undefined && { after }) },
    ...alterations(plain, field, column),
  ];
}

const isContainerOfSameKind = (own: Field, desired: Field) =>
  own.type.kind === desired.type.kind && childrenOf(own.type).length > 0;

function alterations(own: Field, desired: Field, column: string[]): SchemaEdit[] {
  const { nullable, comment = '', default: expression = null } = desired;
  const type = fieldTypeSql(desired);
  const edits: (SchemaEdit | false)[] = [
    !isContainerOfSameKind(own, desired) &&
      type !== fieldTypeSql(own) && { op: 'retype', column, type },
    nullable !== own.nullable && { op: 'nullability', column, nullable },
    comment !== (own.comment ?? '') && { op: 'comment', column, comment },
    essence(expression ?? '') !== essence(own.default ?? '') && {
      op: 'default',
      column,
      expression,
    },
  ];
  return edits.filter((edit) => edit !== false);
}

/** Fields that are the same column must have the same identity. */
export function columnEdits(own: Field[], desired: Field[], parents: string[] = []): ColumnEdits {
  const known = new Map(own.map((field) => [field.identity, field]));
  const kept = new Set(desired.map(({ identity }) => identity));
  const moved = new Set(
    tracedChanges(own, desired).flatMap(({ kind, column }) => (kind === 'moved' ? column : [])),
  );
  const lastKept = desired.findLastIndex(({ identity }) => known.has(identity));
  const edits: ColumnEdits = {
    changes: [],
    drops: own
      .filter(({ identity }) => !kept.has(identity))
      .map(({ name }) => ({ op: 'drop', column: [...parents, name] })),
  };
  // From first to last, so that the column that one goes after has its name and place already.
  for (const [index, field] of desired.entries()) {
    const [column, earlier] = [[...parents, field.name], known.get(field.identity)];
    const after = desired[index - 1]?.name ?? null;
    if (!earlier) {
      edits.changes.push(...addition(field, column, index > lastKept ? undefined : after));
      continue;
    }
    if (earlier.name !== field.name)
      edits.changes.push({ op: 'rename', column: [...parents, earlier.name], to: field.name });
    edits.changes.push(...alterations(earlier, field, column));
    if (moved.has(field.name)) edits.changes.push({ op: 'move', column, after });
    if (!isContainerOfSameKind(earlier, field)) continue;
    const inner = columnEdits(childrenOf(earlier.type), childrenOf(field.type), column);
    edits.changes.push(...inner.changes);
    edits.drops.push(...inner.drops);
  }
  return edits;
}
