import { warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { Problem } from '../../model/doctor';
import { POINTER_SCHEMA } from '../invariants/checkpoints';
import { both, breachesOf } from '../invariants/invariant';
import { LONGEST_LOST_TAIL } from '../log/damage';
import type { BrokenCheckpoint } from './checkpoints';
import { unnamedFiles } from './orphans';
import { commitTime } from './period';
import { pointedFiles, pointerProblem, type Pointer } from './pointer';
import type { LogSurvey } from './survey';

/** Whether the last commits are lost. Files or backups must confirm what the pointer says. */
export async function showsLostTail(survey: LogSurvey, { version }: Pointer): Promise<boolean> {
  const { latest, log, examineOptions } = survey;
  if (version <= latest || version - latest > LONGEST_LOST_TAIL) return false;
  if (
    await examineOptions.originals.find(log.commitPath(latest + 1), ({ isDraft }) =>
      Promise.resolve(!isDraft),
    )
  )
    return true;
  const since = (await commitTime(survey, latest)) ?? -Infinity;
  return (await unnamedFiles(survey)).some(({ modified }) => modified >= since);
}

/** `repaired` holds the checkpoints that are being repaired, which fixes the pointer too. */
export async function pointerProblems(
  survey: LogSurvey,
  pointer: Pointer | 'absent' | 'torn',
  repaired: BrokenCheckpoint[],
): Promise<Problem[]> {
  if (pointer === 'absent' || repaired.some(({ recovery }) => !recovery)) return [];
  if (pointer === 'torn')
    return [pointerProblem(survey, 'It is empty, cut short or names no version.')];
  const { version, numOfAddFiles } = pointer;
  const { names } = pointedFiles(pointer, survey);
  const target = survey.checkpoints.find((checkpoint) => checkpoint.names.join() === names.join());
  if (target) {
    // With sidecars, the checkpoint's own file need not have file actions.
    const [breach] = pointer.v2Checkpoint
      ? []
      : breachesOf(POINTER_SCHEMA, pointer.checkpointSchema);
    if (breach) return [{ ...pointerProblem(survey, breach), affects: POINTER_SCHEMA.affects }];
    const { files } = await target.counts(survey.examineOptions.task);
    const evidence = `It records ${plural(numOfAddFiles ?? 0, 'data file')}, and the checkpoint rightly lists ${files}.`;
    return files < (numOfAddFiles ?? 0) ? [pointerProblem(survey, evidence)] : [];
  }
  if (version <= survey.latest) {
    const absent = names.find((name) => !survey.listing.names.has(name));
    if (absent === undefined) return [];
    const problem = pointerProblem(survey, `It names ${absent}, which is not there.`);
    // Readers look for the version, and take whichever checkpoint of it they find.
    const hasTwin = survey.base?.version === version && names.length === 1;
    const affects = [both('Find the other checkpoint of that version.')];
    return [hasTwin ? { ...problem, severity: 'advice', affects } : problem];
  }
  const files = (await survey.stateAt(survey.latest)?.sums(survey.examineOptions.task))?.files;
  const message = `If commits up to ${version} did exist, they left no files behind, and rows that they deleted stay in the table.`;
  return [
    pointerProblem(survey, `It names version ${version}, and the log ends at ${survey.latest}.`, {
      grade: files === (numOfAddFiles ?? files) ? 'lossless' : 'inferred',
      risks: [warning('tail-lost', message)],
    }),
  ];
}
