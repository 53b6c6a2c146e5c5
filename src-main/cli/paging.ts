import { MAX_PAGE } from '../contract/methods';
import { count, plural } from '../contract/text';
import type { Printer } from './output';
import { dim } from './text/lines';

export interface PageRange {
  offset: number;
  limit: number;
}

/**
 * Calls `print` for one page after another. `print` returns the total number of items, and so does
 * this.
 */
export async function printPages(
  output: Printer,
  wanted: number | undefined,
  print: (range: PageRange) => Promise<number>,
): Promise<number> {
  const most = wanted ?? Infinity;
  let total = Infinity;
  for (let offset = 0; offset < Math.min(total, most); offset += MAX_PAGE) {
    total = await print({ offset, limit: Math.min(MAX_PAGE, most - offset) });
    await output.drain();
  }
  return total;
}

/** Says so where --limit left something out. */
export function printLimit(
  output: Printer,
  wanted: number | undefined,
  total: number,
  noun: string,
): void {
  if (wanted === undefined || wanted >= total) return;
  output.text([
    [dim(`Showing ${count(wanted)} of ${plural(total, noun)}. Leave out --limit for all.`)],
  ]);
}
