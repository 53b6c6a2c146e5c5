import { tryOr } from '../../../contract/errors';
import { findByName, type Field } from '../../model/schema';
import { declined } from '../../scan/corruption';
import { decodeFiles } from '../../scan/decode';
import { groupBySchema } from '../../scan/parquet-schema';
import { relativeTo } from '../../storage/locations';
import { notAmong } from '../../storage/portability';
import { notSkipped } from '../../storage/skipped';
import type { Child, Entry } from '../../storage/storage';
import { isHidden } from '../../storage/walk';
import { groupsByKey } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import type { Add } from '../log/actions';
import { encodePath } from '../log/paths';
import { folderValues, NULL_FOLDER, partitionValue, zonelessText } from '../partition-values';
import type { LogSurvey } from './survey';

/** A file in the table's folder that nothing in the log names. */
export interface UnreferencedFile extends Entry {
  location: string;
  /** Relative to the table. */
  path: string;
}

export interface DeltaOrphan extends UnreferencedFile {
  add: Add;
  rows: number;
  bytes: number;
  /** Top-level columns that the schema lacks. */
  extraColumns: string[];
}

/** Some of the table's children, each with its size and time. Oldest first. */
export async function withEntries(
  survey: LogSurvey,
  children: Pick<Child, 'location' | 'entry'>[],
): Promise<UnreferencedFile[]> {
  const found = await mapBounded(children, async ({ location, entry: listed }) => {
    const entry = listed ?? (await survey.context.storage.stat(location));
    return entry ? [{ ...entry, location, path: relativeTo(survey.log.root, location) }] : [];
  });
  return found.flat().sort((left, right) => left.modified - right.modified);
}

/** The Parquet files that nothing names, other than hidden ones. Oldest first. */
export async function unnamedFiles(survey: LogSurvey): Promise<UnreferencedFile[]> {
  const parquet = (await survey.children()).filter(
    (child) => child.kind === 'file' && !isHidden(child) && child.name.endsWith('.parquet'),
  );
  const kept = await notSkipped(survey.context.storage, survey.log.root, parquet);
  return withEntries(survey, notAmong(kept, await survey.mentioned()));
}

/** Under column mapping, Spark puts change files among the data files. */
export const isChangeFile = ({ path }: UnreferencedFile) =>
  /^_change_data\/|(?:^|\/)cdc-[^/]*$/.test(path);

export const folderOf = (location: string) => location.slice(0, location.lastIndexOf('/'));

function loggedByFolder(survey: LogSurvey): Map<string, Add[]> {
  const logged = [...survey.commits.values()].flatMap(({ adds }) => adds);
  return groupsByKey(logged, (add) => folderOf(survey.locationOf(add)));
}

/**
 * Spells a partition's time as the other files in its folder do. A folder name has the writer's
 * local time, where the log may have the instant.
 */
function spelledAsNeighbours(survey: LogSurvey, fields: Field[]) {
  let neighbours: Map<string, Add[]> | undefined;
  return (location: string, add: Add | null): Add | null => {
    const zoneless = add ? fields.filter((field) => zonelessText(add, field)) : [];
    if (!add || zoneless.length === 0) return add;
    neighbours ??= loggedByFolder(survey);
    const partitionValues = { ...add.partitionValues };
    for (const { identity } of zoneless) {
      const logged = neighbours.get(folderOf(location)) ?? [];
      const [text, other] = new Set(logged.map((one) => one.partitionValues?.[identity]));
      if (text && other === undefined) partitionValues[identity] = text;
    }
    return { ...add, partitionValues };
  };
}

/** Null if the folders do not give a valid value for every partition column. */
function addFor({ path, size, modified }: UnreferencedFile, partitionFields: Field[]): Add | null {
  const folders = new Map(folderValues({ path: encodePath(path) }));
  const values: [string, string | null][] = [];
  for (const { identity, name } of partitionFields) {
    const text = folders.get(identity) ?? folders.get(name);
    if (text === undefined) return null;
    values.push([identity, text === NULL_FOLDER ? null : text]);
  }
  const partitionValues = Object.fromEntries(values);
  const add = {
    path: encodePath(path),
    partitionValues,
    size,
    modificationTime: modified,
    dataChange: true,
  };
  const parse = () => partitionFields.map((field) => partitionValue(add, field));
  return tryOr(parse, null, 'broken-table') && add;
}

/** The files that can be read as the table's data files, each with its row count. */
export async function readable<T extends { location: string; add: Add }>(
  survey: LogSurvey,
  definition: DeltaDefinition,
  files: T[],
): Promise<(T & Omit<DeltaOrphan, keyof UnreferencedFile>)[]> {
  if (files.length === 0) return [];
  const { storage, database } = survey.context;
  const local = await mapBounded(files, async (file) => {
    await storage.read(file.location, { offset: 0, length: 1 });
    const view = new DeltaFile(survey.log, definition, file.add);
    return {
      file,
      path: await storage.localPath(file.location),
      constant: view.constant.bind(view),
    };
  });
  const known = definition.schema.map(({ identity }) => ({ name: identity }));
  return database.withSession(survey.examineOptions.task, async (session) => {
    const decoded = await decodeFiles(session, local, definition.schema);
    const whole = local.flatMap((each, index) => {
      const result = decoded[index];
      // Skipping a file that our reader declines would lose rows that other engines may read.
      if (result && 'fault' in result && result.fault === 'declined')
        throw declined(each.file.location, result.reason);
      return result && 'rows' in result ? [{ ...each, rows: result.rows }] : [];
    });
    const groups =
      whole.length > 0
        ? await groupBySchema(
            session,
            whole.map(({ path }) => path),
          )
        : [];
    const columnsOf = new Map(
      groups.flatMap(({ root, paths }) => paths.map((path) => [path, root.children])),
    );
    return whole.flatMap(({ file, path, rows }) => {
      const columns = (columnsOf.get(path) ?? []).map(({ name }) => name);
      const extraColumns = columns.filter((name) => !findByName(known, name));
      const add = { ...file.add, stats: JSON.stringify({ numRecords: rows }) };
      return extraColumns.length === columns.length
        ? []
        : [{ ...file, add, rows, bytes: add.size, extraColumns }];
    });
  });
}

/** Gives each file the `add` that its folders call for, or null where they tell no partition. */
export function placed(
  survey: LogSurvey,
  { partitionFields }: DeltaDefinition,
  files: UnreferencedFile[],
): (UnreferencedFile & { add: Add | null })[] {
  const spelled = spelledAsNeighbours(survey, partitionFields);
  return files.map((file) => ({
    ...file,
    add: spelled(file.location, addFor(file, partitionFields)),
  }));
}

/** The unnamed data files that read as the table's, and were written by `time`. */
export async function orphansBefore(
  survey: LogSurvey,
  definition: DeltaDefinition,
  time: number,
): Promise<DeltaOrphan[]> {
  const files = (await unnamedFiles(survey)).filter(
    (file) => file.modified <= time && !isChangeFile(file),
  );
  const located = placed(survey, definition, files).flatMap(({ add, ...file }) =>
    add ? { ...file, add } : [],
  );
  return (await readable(survey, definition, located)).filter(({ rows }) => rows > 0);
}
