import type { Loss, Trace } from '../../../contract/doctor';
import { warning } from '../../../contract/plans';
import { count, plural } from '../../../contract/text';
import { stringifyJson } from '../../codecs/json';
import { decodePercents } from '../../storage/locations';
import { sumOf } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import type { Add } from '../log/actions';
import { expectationOf, lacksVectors, operationOf, type ExpectedCounts } from '../log/completeness';
import { liveRecords } from '../log/sums';
import { recordCount } from '../statistics';
import { countRows } from './file-entries';
import { adoptionRisks, timelineOf } from './inference-text';
import { inferRemovals, type Removal } from './inferred-removes';
import { selectFiles, type Selection } from './jobs';
import { laterEvidence, type CommitHistory, type LostCommit } from './lost-commit';
import { commitPath, lossAt, missingRows, rowsOf } from './missing-rows';
import { withEntries } from './orphans';
import { RowComparison } from './overlap';
import { inferMarkings, repeatedBatch, UNMARKED } from './stream-marker';
import { sentAgain, takenBack } from './taken-back';
import { findTraces, type Traces } from './traces';

/**
 * Lists the histories of a lost commit. Each answers three questions: which files it added
 * (`jobs.ts`), which it removed (`inferred-removes.ts`), and whether it was a stream's batch
 * (`stream-marker.ts`). Taking it back (`taken-back.ts`) can be one more.
 */

/** What holds in every history. */
interface Evidence {
  lost: LostCommit;
  traces: Traces;
  comparison: RowComparison;
  expected: ExpectedCounts;
  /** The adds that survive, and those that later removes imply. */
  known: Add[];
  /** Whether later commits build on its files, so that it cannot be taken back. */
  isBuiltOn: boolean;
  outlived: Set<string>;
}

const DISPUTED_TO_SHOW = 10;

const NOTHING_FOUND = warning(
  'adds-lost',
  'No file of the commit was found, so nothing shows what it did. Rows that it added or restored stay out, and older rows stay as they were. Run its job again.',
);
/** A new deletion vector changes no file count or size, and older writers' metrics omit it. */
const VECTORS_LOST = warning(
  'deletes-lost',
  'Nothing matches the deletion vectors that the commit may have written to their files. Rows that it deleted by a lost one come back.',
);

/** The live files that the commit is known to have removed. */
function knownRemoves({ survey, partial, live }: LostCommit, adds: Add[]): Add[] {
  const { keyOf } = survey;
  const { torn } = partial;
  const stated = new Set(partial.actions.removes.map(keyOf));
  const begun = live.filter(
    (add) => torn?.kind === 'remove' && !stated.has(keyOf(add)) && add.path.startsWith(torn.path),
  );
  if (begun.length === 1) for (const add of begun) stated.add(keyOf(add));
  // A file is live under only one deletion vector, so adding it again removes the old entry.
  const addedKeys = new Set(adds.map(keyOf));
  const addedPaths = new Set(adds.map((add) => survey.locationOf(add)));
  return live.filter(
    (add) =>
      stated.has(keyOf(add)) ||
      (addedPaths.has(survey.locationOf(add)) && !addedKeys.has(keyOf(add))),
  );
}

function historiesOf(
  { lost, traces, expected }: Evidence,
  selection: Selection,
  removal: Removal,
  { adds, gone, missing }: { adds: Add[]; gone: Add[]; missing: Loss[] },
): CommitHistory[] {
  const { version, partial, definition } = lost;
  const operation = operationOf(partial.actions.commitInfo);
  const removes = [...gone, ...removal.removes];
  const droppedFrom = removal.removes[0]?.path ?? '';
  const losses = [
    ...missing,
    ...(removal.dropped ? [lossAt(decodePercents(droppedFrom), removal.dropped)] : []),
  ];
  const mayHaveMarked =
    definition.supports('deletionVectors') &&
    (expected.vectors === undefined
      ? /^(?:DELETE|UPDATE|MERGE|RESTORE|)$/.test(operation)
      : lacksVectors({ ...partial.actions, adds }, expected));
  const risks = [
    ...removal.risks,
    ...(mayHaveMarked && !removal.risks.some(({ code }) => code === VECTORS_LOST.code)
      ? [VECTORS_LOST]
      : []),
    ...(adds.length === 0 && missing.length > 0 ? [NOTHING_FOUND] : []),
    ...adoptionRisks(traces, selection),
  ];
  const keepsRows =
    missing.length === 0 &&
    (removal.isCompaction ?? operation === 'OPTIMIZE') &&
    rowsOf(adds) === sumOf(removes, (add) => liveRecords(add) ?? NaN);
  const changeFiles = removes.length > 0 ? traces.changeFiles : [];
  // A batch that lacks rows must be sent again.
  const markings =
    adds.length > 0 && !keepsRows && missing.length === 0
      ? inferMarkings(lost, removes)
      : [UNMARKED];
  return markings.map((marking) => ({
    name: `${removal.name}-${version}${selection.suffix}${marking.suffix}`,
    title: `Commit ${version} ${removal.did}`,
    evidence: [
      ...(selection.evidence === undefined ? [] : [selection.evidence]),
      ...removal.evidence,
      ...(missing.length > 0 ? ['Rows that it wrote may be missing.'] : []),
      ...(missing.length > 0 && removal.risks.some(({ code }) => code === VECTORS_LOST.code)
        ? ['If those replaced older rows, nothing shows which. They stay.']
        : []),
      ...marking.evidence,
    ],
    traces: [commitPath(lost), ...[...selection.files, ...changeFiles].map(({ path }) => path)],
    dismissed: [
      ...[...selection.rejected, ...(missing.length > 0 ? traces.unusable : [])].map(
        ({ location }) => location,
      ),
      ...traces.vanished,
    ],
    built: {
      grade: losses.length > 0 ? 'lossy' : 'inferred',
      summary: `Rebuild it from what survives, to add ${plural(adds.length, 'file')} and remove ${count(removes.length)}.`,
      adds,
      removes,
      keepsRows,
      changeData: changeFiles.map(({ add: { path, partitionValues, size } }) => ({
        path,
        partitionValues,
        size,
        dataChange: false,
      })),
      others: [...partial.others, ...(marking.txn ? [{ txn: marking.txn }] : [])],
      adopted: selection.files.map(({ path, rows }) => ({ path, rows, reason: selection.reason })),
      losses,
      risks: [...risks, ...marking.risks],
    },
  }));
}

