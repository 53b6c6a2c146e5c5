import { DuckDBTypeId, type DuckDBType, type DuckDBValue } from '@duckdb/node-api';
import { hasCode, messageOf } from '../../../contract/errors';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { quoteName } from '../../duckdb/sql';
import type { Entry } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import { rethrowPastLimit } from '../../util/limits';
import type { Task } from '../../util/task';
import { LogDamage } from './damage';

/** One file of a checkpoint. */
export interface Part {
  location: string;
  /** From a bucket's listing, which saves asking for it before every query. */
  entry?: Entry;
}

export type Members = Map<string, DuckDBType>;

export function membersOf(type: DuckDBType | undefined): Members {
  if (type?.typeId !== DuckDBTypeId.STRUCT) return new Map();
  return new Map(type.entryTypes.map((entry, index) => [type.entryNames[index] ?? '', entry]));
}

/** SQL for an action, with the fields that a commit would give it. */
export function actionStruct(kind: string, members: Members): string {
  const names = [...members.keys()].filter((name) => !name.endsWith('_parsed')).map(quoteName);
  return `struct_pack(${names.map((name) => `${name} := "${kind}".${name}`).join(', ')})`;
}

export const actionJson = (kind: string, members: Members) =>
  `to_json(${actionStruct(kind, members)})`;

/** Asks for each item while the caller works on the one before it. */
export async function* oneAhead<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
  const iterator = items[Symbol.asyncIterator]();
  try {
    for (let item = await iterator.next(); !item.done;) {
      const next = iterator.next();
      next.catch(() => undefined);
      yield item.value;
      item = await next;
    }
  } finally {
    await iterator.return?.();
  }
}

/** The Parquet files of a checkpoint, as one relation. A query that fails on them is damage. */
export class CheckpointSource {
  /** What DuckDB calls each file, so that its errors can be traced to one. */
  readonly #locationsByPath = new Map<string, string>();

  constructor(
    private readonly context: EngineContext,
    private readonly version: number,
    readonly parts: Part[],
  ) {}

  query<T>(task: Task, work: (session: Session, relation: string) => Promise<T>): Promise<T> {
    return this.context.database.withSession(task, (session) =>
      this.guarded(async () => work(session, await this.relation(session))),
    );
  }

  async *stream<T>(
    task: Task,
    select: (relation: string) => string,
    decode: (row: DuckDBValue[]) => T,
  ): AsyncGenerator<T[]> {
    const session = await this.context.database.connect(task);
    try {
      const { batches } = await session.stream(select(await this.relation(session)));
      for await (const rows of oneAhead(batches)) yield rows.map(decode);
    } catch (error) {
      throw this.#damageOf(error);
    } finally {
      await session.close();
    }
  }

  async guarded<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw this.#damageOf(error);
    }
  }

  /** The local file of each part. */
  paths(): Promise<string[]> {
    return mapBounded(this.parts, async ({ location, entry }) => {
      const path = await this.context.storage.localPath(location, { entry });
      this.#locationsByPath.set(path, location);
      return path;
    });
  }

  async relation(session: Session): Promise<string> {
    const paths = await this.paths();
    // A row group can have a million files, and a prefetch holds its whole columns in memory.
    await session.run('SET SESSION disable_parquet_prefetching = true');
    return `read_parquet(${await session.parquetList(paths)}, hive_partitioning = false, union_by_name = true)`;
  }

  /** A refusal by storage or a cancel is not damage. */
  #damageOf(error: unknown): unknown {
    const locations = this.parts.map(({ location }) => location);
    rethrowPastLimit(error, 'checkpoint', locations[0]);
    const isPlain =
      error instanceof Error && (error.constructor === Error || error instanceof TypeError);
    if (!isPlain && !hasCode(error, 'query-failed', 'not-found')) return error;
    const [line = ''] = messageOf(error).split('\n');
    const reason = [...this.#locationsByPath].reduce(
      (text, [path, location]) => text.replaceAll(path, location),
      line,
    );
    const named = hasCode(error, 'not-found')
      ? error.data.path
      : locations.find((location) => reason.includes(location));
    const path = named ?? locations[0] ?? '';
    return new LogDamage(
      this.version,
      path,
      `The checkpoint of version ${this.version} is damaged (${path}): ${reason.replace(/\.$/, '')}.`,
    );
  }
}
