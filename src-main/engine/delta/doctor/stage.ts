import { plural } from '../../../contract/text';
import type { Step, Treatment } from '../../model/doctor';
import { DeltaFile } from '../data-file';
import type { DeltaSnapshot } from '../snapshot';
import { addAgain, removeOf, withoutNulls } from '../write/file-actions';
import { commitText, recordedTime } from './commit-text';
import type { Redefinition } from './definition-problems';
import type { Survey } from './survey';

/** The one new commit of a repair, with the commit that would take it back: a number is never reused. */
export function stageCommit(survey: Survey, snapshot: DeltaSnapshot, treatment: Treatment): Step[] {
  const { definition, state, log } = snapshot;
  const { files, resized, keepsRows } = treatment;
  const redefinitions: Redefinition[] = treatment.remedies;
  const protocol = redefinitions.find((remedy) => remedy.protocol)?.protocol;
  const metadata = redefinitions.find((remedy) => remedy.metadata)?.metadata;
  const [added, removed] = [
    files.added.map((file) => DeltaFile.of(file)),
    files.removed.map((file) => DeltaFile.of(file)),
  ];
  if (!protocol && !metadata && added.length + removed.length + resized.length === 0) return [];

  const now = Math.floor(log.context.now());
  const time = Math.max(now, (recordedTime(survey.commits.get(state.version)) ?? 0) + 1);
  const dataChange = !keepsRows;
  const swap = (out: DeltaFile[], into: DeltaFile[]) => [
    ...out.map((file) => ({ remove: { ...removeOf(file), dataChange, deletionTimestamp: now } })),
    ...into.map((file) => ({ add: { ...addAgain(file), dataChange } })),
  ];
  const request = (step: 1 | 2, parameters: Record<string, string>, actions: object[]) => ({
    version: state.version + step,
    text: commitText(log.context, {
      operation: step === 1 && !keepsRows ? 'FSCK' : 'REPAIR',
      parameters,
      definition,
      inCommitTimestamp: time + step - 1,
      actions,
    }),
  });
  const sizes = (isUndo: boolean) =>
    resized.map(({ file, size }) => ({
      add: { ...addAgain(DeltaFile.of(file)), dataChange: false, size: isUndo ? file.size : size },
    }));
  const forward = [
    ...(protocol ? [{ protocol }] : []),
    ...(metadata ? [{ metaData: withoutNulls(metadata) }] : []),
    ...swap(removed, added),
    ...sizes(false),
  ];
  const back = [
    ...(protocol ? [{ protocol: withoutNulls(definition.protocol) }] : []),
    ...(metadata ? [{ metaData: withoutNulls(definition.metadata) }] : []),
    ...swap(added, removed),
    ...sizes(true),
  ];
  return [
    {
      kind: 'publish',
      summary: `Commit version ${state.version + 1}, with ${plural(forward.length, 'action')}.`,
      request: request(1, {}, forward),
      undo: request(2, { undoes: String(state.version + 1) }, back),
    },
  ];
}
