import type { Change, StagedChange } from '../../model/change';
import { readsOfWrite } from '../../model/footprint';
import { DeltaFile } from '../data-file';
import type { DeltaSnapshot } from '../snapshot';
import type { Draft } from './commit';
import { removeOf } from './file-actions';
import { addForNewFile } from './new-files';
import { stage } from './staging';

type Write = Change & { kind: 'write' };

/** In Spark's words, so that DESCRIBE HISTORY and its readers understand. */
function describe(
  base: DeltaSnapshot,
  { add, remove, predicate }: Write,
): Pick<Draft, 'operation' | 'parameters' | 'metrics'> {
  if (add.length === 0) {
    const parameters = { predicate: JSON.stringify(predicate === undefined ? [] : [predicate]) };
    return { operation: 'DELETE', parameters, metrics: { numRemovedFiles: remove.length } };
  }
  return {
    operation: 'WRITE',
    parameters: {
      mode: remove.length > 0 || predicate !== undefined ? 'Overwrite' : 'Append',
      partitionBy: JSON.stringify(base.partitioning),
      ...(predicate !== undefined && { predicate }),
    },
    metrics: {
      numFiles: add.length,
      numOutputRows: add.reduce((total, file) => total + file.records, 0),
      numOutputBytes: add.reduce((total, file) => total + file.size, 0),
    },
  };
}

export function stageWrite(base: DeltaSnapshot, change: Write): StagedChange {
  const { definition, log } = base;
  const refusal = change.add.length > 0 ? definition.appendRefusal() : undefined;
  if (refusal) throw refusal;
  const reads = readsOfWrite(change);
  const draft: Draft = {
    ...describe(base, change),
    reads,
    isBlindAppend: reads.kind === 'nothing',
    definition,
    adds: change.add.map((file) => addForNewFile(log, definition, file)),
    removes: change.remove.map((file) => removeOf(DeltaFile.of(file))),
    domains: [],
  };
  return stage(base, draft, { files: { added: [], removed: change.remove }, items: [], risks: [] });
}
