import type { DuckDBValue } from '@duckdb/node-api';
import { DuckDBTypeId } from '@duckdb/node-api';
import { hasCode } from '../../contract/errors';
import type { Session } from '../duckdb/session';
import { itemsOf } from '../duckdb/values';
import { compareScalars, parseScalar } from '../model/scalars';
import {
  isInteger,
  leavesOf,
  type Field,
  type FieldPath,
  type Leaf,
  type PrimitiveType,
  type Scalar,
  type Schema,
} from '../model/schema';
import { sumOf } from '../util/collections';
import { PastLimit } from '../util/limits';
import { isQueryFailure } from './corruption';
import { parsePrintedBound } from './measurement';
import { groupBySchema, storedColumns, type StoredColumn } from './parquet-schema';
import { findStored, Projection } from './projection';

/** What is known of a column's values in one file. Anything absent is unknown. */
export interface ObservedColumn {
  path: FieldPath;
  min?: Scalar;
  max?: Scalar;
  nulls?: number;
  nans?: number;
}

/** What a Parquet footer says, in the table's terms. Footers can be wrong: it proves nothing. */
export interface FooterStatistics {
  records: number;
  /** The size of the footer itself. */
  bytes: number;
  /** The top-level fields that the file stores in a type that they cannot be read from. */
  mistyped: Field[];
  /** Integer columns with a bound that their type cannot hold. */
  overflowing: { path: FieldPath; min: bigint; max: bigint }[];
  /** Microsecond columns that the file stores in nanoseconds. */
  nanoseconds: FieldPath[];
  /** The columns that the file does not store, and that read as null. */
  lacking: FieldPath[];
  /** Whether it stores a column that no field stands for. */
  hasUnfound: boolean;
  /** The fields that it stores under their id and another name, so that they read as null. */
  misnamed: FieldPath[];
  columns: ObservedColumn[];
}

/** One row group's minimum, maximum, null count and row count, as text. */
type Chunk = readonly DuckDBValue[];

const NANOSECONDS = new Set([DuckDBTypeId.TIMESTAMP_NS, DuckDBTypeId.TIMESTAMP_TZ_NS]);
/** DuckDB prints these bounds in forms of its own. */
const UNPARSED = new Set(['binary', 'fixed', 'uuid']);

/** The stored columns that lead down to a leaf. Undefined if the file lacks it. */
function storedPath(path: FieldPath, columns: StoredColumn[]): StoredColumn[] | undefined {
  const found: StoredColumn[] = [];
  for (const field of path) {
    const column = findStored(field, found.at(-1)?.children ?? columns);
    if (!column) return undefined;
    found.push(column);
  }
  return found;
}

function storesMore(columns: StoredColumn[], fields: Field[]): boolean {
  const found = new Map(fields.map((field) => [findStored(field, columns), field.type]));
  return columns.some((column) => {
    const type = found.get(column);
    return !type || (type.kind === 'struct' && storesMore(column.children, type.fields));
  });
}

function misnamedIn(columns: StoredColumn[], fields: Field[], parents: FieldPath): FieldPath[] {
  const found = fields.map((field) => findStored(field, columns));
  return fields.flatMap((field, index) => {
    const [column, path] = [found[index], [...parents, field]];
    if (column)
      return field.type.kind === 'struct'
        ? misnamedIn(column.children, field.type.fields, path)
        : [];
    return columns.some((one) => one.id === field.id && !found.includes(one)) ? [path] : [];
  });
}

function isMistyped(field: Field, projection: Projection): boolean {
  try {
    projection.sqlFor(field);
    return false;
  } catch (error) {
    if (hasCode(error, 'broken-table', 'unsupported')) return error.code === 'broken-table';
    throw error;
  }
}

/** Undefined unless every row group that has values has a bound. */
function outermost(type: PrimitiveType, chunks: Chunk[], side: 0 | 1): Scalar | undefined {
  let found: Scalar | undefined;
  for (const chunk of UNPARSED.has(type.kind) ? [] : chunks) {
    const [text, nulls, rows] = [chunk[side], chunk[2], chunk[3]];
    if (nulls === rows) continue;
    const bound = typeof text === 'string' ? parsePrintedBound(type, text) : undefined;
    if (bound === undefined || Number.isNaN(bound)) return undefined;
    if (found === undefined || compareScalars(bound, found) < 0 === (side === 0)) found = bound;
  }
  return found;
}

