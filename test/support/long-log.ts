import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from './buckets';
import { checkpointFile, padded, parquetFile, stateAt } from './delta-log';
import { deltaTable, ID_AND_REGION } from './lake';

const CHECKPOINT_INTERVAL = 100;
const REAL_FILES = 3;

/**
 * A Delta table on disk with versions up to `commits + 3`, each of which adds a file of ten rows.
 * The last two hundreds have checkpoints. Only the first files exist, which is all that a first
 * page may read.
 */
export async function longLog(commits, path) {
  const table = await deltaTable({ schema: ID_AND_REGION }, { path });
  const stats = JSON.stringify({ numRecords: 10 });
  const actions = stateAt(table, 0);
  for (const version of range(commits + 3, 1)) {
    const name = `part-${version}.parquet`;
    const rows = `SELECT range AS id, 'eu' AS region FROM range(${version * 10}, ${version * 10 + 10})`;
    const { add } = version <= REAL_FILES ? await parquetFile(table, name, rows) : actions.at(-1);
    actions.push({ add: { ...add, path: name, stats } });
    table.commit(version, { commitInfo: { operation: 'WRITE' } }, actions.at(-1));
    if (version % CHECKPOINT_INTERVAL === 0 && version >= commits - CHECKPOINT_INTERVAL)
      await checkpointFile(table, `${padded(version)}.checkpoint.parquet`, actions);
  }
  writeFileSync(
    join(table.path, '_delta_log/_last_checkpoint'),
    JSON.stringify({ version: commits }),
  );
  return table;
}
