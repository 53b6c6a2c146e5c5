import { listValue, mapValue, structValue, type DuckDBValue } from '@duckdb/node-api';
import { LakewrightError } from '../../src-main/contract/errors';
import { stringifyJson } from '../../src-main/engine/codecs/json';
import { quoteName, sqlNames, sqlType } from '../../src-main/engine/duckdb/sql';
import { fromScalar } from '../../src-main/engine/duckdb/values';
import { parseScalar } from '../../src-main/engine/model/scalars';
import { isPrimitive, typeName, type Field, type Scalar } from '../../src-main/engine/model/schema';

/** A value as JSON Lines export writes it. A number may also be given as its text. */
export type InputValue =
  null | undefined | boolean | number | bigint | string | InputValue[] | InputRow;
export interface InputRow {
  [column: string]: InputValue;
}

function isRecord(value: InputValue): value is InputRow {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function own(row: InputValue, name: string): InputValue {
  return isRecord(row) && Object.hasOwn(row, name) ? row[name] : undefined;
}

function rejection(message: string): LakewrightError {
  return new LakewrightError('invalid-input', message, {
    hint: 'Nothing was written. Correct the row and try again.',
  });
}

function misfit(field: Field, value: InputValue): LakewrightError {
  return rejection(
    `Column ${field.name} is ${typeName(field.type)}, and cannot hold ${stringifyJson(value)}.`,
  );
}

function isAbsent(field: Field, value: InputValue): value is null | undefined {
  if (value !== null && value !== undefined) return false;
  if (field.nullable) return true;
  throw rejection(`Column ${field.name} cannot be null.`);
}

function scalarOf(field: Field, value: InputValue): Scalar {
  const { type } = field;
  const fits =
    isPrimitive(type) &&
    typeof value !== 'object' &&
    (type.kind !== 'string' || typeof value === 'string');
  const scalar = fits ? parseScalar(type, Object.is(value, -0) ? '-0' : String(value)) : undefined;
  if (scalar === undefined) throw misfit(field, value);
  return scalar;
}

function requireKnownColumns(fields: Field[], row: InputRow): void {
  const stranger = Object.keys(row).find((name) => !fields.some((field) => field.name === name));
  if (stranger !== undefined) throw rejection(`The table has no column ${stranger}.`);
}

function mapEntries(value: InputValue): [InputValue, InputValue][] | undefined {
  if (isRecord(value)) return Object.entries(value);
  return Array.isArray(value)
    ? value.map((entry) => [own(entry, 'key'), own(entry, 'value')])
    : undefined;
}

function checkedValue(field: Field, value: InputValue): DuckDBValue {
  if (isAbsent(field, value)) return null;
  const { type } = field;
  if (isPrimitive(type)) return fromScalar(type, scalarOf(field, value));
  if (type.kind === 'list' && Array.isArray(value)) {
    return listValue(value.map((item) => checkedValue(type.element, item)));
  }
  if (type.kind === 'struct' && isRecord(value)) {
    requireKnownColumns(type.fields, value);
    const values = checkedRow(type.fields, value);
    return structValue(
      Object.fromEntries(sqlNames(type.fields).map((name, index) => [name, values[index] ?? null])),
    );
  }
  const entries = mapEntries(value);
  if (type.kind !== 'map' || !entries) throw misfit(field, value);
  return mapValue(
    entries.map(([key, item]) => ({
      key: checkedValue(type.key, key),
      value: checkedValue(type.value, item),
    })),
  );
}

/** Refuses any value that its field cannot hold exactly. */
function checkedRow(fields: Field[], row: InputRow): DuckDBValue[] {
  return fields.map((field) => checkedValue(field, own(row, field.name)));
}

/** A test's rows, for the row writer. */
export async function newRows(session, schema, rows) {
  const values = rows.map((row) => {
    requireKnownColumns(schema, row);
    return checkedRow(schema, row);
  });
  const names = sqlNames(schema).map(quoteName);
  const columns = schema.map((field, index) => `${names[index]} ${sqlType(field.type)}`);
  return {
    sql: `FROM ${await session.temporaryTable(columns.join(), values)}`,
    omitted: schema.filter(({ name }) => !rows.some((row) => Object.hasOwn(row, name))),
  };
}
