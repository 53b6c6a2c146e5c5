import { partitionOf } from '../../conflicts/clashes';
import type { FileChanges } from '../../model/data-file';
import type { Schema } from '../../model/schema';
import type { Snapshot } from '../../model/table';
import { alignColumns } from '../compare/aligned-columns';
import { countAddedByBoth } from '../compare/differing-rows';
import { requireAllowed } from '../requirements';
import type { PlanningContext } from './proposal';

/** Finds the rows that a revert would bring back, and that later commits have loaded again. */

/** The changes in the partitions to which rows return. A key, unlike a whole row, can be back in another. */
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

/** The table's key, or else each column in which a second load must have the values of the first. */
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
  // Files that have left may have been vacuumed, so they are read only to explain a match.
  const matches = await count({ added: since.added, removed: [] });
  return matches > 0 && since.removed.length > 0 ? count(since) : matches;
}
