import { orElse } from '../../../contract/errors';
import { join } from '../../storage/locations';
import { visibleFiles } from '../../storage/walk';
import { mapBounded } from '../../util/concurrency';
import { orUndefined } from '../../util/or-undefined';
import type { Add } from '../log/actions';
import { vectorLocation } from '../deletion-vectors';
import type { LostCommit } from './lost-commit';
import {
  folderOf,
  isChangeFile,
  placed,
  readable,
  unnamedFiles,
  withEntries,
  type DeltaOrphan,
  type UnreferencedFile,
} from './orphans';
import { periodOf, type Period } from './period';
import type { LogSurvey } from './survey';

export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;

/** A readable data file that a lost commit may have added. */
export interface Candidate extends DeltaOrphan {
  /** The library that wrote it, and how it names files. */
  writer: string;
}

/** What storage holds from the time of a lost commit, that the log does not account for. */
export interface Traces {
  period: Period;
  /** Oldest first. */
  candidates: Candidate[];
  /** The same from before the period, as a writer leaves them that lost a race and tried again. */
  earlier: Candidate[];
  /** Whether unnamed files follow the commit's own file, before the next sound commit. */
  hasLaterFiles: boolean;
  /** Data files that are torn, of another table, or in no partition. */
  unusable: UnreferencedFile[];
  /** Signs of data files that are gone: their paths, or their folders'. */
  vanished: string[];
  changeFiles: DeltaOrphan[];
  vectorFiles: UnreferencedFile[];
  /** The writers of the commit's known files, and those of the sound commits around it. */
  ownWriters: Set<string>;
  usualWriters: Set<string>;
}

/** Undefined for a file whose footer cannot be read. */
async function writersOf(survey: LogSurvey, locations: string[]): Promise<(string | undefined)[]> {
  const { storage, database } = survey.context;
  const paths = await mapBounded(locations, (location) =>
    storage.localPath(location).catch(orElse(null, 'not-found')),
  );
  return database.withSession(survey.examineOptions.task, async (session) => {
    const writers: (string | undefined)[] = [];
    for (const [index, path] of paths.entries()) {
      const [row] =
        path === null
          ? []
          : await session
              .rows(
                `SELECT created_by FROM parquet_file_metadata(${await session.fileList([path])})`,
              )
              .catch(orElse([], 'query-failed'));
      const library = String(row?.[0] ?? '').replace(/ version.*/is, '');
      writers.push(row && `${library} ${String(UUID.test(locations[index] ?? ''))}`);
    }
    return writers;
  });
}

/** Hadoop's checksum outlives a file that is deleted by other means, and so does its folder. */
async function vanishedFiles(survey: LogSurvey, { from, to }: Period): Promise<string[]> {
  const children = await survey.children();
  const named = await survey.mentioned();
  const present = new Set(children.map(({ location }) => location));
  const used = new Set([...present, ...named].map(folderOf));
  const checksums = children.filter(({ name, location }) => {
    const file = join(folderOf(location), name.slice(1, -'.crc'.length));
    return /^\.part-.*\.parquet\.crc$/.test(name) && !present.has(file) && !named.has(file);
  });
  const folders = children.filter(
    ({ kind, name, location }) => kind === 'folder' && name.includes('=') && !used.has(location),
  );
  return [
    ...(await withEntries(survey, checksums)).filter(
      ({ modified }) => modified >= from && modified <= to,
    ),
    ...(await withEntries(survey, folders)).filter(({ modified }) => modified >= from),
  ]
    .filter(({ location }) => !survey.dismissed.has(location))
    .map(({ location }) => location);
}

async function unnamedVectorFiles({
  survey,
  definition,
  live,
}: LostCommit): Promise<UnreferencedFile[]> {
  if (!definition.supports('deletionVectors')) return [];
  const versions = [...survey.commits.keys(), ...survey.broken.keys()];
  const logged = versions
    .map((version) => survey.surviving(version))
    .flatMap(({ adds, removes }) => [...adds, ...removes]);
  const named = new Set(
    [...live, ...logged].flatMap(({ deletionVector }) =>
      deletionVector ? orUndefined(() => vectorLocation(survey.log.root, deletionVector)) : [],
    ),
  );
  const files = (await survey.children()).filter(
    ({ name, location }) => /^deletion_vector_.*\.bin$/.test(name) && !named.has(location),
  );
  return withEntries(survey, files);
}

async function hiddenChangeFiles({ survey, definition }: LostCommit): Promise<UnreferencedFile[]> {
  if (!definition.uses('changeDataFeed')) return [];
  const folder = join(survey.log.root, '_change_data');
  const files = await visibleFiles(
    survey.context.storage,
    folder,
    survey.examineOptions.task,
  ).catch(orElse([], 'not-found'));
  const named = await survey.mentioned();
  return withEntries(
    survey,
    files.filter(({ location }) => !named.has(location)),
  );
}

/** `known` are files that the commit added, and `possible` named ones that it may have. */
export async function findTraces(
  lost: LostCommit,
  { known, possible, withEarlier }: { known: Add[]; possible: Add[]; withEarlier: boolean },
): Promise<Traces> {
  const { survey, definition, version } = lost;
  const period = await periodOf(survey, version);
  const { from, to, runEnd } = period;
  const isTimely = ({ modified, location }: UnreferencedFile) =>
    modified >= from && modified <= to && !survey.dismissed.has(location);
  const logged = new Map(
    possible.filter((add) => !add.deletionVector).map((add) => [survey.locationOf(add), add]),
  );
  const named = await withEntries(
    survey,
    [...logged.keys()].map((location) => ({ location })),
  );
  const unnamed = [...(await unnamedFiles(survey)), ...named, ...(await hiddenChangeFiles(lost))]
    .filter(({ location }) => !survey.dismissed.has(location))
    .sort((left, right) => left.modified - right.modified);
  const files = placed(
    survey,
    definition,
    unnamed.filter((file) => isTimely(file) || (withEarlier && file.modified < from)),
  ).flatMap((file) => {
    const add = logged.get(file.location) ?? file.add;
    return add ? { ...file, add } : [];
  });
  const whole = await readable(survey, definition, files);
  const data = whole.filter((file) => !isChangeFile(file));
  const writersOfAll = async (adds: Add[]) =>
    new Set(
      (
        await writersOf(
          survey,
          adds.map((add) => survey.locationOf(add)),
        )
      ).flatMap((writer) => writer ?? []),
    );
  const writers = await writersOf(
    survey,
    data.map(({ location }) => location),
  );
  const candidates = data.map((file, index) => ({ ...file, writer: writers[index] ?? '' }));
  const isWhole = new Set(whole.map(({ location }) => location));
  return {
    period,
    candidates: candidates.filter(({ rows, modified }) => rows > 0 && modified >= from),
    earlier: candidates.filter(({ rows, modified }) => rows > 0 && modified < from),
    hasLaterFiles: unnamed.some(({ modified }) => modified > to && modified <= runEnd),
    unusable: unnamed.filter(
      (file) =>
        isTimely(file) &&
        !isChangeFile(file) &&
        !isWhole.has(file.location) &&
        !logged.has(file.location),
    ),
    vanished: await vanishedFiles(survey, period),
    changeFiles: whole.filter((file) => isChangeFile(file) && isTimely(file)),
    vectorFiles: (await unnamedVectorFiles(lost)).filter(isTimely),
    ownWriters: await writersOfAll(known.filter((add) => !add.deletionVector).slice(0, 4)),
    // A first commit may have converted any writer's files.
    usualWriters: await writersOfAll(version === 0 ? [] : period.samples),
  };
}
