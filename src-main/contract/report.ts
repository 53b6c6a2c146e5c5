import { z } from 'zod';

const texts = z.array(z.string());

/** A part of a report, in plain text. The first one's title is the report's. */
export const reportSection = z.object({
  title: z.string(),
  text: z.string().optional(),
  items: texts.optional(),
  isNumbered: z.boolean().optional(),
  table: z.object({ headings: texts, rows: z.array(texts) }).optional(),
});
export type ReportSection = z.infer<typeof reportSection>;

export interface Report {
  path: string;
  markdown: string;
  /** Null where the file says something else: it was edited, or an older release wrote it. */
  sections: ReportSection[] | null;
}
