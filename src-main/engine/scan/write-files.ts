import { LakewrightError } from '../../contract/errors';
import { quoteName, sqlNames, sqlType } from '../duckdb/sql';
import type { FileLayout, WrittenFile } from '../model/change';
import type { EngineContext, Task } from '../model/context';
import type { Schema } from '../model/schema';
import { checkedRow, requireKnownColumns, type InputRow } from './input-rows';
import { asStored } from './writing/parquet-files';
import { RowWriter, writeIn } from './writing/writer';

/** Writes a few rows that are in memory, one data file for each partition among them. */
export async function writeDataFiles(
  context: EngineContext,
  schema: Schema,
  layout: FileLayout,
  rows: InputRow[],
  task: Task,
): Promise<WrittenFile[]> {
  if (layout.duties.identities.size > 0) {
    throw new LakewrightError('unsupported', 'These rows cannot go into identity columns.', {
      hint: 'Import them from a file.',
    });
  }
  layout.fields.forEach(asStored);
  const values = rows.map((row) => {
    requireKnownColumns(schema, row);
    return checkedRow(schema, row, sqlNames);
  });
  const names = sqlNames(schema).map(quoteName);
  const columns = schema.map((field, index) => `${names[index] ?? ''} ${sqlType(field.type)}`);
  const omitted = schema.filter(({ name }) => !rows.some((row) => Object.hasOwn(row, name)));
  return context.database.withSession(task, async (session) => {
    const sql = `FROM ${await session.temporaryTable(columns.join(', '), values)}`;
    const writer = new RowWriter(context, session, { schema, layout });
    return (await writeIn(writer, () => writer.add({ sql, omitted }))).add;
  });
}
