import { hasCode, LakewrightError, orElse, refuse, unsafe } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { Commit } from '../../../contract/history';
import type { IntentOf } from '../../../contract/intents';
import type { FollowUp, TableVerdict } from '../../../contract/lake';
import type { Plan } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Table } from '../../model/table';
import type { Task } from '../../util/task';
import type { Planner } from '../plans/planner';
import { openReadable } from '../plans/targets';
import type { Tables } from '../tables';
import { revertConflicts } from '../undo/revert';
import { planningInZone } from '../zones/check';
import { isBy, isIn, isMaintenance, recentCommits, takenBack, type Period } from './commits';
import { refusalIn } from './scope';

type Revert = IntentOf<'revert'>;

const CONFLICTS_AT_ONCE = 50_000;

export interface Job {
  writer: string;
  period: Period;
  options: Pick<Revert, 'key' | 'onConflict' | 'timeZone'>;
}

interface Parts {
  tables: Tables;
  planner: Planner;
}

/** Some of a job's commits, newest first, with nothing but maintenance between them. */
interface Run {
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

/**
 * Throws unless the run conflicts only with the job's own newer runs, which go first. Another
 * writer's change that the next run overwrote shows only in the table as it was before that run.
 */
async function requireOwnConflicts(
  { tables }: Parts,
  table: Table,
  { intent }: Run,
  newer: Run[],
  task: Task,
): Promise<void> {
  const { latest, planningOn } = await openReadable(tables, table.address, task);
  const own = new Set(newer.flatMap(({ commits }) => commits.map(({ id }) => id)));
  const beforeNext = newer.at(-1)?.commits.at(-1)?.parent ?? undefined;
  for (const base of [await table.snapshot(beforeNext, task), await latest()]) {
    const planning = planningInZone(planningOn(base), intent);
    for (let offset = 0, total = 1; offset < total; offset += CONFLICTS_AT_ONCE) {
      const page = await revertConflicts(planning, intent, { offset, limit: CONFLICTS_AT_ONCE });
      const foreign = page.conflicts.find(({ setBy }) => !setBy || !own.has(setBy.id));
      total = page.total;
      if (!foreign) continue;
      const noun = table.traits.versionNoun;
      const culprit = foreign.setBy ? `${noun} ${foreign.setBy.id}` : 'a later commit';
      throw new LakewrightError(
        'cells-conflict',
        `Cannot revert ${noun} ${intent.version}${intent.through ? ` to ${intent.through}` : ''}: ${culprit}, which is not the job's, has changed the same rows.`,
        {
          hint: withParts`Use ${{ option: 'onConflict' }} keep to leave the later values, or override to take the old ones.`,
        },
      );
    }
  }
}

/** Checks an older run as far as that can be done before the newer ones have been reverted. */
async function followUp(
  parts: Parts,
  table: Table,
  run: Run,
  newer: Run[],
  task: Task,
): Promise<FollowUp> {
  const { intent, commits } = run;
  const trial = await parts.planner
    .create(table.address, intent, task)
    .catch(async (error: unknown) => {
      if (hasCode(error, 'cells-conflict'))
        await requireOwnConflicts(parts, table, run, newer, task);
      // Reverting a newer run may bring back the rows that this one wrote.
      else if (!hasCode(error, 'nothing-to-change')) throw error;
    });
  const named = commits.map(({ id, version, timestamp, operation, writer, rows }) => {
    return { id, version, timestamp, operation, writer, rows };
  });
  return {
    intent,
    undoes: { versionNoun: table.traits.versionNoun, commits: named, isComplete: true },
    risks: trial?.risks ?? [],
  };
}

/** The job's commits that a revert leaves, in a sentence. */
function remarkOn(restores: number, aside: number): string | null {
  const sentences = [
    restores > 0 && `Left: ${plural(restores, 'restore')} by this writer.`,
    aside > 0 && `Left: ${plural(aside, 'commit')} outside the current lineage.`,
  ];
  return sentences.filter(Boolean).join(' ') || null;
}

/** What reverting a job's commits in one table takes: one commit for each run, the newest first. */
export async function revertVerdict(
  parts: Parts,
  table: Table,
  job: Job,
  task: Task,
): Promise<TableVerdict> {
  refuse((await table.status(task)).damage);
  const { commits, truncated } = await recentCommits(table, job.period.since, task);
  const inPeriod = commits.filter((commit) => isIn(job.period, commit));
  refuse(inPeriod.find(({ damage }) => damage)?.damage);
  if (truncated) {
    throw unsafe(
      "The table's history has been cleaned up since the period began, so the job's commits cannot all be found.",
      `Leave the table out, or start after ${commits.findLast(({ version }) => version)?.timestamp ?? 'its oldest commit'}.`,
    );
  }
  const own = inPeriod.filter(
    (commit) => commit.version !== null && !isMaintenance(commit) && isBy(job.writer, commit),
  );
  const undone = takenBack(commits);
  const standing = own.filter(({ id }) => !undone.has(id));
  // Our own reverts are of this category, and a second run must never choose them.
  const writes = standing.filter(({ category }) => category !== 'restore');
  const chosen = new Set(writes.filter(({ inCurrentLineage }) => inCurrentLineage));
  const restores = standing.filter(({ restoredVersion }) => restoredVersion !== null);
  const remark = remarkOn(restores.length, writes.length - chosen.size);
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
  const runs = runsOf(lineage, chosen, job);
  const followUps: FollowUp[] = [];
  let plan: Plan | null = null;
  for (const [index, run] of runs.entries()) {
    const { intent } = run;
    try {
      if (plan) followUps.push(await followUp(parts, table, run, runs.slice(0, index), task));
      else
        plan = await parts.planner
          .create(table.address, intent, task)
          .catch(orElse(null, 'nothing-to-change'));
    } catch (error) {
      return { state: 'blocked', error: refusalIn(error), intent };
    }
  }
  return plan
    ? { state: 'changes', plan, followUps, remark }
    : { state: 'undone', reason: 'No row is left that the job changed.', remark };
}
