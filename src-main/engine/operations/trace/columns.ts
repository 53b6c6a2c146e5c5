import {
  allPaths,
  idsOf,
  isInCollection,
  lastOf,
  namesOf,
  pathByIds,
} from '../../model/field-paths';
import type { FileStep } from '../../model/file-history';
import {
  isPrimitive,
  mapChildren,
  typeName,
  type Field,
  type FieldPath,
  type Schema,
} from '../../model/schema';
import { readsAs } from '../../model/widening';
import { alignColumns } from '../compare/aligned-columns';

/** One column through a history, whatever it was called. */
export interface TracedColumn {
  /** The column under its last name, with a type that holds its values in every version. */
  field: Field;
  /** It has had types that do not mix, so its values are compared as text. */
  asText: boolean;
  /** What it is in each schema that has it. */
  fields: Map<Schema, Field>;
  /** For a field that was dropped from a struct: the way to it in `field`, which holds no other. */
  leaf?: FieldPath;
}

export function shownField({ field, asText, leaf }: TracedColumn): Field {
  if (leaf) return { ...field, type: lastOf(leaf).type };
  return asText ? { ...field, type: { kind: 'string' } } : field;
}

function include(column: TracedColumn, schema: Schema, own: Field): void {
  const { type } = column.field;
  column.fields.set(schema, own);
  if (readsAs(own.type, type)) return;
  if (isPrimitive(own.type) && readsAs(type, own.type))
    column.field = { ...column.field, type: own.type };
  else column.asText = true;
}

function newColumn(columns: TracedColumn[], schema: Schema, own: Field): TracedColumn {
  let { name } = own;
  while (columns.some(({ field }) => field.name === name)) name += ' (dropped)';
  return {
    field: { ...own, name, nullable: true },
    asText: false,
    fields: new Map([[schema, own]]),
  };
}

/** The top-level field of a path, with each struct on the way cut down to the next step. */
function cutTo(path: FieldPath): Field {
  return path.reduceRight((child, { type, ...parent }) => ({
    ...parent,
    type:
      type.kind === 'struct'
        ? { ...type, fields: [child] }
        : mapChildren(type, (other) => (other.identity === child.identity ? child : other)),
  }));
}

/** Adds a column for each field that has been dropped from a struct, at any depth. */
function addDroppedFields(columns: TracedColumn[]): void {
  // This also visits the columns that it adds, whose own fields may have been dropped before them.
  for (const { field, asText, fields } of columns) {
    const forms = [...fields].filter(([, own]) => !asText && own.identity === field.identity);
    const dropped = new Map<string, TracedColumn>();
    const isKept = (path: FieldPath) => pathByIds([field], idsOf(path)) !== undefined;
    for (const [schema, own] of forms) {
      for (const path of allPaths([own])) {
        if (isKept(path) || !isKept(path.slice(0, -1))) continue;
        const ids = JSON.stringify(idsOf(path));
        const known = dropped.get(ids);
        known?.fields.set(schema, cutTo(path));
        if (known) continue;
        const column = newColumn(columns, schema, {
          ...cutTo(path),
          name: namesOf(path).join('.'),
        });
        column.fields.set(schema, cutTo(path));
        if (!isInCollection(path)) column.leaf = path;
        dropped.set(ids, column);
        columns.push(column);
      }
    }
  }
}

/** The steps that left none of the table's files in place, other than by compacting them. */
function replacements(steps: FileStep[]): Set<FileStep> {
  let live = 0;
  return new Set(
    steps.filter(({ files: { added, removed }, commit }) => {
      const survivors = live - removed.length;
      live = survivors + added.length;
      if (survivors > 0 || commit.category === 'compaction') return false;
      const gone = new Set(removed.map(({ location }) => location));
      return !added.some(({ location }) => gone.has(location));
    }),
  );
}

/**
 * The columns of `latest`, then those that were dropped. Columns are followed by identity. Only a
 * commit that replaces every file can put a new column in the place of an old one of the same name.
 * Where a schema can change between commits, that also takes a change of type: the column may have
 * been dropped and added again before an ordinary update.
 */
export function traceColumns(
  latest: Schema,
  steps: FileStep[],
  changesBetweenCommits: boolean,
): TracedColumn[] {
  const columns = latest.map((field): TracedColumn => ({
    field,
    asText: false,
    fields: new Map([[latest, field]]),
  }));
  const byIdentity = new Map(columns.map((column) => [column.field.identity, column]));
  const replacing = replacements(steps);
  const seen = new Set([latest]);
  for (const [index, { schema }] of [...steps.entries()].reverse()) {
    if (seen.has(schema)) continue;
    seen.add(schema);
    const next = steps[index + 1];
    const strangers = schema.filter((own) => {
      const column = byIdentity.get(own.identity);
      if (!column || column.fields.has(schema)) return own.type.kind !== 'unsupported';
      include(column, schema, own);
      return false;
    });
    for (const own of strangers) {
      const succeeds = (other?: Field) =>
        other?.name === own.name &&
        !(changesBetweenCommits && typeName(other.type) === typeName(own.type));
      const successor =
        next && replacing.has(next)
          ? columns.find(({ fields }) => !fields.has(schema) && succeeds(fields.get(next.schema)))
          : undefined;
      const column = successor ?? newColumn(columns, schema, own);
      if (successor) include(successor, schema, own);
      else columns.push(column);
      byIdentity.set(own.identity, column);
    }
  }
  addDroppedFields(columns);
  return columns;
}

/** The field to read for a column, in the files that were added under `schema`. */
export function fieldToRead({ field, asText, fields }: TracedColumn, schema: Schema): Field {
  const own = fields.get(schema);
  if (!own) return field;
  if (asText) return { ...own, name: field.name };
  const isStoredAlike =
    own.identity === field.identity && JSON.stringify(own.stored) === JSON.stringify(field.stored);
  if (isStoredAlike) return field;
  return alignColumns([own], [{ ...field, identity: own.identity }])[0]?.before ?? field;
}
