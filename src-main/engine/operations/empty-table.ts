import { LakewrightError } from '../../contract/errors';
import type { TableAddress } from '../../contract/tables';
import type { CommitOptions } from '../model/commit';
import type { TableDefinition } from '../model/creation';
import type { Format } from '../model/format';
import type { Table } from '../model/table';
import type { Task } from '../util/task';

const noFiles = () => Promise.resolve({ add: [], discard: () => Promise.resolve() });

/** Commits a draft with no files and opens the table. The caller checks that the place is free. */
export async function createEmptyTable(
  format: Format,
  address: TableAddress,
  definition: TableDefinition,
  task: Task,
  options?: CommitOptions,
): Promise<Table> {
  const draft = format.draft(address, { ...definition, adopts: false });
  const result = await draft.commit(noFiles, task, options);
  if (result.outcome === 'conflicted')
    throw new LakewrightError('unsafe-operation', result.message, { hint: 'Choose a new folder.' });
  if (result.outcome === 'unknown')
    throw new LakewrightError('storage-failed', result.message, { hint: result.hint });
  const table = await format.open(address, task);
  if (table) return table;
  throw new LakewrightError('storage-failed', `The new table ${address.table} is gone.`, {
    hint: 'Find out what deleted it, then try again.',
  });
}
