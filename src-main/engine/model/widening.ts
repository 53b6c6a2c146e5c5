import { childrenOf, INTEGER_BITS, isInteger, typeName, type DataType } from './schema';

/** Whether every value of one unnested type is also a value of the other, exactly. */
export function isWidening(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || typeName(from) === typeName(to)) return true;
  if (from.kind === 'string') return to.kind === 'string';
  if (isInteger(from)) {
    if (isInteger(to)) return INTEGER_BITS[to.kind] >= INTEGER_BITS[from.kind];
    if (to.kind === 'decimal')
      return to.precision - to.scale >= String(2n ** BigInt(INTEGER_BITS[from.kind] - 1)).length;
    return to.kind === 'double' && from.kind !== 'long';
  }
  if (from.kind === 'decimal' && to.kind === 'decimal') {
    return to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale;
  }
  if (from.kind === 'date') return to.kind === 'timestamp' && !to.zoned;
  return from.kind === 'float' && to.kind === 'double';
}

/** Whether files written with one type read exactly as the other. Struct fields may come and go. */
export function readsAs(from: DataType, to: DataType): boolean {
  const children = childrenOf(to);
  if (children.length === 0 || from.kind !== to.kind) return isWidening(from, to);
  return children.every((child, index) => {
    const earlier =
      to.kind === 'struct'
        ? childrenOf(from).find(({ identity }) => identity === child.identity)
        : childrenOf(from)[index];
    return !earlier || readsAs(earlier.type, child.type);
  });
}
