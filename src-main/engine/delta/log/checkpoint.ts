import { DuckDBTypeId, type DuckDBType } from '@duckdb/node-api';
import { hasCode, messageOf } from '../../../contract/errors';
import type { Session } from '../../duckdb/session';
import { quoteName } from '../../duckdb/sql';
import { mapBounded } from '../../model/concurrency';
import type { EngineContext, Task } from '../../model/context';
import { parseJson } from '../../model/json';
import { namedField } from '../../model/schema';
import { resultEncoder } from '../../scan/cells';
import { resultType } from '../../scan/result-types';
import { join } from '../../storage/locations';
import {
  collectAction,
  noActions,
  parseActions,
  toAdd,
  toRemove,
  type Actions,
  type Add,
  type FileAction,
} from './actions';
import { LogDamage } from './damage';
import type { CheckpointFiles } from './listing';
import { resolvePath } from './paths';

const STATE_COLUMNS = ['protocol', 'metaData', 'txn', 'domainMetadata', 'sidecar'];
/** Matches `actionFileName`. Null where DuckDB cannot decode the path, and then we must look. */
const FILE_NAME = `regexp_extract(try(url_decode("add".path)), '[^/]*$')`;

export interface FileSums {
  files: number;
  bytes: number;
  /** Live rows of the files that state theirs. */
  rows: number;
  uncounted: number;
}

async function parquetSource(
  session: Session,
  paths: string[],
): Promise<{ sql: string; columns: Map<string, DuckDBType> }> {
  const sql = `read_parquet(${await session.fileList(paths)}, hive_partitioning = false, union_by_name = true)`;
  return { sql, columns: await session.columns(`FROM ${sql}`) };
}

async function readState(session: Session, paths: string[], actions: Actions): Promise<void> {
  const source = await parquetSource(session, paths);
  const kinds = STATE_COLUMNS.filter((kind) => source.columns.has(kind));
  if (kinds.length === 0) return;
  const rows = await session.rows(`
    SELECT ${kinds.map((kind) => `to_json(${kind})`).join(', ')} FROM ${source.sql}
    WHERE ${kinds.map((kind) => `${kind} IS NOT NULL`).join(' OR ')}`);
  for (const row of rows) {
    kinds.forEach((kind, index) => {
      const body = row[index];
      if (typeof body === 'string') collectAction(actions, kind, parseJson(body));
    });
  }
}

function structFields(type: DuckDBType | undefined): Map<string, DuckDBType> {
  if (type?.typeId !== DuckDBTypeId.STRUCT) return new Map();
  return new Map(type.entryTypes.map((entry, index) => [type.entryNames[index] ?? '', entry]));
}

function actionJson(kind: string, fields: Map<string, DuckDBType>): string {
  const members = [...fields.keys()].filter((name) => !name.endsWith('_parsed')).map(quoteName);
  return `to_json(struct_pack(${members.map((name) => `${name} := "${kind}".${name}`).join(', ')}))`;
}

function hasMember(type: DuckDBType | undefined, name: string): boolean {
  return type?.typeId === DuckDBTypeId.STRUCT && type.entryNames.includes(name);
}

/** A checkpoint's files stay in Parquet, and are queried when needed. The rest is in memory. */
export class Checkpoint {
  #counts: { actions: number; files: number } | undefined;

  private constructor(
    private readonly context: EngineContext,
    readonly version: number,
    /** Of its own files. */
    readonly names: string[],
    /** The checkpoint's own files, then its sidecars. */
    readonly locations: string[],
    /** Everything but the file actions that lie in Parquet. */
    readonly actions: Actions,
    private readonly parquet: string[],
    private readonly fields: Map<string, DuckDBType>,
  ) {}

