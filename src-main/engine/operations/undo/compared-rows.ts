import { access } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import type { RowIdentity } from '../../../contract/row-undo';
import type { Database } from '../../duckdb/database';
import type { Session } from '../../duckdb/session';
import { literalSql, unionAll } from '../../duckdb/sql';
import { fileKey, type DataFile } from '../../model/data-file';
import { pathByIds } from '../../model/field-paths';
import { isPrimitive, type Field, type Schema } from '../../model/schema';
import { discard } from '../../storage/scratch';
import { withBoundedSession } from '../../writer/writer';
import type { PlanningContext } from '../plans/derivation';
import { digestOf } from '../plans/plan-document';
import type { Batch } from './file-batches';
import { withNewerFields } from './nested-values';
import { twinIn } from './old-schema';
import { allEqual, RowReader, type RowKey } from './row-reader';

/**
 * A revert or a partial restore first works out one table, with a row for each row that it concerns:
 *
 * - `has_b`, `has_a`, `has_n`: whether the row is there before the change, after it, and now.
 * - `b0`…, `a0`…, `n0`…: its cells at those times. A restore undoes all up to now, so `a` is `n`.
 * - `file`, `pos`, `now_id`: where it is now, and its row id there.
 * - `old_id`, `is_id_taken`: its row id before, and whether a live row has that id.
 * - `label`: names it without its values.
 */
export interface Comparison {
  identity: RowIdentity;
  /** Undefined for whole rows. */
  key: RowKey | undefined;
  /** The present files that were looked in, which `file` indexes. */
  files: DataFile[];
  /** Bounds the present rows that were looked at. */
  predicate: string | undefined;
  /** The columns in which a row that was loaded again is compared with the old one. */
  identifying: Field[];
  /** The step's own files, where some of them may serve again. */
  batches?: Batch[];
}

/** The relations that hold a row at each time. A column that one lacks is given as SQL. */
type Sides = Partial<Record<'b' | 'a' | 'n', string>>;

export interface ComparedPart extends Sides {
  from: string;
  /** SQL for each value before, in place of `b`'s own. */
  before?: (field: Field) => string;
  /** SQL for the row id before, in place of `b`'s own. */
  oldId?: string;
  /** Numbers the rows that are not there now, where they need a label. */
  ordinal?: string;
}

export interface Compared extends Comparison {
  parts: ComparedPart[];
  /** The files that may hold a live row with the id of a row that returns. */
  newerFiles: DataFile[];
  /** The schema of the version that is undone or restored. Fields added since keep their values. */
  oldSchema: Schema;
  /** The table of the net rows of each of the `batches`. */
  batchRows?: string;
}

/** Gives the old values of nested columns the present values of the fields that were added since. */
function keepingNewerFields(reader: RowReader, rows: string, { oldSchema }: Compared): string {
  const [before, after] = [[] as string[], [] as string[]];
  for (const field of reader.schema) {
    const old = twinIn(oldSchema, field)?.type;
    if (!old || isPrimitive(field.type)) continue;
    const [b = '', a = '', n = ''] = ['b', 'a', 'n'].map((side) => reader.column(field, side));
    const isAlike = allEqual(
      reader.likeness([field], oldSchema, 'b'),
      reader.likeness([field], oldSchema, 'n'),
    );
    before.push(
      `CASE WHEN has_b AND has_n AND ${isAlike} THEN ${n} ELSE ${withNewerFields(b, n, field.type, old)} END AS ${b}`,
    );
    // Where the old value has no place for a newer field's, the cell is left in conflict.
    after.push(`${withNewerFields(a, b, field.type, old)} AS ${a}`);
  }
  if (before.length === 0) return rows;
  return `SELECT * REPLACE (${after.join(', ')}) FROM (SELECT * REPLACE (${before.join(', ')}) FROM (${rows}))`;
}

/** Each side's relation has `found`, which is null only where an outer join found no row. */
function partSql(reader: RowReader, part: ComparedPart): string {
  const cells = (['b', 'a', 'n'] as const).flatMap((side) => {
    const relation = part[side];
    const value = (field: Field) =>
      (side === 'b' ? part.before?.(field) : undefined) ??
      (relation ? reader.column(field, `${relation}.c`) : literalSql(field.type, null));
    return [
      `${relation ? `${relation}.found IS NOT NULL` : 'false'} AS has_${side}`,
      ...reader.schema.map((field) => `${value(field)} AS ${reader.column(field, side)}`),
    ];
  });
  const of = (relation: string | undefined, name: string) =>
    relation ? `${relation}.${name}` : 'NULL';
  const places = Object.entries({
    file: of(part.n, 'file'),
    pos: part.ordinal ?? of(part.n, 'pos'),
    now_id: of(part.n, 'id'),
    old_id: part.oldId ?? of(part.b, 'id'),
  }).map(([name, value]) => `CAST(${value} AS BIGINT) AS ${name}`);
  return `SELECT ${[...cells, ...places].join(', ')} FROM ${part.from}`;
}

