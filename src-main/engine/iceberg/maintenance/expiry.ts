import { nothingToChange } from '../../../contract/errors';
import { FLOOR_HOURS } from '../../../contract/maintenance';
import { note, type Risk } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import {
  HOUR,
  type CleanupRule,
  type VersionAfterCleanup,
  type CleanupAnalysis,
} from '../../model/maintenance';
import { formatInstant } from '../../model/temporal';
import type { Task } from '../../util/task';
import type { TablePointer, Update } from '../catalogs';
import type { PendingUpdate } from '../changes/attempt';
import { Committer } from '../changes/commit';
import { headOf, revertTagOf } from '../changes/refs';
import { MAIN, type SnapshotRecord, type TableMetadata } from '../metadata/table-metadata';
import type { IcebergSnapshot } from '../snapshot';
import { FINISHED_STREAMS, latestMarkers, type Marker } from './markers';
import { neededBy, ReachableFiles } from './reachable-files';
import { gcRefusal, positiveSetting, SETTINGS } from './settings';

interface Expiring {
  refs: string[];
  snapshots: SnapshotRecord[];
  /** The markers that keep snapshots past their retention. */
  markers: Marker[];
}

/** Snapshots that were current after `since`. Running readers, or an undo, may still need them. */
function recentlyCurrent({ snapshotLog }: TableMetadata, since: number): string[] {
  return snapshotLog
    .filter((_, index) => (snapshotLog[index + 1]?.timestamp ?? -Infinity) >= since)
    .map(({ id }) => id);
}

/** The spec's retention policy, but at least `FLOOR_HOURS`. A ref's own settings come first. */
function expiring(metadata: TableMetadata, { asOf, cutoff, retainLast }: CleanupRule): Expiring {
  const floor = asOf - FLOOR_HOURS * HOUR;
  const olderThan = (age: bigint | number) => Math.min(floor, asOf - Number(age));
  const kept = new Set(recentlyCurrent(metadata, floor));
  const onBranches = new Set<string>();
  const refs: string[] = [];
  const paths = new Map<Marker, SnapshotRecord[]>();
  for (const [name, ref] of metadata.refs) {
    const head = headOf(metadata, name);
    const refAge = ref['max-ref-age-ms'] ?? positiveSetting(metadata, SETTINGS.refAge) ?? Infinity;
    if (!head) continue;
    if (name !== MAIN && head.timestamp < olderThan(refAge)) {
      refs.push(name);
      continue;
    }
    kept.add(head.id);
    if (ref.type === 'tag') continue;
    const age = ref['max-snapshot-age-ms'] ?? null;
    const since = age === null ? cutoff : olderThan(age);
    const least = Math.max(
      ref['min-snapshots-to-keep'] ?? 1,
      retainLast ?? positiveSetting(metadata, SETTINGS.retainLast) ?? 1,
    );
    const ancestry = [...metadata.ancestry(head)];
    for (const marker of latestMarkers(metadata, ancestry))
      paths.set(marker, ancestry.slice(0, marker.depth + 1));
    ancestry.forEach(({ id, timestamp }, index) => {
      onBranches.add(id);
      if (index < least || timestamp >= since) kept.add(id);
    });
  }
  const holding = [...paths].filter(([, path]) => path.some(({ id }) => !kept.has(id)));
  for (const [, path] of holding) for (const { id } of path) kept.add(id);
  const snapshots = [...metadata.snapshots.values()].filter(
    ({ id, timestamp }) => !kept.has(id) && (onBranches.has(id) || timestamp < cutoff),
  );
  // A revert's tag stops Java's expiry from deleting live files, so it is removed only together
  // with its snapshot.
  const protecting = new Set([...kept].map(revertTagOf));
  return {
    refs: refs.filter((name) => !protecting.has(name)),
    snapshots,
    markers: holding.map(([marker]) => marker),
  };
}

