import { tryOr } from '../../../contract/errors';
import { keyOf } from '../../model/field-paths';
import type { Field, FieldPath } from '../../model/schema';
import type { DeltaDefinition } from '../definition';
import { parseColumns, STATISTICS_COLUMNS } from '../evolution/properties';

const DEFAULT_COUNT = 32;

/** As Spark counts them: a struct by its fields, and a list or a map as one. */
function countedPaths(fields: Field[], parents: FieldPath = []): FieldPath[] {
  return fields.flatMap((field) => {
    const path = [...parents, field];
    return field.type.kind === 'struct' ? countedPaths(field.type.fields, path) : [path];
  });
}

/** An invalid list selects no columns, since it may be meant to keep values out of the log. */
function listedColumns(text: string): string[][] {
  return tryOr(() => parseColumns(text.toLowerCase()), [], 'invalid-expression');
}

/** The columns that get statistics, of those that are no partition columns. */
export function indexedPaths(dataFields: Field[], properties: Record<string, string>): FieldPath[] {
  const paths = countedPaths(dataFields);
  const text = properties[STATISTICS_COLUMNS];
  if (text?.trim()) {
    const listed = listedColumns(text);
    return paths.filter((path) =>
      listed.some((names) => names.every((name, at) => name === path[at]?.name.toLowerCase())),
    );
  }
  const count = Number(properties['delta.dataSkippingNumIndexedCols'] ?? DEFAULT_COUNT);
  return count < 0 ? paths : paths.slice(0, count);
}

const known = new WeakMap<DeltaDefinition, Set<string>>();

/** Whether the table wants the column's statistics in its log. */
export function isIndexed(definition: DeltaDefinition, path: FieldPath): boolean {
  const { schema, partitionFields, metadata } = definition;
  const dataFields = () => schema.filter((field) => !partitionFields.includes(field));
  const keys =
    known.get(definition) ?? new Set(indexedPaths(dataFields(), metadata.configuration).map(keyOf));
  known.set(definition, keys);
  return keys.has(keyOf(path));
}
