import { refuse } from '../../../contract/errors';
import type { Write } from '../../model/change';
import type { StagedChange } from '../../model/commit';
import { readsOfWrite } from '../../model/read-write-set';
import type { Task } from '../../util/task';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import { definitionAfter, protocolItems } from '../evolution/stage';
import type { FileAction } from '../log/actions';
import type { DeltaSnapshot } from '../snapshot';
import { Versions } from '../versions';
import type { CommitDraft } from './commit';
import { removeOf } from './file-actions';
import {
  markerActions,
  markerItems,
  markerRisks,
  markersUndone,
  unsentBatchRisks,
} from './markers';
import { addForNewFile } from './new-files';
import { streamsBetween } from './rollback';
import { stage } from './staging';
import { withIdentityMarks, withoutTypeChanges } from './write-constraints';

type Description = Pick<CommitDraft, 'operation' | 'parameters' | 'metrics'>;

function known(metrics: Record<string, number | null | undefined>): Record<string, number> {
  return Object.fromEntries(
    Object.entries(metrics).flatMap(([name, value]) =>
      typeof value === 'number' ? [[name, value]] : [],
    ),
  );
}

/** In Spark's words, so that DESCRIBE HISTORY and its readers understand. */
function describeWrite(base: DeltaSnapshot, change: Write): Description {
  const { add, remove, marked = [], changeData = [], predicate, counts, alteration } = change;
  const operation = change.operation ?? (add.length === 0 && !counts?.added ? 'delete' : undefined);
  const bytes = add.reduce((total, file) => total + file.size, 0);
  const files = {
    numAddedFiles: add.length,
    numRemovedFiles: remove.length - marked.length,
    numAddedBytes: bytes,
  };
  const rowLevel = (name: string, rows: Parameters<typeof known>[0]): Description => ({
    operation: name,
    parameters: { predicate: JSON.stringify(predicate === undefined ? [] : [predicate]) },
    metrics: known({
      ...rows,
      ...files,
      numDeletionVectorsAdded: marked.length,
      numAddedChangeFiles: changeData.length,
    }),
  });
  switch (operation) {
    case 'compact':
      return { ...rowLevel('OPTIMIZE', {}), metrics: files };
    case 'delete':
      return rowLevel('DELETE', { numDeletedRows: counts?.removed });
    case 'update':
      return rowLevel('UPDATE', { numUpdatedRows: counts?.changed });
    case 'merge': {
      const merge = rowLevel('MERGE', {
        numTargetRowsInserted: counts?.added,
        numTargetRowsUpdated: counts?.changed,
        numTargetRowsDeleted: counts?.removed,
      });
      const { reverts } = change;
      return reverts ? { ...merge, operation: 'REVERT', parameters: { ...reverts } } : merge;
    }
    default:
      return {
        operation: 'WRITE',
        parameters: {
          mode: remove.length > 0 || predicate !== undefined ? 'Overwrite' : 'Append',
          partitionBy: JSON.stringify(base.partitioning),
          ...(predicate !== undefined && { predicate }),
          ...(alteration && { clauses: JSON.stringify(alteration.clauses) }),
        },
        metrics: {
          numFiles: add.length,
          numOutputRows: add.reduce((total, file) => total + file.records, 0),
          numOutputBytes: bytes,
        },
      };
  }
}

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

/** The applications that wrote a batch in the commits that a change reverts. */
async function revertedStreams(base: DeltaSnapshot, { reverts }: Write, task: Task) {
  if (!reverts || base.state.transactions.size === 0) return [];
  const [parent, last] = [Number(reverts.version) - 1, Number(reverts.through ?? reverts.version)];
  const versions = await (await Versions.recent(base.log, task)).reaching(parent);
  return streamsBetween(await versions.snapshot(parent, task), await versions.snapshot(last, task));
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
  const { version, through = version } = change.reverts ?? {};
  const markers =
    version === undefined
      ? new Map<string, bigint>()
      : await markersUndone(base, Number(version), Number(through), task);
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
    transactions: markerActions(markers),
  };
  const staged = stage(base, draft, {
    files: { added: marked, removed: remove },
    items: [
      ...(alteration?.items ?? []),
      ...protocolItems(base.definition.protocol, definition.protocol),
      ...markerItems(base, markers),
    ],
    risks: [
      ...(alteration?.risks ?? []),
      ...unsentBatchRisks(await revertedStreams(base, change, task), markers),
      ...markerRisks(base, markers),
    ],
  });
  return change.operation === 'compact' ? { ...staged, undo: () => null } : staged;
}
