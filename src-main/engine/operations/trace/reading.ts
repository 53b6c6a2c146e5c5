import type { Session } from '../../duckdb/session';
import { FILE_COLUMN, printedSql, ROW_COLUMN, sqlType } from '../../duckdb/sql';
import type { DataFile } from '../../model/data-file';
import { longestOf } from '../../model/deletes';
import { keyOf, lastOf } from '../../model/field-paths';
import type { Field, FieldPath } from '../../model/schema';
import type { Lineage } from '../../model/writing';
import { leafSql, pruned } from '../../scan/equality-deletes';
import { scan } from '../../scan/scan';
import { inBatch, statAll, type Storage } from '../../storage/storage';
import { groupsByKey } from '../../util/collections';
import { shownField } from './columns';
import type { TraceFilter } from './filter';
import { statesOf, type Trace, type TracedFile } from './trace';

/** Large enough to keep DuckDB busy, and small enough for the cache of remote files. */
const BATCH = { files: 4096, bytes: 2 ** 30 };

export interface Reader {
  session: Session;
  storage: Storage;
  trace: Trace;
}

/** Rows of data files as they were written, before any deletes. */
export interface StoredRows {
  /** `file`, `pos`, `is_match`, `row_id`, then any values `c0`, `c1`…, then `e0`, `e1`… */
  table: string;
  /** By the number in `file`. */
  files: TracedFile[];
  /** What `e0`, `e1`… hold: the columns that equality deletes compare. */
  equalityColumns: FieldPath[];
}

export interface RowSearch {
  /** Gives `is_match`. Without it, every row matches. */
  filter?: TraceFilter;
  /** Which rows to keep, as SQL. By default, those that match. */
  keep?: string;
  /** Gives `row_id`, which is otherwise null. */
  lineage?: Lineage;
  withValues: boolean;
}

/** The locations at which there is nothing. */
export async function missingAmong(storage: Storage, locations: string[]): Promise<Set<string>> {
  const entries = await statAll(storage, locations);
  return new Set(locations.filter((_, index) => !entries[index]));
}

/** Separates the data files that are still there from those that are gone. */
export async function byPresence(storage: Storage, files: TracedFile[]) {
  const missing = await missingAmong(
    storage,
    files.map(({ first }) => first.location),
  );
  const isGone = ({ first }: TracedFile) => missing.has(first.location);
  return { present: files.filter((file) => !isGone(file)), gone: files.filter(isGone) };
}

export function hasEqualityDeletes({ events }: TracedFile): boolean {
  return events.some(({ equalities }) => equalities.length > 0);
}

export function hasDeletes(file: TracedFile): boolean {
  return hasEqualityDeletes(file) || statesOf(file).some(({ deletes }) => deletes.length > 0);
}

export function withDeletes(file: DataFile, deletes: DataFile['deletes']): DataFile {
  const { location, fileFormat, size, records, honoursLegacyCalendar, zone } = file;
  return {
    location,
    fileFormat,
    size,
    records,
    honoursLegacyCalendar,
    zone,
    deletes,
    partition: () => file.partition(),
    constant: (field) => file.constant(field),
    range: (column) => file.range(column),
    partitionRange: (column) => file.partitionRange(column),
    statisticsRange: (column) => file.statisticsRange(column),
    statistics: (column) => file.statistics(column),
  };
}

/** Keeps a field's place in a scan. A date that is not read would still cost a pass over footers. */
function unread({ name, identity, stored }: Field): Field {
  return { name, identity: `\0${identity}`, stored, type: { kind: 'void' }, nullable: true };
}

function batchesOf(files: TracedFile[]): TracedFile[][] {
  return [...groupsByKey(files, ({ reading }) => reading).values()].flatMap((alike) => {
    const batches: TracedFile[][] = [];
    let bytes = 0;
    for (const file of alike) {
      const batch = batches.at(-1);
      const fits = batch && batch.length < BATCH.files && bytes + file.first.size <= BATCH.bytes;
      bytes = (fits ? bytes : 0) + file.first.size;
      if (fits) batch.push(file);
      else batches.push([file]);
    }
    return batches;
  });
}

function equalityColumnsOf(files: TracedFile[]): FieldPath[] {
  const all = files.flatMap(({ events }) => events.flatMap(({ equalities }) => equalities));
  const paths = longestOf(all).flatMap(({ columns }) => columns);
  return [...new Map(paths.map((path) => [keyOf(path), path])).values()];
}

