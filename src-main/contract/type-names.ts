import type { SchemaChange } from './diff';

/** People see and type the SQL names. JSON and plan files keep the names that they began with. */
const SQL_NAMES = new Map([
  ['byte', 'tinyint'],
  ['short', 'smallint'],
  ['long', 'bigint'],
  ['list', 'array'],
  ['timestamp(9)', 'timestamptz_ns'],
  ['timestamp_ntz(9)', 'timestamp_ns'],
]);

// A field's name is followed by a colon, so a field called "long" stays.
const PRIMITIVE = /(?<=^|<|[:,] )\w+(\(9\))?(?=$|[>,]| not null$)/g;

/** The type of a `Column`, as it is shown. */
export function shownType(type: string): string {
  return type.replace(PRIMITIVE, (name) => SQL_NAMES.get(name) ?? name);
}

/** The two sides of a change, as they are shown. */
export function shownSides({ kind, before, after }: SchemaChange) {
  if (kind !== 'added' && kind !== 'dropped' && kind !== 'retyped') return { before, after };
  return { before: before && shownType(before), after: after && shownType(after) };
}
