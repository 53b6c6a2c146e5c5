import { isDeepStrictEqual } from 'node:util';
import { unsafe } from '../../../contract/errors';
import type { Commit, CommitCategory } from '../../../contract/history';
import type { IntentOf } from '../../../contract/intents';
import { type Risk, warning } from '../../../contract/plans';
import { count, listed, plural } from '../../../contract/text';
import { originOf, separateCopies } from '../../model/copies';
import { fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import { revertBlocked } from '../../model/outcomes';
import type { Schema } from '../../model/schema';
import type { Snapshot } from '../../model/snapshot';
import { firstWhere } from '../../util/collections';
import { commitsAfter } from '../history';
import { requireAllowed, requireVersion } from '../requirements';
import type { PlanningContext, Proposal } from './derivation';
import { countReloaded, identifyingColumns, nearReturning, netRows } from './row-counts';
import { undoneCommits } from './undone';

const MOST_NAMED = 3;

const originIn = ({ location }: DataFile) => originOf(location);

/** What later commits did to the files that the revert needs, as the end of a sentence. */
function clash(undo: FileChanges, since: FileChanges): string | undefined {
  const leaving = new Set(undo.removed.map(fileKey));
  const gone = since.removed.filter((file) => leaving.has(fileKey(file)));
  if (gone.length > 0) return `changed or removed ${plural(gone.length, 'file')} that it wrote`;
  const returning = new Set(undo.added.map(originIn));
  const back = since.added.filter((file) => returning.has(originIn(file)));
  return back.length > 0
    ? `already brought back ${plural(back.length, 'file')} that it removed`
    : undefined;
}

/**
 * The later commit that has undone this one and still stands. Its files may have been compacted
 * since, which hides it from a comparison with the latest version.
 */
async function undoneBy(
  { table, task }: PlanningContext,
  version: string,
  later: Commit[],
  undo: FileChanges,
): Promise<Commit | undefined> {
  const rewritten = new Set(undo.removed.map(originIn));
  const returning = new Set(undo.added.map(originIn).filter((origin) => !rewritten.has(origin)));
  const takenBack = new Set<string | null | undefined>();
  for (let index = later.length - 1; index >= 0 && returning.size > 0; index--) {
    const commit = later[index];
    if (commit?.category !== 'restore' || takenBack.has(commit.version)) continue;
    const { restoredVersion, revertedVersion, parent } = commit;
    if (restoredVersion !== null) {
      const target = later.findIndex((earlier) => earlier.version === restoredVersion);
      if (target < 0 && restoredVersion !== version) return commit;
      index = Math.min(index, target + 1);
    } else if (parent !== null && commit.version !== null) {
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

/** Throws if a later commit blocks the revert or has already made it. Returns the later commits. */
async function requireNoClash(
  planning: PlanningContext,
  commit: Snapshot,
  version: string,
  undo: FileChanges,
): Promise<Commit[]> {
  const { table, base, task } = planning;
  const noun = table.traits.versionNoun;
  const commits = await commitsAfter(table, version, base.version, task);
  if (!commits) {
    throw unsafe(
      `Cannot revert ${noun} ${version}: the table as it is now was not built on it.`,
      'It is on another branch, or has been rolled back already.',
    );
  }
  const clashAt = async (snapshot: Snapshot) =>
    clash(undo, separateCopies(await table.changedFiles(commit, snapshot, task)).changes);
  const deed = await clashAt(base);
  if (deed === undefined) {
    const undoer = await undoneBy(planning, version, commits, undo);
    if (!undoer) return commits;
    throw unsafe(
      `Cannot revert ${noun} ${version}: ${noun} ${undoer.id} has undone it already.`,
      'Its rows are back, in other files by now, and would be there twice.',
    );
  }
  const later = commits.map(({ id }) => id);
  const deedOf = async (candidate: string) => clashAt(await table.snapshot(candidate, task));
  const culprit =
    later[await firstWhere(later, async (candidate) => (await deedOf(candidate)) !== undefined)] ??
    version;
  throw revertBlocked(noun, version, culprit, (await deedOf(culprit)) ?? deed);
}

/** What a revert takes back: one commit, or one move of a branch. */
interface Step {
  commit: Snapshot;
  parent: Snapshot;
  undo: FileChanges;
  later: Commit[];
}

/** Throws if rows would be duplicated. Returns whether later files may hold changed copies. */
async function requireNotReloaded(
  planning: PlanningContext,
  step: Step,
  schema: Schema,
): Promise<boolean> {
  const { table, base, task } = planning;
  const { commit, parent, undo, later } = step;
  if (undo.added.length === 0 || later.length === 0) return false;
  const columns = identifyingColumns(base, parent, schema);
  const changesUpTo = async (snapshot: Snapshot) =>
    nearReturning(
      undo,
      separateCopies(await table.changedFiles(commit, snapshot, task)).changes,
      !base.rowKey?.length && isDeepStrictEqual(parent.partitioning, snapshot.partitioning),
    );
  const since = await changesUpTo(base);
  const doubled = await countReloaded(planning, undo, since, columns);
  if (doubled === 0) return since.added.length > 0;
  const hasReloaded = async ({ id }: Commit) => {
    const changes = await changesUpTo(await table.snapshot(id, task));
    return (await countReloaded(planning, undo, changes, columns)) > 0;
  };
  throw revertBlocked(
    table.traits.versionNoun,
    commit.version ?? '',
    later[await firstWhere(later, hasReloaded)]?.id ?? base.version ?? '',
    `loaded rows again that it removed, and ${plural(doubled, 'row')} would be there twice`,
  );
}

/** What the later commits would have done to the returning rows, had those been there. */
function staleRowRisks(noun: string, later: Commit[], hasNeighbours: boolean): Risk[] {
  const named = (...categories: CommitCategory[]) => {
    const ids = later.filter(({ category }) => categories.includes(category)).map(({ id }) => id);
    const more = ids.length > MOST_NAMED ? [`${count(ids.length - MOST_NAMED)} more`] : [];
    const list = listed([...ids.slice(0, MOST_NAMED), ...more]);
    return list && `${noun}${ids.length > 1 ? 's' : ''} ${list}`;
  };
  const changers = named('delete', 'update', 'merge', 'overwrite');
  const loaders = hasNeighbours && named('append', 'merge', 'overwrite', 'other');
  const sentences = [
    changers && `Rows return as they were, without the updates and deletes of ${changers}.`,
    loaders &&
      `No returning row is among those of ${loaders}, but one that was loaded again with other values would be there twice.`,
  ].filter(Boolean);
  return sentences.length > 0 ? [warning('later-changes-not-applied', sentences.join(' '))] : [];
}

/** Takes back the step from `parent` to `commit`, and keeps the commits that followed. */
export async function proposeStepBack(
  planning: PlanningContext,
  commit: Snapshot,
  parent: Snapshot,
): Promise<Omit<Proposal, 'intent' | 'title' | 'lead'>> {
  const { table, base, files, task } = planning;
  const noun = table.traits.versionNoun;
  const version = requireVersion(table, commit);
  const { added, removed } = await table.changedFiles(commit, parent, task);
  const later = await requireNoClash(planning, commit, version, { added, removed });
  const { copies } = separateCopies(await table.changedFiles(commit, base, task));
  const undo = { added, removed: removed.map((file) => copies.get(fileKey(file)) ?? file) };
  const staged = await table.stage(base, { kind: 'revert', commit, parent, undo }, task);
  await files.require(table, staged.files.added, `revert ${noun} ${version}`);
  const step = { commit, parent, undo, later };
  const hasNeighbours = await requireNotReloaded(planning, step, staged.schema);
  const net = await netRows(planning, staged);
  const returnsRows = added.length > 0 && net?.added !== 0;
  const risks = returnsRows ? staleRowRisks(noun, later, hasNeighbours) : [];
  return {
    staged: { ...staged, risks: [...risks, ...staged.risks] },
    undoes: await undoneCommits(planning, version, [requireVersion(table, parent)]),
    netRows: net,
    ...(later.length === 0 && { result: parent }),
    async prepare(applying) {
      await staged.writeFiles?.(applying);
      return staged;
    },
  };
}

export async function proposeRevert(
  planning: PlanningContext,
  intent: IntentOf<'revert'>,
): Promise<Proposal> {
  const { table, base, task } = planning;
  requireAllowed(base, 'revert');
  const noun = table.traits.versionNoun;
  const commit = await table.snapshot(intent.version, task);
  const version = requireVersion(table, commit);
  if (commit.parent === null) {
    throw unsafe(
      `Cannot revert ${noun} ${version}: it is the first that the table has on record.`,
      'There is nothing before it to go back to. Choose a later one.',
    );
  }
  return {
    ...(await proposeStepBack(planning, commit, await table.snapshot(commit.parent, task))),
    intent: { kind: 'revert', version },
    title: `Revert ${noun} ${version}`,
    lead: `Reverting ${noun} ${version} of ${table.name}`,
  };
}
