import { LakewrightError } from '../../contract/errors';
import type { Commit, HistoryPage, RawActions } from '../../contract/history';
import { mapBounded } from '../model/concurrency';
import type { Task } from '../model/context';
import { flowsOf, type FileWeight } from '../model/file-sets';
import type { Page } from '../model/table';
import { formatInstant } from '../model/temporal';
import { describeCommit } from './commit-info';
import { noActions, type Actions, type Add, type FileAction } from './log/actions';
import type { FileSums } from './log/checkpoint';
import { LogDamage } from './log/damage';
import type { LogListing } from './log/listing';
import type { DeltaLog } from './log/log';
import { actionFileName, actionKey, resolvePath } from './log/paths';
import { liveRecords, tally } from './log/state';
import { toTotals } from './snapshot';
import { isUnreadableVersion, type Versions } from './versions';

const MAX_COMMITS_AFTER = 1000;
const UNKNOWN = { added: null, removed: null };

/** The table's sums, and those of its live files that a page of commits touches. */
interface Ledger {
  sums: FileSums;
  live: Map<string, Add>;
}

async function ledgerAt(
  versions: Versions,
  version: number,
  names: Set<string>,
  task: Task,
): Promise<Ledger | null> {
  const live = new Map<string, Add>();
  if (version < 0) return { sums: { files: 0, bytes: 0, rows: 0, uncounted: 0 }, live };
  try {
    const state = await versions.log.state(versions.listing, version, task);
    for await (const batch of state.adds(task, names)) {
      for (const add of batch) live.set(actionKey(state.root, add), add);
    }
    return { sums: await state.sums(task), live };
  } catch (error) {
    if (isUnreadableVersion(error)) return null;
    throw error;
  }
}

/** Gives the files that really came and went. A `remove` seldom says how many rows it takes. */
function post(
  root: string,
  { sums, live }: Ledger,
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

function flowsOfCommit(
  root: string,
  ledger: Ledger | null,
  actions: Actions,
): Pick<Commit, 'rows' | 'files' | 'bytes'> {
  const { adds, removes } = ledger ? post(root, ledger, actions) : actions;
  const weigh = (action: FileAction): FileWeight => ({
    location: resolvePath(root, action.path),
    bytes: action.size ?? null,
    rows: liveRecords(action),
  });
  return flowsOf(adds.map(weigh), removes.map(weigh));
}

/** The commits, and the first missing version of each gap, so that damage shows in its place. */
function listedVersions({ commits, checkpoints, latest }: LogListing): number[] {
  const gaps = commits.filter(
    (version, index) => version < latest && commits[index + 1] !== version + 1,
  );
  const onlyCheckpoint = commits.length === 0 && checkpoints[0] ? [checkpoints[0].version] : [];
  return [...commits, ...gaps.map((version) => version + 1), ...onlyCheckpoint].sort(
    (left, right) => left - right,
  );
}

function readCommit({ log, listing }: Versions, version: number): Promise<Actions | LogDamage> {
  return log.commit(version, listing).catch((error: unknown) => {
    if (error instanceof LogDamage) return error;
    throw error;
  });
}

/** `wanted` ascends, and so does the result. */
async function summariseCommits(
  versions: Versions,
  wanted: number[],
  task: Task,
): Promise<Commit[]> {
  const { log, listing } = versions;
  const contents = await mapBounded(wanted, (version) => readCommit(versions, version));
  const sound = contents.map((content) => (content instanceof LogDamage ? noActions() : content));
  const names = new Set(
    sound.flatMap(({ adds, removes }) => [...adds, ...removes].map(actionFileName)),
  );
  const times = await versions.times(task);
  const commits: Commit[] = [];
  let ledger = await ledgerAt(versions, (wanted[0] ?? 0) - 1, names, task);
  let time = 0;
  for (const [index, version] of wanted.entries()) {
    task.signal.throwIfAborted();
    const [content, actions = noActions()] = [contents[index], sound[index]];
    const damage = content instanceof LogDamage ? content.data : null;
    const flows = damage
      ? { rows: UNKNOWN, files: UNKNOWN, bytes: UNKNOWN }
      : flowsOfCommit(log.root, ledger, actions);
    if (damage) ledger = null;
    if (!ledger && listing.checkpoints.some((checkpoint) => checkpoint.version === version)) {
      ledger = await ledgerAt(versions, version, names, task);
    }
    // A missing commit has no time of its own, and is filed with a neighbour.
    time =
      (await times.of(version)) ??
      (time ||
        ((await times.of(listing.commits.find((next) => next > version) ?? version - 1)) ?? 0));
    commits.push({
      id: String(version),
      version: String(version),
      parent: version > 0 ? String(version - 1) : null,
      timestamp: formatInstant(time),
      ...describeCommit(actions, version),
      ...flows,
      totals: ledger && toTotals(ledger.sums),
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
  throw new LakewrightError('invalid-input', `"${text}" is not a version number.`, {
    hint: 'Take one from the history.',
  });
}

export async function historyPage(
  recent: Versions,
  { cursor, limit }: { cursor?: string; limit: number },
  task: Task,
): Promise<HistoryPage> {
  const newest = cursor === undefined ? Infinity : requireVersion(cursor);
  const versions = await recent.reaching(Math.min(newest, recent.listing.latest) - limit);
  const available = listedVersions(versions.listing).filter((version) => version <= newest);
  const next = available.at(-limit - 1);
  if (next === undefined && versions.listing.from > 0)
    return historyPage(await versions.reaching(0), { cursor, limit }, task);
  return {
    commits: (await summariseCommits(versions, available.slice(-limit), task)).reverse(),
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
  const path = log.commitPath(requireVersion(commit));
  const text = new TextDecoder().decode(await log.context.storage.read(path));
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '');
  const actions = lines
    .slice(offset, offset + limit)
    .map((json) => ({ kind: /^\{\s*"(\w+)"/.exec(json)?.[1] ?? 'unreadable', json }));
  return { path, total: lines.length, actions };
}
