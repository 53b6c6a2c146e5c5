import { plural } from '../../../contract/text';
import type { DataFile } from '../../model/data-file';
import type { RepairStep, AcceptedFixes } from '../../model/doctor';
import { DeltaFile } from '../data-file';
import { DeltaDefinition } from '../definition';
import { parseActions } from '../log/actions';
import type { DeltaSnapshot } from '../snapshot';
import { inCommitTimestamp, tipAfter, tipOf, type LogTip } from '../tip';
import { buildCommit, type BuiltCommit, type CommitDraft } from '../write/commit';
import { addAgain, removeOf } from '../write/file-actions';
import type { Redefinition } from './definition-problems';
import type { LogSurvey } from './survey';

const toRequest = ({ version, content }: BuiltCommit) => ({ version, text: content.toString() });

/** Stages a repair's commit, and another that would undo it, since versions are never reused. */
export async function stageCommit(
  survey: LogSurvey,
  snapshot: DeltaSnapshot,
  accepted: AcceptedFixes,
): Promise<RepairStep[]> {
  const { definition, state } = snapshot;
  const { files, corrected, keepsRows } = accepted;
  const redefinitions: Redefinition[] = accepted.fixes;
  const protocol = redefinitions.find((fix) => fix.protocol)?.protocol;
  const metadata = redefinitions.find((fix) => fix.metadata)?.metadata;
  const actionCount =
    [protocol, metadata].filter(Boolean).length +
    files.added.length +
    files.removed.length +
    corrected.length;
  if (actionCount === 0) return [];

  const swap = (out: DataFile[], into: DataFile[], sizes: AcceptedFixes['corrected']) => ({
    removes: out.map((file) => ({ ...removeOf(DeltaFile.of(file)), dataChange: !keepsRows })),
    adds: [
      ...into.map((file) => ({ ...addAgain(DeltaFile.of(file)), dataChange: !keepsRows })),
      ...sizes.map(({ file, size = file.size }) => ({
        ...addAgain(DeltaFile.of(file)),
        dataChange: false,
        size,
      })),
    ],
  });
  const build = (tip: LogTip, draft: Omit<CommitDraft, 'metrics' | 'domains'>) =>
    buildCommit(survey.context, { base: tip, tip }, { ...draft, metrics: {}, domains: [] });
  // The newest commit may be one that this repair has yet to write.
  const timestamp = () =>
    Promise.resolve(inCommitTimestamp(survey.commits.get(state.version)) ?? null);
  const tip = tipOf({ state, definition, timestamp });
  const forward = await build(tip, {
    operation: keepsRows ? 'REPAIR' : 'FSCK',
    parameters: {},
    definition: new DeltaDefinition(
      protocol ?? definition.protocol,
      metadata ?? definition.metadata,
    ),
    ...swap(files.removed, files.added, corrected),
  });
  const back = await build(tipAfter(tip, parseActions(forward.content), null), {
    operation: 'REPAIR',
    parameters: { undoes: String(forward.version) },
    definition,
    ...swap(
      files.added,
      files.removed,
      corrected.map(({ file }) => ({ file, size: file.size })),
    ),
  });
  const summary = `Commit version ${forward.version}, with ${plural(actionCount, 'action')}.`;
  return [{ kind: 'publish', summary, request: toRequest(forward), undo: toRequest(back) }];
}
