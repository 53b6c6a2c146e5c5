import type { EngineContext } from '../context';
import type { DataFile } from '../model/data-file';
import { isNamed } from '../model/field-paths';
import { childrenOf, type FieldPath } from '../model/schema';
import { mapBounded } from '../util/concurrency';
import type { Task } from '../util/task';
import { groupBySchema, storedColumns, type StoredColumn } from './parquet-schema';
import { parquetPaths } from './presence';
import { findStored } from './projection';
import { footerRanges } from './row-groups';

/** Whether a file with these columns has the field. */
export function isStored(path: FieldPath, columns: StoredColumn[]): boolean {
  let siblings = columns;
  return path.every((field, depth) => {
    const parent = path[depth - 1];
    const place = parent && childrenOf(parent.type).indexOf(field);
    const found = isNamed(path.slice(0, depth + 1))
      ? findStored(field, siblings)
      : siblings[place ?? 0];
    siblings = found?.children ?? [];
    return found !== undefined;
  });
}

/** Reads each file's footer, and counts the files whose columns pass the test. */
export async function countStored(
  { database, storage }: Pick<EngineContext, 'database' | 'storage'>,
  files: DataFile[],
  test: (columns: StoredColumn[]) => boolean,
  task: Task,
): Promise<number> {
  if (files.length === 0) return 0;
  return database.withSession(task, async (session) => {
    const copies = await mapBounded(files, async (file) =>
      parquetPaths(session, storage, [file], await footerRanges(storage, file)),
    );
    const paths = copies.flat();
    const passing = new Set<string>();
    for (const group of await groupBySchema(session, paths)) {
      if (!test(await storedColumns(session, group))) continue;
      for (const member of group.paths) passing.add(member);
    }
    return paths.filter((path) => passing.has(path)).length;
  });
}
