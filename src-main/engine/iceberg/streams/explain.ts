import { count } from '../../../contract/text';
import { labelOf } from '../../conflicts/fork';
import { sum } from '../../model/file-sets';
import { unfoundFailure, type StreamFailure } from '../../model/streams';
import type { Task } from '../../util/task';
import { snapshotLabel } from '../conflicts/read-write-sets';
import { eventsOf } from '../history/events';
import { History } from '../history/history';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { freshStarts, resumption, startingAt, startingLater, streamCommit } from './restarts';

const CHANGED = /Cannot process (?:delete|overwrite) snapshot: (-?\d+)/;
const EXPIRED = /Cannot (?:load current offset at snapshot|find parent snapshot:) (-?\d+)/;
const OFF_BRANCH = /Cannot find snapshot after (-?\d+): not an ancestor/;
/** While the table's first snapshot is kept, the search for the next one fails on its null parent. */
const NULL_PARENT = /org\.apache\.iceberg\.Snapshot\.parentId\(\)\\?" is null/;
const OFFSET = /Current Committed Offsets:(.{0,5000}?)Current Available/;

interface Search {
  state: TableState;
  /** The main branch, oldest first. */
  ancestors: SnapshotRecord[];
  /** The snapshot at which the stream stands, where the error says. */
  offset: SnapshotRecord | undefined;
  task: Task;
}

function rowsChanged({ ancestors, offset }: Search, culprit: SnapshotRecord): StreamFailure {
  const index = ancestors.indexOf(culprit);
  const position = offset ? ancestors.indexOf(offset) + 1 : 0;
  const isKnown = position > 0 && position <= index;
  const line = ancestors.slice(isKnown ? position : index);
  const gap = isKnown ? [] : ['Any earlier append that it had not yet read is missed too.'];
  const counted = isKnown
    ? "Counts start after the stream's offset."
    : "It does not give the stream's offset, so counts start there.";
  return {
    fault: 'stream-rows-changed',
    commit: snapshotLabel(culprit),
    evidence: 'recorded',
    basis: `The error names this snapshot. ${counted}`,
    paths: [resumption(line), ...startingLater(line, gap), ...freshStarts(ancestors)],
  };
}

function startGone({ ancestors }: Search, id: string): StreamFailure {
  const [oldest] = ancestors;
  const lost = `The table does not have snapshot ${id}.`;
  if (oldest?.parentId === null) {
    return {
      fault: 'stream-table-replaced',
      commit: snapshotLabel(oldest),
      evidence: 'inferred',
      basis: `${lost} Its history begins with this one, so it was probably made anew. The snapshot may also have been rolled back and expired, or the error may be from another table.`,
      paths: freshStarts(ancestors),
    };
  }
  const follows = oldest?.parentId === id;
  const paths = freshStarts(ancestors).map((path) =>
    follows && !path.readsTable
      ? {
          ...path,
          uncounted: [],
          notes: [`It takes up right after snapshot ${id}, so nothing is repeated.`],
        }
      : path,
  );
  return {
    fault: 'stream-start-gone',
    commit: null,
    evidence: follows ? 'recorded' : 'inferred',
    basis: `${lost} ${follows ? 'It was the parent of the oldest one that is kept' : 'It has expired, unless the error is from another table'}. An expiry leaves no commit.`,
    paths: follows ? paths.reverse() : paths,
  };
}

