import {
  DuckDBDataChunk,
  LIST,
  listValue,
  STRUCT,
  structValue,
  VARCHAR,
  type DuckDBConnection,
  type DuckDBResult,
  type DuckDBType,
  type DuckDBValue,
  type StatementType,
} from '@duckdb/node-api';
import { LakewrightError, messageOf } from '../../contract/errors';
import type { FooterOutline } from '../codecs/parquet-sizes';
import { scratchFailureIn } from '../storage/scratch';
import { sumOf } from '../util/collections';
import { LIMITS } from '../util/limits';
import { pause } from '../util/pause';
import type { Task } from '../util/task';
import { DeferredRelations, type Binding } from './deferred';
import { registerJsFunctions } from './js-functions';
import { ParquetGuard } from './parquet-guard';
import { SizedChunk } from './row-sizes';
import { literalSql } from './sql';

const CHUNK_ROWS = 2048;
const POLL_MILLISECONDS = 100;
const OUT_OF_MEMORY = /^(Out of Memory Error|(Invalid Error: )?std::bad_alloc)/;

export interface RowStream {
  names: string[];
  types: DuckDBType[];
  /** Read these to the end, or leave the loop, before the session runs anything else. */
  batches: AsyncIterable<DuckDBValue[][]>;
}

export interface StreamOptions {
  /** Gets the type of the prepared statement, and throws to keep it from running. */
  approve?: (type: StatementType) => void;
  /** Temporary views that the statement reads, by their quoted names, with the SQL of each. */
  views?: Map<string, string>;
  /** The query that decides what is fetched, where the statement only wraps it. */
  query?: string;
}

/** Looks into a failed query, and gives a better error if it finds the cause. */
type Explainer = (message: string) => Promise<LakewrightError | undefined>;

/** Takes rows only as they are needed, since a generator may have more than memory holds. */
function* inChunks<Row>(rows: Iterable<Row>): Generator<Row[]> {
  let chunk: Row[] = [];
  for (const row of rows) {
    if (chunk.push(row) < CHUNK_ROWS) continue;
    yield chunk;
    chunk = [];
  }
  if (chunk.length > 0) yield chunk;
}

/** One connection, bound to one task: cancelling the task interrupts its query. */
export class Session {
  #running: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;
  #names = 0;
  readonly #explainers: Explainer[] = [];
  /** Streams that may still hold copies in the cache. */
  readonly #unfinished = new Set<AsyncGenerator<Binding>>();
  readonly #parquet: ParquetGuard;
  readonly deferred = new DeferredRelations({
    run: (sql) => this.#plainly(sql),
    plan: (sql) => this.#plan(sql),
    freshName: (stem) => this.freshName(stem),
  });

