import { unionAll } from '../../duckdb/sql';
import type { DataFile, FileChanges } from '../../model/data-file';
import { compareScalars } from '../../model/scalars';
import type { Field, Scalar } from '../../model/schema';
import { sumOf } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { differsByPosition, placeRows, spared } from '../compare/differing-rows';
import { sortChanges } from '../compare/versions';
import { keep } from '../writing/matched-rows';
import { rangedColumns } from './key-range';
import type { RowReader } from './row-reader';

/** So many rows are grouped in memory. More would spill to disk, which is several times slower. */
const ROWS_AT_ONCE = 1_000_000;

export interface NetOptions {
  /** The columns that are compared and kept. */
  columns: Field[];
  /** Whether rows with different ids differ. */
  byId?: boolean;
  /** A condition over the columns' own names. */
  where?: string;
  /** Narrows the relation `own` by a join. */
  join?: string;
}

interface SignedFile {
  file: DataFile;
  sign: 1 | -1;
}

const rowsIn = (files: SignedFile[]) => sumOf(files, ({ file }) => file.records ?? ROWS_AT_ONCE);

/** Runs of files whose ranges in one column overlap. Equal rows can lie only in the same run. */
function overlapping(files: SignedFile[], field: Field): SignedFile[][] {
  const bounded: (SignedFile & { min: Scalar; max: Scalar })[] = [];
  for (const one of files) {
    const { min, max } = one.file.range([field]);
    if (min === undefined || max === undefined) return [files];
    bounded.push({ ...one, min, max });
  }
  const runs: SignedFile[][] = [];
  let end: Scalar | undefined;
  for (const one of bounded.sort((left, right) => compareScalars(left.min, right.min))) {
    if (end === undefined || compareScalars(one.min, end) > 0) runs.push([]);
    runs.at(-1)?.push(one);
    if (end === undefined || compareScalars(one.max, end) > 0) end = one.max;
  }
  return runs;
}

/** Splits a large change into batches, within which most of its rewritten rows cancel out. */
function inBatches(files: SignedFile[], columns: Field[]): SignedFile[][] {
  let runs = [files];
  for (const field of rangedColumns(columns))
    runs = runs.flatMap((run) => (rowsIn(run) > ROWS_AT_ONCE ? overlapping(run, field) : [run]));
  const batches: SignedFile[][] = [];
  let rows = Infinity;
  for (const run of runs) {
    if (rows + rowsIn(run) > ROWS_AT_ONCE) {
      batches.push([]);
      rows = 0;
    }
    rows += rowsIn(run);
    for (const one of run) batches.at(-1)?.push(one);
  }
  return batches;
}

const signed = (rows: string, sign: number) => `SELECT *, ${sign} AS surplus FROM (${rows})`;

/** The rows of files that stayed, and were only marked as deleted or unmarked. */
async function markedRows(
  reader: RowReader,
  pairs: ReturnType<typeof sortChanges>['changed'],
  where: string | undefined,
): Promise<string[]> {
  const found = await mapBounded(pairs, async (pair) => ({ pair, positions: await spared(pair) }));
  const queries: string[] = [];
  for (const side of ['before', 'after'] as const) {
    const own = found.filter(({ positions }) => positions[side].length > 0);
    if (own.length === 0) continue;
    const places = await reader.session.temporaryTable(
      'file INTEGER, pos BIGINT',
      placeRows(own.map(({ positions }) => positions[side])),
    );
    const files = own.map(({ pair }) => pair[side]);
    const rows = `FROM (${await reader.scan(files, where)}) SEMI JOIN ${places} USING (file, pos)`;
    queries.push(signed(rows, side === 'after' ? 1 : -1));
  }
  return queries;
}

/**
 * A table of the values whose number of rows a change of files alters, with that `surplus`, which
 * is negative for rows that went. `id` is the row id of one that went, unless rows go by id.
 */
export async function netRows(
  reader: RowReader,
  changes: FileChanges,
  { columns, byId, where, join = '' }: NetOptions,
): Promise<string> {
  const { session } = reader;
  const groups = [...reader.values(columns), ...(byId ? ['id'] : [])].join(', ');
  const id = byId ? 'id' : reader.lineage ? 'min(id) FILTER (surplus < 0)' : 'CAST(NULL AS BIGINT)';
  const cancelled = (rows: string) =>
    `SELECT ${reader.columns(columns).join(', ')}, ${id} AS id, CAST(sum(surplus) AS BIGINT) AS surplus
     FROM (${rows}) AS rows GROUP BY ${groups} HAVING sum(rows.surplus) <> 0`;
  const netOf = (queries: string[]) =>
    cancelled(`SELECT own.* FROM (${unionAll(queries)}) AS own ${join}`);

  const { added, removed, changed } = sortChanges(changes);
  const reread = changed.filter((pair) => !differsByPosition(pair));
  const whole = [
    ...[...added, ...reread.map(({ after }) => after)].map((file) => ({ file, sign: 1 as const })),
    ...[...removed, ...reread.map(({ before }) => before)].map((file) => ({
      file,
      sign: -1 as const,
    })),
  ];
  const scanned = async (batch: SignedFile[], side: number) => {
    const files = batch.filter(({ sign }) => sign === side).map(({ file }) => file);
    return signed(await reader.scan(files, where), side);
  };
  const bothSides = async (batch: SignedFile[]) => [
    await scanned(batch, 1),
    await scanned(batch, -1),
  ];

  const [first = [], ...others] = join ? [whole] : inBatches(whole, columns);
  const marked = await markedRows(reader, changed.filter(differsByPosition), where);
  const table = await keep(session, 'net', netOf([...marked, ...(await bothSides(first))]));
  for (const batch of others)
    await session.run(`INSERT INTO ${table} ${netOf(await bothSides(batch))}`);
  // Statistics only choose the batches. Whatever they say, equal rows cancel out here.
  return others.length === 0 ? table : keep(session, 'net', cancelled(`FROM ${table}`));
}
