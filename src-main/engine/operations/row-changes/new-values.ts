import { columnSql, quoteName, sqlNames, sqlType } from '../../duckdb/sql';
import type { Expression } from '../../expression';
import { requireDistinctTargets, type Assignment } from '../../expression/assignment';
import { invalid } from '../../expression/errors';
import type { Field } from '../../model/schema';
import type { WriteTarget } from '../../model/writing';
import type { NewRows } from '../../scan/writing/duties';
import { PLACE } from '../writing/hits';

/** The relation that values are worked out from. */
export interface Scope {
  from: string;
  compile: (value: Expression) => string;
  /** The value that a column has now. Absent for a new row. */
  current?: (field: Field) => string;
  label?: string;
}

/** As in Spark, setting a field of a null struct makes one whose other fields are null. */
function valueSql(field: Field, old: string, assignments: Assignment[], scope: Scope): string {
  const [first] = assignments;
  if (!first) return old;
  if (first.path.length === 1 && first.value)
    return `CAST(${scope.compile(first.value)} AS ${sqlType(field.type)})`;
  const fields = field.type.kind === 'struct' ? field.type.fields : [];
  const members = sqlNames(fields).map((name, index) => {
    const child = fields[index] as Field;
    const inner = assignments
      .filter(({ path }) => path[1] === child)
      .map(({ path, value }) => ({ path: path.slice(1), value }));
    return `${quoteName(name)} := ${valueSql(child, `(${old}).${quoteName(name)}`, inner, scope)}`;
  });
  return `struct_pack(${members.join(', ')})`;
}

/** Rows with some columns set. In an update the others stay, but generated ones are computed again. */
export function newValues(
  { schema, layout }: WriteTarget,
  assignments: Assignment[],
  scope: Scope,
): NewRows {
  requireDistinctTargets(assignments);
  const { generated, identities } = layout.duties;
  const { current, from, label } = scope;
  const omitted: Field[] = [];
  const columns = schema.flatMap((field) => {
    const own = assignments.filter(({ path }) => path[0] === field);
    if (current && own.length > 0 && identities.has(field))
      throw invalid(`${field.name} is an identity column, and cannot be updated.`, 'Leave it out.');
    const isLeft = own.length === 0 && (!current || generated.has(field));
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
    label: '__lakewright_origin',
  };
}
