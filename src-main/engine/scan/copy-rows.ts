import type { Session } from '../duckdb/session';
import type { WrittenFile } from '../model/change';
import type { EngineContext } from '../model/context';
import type { DataFile } from '../model/data-file';
import type { Schema } from '../model/schema';
import type { WriteTarget } from '../model/writing';
import { scan } from './scan';
import { RowWriter, writeIn } from './writing/writer';

/** Writes the live rows of some files as files of another table, whose columns are the same. */
export async function copyRows(
  context: EngineContext,
  session: Session,
  source: { schema: Schema; files: DataFile[] },
  target: WriteTarget,
): Promise<WrittenFile[]> {
  const { sql } = await scan(session, context.storage, source.files, source.schema);
  return (await writeIn(new RowWriter(context, session, target), (writer) => writer.put(sql))).add;
}
