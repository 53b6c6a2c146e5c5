import { hasCode, versionUnavailable } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import type { TableVerdict } from '../../../contract/lake';
import { plural } from '../../../contract/text';
import type { Table } from '../../model/table';
import { formatInstant } from '../../model/temporal';
import type { Task } from '../../util/task';
import type { Planner } from '../plans/planner';
import { requireVersion } from '../requirements';
import { isMaintenance, recentCommits, takenBack, timeOf, type RecentCommits } from './commits';
import { refusalIn } from './scope';

const SCHEMA_STAYS = 'Its schema has changed since, and stays as it is now.';

/** For a table that has no version from that time: it is younger only if its history is whole. */
function withoutVersion(
  { traits }: Table,
  { commits, wholeAfter }: RecentCommits,
  { time, isEmpty }: { time: number; isEmpty: boolean },
  error: Error,
): TableVerdict {
  if (wholeAfter !== null || commits.some(({ parentExpired }) => parentExpired)) throw error;
  const [first, then] = [commits.at(-1), commits.filter((commit) => timeOf(commit) <= time)];
  if (then.length === 0 && first)
    return { state: 'younger', reason: `Its history starts at ${first.timestamp}.`, remark: null };
  if (then.some(({ version }) => version !== null)) throw error;
  if (!commits.some(({ version, inCurrentLineage }) => version !== null && inCurrentLineage))
    return { state: 'unchanged', reason: `It has no ${traits.versionNoun}.`, remark: null };
  if (isEmpty) return { state: 'unchanged', reason: 'It is empty, as it was then.', remark: null };
  throw versionUnavailable(
    `The table was empty then, and had no ${traits.versionNoun} to go back to.`,
    'Leave it out, and delete its rows if it should be empty again.',
  );
}

/** The commits, newest first, that have changed the table as its readers see it. */
const changesIn = (commits: Commit[]) =>
  commits.filter(
    (commit) =>
      commit.inCurrentLineage &&
      !isMaintenance(commit) &&
      (commit.version ?? commit.restoredVersion) !== null,
  );

/** What returning one table to a moment takes. */
export async function restoreVerdict(
  planner: Planner,
  table: Table,
  { time, again }: { time: number; again: boolean },
  task: Task,
): Promise<TableVerdict> {
  const noun = table.traits.versionNoun;
  const latest = await table.snapshot(undefined, task);
  const recent = await recentCommits(table, time + 1, task);
  let to: string;
  try {
    to = requireVersion(table, await table.snapshot(formatInstant(time), task));
  } catch (error) {
    if (!hasCode(error, 'version-unavailable')) throw error;
    const isEmpty = (await latest.totals(task)).rows === 0;
    return withoutVersion(table, recent, { time, isEmpty }, error);
  }
  const { commits } = recent;
  const hasNewSchema = commits.some(
    (commit) => commit.version === null && commit.category === 'schema' && timeOf(commit) > time,
  );
  const remark = hasNewSchema ? SCHEMA_STAYS : null;
  const undone = await takenBack(table, commits, task);
  const restoredAt = commits.findIndex(
    (commit) => commit.restoredVersion === to && timeOf(commit) > time && !undone.has(commit.id),
  );
  if (restoredAt >= 0) {
    const reason = `It went back to ${noun} ${to} at ${commits[restoredAt]?.timestamp ?? ''}.`;
    const since = changesIn(commits.slice(0, restoredAt)).filter(({ id }) => !undone.has(id));
    if (since.length === 0) return { state: 'undone', reason, remark };
    // A second run must not take away what was written after the first.
    if (!again) {
      const kept = `It has had ${plural(since.length, 'commit')} since, which only restoring it again would undo.`;
      return { state: 'undone', reason, remark: kept };
    }
  }
  if (to === latest.version)
    return { state: 'unchanged', reason: `It is at ${noun} ${to}, as it was then.`, remark };
  const place = commits.findIndex(({ version }) => version === to);
  if (commits[place]?.inCurrentLineage && changesIn(commits.slice(0, place)).length === 0)
    return {
      state: 'unchanged',
      reason: 'It has only been compacted or cleaned up since.',
      remark,
    };

  const intent = { kind: 'restore', to } as const;
  try {
    const plan = await planner.create(table.address, intent, task);
    return { state: 'changes', plan, followUps: [], remark };
  } catch (error) {
    if (!hasCode(error, 'nothing-to-change'))
      return { state: 'blocked', error: refusalIn(error), intent };
    return { state: 'unchanged', reason: `It holds what ${noun} ${to} held.`, remark };
  }
}
