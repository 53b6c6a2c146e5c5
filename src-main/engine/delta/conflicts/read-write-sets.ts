import type { CommitLabel } from '../../../contract/conflicts';
import { member } from '../../codecs/json';
import { PLAN_KEY } from '../../model/commit';
import {
  changedKeys,
  definitionChanges,
  fileMoves,
  readWriteSet,
  type DefinitionChange,
  type ReadWriteSet,
  type TouchedFile,
} from '../../model/read-write-set';
import { formatInstant } from '../../model/temporal';
import { describeCommit } from '../commit-info';
import { DeltaFile } from '../data-file';
import type { DeltaDefinition } from '../definition';
import { ROW_TRACKING_DOMAIN } from '../domains';
import { supportedFeatures } from '../features';
import type { Actions, FileAction } from '../log/actions';
import type { DeltaLog } from '../log/log';
import { resolvePath } from '../log/paths';
import { definitionAfter } from '../tip';
import { levelNamed } from './rules';

function protocolChanges(before: DeltaDefinition, after: DeltaDefinition): DefinitionChange[] {
  const [had, has] = [supportedFeatures(before.protocol), supportedFeatures(after.protocol)];
  const dropped = [...had].filter((feature) => !has.has(feature));
  return dropped.length > 0
    ? [{ aspect: 'dropped-features', names: dropped }]
    : [{ aspect: 'protocol', names: [...has].filter((feature) => !had.has(feature)) }];
}

/** Never empty: any `metaData` action stops other writers, even one that changes nothing. */
function metadataChanges(before: DeltaDefinition, after: DeltaDefinition): DefinitionChange[] {
  const [old, now] = [before.metadata, after.metadata];
  const changes = definitionChanges(before.schema, after.schema);
  if (old.partitionColumns.join() !== now.partitionColumns.join())
    changes.push({ aspect: 'partitioning', names: now.partitionColumns });
  const names = changedKeys(old.configuration, now.configuration);
  if (names.length > 0 || changes.length === 0) changes.push({ aspect: 'properties', names });
  return changes;
}

/** A `remove` may omit its partition values. That means unknown, not the null partition. */
export function touched(
  log: DeltaLog,
  definition: DeltaDefinition,
  action: FileAction,
): TouchedFile {
  if (action.partitionValues) return new DeltaFile(log, definition, { ...action, size: 0 });
  const location = resolvePath(log.root, action.path);
  return { location, partition: () => [], range: () => ({}), partitionRange: () => ({}) };
}

/** Derives a read and write set from a commit. Its actions show no reads, only a blind append. */
export function readWriteSetOf(
  log: DeltaLog,
  before: DeltaDefinition,
  actions: Actions,
  version: number,
): ReadWriteSet {
  const { adds, removes, commitInfo } = actions;
  const after = definitionAfter(before, actions);
  const removed = removes.map((remove) => touched(log, before, remove));
  const planId = member(commitInfo?.tags, PLAN_KEY);
  return readWriteSet({
    ...(typeof planId === 'string' && { planId }),
    ...fileMoves({ added: adds.map((add) => touched(log, after, add)), removed }),
    category: describeCommit(actions, version).category,
    isolation: levelNamed(commitInfo?.isolationLevel),
    reads:
      commitInfo?.isBlindAppend === true ? { kind: 'nothing' } : { kind: 'files', files: removed },
    changesData: [...adds, ...removes].some(({ dataChange }) => dataChange !== false),
    definition: [
      ...(actions.protocol ? protocolChanges(before, after) : []),
      ...(actions.metadata ? metadataChanges(before, after) : []),
    ],
    transactions: actions.transactions.map(({ appId }) => appId),
    // Row tracking is no conflict: all writers move its high-water mark, and a retry takes new ids.
    domains: actions.domains
      .map(({ domain }) => domain)
      .filter((name) => name !== ROW_TRACKING_DOMAIN),
  });
}

export function commitLabel(actions: Actions, version: number, time: number | null): CommitLabel {
  const { operation, category, writer } = describeCommit(actions, version);
  const timestamp = time === null ? null : formatInstant(time);
  return { id: String(version), version: String(version), operation, category, writer, timestamp };
}
