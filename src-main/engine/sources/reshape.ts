import { literalSql, structSql } from '../duckdb/sql';
import { childrenOf, type DataType, type Field } from '../model/schema';
import { requireWithin } from '../util/limits';
import type { SourceField } from './names';

/** The two ways in which files differ: how members are found, and how a value is converted. */
export interface Reshaping {
  /** For each of the target's members, its index among the source's, or -1. */
  match(from: Field[], to: Field[], column: string): number[];
  /** For an unnested value, or one whose shape is not the target's. */
  leaf(sql: string, from: DataType, to: Field, column: string): string;
  /** Wraps every value, for example to refuse a null. */
  guard?(sql: string, to: Field, column: string): string;
}

/** SQL that turns a value into the field's type, level by level. */
export function reshapeSql(
  how: Reshaping,
  sql: string,
  from: DataType,
  to: Field,
  column: string,
  lists = 0,
): string {
  requireWithin('listDepth', lists, `Column ${column.split('.')[0] ?? ''}`);
  const shaped = shapedSql(how, sql, from, to, column, lists);
  return how.guard?.(shaped, to, column) ?? shaped;
}

function shapedSql(
  how: Reshaping,
  sql: string,
  from: DataType,
  to: Field,
  column: string,
  lists: number,
): string {
  const { type } = to;
  const item = `item${column.split('.').length}`;
  const inner = (value: string, source: Field | undefined, target: Field) =>
    reshapeSql(
      how,
      source ? value : literalSql({ kind: 'void' }, null),
      source?.type ?? { kind: 'void' },
      target,
      `${column}.${target.name}`,
      type.kind === 'struct' ? lists : lists + 1,
    );
  if (from.kind === 'void') return literalSql(type, null);
  if (type.kind === 'struct' && from.kind === 'struct') {
    const places = how.match(from.fields, type.fields, column);
    return structSql(sql, type.fields, (field: SourceField, _name, index) => {
      const at = places[index] ?? -1;
      return at < 0 && field.whenAbsent !== undefined
        ? literalSql(field.type, field.whenAbsent)
        : inner(`struct_extract_at(${sql}, ${at + 1})`, from.fields[at], field);
    });
  }
  if (type.kind === 'list' && from.kind === 'list')
    return `list_transform(${sql}, lambda ${item}: ${inner(item, from.element, type.element)})`;
  const pair = childrenOf(from.kind === 'list' ? from.element.type : from);
  if (type.kind === 'map' && from.kind !== 'struct' && pair.length === 2) {
    const [key, value] = [type.key, type.value].map((field, index) =>
      inner(`struct_extract_at(${item}, ${index + 1})`, pair[index], field),
    );
    const entries = from.kind === 'map' ? `map_entries(${sql})` : sql;
    return `map_from_entries(list_transform(${entries}, lambda ${item}: {'key': ${key ?? ''}, 'value': ${value ?? ''}}))`;
  }
  return how.leaf(sql, from, to, column);
}
