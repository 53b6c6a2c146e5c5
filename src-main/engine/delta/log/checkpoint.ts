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
import { collectAction, noActions, parseActions, toAdd, type Actions, type Add } from './actions';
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

function addFields(type: DuckDBType | undefined): Map<string, DuckDBType> {
  if (type?.typeId !== DuckDBTypeId.STRUCT) return new Map();
  return new Map(type.entryTypes.map((entry, index) => [type.entryNames[index] ?? '', entry]));
}

function hasMember(type: DuckDBType | undefined, name: string): boolean {
  return type?.typeId === DuckDBTypeId.STRUCT && type.entryNames.includes(name);
}

/** A checkpoint's files stay in Parquet, and are queried when needed. The rest is in memory. */
export class Checkpoint {
  private constructor(
    private readonly context: EngineContext,
    readonly version: number,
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
    const localPaths = (locations: string[]) =>
      mapBounded(locations, (location) => context.storage.localPath(location));
    return asDamage(version, own, () =>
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
          parquet.length > 0 ? await parquetSource(session, await localPaths(parquet)) : undefined;
        const fields = addFields(source?.columns.get('add'));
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
        return new Checkpoint(context, version, [...own, ...sidecars], actions, parquet, fields);
      }),
    );
  }

  /** In file order. With `names`, at least the files of those names, and few others. */
  async *adds(task: Task, names?: Set<string>): AsyncGenerator<Add[]> {
    if (this.fields.size === 0 || names?.size === 0) return;
    const session = await this.context.database.connect(task);
    try {
      const members = [...this.fields.keys()]
        .filter((name) => !name.endsWith('_parsed'))
        .map(quoteName);
      const json = `to_json(struct_pack(${members.map((name) => `${name} := "add".${name}`).join(', ')}))`;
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

  async #from(session: Session): Promise<string> {
    const paths = await mapBounded(this.parquet, (location) =>
      this.context.storage.localPath(location),
    );
    return `FROM ${(await parquetSource(session, paths)).sql} WHERE "add".path IS NOT NULL`;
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
function damageOf(error: unknown, version: number, locations: string[]): unknown {
  const isPlain =
    error instanceof Error && (error.constructor === Error || error instanceof TypeError);
  if (!isPlain && !hasCode(error, 'query-failed', 'not-found')) return error;
  const reason = messageOf(error).split('\n')[0] ?? '';
  const path =
    (hasCode(error, 'not-found')
      ? error.data.path
      : locations.find((found) => reason.includes(found))) ??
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
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw damageOf(error, version, locations);
  }
}