/** A file that is older than row tracking gets its first id from a later commit. */
function rowIdSql(batch: TracedFile[], lineage: Lineage, stored: string): string {
  const firstIds = batch.map(
    (file) => statesOf(file).flatMap((state) => lineage.originOf(state).firstId ?? [])[0] ?? 'NULL',
  );
  return `coalesce(${stored}, CAST([${firstIds.join(', ')}] AS BIGINT[])[${FILE_COLUMN} + 1] + ${ROW_COLUMN})`;
}

/** `batch` is read alike, and its first file has the number `offset`. */
async function batchSql(
  { session, storage, trace }: Reader,
  batch: TracedFile[],
  offset: number,
  { filter, keep, lineage, withValues }: RowSearch,
  equalityColumns: FieldPath[],
): Promise<string> {
  const [sample] = batch;
  const own = sample && filter?.of(sample);
  const condition = own?.condition ?? 'true';
  const schema = (sample?.reading ?? trace.schema).map((field, index) =>
    withValues || own?.columns.includes(index) ? field : unread(field),
  );
  const files = batch.map(({ first }) => withDeletes(first, []));
  const extras = equalityColumns.map((path, index) => ({ ...pruned(path), name: `\0e${index}` }));
  if (lineage) extras.push(lineage.id);
  const { sql, columns } = await scan(session, storage, files, [...schema, ...extras]);
  const values = [
    `${lineage ? rowIdSql(batch, lineage, columns.at(-1) ?? '') : 'NULL'} AS row_id`,
    ...(withValues ? trace.columns : []).map(({ asText, leaf = [] }, index) => {
      const value = leafSql(columns[index] ?? '', leaf);
      return `${asText ? printedSql(value) : value} AS c${index}`;
    }),
    ...equalityColumns.map(
      (path, index) => `${leafSql(columns[schema.length + index] ?? '', path)} AS e${index}`,
    ),
  ];
  const places = [`${FILE_COLUMN} + ${offset} AS file`, `${ROW_COLUMN} AS pos`];
  const isMatch = keep === undefined ? 'true' : condition;
  return `FROM (
    SELECT ${[...places, `${isMatch} AS is_match`, ...values].join(', ')}
    FROM (${sql}) AS scanned WHERE ${keep === undefined ? condition : 'true'}
  ) WHERE ${keep ?? 'true'}`;
}

/** Calls `use` with the SQL for each batch, and gives the files in the order of their numbers. */
async function eachBatch(
  reader: Reader,
  files: TracedFile[],
  search: RowSearch,
  equalityColumns: FieldPath[],
  use: (sql: string) => Promise<void>,
): Promise<TracedFile[]> {
  const batches = batchesOf(files);
  let offset = 0;
  for (const batch of batches) {
    reader.session.task.report({ label: 'Reading data files', fraction: offset / files.length });
    await inBatch(reader.storage, async () =>
      use(await batchSql(reader, batch, offset, search, equalityColumns)),
    );
    offset += batch.length;
  }
  return batches.flat();
}

/** Reads each file once, into a temporary table. */
export async function readStoredRows(
  reader: Reader,
  wanted: TracedFile[],
  search: RowSearch,
): Promise<StoredRows> {
  const { session, trace } = reader;
  const equalityColumns = equalityColumnsOf(wanted);
  const columns = [
    'file INTEGER, pos BIGINT, is_match BOOLEAN, row_id BIGINT',
    ...(search.withValues ? trace.columns : []).map(
      (column, index) => `c${index} ${sqlType(shownField(column).type)}`,
    ),
    ...equalityColumns.map((path, index) => `e${index} ${sqlType(lastOf(path).type)}`),
  ];
  const table = await session.temporaryTable(columns.join(', '), []);
  const files = await eachBatch(reader, wanted, search, equalityColumns, (sql) =>
    session.run(`INSERT INTO ${table} ${sql}`),
  );
  return { table, files, equalityColumns };
}

/** The matching rows of each file that has any, before deletes. No row is kept. */
export async function countStoredRows(
  reader: Reader,
  wanted: TracedFile[],
  filter: TraceFilter,
): Promise<Map<TracedFile, number>> {
  const counts = new Map<number, number>();
  const files = await eachBatch(reader, wanted, { filter, withValues: false }, [], async (sql) => {
    const rows = await reader.session.rows(`SELECT file, count(*) FROM (${sql}) GROUP BY file`);
    for (const [file, count] of rows) counts.set(Number(file), Number(count));
  });
  return new Map(files.map((file, number) => [file, counts.get(number) ?? 0]));
}
