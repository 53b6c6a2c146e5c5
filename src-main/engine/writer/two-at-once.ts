import type { Session } from '../duckdb/session';
import type { RowWriter } from './writer';

/**
 * DuckDB gives a row group one thread, so copying a small file leaves the others idle. This writes
 * two items at once, and lists their files in the items' order. `write` sees no temporary table.
 */
export async function writeTwoAtOnce<T>(
  writer: RowWriter,
  items: T[],
  write: (writer: RowWriter, item: T) => Promise<void>,
): Promise<void> {
  const forks: RowWriter[] = [];
  const failures: unknown[] = [];
  const waiting = items.values();
  const work = async (session: Session) => {
    for (const item of waiting) {
      if (failures.length > 0) return;
      const fork = writer.fork(session);
      forks.push(fork);
      await write(fork, item).catch((error: unknown) => failures.push(error));
    }
  };
  const second = items.length > 1 ? await writer.session.connectAgain() : undefined;
  // Both must have ended before a failure is thrown, so that every file can be discarded.
  await Promise.all([work(writer.session), second && work(second)]);
  for (const fork of forks) writer.adopt(fork);
  await second?.close();
  if (failures.length > 0) throw failures[0];
}
