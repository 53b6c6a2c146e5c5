import type { Clash, Isolation } from '../../../contract/conflicts';
import {
  aspectsIn,
  changesTo,
  clash,
  inReadRange,
  mainPart,
  namesIn,
  overFiles,
  repeated,
  unreadable,
  unreviewed,
} from '../../conflicts/clashes';
import type { ConflictCheck } from '../../model/conflict-checker';
import {
  among,
  filesRead,
  isolationOf,
  targetsOf,
  type ReadWriteSet,
} from '../../model/read-write-set';
import type { Snapshot } from '../../model/snapshot';

/** Delta's conflict matrix, in the order in which Spark tests it. */

export const LEVEL_NAMES: Record<Isolation, string> = {
  serializable: 'Serializable',
  'write-serializable': 'WriteSerializable',
  snapshot: 'SnapshotIsolation',
};

export function levelNamed(name: unknown): Isolation {
  const levels = Object.keys(LEVEL_NAMES) as Isolation[];
  const wanted = typeof name === 'string' ? name.toLowerCase() : undefined;
  return levels.find((level) => LEVEL_NAMES[level].toLowerCase() === wanted) ?? 'serializable';
}

/** A table cannot ask for snapshot isolation: engines choose it for commits that change no data. */
export function tableLevel({ properties }: Pick<Snapshot, 'properties'>): Isolation {
  const level = levelNamed(properties['delta.isolationLevel']);
  return level === 'snapshot' ? 'serializable' : level;
}

function protocolClashes(ours: ReadWriteSet, theirs: ReadWriteSet): Clash[] {
  const changes = changesTo(theirs, 'protocol', 'dropped-features');
  const drops = changesTo(theirs, 'dropped-features').length > 0;
  const isMutual = changes.length > 0 && changesTo(ours, 'protocol', 'dropped-features').length > 0;
  if (!drops && !isMutual) return [];
  const deed = drops
    ? 'dropped features that this change may rely on.'
    : 'changed the protocol, as this change does.';
  return [
    clash('protocol-changed', mainPart(ours), deed, 'ProtocolChangedException', namesIn(changes)),
  ];
}

function metadataClashes(ours: ReadWriteSet, theirs: ReadWriteSet): Clash[] {
  const changes = changesTo(theirs, 'schema', 'partitioning', 'properties');
  if (changes.length === 0) return [];
  const deed = `changed ${aspectsIn(changes)}, which stops every write that began before.`;
  return [
    clash('metadata-changed', mainPart(ours), deed, 'MetadataChangedException', namesIn(changes)),
  ];
}

/** Only partition values count here: Spark does not look at a new file's statistics. */
function appendClashes(ours: ReadWriteSet, theirs: ReadWriteSet, { schema }: Snapshot): Clash[] {
  const isTolerated =
    isolationOf(ours) === 'write-serializable' &&
    theirs.reads.kind === 'nothing' &&
    ours.definition.length === 0;
  const onlyMovesRows = !ours.changesData && ours.definition.length === 0;
  if (isTolerated || onlyMovesRows || ours.isolation === 'snapshot') return [];
  return overFiles(
    'data-added',
    'read',
    inReadRange(ours, [...theirs.adds, ...theirs.marks], schema, 'partitionRange'),
    'ConcurrentAppendException',
    (files) => `wrote ${files} where this change had read.`,
  );
}

/** A new deletion vector removes its file and adds it again, so marks count as removals. */
function removalClashes(ours: ReadWriteSet, theirs: ReadWriteSet): Clash[] {
  const gone = targetsOf(theirs);
  const readsAll = ours.reads.kind === 'rows' && ours.reads.predicate === null;
  return [
    ...overFiles(
      'read-removed',
      'read',
      readsAll ? gone : among(filesRead(ours), gone),
      'ConcurrentDeleteReadException',
      (files) => `removed or replaced ${files} that this change had read.`,
    ),
    ...overFiles(
      'both-removed',
      'remove',
      among(targetsOf(ours), gone),
      'ConcurrentDeleteDeleteException',
      (files) => `had already removed or replaced ${files} that this change would alter.`,
    ),
  ];
}

function markerClashes(ours: ReadWriteSet, theirs: ReadWriteSet): Clash[] {
  const kinds = [
    ['same-transaction', 'transactions', 'recorded a batch of the same application.'],
    ['same-domain', 'domains', 'wrote the same metadata domain.'],
  ] as const;
  return kinds.flatMap(([rule, list, deed]) => {
    const keys = ours[list].filter((key) => theirs[list].includes(key));
    return keys.length > 0
      ? [clash(rule, 'marker', deed, 'ConcurrentTransactionException', { keys })]
      : [];
  });
}

export const checkDelta: ConflictCheck = (ours, theirs, base) => {
  const repeat = repeated(ours, theirs);
  if (repeat) return repeat;
  if (ours.reads.kind === 'pinned') {
    const whole = unreviewed(ours, theirs, 'ConcurrentWriteException');
    return [whole, ...removalClashes(ours, theirs), ...markerClashes(ours, theirs)];
  }
  if (theirs.isUnknown) return [unreadable(ours)];
  return [
    ...protocolClashes(ours, theirs),
    ...metadataClashes(ours, theirs),
    ...appendClashes(ours, theirs, base),
    ...removalClashes(ours, theirs),
    ...markerClashes(ours, theirs),
  ];
};
