import { invalidInput, LakewrightError, type ErrorData } from '../../../contract/errors';
import type { LakeScope } from '../../../contract/lake';
import { qualifiedName } from '../../../contract/lake-text';
import type { LakeListing, TableEntry } from '../../../contract/tables';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';

const TABLES_AT_ONCE = 4;
const MOST_NAMED = 8;

/** Whether the pattern matches the whole text. `*` is any run of characters, and `?` is one. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [wanted, given] = [Array.from(pattern), Array.from(text)];
  let [at, star, resumed] = [0, -1, 0];
  for (let index = 0; index < given.length;) {
    if (wanted[at] === '*') [star, resumed] = [++at, index];
    else if (wanted[at] === '?' || wanted[at] === given[index]) [at, index] = [at + 1, index + 1];
    else if (star >= 0) [at, index] = [star, ++resumed];
    else return false;
  }
  return wanted.slice(at).every((character) => character === '*');
}

/**
 * The tables that a pattern names: `shop/orders` also answers to `shop.orders` and `orders`. A whole
 * name means that table alone. A pattern that names none is a slip, which must not pass in silence.
 */
export function tablesNamed(tables: TableEntry[], pattern: string): TableEntry[] {
  const exact = tables.filter((table) => qualifiedName(table) === pattern);
  if (exact.length > 0) return exact;
  const found = tables.filter(({ parents, name }) =>
    [[...parents, name].join('/'), [...parents, name].join('.'), name].some((spelling) =>
      matchesPattern(pattern, spelling),
    ),
  );
  if (found.length > 0) return found;
  const names = tables.slice(0, MOST_NAMED).map(qualifiedName).join(', ');
  throw invalidInput(
    `No table matches ${pattern}.`,
    tables.length === 0
      ? 'The lake has no tables.'
      : `The tables are ${names}${tables.length > MOST_NAMED ? ' and more' : ''}.`,
  );
}

export function narrowed(listing: LakeListing, { only, except = [] }: LakeScope): LakeListing {
  const named = (patterns: string[]) =>
    new Set(patterns.flatMap((pattern) => tablesNamed(listing.tables, pattern)));
  const [chosen, left] = [only?.length ? named(only) : null, named(except)];
  const tables = listing.tables.filter((table) => chosen?.has(table) !== false && !left.has(table));
  return { ...listing, tables };
}

/** A refusal that concerns one table, and so does not stop the others. Anything else is thrown. */
export function refusalIn(error: unknown): ErrorData {
  if (!(error instanceof LakewrightError) || error.code === 'cancelled') throw error;
  return error.data;
}

/** Works on a few tables at a time, and reports progress by table. */
export function eachTable<T>(
  entries: TableEntry[],
  verb: string,
  task: Task,
  work: (entry: TableEntry, quiet: Task) => Promise<T>,
  atOnce = TABLES_AT_ONCE,
): Promise<T[]> {
  let done = 0;
  const quiet: Task = { signal: task.signal, report: () => undefined };
  const visit = async (entry: TableEntry) => {
    task.signal.throwIfAborted();
    task.report({ label: `${verb} ${entry.name}`, fraction: done / entries.length });
    return work(entry, quiet).finally(() => done++);
  };
  return mapBounded(entries, visit, atOnce);
}
