import { invalidInput, versionUnavailable } from '../../contract/errors';
import type { Commit, HistoryPage, RawActions } from '../../contract/history';
import { flowsOf, type FileWeight } from '../model/file-sets';
import type { Page } from '../model/snapshot';
import type { HistoryRequest } from '../model/table';
import { formatInstant } from '../model/temporal';
import { LIMITS, PastLimit } from '../util/limits';
import { pause } from '../util/pause';
import type { Task } from '../util/task';
import { describeCommit } from './commit-info';
import { noActions, type Actions, type Add, type FileAction } from './log/actions';
import { LogDamage } from './log/damage';
import type { LogListing } from './log/listing';
import { LONG_LOG } from './log/listings';
import type { DeltaLog } from './log/log';
import { actionFileName, actionKey, resolvePath } from './log/paths';
import { liveRecords, noSums, tally, toTotals, type FileSums } from './log/sums';
import { unreadableAsNull, type Versions } from './versions';
import { writerIdsOf } from './writer-ids';

const MAX_COMMITS_AFTER = 1000;
const UNKNOWN = { added: null, removed: null };

/** The table's totals, and the live files that a page of commits touches. */
interface RunningTotals {
  sums: FileSums;
  live: Map<string, Add>;
}

async function ledgerAt(
  versions: Versions,
  version: number,
  names: Set<string>,
  task: Task,
): Promise<RunningTotals | null> {
  const live = new Map<string, Add>();
  if (version < 0) return { sums: noSums(), live };
  try {
    const state = await versions.log.state(versions.listing, version, task);
    await state.prepare(names, task);
    for await (const batch of state.adds(task, names)) {
      for (const add of batch) live.set(actionKey(state.root, add), add);
    }
    return { sums: await state.sums(task), live };
  } catch (error) {
    return unreadableAsNull(error);
  }
}

/** Applies a commit, and returns the files really added and removed, with their row counts. */
function post(
  root: string,
  { sums, live }: RunningTotals,
  actions: Actions,
): { adds: Add[]; removes: Add[] } {
  const take = (action: FileAction): Add | undefined => {
    const key = actionKey(root, action);
    const known = live.get(key);
    if (known) tally(sums, known, -1);
    live.delete(key);
    return known;
  };
  const removes = actions.removes.flatMap((remove) => take(remove) ?? []);
  const adds = actions.adds.filter((add) => {
    const isNew = !take(add);
    live.set(actionKey(root, add), add);
    tally(sums, add, 1);
    return isNew;
  });
  return { adds, removes };
}

/** A commit's effect, without running totals. Adds that change no data count only in a rewrite. */
function guessAt({ adds, removes }: Actions): { adds: Add[]; removes: FileAction[] } {
  return { adds: adds.filter((add) => removes.length > 0 || add.dataChange !== false), removes };
}

function flowsOfCommit(
  root: string,
  runningTotals: RunningTotals | null,
  actions: Actions,
): Pick<Commit, 'rows' | 'files' | 'bytes'> {
  const { adds, removes } = runningTotals ? post(root, runningTotals, actions) : guessAt(actions);
  const weigh = (action: FileAction): FileWeight => ({
    location: resolvePath(root, action.path),
    bytes: action.size ?? null,
    rows: liveRecords(action),
  });
  return flowsOf(adds.map(weigh), removes.map(weigh));
}

/**
 * The last `count` versions up to `newest`, ascending. They are the commits, and the first missing
 * version of each gap, so that damage shows in its place.
 */
function listedVersions(
  { commits, checkpoints, latest }: LogListing,
  newest: number,
  count: number,
): number[] {
  if (commits.length === 0)
    return checkpoints.slice(0, 1).flatMap(({ version }) => (version <= newest ? [version] : []));
  const end = commits.findLastIndex((version) => version <= newest) + 1;
  const start = Math.max(0, end - count);
  return commits
    .slice(start, end)
    .flatMap((version, index) => {
      const isBeforeGap =
        version < Math.min(latest, newest) && commits[start + index + 1] !== version + 1;
      return isBeforeGap ? [version, version + 1] : [version];
    })
    .slice(-count);
}

/** Whether rebuilding that version needs a long replay that the latest version does not. */
function isFarOff({ checkpoints }: LogListing, version: number): boolean {
  const base = checkpoints.find((checkpoint) => checkpoint.version <= version)?.version ?? -1;
  return version - base > LONG_LOG && (checkpoints[0]?.version ?? -1) > version;
}

/**
 * `wanted` and the result ascend. `isUrgent` leaves totals unknown if they need a long replay.
 * Totals cannot be worked backwards, since an `add` does not say whether its file is new.
 */
