import type { ConflictRule } from '../../../contract/conflicts';
import { partitionLabel } from '../../../contract/text';
import type { CommitTrace } from '../../model/conflict-checker';
import { formatInstant } from '../../model/temporal';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';
import type { DeltaDefinition } from '../definition';
import { ROW_TRACKING_DOMAIN } from '../domains';
import { noActions, type Actions, type FileAction } from '../log/actions';
import { caughtDamage, LogDamage } from '../log/damage';
import { actionFileName } from '../log/paths';
import type { Versions } from '../versions';
import { commitLabel } from './read-write-sets';

/** Partition labels from the log's raw values, since old commits may have another schema. */
function partitionsIn(files: FileAction[], latest: DeltaDefinition | undefined): string[] {
  const nameOf = (stored: string) =>
    latest?.partitionFields.find(({ identity }) => identity === stored)?.name ?? stored;
  const labels = files.flatMap(({ partitionValues }) => {
    if (!partitionValues) return [];
    const values = Object.entries(partitionValues)
      .map(([stored, value]) => ({ name: nameOf(stored), value: value === '' ? null : value }))
      .sort((left, right) => rank(left.name) - rank(right.name));
    return [partitionLabel(values)];
  });
  function rank(name: string): number {
    return latest?.metadata.partitionColumns.indexOf(name) ?? 0;
  }
  return [...new Set(labels)];
}

function causesIn(actions: Actions): ConflictRule[] {
  const causes: [unknown, ConflictRule][] = [
    [actions.adds.length, 'data-added'],
    [actions.removes.length, 'read-removed'],
    [actions.removes.length, 'both-removed'],
    [actions.metadata, 'metadata-changed'],
    [actions.protocol, 'protocol-changed'],
    [actions.transactions.length, 'same-transaction'],
    [actions.domains.some(({ domain }) => domain !== ROW_TRACKING_DOMAIN), 'same-domain'],
  ];
  return causes.flatMap(([applies, rule]) => (applies ? [rule] : []));
}

/** Null where the writer gave none, or one that cannot be true. */
export function readVersionOf({ commitInfo }: Actions, version: number): number | null {
  const read = commitInfo?.readVersion;
  return typeof read === 'number' && Number.isInteger(read) && read >= 0 && read < version
    ? read
    : null;
}

/** A damaged commit keeps its place, with nothing known about it. */
export async function tracesOf(
  versions: Versions,
  wanted: number[],
  task: Task,
): Promise<CommitTrace[]> {
  const { snapshot } = await versions.newestReadable(task);
  const times = await versions.times(task);
  return mapBounded(wanted, async (version, index) => {
    task.signal.throwIfAborted();
    task.report({ label: 'Reading commits', fraction: index / wanted.length });
    const content = await versions.log.commit(version).catch(caughtDamage);
    const actions = content instanceof LogDamage ? noActions() : content;
    const read = readVersionOf(actions, version);
    return {
      ...commitLabel(actions, version, null),
      timestamp: formatInstant((await times.of(version)) ?? 0),
      readVersion: read === null ? null : String(read),
      evidence: read === null && version > 0 ? 'unrecorded' : 'recorded',
      passed: read === null ? 0 : version - read - 1,
      partitions: partitionsIn([...actions.adds, ...actions.removes], snapshot?.definition),
      added: actions.adds.map(actionFileName),
      removed: actions.removes.map(actionFileName),
      stamps: [actions.commitInfo?.txnId, actions.commitInfo?.timestamp].flatMap((value) =>
        typeof value === 'string' || typeof value === 'number' ? [String(value)] : [],
      ),
      causes: causesIn(actions),
    };
  });
}
