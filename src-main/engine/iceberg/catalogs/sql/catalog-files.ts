import { LakewrightError } from '../../../../contract/errors';
import type { EngineContext } from '../../../context';
import type { CatalogFileListing } from '../../../model/format';
import type { Child } from '../../../storage/storage';
import type { Task } from '../../../util/task';
import { sqliteUri } from '../uri';
import { SqlCatalog } from './sql-catalog';
import { SqliteDatabase } from './sqlite';
import { CatalogStore } from './store';

const DATABASE_NAME = /\.(db3?|sqlite3?)$/i;
/** These fill a lake's folders, and looking into each would make discovery crawl. */
const NEVER_A_DATABASE =
  /\.(parquet|avro|orc|json|crc|csv|gz|zst|bin|puffin)$|-(wal|shm|journal)$/i;
const MAX_ODD_NAMES = 50;

/** The tables of the SQLite catalogs among a folder's children, known by header and tables. */
export async function catalogFileTables(
  context: EngineContext,
  children: Child[],
  task: Task,
): Promise<CatalogFileListing> {
  const files = children.filter(
    ({ kind, name }) => kind === 'file' && !NEVER_A_DATABASE.test(name),
  );
  const likely = files.filter(({ name }) => DATABASE_NAME.test(name));
  const others = files.filter(({ name }) => !DATABASE_NAME.test(name)).slice(0, MAX_ODD_NAMES);
  const listing: CatalogFileListing = { tables: [], problems: [] };
  for (const { name, location } of [...likely, ...others]) {
    task.signal.throwIfAborted();
    const database = new SqliteDatabase(context.storage, location);
    let isDatabase = DATABASE_NAME.test(name);
    try {
      // Opening a pipe or a device, which have no size, could block for ever.
      if (!(await context.storage.stat(location))?.size) continue;
      isDatabase = await database.isSqlite();
      if (!isDatabase || !(await new CatalogStore(database).isCatalog())) continue;
      const catalog = new SqlCatalog(context, database, { reference: sqliteUri(location) });
      listing.tables = listing.tables.concat((await catalog.list(task)).tables);
    } catch (error) {
      if (!(error instanceof LakewrightError)) throw error;
      if (isDatabase) listing.problems.push(error.data);
    }
  }
  return listing;
}
