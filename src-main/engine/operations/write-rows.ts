import { LakewrightError } from '../../contract/errors';
import { mustMatch } from '../expression';
import type { CommitOptions, CommitOutcome, StagedChange } from '../model/change';
import type { EngineContext, Task } from '../model/context';
import type { DataFile } from '../model/data-file';
import { collectFiles } from '../model/file-sets';
import type { Table } from '../model/table';
import type { InputRow } from '../scan/input-rows';
import { writeDataFiles } from '../scan/write-files';
import { withKeptCodec } from '../scan/writing/kept-codec';
import { requireAllowed } from './requirements';
import { Selection } from './selection';

export interface RowWrite extends CommitOptions {
  /** Rows to append. */
  rows?: InputRow[];
  /** Deletes first, in the same commit. It must match whole partitions; `true` matches all. */
  deleteWhere?: string;
}

/** Column bounds can be blurred, so only partition values may condemn a whole file. */
async function wholeFiles(selection: Selection, task: Task): Promise<DataFile[]> {
  const { predicate } = selection;
  const files = await collectFiles(selection.files(task));
  const partial = files.find(
    (file) => !predicate || !mustMatch(predicate, (column) => file.partitionRange(column)),
  );
  if (!partial) return files;
  throw new LakewrightError(
    'unsupported',
    `The predicate may match only some rows of ${partial.location}.`,
    {
      path: partial.location,
      hint: 'Only whole partitions can be deleted. Use a predicate on partition columns alone.',
    },
  );
}

/** An append, a whole-file delete, or an overwrite made of both. */
export async function stageRows(
  context: EngineContext,
  table: Table,
  { rows = [], deleteWhere }: RowWrite,
  task: Task,
): Promise<StagedChange> {
  const base = await table.snapshot(undefined, task);
  if (rows.length > 0) requireAllowed(base, 'append');
  if (deleteWhere !== undefined) requireAllowed(base, 'delete');
  const remove =
    deleteWhere === undefined ? [] : await wholeFiles(new Selection(base, deleteWhere), task);
  if (rows.length + remove.length === 0) {
    throw new LakewrightError('nothing-to-change', 'There are no rows to add or to delete.', {
      hint: 'Nothing was written.',
    });
  }
  const add =
    rows.length > 0
      ? await writeDataFiles(
          context,
          base.schema,
          await withKeptCodec(context, base.layout(), base, task),
          rows,
          task,
        )
      : [];
  return table.stage(base, { kind: 'write', add, remove, predicate: deleteWhere }, task);
}

export async function writeRows(
  context: EngineContext,
  table: Table,
  write: RowWrite,
  task: Task,
): Promise<CommitOutcome> {
  return (await stageRows(context, table, write, task)).commit(task, { writer: write.writer });
}
