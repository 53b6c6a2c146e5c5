import { tryOr } from '../../../contract/errors';
import { neededFiles } from '../../model/data-file';
import type { Problem } from '../../model/doctor';
import { collectFiles } from '../../model/file-sets';
import { lostOldFiles } from '../../scan/old-files';
import { isInside } from '../../storage/locations';
import { DeltaFile } from '../data-file';
import { operationOf } from '../log/completeness';
import { actionFileName } from '../log/paths';
import type { DeltaSnapshot } from '../snapshot';
import { deletedFileRetention } from '../write/retention';
import type { LogSurvey } from './survey';

const REMOVES_TO_CHECK = 200;

/** A repair removes files because they are damaged. */
const EXPLAINS_LOSS = /^(?:FSCK|REPAIR)$/;

/** Files that only older versions need: torn ones, and missing ones that no vacuum accounts for. */
export async function oldFileAdvice(
  survey: LogSurvey,
  snapshot: DeltaSnapshot,
): Promise<Problem[]> {
  const { log, examineOptions, context } = survey;
  const commits = survey.commitsInOrder();
  const [vacuumed = -1] =
    commits.findLast(([, { commitInfo }]) => operationOf(commitInfo).startsWith('VACUUM')) ?? [];
  const expired = context.now() - deletedFileRetention(snapshot);
  const removes = commits
    .filter(([, { commitInfo }]) => !EXPLAINS_LOSS.test(operationOf(commitInfo)))
    .flatMap(([version, actions]) => actions.removes.map((remove) => ({ version, remove })))
    .slice(examineOptions.deep ? 0 : -REMOVES_TO_CHECK);
  if (removes.length === 0) return [];
  const names = new Set(removes.map(({ remove }) => actionFileName(remove)));
  const live = await collectFiles(snapshot.filesNamed(names, examineOptions.task));
  const seen = new Set(live.flatMap(neededFiles).map(({ location }) => location));
  const needed = removes.toReversed().flatMap(({ version, remove }) => {
    const { size, deletionTimestamp } = remove;
    if (typeof size !== 'number') return [];
    const mayBeGone =
      version < vacuumed || typeof deletionTimestamp !== 'number' || deletionTimestamp < expired;
    const view = () => new DeltaFile(log, snapshot.definition, { ...remove, size });
    return tryOr(() => neededFiles(view()), [], 'broken-table')
      .filter(
        ({ location }) => isInside(log.root, location) && !seen.has(location) && seen.add(location),
      )
      .map((file) => ({ ...file, version: String(version - 1), mayBeGone }));
  });
  return lostOldFiles(context.storage, log.root, needed, examineOptions.task);
}
