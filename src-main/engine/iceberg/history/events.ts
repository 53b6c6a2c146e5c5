import { baseName } from '../../storage/locations';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';

interface Moment {
  /** Identifies the event, and stays the same as later metadata files are written. */
  id: string;
  timestamp: number;
}

export interface SnapshotEvent extends Moment {
  kind: 'snapshot';
  snapshot: SnapshotRecord;
}

/** The main branch was set to a snapshot that existed already. */
export interface MoveEvent extends Moment {
  kind: 'move';
  from: string;
  to: string;
}

/** A metadata file was written. Only comparing it with the one before shows what changed. */
export interface FileEvent extends Moment {
  kind: 'file';
  location: string;
  previous: string | null;
}

export type HistoryEvent = SnapshotEvent | MoveEvent | FileEvent;

/** Parents first, whatever their writers' clocks said. Version 1 has no sequence numbers. */
function snapshotEvents({ metadata }: TableState): SnapshotEvent[] {
  return [...metadata.snapshots.values()]
    .sort((a, b) => a.sequenceNumber - b.sequenceNumber)
    .map((snapshot) => ({
      kind: 'snapshot',
      id: snapshot.id,
      timestamp: snapshot.timestamp,
      snapshot,
    }));
}

/** The longest that a catalog is taken to log a commit after its snapshot was made. */
const COMMIT_DELAY = 60_000;

/** A commit is logged at its snapshot's time or, straight after its parent, a moment later. */
function isCommit(snapshot: SnapshotRecord, logged: number, previous: Moment): boolean {
  const followsParent =
    snapshot.parentId === previous.id && snapshot.timestamp >= previous.timestamp;
  return logged <= snapshot.timestamp + (followsParent ? COMMIT_DELAY : 0);
}

function moveEvents({ metadata }: TableState): MoveEvent[] {
  const seen = new Set<string>();
  return metadata.snapshotLog.flatMap(({ id, timestamp }, index): MoveEvent[] => {
    const previous = metadata.snapshotLog[index - 1];
    const snapshot = metadata.snapshots.get(id);
    const isNew = !seen.has(id);
    seen.add(id);
    if (!previous || previous.id === id) return [];
    if (isNew && (!snapshot || isCommit(snapshot, timestamp, previous))) return [];
    return [{ kind: 'move', id: `main@${timestamp}:${id}`, timestamp, from: previous.id, to: id }];
  });
}

function fileEvents({ metadata, locations }: TableState): FileEvent[] {
  const files = [
    ...metadata.metadataLog.map(({ path, timestamp }) => ({
      location: locations.resolve(path),
      timestamp,
    })),
    { location: metadata.file, timestamp: metadata.lastUpdated },
  ];
  return files.map(({ location, timestamp }, index) => ({
    kind: 'file',
    id: baseName(location),
    timestamp,
    location,
    previous: files[index - 1]?.location ?? null,
  }));
}

/** Interleaves by time and keeps each list's own order. On a tie, `earlier` goes first. */
function merge(earlier: HistoryEvent[], later: HistoryEvent[]): HistoryEvent[] {
  const merged: HistoryEvent[] = [];
  let taken = 0;
  for (const event of later) {
    for (
      let next = earlier[taken];
      next && next.timestamp <= event.timestamp;
      next = earlier[++taken]
    ) {
      merged.push(next);
    }
    merged.push(event);
  }
  return merged.concat(earlier.slice(taken));
}

/** Newest first. */
export function eventsOf(state: TableState): HistoryEvent[] {
  const files = fileEvents(state);
  // A table created with rows has a snapshot from just before its first metadata file.
  const first = files.splice(0, 1);
  return [...first, ...merge(merge(snapshotEvents(state), moveEvents(state)), files)].reverse();
}
