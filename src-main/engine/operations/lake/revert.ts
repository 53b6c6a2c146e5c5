import { orElse, refuse, unsafe } from '../../../contract/errors';
import { quoted } from '../../../contract/command-line';
import { withParts } from '../../../contract/hints';
import type { Commit } from '../../../contract/history';
import type { FollowUp, TableVerdict } from '../../../contract/lake';
import type { Plan } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import {
  isBy,
  isIn,
  isMaintenance,
  isRestore,
  recentCommits,
  takenBack,
  type Period,
} from './commits';
import { Runs, type Parts, type Revert } from './runs';
import { refusalIn } from './scope';

export interface Job {
  /** The table's name in the lake. */
  name: string;
  writer: string;
  period: Period;
  options: Pick<Revert, 'key' | 'onConflict' | 'timeZone'>;
}

interface Run {
  /** Newest first. */
  commits: Commit[];
  intent: Revert;
}

/** `lineage` and the result are newest first. */
function runsOf(lineage: Commit[], chosen: Set<Commit>, { options }: Job): Run[] {
  const runs: Commit[][] = [];
  let isOpen = false;
  for (const commit of lineage) {
    if (chosen.has(commit)) {
      if (!isOpen) runs.push([]);
      runs.at(-1)?.push(commit);
    }
    isOpen = chosen.has(commit) || (isOpen && isMaintenance(commit));
  }
  return runs.map((commits) => {
    const [through = '', version = through] = [commits[0]?.id, commits.at(-1)?.id];
    const run = { version, ...(through !== version && { through }) };
    return { commits, intent: { kind: 'revert', ...run, ...options } };
  });
}

/** The job's commits that a revert leaves, in a sentence. */
function remarkOn(restores: number, aside: number, isCreator: boolean): string | null {
  const sentences = [
    restores > 0 && `Left: ${plural(restores, 'restore')} by this writer.`,
    aside > 0 && `Left: ${plural(aside, 'commit')} outside the current lineage.`,
    isCreator && 'The job created the table, which stays.',
  ];
  return sentences.filter(Boolean).join(' ') || null;
}

/** Says what can be done about a job that wrote `first`, which has no parent to go back to. */
function firstCommitRefusal(table: Table, job: Job, first: Commit, commits: Commit[]): Error {
  const noun = table.traits.versionNoun;
  const name = quoted(job.name);
  const leave = withParts`Leave the table out${{ cli: ` with --except ${name}`, window: '' }}`;
  const place = commits.indexOf(first);
  const replaced = commits.slice(place + 1).find(({ version }) => version !== null);
  if (replaced) {
    return unsafe(
      `The job replaced the table in ${noun} ${first.id}, so there are no changes of rows to take back.`,
      [...leave, `, and restore it by itself to a ${noun} from before ${first.timestamp}.`],
    );
  }
  const later = commits.slice(0, place).filter((one) => one.version && !isMaintenance(one));
  const next = later.findLast((commit) => isBy(job.writer, commit));
  const how = { cli: '`lakewright delete --where`', window: 'Change rows, in its Data view' };
  return unsafe(
    `The job wrote the table's first ${noun}, ${first.id}, so there is none before it to go back to.`,
    [
      ...leave,
      ...withParts`, and remove the rows that should go with ${how}.`,
      ...(next ? [` To revert only the job's later commits, start at ${next.timestamp}.`] : []),
    ],
  );
}

function followUpOf({ traits }: Table, { intent, commits }: Run): Omit<FollowUp, 'risks'> {
  const named = commits.map(({ id, version, timestamp, operation, writer, rows }) => {
    return { id, version, timestamp, operation, writer, rows };
  });
  return { intent, undoes: { versionNoun: traits.versionNoun, commits: named, isComplete: true } };
}

/** What reverting a job's commits in one table takes: one commit for each run, the newest first. */
export async function revertVerdict(
  parts: Parts,
  table: Table,
  job: Job,
  task: Task,
): Promise<TableVerdict> {
  refuse((await table.status(task)).damage);
  const { commits, wholeAfter } = await recentCommits(table, job.period.since, task);
  const inPeriod = commits.filter((commit) => isIn(job.period, commit));
  refuse(inPeriod.find(({ damage }) => damage)?.damage);
  if (wholeAfter !== null) {
    throw unsafe(
      "The table's history has been cleaned up since the period began, so the job's commits cannot all be found.",
      `Leave the table out, or start after ${wholeAfter}.`,
    );
  }
  const own = inPeriod.filter(
    (commit) => commit.version !== null && !isMaintenance(commit) && isBy(job.writer, commit),
  );
  const undone = await takenBack(table, commits, task);
  const standing = own.filter(({ id }) => !undone.has(id));
  // Our own reverts are of this category, and a second run must never choose them.
  const writes = standing.filter(({ category }) => category !== 'restore');
  const current = writes.filter(({ inCurrentLineage }) => inCurrentLineage);
  const first = current.find(({ parent }) => parent === null);
  const isCreator = first?.files.added === 0 && first.category === 'create';
  const chosen = new Set(current.filter((commit) => commit !== first));
  const restores = standing.filter(isRestore);
  const remark = remarkOn(restores.length, writes.length - current.length, isCreator);
  const nothingLeft = { state: 'undone', reason: 'No row is left that the job changed.' } as const;
  if (first && !isCreator) {
    const { rows } = await (await table.snapshot(undefined, task)).totals(task);
    const isOldest = commits.findLast(({ version }) => version !== null) === first;
    if (rows === 0 && isOldest) return { ...nothingLeft, remark };
    throw firstCommitRefusal(table, job, first, commits);
  }
  if (chosen.size === 0) {
    const back = own.length - standing.length;
    return back > 0
      ? {
          state: 'undone',
          reason: `The job's work, in ${plural(back, 'commit')}, has been undone.`,
          remark,
        }
      : { state: 'unchanged', reason: 'The job has no commit to revert here.', remark };
  }

  const lineage = commits.filter((commit) => commit.version !== null && commit.inCurrentLineage);
  const ownIds = new Set(own.map(({ id }) => id));
  const reverts = lineage.filter(
    ({ id, revertedVersion = '' }) => ownIds.has(revertedVersion) && !undone.has(id),
  );
  const runs = new Runs(parts, table, lineage, task);
  const followUps: FollowUp[] = [];
  const newer: Revert[] = [];
  let plan: Plan | null = null;
  for (const run of runsOf(lineage, chosen, job)) {
    const { intent } = run;
    if (await runs.wasPassedOver(intent, reverts)) continue;
    try {
      if (plan)
        followUps.push({ ...followUpOf(table, run), risks: await runs.check(intent, newer) });
      else
        plan = await parts.planner
          .create(table.address, intent, task)
          .catch(orElse(null, 'nothing-to-change'));
    } catch (error) {
      // By itself, an older run would meet another table than it does after the newer ones.
      return { state: 'blocked', error: refusalIn(error), intent: plan ? null : intent };
    }
    if (plan) newer.push(intent);
  }
  return plan ? { state: 'changes', plan, followUps, remark } : { ...nothingLeft, remark };
}
