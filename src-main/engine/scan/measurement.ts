import type { DuckDBValue } from '@duckdb/node-api';
import { columnSql } from '../duckdb/sql';
import { toScalar } from '../duckdb/values';
import { parseScalar } from '../model/scalars';
import {
  leavesOf,
  type Field,
  type FieldPath,
  type PrimitiveType,
  type Scalar,
} from '../model/schema';
import type { WrittenColumn } from '../model/writing';

/** The aggregates that give some rows' exact statistics. */
export interface Measurement {
  /** Items of a select list, each after a comma. */
  sql: string;
  /** Takes a result row from its first such item on. */
  read(results: DuckDBValue[]): WrittenColumn[];
}

/** A bound as DuckDB prints it. Undefined if the text may stand for another value. */
export function parsePrintedBound(type: PrimitiveType, text: string): Scalar | undefined {
  const [bound, exact] = [parseScalar(type, text), Number(text)];
  if (typeof bound !== 'number' || !Number.isFinite(bound)) return bound;
  // DuckDB prints a few large powers of two as the next one: 2^81 as 2^82.
  if (type.kind === 'double')
    return Math.abs(bound) > 2 ** 64 && Number.isInteger(Math.log2(Math.abs(bound)))
      ? undefined
      : bound;
  // By way of a double, 7.038531e-26 falls midway between two floats, and goes to the wrong one.
  const opposite = 2 * exact - bound;
  return opposite !== bound && Math.fround(opposite) === opposite ? undefined : bound;
}

/** `named` is `fields` under the names that they have in the query. */
export function measurementOf(fields: Field[], named: Field[]): Measurement {
  const leaves = leavesOf(fields);
  // DuckDB would answer for a bare column from the footer, which may be wrong. TRY makes it read.
  const valueAt = (path: FieldPath) => `TRY(${columnSql(named, path)})`;
  const aggregates = leaves.map(({ path, type }) => {
    const column = valueAt(path);
    const isFloat = type.kind === 'float' || type.kind === 'double';
    // With FILTER, DuckDB's time and memory grow with the square of the number of columns.
    const bounded = isFloat ? `CASE WHEN NOT isnan(${column}) THEN ${column} END` : column;
    return `, min(${bounded}), max(${bounded}), count(*) - count(${column}), count(${column}) - count(${bounded})`;
  });
  const guarded = leaves.filter(
    ({ path }) => path.at(-1)?.nullable === false && path.some(({ nullable }) => nullable),
  );
  const ownNulls = guarded.map(
    ({ path }) => `, count(${valueAt(path.slice(0, -1))}) - count(${valueAt(path)})`,
  );
  return {
    sql: [...aggregates, ...ownNulls].join(''),
    read: (results) =>
      leaves.map((leaf, index) => {
        const { path, type } = leaf;
        const own = guarded.indexOf(leaf);
        const [min = null, max = null, nulls, nans] = results.slice(index * 4, index * 4 + 4);
        return {
          path,
          min: toScalar(type, min) ?? undefined,
          max: toScalar(type, max) ?? undefined,
          nulls: Number(nulls ?? 0),
          nans: Number(nans ?? 0),
          ...(own >= 0 && { ownNulls: Number(results[leaves.length * 4 + own] ?? 0) }),
        };
      }),
  };
}
