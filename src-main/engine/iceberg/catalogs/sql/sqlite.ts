import { copyFile, rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type Libsql from 'libsql';
import { LakewrightError, messageOf } from '../../../../contract/errors';
import { realLocation } from '../../../storage/confined';
import { join, toFileUri } from '../../../storage/locations';
import { makeScratchFolder } from '../../../storage/scratch';
import type { Storage } from '../../../storage/storage';
import type { SqlRow, SqlDatabase } from './database';

const MAGIC = 'SQLite format 3\0';
const JOURNAL_MODE_OFFSET = 18;
const WAL_MODE = 2;
const LOCK_PATIENCE_MS = 15_000;
/** A statement blocks the thread, so most of the waiting is done between attempts. */
const BUSY_TIMEOUT_MS = 50;

type Work<T> = (connection: Libsql.Database) => T;

/** The file is locked, or changed while it was read without a lock. */
class Busy extends Error {}

/** The commit itself failed, so the change may be on disk. */
class Unconfirmed extends Error {}

let queue: Promise<unknown> = Promise.resolve();

/** Closing any descriptor of a file drops the process's locks on it, so accesses take turns. */
function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = queue.then(work);
  queue = result.catch(() => undefined);
  return result;
}

let shared: Libsql.Database | undefined;

/**
 * Runs one transaction on the file. libsql ignores its read-only option, and keeps a closed file
 * open until the garbage collector runs; attaching by URI and detaching has neither fault.
 */
async function transact<T>(path: string, mode: string, work: Work<T>): Promise<T> {
  shared ??= new (await import('libsql')).default(':memory:');
  const connection = shared;
  const uri =
    `${toFileUri(encodeURI(path)).replace(/[?#]/g, encodeURIComponent)}?mode=${mode}`.replaceAll(
      "'",
      '%27',
    );
  let stage: 'attaching' | 'working' | 'committing' = 'attaching';
  try {
    connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; ATTACH '${uri}' AS catalog`);
    stage = 'working';
    // Locks are taken here, since a prepared statement that meets one is left unfinished.
    connection.exec(mode === 'rw' ? 'BEGIN EXCLUSIVE' : 'BEGIN; PRAGMA catalog.schema_version');
    const result = work(connection);
    stage = 'committing';
    connection.exec('COMMIT');
    return result;
  } catch (error) {
    const message = messageOf(error);
    if (stage === 'committing' && mode === 'rw') throw new Unconfirmed(message);
    throw message.includes('database is locked') ? new Busy(message) : error;
  } finally {
    if (stage !== 'attaching') release(connection);
  }
}

function release(connection: Libsql.Database): void {
  try {
    if (connection.inTransaction) connection.exec('ROLLBACK');
    connection.exec('DETACH catalog');
  } catch {
    connection.close();
    shared = undefined;
  }
}

/** Reading changes no byte and makes no file, not even the side files of a write-ahead log. */
export class SqliteDatabase implements SqlDatabase {
  readonly kind = 'sqlite';

  constructor(
    private readonly storage: Storage,
    readonly file: string,
  ) {}

  isSqlite(): Promise<boolean> {
    return inTurn(async () => (await this.#header()).startsWith(MAGIC));
  }

  read(sql: string, values: string[] = []): Promise<SqlRow[]> {
    return this.#withRetries((path) =>
      this.#look(path, (connection) => connection.prepare(sql).all(values) as SqlRow[]),
    );
  }

  async write(sql: string, values: string[]): Promise<number | 'unknown'> {
    try {
      return await this.#withRetries((path) =>
        transact(path, 'rw', (connection) => connection.prepare(sql).run(values).changes),
      );
    } catch (error) {
      if (error instanceof LakewrightError && error.cause instanceof Unconfirmed) return 'unknown';
      throw error;
    }
  }

  async columnsOf(table: string): Promise<string[]> {
    const rows = await this.read("SELECT name FROM pragma_table_info(?, 'catalog')", [table]);
    return rows.map((row) => String(row.name).toLowerCase());
  }

  async createTable(table: string, columns: string): Promise<void> {
    // To SQLite an empty file is an empty database.
    if (!(await this.storage.stat(this.file))) {
      await this.storage.write(this.file, new Uint8Array(), 'create-if-absent');
    }
    await this.#withRetries((path) =>
      transact(path, 'rw', (connection) =>
        connection.exec(`CREATE TABLE IF NOT EXISTS catalog.${table} (${columns})`),
      ),
    );
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  async #header(): Promise<string> {
    const bytes = await this.storage.read(this.file, { offset: 0, length: 20 });
    return Buffer.from(bytes).toString('latin1');
  }

  async #look<T>(path: string, work: Work<T>): Promise<T> {
    const header = await this.#header();
    if (header.charCodeAt(JOURNAL_MODE_OFFSET) !== WAL_MODE) return transact(path, 'ro', work);
    const tags = () =>
      Promise.all(
        ['', '-wal', '-shm'].map(async (suffix) => (await this.storage.stat(path + suffix))?.tag),
      );
    const before = await tags();
    const [, log, index] = before;
    if (log && index) return transact(path, 'ro&readonly_shm=1', work);
    // Nobody has the database open, and opening it with locks would make its side files.
    const reading = log ? readCopy(path, work) : transact(path, 'ro&immutable=1', work);
    return reading.finally(async () => {
      if ((await tags()).join() !== before.join()) throw new Busy('it keeps changing');
    });
  }

  async #withRetries<T>(attempt: (path: string) => Promise<T>): Promise<T> {
    const path = await realLocation(await this.storage.localPath(this.file));
    if (!(await this.storage.stat(this.file))) {
      throw new LakewrightError('not-found', `The catalog file ${this.file} does not exist.`, {
        path: this.file,
        hint: 'An absolute path takes four slashes, as in sqlite:////data/catalog.db.',
      });
    }
    const deadline = performance.now() + LOCK_PATIENCE_MS;
    for (;;) {
      try {
        return await inTurn(() => attempt(path));
      } catch (error) {
        if (!(error instanceof Busy) || performance.now() > deadline) throw this.#failure(error);
      }
      await sleep(Math.random() * BUSY_TIMEOUT_MS);
    }
  }

  #failure(cause: unknown): LakewrightError {
    if (cause instanceof LakewrightError) return cause;
    const hint =
      cause instanceof Busy
        ? 'Another program is holding it. Let that finish and try again.'
        : 'Check that the file is a sound SQLite catalog, and that you may use it and its folder.';
    return new LakewrightError(
      'catalog-failed',
      `Cannot use the catalog file ${this.file}: ${messageOf(cause)}.`,
      { path: this.file, hint, cause },
    );
  }
}

/** For a log without its index, as a backup leaves it: SQLite must write one to read it. */
async function readCopy<T>(path: string, work: Work<T>): Promise<T> {
  const folder = await makeScratchFolder();
  const copy = join(folder, 'catalog.db');
  try {
    await copyFile(path, copy);
    await copyFile(`${path}-wal`, `${copy}-wal`);
    return await transact(copy, 'ro', work);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