  /** `expectedFiles` is what `_last_checkpoint` says that this version holds. */
  static async load(
    context: EngineContext,
    logFolder: string,
    { version, names }: CheckpointFiles,
    expectedFiles: number | undefined,
    task: Task,
  ): Promise<Checkpoint> {
    const own = names.map((name) => join(logFolder, name));
    // What DuckDB calls each file, so that its errors can be traced to one.
    const aliases = new Map<string, string>();
    const localPaths = (locations: string[]) =>
      mapBounded(locations, async (location) => {
        const path = await context.storage.localPath(location);
        aliases.set(path, location);
        return path;
      });
    return asDamage(
      version,
      own,
      () =>
        context.database.withSession(task, async (session) => {
          const json = own.find((location) => location.endsWith('.json'));
          // Reading first lets storage tell a file that is out of reach from one that is torn.
          await mapBounded(own, (location) =>
            context.storage.read(location, { offset: 0, length: 1 }),
          );
          const actions = json ? parseActions(await context.storage.read(json)) : noActions();
          if (!json) await readState(session, await localPaths(own), actions);
          if (!actions.protocol || !actions.metadata)
            throw new Error('it lacks the protocol or the metadata');

          const sidecars = actions.sidecars.map((path) =>
            resolvePath(join(logFolder, '_sidecars'), path),
          );
          await mapBounded(sidecars, (location) =>
            context.storage.read(location, { offset: 0, length: 1 }),
          );
          const parquet = [...(json ? [] : own), ...sidecars];
          const source =
            parquet.length > 0
              ? await parquetSource(session, await localPaths(parquet))
              : undefined;
          const fields = structFields(source?.columns.get('add'));
          const counted =
            source && fields.size > 0
              ? await session.rows(`SELECT count("add".path) FROM ${source.sql}`)
              : [];
          const files = Number(counted[0]?.[0] ?? 0) + actions.adds.length;
          if (files < (expectedFiles ?? 0)) {
            throw new Error(
              `it lists ${files} data files, where _last_checkpoint records ${expectedFiles ?? 0}`,
            );
          }
          return new Checkpoint(
            context,
            version,
            names,
            [...own, ...sidecars],
            actions,
            parquet,
            fields,
          );
        }),
      aliases,
    );
  }

  /** In file order. With `names`, at least the files of those names, and few others. */
  async *adds(task: Task, names?: Set<string>): AsyncGenerator<Add[]> {
    if (this.fields.size === 0 || names?.size === 0) return;
    const session = await this.context.database.connect(task);
    try {
      const json = actionJson('add', this.fields);
      const parsedType = this.fields.get('stats_parsed');
      const parsed = parsedType
        ? `CASE WHEN ${this.#stats} IS NULL THEN "add".stats_parsed END`
        : 'NULL';
      const filter = names ? ` AND ${await namedIn(session, names)}` : '';
      const { batches } = await session.stream(
        `SELECT ${parsed}, ${json} ${await this.#from(session)}${filter}`,
      );
      const encode = resultEncoder(parsedType ? [namedField('stats', resultType(parsedType))] : []);
      for await (const rows of batches) {
        yield rows.map((row) => {
          const add = toAdd(parseJson(String(row[1])));
          const [stats] = encode(row);
          return stats ? { ...add, stats, statsFromStruct: true } : add;
        });
      }
    } catch (error) {
      throw damageOf(error, this.version, this.locations);
    } finally {
      await session.close();
    }
  }

  /** The tombstones that lie in Parquet. */
  async *removes(task: Task): AsyncGenerator<FileAction[]> {
    if (this.parquet.length === 0) return;
    const session = await this.context.database.connect(task);
    try {
      const { sql, columns } = await this.#source(session);
      const fields = structFields(columns.get('remove'));
      if (fields.size === 0) return;
      const { batches } = await session.stream(
        `SELECT ${actionJson('remove', fields)} FROM ${sql} WHERE "remove".path IS NOT NULL`,
      );
      for await (const rows of batches)
        yield rows.map(([json]) => toRemove(parseJson(String(json))));
    } catch (error) {
      throw damageOf(error, this.version, this.locations);
    } finally {
      await session.close();
    }
  }

