import { formatDecimal } from '../model/scalars';
import {
  childrenOf,
  type DataType,
  type Field,
  type FieldPath,
  type Scalar,
  type Schema,
} from '../model/schema';

/** The only way in which a name from a table enters SQL. Values use `literalSql`. */
export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A scan's two extra columns: the index of a row's file, and its position there. */
export const FILE_COLUMN = '__lakewright_file';
export const ROW_COLUMN = '__lakewright_row';

/**
 * The names that sibling fields have in DuckDB, which ignores case where Iceberg does not, and
 * whose JavaScript client cannot hold a struct member called `__proto__`. Its Parquet writer
 * keeps `__duckdb_field_id` for itself.
 */
export function sqlNames(fields: { name: string }[]): string[] {
  const taken = new Set(['', '__proto__', '__duckdb_field_id', FILE_COLUMN, ROW_COLUMN]);
  return fields.map((field) => {
    const base = field.name.replaceAll('\0', '_');
    let name = base;
    for (let suffix = 1; taken.has(name.toLowerCase()); suffix++) name = `${base}_${suffix}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

const namesByIdentity = new WeakMap<Field[], Map<string, { name: string; type: DataType }>>();

/** Remembered, since callers ask for each column in turn, and a table can have thousands. */
function siblingOf(siblings: Field[], { identity }: Field) {
  let known = namesByIdentity.get(siblings);
  if (!known) {
    const names = sqlNames(siblings);
    const entries = siblings.map(
      (field, index) => [field.identity, { name: names[index] ?? '', type: field.type }] as const,
    );
    namesByIdentity.set(siblings, (known = new Map(entries.reverse())));
  }
  return known.get(identity);
}

/** A column of a scan of `schema`, or a field inside one. */
export function columnSql(schema: Schema, path: FieldPath): string {
  let siblings: Field[] = schema;
  let sql = '';
  for (const field of path) {
    const found = siblingOf(siblings, field);
    if (!found) throw new Error(`The schema has no field ${field.name}.`);
    sql = sql ? `(${sql}).${quoteName(found.name)}` : quoteName(found.name);
    siblings = found.type.kind === 'struct' ? found.type.fields : [];
  }
  return sql;
}

const SIMPLE_TYPES = {
  boolean: 'BOOLEAN',
  byte: 'TINYINT',
  short: 'SMALLINT',
  int: 'INTEGER',
  long: 'BIGINT',
  float: 'FLOAT',
  double: 'DOUBLE',
  string: 'VARCHAR',
  binary: 'BLOB',
  fixed: 'BLOB',
  uuid: 'UUID',
  date: 'DATE',
  time: 'TIME',
  variant: 'VARIANT',
  void: 'BOOLEAN',
  unsupported: 'BOOLEAN',
};

export function sqlType(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `DECIMAL(${type.precision},${type.scale})`;
    case 'timestamp':
      return `TIMESTAMP${type.zoned ? 'TZ' : ''}${type.unit === 'nanos' ? '_NS' : ''}`;
    case 'struct': {
      const names = sqlNames(type.fields);
      const members = type.fields.map(
        (field, index) => `${quoteName(names[index] ?? '')} ${sqlType(field.type)}`,
      );
      return `STRUCT(${members.join(', ')})`;
    }
    case 'list':
      return `${sqlType(type.element.type)}[]`;
    case 'map':
      return `MAP(${sqlType(type.key.type)}, ${sqlType(type.value.type)})`;
    default:
      return SIMPLE_TYPES[type.kind];
  }
}

/** A struct of these fields, null where `source` is null. `value` gets each field's quoted name. */
export function structSql(
  source: string,
  fields: Field[],
  value: (field: Field, name: string, index: number) => string,
): string {
  const names = sqlNames(fields).map(quoteName);
  const members = fields.map((field, index) => {
    const name = names[index] ?? '';
    return `${name} := ${value(field, name, index)}`;
  });
  return `CASE WHEN ${source} IS NOT NULL THEN struct_pack(${members.join(', ')}) END`;
}

/** The members of `COPY`'s `FIELD_IDS`. In Delta a list's element has no id, and its fields do. */
export function fieldIdsSql(fields: Field[], names = sqlNames(fields)): string[] {
  return fields.flatMap((field, index) => {
    const { type } = field;
    const childNames =
      type.kind === 'struct' ? undefined : type.kind === 'list' ? ['element'] : ['key', 'value'];
    const members = [
      ...(field.id === undefined ? [] : [`__duckdb_field_id: ${field.id}`]),
      ...fieldIdsSql(childrenOf(type), childNames),
    ];
    return members.length > 0 ? [`${quoteName(names[index] ?? '')}: {${members.join(', ')}}`] : [];
  });
}

function bytesSql(bytes: Uint8Array): string {
  return `unhex('${Buffer.from(bytes).toString('hex')}')`;
}

function untypedSql(type: DataType, value: Scalar): string {
  if (value instanceof Uint8Array) return bytesSql(value);
  if (typeof value === 'string') return `decode(${bytesSql(Buffer.from(value))})`;
  if (typeof value === 'number') return `'${Object.is(value, -0) ? '-0.0' : value}'`;
  if (typeof value === 'boolean') return String(value);
  switch (type.kind) {
    case 'decimal':
      return `'${formatDecimal(value, type.scale)}'`;
    case 'date':
      return `DATE '1970-01-01' + ${value}`;
    case 'time':
      return `TIME '00:00:00' + to_microseconds(${value})`;
    case 'timestamp':
      return `make_timestamp${type.unit === 'nanos' ? '_ns' : ''}(${value})`;
    default:
      return String(value);
  }
}

/** A typed constant. Text goes in as hexadecimal, so no character of it is ever read as SQL. */
export function literalSql(type: DataType, value: Scalar | null): string {
  return `CAST(${value === null ? 'NULL' : untypedSql(type, value)} AS ${sqlType(type)})`;
}

/** A condition for some rows of a scan, in a form by which a deferred scan skips row groups. */
export function placesSql(places: { file: number; row: number }[]): string {
  const tests = places.map(
    ({ file, row }) => `(${FILE_COLUMN} = ${file} AND ${ROW_COLUMN} = ${row})`,
  );
  return `(${tests.join(' OR ') || 'false'})`;
}

/** Balanced, because a long chain of unions overruns DuckDB's depth limit. */
export function unionAll(selects: string[]): string {
  if (selects.length <= 2) return selects.map((select) => `(${select})`).join(' UNION ALL ');
  const half = Math.ceil(selects.length / 2);
  return unionAll([unionAll(selects.slice(0, half)), unionAll(selects.slice(half))]);
}

/** A value as text. DuckDB's cast prints a few large doubles wrongly, such as 2^81 as 2^82. */
export function printedSql(value: string): string {
  const text = `CAST(${value} AS VARCHAR)`;
  return `CASE WHEN typeof(${value}) = 'DOUBLE' AND ${text} LIKE '%e+%'
    THEN replace(CAST(to_json(${value}) AS VARCHAR), 'e', 'e+') ELSE ${text} END`;
}