async function store(reader: RowReader, path: string, compared: Compared): Promise<void> {
  const { session, planning, lineage } = reader;
  const rows = unionAll(compared.parts.map((part) => partSql(reader, part)));
  const locations = await session.temporaryTable(
    'file BIGINT, location VARCHAR',
    compared.files.map(({ location }, index) => [BigInt(index), location]),
  );
  const elsewhere = literalSql({ kind: 'string' }, planning.base.token);
  await session.run(`ATTACH ${quotedPath(path)} AS result (STORAGE_VERSION 'latest');
    CREATE TABLE result.compared AS
    SELECT * EXCLUDE (location), false AS is_id_taken,
      left(md5(coalesce(location, ${elsewhere}) || ':' || pos), 12) AS label
    FROM (${keepingNewerFields(reader, rows, compared)}) LEFT JOIN ${locations} USING (file)`);
  const returns = 'has_b AND NOT has_a AND NOT has_n';
  if (lineage && (await session.count(`FROM result.compared WHERE ${returns}`)) > 0) {
    await session.run(`UPDATE result.compared SET is_id_taken = true
      WHERE ${returns} AND old_id IN (SELECT id FROM (${await reader.scan(compared.newerFiles)}))`);
  }
  const reusable = (compared.batches ?? []).flatMap(({ isReusable }, at) => (isReusable ? at : []));
  if (compared.batchRows && reusable.length > 0) {
    await session.run(`CREATE TABLE result.batch_rows AS
      FROM ${compared.batchRows} WHERE batch IN (${reusable.join(', ')})`);
  }
  await session.run('DETACH result');
}

const quotedPath = (path: string) => `'${path.replaceAll("'", "''")}'`;

interface Stored extends Comparison {
  path: string;
}

const MOST_KEPT = 4;
const kept = new WeakMap<Database, LRUCache<string, Stored>>();

function keptIn(database: Database): LRUCache<string, Stored> {
  const cache =
    kept.get(database) ??
    new LRUCache<string, Stored>({ max: MOST_KEPT, dispose: ({ path }) => void discard(path) });
  kept.set(database, cache);
  return cache;
}

/**
 * The comparison is the costly part, and no choice alters it. Data files never change, so it is kept
 * in a scratch file for paging through conflicts, for planning again and for applying.
 */
export class ComparedRows {
  readonly #name: string;

  /** The base, `question` and `inputs` together must decide the result. */
  constructor(
    readonly planning: PlanningContext,
    question: unknown,
    inputs: DataFile[],
    private readonly compare: (reader: RowReader) => Promise<Compared>,
  ) {
    const { table, base, statedZone } = planning;
    const subject = JSON.stringify([table.location, base.token, statedZone, question]);
    this.#name = digestOf([subject, ...inputs.map(fileKey).sort()]);
  }

  /** Makes the tables readable in a session, and gives their names there. */
  async openIn(
    session: Session,
  ): Promise<{ rows: string; batchRows: string; comparison: Comparison }> {
    const { path, key, identifying, ...rest } = await this.#stored(session);
    // What was kept may have been worked out on another copy of the same snapshot.
    const { schema } = this.planning.base;
    const own = (fields: Field[]) =>
      fields.flatMap((one) => pathByIds(schema, [one.identity]) ?? []);
    const comparison = {
      ...rest,
      key: Array.isArray(key) ? own(key) : key,
      identifying: own(identifying),
    };
    const name = session.freshName('compared');
    await session.run(`ATTACH ${quotedPath(path)} AS ${name} (READ_ONLY)`);
    return { rows: `${name}.compared`, batchRows: `${name}.batch_rows`, comparison };
  }

  read<T>(work: (reader: RowReader, rows: string, found: Comparison) => Promise<T>): Promise<T> {
    const { context, task } = this.planning;
    return withBoundedSession(context, task, async (session) => {
      const { rows, comparison } = await this.openIn(session);
      return work(new RowReader(this.planning, session), rows, comparison);
    });
  }

  async #stored(session: Session): Promise<Stored> {
    const { database } = this.planning.context;
    const known = keptIn(database).get(this.#name);
    const isThere = (path: string) =>
      access(path).then(
        () => true,
        () => false,
      );
    if (known && (await isThere(known.path))) return known;
    session.task.report({ label: 'Comparing rows', fraction: null });
    const reader = new RowReader(this.planning, session);
    const compared = await this.compare(reader);
    const { identity, key, files, predicate, identifying, batches } = compared;
    const stored = {
      identity,
      key,
      files,
      predicate,
      identifying,
      batches,
      path: await database.scratchPath(),
    };
    await store(reader, stored.path, compared);
    keptIn(database).set(this.#name, stored);
    return stored;
  }
}
