import type { DuckDBType } from '@duckdb/node-api';
import { holdsDates, rebasesOf } from '../../scan/legacy-calendar';
import { groupBySchema, storedColumns } from '../../scan/parquet-schema';
import type { Task } from '../../util/task';
import type { CheckpointSource } from './checkpoint-source';

const PARSED = '"add".stats_parsed';

/** SQL for a checkpoint's `stats_parsed`, which Spark writes in the same calendar as rows. */
export async function parsedStatsSql(
  source: CheckpointSource,
  type: DuckDBType,
  task: Task,
): Promise<string> {
  if (!holdsDates(type)) return PARSED;
  return source.query(task, async (session) => {
    const paths = await source.paths();
    const rebases = await rebasesOf(session, paths);
    if (rebases.size === 0) return PARSED;
    const partsBySql = new Map<string, number[]>();
    for (const group of await groupBySchema(session, [...rebases.keys()])) {
      const add = (await storedColumns(session, group)).find(({ name }) => name === 'add');
      const stats = add?.children.find(({ name }) => name === 'stats_parsed');
      for (const path of group.paths) {
        const sql = (stats && rebases.get(path)?.column(stats, PARSED)) ?? PARSED;
        partsBySql.set(sql, [...(partsBySql.get(sql) ?? []), paths.indexOf(path)]);
      }
    }
    const cases = [...partsBySql].map(
      ([sql, parts]) => `WHEN file_index IN (${parts.join(', ')}) THEN ${sql}`,
    );
    return `CASE ${cases.join(' ')} ELSE ${PARSED} END`;
  });
}