/** The histories in which the commit added these files, and whether it is a rewrite that lacks some. */
async function withSelection(
  evidence: Evidence,
  selection: Selection,
): Promise<{ histories: CommitHistory[]; isPartial: boolean }> {
  const { lost, traces, comparison, expected, known, outlived } = evidence;
  const { survey, live, partial } = lost;
  const adds = [...known, ...selection.files.map(({ add }) => add)];
  const gone = knownRemoves(lost, adds);
  const settled = new Set([...outlived, ...[...adds, ...gone].map(survey.keyOf)]);
  const missing = await missingRows(evidence, adds, gone);
  const isUnmarked =
    expected.vectors === undefined
      ? traces.vectorFiles.length > 0
      : lacksVectors({ ...partial.actions, adds }, expected);
  const removals = await inferRemovals(lost, comparison, {
    adds,
    gone,
    candidates: live.filter((add) => !settled.has(survey.keyOf(add))),
    superseded: selection.superseded?.map(({ add }) => add) ?? [],
    changeFiles: traces.changeFiles.map(({ add }) => add),
    lacksVectors: isUnmarked,
  });
  const isRewrite =
    gone.length > 0 ||
    Boolean(expected.removes) ||
    (expected.removes === undefined &&
      /^(?:DELETE|UPDATE|MERGE|OPTIMIZE)$/.test(operationOf(partial.actions.commitInfo))) ||
    removals.some(({ removes, isCompaction }) => removes.length > 0 && !isCompaction);
  const histories = removals.flatMap((removal) =>
    historiesOf(evidence, selection, removal, { adds, gone, missing }),
  );
  const repeat = evidence.isBuiltOn ? null : await repeatedBatch(lost, comparison, adds);
  const dropped = repeat ? [sentAgain(lost, traces, selection, repeat)] : [];
  if (repeat?.isCertain) return { histories: dropped, isPartial: false };
  return {
    histories: [...histories, ...dropped],
    isPartial:
      (isRewrite && missing.length > 0) ||
      removals.some(({ mayDouble }) => mayDouble) ||
      (isUnmarked && adds.length > 0 && !removals.every(({ isAllNew }) => isAllNew)),
  };
}

/** Every history that fits what is left of the commit, later commits, and the unnamed files. */
export async function inferHistories(
  lost: LostCommit,
): Promise<{ timeline: Trace[]; histories: CommitHistory[] }> {
  const { survey, partial, definition } = lost;
  const { added, maybeAdded, outlived } = laterEvidence(lost);
  const implied = await mapBounded(added, async (add) => {
    const numRecords = recordCount(add) === null ? await countRows(survey, add) : undefined;
    return numRecords === undefined ? add : { ...add, stats: stringifyJson({ numRecords }) };
  });
  const known = [...partial.actions.adds, ...implied];
  const written = known.filter((add) => !add.deletionVector);
  const expected = expectationOf(partial.actions.commitInfo);
  const isCounted =
    expected.rows !== undefined && written.every((add) => recordCount(add) !== null);
  const wanted = {
    files: expected.adds === undefined ? undefined : Math.max(0, expected.adds - written.length),
    rows: isCounted ? (expected.rows ?? 0) - rowsOf(written) : undefined,
  };
  const comparison = new RowComparison(survey, definition);
  const traces = await findTraces(lost, {
    known,
    possible: maybeAdded,
    withEarlier: Boolean(wanted.files),
  });
  const evidence = {
    lost,
    traces,
    comparison,
    expected,
    known,
    outlived,
    isBuiltOn: added.length > 0,
  };

  const histories: CommitHistory[] = [];
  let isPartial = false;
  for (const selection of await selectFiles(lost, traces, comparison, { known: written, wanted })) {
    const found = await withSelection(evidence, selection);
    histories.push(...found.histories);
    isPartial ||= found.isPartial && !evidence.isBuiltOn;
  }
  // A compaction changes no rows, so taking it back gives the rows of every history.
  const isCompaction = operationOf(partial.actions.commitInfo) === 'OPTIMIZE';
  const all = isPartial
    ? [...(isCompaction ? [] : histories), takenBack(lost, traces, isCompaction)]
    : histories;
  const removed = all.map(
    ({ built }) => new Set(built.removes.map((remove) => survey.locationOf(remove))),
  );
  const disputed = await withEntries(
    survey,
    [...new Set(removed.flatMap((locations) => [...locations]))]
      .filter((location) => removed.some((locations) => !locations.has(location)))
      .slice(0, DISPUTED_TO_SHOW)
      .map((location) => ({ location })),
  );
  all.forEach((history, index) => {
    for (const { location, path } of disputed)
      if (!removed[index]?.has(location)) history.traces.push(path);
  });
  return { timeline: await timelineOf(lost, traces, disputed), histories: all };
}
