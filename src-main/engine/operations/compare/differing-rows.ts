import type { DuckDBValue } from '@duckdb/node-api';
import type { Session } from '../../duckdb/session';
import { FILE_COLUMN, printedSql, ROW_COLUMN, unionAll } from '../../duckdb/sql';
import type { DataFile, FileChanges } from '../../model/data-file';
import { deleteIds, isEquality } from '../../model/deletes';
import type { DataType, Field } from '../../model/schema';
import { deletedIn } from '../../scan/row-masks';
import { scan } from '../../scan/scan';
import type { Storage } from '../../storage/storage';
import { mapBounded } from '../../util/concurrency';
import { sideSchema, type AlignedColumn } from './aligned-columns';
import { sortChanges } from './versions';

/** The queries in this file give the columns `is_after`, `file` and `pos`, then `c0`, `c1`… */

type Side = 'before' | 'after';
/** A data file that is in both versions, with different deletes. */
type Pair = Record<Side, DataFile>;

/** A predicate, as SQL over a scan of each side. It adds the column `is_match`. */
export interface SideConditions extends Record<Side, string> {
  /** Whether the rows that do not match can be left out, since none can pair with one that does. */
  isSufficient: boolean;
}

const OTHER = { before: 'after', after: 'before' } as const;
const FILES_AT_ONCE = 16;

/** Extra keys that tell 0.0 from -0.0, and variant 1 from 1.0, which SQL holds equal. */
export function distinctions(value: string, type: DataType, depth = 0): string[] {
  const inEach = (list: string, { type: itemType }: Field) =>
    distinctions(`item${depth}`, itemType, depth + 1).map(
      (test) => `list_transform(${list}, lambda item${depth}: ${test})`,
    );
  switch (type.kind) {
    case 'float':
    case 'double':
      return [`(${value} = 0 AND signbit(${value}))`];
    case 'variant':
      return [`CAST(CAST(variant_normalize(${value}) AS JSON) AS VARCHAR)`];
    case 'struct':
      return type.fields.flatMap((field, index) =>
        distinctions(`struct_extract_at(${value}, ${index + 1})`, field.type, depth),
      );
    case 'list':
      return inEach(value, type.element);
    case 'map':
      return [
        ...inEach(`map_keys(${value})`, type.key),
        ...inEach(`map_values(${value})`, type.value),
      ];
    default:
      return [];
  }
}

/** The value, and whatever else must be equal for two values to be the same. */
export function distinguishingSql(value: string, type: DataType): string[] {
  return [value, ...distinctions(value, type)];
}

function comparedSql({ compared, shown }: AlignedColumn, index: number): string[] {
  return compared ? distinguishingSql(`c${index}`, shown.type) : [];
}

/** Whether both sides have the same equality deletes, so that only deleted positions differ. */
export function differsByPosition({ before, after }: Pair): boolean {
  const equalities = ({ deletes }: DataFile) =>
    JSON.stringify(deleteIds(deletes.filter(isEquality)).sort());
  return equalities(before) === equalities(after);
}

function without(sorted: Float64Array, others: Float64Array): Float64Array {
  let at = 0;
  return sorted.filter((position) => {
    while ((others[at] ?? Infinity) < position) at++;
    return others[at] !== position;
  });
}

/** For each side, the positions that are deleted only on the other side. */
export async function spared(pair: Pair): Promise<Record<Side, Float64Array>> {
  const [before, after] = [await deletedIn(pair.before), await deletedIn(pair.after)];
  return { before: without(after, before), after: without(before, after) };
}

export function* placeRows(positions: Float64Array[]): Generator<DuckDBValue[]> {
  for (const [file, list] of positions.entries())
    for (const position of list) yield [file, BigInt(position)];
}

/** Queries for the rows that one side has and the other has not, going by file and position. */
class TouchedRows {
  readonly before: string[] = [];
  readonly after: string[] = [];
  #files = 0;

  constructor(
    private readonly session: Session,
    private readonly storage: Storage,
    private readonly columns: AlignedColumn[],
    private readonly conditions?: SideConditions,
  ) {}

  async addWhole(side: Side, files: DataFile[]): Promise<void> {
    if (files.length > 0) this.#add(side, await this.#scan(side, files), files.length);
  }

  /** Reads a file only on the side that still has rows which the other deleted. */
  async addByPosition(pairs: Pair[]): Promise<void> {
    const found = await mapBounded(
      pairs,
      async (pair) => {
        this.session.task.signal.throwIfAborted();
        return { pair, positions: await spared(pair) };
      },
      FILES_AT_ONCE,
    );
    for (const side of ['before', 'after'] as const) {
      const own = found.filter(({ positions }) => positions[side].length > 0);
      if (own.length === 0) continue;
      const places = await this.session.temporaryTable(
        'file INTEGER, pos BIGINT',
        placeRows(own.map(({ positions }) => positions[side])),
      );
      const files = own.map(({ pair }) => pair[side]);
      const rows = await this.#scan(side, files);
      this.#add(side, `FROM (${rows}) SEMI JOIN ${places} USING (file, pos)`, files.length);
    }
  }

