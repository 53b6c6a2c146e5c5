import { randomUUID } from 'node:crypto';
import { UNATTENDED, type Task } from '../util/task';
import type { Database } from './database';
import type { Session } from './session';

interface Result<Facts> {
  key: string;
  table: string;
  facts: Facts;
  readers: number;
}

/** Keeps the latest computed table for later calls, and drops older ones once nobody reads them. */
export class SharedResults<Facts> {
  #latest: Result<Facts> | undefined;

  constructor(private readonly database: Database) {}

  /** `compute` creates the named table, unless the one kept has this key. */
  use<T>(
    key: string,
    task: Task,
    compute: (session: Session, table: string) => Promise<Facts>,
    read: (session: Session, table: string, facts: Facts) => Promise<T>,
  ): Promise<T> {
    return this.database.withSession(task, async (session) => {
      const table = `result_${randomUUID().replaceAll('-', '')}`;
      const result =
        this.#latest?.key === key
          ? this.#latest
          : { key, table, facts: await compute(session, table), readers: 0 };
      const previous = this.#latest;
      this.#latest = result;
      result.readers += 1;
      try {
        if (previous) await this.#dropIfUnused(previous);
        return await read(session, result.table, result.facts);
      } finally {
        result.readers -= 1;
        await this.#dropIfUnused(result);
      }
    });
  }

  async #dropIfUnused(result: Result<Facts>): Promise<void> {
    if (result.readers > 0 || result === this.#latest) return;
    await this.database.withSession(UNATTENDED, (session) =>
      session.run(`DROP TABLE IF EXISTS ${result.table}`),
    );
  }
}