function proposeExpiry(base: IcebergSnapshot, rule: CleanupRule, going: Expiring): PendingUpdate {
  const ids = going.snapshots.map(({ id }) => id);
  const updates: Update[] = [
    ...going.refs.map((name): Update => ({ action: 'remove-snapshot-ref', 'ref-name': name })),
    // Some catalogs take only one snapshot in an update.
    ...ids.map((id): Update => ({ action: 'remove-snapshots', 'snapshot-ids': [BigInt(id)] })),
  ];
  return {
    files: { added: [], removed: [] },
    schema: base.schema,
    items: [],
    risks: [],
    fingerprint: ids,
    undo: () => null,
    refs: [...base.state.metadata.refs.keys()],
    readWriteSet: { category: 'maintenance', reads: { kind: 'nothing' }, isAside: true },
    conflictWith(later) {
      const still = expiring(later.metadata, rule);
      const free = new Set(still.snapshots.map(({ id }) => id));
      const revived = ids.find((id) => later.metadata.snapshots.has(id) && !free.has(id));
      const moved = going.refs.find((name) => !still.refs.includes(name));
      if (revived !== undefined) return `Snapshot ${revived} is now one to keep.`;
      if (moved !== undefined) return `Another writer has changed ${moved}.`;
      return gcRefusal(later)?.message ?? null;
    },
    prepare: ({ state }) => ({
      updates,
      version: state.metadata.current?.id ?? null,
      hasLanded: ({ metadata }) =>
        !ids.some((id) => metadata.snapshots.has(id)) &&
        !going.refs.some((name) => metadata.refs.has(name)),
    }),
  };
}

const unreadable = (ids: string[]): Risk =>
  note(
    'unreadable-expiring',
    `Lakewright cannot read ${plural(ids.length, 'expiring snapshot')}, such as ${ids[0] ?? ''}. Files that no other snapshot names are left for a vacuum.`,
  );

function keptForStreams(markers: Marker[]): Risk[] {
  const names = [...new Set(markers.map(({ name }) => name))];
  if (names.length === 0) return [];
  const ids = [...new Set(markers.map(({ id }) => id))];
  return [
    note(
      'stream-markers-kept',
      `Snapshots are kept back to the last commit of ${names.join(', ')}, since a stream that cannot find it writes its last batch again. Add those that will never run again (${ids.join(',')}) to the table property ${FINISHED_STREAMS}.`,
    ),
  ];
}

export function snapshotFates(
  metadata: TableMetadata,
  lost: SnapshotRecord[],
): VersionAfterCleanup[] {
  const going = new Set(lost);
  return [...metadata.snapshots.values()]
    .sort((left, right) => left.timestamp - right.timestamp)
    .map((snapshot) => ({
      version: snapshot.id,
      timestamp: snapshot.timestamp,
      fate: going.has(snapshot) ? 'lost' : 'kept',
    }));
}

export async function analyseExpiry(
  pointer: TablePointer,
  base: IcebergSnapshot,
  rule: CleanupRule,
  task: Task,
): Promise<CleanupAnalysis> {
  const { state } = base;
  const { metadata } = state;
  const going = expiring(metadata, rule);
  const streams = keptForStreams(going.markers);
  if (going.snapshots.length + going.refs.length === 0) {
    throw nothingToChange(
      `No snapshot can expire: each is from after ${formatInstant(rule.cutoff)}, is kept by a branch, tag or stream, or was current in the last ${FLOOR_HOURS} hours.`,
      streams[0]?.message,
    );
  }
  const leaving = new Set(going.snapshots);
  const staying = [...metadata.snapshots.values()].filter((snapshot) => !leaving.has(snapshot));
  const needed = await neededBy(state, staying, task);
  const released = await new ReachableFiles(state, task, needed).addWhatCanBeRead(going.snapshots);
  return {
    needed,
    released: released.locations,
    items: going.refs.map((name) => ({
      topic: 'ref',
      key: `${metadata.refs.get(name)?.type ?? ''} ${name}`,
      before: headOf(metadata, name)?.id ?? null,
      after: null,
      note: 'It is past its maximum age.',
    })),
    risks: [...streams, ...(released.broken.length > 0 ? [unreadable(released.broken)] : [])],
    fates: () => Promise.resolve(snapshotFates(metadata, going.snapshots)),
    commit: () =>
      new Committer(pointer, base, proposeExpiry(base, rule, going), 'edit-refs').commit({}),
  };
}
