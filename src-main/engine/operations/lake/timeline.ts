import type { Commit } from '../../../contract/history';
import type { CommitFilter, LakeCommit, LakeTimeline } from '../../../contract/lake';
import { jobOf } from '../../../contract/lake-text';
import type { LakeListing, TableEntry } from '../../../contract/tables';
import type { Task } from '../../util/task';
import type { Tables } from '../tables';
import { isBy, isIn, periodOf, recentCommits, takenBack, timeOf } from './commits';
import { eachTable, refusalIn } from './scope';

const MOST_WRITERS = 100;

/** One list of the tables' commits. A table that cannot be read is named, and stops no other. */
export async function lakeTimeline(
  tables: Tables,
  { root, tables: entries, problems }: LakeListing,
  { filter, limit = Infinity }: { filter: CommitFilter; limit?: number },
  task: Task,
): Promise<LakeTimeline> {
  const period = periodOf(filter);
  const { writer, categories } = filter;
  const matches = (commit: Commit) =>
    isIn(period, commit) &&
    (writer === undefined || isBy(writer, commit)) &&
    (!categories?.length || categories.includes(commit.category));
  const lastSeen = new Map<string, number>();

  async function read({ address }: TableEntry, quiet: Task) {
    const table = await tables.open(address, quiet);
    let found = 0;
    const { commits, wholeAfter } = await recentCommits(
      table,
      period.since,
      quiet,
      (commit) => matches(commit) && ++found > limit,
    );
    const inPeriod = commits.filter((commit) => isIn(period, commit));
    for (const commit of inPeriod) {
      const job = jobOf(commit);
      if (job !== null) lastSeen.set(job, Math.max(lastSeen.get(job) ?? 0, timeOf(commit)));
    }
    const undone = await takenBack(table, commits, quiet);
    return {
      own: inPeriod.filter(matches).map((commit) => ({ commit, undone: undone.has(commit.id) })),
      truncated: wholeAfter !== null,
      // A damaged commit names no writer, and may be one of those that are looked for.
      error: inPeriod.find(({ damage }) => damage)?.damage ?? null,
    };
  }

  const histories = await eachTable(entries, 'Reading', task, async (entry, quiet) => ({
    entry,
    ...(await read(entry, quiet).catch((error: unknown) => ({
      own: [],
      truncated: false,
      error: refusalIn(error),
    }))),
  }));
  const all = histories
    .flatMap(({ own }, table) => own.map((one) => ({ table, ...one, time: timeOf(one.commit) })))
    .sort((left, right) => right.time - left.time);
  const commits = all
    .slice(0, limit)
    .map(({ table, commit, undone }): LakeCommit => ({ table, commit, undone }));
  const counts = new Map<number, number>();
  for (const { table } of commits) counts.set(table, (counts.get(table) ?? 0) + 1);
  return {
    root,
    tables: histories.map(({ entry, truncated, error }, index) => {
      return { ...entry, commits: counts.get(index) ?? 0, truncated, error };
    }),
    commits,
    more: all.length > limit,
    writers: [...lastSeen]
      .sort(([, left], [, right]) => right - left)
      .slice(0, MOST_WRITERS)
      .map(([name]) => name),
    problems,
  };
}
