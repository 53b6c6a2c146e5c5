import { MAX_PAGE } from '../contract/methods';
import { count, plural } from '../contract/text';
import type { Printer } from './output';
import { dim } from './text/lines';

/**
 * Calls `print` for one page after another, and says so where --limit left something out. `print`
 * returns the total number of items.
 */
export async function printPages(
  output: Printer,
  noun: string,
  wanted: number | undefined,
  print: (range: { offset: number; limit: number }) => Promise<number>,
): Promise<void> {
  const most = wanted ?? Infinity;
  let total = Infinity;
  for (let offset = 0; offset < Math.min(total, most); offset += MAX_PAGE) {
    total = await print({ offset, limit: Math.min(MAX_PAGE, most - offset) });
    await output.drain();
  }
  if (most >= total) return;
  output.text([
    [dim(`Showing ${count(most)} of ${plural(total, noun)}. Leave out --limit for all.`)],
  ]);
}
