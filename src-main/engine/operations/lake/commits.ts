import { isDeepStrictEqual } from 'node:util';
import { invalidInput, orElse } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import type { CommitFilter } from '../../../contract/lake';
import { undoneCommits } from '../../../contract/undone';
import type { Table } from '../../model/table';
import { parseInstant, requireInstant } from '../../model/temporal';
import type { Task } from '../../util/task';
import { matchesPattern } from './scope';

const FIRST_PAGE = 50;
const PAGE = 500;
/** Writers' clocks differ, so one commit from before a period does not show that it has ended. */
const OLDER_IN_A_ROW = 20;

/** Milliseconds since the epoch. Both ends are included. */
export interface Period {
  since: number;
  until: number;
}

export const timeOf = ({ timestamp }: Commit) => parseInstant(timestamp) ?? 0;

/** Times are shown to the second, so an end takes in all of its second, or all of its day. */
function endOf(text: string): number {
  const time = requireInstant(text);
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return time + 86_399_999;
  return /:\d\d[.,]\d/.test(text) ? time : time + 999;
}

export function periodOf({ since, until }: CommitFilter): Period {
  const period = {
    since: since === undefined ? -Infinity : requireInstant(since),
    until: until === undefined ? Infinity : endOf(until),
  };
  if (period.since <= period.until) return period;
  throw invalidInput('The period ends before it starts.', 'Give the earlier time first.');
}

export const isIn = ({ since, until }: Period, commit: Commit) =>
  timeOf(commit) >= since && timeOf(commit) <= until;

/** A whole name must match, or `load-1` would also choose the commits of `load-12`. */
export function isBy(pattern: string, { writer, writerIds = [] }: Commit): boolean {
  const names = [writer ?? '', ...writerIds.map(({ value }) => value)];
  return names.some((name) => matchesPattern(pattern, name));
}

export interface RecentCommits {
  /** Newest first. */
  commits: Commit[];
  /** Set if commits from `since` on may have been cleaned up: the time after which none has. */
  wholeAfter: string | null;
}

/** A tag can keep an old snapshot after those that followed it have expired, so a gap may lie anywhere. */
function wholeAfter(commits: Commit[], since: number, isCutAtEnd: boolean): string | null {
  const afterGap = commits.find((one) => one.parentExpired && one.inCurrentLineage);
  // Entries without a version can outlive the versions around them.
  const oldest = commits.findLast(({ version }) => version !== null) ?? commits.at(-1);
  const start = afterGap ?? (isCutAtEnd || oldest?.parentExpired ? oldest : undefined);
  return start && timeOf(start) >= since ? start.timestamp : null;
}

/** Reads the history back to `since`, or until `isEnough` says so of a commit. */
export async function recentCommits(
  table: Table,
  since: number,
  task: Task,
  isEnough: (commit: Commit) => boolean = () => false,
): Promise<RecentCommits> {
  const commits: Commit[] = [];
  let older = 0;
  for (let cursor: string | undefined; ;) {
    const limit = cursor === undefined ? FIRST_PAGE : PAGE;
    const page = await table.history({ cursor, limit }, task);
    for (const commit of page.commits) {
      commits.push(commit);
      older = timeOf(commit) < since ? older + 1 : 0;
      if (isEnough(commit) || older >= OLDER_IN_A_ROW) break;
    }
    if (page.next === null || commits.at(-1) !== page.commits.at(-1) || older >= OLDER_IN_A_ROW) {
      const isCutAtEnd = page.truncated && commits.at(-1) === page.commits.at(-1);
      return { commits, wholeAfter: wholeAfter(commits, since, isCutAtEnd) };
    }
    cursor = page.next;
  }
}

/** A restore by time records no version. It went to the newest one that had the same files. */
async function targetOf(table: Table, restore: Commit, older: Commit[], task: Task) {
  for (const { version, totals } of older) {
    if (version === null || !totals || !isDeepStrictEqual(totals, restore.totals)) continue;
    const [from, to] = [
      await table.snapshot(version, task),
      await table.snapshot(restore.id, task),
    ];
    const { added, removed } = await table.changedFiles(from, to, task);
    if (added.length + removed.length === 0) return version;
  }
  return null;
}

/** Whether a commit returned the whole table to an earlier version. */
export const isRestore = ({ category, revertedVersion, revertedMove }: Commit) =>
  category === 'restore' && revertedVersion === undefined && !revertedMove;

/** The ids of the commits that have been taken back. A revert on a side branch takes back nothing. */
export async function takenBack(table: Table, commits: Commit[], task: Task): Promise<Set<string>> {
  const entries: Commit[] = [];
  for (const [index, commit] of commits.entries()) {
    if (isRestore(commit) && commit.restoredVersion === null) {
      const restoredVersion = await targetOf(table, commit, commits.slice(index + 1), task).catch(
        orElse(null, 'version-unavailable', 'broken-table'),
      );
      entries.push({ ...commit, restoredVersion });
    } else if (commit.inCurrentLineage || commit.revertedVersion === undefined)
      entries.push(commit);
  }
  return undoneCommits(entries);
}

/** Whether a commit only moved rows between files, or tidied up. */
export const isMaintenance = ({ category }: Commit) =>
  category === 'compaction' || category === 'maintenance';
