import { hasCode } from '../../contract/errors';
import type { FileChanges } from '../model/data-file';
import { collectFiles, compareFiles, compareSnapshots, totalsOf } from '../model/file-sets';
import type { Task } from '../util/task';
import { DeltaFile } from './data-file';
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
          // The caller then reads each checkpoint separately, so that the error names the bad one.
          if (!hasCode(error, 'broken-table')) throw error;
          return undefined;
        });
  return names && new Set([...names, ...from.tailNames(), ...to.tailNames()]);
}

/** Splits a version's files into those with these names, and the count and size of the rest. */
async function split(snapshot: DeltaSnapshot, names: Set<string>, task: Task) {
  await snapshot.state.prepare(names, task);
  const named = await collectFiles(snapshot.filesNamed(names, task), (file) =>
    names.has(actionFileName(DeltaFile.of(file).add)),
  );
  const [all, some] = [await snapshot.totals(task), totalsOf(named)];
  return { named, others: [all.files - some.files, all.bytes - some.bytes].join() };
}

/** Compares only the files that can differ, going by the commits between or the checkpoints. */
export async function changedFiles(
  from: DeltaSnapshot,
  to: DeltaSnapshot,
  task: Task,
): Promise<FileChanges> {
  for (const findNames of [namesInCommits, namesInCheckpoints]) {
    const names = await findNames(from, to, task);
    if (!names) continue;
    const [before, after] = [await split(from, names, task), await split(to, names, task)];
    // A commit that was truncated at a line end still parses, and nothing else reads it once a
    // checkpoint follows it.
    if (before.others === after.others) return compareFiles(before.named, after.named);
  }
  return compareSnapshots(from, to, task);
}
