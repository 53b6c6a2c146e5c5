import { z } from 'zod';

export const sourceFormats = ['jsonl', 'csv', 'parquet'] as const;
export type SourceFormat = (typeof sourceFormats)[number];

export const dateOrders = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof dateOrders)[number];

export const decimalMarks = ['point', 'comma'] as const;
export type DecimalMark = (typeof decimalMarks)[number];

export const emptyRowRules = ['keep', 'skip'] as const;

const count = z.number().int().nonnegative();

/** How to read a user's files. What is left out is worked out from them, or asked for. */
export const readOptions = z.strictObject({
  format: z.enum(sourceFormats).optional(),
  encoding: z.string().min(1).optional(),
  delimiter: z.string().length(1).optional(),
  /** The line that holds the column names; 0 if none does. */
  headerLine: count.optional(),
  /** Rows to leave out below the header, and at the end. */
  skipRows: count.optional(),
  skipFooter: count.optional(),
  /** Whether a CSV row with no value is a row of nulls. */
  emptyRows: z.enum(emptyRowRules).optional(),
  decimal: z.enum(decimalMarks).optional(),
  dateOrder: z.enum(dateOrders).optional(),
  /** Texts that stand for null in CSV, besides an empty field. */
  nulls: z.array(z.string()).optional(),
  keepSpaces: z.boolean().optional(),
});
export type ReadOptions = z.infer<typeof readOptions>;

/** An intent keeps this under `source`, where the check of saved plans looks for it. */
export const rowSource = readOptions.extend({ files: z.array(z.string().min(1)).min(1) });
export type RowSource = z.infer<typeof rowSource>;
