import { LakewrightError } from '../../../contract/errors';
import type { CellEdit } from '../../../contract/row-changes';
import { plural } from '../../../contract/text';
import type { EngineContext } from '../../context';
import { mayMatch, toDuckDb, type Expression } from '../../expression';
import { fileInZone } from '../../model/data-file';
import { collectFiles } from '../../model/file-sets';
import type { Schema } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import type { TimeZone } from '../../model/time-zone';
import { scan } from '../../scan/scan';
import type { Task } from '../../util/task';
import { requireAllowed } from '../requirements';
import { parseCellEdits } from './cells';

/** A test for the edit's row; undefined if its old values no longer fit. Plans check new values. */
function rowTest(schema: Schema, { row, set }: CellEdit): Expression | undefined {
  const cleared = Object.fromEntries(Object.keys(set).map((name) => [name, null]));
  try {
    return parseCellEdits(schema, [{ row, set: cleared }]).predicate;
  } catch (error) {
    if (error instanceof LakewrightError) return undefined;
    throw error;
  }
}

/** For each edit, why it does not name exactly one row of the snapshot, or null if it does. */
export async function outdatedEdits(
  { database, storage }: EngineContext,
  { snapshot, zone }: { snapshot: Snapshot; zone?: TimeZone },
  edits: CellEdit[],
  task: Task,
): Promise<(string | null)[]> {
  requireAllowed(snapshot, 'read-rows');
  const { schema } = snapshot;
  const tests = edits.map((edit) => rowTest(schema, edit));
  const files = await collectFiles(snapshot.files(task), (file) =>
    tests.some((test) => test && mayMatch(test, (column) => fileInZone(file, zone).range(column))),
  );
  const [counts = []] = await database.withSession(task, async (session) => {
    const { sql } = await scan(
      session,
      storage,
      files.map((file) => fileInZone(file, zone)),
      schema,
    );
    const each = tests.map(
      (test) => `count(CASE WHEN ${test ? toDuckDb(test, schema) : 'false'} THEN 1 END)`,
    );
    return session.rows(`SELECT ${each.join(', ')} FROM (${sql})`);
  });
  return counts.map(Number).map((rows, index) => {
    if (!tests[index]) return 'The columns have changed.';
    if (rows === 0) return 'The row has changed, or is gone.';
    return rows === 1 ? null : `${plural(rows, 'row')} have these values. Use an update.`;
  });
}
