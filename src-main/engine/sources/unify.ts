import {
  INTEGER_BITS,
  isInteger,
  mapChildren,
  MAX_PRECISION,
  typeName,
  type DataType,
  type Field,
} from '../model/schema';
import { indexOfName, nameKey } from './names';

const INTEGER_DIGITS = { byte: 3, short: 5, int: 10, long: 19 };
const DOUBLE_DIGITS = 15;

/** Decides between two unnested types that have no common type. */
export type TypeResolver = (column: string, one: DataType, other: DataType) => DataType;

function digitsOf(type: DataType): { whole: number; scale: number } | undefined {
  if (isInteger(type)) return { whole: INTEGER_DIGITS[type.kind], scale: 0 };
  return type.kind === 'decimal'
    ? { whole: type.precision - type.scale, scale: type.scale }
    : undefined;
}

/** A type that holds the values of both, or as nearly as a check of each value can confirm. */
export function widerOf(one: DataType, other: DataType): DataType | undefined {
  if (isInteger(one) && isInteger(other))
    return INTEGER_BITS[one.kind] >= INTEGER_BITS[other.kind] ? one : other;
  const [a, b] = [digitsOf(one), digitsOf(other)];
  if (a && b) {
    const scale = Math.max(a.scale, b.scale);
    return {
      kind: 'decimal',
      precision: Math.min(MAX_PRECISION, Math.max(a.whole, b.whole) + scale),
      scale,
    };
  }
  const isNumber = (type: DataType) => digitsOf(type) ?? ['float', 'double'].includes(type.kind);
  // Whole numbers are checked as they are read, where a long fraction would be rounded unseen.
  const isFine = [a, b].some(
    (digits) => digits && digits.scale > 0 && digits.whole + digits.scale > DOUBLE_DIGITS,
  );
  if (isNumber(one) && isNumber(other)) return isFine ? undefined : { kind: 'double' };
  if (![one, other].every(({ kind }) => kind === 'date' || kind === 'timestamp')) return undefined;
  if (one.kind === 'timestamp' && other.kind === 'timestamp' && one.zoned !== other.zoned)
    return undefined;
  const zoned = [one, other].some((type) => type.kind === 'timestamp' && type.zoned);
  return { kind: 'timestamp', zoned, unit: 'micros' };
}

function unifyTypes(
  column: string,
  one: DataType,
  other: DataType,
  decide: TypeResolver,
): DataType {
  const child = (a: Field, b: Field): Field => ({
    ...a,
    type: unifyTypes(`${column}.${a.name}`, a.type, b.type, decide),
  });
  if (one.kind === 'void') return other;
  if (other.kind === 'void' || typeName(one) === typeName(other)) return one;
  if (one.kind === 'struct' && other.kind === 'struct')
    return { ...one, fields: unifyFields(one.fields, other.fields, decide, `${column}.`) };
  if (one.kind === 'list' && other.kind === 'list')
    return { ...one, element: child(one.element, other.element) };
  if (one.kind === 'map' && other.kind === 'map')
    return { ...one, key: child(one.key, other.key), value: child(one.value, other.value) };
  return decide(column, one, other);
}

/** Every field of either list, matched by name, in the order in which they first appear. */
export function unifyFields(
  some: Field[],
  others: Field[],
  decide: TypeResolver,
  prefix = '',
): Field[] {
  const fields = [...some];
  const keys = new Set(fields.map(({ name }) => nameKey(name)));
  for (const field of others) {
    const index = keys.has(nameKey(field.name)) ? indexOfName(fields, field.name) : -1;
    keys.add(nameKey(field.name));
    const known = fields[index];
    if (known)
      fields[index] = {
        ...known,
        type: unifyTypes(prefix + known.name, known.type, field.type, decide),
      };
    else fields.push(field);
  }
  return fields;
}

/** An all-null column becomes text, and nanosecond timestamps must be whole microseconds. */
export function settled(field: Field): Field {
  const { type } = field;
  if (type.kind === 'void') return { ...field, type: { kind: 'string' } };
  if (type.kind === 'timestamp') return { ...field, type: { ...type, unit: 'micros' } };
  return { ...field, type: mapChildren(type, settled) };
}
