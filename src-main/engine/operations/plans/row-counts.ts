import { LakewrightError } from '../../../contract/errors';
import type { Flow } from '../../../contract/history';
import { partitionOf } from '../../conflicts/clashes';
import type { StagedChange } from '../../model/commit';
import type { FileChanges } from '../../model/data-file';
import { flowsOf, weightOf } from '../../model/file-sets';
import type { Schema } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import { alignColumns } from '../compare/aligned-columns';
import { countAddedByBoth, differingRows } from '../compare/differing-rows';
import { requireAllowed } from '../requirements';
import type { PlanningContext } from './derivation';

/** A restore writes only metadata, so planning one should not read much data. */
const MOST_BYTES_READ = 64 * 2 ** 20;
const MOST_FILES_READ = 256;

/** Rows restored and removed, less those that only move between files. Undefined if uncounted. */
export async function netRows(
  { context, base, task }: PlanningContext,
  { files, schema }: StagedChange,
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

/** Narrows `since` to the partitions that get rows back, unless a row can change partition. */
export function nearReturning(
  undo: FileChanges,
  since: FileChanges,
  staysInPartition: boolean,
): FileChanges {
  if (undo.added.length === 0) return { added: [], removed: [] };
  const fields = (file: FileChanges['added'][number]) =>
    JSON.stringify(file.partition().map(({ name }) => name));
  const layouts = new Set([...undo.added, ...since.added, ...since.removed].map(fields));
  if (!staysInPartition || layouts.size > 1) return since;
  const partitions = new Set(undo.added.map(partitionOf));
  const near = (files: FileChanges['added']) =>
    files.filter((file) => partitions.has(partitionOf(file)));
  return { added: near(since.added), removed: near(since.removed) };
}

/** The columns that identify a reloaded row: the table's key, or else its non-identity columns. */
export function identifyingColumns(base: Snapshot, parent: Snapshot, schema: Schema): Schema {
  const old = new Set(parent.schema.map(({ identity }) => identity));
  const shared = schema.filter(({ identity }) => old.has(identity));
  const key = shared.filter(({ identity }) => base.rowKey?.includes(identity));
  if (key.length === base.rowKey?.length && key.length > 0) return key;
  const numbered = base.refusals.append
    ? []
    : [...base.layout().writeConstraints.identities.keys()];
  const loaded = shared.filter((field) => !numbered.some((one) => one.identity === field.identity));
  return loaded.length > 0 ? loaded : shared;
}

/** Counts the rows that a revert would bring back, and that later commits have loaded again. */
export async function countReloaded(
  { context, base, task }: PlanningContext,
  undo: FileChanges,
  since: FileChanges,
  schema: Schema,
): Promise<number> {
  if (since.added.length === 0 || schema.length === 0) return 0;
  requireAllowed(base, 'read-rows');
  task.report({ label: 'Looking for rows that were loaded again', fraction: null });
  const columns = alignColumns(schema, schema);
  const count = (later: FileChanges) =>
    context.database.withSession(task, (session) =>
      countAddedByBoth(session, context.storage, undo, later, columns),
    );
  // Removed files may have been vacuumed, so they are read only if the added files have a match.
  const matches = await count({ added: since.added, removed: [] });
  return matches > 0 && since.removed.length > 0 ? count(since) : matches;
}
