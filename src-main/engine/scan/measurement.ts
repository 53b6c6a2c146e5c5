import type { DuckDBValue } from '@duckdb/node-api';
import { columnSql } from '../duckdb/sql';
import { toScalar } from '../duckdb/values';
import { leavesOf, type Field } from '../model/schema';
import type { WrittenColumn } from '../model/writing';

/** The aggregates that give some rows' exact statistics. */
export interface Measurement {
  /** Items of a select list, each after a comma. */
  sql: string;
  /** Takes a result row from its first such item on. */
  read(results: DuckDBValue[]): WrittenColumn[];
}

/** `named` is `fields` under the names that they have in the query. */
export function measurementOf(fields: Field[], named: Field[]): Measurement {
  const leaves = leavesOf(fields);
  const aggregates = leaves.map(({ path, type }) => {
    const column = columnSql(named, path);
    const isFloat = type.kind === 'float' || type.kind === 'double';
    // With FILTER, DuckDB's time and memory grow with the square of the number of columns.
    const bounded = isFloat ? `CASE WHEN NOT isnan(${column}) THEN ${column} END` : column;
    return `, min(${bounded}), max(${bounded}), count(*) - count(${column}), count(${column}) - count(${bounded})`;
  });
  const guarded = leaves.filter(
    ({ path }) => path.at(-1)?.nullable === false && path.some(({ nullable }) => nullable),
  );
  const ownNulls = guarded.map(
    ({ path }) =>
      `, count(${columnSql(named, path.slice(0, -1))}) - count(${columnSql(named, path)})`,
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
