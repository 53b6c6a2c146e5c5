import { LakewrightError } from '../../../contract/errors';
import type { Commit } from '../../../contract/history';
import type { Intent, Risk } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import { firstWhere } from '../../model/collections';
import { originOf, separateCopies } from '../../model/copies';
import { fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import { revertBlocked } from '../../model/outcomes';
import type { Snapshot } from '../../model/table';
import { commitsAfter } from '../history';
import { requireAllowed, requireVersion } from '../requirements';
import type { Ground, Proposal } from './proposal';

const STALE_ROWS: Risk = {
  code: 'later-changes-not-applied',
  severity: 'warning',
  message:
    'Rows return as they were then. Later updates and deletes did not see them, and rows loaded again since will be there twice.',
};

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
  { table, task }: Ground,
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

async function requireNoClash(
  ground: Ground,
  commit: Snapshot,
  version: string,
  undo: FileChanges,
): Promise<void> {
  const { table, base, task } = ground;
  const noun = table.traits.versionNoun;
  const commits = await commitsAfter(table, version, base.version, task);
  if (!commits) {
    throw new LakewrightError(
      'unsafe-operation',
      `Cannot revert ${noun} ${version}: the table as it is now was not built on it.`,
      {
        hint: 'It is on another branch, or has been rolled back already.',
      },
    );
  }
  const clashAt = async (snapshot: Snapshot) =>
    clash(undo, separateCopies(await table.changedFiles(commit, snapshot, task)).changes);
  const deed = await clashAt(base);
  if (deed === undefined) {
    const undoer = await undoneBy(ground, version, commits, undo);
    if (!undoer) return;
    throw new LakewrightError(
      'unsafe-operation',
      `Cannot revert ${noun} ${version}: ${noun} ${undoer.id} has undone it already.`,
      {
        hint: 'Its rows are back, in other files by now, and would be there twice.',
      },
    );
  }
  const later = commits.map(({ id }) => id);
  const deedOf = async (candidate: string) => clashAt(await table.snapshot(candidate, task));
  const culprit =
    later[await firstWhere(later, async (candidate) => (await deedOf(candidate)) !== undefined)] ??
    version;
  throw revertBlocked(noun, version, culprit, (await deedOf(culprit)) ?? deed);
}

export async function proposeRevert(
  ground: Ground,
  intent: Intent & { kind: 'revert' },
): Promise<Proposal> {
  const { table, base, files, task } = ground;
  requireAllowed(base, 'revert');
  const noun = table.traits.versionNoun;
  const commit = await table.snapshot(intent.version, task);
  const version = requireVersion(table, commit);
  if (commit.parent === null) {
    throw new LakewrightError(
      'unsafe-operation',
      `Cannot revert ${noun} ${version}: it is the first that the table has on record.`,
      {
        hint: 'There is nothing before it to go back to. Choose a later one.',
      },
    );
  }
  const parent = await table.snapshot(commit.parent, task);
  const { added, removed } = await table.changedFiles(commit, parent, task);
  await requireNoClash(ground, commit, version, { added, removed });
  const { copies } = separateCopies(await table.changedFiles(commit, base, task));
  const undo = { added, removed: removed.map((file) => copies.get(fileKey(file)) ?? file) };
  const staged = await table.stage(base, { kind: 'revert', commit, parent, undo }, task);
  await files.require(table, staged.files.added, `revert ${noun} ${version}`);
  const isNewest = version === base.version;
  return {
    intent: { kind: 'revert', version },
    title: `Revert ${noun} ${version}`,
    lead: `Reverting ${noun} ${version} of ${table.name}`,
    staged:
      isNewest || undo.added.length === 0
        ? staged
        : { ...staged, risks: [STALE_ROWS, ...staged.risks] },
    ...(isNewest && { result: parent }),
    async prepare(applying) {
      await staged.writeFiles?.(applying);
      return staged;
    },
  };
}
