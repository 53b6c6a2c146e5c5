import type { CommitLabel } from '../../../contract/conflicts';
import {
  changedKeys,
  definitionChanges,
  fileMoves,
  readWriteSet,
  type DefinitionChange,
  type ReadWriteSet,
} from '../../model/read-write-set';
import { formatInstant } from '../../model/temporal';
import type { Task } from '../../util/task';
import { operationOf, writerOf } from '../history/summaries';
import { describeSpec } from '../metadata/partition-spec';
import type { SnapshotRecord, TableMetadata } from '../metadata/table-metadata';
import { IcebergSnapshot } from '../snapshot';
import type { TableState } from '../state';

export function snapshotLabel(record: SnapshotRecord): CommitLabel & { timestamp: string } {
  return {
    id: record.id,
    version: record.id,
    ...operationOf(record),
    writer: writerOf(record),
    timestamp: formatInstant(record.timestamp),
  };
}

/** Compares the manifests of both snapshots, since a summary may be wrong. */
export async function snapshotReadWriteSet(
  state: TableState,
  record: SnapshotRecord,
  task: Task,
  known?: IcebergSnapshot,
): Promise<ReadWriteSet> {
  const { category } = operationOf(record);
  const parent = state.metadata.parentOf(record) ?? null;
  const load = (one: SnapshotRecord | null) =>
    IcebergSnapshot.load(state, { record: one, branch: null });
  const isKnown = known?.version === record.parentId;
  if (record.parentId !== null && !parent && !isKnown)
    return readWriteSet({ category, isUnknown: true });
  const before = isKnown ? known : await load(parent);
  const moves = fileMoves(await before.changesTo(await load(record), task));
  return readWriteSet({
    ...moves,
    category,
    reads: category === 'append' ? { kind: 'nothing' } : { kind: 'files', files: moves.removes },
    changesData: category !== 'compaction',
  });
}

export function metadataChanges(before: TableMetadata, after: TableMetadata): DefinitionChange[] {
  const changes = definitionChanges(before.schema(), after.schema());
  if (
    changes.length === 0 &&
    before.currentSchema['schema-id'] !== after.currentSchema['schema-id']
  )
    changes.push({ aspect: 'schema', names: [] });
  if (before.defaultSpec.id !== after.defaultSpec.id)
    changes.push({ aspect: 'partitioning', names: describeSpec(after.defaultSpec) });
  const names = changedKeys(before.properties, after.properties);
  if (names.length > 0) changes.push({ aspect: 'properties', names });
  return changes;
}
