import type { Session } from '../duckdb/session';
import { withThreads } from './parquet-files';

/**
 * DuckDB gives a row group one thread, so a query over a small file leaves the others idle. This
 * works on two items at once, in an isolated database. `work` sees no earlier temporary table.
 */
export async function twoAtOnce<T>(
  session: Session,
  items: T[],
  work: (session: Session, item: T) => Promise<void>,
): Promise<void> {
  if (items.length < 2) {
    for (const item of items) await work(session, item);
    return;
  }
  const failures: unknown[] = [];
  const waiting = items.values();
  const drain = async (own: Session) => {
    for (const item of waiting) {
      if (failures.length > 0) return;
      await work(own, item).catch((error: unknown) => failures.push(error));
    }
  };
  const both = async () => {
    const second = await session.connectAgain();
    // Both must have ended before a failure is thrown, so that every file can be discarded.
    await Promise.all([drain(session), drain(second)]);
    await second.close();
    if (failures.length > 0) throw failures[0];
  };
  // The second session brings a thread of its own. One too many would spin while it waits.
  await withThreads(session, (all) => all - 1, both);
}