  constructor(
    private readonly connection: DuckDBConnection,
    readonly task: Task,
    private readonly onClosed: () => void,
    /** Opens another session on the same database. The caller closes it. */
    readonly connectAgain: () => Promise<Session>,
    /** The JavaScript functions that the database has been given. */
    private readonly functions: Set<string>,
    /** A fresh local path that is removed when the database closes. */
    readonly scratchPath: () => Promise<string>,
  ) {
    // The failure is caught inside the guard, so that no explainer is spent on it.
    this.#parquet = new ParquetGuard(task, (sql, value) =>
      this.#guard(() =>
        connection.runAndReadAll(sql, [value]).then(
          (result) => result.getRows()[0]?.[0],
          () => undefined,
        ),
      ),
    );
  }

  async run(sql: string, values?: DuckDBValue[]): Promise<void> {
    await this.#once(sql, values, (bound) => this.connection.run(bound, values));
  }

  async rows(sql: string, values?: DuckDBValue[]): Promise<DuckDBValue[][]> {
    const chunks = await this.#once(sql, values, async (bound) => {
      const result = await this.connection.run(bound, values);
      const types = result.columnTypes();
      return (await result.fetchAllChunks()).map((chunk) => new SizedChunk(chunk, types));
    });
    if (sumOf(chunks, ({ bytes }) => bytes) > LIMITS.resultBytes)
      throw this.#parquet.refusal('resultBytes');
    return chunks.flatMap((chunk) => [...this.#batchesOf(chunk)].flat());
  }

  /** Keeps a query's rows as a new table. Other sessions can read one that is not `TEMP`. */
  async createTable(kind: 'TABLE' | 'TEMP TABLE', name: string, sql: string): Promise<void> {
    let head = `CREATE ${kind} ${name} AS`;
    if (!this.deferred.areIn(sql)) return this.run(`${head} ${sql}`);
    let kept = 0;
    for await (const { bind, limit } of this.deferred.bindings({ sql, canSplit: true })) {
      const rows = limit === undefined ? bind(sql) : `FROM (${bind(sql)}) LIMIT ${limit - kept}`;
      kept += Number((await this.rows(`${head} ${rows}`))[0]?.[0]);
      if (kept === limit) return;
      head = `INSERT INTO ${name}`;
    }
  }

  /** Makes temporary views, which fetch nothing. `stream` is told of those that it reads. */
  async createViews(views: Map<string, string>, bind = (sql: string) => sql): Promise<void> {
    for (const [name, sql] of views)
      await this.#plainly(`CREATE OR REPLACE TEMP VIEW ${name} AS ${bind(sql)}`);
  }

  /** The number of rows that a FROM clause gives. */
  async count(from: string): Promise<number> {
    return Number((await this.rows(`SELECT count(*) ${from}`))[0]?.[0]);
  }

  async stream(sql: string, options: StreamOptions = {}): Promise<RowStream> {
    const { approve, views = new Map<string, string>(), query = sql } = options;
    const texts = [...views.values()];
    if (![sql, ...texts].some((text) => this.deferred.areIn(text))) return this.#open(sql, approve);
    const runs = this.deferred.bindings({ sql: query, views: texts, canSplit: query === sql });
    this.#unfinished.add(runs);
    const next = async () => {
      const binding = (await runs.next()).value as Binding | undefined;
      if (!binding) return undefined;
      await this.createViews(views, binding.bind);
      return { ...(await this.#open(binding.bind(sql), approve)), limit: binding.limit };
    };
    const first = await next();
    if (!first) throw new Error('A deferred relation has no parts.');
    const unfinished = this.#unfinished;
    async function* batches(left: number): AsyncGenerator<DuckDBValue[][]> {
      try {
        for (let run = first; run; run = await next()) {
          for await (const rows of run.batches) {
            yield rows.slice(0, left);
            if ((left -= rows.length) <= 0) return;
          }
        }
      } finally {
        unfinished.delete(runs);
        await runs.return(undefined);
      }
    }
    return { names: first.names, types: first.types, batches: batches(first.limit ?? Infinity) };
  }

  /** The columns that a query would give, in order. */
  async columns(sql: string): Promise<Map<string, DuckDBType>> {
    const result = await this.#guard(() =>
      this.connection.run(`FROM (${this.#ready(sql)}) LIMIT 0`),
    );
    return new Map(result.columnTypes().map((type, index) => [result.columnName(index), type]));
  }

  explainFailures(explainer: Explainer): void {
    this.#explainers.push(explainer);
  }

  /** A name that nothing else in this session has. */
  freshName(stem: string): string {
    return `lakewright_${stem}_${this.#names++}`;
  }

  /** SQL for a list of local files to pass to a reader. In this form, `*` and `[` are no globs. */
  async fileList(paths: string[]): Promise<string> {
    const corrupt = await this.#parquet.checkFooters(paths);
    // The query then fails as it does on any other corrupt footer.
    if (corrupt !== undefined)
      return `error(${literalSql({ kind: 'string' }, `A count is corrupt in the footer of file '${corrupt}'`)})`;
    const name = this.freshName('files');
    const files = listValue(paths.map((filename) => structValue({ filename })));
    const type = LIST(STRUCT({ filename: VARCHAR }));
    await this.#guard(() => this.connection.run(`SET VARIABLE ${name} = $1`, [files], [type]));
    return `getvariable('${name}')`;
  }

  /** `fileList`, for Parquet files whose rows are read and not only their footers. */
  async parquetList(paths: string[]): Promise<string> {
    const files = await this.fileList(paths);
    await this.#parquet.makeRoom(paths);
    await this.#parquet.checkRepeats(paths);
    return files;
  }

  /** What the check of each file's footer has found. It takes no query. */
  footerOutlines(paths: string[]): Promise<(FooterOutline | undefined)[]> {
    return this.#parquet.outlines(paths);
  }

  /** Loads rows into a new temporary table, and gives its name. `columns` is SQL. */
  async temporaryTable(
    columns: string,
    rows: Iterable<DuckDBValue[]> | AsyncIterable<DuckDBValue[][]>,
  ): Promise<string> {
    const name = this.freshName('rows');
    await this.run(`CREATE TEMP TABLE ${name} (${columns})`);
    await this.#guard(async () => {
      const appender = await this.connection.createAppender(name, 'main', 'temp');
      try {
        const types = Array.from({ length: appender.columnCount }, (_, index) =>
          appender.columnType(index),
        );
        for await (const batch of Symbol.iterator in rows ? [rows] : rows) {
          for (const some of inChunks(batch)) {
            const chunk = DuckDBDataChunk.create(types);
            chunk.setRows(some);
            appender.appendDataChunk(chunk);
            await pause(this.task);
          }
        }
      } finally {
        appender.closeSync();
      }
    });
    return name;
  }

  close(): Promise<void> {
    return (this.#closing ??= (async () => {
      this.connection.interrupt();
      await this.#running;
      this.connection.closeSync();
      // Not awaited, since one may be in the middle of a download.
      for (const runs of this.#unfinished) runs.return(undefined).catch(() => undefined);
      this.onClosed();
    })());
  }

  async #open(sql: string, approve: StreamOptions['approve']): Promise<RowStream> {
    const statement = await this.#guard(() => this.connection.prepare(this.#ready(sql)));
    try {
      approve?.(statement.statementType);
      const result = await this.#guard(() => statement.stream());
      return {
        names: result.columnNames(),
        types: result.columnTypes(),
        batches: this.#drain(result),
      };
    } finally {
      statement.destroySync();
    }
  }

  /** Runs a statement once, with all that it reads of deferred relations at hand. */
  async #once<T>(
    sql: string,
    values: DuckDBValue[] | undefined,
    work: (bound: string) => Promise<T>,
  ): Promise<T> {
    if (this.deferred.areIn(sql)) {
      for await (const { bind } of this.deferred.bindings({ sql, hasParameters: !!values?.length }))
        return await this.#guard(() => work(this.#ready(bind(sql))));
    }
    return this.#guard(() => work(this.#ready(sql)));
  }

  async #plainly(sql: string): Promise<void> {
    await this.#guard(() => this.connection.run(this.#ready(sql)));
  }

  async #plan(sql: string): Promise<string> {
    const [[plan] = []] = await this.rows(
      'SELECT json_serialize_plan(CAST($1 AS VARCHAR), optimize := true)',
      [this.#ready(sql)],
    );
    // A mistake in the statement is reported before anything is fetched for it.
    if (String(plan).startsWith('{"error":true'))
      (await this.#guard(() => this.connection.prepare(this.#ready(sql)))).destroySync();
    return String(plan);
  }

  async *#drain(result: DuckDBResult): AsyncGenerator<DuckDBValue[][]> {
    try {
      for (const types = result.columnTypes(); ;) {
        const chunk = await this.#guard(() => result.fetchChunk());
        if (!chunk || chunk.rowCount === 0) break;
        for (const rows of this.#batchesOf(new SizedChunk(chunk, types))) {
          yield rows;
          this.#throwIfStopped();
        }
      }
      this.#throwIfStopped();
    } finally {
      result.closeSync();
    }
  }

  #batchesOf(chunk: SizedChunk): Generator<DuckDBValue[][]> {
    return chunk.batches(() => this.#parquet.refusal('rowBytes'));
  }

  #ready(sql: string): string {
    registerJsFunctions(this.connection, sql, this.functions);
    return sql;
  }

  #reportProgress(): void {
    const { percentage } = this.connection.progress;
    this.task.report({ label: 'Reading', fraction: percentage > 0 ? percentage / 100 : null });
  }

  #throwIfStopped(): void {
    this.task.signal.throwIfAborted();
    if (this.#closing) throw new LakewrightError('cancelled', 'Cancelled.');
  }

  async #guard<T>(work: () => Promise<T>): Promise<T> {
    this.#throwIfStopped();
    // Polling also catches a cancel that arrives just before the query starts.
    const poll = setInterval(() => {
      if (this.task.signal.aborted || this.#closing) this.connection.interrupt();
      else this.#reportProgress();
    }, POLL_MILLISECONDS);
    try {
      const running = work();
      this.#running = running.catch(() => undefined);
      return await running;
    } catch (error) {
      this.#throwIfStopped();
      if (error instanceof LakewrightError) throw error;
      const [message = ''] = messageOf(error).split(/\s*Stack Trace:/);
      const noRoom = scratchFailureIn(message);
      if (noRoom) throw noRoom;
      if (OUT_OF_MEMORY.test(message)) throw await this.#parquet.outOfMemory();
      // The explainers are removed first, since their own queries may fail too.
      for (const explain of this.#explainers.splice(0)) {
        const explained = await explain(message);
        if (explained) throw explained;
      }
      throw new LakewrightError(
        message.startsWith('INTERNAL') ? 'internal' : 'query-failed',
        message,
        { cause: error },
      );
    } finally {
      clearInterval(poll);
    }
  }
}
