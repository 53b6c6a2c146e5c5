import type { EngineContext } from '../context';
import type { Session } from '../duckdb/session';
import { quoteName, sqlNames } from '../duckdb/sql';
import type { WrittenFile } from '../model/change';
import { spellingKey, type DataFile } from '../model/data-file';
import type { Schema } from '../model/schema';
import type { WriteTarget } from '../model/writing';
import { scan } from '../scan/scan';
import { groupBy } from '../util/collections';
import { rebuildSql } from './nested-sql';
import { RowWriter, writeIn } from './writer';

/** Writes the live rows of some files as files of another table, whose columns are the same. */
export async function copyRows(
  context: EngineContext,
  session: Session,
  source: { schema: Schema; files: DataFile[] },
  target: WriteTarget,
): Promise<WrittenFile[]> {
  // By position, since the target may have renamed columns whose names clash.
  const names = sqlNames(target.schema);
  const copy = async (writer: RowWriter) => {
    for (const files of groupBy(source.files, spellingKey)) {
      const { sql: rows, columns } = await scan(session, context.storage, files, source.schema);
      const named = source.schema.map((field, index) => {
        const value = rebuildSql(columns[index] ?? '', field, target.schema[index] ?? field);
        return `${value} AS ${quoteName(names[index] ?? '')}`;
      });
      await writer.put(`SELECT ${named.join(', ')} FROM (${rows})`, { origin: files[0] });
    }
  };
  return (await writeIn(new RowWriter(context, session, target), copy)).add;
}
