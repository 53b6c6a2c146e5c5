import { member } from '../../codecs/json';
import { mapBounded } from '../../util/concurrency';
import type { Add } from '../log/actions';
import type { LogSurvey } from './survey';

const COMMITS_TO_SAMPLE = 8;
const FILES_TO_SAMPLE = 4;
/** How many times longer than the slowest sound commit a job may pause. */
const PAUSE_FACTOR = 4;
/** Some ticks of a file system's clock. */
const LEAST_PAUSE_MS = 30;
const SECOND = 1000;

/** When a commit's files can have been written, by the times of the log's own files. */
export interface Period {
  from: number;
  to: number;
  /** The end of the period for all the damaged commits in a row, from this one on. */
  runEnd: number;
  /** Whether file times can be used. Copying a table resets them. */
  isTimed: boolean;
  /** A longer pause between two files suggests two jobs. */
  longestPause: number;
  /** The sound commits on either side. */
  previous?: number;
  next?: number;
  /** Some files of the nearest sound commits. */
  samples: Add[];
}

async function timeOf(survey: LogSurvey, location: string): Promise<number | undefined> {
  return (await survey.context.storage.stat(location))?.modified;
}

/** The time of the commit's file in storage. A rebuilt commit has none yet. */
export function commitTime(survey: LogSurvey, version: number): Promise<number | undefined> {
  return timeOf(survey, survey.log.commitPath(version));
}

/** A commit that an earlier repair rebuilt has the time of that repair. */
function writersCommits(survey: LogSurvey): number[] {
  const isRebuilt = (version: number) =>
    member(survey.commits.get(version)?.commitInfo?.operationParameters, 'rebuilt') !== undefined;
  return survey.listing.commits.filter((each) => !survey.broken.has(each) && !isRebuilt(each));
}

/** The last commit that is not newer than `time`, as one that came back from a backup is. */
async function lastBy(survey: LogSurvey, commits: number[], time: number) {
  const nearest = commits.slice(-COMMITS_TO_SAMPLE);
  const times = await mapBounded(nearest, (each) => commitTime(survey, each));
  return nearest[times.findLastIndex((each = Infinity) => each <= time)];
}

/** When the commits between two others had written their data files. */
async function lastWritten(survey: LogSurvey, after: number, before: number): Promise<number> {
  const adds = [...survey.commits]
    .filter(([version]) => version > after && version < before && !survey.broken.has(version))
    .flatMap(([, commit]) => commit.adds)
    .sort((left, right) => Number(right.modificationTime ?? 0) - Number(left.modificationTime ?? 0))
    .slice(0, FILES_TO_SAMPLE);
  const times = await mapBounded(adds, (add) => timeOf(survey, survey.locationOf(add)));
  return Math.max(...times.map((time) => time ?? -Infinity));
}

async function nearbyCommits(survey: LogSurvey, sound: number[], around: number) {
  const written = (version: number) =>
    survey.commits.get(version)?.adds.filter((add) => !add.deletionVector) ?? [];
  const nearby = sound
    .filter((version) => written(version).length > 0)
    .sort((left, right) => Math.abs(left - around) - Math.abs(right - around))
    .slice(0, COMMITS_TO_SAMPLE);
  const commits = await mapBounded(nearby, async (version) => {
    const adds = written(version).slice(0, FILES_TO_SAMPLE);
    const times = await mapBounded(adds, (add) => timeOf(survey, survey.locationOf(add)));
    return {
      version,
      adds: adds.filter((_, index) => times[index] !== undefined),
      first: Math.min(...times.map((time) => time ?? Infinity)),
      commit: (await commitTime(survey, version)) ?? Infinity,
      previous: sound.includes(version - 1) ? await commitTime(survey, version - 1) : undefined,
    };
  });
  return commits.filter(({ adds }) => adds.length > 0);
}

export async function periodOf(survey: LogSurvey, version: number): Promise<Period> {
  const sound = writersCommits(survey);
  const nearby = await nearbyCommits(survey, sound, version);
  const paired = nearby.filter(({ previous }) => previous !== undefined);
  const usual = paired.filter(({ first, previous = 0 }) => first >= previous);
  // Each commit was written after its data files, and some of those after the commit before.
  const isTimed =
    nearby.every(({ first, commit }) => first <= commit) &&
    (paired.length === 0 || usual.length > 0);
  const timeAt = async (each: number | undefined) =>
    isTimed && each !== undefined ? commitTime(survey, each) : undefined;
  const next = sound.find((each) => each > version);
  const runEnd = (await timeAt(next)) ?? Infinity;
  const to = Math.min((await timeAt(version)) ?? Infinity, runEnd);
  const earlier = sound.filter((each) => each < version);
  const previous = await lastBy(survey, earlier, to);
  const isCoarse = nearby.every(({ commit }) => commit % SECOND === 0);
  const spans = usual
    .filter((each) => each.version > version || each.commit <= to)
    .map(({ first, commit }) => (commit - first) * PAUSE_FACTOR);
  return {
    from: Math.max(
      (await timeAt(previous)) ?? -Infinity,
      isTimed ? await lastWritten(survey, previous ?? -1, version) : -Infinity,
    ),
    to,
    runEnd,
    isTimed,
    longestPause: isTimed ? Math.max(isCoarse ? 2 * SECOND : LEAST_PAUSE_MS, ...spans) : Infinity,
    previous,
    next,
    samples: nearby.flatMap(({ adds }) => adds.slice(0, 1)),
  };
}
