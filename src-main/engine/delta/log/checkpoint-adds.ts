import { DuckDBTypeId, type DuckDBType, type DuckDBValue } from '@duckdb/node-api';
import { parseJson } from '../../codecs/json';
import type { Session } from '../../duckdb/session';
import { namedField } from '../../model/schema';
import type { Page } from '../../model/snapshot';
import { resultEncoder } from '../../scan/cells';
import { holdsDates, rebasesOf } from '../../scan/legacy-calendar';
import { groupBySchema, storedColumns } from '../../scan/parquet-schema';
import { resultType } from '../../scan/result-types';
import { Cache } from '../../util/cache';
import type { Task } from '../../util/task';
import { toAdd, type Add } from './actions';
import {
  around,
  FILE_NAME,
  IS_ADD,
  IS_INVALID,
  namedIn,
  PLACE,
  SIZE,
  SUMS,
  toSums,
  type AddColumns,
} from './add-columns';
import { actionJson, type CheckpointSource } from './checkpoint-source';
import { actionFileName } from './paths';
import type { FileSums } from './sums';

const PARSED = '"add".stats_parsed';

/** SQL for a checkpoint's `stats_parsed`, which Spark writes in the same calendar as rows. */
async function parsedStatsSql(
  source: CheckpointSource,
  type: DuckDBType,
  task: Task,
): Promise<string> {
  if (!holdsDates(type)) return PARSED;
  return source.query(task, async (session) => {
    const paths = await source.paths();
    const rebases = await rebasesOf(session, paths);
    if (rebases.size === 0) return PARSED;
    const partsBySql = new Map<string, number[]>();
    for (const group of await groupBySchema(session, [...rebases.keys()])) {
      const add = (await storedColumns(session, group)).find(({ name }) => name === 'add');
      const stats = add?.children.find(({ name }) => name === 'stats_parsed');
      for (const path of group.paths) {
        const sql = (stats && rebases.get(path)?.column(stats, PARSED)) ?? PARSED;
        partsBySql.set(sql, [...(partsBySql.get(sql) ?? []), paths.indexOf(path)]);
      }
    }
    const cases = [...partsBySql].map(
      ([sql, parts]) => `WHEN file_index IN (${parts.join(', ')}) THEN ${sql}`,
    );
    return `CASE ${cases.join(' ')} ELSE ${PARSED} END`;
  });
}

/** A first page of rows seldom needs more files than this, and then the rest is never read. */
const FIRST_FILES = 64;
/** Up to this many files, reading them all in one query is as fast as any optimisation. */
export const FEW_FILES = 2048;
const REMEMBERED_NAMES = 50_000;
/** Enough for the pages that are scrolled to first. */
const FIRST_PLACES = 16_384;
/** With this many groups, grouping would cost about as much as reading the files one by one. */
export const MOST_GROUPS = 200_000;

export interface PlacedAdd {
  place: number;
  add: Add;
}

export interface StoredSums extends FileSums {
  /** Whether some file has no path or size. Reading that file then fails, and says which it is. */
  hasInvalid: boolean;
}

/** The `add` actions in a checkpoint's Parquet files. Only those asked for become objects. */
export class CheckpointAdds {
  readonly #sums = new Cache<StoredSums>(1);
  readonly #places = new Cache<Float64Array>(2);
  readonly #partitions = new Cache<string[] | undefined>(1);
  readonly #parsedStats = new Cache<string>(1);
  /** Caches searches by file name, including those that found nothing. */
  #byName = new Map<string, PlacedAdd[]>();
  #searching: Promise<void> | undefined;
  /** Files whose paths DuckDB cannot decode, by place. Every search by name includes them. */
  readonly #undecodable = new Map<number, PlacedAdd>();

  constructor(
    readonly source: CheckpointSource,
    readonly columns: AddColumns,
    readonly count: number,
    /** The first and last place of an `add` in each part that has any. */
    readonly spans: [first: number, last: number][],
  ) {}

  /** In order of place. */
  async *all(task: Task): AsyncGenerator<Add[]> {
    const windows =
      this.count <= FEW_FILES ? [''] : [`LIMIT ${FIRST_FILES}`, `OFFSET ${FIRST_FILES}`];
    for (const window of windows) yield* this.#stream(window, task);
  }

