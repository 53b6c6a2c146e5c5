import { z } from 'zod';
import { dictionary } from './dictionary';
import { quotedName } from './spark-quoting';

export const MAX_EDITED_ROWS = 200;

const name = z.string().min(1);
/** By column, each value as the grid shows it. */
const cells = dictionary(z.string().nullable());

/** A row, known by its values, and the cells to change in it. */
export const cellEdit = z.strictObject({ row: cells, set: cells });
export type CellEdit = z.infer<typeof cellEdit>;

/** A row's file and position, and the columns that identify it: by default, all unnested ones. */
const rowPlace = z.strictObject({
  file: z.string(),
  position: z.int().min(0),
  columns: z.array(name).min(1).optional(),
});
export type RowPlace = z.infer<typeof rowPlace>;

/** Planning adds `at`, and a saved plan has it in place of `row`. */
export const plannedEdit = cellEdit.extend({ row: cells.optional(), at: rowPlace.optional() });
export type PlannedEdit = z.infer<typeof plannedEdit>;

export const UPSERT = ['MATCHED THEN UPDATE SET *', 'NOT MATCHED THEN INSERT *'] as const;

export function equalKeys(keys: string[]): string {
  return keys.map((key) => `t.${quotedName(key)} = s.${quotedName(key)}`).join(' AND ');
}
