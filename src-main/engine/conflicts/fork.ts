import type { Clash, CommitLabel, Fork, ConcurrentCommit } from '../../contract/conflicts';
import type { Commit } from '../../contract/history';
import type { WinningCommit, ConflictCheck } from '../model/conflict-checker';
import type { Conflict } from '../model/outcomes';
import type { ReadWriteSet } from '../model/read-write-set';
import type { Snapshot } from '../model/snapshot';
import { relativeTo } from '../storage/locations';
import { outlineOf, partsOf, whyBothLand } from './outline';

const MOST_RIVALS = 50;

/** What a conflict check needs to know about the table. */
export interface ConflictContext {
  check: ConflictCheck;
  base: Snapshot;
  /** The table's folder. */
  root: string;
  versionNoun: string;
}

export function labelOf(commit: CommitLabel): CommitLabel {
  const { id, version, operation, category, writer, timestamp } = commit;
  return { id, version, operation, category, writer, timestamp };
}

export function nameOf({ operation, writer, version }: CommitLabel): string {
  return `${operation}${writer ? ` by ${writer}` : ''}${version === null ? '' : ` (${version})`}`;
}

function withShortPaths(root: string, { overlap, ...clash }: Clash): Clash {
  const files = overlap.files.map((location) => relativeTo(root, location));
  return { ...clash, overlap: { ...overlap, files } };
}

/** Checks a change against each commit that followed its base, oldest first. */
export function forkOf(
  { check, base, root, versionNoun }: ConflictContext,
  ours: ReadWriteSet,
  winningCommits: WinningCommit[],
  obstacle: string | null = null,
): Fork {
  const judged = winningCommits.map((winningCommit) => ({
    ...winningCommit,
    clashes: check(ours, winningCommit.readWriteSet, base).map((clash) =>
      withShortPaths(root, clash),
    ),
  }));
  const clashing = judged.filter(({ clashes }) => clashes.length > 0);
  const kept = new Set([...new Set([...clashing, ...judged])].slice(0, MOST_RIVALS));
  const breaks = clashing.flatMap(({ label, clashes }) =>
    clashes.map((clash) => ({ rival: label.id, clash })),
  );
  const contested = new Set(breaks.flatMap(({ clash }) => clash.overlap.partitions));
  const rivals = judged
    .filter((one) => kept.has(one))
    .map(({ label, readWriteSet, clashes }): ConcurrentCommit => ({
      ...labelOf(label),
      change: outlineOf(readWriteSet, contested),
      clashes,
      reason: clashes.length > 0 ? null : whyBothLand(ours, readWriteSet),
    }));
  const isStopped = clashing.length > 0 || obstacle !== null;
  return {
    verdict: isStopped ? 'conflict' : winningCommits.length > 0 ? 'compatible' : 'current',
    versionNoun,
    baseVersion: base.version,
    isolation: ours.isolation,
    ours: outlineOf(ours, contested),
    rivals,
    rivalCount: winningCommits.length,
    parts: partsOf(ours).map((part) => ({
      ...part,
      broken: breaks.find(({ clash }) => clash.part === part.part) ?? null,
    })),
    obstacle,
  };
}

/** For a change that cannot be worked out on its base any more. `winners` are newest first. */
export function forkWithoutBase(
  { versionNoun, baseVersion }: Pick<Fork, 'versionNoun' | 'baseVersion'>,
  winners: Commit[],
): Fork {
  return {
    verdict: 'conflict',
    versionNoun,
    baseVersion,
    isolation: 'serializable',
    ours: null,
    rivals: winners
      .toReversed()
      .slice(0, MOST_RIVALS)
      .map((commit) => ({
        ...labelOf(commit),
        change: { category: commit.category, summary: '', partitions: [], partitionCount: 0 },
        clashes: [],
        reason: null,
      })),
    rivalCount: winners.length,
    parts: [],
    obstacle: 'The table has changed, and the plan can no longer be worked out on its base.',
  };
}

/** The outcome of a commit that lost. `winners` are newest first. */
export function lostAt(fork: Fork, winners: Commit[]): Conflict {
  const rival = fork.rivals.find(({ clashes }) => clashes.length > 0);
  const [clash] = rival?.clashes ?? [];
  const cause = rival && clash && `${nameOf(rival)} ${clash.deed}`;
  const file = clash?.overlap.files[0];
  const example =
    file && `${clash.overlap.fileCount > 1 ? 'One of its files' : 'The file'} is ${file}.`;
  const message = [cause, example, fork.obstacle, 'Nothing was changed.'].filter(Boolean).join(' ');
  return { outcome: 'conflicted', message, winners, fork };
}
