import { shownType } from '../../contract/type-names';
import { requireWithin } from '../util/limits';

export type IntegerKind = 'byte' | 'short' | 'int' | 'long';

export type PrimitiveType =
  | { kind: IntegerKind | 'float' | 'double' | 'boolean' | 'binary' | 'uuid' | 'date' | 'time' }
  | { kind: 'string'; collation?: string }
  | { kind: 'fixed'; length: number }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'timestamp'; zoned: boolean; unit: 'micros' | 'nanos' };

export type DataType =
  | PrimitiveType
  | { kind: 'void' | 'variant' }
  /** A type that we can name and not read. */
  | { kind: 'unsupported'; name: string }
  | { kind: 'struct'; fields: Field[] }
  | { kind: 'list'; element: Field }
  | { kind: 'map'; key: Field; value: Field };

/**
 * A primitive value, exactly. Integers, unscaled decimals, days since the epoch, microseconds
 * of the day and timestamps in their unit are `bigint`; floats are `number`; a UUID is its
 * canonical string.
 */
export type Scalar = boolean | bigint | number | string | Uint8Array;

export interface Field {
  name: string;
  type: DataType;
  nullable: boolean;
  comment?: string;
  /** Tells the field from its siblings in every version, through renames. */
  identity: string;
  /** The id that the format gave the field, if any. */
  id?: number;
  /**
   * How to find the field in a data file: by id where both sides have one, otherwise under one
   * of these names. New files use the first name, or the field's own.
   */
  stored: { id?: number; names: string[] };
  /** What a file that lacks the field holds in its place, if not null. */
  missingValue?: Scalar;
  /** The length of a `char(n)`, whose values are padded with spaces. */
  paddedTo?: number;
  /** In a `TableDesign`, the length of a `char(n)` or `varchar(n)`. */
  limit?: { length: number; isPadded: boolean };
  /** In a `TableDesign`, what a writer that leaves the field out puts in it, in Spark SQL. */
  default?: string;
}

export type Schema = Field[];

/** A top-level field, then the struct fields that lead down from it. */
export type FieldPath = Field[];

export function childrenOf(type: DataType): Field[] {
  switch (type.kind) {
    case 'struct':
      return type.fields;
    case 'list':
      return [type.element];
    case 'map':
      return [type.key, type.value];
    default:
      return [];
  }
}

export function mapChildren(type: DataType, change: (field: Field) => Field): DataType {
  switch (type.kind) {
    case 'struct':
      return { ...type, fields: type.fields.map(change) };
    case 'list':
      return { ...type, element: change(type.element) };
    case 'map':
      return { ...type, key: change(type.key), value: change(type.value) };
    default:
      return type;
  }
}

const NOT_PRIMITIVE = new Set(['void', 'variant', 'unsupported', 'struct', 'list', 'map']);

export function isPrimitive(type: DataType): type is PrimitiveType {
  return !NOT_PRIMITIVE.has(type.kind);
}

export const INTEGER_BITS: Record<IntegerKind, number> = { byte: 8, short: 16, int: 32, long: 64 };

export function isInteger(type: DataType): type is { kind: IntegerKind } {
  return type.kind in INTEGER_BITS;
}

export const MAX_PRECISION = 38;

/** Whether there is such a decimal type. */
export function isDecimal(precision: number, scale: number): boolean {
  const isWhole = Number.isInteger(precision) && Number.isInteger(scale);
  return isWhole && precision >= Math.max(1, scale) && precision <= MAX_PRECISION;
}

function primitiveName(type: DataType): string {
  switch (type.kind) {
    case 'string':
      return type.collation ? `string collate ${type.collation}` : 'string';
    case 'fixed':
      return `fixed(${type.length})`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'timestamp':
      return `timestamp${type.zoned ? '' : '_ntz'}${type.unit === 'nanos' ? '(9)' : ''}`;
    case 'unsupported':
      return type.name;
    default:
      return type.kind;
  }
}

function spell(type: DataType, nameOf: (primitive: DataType) => string): string {
  switch (type.kind) {
    case 'struct':
      return `struct<${type.fields.map((field) => `${field.name}: ${spell(field.type, nameOf)}`).join(', ')}>`;
    case 'list':
      return `array<${spell(type.element.type, nameOf)}>`;
    case 'map':
      return `map<${spell(type.key.type, nameOf)}, ${spell(type.value.type, nameOf)}>`;
    default:
      return nameOf(type);
  }
}

/** The type as people see and type it, such as `bigint`. */
export function typeName(type: DataType): string {
  return spell(type, (primitive) => {
    const name = primitiveName(primitive);
    return primitive.kind === 'unsupported' ? name : shownType(name);
  });
}

/** The type as JSON and plan files give it, such as `long`. */
export function jsonTypeName(type: DataType): string {
  return spell(type, primitiveName);
}

export function limitSql({ length, isPadded }: NonNullable<Field['limit']>): string {
  return `${isPadded ? '' : 'var'}char(${length})`;
}

export interface Leaf {
  path: FieldPath;
  type: PrimitiveType;
}

/** Every primitive that structs alone lead to: the columns that can have statistics. */
export function leavesOf(fields: Field[], parents: FieldPath = []): Leaf[] {
  return fields.flatMap((field) => {
    const path = [...parents, field];
    if (field.type.kind === 'struct') return leavesOf(field.type.fields, path);
    return isPrimitive(field.type) ? [{ path, type: field.type }] : [];
  });
}

export function pathName(path: FieldPath): string {
  return path.map((field) => field.name).join('.');
}

/** The exact name wins; otherwise the one name that matches when case is ignored. */
export function findByName<T extends { name: string }>(items: T[], name: string): T | undefined {
  const exact = items.find((item) => item.name === name);
  if (exact) return exact;
  const loose = items.filter((item) => item.name.toLowerCase() === name.toLowerCase());
  return loose.length === 1 ? loose[0] : undefined;
}

/** A field that is known by its name alone. */
export function namedField(name: string, type: DataType, nullable = true): Field {
  return { name, type, nullable, identity: name, stored: { names: [name] } };
}

/** The fields and all that they contain, at any depth. */
export function allFields(fields: Field[]): Field[] {
  return fields.flatMap((field) => [field, ...allFields(childrenOf(field.type))]);
}

export function isReadable(field: Field): boolean {
  return allFields([field]).every(({ type }) => type.kind !== 'unsupported');
}

/** The fields whose values a scan can give. */
export function readableFields(schema: Schema): Schema {
  return schema.filter(isReadable);
}

export function hasVariants(fields: Field[]): boolean {
  return allFields(fields).some(({ type }) => type.kind === 'variant');
}

/** Whether it is text that Spark does not compare by its bytes. */
export function isCollated(type: DataType): type is { kind: 'string'; collation: string } {
  return type.kind === 'string' && !!type.collation && !/\bUTF8_BINARY$/i.test(type.collation);
}

/** Returns the schema, or throws `PastLimit` if it is too deep or too wide. */
export function schemaWithinLimits(schema: Schema): Schema {
  let columns = 0;
  for (let [level, depth] = [schema, 0]; level.length > 0; depth++) {
    requireWithin('typeDepth', depth, 'The schema');
    requireWithin('columns', (columns += level.length), 'The schema');
    level = level.flatMap(({ type }) => childrenOf(type));
  }
  return schema;
}
