import { tryOr } from '../../../contract/errors';
import { findByName, type Field } from '../../model/schema';
import { declined } from '../../scan/corruption';
import { decodeFiles } from '../../scan/decode';
import { groupBySchema } from '../../scan/parquet-schema';
import { decodePercents, relativeTo } from '../../storage/locations';
import { notAmong } from '../../storage/portability';
import { notSkipped } from '../../storage/skipped';
import type { Entry } from '../../storage/storage';
import { visibleFiles } from '../../storage/walk';
import { groupsByKey } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import type { Add } from '../log/actions';
import { encodePath } from '../log/paths';
import { NULL_FOLDER, partitionValue, zonelessText } from '../partition-values';
import type { LogSurvey } from './survey';

const COMMITS_TO_SAMPLE = 5;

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

export interface DeltaOrphans {
  /** Written in the period, and readable as the table's. Oldest first. */
  adoptable: DeltaOrphan[];
  /** The same, from before the period. */
  earlier: DeltaOrphan[];
  /** Written in the period, with a partition that their folders do not tell. */
  unplaced: UnreferencedFile[];
  /** Written in the period, and not readable as the table's. */
  unreadable: UnreferencedFile[];
  /** Parquet files that were passed over for any other reason. */
  others: UnreferencedFile[];
  /** Whether file times could be used. Copying a table resets them. */
  isTimed: boolean;
}

/** From the commit `after` to the commit `before`, or to the next one that has a file. */
export interface Period {
  after?: number;
  before: number;
}

export async function unnamedFiles(survey: LogSurvey): Promise<UnreferencedFile[]> {
  const { storage } = survey.context;
  const mentioned = await survey.mentioned();
  const visible = await visibleFiles(storage, survey.log.root, survey.examineOptions.task);
  const parquet = visible.filter(({ name }) => name.endsWith('.parquet'));
  const files = notAmong(await notSkipped(storage, survey.log.root, parquet), mentioned);
  const found = await mapBounded(files, async ({ location, entry: listed }) => {
    const entry = listed ?? (await storage.stat(location));
    return entry ? [{ ...entry, location, path: relativeTo(survey.log.root, location) }] : [];
  });
  return found.flat().sort((left, right) => left.modified - right.modified);
}

async function timeOf(survey: LogSurvey, location: string): Promise<number | undefined> {
  return (await survey.context.storage.stat(location))?.modified;
}

/** The time of the commit's file in storage. A rebuilt commit has none yet. */
export function commitTime(survey: LogSurvey, version: number): Promise<number | undefined> {
  return timeOf(survey, survey.log.commitPath(version));
}

/**
 * Whether file times can be trusted: nearby commits were each written after their data files, and
 * some of those after the previous commit.
 */
async function timesAreTelling(survey: LogSurvey, around: number): Promise<boolean> {
  const nearby = survey.listing.commits
    .filter((version) => !survey.broken.has(version) && survey.commits.get(version)?.adds.length)
    .sort((left, right) => Math.abs(left - around) - Math.abs(right - around))
    .slice(0, COMMITS_TO_SAMPLE);
  const samples = await mapBounded(nearby, async (version) => {
    const [add] = survey.commits.get(version)?.adds ?? [];
    return {
      file: add && (await timeOf(survey, survey.locationOf(add))),
      commit: await commitTime(survey, version),
      previous: survey.broken.has(version - 1) ? undefined : await commitTime(survey, version - 1),
    };
  });
  const timed = samples.flatMap(({ file, ...rest }) =>
    file === undefined ? [] : [{ file, ...rest }],
  );
  const paired = timed.filter(({ previous }) => previous !== undefined);
  return (
    timed.every(({ file, commit = Infinity }) => file <= commit) &&
    (paired.length === 0 || paired.some(({ file, previous = 0 }) => file >= previous))
  );
}

async function bounds(survey: LogSurvey, { after, before }: Period): Promise<[number, number]> {
  const { commits } = survey.listing;
  const isIntact = (version: number) => !survey.broken.has(version);
  const previous = commits.findLast((version) => version <= (after ?? -1) && isIntact(version));
  const ends = [before, commits.find((version) => version > before && isIntact(version)) ?? before];
  const times = await mapBounded(
    ends,
    async (version) => (await commitTime(survey, version)) ?? Infinity,
  );
  const start = previous === undefined ? undefined : await commitTime(survey, previous);
  return [start ?? -Infinity, Math.min(...times)];
}

export function folderValues(path: string): [name: string, value: string][] {
  return path
    .split('/')
    .slice(0, -1)
    .flatMap((folder) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      return name === undefined ? [] : [[decodePercents(name), decodePercents(value ?? '')]];
    });
}

const folderOf = (location: string) => location.slice(0, location.lastIndexOf('/'));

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
  const folders = new Map(folderValues(path));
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
      return result && 'rows' in result && result.rows > 0 ? [{ ...each, rows: result.rows }] : [];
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

/** Classifies the unreferenced files by whether a commit in this period could have added them. */
export async function findOrphans(
  survey: LogSurvey,
  definition: DeltaDefinition,
  period: Period,
  withEarlier = false,
): Promise<DeltaOrphans> {
  const unnamed = await unnamedFiles(survey);
  const isTimed = await timesAreTelling(survey, period.before);
  const [from, to] = isTimed ? await bounds(survey, period) : [-Infinity, Infinity];
  const spelled = spelledAsNeighbours(survey, definition.partitionFields);
  const timely = unnamed
    .filter(({ location }) => !survey.dismissed.has(location))
    .filter(({ modified }) => modified <= to && (withEarlier || modified >= from))
    .map((file) => ({
      ...file,
      add: spelled(file.location, addFor(file, definition.partitionFields)),
    }));
  const orphans = await readable(
    survey,
    definition,
    timely.flatMap(({ add, ...file }) => (add ? [{ ...file, add }] : [])),
  );
  const unplaced = timely.filter(({ add, modified }) => !add && modified >= from);
  const sorted = new Set([...orphans, ...unplaced].map(({ location }) => location));
  return {
    adoptable: orphans.filter(({ modified }) => modified >= from),
    earlier: orphans.filter(({ modified }) => modified < from),
    unplaced,
    unreadable: timely.filter(
      ({ location, modified }) => !sorted.has(location) && modified >= from,
    ),
    others: unnamed.filter(({ location }) => !sorted.has(location)),
    isTimed,
  };
}
