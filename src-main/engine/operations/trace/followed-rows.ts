import { literalSql } from '../../duckdb/sql';
import { toScalar } from '../../duckdb/values';
import { compareScalars } from '../../model/scalars';
import { isCollated, isPrimitive, type PrimitiveType, type Scalar } from '../../model/schema';
import { pause } from '../../util/pause';
import { stepChanges, type StepChanges } from './changes';
import type { TracedColumn } from './columns';
import type { TraceFilter } from './filter';
import type { Reader } from './reading';
import { statesOf, type TracedFile } from './trace';

/** Enough to skip files by, however wide the rows that are followed. */
const MOST_BOUNDED_COLUMNS = 8;

interface Bounds {
  column: number;
  type: PrimitiveType;
  min: Scalar;
  max: Scalar;
}

/** Its type, if statistics order its values as DuckDB does. */
function orderedType({ field: { type }, asText }: TracedColumn): PrimitiveType | undefined {
  const isOdd = asText || isCollated(type) || ['float', 'double', 'uuid'].includes(type.kind);
  return isPrimitive(type) && !isOdd ? type : undefined;
}

/** The range of the keys in each of their columns that has no null. */
async function boundsOf({ session, trace }: Reader, keys: string, columns: number[]) {
  const ordered = trace.columns
    .flatMap((traced, column) => {
      const type = columns.includes(column) ? orderedType(traced) : undefined;
      return type ? [{ column, type }] : [];
    })
    .slice(0, MOST_BOUNDED_COLUMNS);
  if (ordered.length === 0) return [];
  const measures = ordered.map(
    ({ column }) => `min(k${column}), max(k${column}), count(k${column}) = count(*)`,
  );
  const [row = []] = await session.rows(`SELECT ${measures.join(', ')} FROM ${keys}`);
  return ordered.flatMap(({ column, type }, index): Bounds[] => {
    const [low = null, high = null, isWhole] = row.slice(index * 3);
    const [min, max] = [toScalar(type, low), toScalar(type, high)];
    return isWhole && min !== null && max !== null ? [{ column, type, min, max }] : [];
  });
}

function mayHold(file: TracedFile, bounds: Bounds[]): boolean {
  return statesOf(file).some((state) =>
    bounds.every(({ column, min, max }) => {
      const range = state.range(file.reading.slice(column, column + 1));
      return (
        (range.min === undefined || compareScalars(range.min, max) <= 0) &&
        (range.max === undefined || compareScalars(range.max, min) >= 0)
      );
    }),
  );
}

/** Every row that has the same values in `columns` as a row of the query `rows`. */
interface Followed {
  rows: string;
  columns: number[];
}

/** The files that may hold the followed rows, and the condition that finds them there. */
export async function searchFor(reader: Reader, { rows, columns }: Followed) {
  const { session, trace } = reader;
  const keys = session.freshName('keys');
  const named = columns.map((column) => `c${column} AS k${column}`);
  await session.run(
    `CREATE TEMP TABLE ${keys} AS SELECT DISTINCT ${named.join(', ')} FROM (${rows})`,
  );
  const bounds = await boundsOf(reader, keys, columns);
  const candidates: TracedFile[] = [];
  for (const file of (await session.count(`FROM ${keys}`)) > 0 ? trace.files : []) {
    await pause(session.task);
    if (mayHold(file, bounds)) candidates.push(file);
  }
  const equalities = columns.map((column) => `k${column} IS NOT DISTINCT FROM c${column}`);
  const keep = [
    // The ranges let DuckDB skip row groups.
    ...bounds.map(
      ({ column, type, min, max }) =>
        `c${column} BETWEEN ${literalSql(type, min)} AND ${literalSql(type, max)}`,
    ),
    `EXISTS (FROM ${keys} WHERE ${equalities.join(' AND ')})`,
  ];
  return { candidates, keep: keep.join(' AND ') };
}

export async function followRows(
  reader: Reader,
  followed: Followed & { filter?: TraceFilter },
  isWanted: (step: number) => boolean,
): Promise<StepChanges> {
  const { candidates, keep } = await searchFor(reader, followed);
  return stepChanges(reader, candidates, { filter: followed.filter, keep }, isWanted);
}
