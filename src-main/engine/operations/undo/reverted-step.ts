import { invalidInput, unsafe } from '../../../contract/errors';
import type { Commit, CommitCategory } from '../../../contract/history';
import type { IntentOf } from '../../../contract/intents';
import type { RevertedCommits } from '../../model/change';
import type { FileChanges } from '../../model/data-file';
import type { Schema } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import { commitsAfter } from '../history';
import type { PlanningContext } from '../plans/derivation';
import { requireVersion } from '../requirements';

/** What a revert takes back: one commit, a run of them, or one move of a branch. */
export interface Step {
  parent: Snapshot;
  /** The last of a run. */
  commit: Snapshot;
  /** Undefined for a move. */
  reverts: RevertedCommits | undefined;
  /** The file changes from `parent` to `commit`, and from `commit` to the base. */
  made: FileChanges;
  since: FileChanges;
  /** The commits of the step, and those that followed it, oldest first. */
  own: Commit[];
  later: Commit[];
  /** As in "version 7", or "versions 7 to 9". */
  name: string;
  /** The schema of the step's last commit, unless that is `commit`. */
  schema?: Schema;
  /**
   * Set if the base was not built on `commit`, so that `later` does not lead from it. This is the
   * last version that both were built on, or null if that is not known.
   */
  fork?: Snapshot | null;
}

const KEEPING_ROWS = new Set<CommitCategory>(['compaction', 'maintenance']);

/** False for a commit that only moved rows between files. */
export const mayChangeRows = ({ category }: Commit) => !KEEPING_ROWS.has(category);

/** What each of the later commits did, by version. Lost metadata leaves some out. */
export async function laterChanges(
  { table, base, task }: PlanningContext,
  { later: [first] }: Step,
): Promise<Map<string, () => Promise<FileChanges>>> {
  if (!first) return new Map();
  const { steps } = await table.fileHistory(base, first.parent ?? undefined, task);
  const hasEqualityDeletes = steps.some(({ equalityFiles }) => equalityFiles);
  const snapshotAt = (step: number) => table.snapshot(steps[step]?.commit.version, task);
  // The first step adds all of its version's files, whichever commit wrote them.
  return new Map(
    steps
      .slice(1)
      .map(({ commit, files }, previous) => [
        commit.version,
        async () =>
          hasEqualityDeletes
            ? table.changedFiles(await snapshotAt(previous), await snapshotAt(previous + 1), task)
            : files,
      ]),
  );
}

export async function stepBetween(
  { table, base, branch, task }: PlanningContext,
  parent: Snapshot,
  commit: Snapshot,
  reverts?: RevertedCommits,
): Promise<Step> {
  const noun = table.traits.versionNoun;
  const [before, last] = [requireVersion(table, parent), requireVersion(table, commit)];
  const name = reverts?.through ? `${noun}s ${reverts.version} to ${last}` : `${noun} ${last}`;
  const all = await commitsAfter(table, reverts ? before : last, base.version, task);
  const ownCount = (all ?? []).findIndex(({ version }) => version === last) + 1;
  if (!all || (reverts && ownCount === 0)) {
    throw unsafe(
      `Cannot revert ${name}: ${branch === undefined ? 'the table' : `the branch ${branch}`} as it is now was not built on it.`,
      'It is on another branch, or has been rolled back already.',
    );
  }
  return {
    ...{ parent, commit, reverts, name },
    made: await table.changedFiles(parent, commit, task),
    since: await table.changedFiles(commit, base, task),
    own: all.slice(0, ownCount),
    later: all.slice(ownCount),
  };
}

export async function revertedStep(
  planning: PlanningContext,
  intent: IntentOf<'revert'>,
): Promise<Step & { reverts: RevertedCommits }> {
  const { table, task } = planning;
  const noun = table.traits.versionNoun;
  const first = await table.snapshot(intent.version, task);
  const last = intent.through === undefined ? first : await table.snapshot(intent.through, task);
  const [version, through] = [requireVersion(table, first), requireVersion(table, last)];
  if (first.parent === null) {
    throw unsafe(
      `Cannot revert ${noun} ${version}: it is the first that the table has on record.`,
      'There is nothing before it to go back to. Choose a later one.',
    );
  }
  if (!(await commitsAfter(table, version, through, task))) {
    throw invalidInput(
      `There is no run from ${noun} ${version} to ${noun} ${through}, which was not built on it.`,
      'Name the older commit first.',
    );
  }
  const reverts = { version, ...(through !== version && { through }) };
  const parent = await table.snapshot(first.parent, task);
  return { ...(await stepBetween(planning, parent, last, reverts)), reverts };
}