/** The stream stands on a snapshot that has left the main branch: `named`, if the error says which. */
async function leftBranch(
  { state, ancestors, task }: Search,
  named: SnapshotRecord | undefined,
): Promise<StreamFailure> {
  const { metadata } = state;
  const kept = new Set(ancestors);
  const lineOf = (id: string) => metadata.ancestry(metadata.snapshots.get(id));
  // The last snapshot that was current and is no longer on the branch, and what took its place.
  const place = metadata.snapshotLog.findLastIndex(({ id }) => {
    const record = metadata.snapshots.get(id);
    return record !== undefined && !kept.has(record) && (!named || lineOf(id).has(named));
  });
  const [from, to] = [place, place + 1].map((index) => metadata.snapshotLog[index]?.id);
  const left = named ?? metadata.snapshots.get(from ?? '');
  if (!left || kept.has(left)) {
    const basis =
      'No snapshot that fits has left the main branch. If it has been restored since, start the stream again. Otherwise the error may be from another table.';
    return unfoundFailure('stream-rolled-back', basis);
  }
  const line = [...metadata.ancestry(left)];
  const fork = line.find((record) => kept.has(record));
  const [root] = ancestors;
  const evidence = named ? 'recorded' : 'inferred';
  if (!fork && root?.parentId === null) {
    const basis = `This snapshot has no parent, so snapshot ${left.id} is no longer in the table's line.`;
    const paths = freshStarts(ancestors);
    return { fault: 'stream-table-replaced', commit: snapshotLabel(root), evidence, basis, paths };
  }
  const move = eventsOf(state).find(
    (event) => event.kind === 'move' && event.from === from && event.to === to,
  );
  const page = move && (await new History(state).page({ cursor: move.id, limit: 1 }, task));
  const undone = line
    .filter((record) => !kept.has(record) && record.summary.operation === 'append')
    .reduce<number | null>((total, record) => sum(total, streamCommit(record).rows), 0);
  const stale = `The sink keeps the rows of the undone appends that it read${undone === null ? '' : `: ${named ? '' : 'up to '}${count(undone)}`}.`;
  const [commit] = page?.commits ?? [];
  return {
    fault: 'stream-rolled-back',
    commit: commit ? labelOf(commit) : null,
    evidence,
    basis: named
      ? `The stream had read snapshot ${left.id}, which this took off the main branch.`
      : 'The error names no snapshot, and this is the newest move that took any off the main branch.',
    paths: [
      ...(fork ? startingAt(ancestors, ancestors.indexOf(fork) + 1, [stale]) : []).map((path) => ({
        ...path,
        uncounted: ['stale' as const],
      })),
      ...freshStarts(ancestors),
    ],
  };
}

export async function explainStream(
  load: () => Promise<TableState>,
  text: string,
  task: Task,
): Promise<StreamFailure | undefined> {
  const pattern = [CHANGED, EXPIRED, OFF_BRANCH, NULL_PARENT].find((one) => one.test(text));
  if (!pattern) return undefined;
  const state = await load();
  const { metadata } = state;
  const ancestors = [...metadata.ancestry(metadata.current)].reverse();
  // A query with several sources quotes an offset for each.
  const [offset] = [...(OFFSET.exec(text)?.[1] ?? '').matchAll(/"snapshot_id":(\d+)/g)].flatMap(
    ([, id = '']) => metadata.snapshots.get(id) ?? [],
  );
  const search = { state, ancestors, offset, task };
  const id = pattern.exec(text)?.[1];
  if (id === undefined) return leftBranch(search, offset);
  const named = metadata.snapshots.get(id);
  if (!named) return startGone(search, id);
  if (pattern === EXPIRED) {
    const basis = `This table has snapshot ${id}, which the error says is gone. Spark may have read another catalog or branch.`;
    return unfoundFailure('stream-start-gone', basis);
  }
  if (pattern === OFF_BRANCH) return leftBranch(search, named);
  if (ancestors.includes(named)) return rowsChanged(search, named);
  const parent = ancestors.findIndex((record) => record.id === named.parentId);
  const resumed = parent < 0 ? [] : [resumption(ancestors.slice(parent + 1))];
  return {
    fault: 'stream-rows-changed',
    commit: snapshotLabel(named),
    evidence: 'recorded',
    basis: 'The error names this snapshot, which has since left the main branch.',
    paths: [...resumed, ...freshStarts(ancestors)],
  };
}
