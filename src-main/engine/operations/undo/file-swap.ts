import { isDeepStrictEqual } from 'node:util';
import { unsafe } from '../../../contract/errors';
import { withParts } from '../../../contract/hints';
import type { Commit } from '../../../contract/history';
import { partitionOf } from '../../conflicts/clashes';
import { originOf, separateCopies } from '../../model/copies';
import { fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import type { Snapshot } from '../../model/snapshot';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { netRows } from '../plans/row-counts';
import { mayChangeRows, type Step } from './reverted-step';

/** Reverts by metadata alone: the step's files go, and those that it replaced come back. */

const originIn = ({ location }: DataFile) => originOf(location);

/** Whether the files that the step wrote are all still there, and none that it removed is back. */
export function hasSameFiles({ made, since }: Step): boolean {
  const { added, removed } = separateCopies(since).changes;
  const [written, replaced] = [
    new Set(made.added.map(fileKey)),
    new Set(made.removed.map(originIn)),
  ];
  return (
    !removed.some((file) => written.has(fileKey(file))) &&
    !added.some((file) => replaced.has(originIn(file)))
  );
}

/** The later changes in the step's own partitions, unless a row can change partition. */
export function changesNear(base: Snapshot, step: Step, isKeyed: boolean): FileChanges {
  const since = separateCopies(step.since).changes;
  const own = [...step.made.added, ...step.made.removed];
  const fields = (file: DataFile) => JSON.stringify(file.partition().map(({ name }) => name));
  const layouts = new Set([...own, ...since.added, ...since.removed].map(fields));
  if (
    isKeyed ||
    layouts.size > 1 ||
    !isDeepStrictEqual(step.parent.partitioning, base.partitioning)
  )
    return since;
  const partitions = new Set(own.map(partitionOf));
  const near = (files: DataFile[]) => files.filter((file) => partitions.has(partitionOf(file)));
  return { added: near(since.added), removed: near(since.removed) };
}

/** Whether metadata shows that no later commit loaded the step's rows again, or deleted a copy. */
export function isUndisturbed({ made, own, later }: Step, near: FileChanges): boolean {
  const changers = later.filter(mayChangeRows);
  const mayBeLoaded = made.removed.length > 0 && near.added.length > 0 && changers.length > 0;
  const mayBeDeleted =
    made.added.length > 0 &&
    near.removed.length > 0 &&
    changers.some(({ category }) => category !== 'append');
  return (own.length > 0 && !own.some(mayChangeRows)) || !(mayBeLoaded || mayBeDeleted);
}

/** The later commit that has undone the step and still stands. */
async function undoneBy(
  { table, task }: PlanningContext,
  { commit: last, reverts, made, later }: Step,
): Promise<Commit | undefined> {
  const rewritten = new Set(made.added.map(originIn));
  const returning = new Set(made.removed.map(originIn).filter((origin) => !rewritten.has(origin)));
  const takenBack = new Set<string | null | undefined>();
  for (let index = later.length - 1; index >= 0 && made.removed.length > 0; index--) {
    const commit = later[index];
    if (commit?.category !== 'restore' || takenBack.has(commit.version)) continue;
    const { restoredVersion, revertedVersion, revertedThrough, parent } = commit;
    if (restoredVersion !== null) {
      const target = later.findIndex((earlier) => earlier.version === restoredVersion);
      if (target < 0 && restoredVersion !== last.version) return commit;
      index = Math.min(index, target + 1);
    } else if (parent !== null && commit.version !== null) {
      if (reverts && revertedVersion === reverts.version && revertedThrough === reverts.through)
        return commit;
      const [before, after] = [
        await table.snapshot(parent, task),
        await table.snapshot(commit.version, task),
      ];
      const { added } = await table.changedFiles(before, after, task);
      if (added.some((file) => returning.has(originIn(file)))) return commit;
      takenBack.add(revertedVersion);
    }
  }
  return undefined;
}

/** Rows that came back may have changed since, and without a key nothing shows that they are there. */
export async function requireNotUndone(planning: PlanningContext, step: Step): Promise<void> {
  const undoer = await undoneBy(planning, step);
  if (!undoer) return;
  throw unsafe(
    `Cannot revert ${step.name}: ${planning.table.traits.versionNoun} ${undoer.id} has undone it already.`,
    withParts`Its rows came back, and may have changed since. Only a key can find them now: name one with ${{ option: 'key' }}.`,
  );
}

export async function proposeSwap(
  planning: PlanningContext,
  { parent, commit, reverts, made, since, later, name }: Step,
): Promise<Pick<Proposal, 'staged' | 'netRows' | 'result' | 'prepare'>> {
  const { table, base, files, task } = planning;
  const { copies } = separateCopies(since);
  const undo = {
    added: made.removed,
    removed: made.added.map((file) => copies.get(fileKey(file)) ?? file),
  };
  const staged = await table.stage(base, { kind: 'revert', commit, parent, undo, reverts }, task);
  await files.require(table, staged.files.added, `revert ${name}`);
  return {
    staged,
    netRows: await netRows(planning, staged),
    ...(later.length === 0 && { result: parent }),
    async prepare(applying) {
      await staged.writeFiles?.(applying);
      return staged;
    },
  };
}
