import type { FileStep } from '../../model/file-history';
import { isPrimitive, type Field, type Schema } from '../../model/schema';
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
}

export function shownField({ field, asText }: TracedColumn): Field {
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
 */
export function traceColumns(latest: Schema, steps: FileStep[]): TracedColumn[] {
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
      const successor =
        next && replacing.has(next)
          ? columns.find(
              ({ fields }) => !fields.has(schema) && fields.get(next.schema)?.name === own.name,
            )
          : undefined;
      const column = successor ?? newColumn(columns, schema, own);
      if (successor) include(successor, schema, own);
      else columns.push(column);
      byIdentity.set(own.identity, column);
    }
  }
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
