import { LakewrightError } from '../../contract/errors';
import {
  isJsonObject,
  member,
  parseJson,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../codecs/json';
import {
  schemaWithinLimits,
  childrenOf,
  isDecimal,
  mapChildren,
  typeName,
  type DataType,
  type Field,
  type Schema,
} from '../model/schema';

export type MappingMode = 'none' | 'name' | 'id';

export const PHYSICAL_NAME = 'delta.columnMapping.physicalName';
export const COLUMN_ID = 'delta.columnMapping.id';
export const COLLATIONS = '__COLLATIONS';
/** Parquet readers of unmapped tables reject such names, or else our writer cannot spell them. */
export const NEEDS_MAPPING = /[ ,;{}()\n\t=\0]|^__proto__$/i;

const PRIMITIVES = new Map<string, DataType>([
  ['string', { kind: 'string' }],
  ['long', { kind: 'long' }],
  ['integer', { kind: 'int' }],
  ['short', { kind: 'short' }],
  ['byte', { kind: 'byte' }],
  ['float', { kind: 'float' }],
  ['double', { kind: 'double' }],
  ['boolean', { kind: 'boolean' }],
  ['binary', { kind: 'binary' }],
  ['date', { kind: 'date' }],
  ['timestamp', { kind: 'timestamp', zoned: true, unit: 'micros' }],
  ['timestamp_ntz', { kind: 'timestamp', zoned: false, unit: 'micros' }],
  ['variant', { kind: 'variant' }],
  ['void', { kind: 'void' }],
]);

export function parseTypeName(name: string): DataType {
  const decimal = /^decimal\((\d+),\s*(\d+)\)$/.exec(name === 'decimal' ? 'decimal(10,0)' : name);
  const [precision, scale] = [Number(decimal?.[1]), Number(decimal?.[2])];
  if (isDecimal(precision, scale)) return { kind: 'decimal', precision, scale };
  if (/^(var)?char\(\d+\)$/.test(name)) return { kind: 'string' };
  return PRIMITIVES.get(name === 'null' ? 'void' : name) ?? { kind: 'unsupported', name };
}

function unnamed(name: string, type: DataType, nullable: Json | undefined): Field {
  return { name, type, nullable: nullable !== false, identity: name, stored: { names: [name] } };
}

function parseType(json: Json | undefined, mode: MappingMode): DataType {
  if (typeof json === 'string') return parseTypeName(json);
  if (!isJsonObject(json)) throw new Error('a column has no type');
  const inner = (key: string) => parseType(json[key], mode);
  switch (json.type) {
    case 'struct': {
      if (!Array.isArray(json.fields)) throw new Error('a struct has no fields');
      const fields = json.fields.map((field) => parseField(field, mode));
      // Two fields with one physical name would read each other's data. Without column mapping, the
      // doctor reports duplicate names.
      if (mode !== 'none' && new Set(fields.map(({ identity }) => identity)).size < fields.length)
        throw new Error('two columns have the same physical name');
      return { kind: 'struct', fields };
    }
    case 'array':
      return { kind: 'list', element: unnamed('element', inner('elementType'), json.containsNull) };
    case 'map':
      return {
        kind: 'map',
        key: unnamed('key', inner('keyType'), false),
        value: unnamed('value', inner('valueType'), json.valueContainsNull),
      };
    case 'udt':
      return inner('sqlType');
    default:
      return { kind: 'unsupported', name: stringifyJson(json.type) };
  }
}

/** Collations inside lists and maps are on the nearest struct field, by path: `tags.element`. */
function collated(type: DataType, path: string, collations: Json | undefined): DataType {
  if (collations === undefined || type.kind === 'struct') return type;
  const collation = member(collations, path);
  if (type.kind === 'string' && typeof collation === 'string') return { ...type, collation };
  return mapChildren(type, (child) => ({
    ...child,
    type: collated(child.type, `${path}.${child.name}`, collations),
  }));
}

/** The inverse of `collated`. Undefined for a field that has none. */
export function collationsOf(field: Field): JsonObject | undefined {
  const entries = (type: DataType, path: string): [string, string][] => {
    if (type.kind === 'string') return type.collation ? [[path, type.collation]] : [];
    const children = type.kind === 'struct' ? [] : childrenOf(type);
    return children.flatMap((child) => entries(child.type, `${path}.${child.name}`));
  };
  const found = entries(field.type, field.name);
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

function parseField(json: Json, mode: MappingMode): Field {
  const name = member(json, 'name');
  if (typeof name !== 'string') throw new Error('a column has no name');
  const metadata = member(json, 'metadata');
  const comment = member(metadata, 'comment');
  const type = parseType(member(json, 'type'), mode);
  const declared = member(metadata, '__CHAR_VARCHAR_TYPE_STRING') ?? member(json, 'type');
  const width = typeof declared === 'string' && /^char\((\d+)\)$/.exec(declared)?.[1];
  const field: Field = {
    ...unnamed(name, collated(type, name, member(metadata, COLLATIONS)), member(json, 'nullable')),
    ...(typeof comment === 'string' && { comment }),
    ...(width && { paddedTo: Number(width) }),
  };
  if (mode === 'none') return field;
  const [physicalName, id] = [member(metadata, PHYSICAL_NAME), member(metadata, COLUMN_ID)];
  if (typeof physicalName !== 'string' || typeof id !== 'number') {
    throw new Error(`column mapping is on, and column ${name} has no physical name or id`);
  }
  return {
    ...field,
    identity: physicalName,
    id,
    stored: mode === 'id' ? { id, names: [] } : { names: [physicalName] },
  };
}

/** A field's identity is its physical name. Throws a plain error that gives the reason. */
export function parseSchema(schemaString: string, mode: MappingMode): Schema {
  const type = parseType(parseJson(schemaString), mode);
  if (type.kind !== 'struct') throw new Error('its type is not "struct"');
  return schemaWithinLimits(type.fields);
}

/** A field as the log has it, with the physical names that lead to it. */
export interface RawField {
  path: string;
  name: string;
  metadata: JsonObject;
}

/** Every struct field at any depth. Changing a `metadata` changes `schema`. */
export function* rawFields(schema: Json | undefined, parent = ''): Generator<RawField> {
  for (const key of ['elementType', 'keyType', 'valueType']) {
    if (member(schema, key)) yield* rawFields(member(schema, key), `${parent}/${key}`);
  }
  const fields = member(schema, 'fields');
  for (const field of Array.isArray(fields) ? fields : []) {
    const [name, metadata] = [member(field, 'name') as string, member(field, 'metadata')];
    const path = `${parent}/${stringifyJson(member(metadata, PHYSICAL_NAME) ?? name)}`;
    yield { path, name, metadata: isJsonObject(metadata) ? metadata : {} };
    yield* rawFields(member(field, 'type'), path);
  }
}

/** `partJson` gives the type of an element, a key or a value. */
export function collectionJson(
  type: Extract<DataType, { kind: 'list' | 'map' }>,
  partJson: (part: Field, key: string) => Json,
): Json {
  if (type.kind === 'list') {
    const elementType = partJson(type.element, 'elementType');
    return { type: 'array', elementType, containsNull: type.element.nullable };
  }
  const keyType = partJson(type.key, 'keyType');
  const valueType = partJson(type.value, 'valueType');
  return { type: 'map', keyType, valueType, valueContainsNull: type.value.nullable };
}

/** `mapping` gives each struct field's column-mapping metadata, if any. */
export function serialiseType(type: DataType, mapping?: (name: string) => JsonObject): Json {
  switch (type.kind) {
    case 'struct': {
      const fields = type.fields.map((field) => {
        const { name, type: inner, nullable, comment } = field;
        const metadata = { comment, [COLLATIONS]: collationsOf(field), ...mapping?.(name) };
        return { name, type: serialiseType(inner, mapping), nullable, metadata };
      });
      return { type: 'struct', fields };
    }
    case 'list':
    case 'map':
      return collectionJson(type, (child) => serialiseType(child.type, mapping));
    case 'string':
      return 'string';
    case 'decimal':
      return typeName(type);
    default:
      for (const [name, known] of PRIMITIVES) if (typeName(known) === typeName(type)) return name;
      throw new LakewrightError('unsupported', `Delta Lake has no type ${typeName(type)}.`, {
        hint: 'Choose another type for the column.',
      });
  }
}
