import { z } from 'zod';

/** Spark SQL. It is never blank, so that a missing condition cannot mean every row. */
export const sql = z.string().regex(/\S/, 'It is empty.');

/** For looking at rows, a blank filter is no filter. */
export function filterOf(where: string | undefined): string | undefined {
  return where?.trim() ? where : undefined;
}

/** An IANA name or an offset, used like Spark's session time zone. UTC by default. */
export const zoned = { timeZone: z.string().trim().min(1).optional() };
