import { columnSql, FILE_COLUMN, ROW_COLUMN } from '../../duckdb/sql';
import { fileKey, type FileChanges } from '../../model/data-file';
import type { MatchedRows } from '../writing/matched-rows';
import type { Batch } from './file-batches';
import type { Step } from './reverted-step';
import type { RowReader } from './row-reader';

/**
 * Where no later commit touched the files that a step wrote, undoing it often leaves exactly the
 * rows of the files that it replaced. Copying those is much quicker than writing the rows again.
 */

/** Old files may be so many times as numerous, so that a revert does not undo a compaction. */
const MOST_GROWTH = 2;

/** Picks the runs of files that are worth checking. */
export function reusableRuns({ since }: Step): (run: FileChanges) => boolean {
  const touched = new Set(since.removed.map(fileKey));
  return ({ added, removed }) =>
    removed.length > 0 &&
    removed.length <= MOST_GROWTH * added.length &&
    removed.every(({ deletes }) => deletes.length === 0) &&
    !added.some((file) => touched.has(fileKey(file)));
}

/**
 * The batches whose removed files hold exactly the rows that the edits leave of their added files.
 * That is so where the edits and the batch's own net rows cancel out, whatever rule chose the edits.
 */
export async function restoredBatches(
  reader: RowReader,
  tables: { rows: string; batchRows: string },
  batches: Batch[],
  { touches, positions, updated }: MatchedRows,
): Promise<Batch[]> {
  const { session, schema } = reader;
  const indexes = new Map(touches.map(({ file, index }) => [fileKey(file), index]));
  const candidates = [...batches.entries()].filter(
    ([, { added, isReusable }]) => isReusable && added.every((file) => indexes.has(fileKey(file))),
  );
  if (candidates.length === 0 || !updated) return [];
  const members = await session.temporaryTable(
    `batch INTEGER, ${FILE_COLUMN} INTEGER`,
    candidates.flatMap(([batch, { added }]) =>
      added.map((file) => [batch, indexes.get(fileKey(file)) ?? null]),
    ),
  );
  const fresh = schema.map((field) => `updated.${columnSql(schema, [field])}`);
  const differing = await session.rows(
    `SELECT DISTINCT batch FROM (
       SELECT batch FROM (
         SELECT batch, ${reader.columns(schema).join(', ')}, surplus FROM ${tables.batchRows}
         UNION ALL SELECT batch, ${reader.columns(schema, 'n').join(', ')}, -1
           FROM ${positions} JOIN ${members} USING (${FILE_COLUMN})
           JOIN ${tables.rows} ON has_n AND file = ${FILE_COLUMN} AND pos = ${ROW_COLUMN}
         UNION ALL SELECT members.batch, ${fresh.join(', ')}, 1
           FROM (${updated}) AS updated JOIN ${members} AS members USING (${FILE_COLUMN})
       ) GROUP BY batch, ${reader.values(schema).join(', ')} HAVING sum(surplus) <> 0)`,
  );
  const failed = new Set(differing.map(([batch]) => Number(batch)));
  return candidates.filter(([index]) => !failed.has(index)).map(([, batch]) => batch);
}
