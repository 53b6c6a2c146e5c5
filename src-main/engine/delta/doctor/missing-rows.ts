import type { Loss } from '../../../contract/doctor';
import { relativeTo } from '../../storage/locations';
import { sumOf } from '../../util/collections';
import type { Add } from '../log/actions';
import { lacksAdds, mayWriteFiles, type ExpectedCounts } from '../log/completeness';
import { recordCount } from '../statistics';
import { checksumSurplus } from './inferred-removes';
import { skippedParts } from './jobs';
import type { LostCommit } from './lost-commit';
import type { Traces } from './traces';

export const rowsOf = (adds: Add[]) => sumOf(adds, (add) => recordCount(add) ?? 0);
export const lossAt = (path: string, rows: number | null): Loss => ({
  path,
  rows,
  partition: '',
  ranges: [],
});

export function commitPath({ survey, version }: LostCommit): string {
  return relativeTo(survey.log.root, survey.log.commitPath(version));
}

/** The rows that the commit wrote and that cannot be found. */
export async function missingRows(
  { lost, traces, expected }: { lost: LostCommit; traces: Traces; expected: ExpectedCounts },
  adds: Add[],
  gone: Add[],
): Promise<Loss[]> {
  const { survey, partial } = lost;
  const whole = [lossAt(commitPath(lost), null)];
  if (expected.adds !== undefined) {
    if (
      !lacksAdds(
        {
          ...partial.actions,
          adds,
          changeFiles: [
            ...partial.actions.changeFiles,
            ...traces.changeFiles.map(({ path }) => path),
          ],
        },
        expected,
      )
    )
      return [];
    const written = adds.filter((add) => !add.deletionVector);
    const isCounted =
      expected.rows !== undefined && written.every((add) => recordCount(add) !== null);
    return isCounted ? [lossAt(commitPath(lost), (expected.rows ?? 0) - rowsOf(written))] : whole;
  }
  const surplus = await checksumSurplus(lost, { adds, gone });
  if (surplus?.files === 0 && surplus.bytes === 0) return [];
  const { torn } = partial;
  const isTornFound = adds.some(
    (add) => !partial.actions.adds.includes(add) && add.path.startsWith(torn?.path ?? ''),
  );
  const signs = [
    ...traces.unusable.map(({ path }) => path),
    ...traces.vanished.map((location) => relativeTo(survey.log.root, location)),
    ...skippedParts(adds),
  ];
  if (signs.length > 0) return signs.map((path) => lossAt(path, null));
  if (torn?.kind === 'add' && !isTornFound) return whole;
  if (surplus) return surplus.files < 0 || surplus.bytes < 0 ? whole : [];
  const leftOtherTraces = traces.vectorFiles.length + traces.changeFiles.length > 0;
  return adds.length === 0 && !leftOtherTraces && mayWriteFiles(partial.actions.commitInfo)
    ? whole
    : [];
}
