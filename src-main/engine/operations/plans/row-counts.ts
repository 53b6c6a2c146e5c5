import { LakewrightError } from '../../../contract/errors';
import type { Flow } from '../../../contract/history';
import type { StagedChange } from '../../model/commit';
import { flowsOf, weightOf } from '../../model/file-sets';
import { alignColumns } from '../compare/aligned-columns';
import { differingRows } from '../compare/differing-rows';
import type { PlanningContext } from './derivation';

/** A restore writes only metadata, so planning one should not read much data. */
const MOST_BYTES_READ = 64 * 2 ** 20;
const MOST_FILES_READ = 256;

/** Rows restored and removed, less those that only move between files. Undefined if uncounted. */
export async function netRows(
  { context, base, task }: Pick<PlanningContext, 'context' | 'base' | 'task'>,
  { files, schema }: Pick<StagedChange, 'files' | 'schema'>,
): Promise<Flow | undefined> {
  const { rows, bytes } = flowsOf(files.added.map(weightOf), files.removed.map(weightOf));
  const isCounted = rows.added !== null && rows.removed !== null;
  if (isCounted && (rows.added === 0 || rows.removed === 0)) return rows;
  const isCostly =
    files.added.length + files.removed.length > MOST_FILES_READ ||
    (bytes.added ?? 0) + (bytes.removed ?? 0) > MOST_BYTES_READ;
  if (isCostly || base.refusals['read-rows']) return undefined;
  try {
    return await context.database.withSession(task, async (session) => {
      const columns = alignColumns(base.schema, schema);
      const { table } = await differingRows(session, context.storage, files, columns);
      const [[added, removed] = []] = await session.rows(
        `SELECT count(*) FILTER (is_after), count(*) FILTER (NOT is_after) FROM ${table}`,
      );
      return { added: Number(added), removed: Number(removed) };
    });
  } catch (error) {
    // Files that cannot be read may be the very reason for going back.
    if (error instanceof LakewrightError && error.code !== 'cancelled') return undefined;
    throw error;
  }
}
