import { refuse } from '../../../contract/errors';
import type { StagedChange } from '../../model/change';
import { readsOfWrite } from '../../model/read-write-set';
import type { Write } from '../../model/writing';
import type { Task } from '../../util/task';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import { definitionAfter, protocolItems } from '../evolution/stage';
import type { FileAction } from '../log/actions';
import type { DeltaSnapshot } from '../snapshot';
import type { CommitDraft } from './commit';
import { removeOf } from './file-actions';
import { addForNewFile } from './new-files';
import { stage } from './staging';
import { withIdentityMarks, withoutTypeChanges } from './write-constraints';
import { describeWrite } from './write-info';

async function definitionOf(
  base: DeltaSnapshot,
  change: Write,
  task: Task,
): Promise<DeltaDefinition> {
  const { alteration, operation, identityMarks } = change;
  const altered = alteration ? await definitionAfter(base, alteration, task) : base.definition;
  return withIdentityMarks(
    operation === 'rewrite' ? withoutTypeChanges(altered) : altered,
    identityMarks,
  );
}

export async function stageWrite(
  base: DeltaSnapshot,
  change: Write,
  task: Task,
): Promise<StagedChange> {
  const { log } = base;
  const { add, remove, marked = [], changeData = [], alteration } = change;
  const definition = await definitionOf(base, change, task);
  refuse(add.length > 0 ? definition.appendRefusal() : definition.writeRefusal());
  const reads = readsOfWrite(change);
  const flagged = <T extends FileAction>(action: T): T => ({
    ...action,
    dataChange: change.operation !== 'compact',
  });
  const draft: CommitDraft = {
    ...describeWrite(base, change),
    reads,
    isBlindAppend: reads.kind === 'nothing',
    definition,
    adds: [
      ...add.map((file) => addForNewFile(log, definition, file)),
      ...marked.map((file) => DeltaFile.of(file).add),
    ].map(flagged),
    removes: remove.map((file) => flagged(removeOf(DeltaFile.of(file)))),
    changeData: changeData.map((file) => {
      const { path, partitionValues, size } = addForNewFile(log, definition, file);
      return { path, partitionValues, size, dataChange: false };
    }),
    domains: [],
  };
  const staged = stage(base, draft, {
    files: { added: marked, removed: remove },
    items: [
      ...(alteration?.items ?? []),
      ...protocolItems(base.definition.protocol, definition.protocol),
    ],
    risks: alteration?.risks ?? [],
  });
  return change.operation === 'compact' ? { ...staged, undo: () => null } : staged;
}
