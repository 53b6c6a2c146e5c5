import type { Write } from '../../model/writing';
import type { DeltaSnapshot } from '../snapshot';
import type { CommitDraft } from './commit';

type Description = Pick<CommitDraft, 'operation' | 'parameters' | 'metrics'>;

function known(metrics: Record<string, number | null | undefined>): Record<string, number> {
  return Object.fromEntries(
    Object.entries(metrics).flatMap(([name, value]) =>
      typeof value === 'number' ? [[name, value]] : [],
    ),
  );
}

/** In Spark's words, so that DESCRIBE HISTORY and its readers understand. */
export function describeWrite(base: DeltaSnapshot, change: Write): Description {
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
    case 'merge':
      return rowLevel('MERGE', {
        numTargetRowsInserted: counts?.added,
        numTargetRowsUpdated: counts?.changed,
        numTargetRowsDeleted: counts?.removed,
      });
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
