import { z } from 'zod';
import { rowChangeKinds } from './diff';

const cells = z.array(z.string().nullable());

/** The first few rows of each kind. Long values are cut, and end in an ellipsis. */
const rowSample = z.strictObject({
  columns: z.array(z.string()),
  rows: z.array(
    z.strictObject({
      kind: z.enum(rowChangeKinds),
      before: cells.nullable(),
      after: cells.nullable(),
    }),
  ),
});
export type RowSample = z.infer<typeof rowSample>;
export type SampleRow = RowSample['rows'][number];

/** Null where the table's metadata does not say, and the files need not be read. */
const rowCounts = z.strictObject({
  added: z.number(),
  changed: z.number(),
  removed: z.number().nullable(),
});
export type RowCounts = z.infer<typeof rowCounts>;

/**
 * What a plan that writes data files will do. The files do not exist until it is applied, so
 * their number and size are estimates, here and in the plan's effect. Counts of rows are exact.
 */
export const planWork = z.strictObject({
  readBytes: z.number(),
  writeBytes: z.number(),
  counts: rowCounts,
  sample: rowSample,
});
export type PlanWork = z.infer<typeof planWork>;

export const NO_SAMPLE: RowSample = { columns: [], rows: [] };

export function changedCells({ before, after }: SampleRow): number[] {
  if (!before || !after) return [];
  return after.flatMap((cell, index) => (cell === before[index] ? [] : [index]));
}

/**
 * The sample's columns in the order to show them, and the names of those that change. These follow
 * the first column, which tells the rows apart, so that a wide table cannot hide them.
 */
export function sampleLayout({ columns, rows }: RowSample): { order: number[]; changed: string[] } {
  const changed = new Set(rows.flatMap(changedCells));
  const leads = (column: number) => column === 0 || changed.has(column);
  const all = [...columns.keys()];
  return {
    order: [...all.filter(leads), ...all.filter((column) => !leads(column))],
    changed: columns.filter((_, column) => changed.has(column)),
  };
}
