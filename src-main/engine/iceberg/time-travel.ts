import { versionUnavailable } from '../../contract/errors';
import { formatInstant, parseInstant } from '../model/temporal';
import { lacksParent } from './history/summaries';
import { MAIN, type SnapshotRecord, type TableMetadata } from './metadata/table-metadata';
import type { SelectedSnapshot } from './snapshot';

export function snapshotById(metadata: TableMetadata, id: string): SnapshotRecord {
  const record = metadata.snapshots.get(id);
  if (record) return record;
  throw versionUnavailable(
    `The table has no snapshot ${id}.`,
    'It may have expired. The history lists the snapshots that remain.',
  );
}

/** By the snapshot log, which says what readers saw then, rollbacks included. */
function currentAt(metadata: TableMetadata, instant: number): SnapshotRecord {
  const place = metadata.snapshotLog.findLastIndex(({ timestamp }) => timestamp <= instant);
  const [entry, following] = [place, place + 1].map((index) => metadata.snapshotLog[index]);
  if (entry) {
    // PyIceberg takes only the expired snapshots out of the log, which can leave a gap in it.
    const next = following && metadata.snapshots.get(following.id);
    const isAfterGap =
      next &&
      next.timestamp > entry.timestamp &&
      next.parentId !== entry.id &&
      lacksParent(metadata, next);
    if (!isAfterGap || instant === entry.timestamp) return snapshotById(metadata, entry.id);
    throw versionUnavailable(
      `The snapshot that was current at ${formatInstant(instant)} may have expired.`,
      `The nearest that remain are ${entry.id}, from ${formatInstant(entry.timestamp)}, and ${next.id}, from ${formatInstant(following.timestamp)}. Name one of those.`,
    );
  }
  const [first] = metadata.snapshotLog;
  throw versionUnavailable(
    `The table has no snapshot from ${formatInstant(instant)} or before.`,
    first
      ? `Its record of snapshots starts at ${formatInstant(first.timestamp)}.`
      : 'It keeps no record of when its snapshots were current. Name a snapshot id.',
  );
}

/** `at` is a snapshot id, a branch, a tag or a timestamp, tried in that order. */
export function select(metadata: TableMetadata, at: string = MAIN): SelectedSnapshot {
  if (at === MAIN) return { record: metadata.current, branch: MAIN };
  const ref = metadata.snapshots.has(at) ? undefined : metadata.refs.get(at);
  if (ref) {
    const record = snapshotById(metadata, ref['snapshot-id']);
    return { record, branch: ref.type === 'branch' ? at : null };
  }
  if (/^-?\d+$/.test(at)) return { record: snapshotById(metadata, at), branch: null };
  const instant = parseInstant(at);
  if (instant !== undefined) return { record: currentAt(metadata, instant), branch: null };
  const names = [...metadata.refs.keys()].join(', ');
  throw versionUnavailable(
    `"${at}" is no snapshot id, branch, tag or ISO 8601 timestamp of this table.`,
    names ? `Its branches and tags are: ${names}.` : 'It has no branches or tags.',
  );
}
