import { mayRemoveRows } from '../../model/file-history';
import type { Lineage } from '../../model/writing';
import { comparedSql, stepChanges, type StepChanges } from './changes';
import { uncancelledSql } from '../compare/differing-rows';
import { followRows } from './followed-rows';
import { hasEqualityDeletes, type Reader, type RowSearch } from './reading';
import type { TracedFile } from './trace';

/** Follows rows by their row ids, for which files have no statistics. */

/** Only a step that removed rows can hold the old form of a row. */
const mayUpdate = ({ trace }: Reader, step: number) => mayRemoveRows(trace.step(step));

/** Like `stepChanges`, and with the other side of each change to a row that was found. */
export async function changesById(
  reader: Reader,
  candidates: TracedFile[],
  search: Omit<RowSearch, 'withValues'> & { lineage: Lineage },
  isWanted: (step: number) => boolean,
): Promise<StepChanges> {
  const { session, trace } = reader;
  const found = await stepChanges(reader, candidates, search, isWanted);
  const listed = await session.rows(`SELECT DISTINCT step FROM ${found.table}`);
  const steps = new Set(listed.map(([step]) => Number(step)));
  const updates = new Set([...steps].filter((step) => mayUpdate(reader, step)));
  if (updates.size === 0) return found;

  const known = new Set(candidates);
  const both = await stepChanges(
    reader,
    trace.files.filter(
      (file) =>
        known.has(file) ||
        hasEqualityDeletes(file) ||
        file.events.some(({ step }) => updates.has(step)),
    ),
    {
      ...search,
      keep: `(${search.keep ?? 'is_match'}) OR row_id IN (SELECT row_id FROM ${found.table})`,
    },
    (step) => steps.has(step),
  );
  // An overwrite gives a row a new id, and that alone is no change.
  const rows = `SELECT *, CASE WHEN count(row_id) OVER (PARTITION BY step, row_id) > 1 THEN row_id END AS pair FROM ${both.table}`;
  const table = session.freshName('changes');
  await session.run(
    `CREATE TEMP TABLE ${table} AS SELECT * EXCLUDE (pair) FROM (${uncancelledSql(rows, ['pair', ...comparedSql(trace)])})`,
  );
  return { ...both, table, lost: new Set([...found.lost, ...both.lost]) };
}

/** The changes to the one row in `page`. Before it had its id, it is known by its values. */
export async function lifeById(
  reader: Reader,
  page: string,
  lineage: Lineage,
): Promise<StepChanges> {
  const { session, trace } = reader;
  const search = { lineage, keep: `row_id IN (SELECT row_id FROM ${page})` };
  const life = await stepChanges(reader, trace.files, search, (step) => step >= trace.firstChange);
  const [[first = null, isBirth] = []] = await session.rows(
    `SELECT step, bool_and(is_after) FROM ${life.table} GROUP BY step ORDER BY step LIMIT 1`,
  );
  const birth = Number(first);
  if (!isBirth || !mayUpdate(reader, birth)) return life;
  const earlier = await followRows(
    reader,
    { rows: `FROM ${life.table} WHERE step = ${birth}`, columns: [...trace.head.schema.keys()] },
    (step) => step >= trace.firstChange && step <= birth,
  );
  if ((await session.count(`FROM ${earlier.table} WHERE step = ${birth} AND is_after`)) > 0)
    return life;
  await session.run(`DELETE FROM ${life.table} WHERE step = ${birth};
    INSERT INTO ${life.table} FROM ${earlier.table}`);
  return { ...life, lost: new Set([...life.lost, ...earlier.lost]) };
}
