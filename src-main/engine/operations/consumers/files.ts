import { LakewrightError } from '../../../contract/errors';
import { baseName, relativeTo } from '../../storage/locations';
import type { Child, Storage } from '../../storage/storage';
import { walk } from '../../storage/walk';
import type { Task } from '../../util/task';

export interface SqlFile {
  location: string;
  /** Under the folder. */
  path: string;
  /** Whether dbt makes a table or a view of it, named after the file. */
  isModel: boolean;
}

const NOT_THE_USERS = /\/(node_modules|dbt_packages|dbt_modules|_delta_log)$/;
const COMPILED = /^(.*)\/target\/compiled\/[^/]+(\/.*)$/;
const MODEL = /\/models\//;
/** dbt keeps the tests of a `schema.yml` in a folder of that name. */
const GENERIC_TEST = /\.ya?ml\//;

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

/** In a dbt project that has been compiled, the compiled files stand for their templates. */
function withoutTemplates(locations: string[]): string[] {
  const compiled = locations
    .map((location) => COMPILED.exec(location))
    .filter((match) => match !== null);
  const templates = new Set(compiled.map(([, project = '', path = '']) => project + path));
  const others = [...new Set(compiled.map(([, project = '']) => project))].flatMap((project) => [
    `${project}/target/run/`,
    `${project}/macros/`,
  ]);
  return locations.filter(
    (location) => !templates.has(location) && !others.some((folder) => location.startsWith(folder)),
  );
}

/** The SQL files under a folder, or the one file that is named in its place. */
export async function findSqlFiles(
  storage: Storage,
  folder: string,
  task: Task,
): Promise<SqlFile[]> {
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
  return locations.map((location) => ({
    location,
    path: isFile ? baseName(location) : relativeTo(folder, location),
    isModel:
      location.includes('/compiled/') && MODEL.test(location) && !GENERIC_TEST.test(location),
  }));
}
