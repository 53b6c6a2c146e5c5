import { hasCode } from '../../contract/errors';
import type { Task } from '../model/context';
import type { FileChanges } from '../model/data-file';
import { collectFiles, compareFiles, compareSnapshots } from '../model/file-sets';
import { namesThatDiffer } from './log/checkpoint-paths';
import { LogDamage } from './log/damage';
import { actionFileName } from './log/paths';
import type { DeltaSnapshot } from './snapshot';

/** Past this many commits, comparing the two file lists is the cheaper way. */
const MAX_COMMITS_TO_READ = 500;

async function namesInCommits(
  from: DeltaSnapshot,
  to: DeltaSnapshot,
  task: Task,
): Promise<Set<string> | undefined> {
  const older = Math.min(from.state.version, to.state.version);
  const length = Math.abs(from.state.version - to.state.version);
  if (length > MAX_COMMITS_TO_READ) return undefined;
  const names = new Set<string>();
  const versions = Array.from({ length }, (_, index) => older + 1 + index);
  for (const commit of await from.log.commits(versions, task)) {
    if (commit instanceof LogDamage) return undefined;
    for (const action of [...commit.adds, ...commit.removes]) names.add(actionFileName(action));
  }
  return names;
}

async function namesInCheckpoints(
  { state: from }: DeltaSnapshot,
  { state: to }: DeltaSnapshot,
  task: Task,
): Promise<Set<string> | undefined> {
  const [left, right] = [from.checkpoint?.stored, to.checkpoint?.stored];
  if (!left || !right) return undefined;
  const names =
    left === right
      ? []
      : await namesThatDiffer(left, right, task).catch((error: unknown) => {
          // Reading each alone names the one at fault.
          if (!hasCode(error, 'broken-table')) throw error;
          return undefined;
        });
  return names && new Set([...names, ...from.tailNames(), ...to.tailNames()]);
}

/** Looks only at the files that can differ, by the commits in between or else by the checkpoints. */
export async function changedFiles(
  from: DeltaSnapshot,
  to: DeltaSnapshot,
  task: Task,
): Promise<FileChanges> {
  const names =
    (await namesInCommits(from, to, task)) ?? (await namesInCheckpoints(from, to, task));
  if (!names) return compareSnapshots(from, to, task);
  return compareFiles(
    await collectFiles(from.filesNamed(names, task)),
    await collectFiles(to.filesNamed(names, task)),
  );
}
