import { DuckDBMapValue, type DuckDBValue } from '@duckdb/node-api';
import type { Session } from '../duckdb/session';
import { quoteName, sqlNames } from '../duckdb/sql';
import { childrenOf, leavesOf, type Field, type FieldPath, type Leaf } from '../model/schema';
import type { WrittenColumn, WrittenFile } from '../model/writing';
import { measurementOf, parsePrintedBound } from '../scan/measurement';
import { readParquetSql } from '../scan/parquet-schema';
import { asStored, type CopiedFile } from './parquet-files';

type Contents = Pick<WrittenFile, 'records' | 'columns'>;

/** `COPY` spells the bounds of these in hexadecimal, or orders them in its own way. */
const ALWAYS_READ = new Set(['binary', 'fixed', 'uuid']);

/** Reads a file for exact statistics. `reader` is SQL that replaces the plain read. */
export async function measure(
  session: Session,
  localFile: string,
  fields: Field[],
  reader?: string,
  stored = fields.map(asStored),
): Promise<Contents> {
  const measurement = measurementOf(fields, stored);
  const source = reader ?? (await readParquetSql(session, [localFile]));
  const [[records, ...results] = []] = await session.rows(
    `SELECT count(*)${measurement.sql} FROM ${source}`,
  );
  return { records: Number(records), columns: measurement.read(results) };
}

function byKey(map: DuckDBValue | undefined): Map<DuckDBValue, DuckDBValue> {
  const entries = map instanceof DuckDBMapValue ? map.entries : [];
  return new Map(entries.map(({ key, value }) => [key, value]));
}

/** By the identities along a path, its name in the statistics of `COPY`, such as "a"."b". */
function statedNames(stored: Field[], parent = { key: '', name: '' }): [string, string][] {
  const names = sqlNames(stored);
  return stored.flatMap(({ identity, type }, index): [string, string][] => {
    const [key, name] = [`${parent.key}\0${identity}`, parent.name + quoteName(names[index] ?? '')];
    return type.kind === 'struct'
      ? statedNames(childrenOf(type), { key, name: `${name}.` })
      : [[key, name]];
  });
}

const keyOf = (path: FieldPath) => path.map(({ identity }) => `\0${identity}`).join('');

/** What `COPY` stated of a column, if that is exact and all that the formats record. */
function statedColumn(
  { path, type }: Leaf,
  stated: Map<DuckDBValue, DuckDBValue>,
  records: number,
): WrittenColumn | undefined {
  const nulls = Number(stated.get('null_count') ?? NaN);
  const isFloat = type.kind === 'float' || type.kind === 'double';
  if (Number.isNaN(nulls) || ALWAYS_READ.has(type.kind)) return undefined;
  // Such a field also needs a count of the nulls that are not those of a struct above it.
  if (path.at(-1)?.nullable === false && path.some(({ nullable }) => nullable)) return undefined;
  if (nulls === records) return { path, min: undefined, max: undefined, nulls, nans: 0 };
  if (isFloat && stated.get('nan_count') !== '0') return undefined;
  const [min, max] = ['min', 'max'].map((bound) => {
    const text = stated.get(bound);
    if (typeof text !== 'string' || stated.get(`${bound}_is_exact`) !== 'true') return undefined;
    return type.kind === 'boolean' ? text === '1' : parsePrintedBound(type, text);
  });
  return min === undefined || max === undefined ? undefined : { path, min, max, nulls, nans: 0 };
}

/** The exact statistics of a new file. It is read back only for those that `COPY` did not give. */
export async function contentsOf(
  session: Session,
  { path, records, statistics }: CopiedFile,
  fields: Field[],
): Promise<Contents> {
  const stored = fields.map(asStored);
  const [names, stated] = [new Map(statedNames(stored)), byKey(statistics)];
  const known = fields.map((field) =>
    leavesOf([field]).map((leaf) =>
      statedColumn(leaf, byKey(stated.get(names.get(keyOf(leaf.path)) ?? '')), records),
    ),
  );
  const unknown = fields.filter((_, index) => known[index]?.includes(undefined));
  const read = unknown.length > 0 ? await measure(session, path, unknown, undefined, stored) : null;
  const columns = known.flatMap((own) =>
    own.every((column) => column !== undefined) ? own : (read?.columns.splice(0, own.length) ?? []),
  );
  return { records, columns };
}
