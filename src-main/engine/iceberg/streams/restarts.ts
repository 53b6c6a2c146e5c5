import type { RestartPath, StreamCommit } from '../../model/streams';
import { operationOf } from '../history/summaries';
import { summaryNumber, type SnapshotRecord } from '../metadata/table-metadata';

/**
 * Spark's reader walks a branch parent by parent, and delivers the files of appends alone. With a
 * new checkpoint it does not read the table as it is, but replays the snapshots that are kept.
 * Each `line` here is oldest first, and ends in the current snapshot.
 */

const FROM_TIME = 'stream-from-timestamp';

const isAppend = ({ summary }: SnapshotRecord) => summary.operation === 'append';
const stops = ({ summary }: SnapshotRecord) =>
  summary.operation === 'delete' || summary.operation === 'overwrite';

export function streamCommit(record: SnapshotRecord): StreamCommit {
  // A summary leaves out the counts that are zero.
  const addsNothing = 'total-records' in record.summary && !('added-data-files' in record.summary);
  return {
    version: record.id,
    parent: record.parentId,
    rows: summaryNumber(record, 'added-records') ?? (addsNothing ? 0 : null),
    changesRows: stops(record),
    isRestore: operationOf(record).category === 'restore',
  };
}

function reading(line: SnapshotRecord[]) {
  const skipped = line.filter(stops);
  return {
    options: Object.fromEntries(
      skipped.map(({ summary }) => [`streaming-skip-${summary.operation ?? ''}-snapshots`, 'true']),
    ),
    delivers: line.filter(isAppend).map(streamCommit),
    skips: skipped.map(streamCommit),
  };
}

export function resumption(line: SnapshotRecord[]): RestartPath {
  const read = reading(line);
  if (read.skips.length === 0)
    return { id: 'restart', title: 'Start the query again', checkpoint: 'same', ...read };
  return {
    id: 'skip-snapshots',
    title: 'Skip snapshots that change rows',
    checkpoint: 'same',
    ...read,
    notes: ['While it is set, later changes are skipped without an error.'],
  };
}

/** Starts at `line[index]`. Nothing is offered where the snapshots' times do not single it out. */
export function startingAt(line: SnapshotRecord[], index: number, notes: string[]): RestartPath[] {
  const [before, after] = [line.slice(0, index), line.slice(index)];
  const time = before.reduce((latest, { timestamp }) => Math.max(latest, timestamp), 0) + 1;
  if (before.length === 0 || after.some(({ timestamp }) => timestamp < time)) return [];
  const read = reading(after);
  return [
    {
      id: FROM_TIME,
      title: `Start after snapshot ${before.at(-1)?.id ?? ''}`,
      checkpoint: 'new',
      ...read,
      options: { [FROM_TIME]: String(time), ...read.options },
      notes,
    },
  ];
}

/** Starts after the last snapshot that would stop a stream with no other option. */
export function startingLater(line: SnapshotRecord[], notes: string[]): RestartPath[] {
  const index = line.findLastIndex(stops) + 1;
  const skips = line.slice(0, index).filter((record) => isAppend(record) || stops(record));
  return startingAt(line, index, notes).map((path) => ({
    ...path,
    skips: skips.map(streamCommit),
    uncounted: notes.length > 0 ? ['lost'] : [],
  }));
}

/** The ways that need nothing from the old checkpoint. `ancestors` is the whole kept line. */
export function freshStarts(ancestors: SnapshotRecord[]): RestartPath[] {
  const [oldest, head] = [ancestors[0], ancestors.at(-1)];
  if (!oldest || !head) return [];
  const replay: RestartPath = {
    id: 'new-checkpoint',
    title: 'Replay the kept appends',
    checkpoint: 'new',
    ...reading(ancestors),
    uncounted: oldest.parentId === null ? ['repeated'] : ['repeated', 'lost'],
    notes: [
      'This is not the table as it is now. What the sink has of these rows arrives a second time.',
      ...(oldest.parentId === null ? [] : ['The rows of expired snapshots are not delivered.']),
    ],
  };
  const reload = startingAt(ancestors, ancestors.length, [
    `The stream does not do that: load the sink with a batch read of snapshot ${head.id} first.`,
  ]).map((path) => ({
    ...path,
    id: 'reload',
    title: 'Load the whole table, then stream from there',
    readsTable: true,
  }));
  return [...reload, replay];
}