  /** Counts by decoding every row, since a footer can be whole where a page is not. */
  async counts(task: Task): Promise<{ actions: number; files: number }> {
    const { adds, removes, transactions, domains } = this.actions;
    const isJson = this.names.some((name) => name.endsWith('.json'));
    const inJson = isJson
      ? adds.length + removes.length + transactions.length + domains.length + 2
      : 0;
    if (this.parquet.length === 0) return { actions: inJson, files: adds.length };
    return (this.#counts ??= await asDamage(this.version, this.locations, () =>
      this.context.database.withSession(task, async (session) => {
        const { sql, columns } = await this.#source(session);
        const digests = ['add', 'remove'].flatMap((kind) => {
          const fields = structFields(columns.get(kind));
          return fields.size > 0 ? [`, max(length(${actionJson(kind, fields)}))`] : [];
        });
        const files = this.fields.size > 0 ? 'count("add".path)' : '0';
        const [row = []] = await session.rows(
          `SELECT count(*), ${files}${digests.join('')} FROM ${sql}`,
        );
        return { actions: inJson + Number(row[0]), files: adds.length + Number(row[1]) };
      }),
    ));
  }

  /** As it would be had it also listed these files. */
  with(adds: Add[]): Checkpoint {
    const actions = { ...this.actions, adds: [...this.actions.adds, ...adds] };
    const { context, version, names, locations, parquet, fields } = this;
    return new Checkpoint(context, version, names, locations, actions, parquet, fields);
  }

  /** Sums every file that `adds(task, names)` does not give. */
  async sumsWithout(names: Set<string>, task: Task): Promise<FileSums> {
    if (this.fields.size === 0) return { files: 0, bytes: 0, rows: 0, uncounted: 0 };
    const fromStruct = hasMember(this.fields.get('stats_parsed'), 'numRecords')
      ? '"add".stats_parsed.numRecords'
      : 'NULL';
    const records = `coalesce(try(CAST(${this.#stats} ->> '$.numRecords' AS BIGINT)), ${fromStruct})`;
    const deleted = hasMember(this.fields.get('deletionVector'), 'cardinality')
      ? '"add".deletionVector.cardinality'
      : 'NULL';
    return asDamage(this.version, this.locations, () =>
      this.context.database.withSession(task, async (session) => {
        const filter = names.size > 0 ? ` AND NOT ${await namedIn(session, names)}` : '';
        const [row = []] = await session.rows(`
          SELECT count(*), sum(size), sum(live), count(*) - count(live) FROM (
            SELECT "add".size AS size, ${records} - coalesce(${deleted}, 0) AS live
            ${await this.#from(session)}${filter})`);
        const [files = 0, bytes = 0, rows = 0, uncounted = 0] = row.map(Number);
        return { files, bytes, rows, uncounted };
      }),
    );
  }

  get #stats(): string {
    return `CAST(${this.fields.has('stats') ? '"add".stats' : 'NULL'} AS VARCHAR)`;
  }

  async #source(session: Session): ReturnType<typeof parquetSource> {
    const paths = await mapBounded(this.parquet, (location) =>
      this.context.storage.localPath(location),
    );
    return parquetSource(session, paths);
  }

  async #from(session: Session): Promise<string> {
    return `FROM ${(await this.#source(session)).sql} WHERE "add".path IS NOT NULL`;
  }
}

async function namedIn(session: Session, names: Set<string>): Promise<string> {
  const table = await session.temporaryTable(
    'name VARCHAR',
    [...names].map((name) => [name]),
  );
  return `coalesce(${FILE_NAME} IN (FROM ${table}), true)`;
}

/** A refusal by storage or a cancel is not damage. */
function damageOf(
  error: unknown,
  version: number,
  locations: string[],
  aliases = new Map<string, string>(),
): unknown {
  const isPlain =
    error instanceof Error && (error.constructor === Error || error instanceof TypeError);
  if (!isPlain && !hasCode(error, 'query-failed', 'not-found')) return error;
  const [line = ''] = messageOf(error).split('\n');
  const reason = [...aliases].reduce(
    (text, [path, location]) => text.replaceAll(path, location),
    line,
  );
  const path =
    (hasCode(error, 'not-found')
      ? error.data.path
      : [...locations, ...aliases.values()].find((found) => reason.includes(found))) ??
    locations[0] ??
    '';
  return new LogDamage(
    version,
    path,
    `The checkpoint of version ${version} is damaged (${path}): ${reason.replace(/\.$/, '')}.`,
  );
}

async function asDamage<T>(
  version: number,
  locations: string[],
  work: () => Promise<T>,
  aliases?: Map<string, string>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw damageOf(error, version, locations, aliases);
  }
}
