import { createHash } from 'node:crypto';
import type { RowChangeKind, RowDiffPage } from '../../../contract/diff';
import type { EngineContext } from '../../context';
import type { Session } from '../../duckdb/session';
import { SharedResults } from '../../duckdb/shared-results';
import { toColumn } from '../../model/columns';
import { fileInZone, fileKey } from '../../model/data-file';
import type { Page } from '../../model/snapshot';
import { TimeZone } from '../../model/time-zone';
import { encodeRows } from '../../scan/arrow';
import { scanEncoder } from '../../scan/cells';
import type { Task } from '../../util/task';
import { requireAllowed, requireColumn } from '../requirements';
import { alignColumns, type AlignedColumn } from './aligned-columns';
import { differingRows } from './differing-rows';
import type { VersionComparison } from './versions';

export interface RowDiffRequest extends Page {
  key?: string[];
  kind?: RowChangeKind;
  timeZone?: string;
}

/** Finds the rows that differ between two versions, reading only the files that do. */
export class RowDiffs {
  /** Paging through a diff should not compute it again. */
  readonly #results: SharedResults<{ rewritten: number; changedCells: number[] }>;

  constructor(private readonly context: EngineContext) {
    this.#results = new SharedResults(context.database);
  }

  async page(
    comparison: VersionComparison,
    request: RowDiffRequest,
    task: Task,
  ): Promise<RowDiffPage> {
    const { from, to } = comparison;
    const zone = TimeZone.parse(request.timeZone);
    const files = {
      added: comparison.files.added.map((file) => fileInZone(file, zone)),
      removed: comparison.files.removed.map((file) => fileInZone(file, zone)),
    };
    for (const side of from ? [from, to] : [to]) requireAllowed(side, 'read-rows');
    const columns = alignColumns(from?.schema ?? to.schema, to.schema);
    const key = (request.key ?? []).map((name) =>
      to.schema.indexOf(requireColumn(to.schema, name)),
    );
    const identity = createHash('sha256').update(
      JSON.stringify([from?.token, to.token, key, zone?.name]),
    );
    for (const file of [...files.added, ...files.removed]) identity.update(fileKey(file));
    return this.#results.use(
      identity.digest('hex'),
      task,
      async (session, table) => {
        const found = await differingRows(session, this.context.storage, files, columns);
        const all = columns.map((_, index) => index);
        await session.run(`CREATE TABLE ${table} AS ${pairedSql(found.table, all, key)}`);
        const changedCells =
          key.length > 0 ? await countChanges(session, table, columns) : all.map(() => 0);
        return { rewritten: found.rewritten, changedCells };
      },
      async (session, table, { rewritten, changedCells }) => ({
        keyColumns: key,
        changedCells,
        counts: { ...(await countKinds(session, table)), rewritten },
        filesRead: new Set([...files.added, ...files.removed].map(({ location }) => location)).size,
        droppedColumns: columns.flatMap(({ dropped }) => dropped),
        ...(await readPage(session, table, columns, request)),
      }),
    );
  }
}

/** Pairs old and new rows by key, but only where the key is unique on both sides. */
function pairedSql(differing: string, all: number[], key: number[]): string {
  const keys = key.map((index) => `c${index}`);
  const isUnique = key.length > 0 ? `count(*) OVER (PARTITION BY ${keys.join(', ')}) = 1` : 'false';
  // A null marker equals nothing, which leaves its row unpaired.
  const side = (condition: string) =>
    `(SELECT *, CASE WHEN ${isUnique} THEN 1 END AS marker FROM ${differing} WHERE ${condition})`;
  const matches = [
    'b.marker = a.marker',
    ...keys.map((name) => `b.${name} IS NOT DISTINCT FROM a.${name}`),
  ];
  const order = [
    'kind',
    ...keys.map((name) => `coalesce(a.${name}, b.${name})`),
    'a.file, a.pos, b.file, b.pos',
  ];
  return `
    SELECT CASE WHEN b.pos IS NULL THEN 'added' WHEN a.pos IS NULL THEN 'removed' ELSE 'changed' END AS kind,
      ${[...all.map((index) => `b.c${index} AS b${index}`), ...all.map((index) => `a.c${index} AS a${index}`)].join(', ')}
    FROM ${side('NOT is_after')} AS b FULL JOIN ${side('is_after')} AS a
      ON ${matches.join(' AND ')}
    ORDER BY ${order.join(', ')}`;
}

async function countKinds(session: Session, table: string): Promise<Record<RowChangeKind, number>> {
  const counts = { added: 0, removed: 0, changed: 0 };
  for (const [kind, count] of await session.rows(
    `SELECT kind, count(*) FROM ${table} GROUP BY kind`,
  )) {
    counts[kind as RowChangeKind] = Number(count);
  }
  return counts;
}

async function countChanges(
  session: Session,
  table: string,
  columns: AlignedColumn[],
): Promise<number[]> {
  // As text too, since SQL holds 0.0 and -0.0 equal.
  const counts = columns.map(({ compared }, index) =>
    compared
      ? `count(CASE WHEN b${index} IS DISTINCT FROM a${index} OR b${index}::VARCHAR <> a${index}::VARCHAR THEN 1 END)`
      : '0',
  );
  const [row = []] = await session.rows(
    `SELECT ${counts.join(', ')} FROM ${table} WHERE kind = 'changed'`,
  );
  return row.map(Number);
}

async function readPage(
  session: Session,
  table: string,
  columns: AlignedColumn[],
  { kind, offset, limit }: RowDiffRequest,
): Promise<Pick<RowDiffPage, 'kinds' | 'changedColumns' | 'before' | 'after'>> {
  const rows = await session.rows(
    `FROM ${table} WHERE kind = coalesce($1, kind) ORDER BY rowid LIMIT ${limit} OFFSET ${offset}`,
    [kind ?? null],
  );
  const schema = columns.map(({ shown }) => shown);
  const encode = scanEncoder(schema);
  const kinds = rows.map(([rowKind]) => rowKind as RowChangeKind);
  const before = rows.map((row) => encode(row.slice(1)));
  const after = rows.map((row) => encode(row.slice(1 + columns.length)));
  const changedColumns = kinds.map((rowKind, row) =>
    columns.flatMap(({ compared }, index) =>
      rowKind === 'changed' && compared && before[row]?.[index] !== after[row]?.[index]
        ? [index]
        : [],
    ),
  );
  const shown = schema.map(toColumn);
  return {
    kinds,
    changedColumns,
    before: encodeRows(shown, before),
    after: encodeRows(shown, after),
  };
}
