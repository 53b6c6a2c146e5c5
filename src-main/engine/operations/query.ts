import { hasCode, LakewrightError } from '../../contract/errors';
import { unreadNotice, type Cell, type Unread } from '../../contract/rows';
import type { Column } from '../../contract/tables';
import type { EngineContext } from '../context';
import { sqlNames } from '../duckdb/sql';
import { toColumn, unreadIn } from '../model/columns';
import { fileInZone } from '../model/data-file';
import { collectFiles } from '../model/file-sets';
import { namedField, readableFields, type Field } from '../model/schema';
import type { Snapshot } from '../model/snapshot';
import type { Table } from '../model/table';
import type { TimeZone } from '../model/time-zone';
import { resultEncoder } from '../scan/cells';
import { runUserQuery } from '../scan/console';
import { resultType } from '../scan/result-types';
import { scan } from '../scan/scan';
import { PastLimit } from '../util/limits';
import type { Task } from '../util/task';
import { requireAllowed } from './requirements';

export interface QueryRows extends Unread {
  version: string | null;
  columns: Column[];
  /** Leaving the loop early stops the query. */
  batches: AsyncIterable<Cell[][]>;
}

/** Where no file is the cause, running out of memory is a failure of the query like any other. */
function blameQuery(error: unknown): never {
  if (!(error instanceof PastLimit) || error.limit !== 'memoryShare' || error.data.path)
    throw error;
  throw new LakewrightError('query-failed', 'The query ran out of memory.', {
    cause: error,
    hint: 'Filter its rows, or do without what cannot spill to disk, such as list(), string_agg() and median().',
  });
}

/** The query's own database starts, and checks the SQL, while the table is still being opened. */
export function runQuery<T>(
  { database, storage }: EngineContext,
  opening: Promise<{ table: Table; snapshot: Snapshot; zone?: TimeZone }>,
  sql: string,
  consume: (result: QueryRows) => Promise<T>,
  task: Task,
): Promise<T> {
  const opened = opening.then(({ snapshot }) => {
    requireAllowed(snapshot, 'read-rows');
    return snapshot;
  });
  opened.catch(() => undefined);
  const result = database.withIsolatedSession(task, async (session) => {
    const named: Field[] = [];
    const prepareScan = async (version?: string) => {
      const { table, zone } = await opening;
      const snapshot = await (version === undefined ? opened : table.snapshot(version, task));
      requireAllowed(snapshot, 'read-rows');
      const files = await collectFiles(snapshot.files(task));
      const schema = readableFields(snapshot.schema);
      named.push(...snapshot.schema);
      const scanned = await scan(
        session,
        storage,
        files.map((file) => fileInZone(file, zone)),
        schema,
      );
      return { ...scanned, schema };
    };
    const { names, types, batches } = await runUserQuery(session, prepareScan, sql).catch(
      (error: unknown) => {
        const hint = unreadNotice(unreadIn(named));
        const isUnbound = hasCode(error, 'query-failed') && error.message.includes('Binder Error');
        throw hint && isUnbound ? new LakewrightError(error.code, error.message, { hint }) : error;
      },
    );
    // A row as JSON would keep only one of two columns with the same name.
    const keys =
      new Set(names).size < names.length ? sqlNames(names.map((name) => ({ name }))) : names;
    const schema = types.map((type, index) => namedField(keys[index] ?? '', resultType(type)));
    const encode = resultEncoder(schema);
    async function* cells(): AsyncGenerator<Cell[][]> {
      for await (const rows of batches) yield rows.map(encode);
    }
    const { version } = await opened;
    return consume({
      version,
      columns: schema.map(toColumn),
      batches: cells(),
      ...unreadIn(named),
    });
  });
  // A fault of the table's is reported before one of the query's.
  return result.catch(blameQuery).finally(() => opened);
}