async function summariseCommits(
  versions: Versions,
  wanted: number[],
  task: Task,
  isUrgent = false,
): Promise<Commit[]> {
  const { log, listing } = versions;
  const contents = await log.commits(wanted, task, listing);
  const sound = contents.map((content) => (content instanceof LogDamage ? noActions() : content));
  const namesFrom = (index: number) =>
    new Set(
      sound.slice(index).flatMap(({ adds, removes }) => [...adds, ...removes].map(actionFileName)),
    );
  const before = (wanted[0] ?? 0) - 1;
  const [times, opening] = await Promise.all([
    versions.times(task),
    isUrgent && isFarOff(listing, before) ? null : ledgerAt(versions, before, namesFrom(0), task),
  ]);
  const commits: Commit[] = [];
  const ownTimes = await times.ofEach(wanted, sound);
  let runningTotals = opening;
  let time = 0;
  for (const [index, version] of wanted.entries()) {
    const [content, actions = noActions()] = [contents[index], sound[index]];
    if (index % 64 === 0 || actions.adds.length > 64) await pause(task);
    const damage = content instanceof LogDamage ? content.data : null;
    const flows = damage
      ? { rows: UNKNOWN, files: UNKNOWN, bytes: UNKNOWN }
      : flowsOfCommit(log.root, runningTotals, actions);
    if (damage) runningTotals = null;
    if (
      !runningTotals &&
      listing.checkpoints.some((checkpoint) => checkpoint.version === version)
    ) {
      runningTotals = await ledgerAt(versions, version, namesFrom(index + 1), task);
    }
    // A missing commit has no time of its own, so it takes that of a neighbouring commit.
    time =
      ownTimes[index] ??
      (time ||
        ((await times.of(listing.commits.find((next) => next > version) ?? version - 1)) ?? 0));
    commits.push({
      id: String(version),
      version: String(version),
      parent: version > 0 ? String(version - 1) : null,
      timestamp: formatInstant(time),
      ...describeCommit(actions, version),
      ...writerIdsOf(actions),
      ...flows,
      totals: runningTotals && toTotals(runningTotals.sums),
      inCurrentLineage: true,
      damage,
    });
  }
  return commits;
}

/** Newest first. */
export async function commitsAfter(
  versions: Versions,
  version: number,
  task: Task,
): Promise<Commit[]> {
  const later = versions.listing.commits.filter((commit) => commit > version);
  return (await summariseCommits(versions, later.slice(0, MAX_COMMITS_AFTER), task)).reverse();
}

function requireVersion(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw invalidInput(`"${text}" is not a version number.`, 'Take one from the history.');
}

export async function historyPage(
  recent: Versions,
  { cursor, limit: most, after }: HistoryRequest,
  task: Task,
): Promise<HistoryPage> {
  const isFirst = cursor === undefined;
  const newest = isFirst ? Infinity : requireVersion(cursor);
  const first = Math.min(newest, recent.listing.latest);
  const following = after === undefined ? 0 : first - requireVersion(after);
  const limit = following > 0 ? Math.min(most, following) : most;
  const before = first - limit;
  const versions = await (isFirst ? recent.near(before) : recent.reaching(before));
  const available = listedVersions(versions.listing, newest, limit + 1);
  const next = available.at(-limit - 1);
  if (next === undefined && versions.listing.from > 0)
    return historyPage(await versions.reaching(0), { cursor, limit }, task);
  return {
    commits: (await summariseCommits(versions, available.slice(-limit), task, isFirst)).reverse(),
    next: next === undefined ? null : String(next),
    truncated: next === undefined && (available[0] ?? 0) > 0,
  };
}

/** The lines as they are, even where they do not parse. */
export async function rawActions(
  log: DeltaLog,
  commit: string,
  { offset, limit }: Page,
): Promise<RawActions> {
  const version = requireVersion(commit);
  // Only a listing tells which file, if any, the catalog has ratified.
  const latest = log.ratified ? (await log.list(version)).latest : Infinity;
  if (version > latest) {
    throw versionUnavailable(
      `Version ${version} does not exist: the latest is ${latest}.`,
      'Choose a version from the history.',
    );
  }
  const path = log.commitPath(version);
  const bytes = Buffer.from(await log.context.storage.read(path));
  const page: RawActions = { path, total: 0, actions: [] };
  for (let start = 0; start < bytes.length;) {
    const newline = bytes.indexOf('\n', start);
    const end = newline < 0 ? bytes.length : newline;
    if (end - start > LIMITS.lineLength)
      throw new PastLimit('lineLength', `The commit ${path}`, path);
    const json = bytes.toString('utf8', start, end).trim();
    start = end + 1;
    if (json === '' || page.total++ < offset || page.actions.length >= limit) continue;
    page.actions.push({ kind: /^\{\s*"(\w+)"/.exec(json)?.[1] ?? 'unreadable', json });
  }
  return page;
}
