import { mapBounded } from '../model/concurrency';
import type { Task } from '../model/context';
import type { FileChanges } from '../model/data-file';
import { collectFiles, compareFiles, compareSnapshots } from '../model/file-sets';
import { LogDamage } from './log/damage';
import { actionFileName } from './log/paths';
import type { DeltaSnapshot } from './snapshot';

/** Past this many commits, comparing the two file lists is the cheaper way. */
const MAX_COMMITS_TO_READ = 500;

async function namesTouchedBetween(
  from: DeltaSnapshot,
  to: DeltaSnapshot,
): Promise<Set<string> | undefined> {
  const older = Math.min(from.state.version, to.state.version);
  const length = Math.abs(from.state.version - to.state.version);
  if (length > MAX_COMMITS_TO_READ) return undefined;
  try {
    const commits = await mapBounded(Array.from({ length }), (_, index) =>
      from.log.commit(older + 1 + index),
    );
    return new Set(
      commits.flatMap(({ adds, removes }) => [...adds, ...removes].map(actionFileName)),
    );
  } catch (error) {
    if (error instanceof LogDamage) return undefined;
    throw error;
  }
}

/** Looks only at the files that the commits in between name, where those commits survive. */
export async function changedFiles(
  from: DeltaSnapshot,
  to: DeltaSnapshot,
  task: Task,
): Promise<FileChanges> {
  const names = await namesTouchedBetween(from, to);
  if (!names) return compareSnapshots(from, to, task);
  return compareFiles(
    await collectFiles(from.filesNamed(names, task)),
    await collectFiles(to.filesNamed(names, task)),
  );
}
