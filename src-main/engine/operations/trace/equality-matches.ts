import { itemsOf } from '../../duckdb/values';
import { filesOf, longestOf, type EqualityFile } from '../../model/deletes';
import { keyOf } from '../../model/field-paths';
import type { Steps } from '../../model/file-history';
import { columnsKey, deletedKeys } from '../../scan/equality-deletes';
import { groupBy } from '../../util/collections';
import type { Reader, StoredRows } from './reading';
import type { FileEvent } from './trace';

/** Rows of a data file that equality deletes hide in some steps. */
export interface Match extends Steps {
  positions: number[];
}

/** Stands for `Infinity` in SQL. */
const NEVER = 2 ** 31 - 1;

/** The matches in the form that each event gives its file. `files` are numbers in `stored`. */
export async function equalityMatches(
  { session, storage }: Reader,
  stored: StoredRows,
  files: number[],
  isGone: (file: EqualityFile) => boolean,
): Promise<Map<FileEvent, Match[]>> {
  const matches = new Map<FileEvent, Match[]>();
  const storedKeys = stored.equalityColumns.map(keyOf);
  const all = files.flatMap((file) =>
    (stored.files[file]?.events ?? []).flatMap((event) =>
      event.equalities.map((deletes) => ({ file, event, deletes })),
    ),
  );
  for (const uses of groupBy(all, ({ deletes }) => columnsKey(deletes.columns))) {
    const longest = longestOf(uses.map(({ deletes }) => deletes));
    const columns = longest[0]?.columns ?? [];
    const lists = longest.map((deletes) =>
      filesOf(deletes).flatMap((file, rank) => (isGone(file) ? [] : [{ ...file, rank }])),
    );
    const keys = await deletedKeys(session, storage, columns, lists);
    const lives = await session.temporaryTable(
      'list INTEGER, place INTEGER, rank INTEGER, born INTEGER, died INTEGER',
      lists.flatMap((some, list) =>
        some.map(({ rank, from, until }, place) => [
          list,
          place,
          rank,
          from,
          Math.min(until, NEVER),
        ]),
      ),
    );
    const numbers = new Map(longest.map(({ shared }, list) => [shared, list]));
    const applies = await session.temporaryTable(
      'use INTEGER, file INTEGER, list INTEGER, length INTEGER, first INTEGER, until INTEGER',
      uses.map(({ file, event, deletes }, use) => [
        ...[use, file, numbers.get(deletes.shared) ?? null, deletes.length],
        ...[event.step, Math.min(event.until, NEVER)],
      ]),
    );
    const compared = columns.map((path) => `e${storedKeys.indexOf(keyOf(path))}`);
    const equalities = compared.map((name, index) => `${name} IS NOT DISTINCT FROM k${index}`);
    // Each side is kept first, or DuckDB may pair every data file with every delete file.
    const [rows, gone] = [session.freshName('keyed'), session.freshName('deleted')];
    await session.run(`CREATE TEMP TABLE ${rows} AS
        SELECT ${applies}.*, pos, ${[...new Set(compared)].join(', ')} FROM ${stored.table} JOIN ${applies} USING (file);
      CREATE TEMP TABLE ${gone} AS FROM (${keys}) JOIN ${lives} USING (list, place)`);
    // Of the deletes that hide a row until the same step, only the first matters.
    const { batches } = await session.stream(`
      SELECT use, born, died, list(CAST(pos AS DOUBLE)) FROM (
        SELECT use, pos, greatest(min(born), min(first)) AS born, least(died, until) AS died
        FROM ${rows} AS kept JOIN ${gone} AS gone ON kept.list = gone.list AND ${equalities.join(' AND ')}
        WHERE rank < length AND born < until AND died > first
        GROUP BY use, pos, least(died, until)
      ) GROUP BY ALL`);
    for await (const batch of batches) {
      for (const [use, from, until, positions] of batch) {
        const { event } = uses[Number(use)] as (typeof uses)[number];
        const own = matches.get(event) ?? [];
        own.push({
          from: Number(from),
          until: until === NEVER ? Infinity : Number(until),
          positions: itemsOf(positions).map(Number),
        });
        matches.set(event, own);
      }
    }
    await session.run(`DROP TABLE ${rows}; DROP TABLE ${gone}`);
  }
  return matches;
}
