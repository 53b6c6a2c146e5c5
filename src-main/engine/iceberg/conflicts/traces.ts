import type { ConflictRule } from '../../../contract/conflicts';
import { hasCode } from '../../../contract/errors';
import { partitionLabel } from '../../../contract/text';
import type { CommitTrace } from '../../model/conflict-checker';
import { baseName } from '../../storage/locations';
import { mapBounded } from '../../util/concurrency';
import type { ManifestEntry } from '../manifests/entry';
import { Content, Status } from '../manifests/layout';
import { entriesOf, manifestsOf } from '../manifests/snapshot-manifests';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { READ_KEY } from './settings';

export type Writes = Pick<CommitTrace, 'partitions' | 'added' | 'removed' | 'causes'>;

/** The entries that a snapshot added or deleted. Empty if a manifest cannot be read. */
async function ownEntries(state: TableState, record: SnapshotRecord): Promise<ManifestEntry[]> {
  const id = BigInt(record.id);
  try {
    const own = (await manifestsOf(state, record)).filter((one) => one.added_snapshot_id === id);
    const entries = await mapBounded(own, (manifest) => entriesOf(state, manifest));
    return entries.flat().filter((one) => one.status !== Status.existing && one.snapshotId === id);
  } catch (error) {
    if (hasCode(error, 'broken-table', 'not-found', 'unsupported')) return [];
    throw error;
  }
}

export async function writesOf(state: TableState, record: SnapshotRecord): Promise<Writes> {
  const entries = await ownEntries(state, record);
  const names = (status: number) =>
    entries.filter((one) => one.status === status).map(({ file }) => baseName(file.file_path));
  const partitions = entries.map((entry) => partitionLabel(state.partitionOf(entry)));
  const causes = entries.flatMap(({ content, isLive }): ConflictRule[] => {
    if (content !== Content.data) return isLive ? ['rows-deleted'] : [];
    return [isLive ? 'data-added' : 'both-removed'];
  });
  return {
    partitions: [...new Set(partitions)],
    added: names(Status.added),
    removed: names(Status.deleted),
    causes: [...new Set(causes)],
  };
}

/**
 * Only our own snapshots record what they read. Java numbers a manifest list by its attempt, and
 * each failed attempt means at least one commit that came first. `line` is newest first.
 */
export function readOf(
  line: SnapshotRecord[],
  index: number,
  positions: Map<string, number>,
): Pick<CommitTrace, 'readVersion' | 'evidence' | 'passed'> {
  const { summary, manifests, parentId } = line[index] as SnapshotRecord;
  const recorded = summary[READ_KEY];
  const position = positions.get(recorded ?? '') ?? -1;
  if (recorded !== undefined)
    return {
      readVersion: recorded,
      evidence: 'recorded',
      passed: Math.max(0, position - index - 1),
    };
  const attempt = Number(/snap--?\d+-(\d+)-[^/]*$/.exec(String(manifests))?.[1]);
  const read = attempt > 1 ? line[index + attempt] : undefined;
  if (read) return { readVersion: read.id, evidence: 'inferred', passed: attempt - 1 };
  return { readVersion: null, evidence: parentId === null ? 'recorded' : 'unrecorded', passed: 0 };
}