  async page({ offset, limit }: Page, task: Task): Promise<Add[]> {
    const adds: Add[] = [];
    for await (const batch of this.#stream(`LIMIT ${limit} OFFSET ${offset}`, task))
      adds.push(...batch);
    return adds;
  }

  /** `places` ascends, and so does the result. */
  async at(places: ArrayLike<number>, task: Task): Promise<PlacedAdd[]> {
    if (places.length === 0) return [];
    return this.source.query(task, (session, from) => this.#fetch(session, from, places));
  }

  /** Exactly the files that `namedIn` selects, in order of place. */
  async named(names: Set<string>, task: Task): Promise<PlacedAdd[]> {
    if (names.size === 0) return [];
    // Views ask for the same names at once, so each waits for what the running search finds.
    while (this.#searching) await this.#searching.catch(() => undefined);
    const known = this.#byName;
    const unknown = new Set([...names].filter((name) => !known.has(name)));
    if (unknown.size > 0) {
      this.#searching = this.#learn(unknown, task).finally(() => (this.#searching = undefined));
      await this.#searching;
    }
    return [...names]
      .flatMap((name) => known.get(name) ?? [])
      .filter(({ place }) => !this.#undecodable.has(place))
      .concat([...this.#undecodable.values()])
      .sort((left, right) => left.place - right.place);
  }

  sums(task: Task): Promise<StoredSums> {
    return this.#sums.get('', () =>
      this.source.query(task, async (session, from) => {
        const files = this.inHalves(
          `${SIZE} AS size, ${this.columns.liveRecords} AS live, ${IS_INVALID} AS invalid`,
          from,
        );
        const [row = []] = await session.rows(`SELECT ${SUMS}, bool_or(invalid) FROM (${files})`);
        return { ...toSums(row), hasInvalid: row[4] === true };
      }),
    );
  }

  /** The places of at least the first `count` files, ascending. */
  places(count: number, task: Task): Promise<Float64Array> {
    const limit = Math.min(this.count, count <= FIRST_PLACES ? FIRST_PLACES : Infinity);
    return this.#places.get(String(limit), async () => {
      const query = (from: string) => `SELECT ${PLACE} FROM ${from} WHERE ${IS_ADD} LIMIT ${limit}`;
      const places = new Float64Array(limit);
      let filled = 0;
      for await (const batch of this.source.stream(task, query, ([place]) => Number(place))) {
        places.set(batch, filled);
        filled += batch.length;
      }
      return places.subarray(0, filled);
    });
  }

  /** Every `AddColumns.partition`. Undefined if there are too many to be worth listing. */
  partitions(task: Task): Promise<string[] | undefined> {
    return this.#partitions.get('', () =>
      this.source.query(task, async (session, from) => {
        const files = this.inHalves(this.columns.partition, from);
        const rows = await session.rows(`SELECT DISTINCT * FROM (${files}) LIMIT ${MOST_GROUPS}`);
        return rows.length < MOST_GROUPS ? rows.map(([json]) => String(json)) : undefined;
      }),
    );
  }

  /** A query over the files, in no order. DuckDB reads a row group on one thread unless it is split. */
  inHalves(select: string, from: string, condition = 'true'): string {
    const [[first, last] = [0, 0], ...others] = this.spans;
    const middle = Math.floor((first + last) / 2);
    const isSplit = others.length === 0 && last - first >= FEW_FILES;
    return (isSplit ? [around(first, middle), around(middle + 1, last)] : ['true'])
      .map((half) => `SELECT ${select} FROM ${from} WHERE ${half} AND ${IS_ADD} AND ${condition}`)
      .join(' UNION ALL ');
  }

  async #learn(names: Set<string>, task: Task): Promise<void> {
    const found = new Map([...names].map((name): [string, PlacedAdd[]] => [name, []]));
    for (const placed of await this.#search(names, task))
      found.get(actionFileName(placed.add))?.push(placed);
    for (const [name, files] of found) this.#byName.set(name, files);
    if (this.#byName.size > REMEMBERED_NAMES) this.#byName = new Map();
  }

  async *#stream(window: string, task: Task): AsyncGenerator<Add[]> {
    const { select, decode } = await this.#decoder(task);
    const query = (from: string) => `SELECT ${select} FROM ${from} WHERE ${IS_ADD} ${window}`;
    yield* this.source.stream(task, query, decode);
  }

  /** Reads the paths alone first, since most searches find nothing. */
  #search(names: Set<string>, task: Task): Promise<PlacedAdd[]> {
    return this.source.query(task, async (session, from) => {
      const select = `${PLACE} AS place, ${FILE_NAME} IS NULL`;
      const named = this.inHalves(select, from, await namedIn(session, names));
      const rows = await session.rows(`FROM (${named}) ORDER BY place`);
      if (rows.length === 0) return [];
      const places = rows.map(([place]) => Number(place));
      const found = await this.#fetch(session, from, places);
      found.forEach((placed, index) => {
        if (rows[index]?.[1] === true) this.#undecodable.set(placed.place, placed);
      });
      return found;
    });
  }

  async #fetch(session: Session, from: string, places: ArrayLike<number>): Promise<PlacedAdd[]> {
    const { select, decode } = await this.#decoder(session.task);
    const wanted = await session.temporaryTable(
      'place DOUBLE',
      Array.from(places, (place) => [place]),
    );
    const { batches } = await session.stream(`
      SELECT ${select}, ${PLACE} FROM ${from}
      WHERE ${around(places[0] ?? 0, places[places.length - 1] ?? 0)} AND ${PLACE} IN (FROM ${wanted})`);
    const found: PlacedAdd[] = [];
    for await (const rows of batches)
      for (const row of rows) found.push({ place: Number(row[2]), add: decode(row) });
    if (found.length !== places.length) throw new Error('it changed while it was being read');
    return found.sort((left, right) => left.place - right.place);
  }

  async #decoder(task: Task): Promise<{ select: string; decode: (row: DuckDBValue[]) => Add }> {
    const { members, stats: statsSql } = this.columns;
    const parsedType = members.get('stats_parsed');
    const parsed = parsedType
      ? `CASE WHEN ${statsSql} IS NULL THEN ${await this.#parsedStats.get('', () => parsedStatsSql(this.source, parsedType, task))} END`
      : 'NULL';
    const encode = resultEncoder(parsedType ? [namedField('stats', resultType(parsedType))] : []);
    // Statistics are most of an action. On a line after it, they need not be escaped and scanned
    // again, and one text crosses from DuckDB faster than two.
    const isText = members.get('stats')?.typeId === DuckDBTypeId.VARCHAR;
    const rest = new Map([...members].filter(([name]) => !isText || name !== 'stats'));
    return {
      select: `${parsed}, concat_ws(chr(10), ${actionJson('add', rest)}, ${isText ? statsSql : 'NULL'})`,
      decode(row) {
        const text = String(row[1]);
        const end = text.indexOf('\n');
        const add = toAdd(parseJson(end < 0 ? text : text.slice(0, end)));
        if (isText) add.stats = end < 0 ? null : text.slice(end + 1);
        const [stats] = encode(row);
        return stats ? { ...add, stats, statsFromStruct: true } : add;
      },
    };
  }
}
