import type { Trace } from '../../../../contract/doctor';
import { plural } from '../../../../contract/text';
import type { InferredHistory } from '../../../model/doctor';
import { baseName } from '../../../storage/locations';
import { sumOf } from '../../../util/collections';
import { holdsDeletes } from '../../manifests/layout';
import { addedRows } from '../../manifests/snapshot-manifests';
import { MAIN } from '../../metadata/table-metadata';
import type { TableState } from '../../state';
import type { CommitWindow } from './file-times';
import type { Candidate, Line, Traces } from './histories';
import { ownManifests, removesFiles, replacesTable, type LostSnapshot } from './lost-snapshots';
import type { Publication } from './publications';

/** Words for the histories of a lost metadata file, and for the files that bear on them. */

/** Damaged metadata can hold a time that no `Date` does. */
const LAST_INSTANT = Date.UTC(9999, 11, 31);

export function traceOf(
  state: TableState,
  kind: Trace['kind'],
  location: string,
  time: number,
  label: string,
): Trace {
  const path = state.shownPath(state.locations.record(location));
  return {
    time: new Date(Math.floor(Math.min(Math.max(time, 0), LAST_INSTANT))).toISOString(),
    kind,
    path,
    label,
  };
}

const replaces = ({ metadata }: TableState, line: Line) =>
  line.some((one) => replacesTable(metadata, one));

function operationOf(state: TableState, line: Line): string {
  if (replaces(state, line)) return 'replace';
  const adds = line.some((one) => (addedRows(ownManifests(one)) ?? 1) > 0);
  return !line.some(removesFiles) ? 'append' : adds ? 'overwrite' : 'delete';
}

/** "adds 12 rows and removes files of 30 rows". */
function effectOf(state: TableState, line: Line): string {
  const own = line.flatMap(ownManifests);
  const data = own.filter((one) => !holdsDeletes(one));
  const [added, removed] = [addedRows(own) ?? 0, sumOf(data, (one) => one.deleted_rows_count ?? 0)];
  const parts = [
    ...(replaces(state, line) ? ['replaces the table'] : []),
    ...(added > 0 ? [`adds ${plural(added, 'row')}`] : []),
    ...(removed > 0 ? [`removes files of ${plural(removed, 'row')}`] : []),
    ...(data.length < own.length ? ['changes delete files'] : []),
  ];
  return parts.join(' and ') || 'changes no rows';
}

function whereTo(branch: Candidate['branch']): string {
  if (branch === null) return ', staged and not yet published';
  return branch === MAIN ? '' : ` on the branch ${branch}`;
}

/** A snapshot without a list is known by its first manifest. */
function placeOf(state: TableState, snapshot: LostSnapshot): string {
  const [first] = ownManifests(snapshot);
  return snapshot.rebuilt && first
    ? state.locations.resolve(first.manifest_path)
    : snapshot.location;
}

export function timelineOf(
  earlier: TableState,
  window: CommitWindow,
  torn: { location: string; modified: number | undefined },
  candidates: Candidate[],
  { lost, stranded }: Traces,
): Trace[] {
  const snapshots = new Map(
    [...lost, ...candidates.flatMap(({ line }) => line)].map((one) => [one.id, one]),
  );
  const traces = [
    traceOf(earlier, 'sound', earlier.metadata.file, window.start, 'The last sound metadata file'),
    ...[...snapshots.values()].map((one) =>
      traceOf(
        earlier,
        'unnamed',
        placeOf(earlier, one),
        one.modified,
        `A snapshot that ${effectOf(earlier, [one])}`,
      ),
    ),
    ...stranded.flatMap(({ id, torn: manifests, list, manifests: [first], modified }) => {
      const location =
        manifests[0] ?? list ?? earlier.locations.resolve(first?.manifest.manifest_path ?? '');
      return snapshots.has(id ?? '')
        ? []
        : traceOf(earlier, 'damaged', location, modified, 'A snapshot that cannot be rebuilt');
    }),
  ];
  if (torn.modified !== undefined)
    traces.push(
      traceOf(earlier, 'damaged', torn.location, torn.modified, 'The torn metadata file'),
    );
  return traces.sort((a, b) => a.time.localeCompare(b.time));
}

const shellSafe = (name: string) => name.replace(/[^\w-]/g, '_');

function publishing({ id, name }: Publication): InferredHistory {
  return {
    name: `publish-${shellSafe(name)}`,
    title: `What was lost published ${name === id ? `the staged snapshot ${id}` : `the branch ${name}`}`,
    grade: 'inferred',
    evidence: [`Snapshot ${id} lies ahead of main, and moving main to it leaves no other file.`],
    traces: [],
  };
}

/** The names are the same in every run, since they come from the snapshots alone. */
export function describeHistories(state: TableState, candidates: Candidate[]): InferredHistory[] {
  const all = new Map(candidates.flatMap(({ line }) => line).map((one) => [one.id, one]));
  const stemOf = ({ line, branch }: Candidate) =>
    (line.length === 0 ? 'before' : operationOf(state, line)) +
    (branch === MAIN ? '' : `-${shellSafe(branch ?? 'staged')}`);
  const stems = candidates.filter(({ published }) => !published).map(stemOf);
  return candidates.map((candidate): InferredHistory => {
    const { line, branch, published, losses, mayReturnRows } = candidate;
    if (published) return publishing(published);
    const stem = stemOf(candidate);
    const ids = line.slice(-2).map(({ id }) => id.slice(-4));
    const isShared = stems.indexOf(stem) !== stems.lastIndexOf(stem);
    const others = [...all.values()].filter(({ id }) => !line.some((one) => one.id === id));
    return {
      name: isShared ? [stem, line.length, ...ids].join('-') : stem,
      title:
        line.length === 0
          ? 'No new snapshot is taken'
          : `What was lost ${effectOf(state, line)}${whereTo(branch)}`,
      grade: losses.length > 0 || mayReturnRows ? 'lossy' : 'inferred',
      evidence: [
        ...line.map((one) => `Snapshot ${one.id}, which ${effectOf(state, [one])}, was committed.`),
        ...(branch === null
          ? ['The table allows write-audit-publish, so no branch need have moved.']
          : []),
        ...(line.length === 0 && !mayReturnRows
          ? ['What was lost changed only the schema or settings, if anything.']
          : []),
        ...others.map(
          (one) => `The job that wrote ${baseName(placeOf(state, one))} never committed.`,
        ),
        ...(mayReturnRows
          ? ['A later snapshot cannot be rebuilt. Rows that it removed come back.']
          : []),
      ],
      traces: line.map((one) => state.shownPath(state.locations.record(placeOf(state, one)))),
    };
  });
}
