import type { Session } from '../duckdb/session';
import { FILE_COLUMN, sqlType } from '../duckdb/sql';
import type { DataFile } from '../model/data-file';
import {
  filesOf,
  isEquality,
  longestOf,
  type EqualityDeletes,
  type EqualityFile,
} from '../model/deletes';
import { lastOf } from '../model/field-paths';
import type { Field, FieldPath } from '../model/schema';
import { inBatch, type Storage } from '../storage/storage';
import { groupBy } from '../util/collections';
import { fileRelation } from './file-relation';
import { parquetPaths } from './presence';

/** DuckDB keeps what it knows of each file until its statement ends. */
const FILES_AT_ONCE = 1024;

/** Joins to a file relation called `scanned` that leave out what equality deletes match. */
export interface EqualityFilter {
  joins: string[];
  /** Fields that the relation must also hold, after the caller's own. */
  extraFields: Field[];
}

/** The top-level field of a path, with every struct cut down to the next step of it. */
export function pruned(path: FieldPath): Field {
  return path.reduceRight((child, parent) => ({
    ...parent,
    type: { kind: 'struct', fields: [child] },
  }));
}

/** The leaf of a column that was read as `pruned(path)`. */
export function leafSql(column: string, path: FieldPath): string {
  return path.slice(1).reduce((sql) => `struct_extract_at(${sql}, 1)`, column);
}

/** Equal for columns that are read alike. */
export function columnsKey(columns: FieldPath[]): string {
  return JSON.stringify(
    columns.map((path) => [...path.map(({ identity }) => identity), sqlType(lastOf(path).type)]),
  );
}

/** The rows of the delete files that a session has read, as `delete_file`, `k0`, `k1`… */
interface KeyTable {
  name: string;
  /** Each file's `delete_file`, by location. */
  numbers: Map<string, number>;
  next: number;
}

/** Two versions share most of their delete files, and so do the parts of one scan. */
const keyTables = new WeakMap<Session, Map<string, KeyTable>>();

async function keyTableWith(
  session: Session,
  storage: Storage,
  columns: FieldPath[],
  files: EqualityFile[],
): Promise<KeyTable> {
  const tables = keyTables.get(session) ?? new Map<string, KeyTable>();
  const types = columns.map((path, index) => `k${index} ${sqlType(lastOf(path).type)}`);
  const table = tables.get(columnsKey(columns)) ?? {
    name: await session.temporaryTable(`delete_file INTEGER, ${types.join(', ')}`, []),
    numbers: new Map<string, number>(),
    next: 0,
  };
  keyTables.set(session, tables.set(columnsKey(columns), table));
  const unread = files.filter(({ location }) => !table.numbers.has(location));
  const keys = columns.map((path, index) => leafSql(`c${index}`, path));
  for (let start = 0; start < unread.length; start += FILES_AT_ONCE) {
    const batch = unread.slice(start, start + FILES_AT_ONCE);
    const first = table.next;
    table.next += batch.length;
    await inBatch(storage, async () => {
      const paths = await parquetPaths(session, storage, batch);
      const local = paths.map((path) => ({ path, constant: () => undefined }));
      const rows = await fileRelation(session, local, columns.map(pruned));
      await session.run(
        `INSERT INTO ${table.name} SELECT ${FILE_COLUMN} + ${first}, ${keys.join(', ')} FROM (${rows})`,
      );
    });
    for (const [index, { location }] of batch.entries()) table.numbers.set(location, first + index);
  }
  return table;
}

/**
 * Reads lists of delete files that compare the same `columns`. Gives SQL for their rows: `list`,
 * which is an index in `lists`, `place`, which is an index in that list, and the keys `k0`, `k1`…
 */
export async function deletedKeys(
  session: Session,
  storage: Storage,
  columns: FieldPath[],
  lists: EqualityFile[][],
): Promise<string> {
  const { name, numbers } = await keyTableWith(session, storage, columns, lists.flat());
  const places = await session.temporaryTable(
    'delete_file INTEGER, list INTEGER, place INTEGER',
    lists.flatMap((files, list) =>
      files.map(({ location }, place) => [numbers.get(location) ?? null, list, place]),
    ),
  );
  return `SELECT * EXCLUDE (delete_file) FROM ${name} JOIN ${places} USING (delete_file)`;
}

interface Use {
  file: number;
  deletes: EqualityDeletes;
  /** Uses that share it compare the same columns, and are of different data files. */
  group: string;
}

/** A row is deleted if the youngest file that has its key is among those that apply to it. */
async function antiJoin(session: Session, storage: Storage, uses: Use[], firstColumn: number) {
  const longest = longestOf(uses.map(({ deletes }) => deletes));
  const columns = longest[0]?.columns ?? [];
  const keys = await deletedKeys(session, storage, columns, longest.map(filesOf));
  const lists = new Map(longest.map(({ shared }, list) => [shared, list]));
  const applies = await session.temporaryTable(
    'data_file INTEGER, list INTEGER, length INTEGER',
    uses.map(({ file, deletes }) => [file, lists.get(deletes.shared) ?? null, deletes.length]),
  );
  const gone = session.freshName('deleted');
  const youngest = `SELECT * EXCLUDE (place), min(place) AS place FROM (${keys}) GROUP BY ALL`;
  const equalities = columns.map(
    (path, index) =>
      ` AND ${gone}.k${index} IS NOT DISTINCT FROM ${leafSql(`scanned.c${firstColumn + index}`, path)}`,
  );
  const sql = `LEFT JOIN ${applies} ON ${applies}.data_file = scanned.${FILE_COLUMN}
    ANTI JOIN (${youngest}) AS ${gone} ON ${gone}.list = ${applies}.list AND ${gone}.place < ${applies}.length${equalities.join('')}`;
  return { sql, fields: columns.map(pruned) };
}

export async function equalityFilter(
  session: Session,
  storage: Storage,
  files: DataFile[],
  fieldCount: number,
): Promise<EqualityFilter> {
  const filter: EqualityFilter = { joins: [], extraFields: [] };
  const uses = files.flatMap((dataFile, file) =>
    dataFile.deletes.filter(isEquality).map((deletes, index) => ({
      file,
      deletes,
      group: `${index} ${columnsKey(deletes.columns)}`,
    })),
  );
  for (const alike of groupBy(uses, ({ group }) => group)) {
    const firstColumn = fieldCount + filter.extraFields.length;
    const { sql, fields } = await antiJoin(session, storage, alike, firstColumn);
    filter.joins.push(sql);
    filter.extraFields.push(...fields);
  }
  return filter;
}
