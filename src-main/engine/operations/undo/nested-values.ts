import { sqlType } from '../../duckdb/sql';
import { allFields, childrenOf, type DataType, type Field } from '../../model/schema';

/** Lines up nested values of two versions. `old` is the type that the older version gave them. */

/** The type that a child of `type` had in `old`. Undefined if it has been added since. */
function formerType(type: DataType, old: DataType, child: Field): DataType | undefined {
  const former = childrenOf(old);
  return type.kind === 'struct'
    ? former.find(({ identity }) => identity === child.identity)?.type
    : former[childrenOf(type).indexOf(child)]?.type;
}

const member = (struct: string, index: number) => `struct_extract_at(${struct}, ${index + 1})`;
const structOf = (type: DataType, members: string[]) =>
  `CAST(row(${members.join(', ')}) AS ${sqlType(type)})`;

/** The value with null in the fields that `old` lacks, and with each map in the order of its keys. */
export function comparable(value: string, type: DataType, old: DataType, depth = 0): string {
  const inner = (sql: string, child: Field) => {
    const former = formerType(type, old, child);
    return former ? comparable(sql, child.type, former, depth + 1) : 'NULL';
  };
  const item = `part${depth}`;
  if (type.kind === 'struct') {
    const members = type.fields.map((child, index) => inner(member(value, index), child));
    if (members.every((sql, index) => sql === member(value, index))) return value;
    return `CASE WHEN ${value} IS NOT NULL THEN ${structOf(type, members)} END`;
  }
  if (type.kind === 'list') {
    const element = inner(item, type.element);
    return element === item ? value : `list_transform(${value}, lambda ${item}: ${element})`;
  }
  // Variants have no order.
  if (type.kind !== 'map' || allFields([type.value]).some((one) => one.type.kind === 'variant'))
    return value;
  const entry = `{key: ${member(item, 0)}, value: ${inner(member(item, 1), type.value)}}`;
  const entries = `list_sort(list_transform(map_entries(${value}), lambda ${item}: ${entry}))`;
  return `CAST(map_from_entries(${entries}) AS ${sqlType(type)})`;
}

/**
 * The value, with `source`'s values in the struct fields that `old` lacks. Nothing says which items
 * of two lists or maps belong together, so those stay as they are.
 */
export function withNewerFields(
  value: string,
  source: string,
  type: DataType,
  old: DataType,
): string {
  if (type.kind !== 'struct') return value;
  const members = type.fields.map((child, index) => {
    const [own, other] = [member(value, index), member(source, index)];
    const former = formerType(type, old, child);
    return former ? withNewerFields(own, other, child.type, former) : other;
  });
  if (members.every((sql, index) => sql === member(value, index))) return value;
  return `CASE WHEN ${value} IS NULL OR ${source} IS NULL THEN ${value} ELSE ${structOf(type, members)} END`;
}
