import type { Session } from '../../duckdb/session';
import { unionAll } from '../../duckdb/sql';
import type { FileChanges } from '../../model/data-file';
import type { Field } from '../../model/schema';
import { mapBounded } from '../../util/concurrency';
import { twoAtOnce } from '../../writer/two-at-once';
import { differsByPosition, placeRows, spared } from '../compare/differing-rows';
import { sortChanges } from '../compare/versions';
import { keep, share } from '../writing/matched-rows';
import { inBatches, sharesMemory, type Batch } from './file-batches';
import { RowReader } from './row-reader';

export interface NetOptions {
  /** The columns that are compared and kept. */
  columns: Field[];
  /** Whether rows with different ids differ. */
  byId?: boolean;
  /** A condition over the columns' own names. */
  where?: string;
  /** Narrows the relation `own` by a join. */
  join?: string;
  /** Columns that are likely to be unique, which saves time. By default, the id or the first one. */
  key?: Field[];
  /** Chooses the runs of files that go into reusable batches. */
  mayReuse?: (run: FileChanges) => boolean;
}

export interface NetRows {
  net: string;
  batches: Batch[];
  /** Like `net` for each batch by itself, with its index as `batch`. Equal rows may be listed apart. */
  batchRows: string;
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

/** The signed rows of the files that a change added, and of those that it removed. */
async function sidesOf(reader: RowReader, { added, removed }: FileChanges, where?: string) {
  return {
    after: signed(await reader.scan(added, where), 1),
    before: signed(await reader.scan(removed, where), -1),
  };
}

/**
 * Inserts the signed rows that differ from their key's row on the other side. A join takes
 * less time than grouping, but cannot count copies. So it inserts nothing, and gives false, if a key
 * that the old rows have is repeated on either side.
 */
async function insertDiffering(
  reader: RowReader,
  { after, before }: Record<'after' | 'before', string>,
  { columns, byId, key: likely = columns.slice(0, 1) }: NetOptions,
  insert: (rows: string) => Promise<void>,
): Promise<boolean> {
  const { session } = reader;
  const key = byId ? 'id' : likely;
  const [[keys, removed] = []] = await session.rows(
    `SELECT count(DISTINCT hash(${reader.keyOf(key).join(', ')})), count(*) FROM (${before})`,
  );
  if (keys !== removed) return false;
  const names = [...reader.columns(columns), 'id', 'surplus'];
  const cells = ['a', 'b'].flatMap((side) =>
    names.map((name) => `${side}.${name} AS ${side}_${name}`),
  );
  const pairs = await keep(
    session,
    'pairs',
    `SELECT ${cells.join(', ')} FROM (${after}) AS a FULL JOIN (${before}) AS b ON ${reader.sameKey(key, 'a', 'b')}
     WHERE a.surplus IS NULL OR b.surplus IS NULL OR NOT ${reader.sameValues(columns, 'a', 'b')}`,
  );
  // An old row that met several new ones has been counted several times.
  const [[met] = []] = await session.rows(
    `SELECT (SELECT count(*) FROM (${after})) - count(a_surplus) + count(b_surplus) FROM ${pairs}`,
  );
  const rowsOf = (side: string) =>
    `SELECT ${names.map((name) => `${side}_${name} AS ${name}`).join(', ')} FROM ${pairs} WHERE ${side}_surplus IS NOT NULL`;
  if (met === removed) await insert(unionAll(['a', 'b'].map(rowsOf)));
  await session.run(`DROP TABLE ${pairs}`);
  return met === removed;
}

/** SQL for the net rows of some queries that give signed rows. */
function cancelled(reader: RowReader, queries: string[], { columns, byId, join }: NetOptions) {
  const groups = [...reader.values(columns), ...(byId ? ['id'] : [])].join(', ');
  const id = byId ? 'id' : reader.lineage ? 'min(id) FILTER (surplus < 0)' : 'CAST(NULL AS BIGINT)';
  return `SELECT ${reader.columns(columns).join(', ')}, ${id} AS id, CAST(sum(surplus) AS BIGINT) AS surplus
    FROM (SELECT own.* FROM (${unionAll(queries)}) AS own ${join ?? ''}) AS rows
    GROUP BY ${groups} HAVING sum(rows.surplus) <> 0`;
}

/** The files that must be read whole, and queries for the signed rows of the others. */
async function sorted(reader: RowReader, changes: FileChanges, where: string | undefined) {
  const { added, removed, changed } = sortChanges(changes);
  const reread = changed.filter((pair) => !differsByPosition(pair));
  return {
    whole: {
      added: [...added, ...reread.map(({ after }) => after)],
      removed: [...removed, ...reread.map(({ before }) => before)],
    },
    marked: await markedRows(reader, changed.filter(differsByPosition), where),
  };
}

/** Like `netRows`, and also gives the batches in which the files were compared. */
export async function netRowsByBatch(
  reader: RowReader,
  changes: FileChanges,
  options: Omit<NetOptions, 'join'>,
): Promise<NetRows> {
  const { session, planning } = reader;
  const { columns, where, mayReuse } = options;
  const { whole, marked } = await sorted(reader, changes, where);
  const batches = inBatches(whole, columns, mayReuse);
  const tagged = (rows: string, batch: number) =>
    `SELECT ${reader.columns(columns).join(', ')}, id, CAST(surplus AS BIGINT) AS surplus, ${batch} AS batch
     FROM (${rows})`;
  const none = signed(await reader.scan([]), 1);
  const batchRows = await share(session, 'batches', tagged(unionAll([...marked, none]), -1));
  const insertIn = (on: Session, batch: number) => (rows: string) =>
    on.run(`INSERT INTO ${batchRows} ${tagged(rows, batch)}`);
  const withRepeatedKeys: [number, Batch][] = [];
  const compare = async (on: Session, [index, batch]: [number, Batch]) => {
    const own = new RowReader(planning, on);
    const [sides, insert] = [await sidesOf(own, batch, where), insertIn(on, index)];
    if (batch.added.length === 0 || batch.removed.length === 0)
      await insert(unionAll([sides.after, sides.before]));
    else if (!(await insertDiffering(own, sides, options, insert)))
      withRepeatedKeys.push([index, batch]);
  };
  const numbered = [...batches.entries()];
  const small = numbered.filter(([, batch]) => sharesMemory(batch));
  for (const one of numbered) if (!sharesMemory(one[1])) await compare(session, one);
  await twoAtOnce(session, small, compare);
  // Grouping needs all the memory.
  for (const [index, batch] of withRepeatedKeys) {
    const { after, before } = await sidesOf(reader, batch, where);
    await insertIn(session, index)(cancelled(reader, [after, before], options));
  }
  // Statistics only choose the batches. Whatever they say, equal rows cancel out here.
  const net = await keep(session, 'net', cancelled(reader, [`FROM ${batchRows}`], options));
  return { net, batches, batchRows };
}

/**
 * A table of the values whose number of rows a change of files alters, with that `surplus`, which
 * is negative for rows that went. `id` is the row id of one that went, unless rows go by id.
 */
export async function netRows(
  reader: RowReader,
  changes: FileChanges,
  options: NetOptions,
): Promise<string> {
  const { session } = reader;
  if (!options.join) {
    const { net, batchRows } = await netRowsByBatch(reader, changes, options);
    await session.run(`DROP TABLE ${batchRows}`);
    return net;
  }
  const { whole, marked } = await sorted(reader, changes, options.where);
  const { after, before } = await sidesOf(reader, whole, options.where);
  return keep(session, 'net', cancelled(reader, [...marked, after, before], options));
}