  async addByReading(pairs: Pair[]): Promise<void> {
    if (pairs.length === 0) return;
    const filesOf = (side: Side) => pairs.map((pair) => pair[side]);
    const rows = {
      before: await this.#scan('before', filesOf('before')),
      after: await this.#scan('after', filesOf('after')),
    };
    for (const side of ['before', 'after'] as const) {
      const sql = `FROM (${rows[side]}) AS own ANTI JOIN (${rows[OTHER[side]]}) AS other USING (file, pos)`;
      this.#add(side, sql, pairs.length);
    }
  }

  /** An empty scan, which only supplies the column names and types. */
  none(): Promise<string> {
    return this.#scan('after', []);
  }

  #add(side: Side, sql: string, files: number): void {
    this[side].push(`SELECT * REPLACE (file + ${this.#files} AS file) FROM (${sql})`);
    this.#files += files;
  }

  async #scan(side: Side, files: DataFile[]): Promise<string> {
    const { session, storage, columns, conditions } = this;
    const schema = sideSchema(columns, side);
    const rows = await scan(session, storage, files, schema);
    const values = rows.columns.map(
      (name, index) => `, ${columns[index]?.asText ? printedSql(name) : name} AS c${index}`,
    );
    if (conditions) values.push(`, ${conditions[side]} AS is_match`);
    const where = conditions?.isSufficient ? ` WHERE ${conditions[side]}` : '';
    return `SELECT ${side === 'after'} AS is_after, ${FILE_COLUMN} AS file, ${ROW_COLUMN} AS pos${values.join('')} FROM (${rows.sql})${where}`;
  }
}

/**
 * Equal rows cancel out one for one, so a duplicate that was added or removed still shows. One
 * grouping finds the values whose counts differ, and only their rows are sorted.
 */
export function uncancelledSql(touched: string, compared: string[]): string {
  const keys = compared.map((value, index) => `${value} AS key${index}`);
  const matches = compared.map((value, index) => `${value} IS NOT DISTINCT FROM key${index}`);
  return `
    SELECT touched.* FROM (${touched}) AS touched JOIN (
      SELECT ${keys.join(', ')}, sum(CASE WHEN is_after THEN 1 ELSE -1 END) AS surplus
      FROM (${touched}) GROUP BY ALL HAVING surplus <> 0
    ) ON ${matches.join(' AND ')}
    WHERE is_after = (surplus > 0)
    QUALIFY row_number() OVER (PARTITION BY ${compared.join(', ')} ORDER BY file DESC, pos DESC) <= abs(surplus)`;
}

async function touchedRows(
  session: Session,
  storage: Storage,
  files: FileChanges,
  columns: AlignedColumn[],
  conditions?: SideConditions,
): Promise<TouchedRows> {
  const { added, removed, changed } = sortChanges(files);
  const touched = new TouchedRows(session, storage, columns, conditions);
  await touched.addByPosition(changed.filter(differsByPosition));
  await touched.addByReading(changed.filter((pair) => !differsByPosition(pair)));
  await touched.addWhole('before', removed);
  await touched.addWhole('after', added);
  return touched;
}

/** Fills a temporary table with the rows that differ, and counts those that were only rewritten. */
export async function differingRows(
  session: Session,
  storage: Storage,
  files: FileChanges,
  columns: AlignedColumn[],
  conditions?: SideConditions,
): Promise<{ table: string; rewritten: number }> {
  const touched = await touchedRows(session, storage, files, columns, conditions);
  const { before, after } = touched;
  const table = session.freshName('differing');
  const all = unionAll([...before, ...after]) || (await touched.none());
  if (before.length === 0 || after.length === 0) {
    await session.run(`CREATE TEMP TABLE ${table} AS ${all}`);
    return { table, rewritten: 0 };
  }
  const compared = columns.flatMap(comparedSql);
  await session.run(`CREATE TEMP TABLE ${table} AS ${uncancelledSql(all, compared)}`);
  const isCounted = conditions ? 'is_after AND is_match' : 'is_after';
  const [[rewritten] = []] = await session.rows(
    `SELECT (SELECT count(*) FROM (${unionAll(after)}) WHERE ${isCounted}) - count(*) FROM ${table} WHERE ${isCounted}`,
  );
  return { table, rewritten: Number(rewritten) };
}
