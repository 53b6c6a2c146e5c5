import { DuckDBInstance } from '@duckdb/node-api';
import { textDecoder } from '@duckdb/node-api/lib/vectors/dataAccessors.js';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { discard, makeScratchFolder } from '../storage/scratch';
import type { Task } from '../util/task';
import { memoryShare } from './memory';
import { Session } from './session';
import { literalSql } from './sql';

// The client decodes all text with this one decoder, which drops a U+FEFF at the start of a value.
const exactDecoder = new TextDecoder('utf-8', { ignoreBOM: true });
(textDecoder as { decode: unknown }).decode = exactDecoder.decode.bind(exactDecoder);

const SETTINGS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
  allow_persistent_secrets: 'false',
  // A repaired file can return under its old name and time.
  enable_external_file_cache: 'false',
  disabled_optimizers: [
    // In DuckDB 2.0 this optimizer fails on a top-N query that uses `file_index`.
    'late_materialization',
    // This one lets a scan's own join be reordered, which can copy a file's mask to every row.
    'projection_pullup',
  ].join(),
};

/** An in-memory DuckDB, started on first use, and a private folder for its spills and ours. */
export class Database {
  #instance: Promise<DuckDBInstance> | undefined;
  #scratch: Promise<string> | undefined;
  readonly #sessions = new Set<Session>();
  readonly #functions = new Set<string>();
  readonly #children = new Set<Database>();

  /** Starts it ahead of its first use. A failure shows then. */
  warmUp(): void {
    (this.#instance ??= this.#start()).catch(() => undefined);
  }

  /** The caller closes it. Its temporary tables and variables are its own. */
  async connect(task: Task): Promise<Session> {
    task.signal.throwIfAborted();
    const instance = await (this.#instance ??= this.#start());
    const connection = await instance.connect();
    await connection.run('SET enable_progress_bar = true; SET enable_progress_bar_print = false');
    const session: Session = new Session(
      connection,
      task,
      () => this.#sessions.delete(session),
      () => this.connect(task),
      this.#functions,
      () => this.scratchPath(),
    );
    this.#sessions.add(session);
    return session;
  }

  async withSession<T>(task: Task, work: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.connect(task);
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  /**
   * A session on a database of its own, whose global settings may be locked. With `closeLater`, it
   * outlives the work.
   */
  async withIsolatedSession<T>(
    task: Task,
    work: (session: Session) => Promise<T>,
    closeLater?: Task['closeLater'],
  ): Promise<T> {
    const child = new Database();
    this.#children.add(child);
    const close = () => child.close().finally(() => this.#children.delete(child));
    closeLater?.(close);
    try {
      return await work(await child.connect(task));
    } finally {
      if (!closeLater) await close();
    }
  }

  /** A fresh local path that is removed, at the latest, when the database closes. */
  async scratchPath(): Promise<string> {
    const folder = await (this.#scratch ??= makeScratchFolder().catch((error: unknown) => {
      this.#scratch = undefined;
      throw error;
    }));
    return join(folder, randomUUID());
  }

  /** Interrupts and awaits running queries: ending a thread in mid-query aborts the process. */
  async close(): Promise<void> {
    await Promise.all([...this.#sessions, ...this.#children].map((open) => open.close()));
    const [instance, scratch] = [this.#instance, this.#scratch];
    this.#instance = this.#scratch = undefined;
    this.#functions.clear();
    (await instance)?.closeSync();
    await scratch?.then(discard, () => undefined);
  }

  async #start(): Promise<DuckDBInstance> {
    const [instance, spills] = await Promise.all([
      DuckDBInstance.create(':memory:', {
        ...SETTINGS,
        memory_limit: `${memoryShare()}B`,
        temp_directory: '',
      }),
      // With nowhere to spill, whatever fits in memory can still be read.
      this.scratchPath().catch(() => ''),
    ]);
    const connection = await instance.connect();
    // With its conversion on, DuckDB refuses a file for what its footer's `geo` key holds.
    await connection.run(`SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian';
      SET GLOBAL enable_geoparquet_conversion = false;
      SET GLOBAL temp_directory = ${literalSql({ kind: 'string' }, spills)}`);
    connection.closeSync();
    return instance;
  }
}
