import { MAX_PAGE } from '../contract/methods';
import { count, plural } from '../contract/text';
import type { Printer } from './output';
import { dim } from './text/lines';

export interface PageRange {
  offset: number;
  limit: number;
}

/**
 * Has `print` fetch and print one page after another. It answers with the total that there is to
 * list, which is also the result.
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
