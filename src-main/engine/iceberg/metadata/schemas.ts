import {
  schemaWithinLimits,
  childrenOf,
  isDecimal,
  isPrimitive,
  typeName,
  type DataType,
  type Field,
  type FieldPath,
  type Schema,
} from '../../model/schema';
import { fromJson } from '../values';
import type { FieldJson, StructJson, TypeJson } from './shapes';

const NAMED_TYPES = new Map<string, DataType>([
  ...(['boolean', 'int', 'long', 'float', 'double', 'date', 'time', 'uuid', 'binary'] as const).map(
    (kind): [string, DataType] => [kind, { kind }],
  ),
  ['string', { kind: 'string' }],
  ['variant', { kind: 'variant' }],
  ['unknown', { kind: 'void' }],
  ['timestamp', { kind: 'timestamp', zoned: false, unit: 'micros' }],
  ['timestamptz', { kind: 'timestamp', zoned: true, unit: 'micros' }],
  ['timestamp_ns', { kind: 'timestamp', zoned: false, unit: 'nanos' }],
  ['timestamptz_ns', { kind: 'timestamp', zoned: true, unit: 'nanos' }],
]);

export const VERSION_3_TYPE = /^(variant|unknown|.*_ns)$/;

export function parseTypeName(name: string): DataType {
  const text = name.toLowerCase().replaceAll(' ', '');
  const [, length] = /^fixed\[(\d+)\]$/.exec(text) ?? [];
  if (length && Number(length) < 2 ** 31) return { kind: 'fixed', length: Number(length) };
  const [, precision, scale] = /^decimal\((\d+),(\d+)\)$/.exec(text) ?? [];
  if (isDecimal(Number(precision), Number(scale)))
    return { kind: 'decimal', precision: Number(precision), scale: Number(scale) };
  return NAMED_TYPES.get(text) ?? { kind: 'unsupported', name };
}

/** Undefined for a type that Iceberg lacks. */
export function nameOfType(type: DataType): string | undefined {
  if (type.kind === 'fixed') return `fixed[${type.length}]`;
  if (type.kind === 'decimal') return `decimal(${type.precision}, ${type.scale})`;
  return [...NAMED_TYPES].find(([, named]) => typeName(named) === typeName(type))?.[0];
}

/** The fields inside a type, with a list's element and a map's key and value among them. */
export function jsonChildren(type: TypeJson): FieldJson[] {
  if (typeof type === 'string') return [];
  switch (type.type) {
    case 'struct':
      return type.fields;
    case 'list': {
      const { 'element-id': id, 'element-required': required } = type;
      return [{ id, name: 'element', required, type: type.element }];
    }
    case 'map':
      return [
        { id: type['key-id'], name: 'key', required: true, type: type.key },
        { id: type['value-id'], name: 'value', required: type['value-required'], type: type.value },
      ];
  }
}

/** The inverse of `jsonChildren`. */
export function nestedJson(kind: 'struct' | 'list' | 'map', children: FieldJson[]): TypeJson {
  if (kind === 'struct') return { type: 'struct', fields: children };
  const [first, second] = children as [FieldJson, FieldJson];
  if (kind === 'list') {
    const { id, required, type } = first;
    return { type: 'list', 'element-id': id, 'element-required': required, element: type };
  }
  return {
    type: 'map',
    'key-id': first.id,
    key: first.type,
    'value-id': second.id,
    'value-required': second.required,
    value: second.type,
  };
}

type MappedNames = Map<number, string[]> | undefined;

function toType(type: TypeJson, mapped: MappedNames): DataType {
  if (typeof type === 'string') return parseTypeName(type);
  const fields = jsonChildren(type).map((child) => toField(child, mapped));
  const [first, second] = fields as [Field, Field];
  switch (type.type) {
    case 'struct':
      return { kind: 'struct', fields };
    case 'list':
      return { kind: 'list', element: first };
    case 'map':
      return { kind: 'map', key: first, value: second };
  }
}

function toField(json: FieldJson, mapped: MappedNames): Field {
  const { id, name, doc, 'initial-default': initial = null } = json;
  const type = toType(json.type, mapped);
  const missingValue = initial !== null && isPrimitive(type) ? fromJson(type, initial) : undefined;
  return {
    name,
    type,
    nullable: !json.required,
    identity: String(id),
    id,
    stored: { id, names: mapped?.get(id) ?? [] },
    ...(doc ? { comment: doc } : {}),
    ...(missingValue === undefined ? {} : { missingValue }),
  };
}

/** Only a name mapping says what a field is called in a file without ids. */
export function toSchema(json: StructJson, mapped?: MappedNames): Schema {
  return schemaWithinLimits(json.fields.map((field) => toField(field, mapped)));
}

/** The way down to every field, at any depth. */
export function pathsById(fields: Field[], parents: FieldPath = []): Map<number, FieldPath> {
  const paths = new Map<number, FieldPath>();
  for (const field of fields) {
    const path = [...parents, field];
    if (field.id !== undefined) paths.set(field.id, path);
    for (const [id, deeper] of pathsById(childrenOf(field.type), path)) paths.set(id, deeper);
  }
  return paths;
}

/** Every field at any depth. */
export function jsonFields(type: TypeJson): FieldJson[] {
  return jsonChildren(type).flatMap((field) => [field, ...jsonFields(field.type)]);
}
