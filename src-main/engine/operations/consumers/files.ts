import { LakewrightError } from '../../../contract/errors';
import { parentOf, relativeTo } from '../../storage/locations';
import type { Child, Storage } from '../../storage/storage';
import { walk } from '../../storage/walk';
import type { Task } from '../../util/task';
import { isCompiledModel, modelRelations, withoutTemplates } from './dbt';

export interface SqlFile {
  location: string;
  /** Under the folder. */
  path: string;
  /** Whether dbt makes a table or a view of it. */
  isModel: boolean;
  /** That table's schema and name, where dbt's manifest gives them. */
  relation?: string[];
}

const NOT_THE_USERS = /\/(node_modules|dbt_packages|dbt_modules|_delta_log)$/;

/** `walk` does not enter a folder such as `_staging`, which engines ignore and people do not. */
async function filesUnder(storage: Storage, folder: string, task: Task): Promise<Child[]> {
  const found = await walk(
    storage,
    folder,
    task,
    (each) => each !== folder && NOT_THE_USERS.test(each),
  );
  const files = found.filter(({ kind, name }) => kind === 'file' && /\.sql$/i.test(name));
  for (const { kind, name, location } of found) {
    const isPassedOver =
      kind === 'folder' && /^_[^=]*$/.test(name) && !NOT_THE_USERS.test(location);
    if (isPassedOver) files.push(...(await filesUnder(storage, location, task)));
  }
  return files;
}

/** The SQL files under a folder, or the one file that is named in its place. */
export async function findSqlFiles(
  storage: Storage,
  folder: string,
  task: Task,
): Promise<{ folder: string; files: SqlFile[] }> {
  const entry = await storage.stat(folder, 'folder');
  const isFile = entry?.kind === 'file';
  const found = entry && !isFile ? await filesUnder(storage, folder, task) : [];
  const locations = isFile
    ? [folder]
    : withoutTemplates(found.map(({ location }) => location).sort());
  if (locations.length === 0) {
    const message = entry ? `There is no .sql file in ${folder}.` : `There is no folder ${folder}.`;
    throw new LakewrightError('not-found', message, {
      path: folder,
      hint: 'Name a folder of Spark SQL files, or a dbt project in which dbt compile has run.',
    });
  }
  const relations = await modelRelations(storage, locations);
  const top = isFile ? parentOf(folder) : folder;
  const files = locations.map((location) => ({
    location,
    path: relativeTo(top, location),
    isModel: relations.has(location) || isCompiledModel(location),
    relation: relations.get(location),
  }));
  return { folder: top, files };
}
