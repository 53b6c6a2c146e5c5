import {
  DuckDBTupleValue,
  DuckDBVariantValue,
  type DuckDBMapValue,
  type DuckDBStructValue,
  type DuckDBValue,
} from '@duckdb/node-api';
import { notSupported } from '../../contract/errors';
import { cellJson, type Cell } from '../../contract/rows';
import { sqlNames } from '../duckdb/sql';
import { itemsOf, toScalar } from '../duckdb/values';
import { valueKind } from '../model/columns';
import { formatScalar } from '../model/scalars';
import type { DataType, Field, PrimitiveType, Schema } from '../model/schema';
import { resultType } from './result-types';

type Present = NonNullable<DuckDBValue>;
type Encoder = (value: Present) => string;
/** The names under which DuckDB's values hold a struct's fields. */
type Naming = (fields: Field[]) => string[];

const ownNames: Naming = (fields) => fields.map((field) => field.name);

function jsonEncoder(type: DataType, naming: Naming): (value: DuckDBValue | undefined) => string {
  const encode = textEncoder(type, naming);
  const column = { kind: valueKind(type) };
  return (value) => cellJson(column, value === null || value === undefined ? null : encode(value));
}

function structEncoder(fields: Field[], naming: Naming): Encoder {
  const keys = naming(fields);
  if (keys.includes('__proto__')) {
    throw notSupported(
      'Cannot show a value that has a member named __proto__.',
      'Cast the column to JSON in the SQL console.',
    );
  }
  const members = fields.map((field, index) => ({
    label: JSON.stringify(field.name),
    key: keys[index] ?? '',
    encode: jsonEncoder(field.type, naming),
  }));
  return (value) => {
    // SQL can make a struct whose fields have no names.
    if (value instanceof DuckDBTupleValue)
      return `[${members.map(({ encode }, index) => encode(value.items[index])).join(',')}]`;
    const { entries } = value as DuckDBStructValue;
    return `{${members.map(({ label, key, encode }) => `${label}:${encode(entries[key])}`).join(',')}}`;
  };
}

function mapEncoder(type: DataType & { kind: 'map' }, naming: Naming): Encoder {
  const [key, item] = [jsonEncoder(type.key.type, naming), jsonEncoder(type.value.type, naming)];
  return (value) => {
    const { entries } = value as DuckDBMapValue;
    return type.key.type.kind === 'string'
      ? `{${entries.map((entry) => `${key(entry.key)}:${item(entry.value)}`).join(',')}}`
      : `[${entries.map((entry) => `{"key":${key(entry.key)},"value":${item(entry.value)}}`).join(',')}]`;
  };
}

function encodeVariant(variant: Present): string {
  if (!(variant instanceof DuckDBVariantValue) || !variant.type)
    throw new TypeError('DuckDB gave a variant without its type.');
  return jsonEncoder(resultType(variant.type), ownNames)(variant.value);
}

function primitiveEncoder(type: PrimitiveType): Encoder {
  return (value) => {
    // SQL can produce infinite dates and timestamps, which no table type has.
    const scalar = toScalar(type, value) ?? '';
    const isInfinite = typeof value === 'object' && 'isFinite' in value && !value.isFinite;
    if (isInfinite) return Number(scalar) < 0 ? '-infinity' : 'infinity';
    return formatScalar(type, scalar);
  };
}

function textEncoder(type: DataType, naming: Naming): Encoder {
  switch (type.kind) {
    case 'struct':
      return structEncoder(type.fields, naming);
    case 'list': {
      const element = jsonEncoder(type.element.type, naming);
      return (value) => `[${itemsOf(value).map(element).join(',')}]`;
    }
    case 'map':
      return mapEncoder(type, naming);
    case 'variant':
      return encodeVariant;
    case 'void':
    case 'unsupported':
      return String;
    default:
      return primitiveEncoder(type);
  }
}

export type RowEncoder = (row: DuckDBValue[]) => Cell[];

function encoderFor(schema: Schema, naming: Naming): RowEncoder {
  const encoders = schema.map((field) => textEncoder(field.type, naming));
  return (row) =>
    encoders.map((encode, index) => {
      const value = row[index] ?? null;
      return value === null ? null : encode(value);
    });
}

/** Encodes the rows of a scan as cells, each value in its canonical text. */
export function scanEncoder(schema: Schema): RowEncoder {
  return encoderFor(schema, sqlNames);
}

/** Like `scanEncoder`, for a schema that `resultType` derived. */
export function resultEncoder(schema: Schema): RowEncoder {
  return encoderFor(schema, ownNames);
}
