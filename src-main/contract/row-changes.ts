import { z } from 'zod';
import { dictionary } from './dictionary';
import { option, repeatedOption } from './flags';
import { sourceFlags } from './imports';
import { rowSource } from './sources';
import { sql, zoned } from './sql';
import { quotedName, quotedPath } from './spark-quoting';

export const MAX_EDITED_ROWS = 200;

const name = z.string().min(1);
/** By column, each value as the grid shows it. */
const cells = dictionary(z.string().nullable());

/** A row, known by its values, and the cells to change in it. */
export const cellEdit = z.strictObject({ row: cells, set: cells });
export type CellEdit = z.infer<typeof cellEdit>;

/** Where a row lies, and the columns by whose values it was named: by default, all unnested ones. */
const rowPlace = z.strictObject({
  file: z.string(),
  position: z.int().min(0),
  columns: z.array(name).min(1).optional(),
});
export type RowPlace = z.infer<typeof rowPlace>;

/** Planning adds `at`, and a saved plan has it in place of `row`. */
export const plannedEdit = cellEdit.extend({ row: cells.optional(), at: rowPlace.optional() });
export type PlannedEdit = z.infer<typeof plannedEdit>;

/** The intent without the values of the rows that it edits. */
export function byPlace<I extends { kind: string }>(intent: I): I {
  if (!isRowIntent(intent) || intent.kind !== 'edit-cells') return intent;
  const edits = intent.edits.map((edit) => (edit.at ? { at: edit.at, set: edit.set } : edit));
  return { ...intent, edits };
}

export const rowIntents = [
  z.strictObject({ kind: z.literal('delete'), ...zoned, where: sql }),
  /** Each of `set` is one or more of `column = value`. */
  z.strictObject({ kind: z.literal('update'), ...zoned, set: z.array(sql).min(1), where: sql }),
  /** The table is `t` and the source `s`. A clause is what follows WHEN in Spark's MERGE. */
  z.strictObject({
    kind: z.literal('merge'),
    ...zoned,
    source: rowSource,
    on: sql,
    clauses: z.array(sql).min(1),
  }),
  /** Without keys, rows are duplicates where all their columns are equal. */
  z.strictObject({
    kind: z.literal('deduplicate'),
    ...zoned,
    keys: z.array(name),
    keep: z.strictObject({ end: z.enum(['highest', 'lowest']), column: name }).optional(),
    where: sql.optional(),
  }),
  z.strictObject({
    kind: z.literal('edit-cells'),
    ...zoned,
    edits: z.array(plannedEdit).min(1).max(MAX_EDITED_ROWS),
  }),
  z.strictObject({
    kind: z.literal('rewrite-column'),
    ...zoned,
    column: z.array(name).min(1),
    type: sql,
  }),
] as const;

export type RowIntent = z.infer<(typeof rowIntents)[number]>;
export type RowIntentOf<Kind extends RowIntent['kind']> = Extract<RowIntent, { kind: Kind }>;

export function isRowIntent(intent: { kind: string }): intent is RowIntent {
  return rowIntents.some(({ shape }) => shape.kind.value === intent.kind);
}

export const UPSERT = ['MATCHED THEN UPDATE SET *', 'NOT MATCHED THEN INSERT *'] as const;

export function equalKeys(keys: string[]): string {
  return keys.map((key) => `t.${quotedName(key)} = s.${quotedName(key)}`).join(' AND ');
}

export function rowCommand(intent: RowIntent) {
  switch (intent.kind) {
    case 'delete':
      return { command: ['delete'], options: ['--where', intent.where] };
    case 'update':
      return {
        command: ['update'],
        options: [...repeatedOption('--set', intent.set), '--where', intent.where],
      };
    case 'merge':
      return {
        command: ['merge'],
        operands: intent.source.files,
        options: [
          '--on',
          intent.on,
          ...repeatedOption('--when', intent.clauses),
          ...sourceFlags(intent.source),
        ],
      };
    case 'deduplicate':
      return {
        command: ['deduplicate'],
        options: [
          ...repeatedOption('--key', intent.keys),
          ...(intent.keep ? [`--keep-${intent.keep.end}`, intent.keep.column] : []),
          ...option('--where', intent.where),
        ],
      };
    case 'edit-cells':
      return {
        command: ['edit'],
        operands: intent.edits.map(({ row, at, set }) =>
          JSON.stringify(row ? { row, set } : { at, set }),
        ),
      };
    case 'rewrite-column':
      return { command: ['rewrite'], operands: [quotedPath(intent.column), intent.type] };
  }
}
