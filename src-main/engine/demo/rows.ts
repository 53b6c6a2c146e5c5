import type { EngineContext } from '../context';
import { quoteName, sqlNames, sqlType } from '../duckdb/sql';
import type { CommitOptions, StagedChange } from '../model/commit';
import { isPrimitive } from '../model/schema';
import type { Table } from '../model/table';
import { matching } from '../operations/selection';
import { stageFiles } from '../operations/writing/job';
import type { Task } from '../util/task';
import type { RowWriter } from '../writer/writer';

export type DemoRow = Record<string, unknown>;

/** What one of the demo's jobs commits. */
export interface RowWrite extends CommitOptions {
  /** Each as JSON, by the table's column names. */
  rows?: DemoRow[];
  /** Names whole partitions, which go in the same commit. */
  deleteWhere?: string;
  branch?: string;
}

async function addRows(writer: RowWriter, rows: DemoRow[]): Promise<void> {
  const { schema } = writer.target;
  const names = sqlNames(schema).map(quoteName);
  const columns = schema.map(
    ({ type }, index) =>
      `(json ${isPrimitive(type) ? '->>' : '->'} ${index})::${sqlType(type)} AS ${names[index] ?? ''}`,
  );
  const texts = await writer.session.temporaryTable(
    'json VARCHAR',
    rows.map((row) => [JSON.stringify(schema.map(({ name }) => row[name]))]),
  );
  await writer.add({ sql: `SELECT ${columns.join(', ')} FROM ${texts}` });
}

/** Writes the files as every change to rows does. */
export async function stageRows(
  context: EngineContext,
  table: Table,
  { rows = [], deleteWhere, branch }: RowWrite,
  task: Task,
): Promise<StagedChange> {
  const planning = { context, table, base: await table.snapshot(branch, task), task };
  const remove = deleteWhere === undefined ? [] : (await matching(planning, deleteWhere)).whole;
  return stageFiles(planning, {
    change: { remove, predicate: deleteWhere },
    write: (writer) => addRows(writer, rows),
    isSmall: true,
  });
}
