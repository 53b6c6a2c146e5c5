import type { Commit } from './history';

type Entry = Pick<
  Commit,
  | 'id'
  | 'version'
  | 'parent'
  | 'restoredVersion'
  | 'revertedVersion'
  | 'revertedThrough'
  | 'revertedMove'
>;

/**
 * The ids of the commits, given newest first, that a restore or a revert has undone. One that was
 * itself undone undoes nothing, and commits on other branches are untouched.
 */
export function undoneCommits(commits: Entry[]): Set<string> {
  const undone = new Set<string>();
  const reverted = new Set<string | null>();
  const revertedMoves = new Set<string>();
  let span: { target: string; next: string | null } | null = null;
  /** The first commit of each reverted run, by the newest of the run that is yet to be met. */
  const runs = new Map<string | null, string>();
  for (const commit of commits) {
    const { id, version, parent, restoredVersion, revertedVersion, revertedMove } = commit;
    const first = version === null ? undefined : runs.get(version);
    if (first !== undefined) {
      reverted.add(version);
      if (version !== first) runs.set(parent, first);
    }
    if (span && version === span.target) span = null;
    if (!span) {
      const move = `${parent ?? ''} ${restoredVersion ?? ''}`;
      if (reverted.has(version) || revertedMoves.delete(move)) undone.add(id);
      else if (revertedMove) revertedMoves.add(`${revertedMove.from} ${revertedMove.to}`);
      else if (revertedVersion !== undefined)
        runs.set(commit.revertedThrough ?? revertedVersion, revertedVersion);
      else if (restoredVersion !== null) span = { target: restoredVersion, next: parent };
    } else if (version === null) {
      if (restoredVersion !== null) undone.add(id);
    } else if (version === span.next) {
      undone.add(id);
      span.next = parent;
    }
  }
  return undone;
}
