import type { Unread } from '../../contract/rows';
import type { Column, ValueKind } from '../../contract/tables';
import {
  childrenOf,
  isInteger,
  isReadable,
  jsonTypeName,
  limitSql,
  type DataType,
  type Field,
} from './schema';

const KINDS: Partial<Record<DataType['kind'], ValueKind>> = {
  boolean: 'boolean',
  float: 'number',
  double: 'number',
  decimal: 'number',
  binary: 'binary',
  fixed: 'binary',
  date: 'temporal',
  time: 'temporal',
  timestamp: 'temporal',
  struct: 'nested',
  list: 'nested',
  map: 'nested',
  variant: 'nested',
};

export function valueKind(type: DataType): ValueKind {
  return isInteger(type) ? 'number' : (KINDS[type.kind] ?? 'text');
}

export function toColumn({ name, type, nullable, comment, id, limit }: Field): Column {
  const children = childrenOf(type).map(toColumn);
  return {
    name,
    type: jsonTypeName(type),
    ...(limit && { declaredType: limitSql(limit) }),
    kind: valueKind(type),
    nullable,
    ...(comment !== undefined && { comment }),
    ...(id !== undefined && { fieldId: id }),
    ...(children.length > 0 && { children }),
  };
}

/** The columns that a read leaves out, each name once. */
export function unreadIn(fields: Field[]): Unread {
  const unread = new Map(fields.flatMap((one) => (isReadable(one) ? [] : [[one.name, one]])));
  return unread.size > 0 ? { unreadColumns: [...unread.values()].map(toColumn) } : {};
}
