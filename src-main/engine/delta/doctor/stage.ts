import { plural } from '../../../contract/text';
import type { DataFile } from '../../model/data-file';
import type { Step, Treatment } from '../../model/doctor';
import { DeltaFile } from '../data-file';
import { Definition } from '../definition';
import { parseActions } from '../log/actions';
import type { DeltaSnapshot } from '../snapshot';
import { inCommitTimestamp, tipAfter, tipOf, type Tip } from '../tip';
import { buildCommit, type BuiltCommit, type Draft } from '../write/commit';
import { addAgain, removeOf } from '../write/file-actions';
import type { Redefinition } from './definition-problems';
import type { Survey } from './survey';

const toRequest = ({ version, content }: BuiltCommit) => ({ version, text: content.toString() });

/** The one new commit of a repair, with the commit that would take it back: a number is never reused. */
export async function stageCommit(
  survey: Survey,
  snapshot: DeltaSnapshot,
  treatment: Treatment,
): Promise<Step[]> {
  const { definition, state } = snapshot;
  const { files, resized, keepsRows } = treatment;
  const redefinitions: Redefinition[] = treatment.remedies;
  const protocol = redefinitions.find((remedy) => remedy.protocol)?.protocol;
  const metadata = redefinitions.find((remedy) => remedy.metadata)?.metadata;
  const actionCount =
    [protocol, metadata].filter(Boolean).length +
    files.added.length +
    files.removed.length +
    resized.length;
  if (actionCount === 0) return [];

  const swap = (out: DataFile[], into: DataFile[], sizes: Treatment['resized']) => ({
    removes: out.map((file) => ({ ...removeOf(DeltaFile.of(file)), dataChange: !keepsRows })),
    adds: [
      ...into.map((file) => ({ ...addAgain(DeltaFile.of(file)), dataChange: !keepsRows })),
      ...sizes.map(({ file, size }) => ({
        ...addAgain(DeltaFile.of(file)),
        dataChange: false,
        size,
      })),
    ],
  });
  const build = (tip: Tip, draft: Omit<Draft, 'metrics' | 'domains'>) =>
    buildCommit(survey.context, { base: tip, tip }, { ...draft, metrics: {}, domains: [] });
  // The newest commit may be one that this repair has yet to write.
  const timestamp = () =>
    Promise.resolve(inCommitTimestamp(survey.commits.get(state.version)) ?? null);
  const tip = tipOf({ state, definition, timestamp });
  const forward = await build(tip, {
    operation: keepsRows ? 'REPAIR' : 'FSCK',
    parameters: {},
    definition: new Definition(protocol ?? definition.protocol, metadata ?? definition.metadata),
    ...swap(files.removed, files.added, resized),
  });
  const back = await build(tipAfter(tip, parseActions(forward.content), null), {
    operation: 'REPAIR',
    parameters: { undoes: String(forward.version) },
    definition,
    ...swap(
      files.added,
      files.removed,
      resized.map(({ file }) => ({ file, size: file.size })),
    ),
  });
  const summary = `Commit version ${forward.version}, with ${plural(actionCount, 'action')}.`;
  return [{ kind: 'publish', summary, request: toRequest(forward), undo: toRequest(back) }];
}
