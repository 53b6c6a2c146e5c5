import { columnSql, quoteName, sqlNames, sqlType, structSql } from '../../duckdb/sql';
import { inZone, type Expression } from '../../expression';
import { requireDistinctTargets, type Assignment } from '../../expression/assignment';
import { invalid } from '../../expression/errors';
import type { Field, FieldPath } from '../../model/schema';
import type { TimeZone } from '../../model/time-zone';
import type { WriteTarget } from '../../model/writing';
import type { NewRows } from '../../writer/constraints';
import { PLACE } from '../writing/matched-rows';

export interface Patch extends Assignment {
  /** Fields inside the value that stay as they are, or take `instead`, where `when` is true. */
  unchanged?: { path: FieldPath; when: Expression; instead?: Expression }[];
}

export function assignmentsInZone(
  assignments: Assignment[],
  zone: TimeZone | undefined,
): Assignment[] {
  return assignments.map(({ path, value }) => ({ path, value: value && inZone(value, zone) }));
}

/** The relation that values are worked out from. */
export interface ValueScope {
  from: string;
  compile: (value: Expression) => string;
  /** The value that a column has now. Absent for a new row. */
  current?: (field: Field) => string;
  label?: string;
}

/** `value`, but with `old`'s fields wherever they are to stay. */
function patchedSql(
  { type }: Field,
  value: string,
  old: string,
  unchanged: { path: FieldPath; when: string; instead?: string }[],
): string {
  if (type.kind !== 'struct' || unchanged.length === 0) return value;
  return structSql(value, type.fields, (child, name) => {
    const own = unchanged.filter(({ path }) => path[0]?.name === child.name);
    const inner = own.flatMap(({ path: [, ...path], ...rest }) =>
      path.length > 0 ? [{ path, ...rest }] : [],
    );
    const sql = patchedSql(child, `(${value}).${name}`, `(${old}).${name}`, inner);
    const stays = own.find(({ path }) => path.length === 1);
    const kept = stays?.instead ?? `(${old}).${name}`;
    return stays ? `CASE WHEN ${stays.when} THEN ${kept} ELSE ${sql} END` : sql;
  });
}

/** As in Spark, setting a field of a null struct makes one whose other fields are null. */
function valueSql(field: Field, old: string, assignments: Patch[], scope: ValueScope): string {
  const [first] = assignments;
  if (!first) return old;
  if (first.path.length === 1 && first.value) {
    const value = `CAST(${scope.compile(first.value)} AS ${sqlType(field.type)})`;
    const unchanged = (first.unchanged ?? []).map(({ path, when, instead }) => ({
      path,
      when: scope.compile(when),
      instead: instead && scope.compile(instead),
    }));
    return patchedSql(field, value, old, unchanged);
  }
  const fields = field.type.kind === 'struct' ? field.type.fields : [];
  const members = sqlNames(fields).map((name, index) => {
    const child = fields[index] as Field;
    const inner = assignments
      .filter(({ path }) => path[1] === child)
      .map((assignment) => ({ ...assignment, path: assignment.path.slice(1) }));
    return `${quoteName(name)} := ${valueSql(child, `(${old}).${quoteName(name)}`, inner, scope)}`;
  });
  return `struct_pack(${members.join(', ')})`;
}

/** Rows with some columns set. In an update the others stay. */
export function newValues(
  { schema, layout }: WriteTarget,
  assignments: Patch[],
  scope: ValueScope,
): NewRows {
  requireDistinctTargets(assignments);
  const { identities } = layout.writeConstraints;
  const { current, from, label } = scope;
  const omitted: Field[] = [];
  const columns = schema.flatMap((field) => {
    const own = assignments.filter(({ path }) => path[0] === field);
    if (current && own.length > 0 && identities.has(field))
      throw invalid(`${field.name} is an identity column, and cannot be updated.`, 'Leave it out.');
    const isLeft = own.length === 0 && !current;
    if (isLeft || own[0]?.value === null) {
      omitted.push(field);
      return [];
    }
    const old = current?.(field) ?? `CAST(NULL AS ${sqlType(field.type)})`;
    return [`${valueSql(field, old, own, scope)} AS ${columnSql(schema, [field])}`];
  });
  const extras = [...(current ? [PLACE] : []), `${label ?? 'NULL'} AS __lakewright_origin`];
  return {
    sql: `SELECT ${[...columns, ...extras].join(', ')} FROM ${from}`,
    omitted,
    assigned: current && assignments.flatMap(({ path }) => path.slice(0, 1)),
    label: '__lakewright_origin',
  };
}