function observe(footer: FooterStatistics, { path, type }: Leaf, chunks: Chunk[]): void {
  const wide: PrimitiveType = isInteger(type) ? { kind: 'decimal', precision: 38, scale: 0 } : type;
  const [min, max] = [outermost(wide, chunks, 0), outermost(wide, chunks, 1)];
  const isCounted = chunks.length > 0 && chunks.every(([, , nulls]) => nulls !== null);
  const nulls = isCounted ? sumOf(chunks, (chunk) => Number(chunk[2])) : undefined;
  footer.columns.push({ path, min, max, nulls });
  if (wide === type || typeof min !== 'bigint' || typeof max !== 'bigint') return;
  if ([min, max].some((bound) => parseScalar(type, String(bound)) === undefined))
    footer.overflowing.push({ path, min, max });
}

/** By file, then by the column's path in it. */
async function chunksOf(session: Session, files: string) {
  // The older fields order bytes as signed numbers, and an inexact bound has been truncated.
  const bound = (side: string) => `CASE WHEN ${side}_is_exact IS NOT false THEN
    coalesce(stats_${side}_value, CASE WHEN NOT contains(type, 'BYTE_ARRAY') THEN stats_${side} END) END`;
  const rows = await session.rows(`
    SELECT file_name, path_in_schema, list([${bound('min')}, ${bound('max')},
      CAST(stats_null_count AS VARCHAR), CAST(row_group_num_rows AS VARCHAR)])
    FROM parquet_metadata(${files}) GROUP BY ALL`);
  return new Map(
    rows.map(([file, column, chunks]) => [
      `${String(file)}\0${String(column)}`,
      itemsOf(chunks).map(itemsOf),
    ]),
  );
}

async function readAll(
  session: Session,
  paths: string[],
  schema: Schema,
): Promise<Map<string, FooterStatistics>> {
  const files = await session.fileList(paths);
  const [[names, counts, sizes] = []] = await session.rows(
    `SELECT list(file_name), list(num_rows), list(footer_size) FROM parquet_file_metadata(${files})`,
  );
  const places = new Map(itemsOf(names).map((name, at) => [name, at]));
  const chunks = await chunksOf(session, files);
  const footers = new Map<string, FooterStatistics>();
  for (const group of await groupBySchema(session, paths)) {
    const columns = await storedColumns(session, group);
    const projection = new Projection(columns, '');
    const mistyped = schema.filter((field) => isMistyped(field, projection));
    const leaves = leavesOf(schema).flatMap((leaf) => {
      const stored = storedPath(leaf.path, columns) ?? [];
      const column = stored.at(-1);
      return column ? [{ ...leaf, column, name: stored.map(({ name }) => name).join(', ') }] : [];
    });
    const nanoseconds = leaves
      .filter(({ type }) => type.kind === 'timestamp' && type.unit === 'micros')
      .filter(({ column }) => NANOSECONDS.has(column.type.typeId))
      .filter(({ column }) => column.physicalType !== 'INT96')
      .map(({ path }) => path);
    const lacking = leavesOf(schema)
      .map(({ path }) => path)
      .filter((path) => !storedPath(path, columns) && path.at(-1)?.missingValue === undefined);
    const hasUnfound = storesMore(columns, schema);
    const misnamed = misnamedIn(columns, schema, []);
    for (const path of group.paths) {
      const footer: FooterStatistics = {
        records: Number(itemsOf(counts)[places.get(path) ?? -1]),
        bytes: Number(itemsOf(sizes)[places.get(path) ?? -1]),
        mistyped,
        overflowing: [],
        nanoseconds,
        lacking,
        hasUnfound,
        misnamed,
        columns: [],
      };
      for (const leaf of leaves) observe(footer, leaf, chunks.get(`${path}\0${leaf.name}`) ?? []);
      footers.set(path, footer);
    }
  }
  return footers;
}

/** Reads the footers of local files. One that does not parse is found by halving, and left out. */
export async function footerStatistics(
  session: Session,
  paths: string[],
  schema: Schema,
): Promise<Map<string, FooterStatistics>> {
  if (paths.length === 0) return new Map();
  try {
    return await readAll(session, paths, schema);
  } catch (error) {
    const mayBeTooMany = error instanceof PastLimit && paths.length > 1;
    if (!mayBeTooMany && !isQueryFailure(error)) throw error;
    if (paths.length === 1) return new Map();
    const half = Math.ceil(paths.length / 2);
    return new Map([
      ...(await footerStatistics(session, paths.slice(0, half), schema)),
      ...(await footerStatistics(session, paths.slice(half), schema)),
    ]);
  }
}
