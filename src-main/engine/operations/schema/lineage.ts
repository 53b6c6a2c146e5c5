import type { ColumnLineage, SchemaHistory } from '../../../contract/schema';
import { fieldTypeSql } from '../../expression/syntax/data-types';
import type { SchemaPeriod, SchemaPeriods } from '../../model/evolution';
import {
  allPaths,
  idsOf,
  isNamed,
  keyOf,
  lastOf,
  mapFields,
  namesOf,
} from '../../model/field-paths';
import { allFields, childrenOf, type Field, type FieldPath, type Schema } from '../../model/schema';
import { formatInstant } from '../../model/temporal';
import { stateOf } from './check';
import { fieldRuleDifferences } from './column-rules';
import { schemaDifferences } from './differences';

/** A container goes by its kind, since its parts have lineages of their own. */
const shortType = (field: Field) =>
  childrenOf(field.type).length > 0 ? field.type.kind : fieldTypeSql(field);

/** Gives each column that was later rewritten its new identity, since its values went with it. */
export function throughRewrites(schema: Schema, periods: Pick<SchemaPeriod, 'rewrite'>[]): Schema {
  return periods.reduce((fields, { rewrite }) => {
    if (!rewrite || allFields(fields).some(({ identity }) => identity === rewrite.to))
      return fields;
    const renumbered = (field: Field) =>
      field.identity === rewrite.from ? { ...field, identity: rewrite.to } : field;
    return fields.map((top) => mapFields(top, renumbered));
  }, schema);
}

const differencesOf = (from: Schema, to: Schema) => [
  ...schemaDifferences(from, to),
  ...fieldRuleDifferences(from, to),
];

export function schemaHistory({ periods, isComplete }: SchemaPeriods): SchemaHistory {
  const byEra = periods.map(
    ({ schema }) => new Map(allPaths(schema).map((path) => [keyOf(path), path])),
  );
  const current = byEra.at(-1);
  /** Each column as it last was: today's first, then the dropped ones, the latest drop first. */
  const latest = new Map<string, FieldPath>();
  for (const paths of byEra.toReversed())
    for (const [key, path] of paths) if (!latest.has(key)) latest.set(key, path);

  const columns = [...latest].map(([key, path]): ColumnLineage => {
    const field = lastOf(path);
    const isDropped = !current?.has(key);
    const parent = current?.get(keyOf(path.slice(0, -1)));
    const hasHome = path.length === 1 || parent?.at(-1)?.type.kind === 'struct';
    return {
      ids: idsOf(path),
      fieldId: field.id ?? null,
      path: [...namesOf(parent ?? path.slice(0, -1)), field.name],
      type: shortType(field),
      isDropped,
      canRestore: isDropped && hasHome && isNamed(path),
      states: byEra.map((paths) => {
        const then = paths.get(key)?.at(-1);
        return then ? { ...stateOf(then), type: shortType(then) } : null;
      }),
    };
  });
  const steps = periods.map(
    ({ label, version, operation, writer, timestamp, schema, rewrite }, index) => ({
      label,
      version,
      operation,
      writer,
      timestamp: timestamp === null ? null : formatInstant(timestamp),
      differences: differencesOf(
        throughRewrites(periods[index - 1]?.schema ?? schema, [{ rewrite }]),
        schema,
      ),
    }),
  );
  return { steps, columns, isComplete };
}
