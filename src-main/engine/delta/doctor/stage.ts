import { plural } from '../../../contract/text';
import { orElse } from '../../../contract/errors';
import type { AcceptedFixes, Correction, RepairStep } from '../../model/doctor';
import { relativeTo } from '../../storage/locations';
import { DeltaFile } from '../data-file';
import { ROW_TRACKING_DOMAIN } from '../domains';
import { wideStatistics } from '../invariants/files';
import type { TableState } from '../invariants/table-state';
import { parseActions, type Add, type Domain, type FileAction } from '../log/actions';
import { encodePath, vectorId } from '../log/paths';
import type { DeltaSnapshot } from '../snapshot';
import { inCommitTimestamp, tipAfter, tipOf, type LogTip } from '../tip';
import { buildCommit, type BuiltCommit, type CommitDraft } from '../write/commit';
import { addAgain, removeOf, withoutNulls } from '../write/file-actions';
import { addForNewFile } from '../write/new-files';
import { replacement } from './checkpoint-problems';
import type { InvariantFix } from './invariant-problems';
import type { LogSurvey } from './survey';

const toRequest = ({ version, content }: BuiltCommit) => ({ version, text: content.toString() });

/** The file's `add` with what the correction states. Its vector, row ids and tags stay. */
function correctedAdd(
  { log }: DeltaSnapshot,
  { file, location, size = file.size, contents }: Correction,
): Add {
  const { definition } = DeltaFile.of(file);
  const add = { ...addAgain(DeltaFile.of(file)), size };
  if (location !== undefined) add.path = encodePath(relativeTo(log.root, location));
  if (!contents) return add;
  const written = { ...contents, location: file.location, size, partition: [] };
  const { stats } = addForNewFile(log, definition, written);
  return { ...add, stats: add.deletionVector ? wideStatistics({ ...add, stats }) : stats };
}

/** What a repair's commit does to one file. Either side may be absent. */
interface Swap {
  before?: Add;
  after?: Add;
  dataChange: boolean;
}

function swapsOf(snapshot: DeltaSnapshot, accepted: AcceptedFixes): Swap[] {
  const dataChange = !accepted.keepsRows;
  return [
    ...accepted.files.removed.map((file) => ({ before: addAgain(DeltaFile.of(file)), dataChange })),
    ...accepted.files.added.map((file) => ({ after: addAgain(DeltaFile.of(file)), dataChange })),
    ...accepted.corrected.map((correction) => ({
      before: addAgain(DeltaFile.of(correction.file)),
      after: correctedAdd(snapshot, correction),
      dataChange: false,
    })),
    ...accepted.salvaged.map(({ from, written }) => ({
      after: {
        ...addForNewFile(snapshot.log, DeltaFile.of(from).definition, {
          ...written,
          partition: [],
        }),
        partitionValues: DeltaFile.of(from).add.partitionValues ?? {},
      },
      dataChange,
    })),
  ];
}

/** The entries that break invariants, each with all of its accepted repairs. */
function entrySwaps(survey: LogSurvey, snapshot: DeltaSnapshot, fixes: InvariantFix[]): Swap[] {
  const swaps = new Map<string, Swap>();
  for (const { add, changes } of fixes.flatMap(({ entries = [] }) => entries)) {
    const before = addAgain(snapshot.fileOf(add));
    const swap = swaps.get(survey.keyOf(add)) ?? { before, after: before, dataChange: false };
    swaps.set(
      survey.keyOf(add),
      changes === 'remove'
        ? { before, dataChange: true }
        : { ...swap, after: swap.after && withoutNulls({ ...swap.after, ...changes }) },
    );
  }
  return [...swaps.values()];
}

/** Joins two swaps where the later one starts from the entry that the earlier one makes. */
function chained(survey: LogSurvey, earlier: Swap[], later: Swap[]): Swap[] {
  const byResult = new Map(
    earlier.flatMap((swap) => (swap.after ? [[survey.keyOf(swap.after), swap]] : [])),
  );
  const continued = new Set<Swap | undefined>();
  const joined = later.map((swap) => {
    const first = swap.before && byResult.get(survey.keyOf(swap.before));
    continued.add(first);
    return first ? { ...swap, before: first.before } : swap;
  });
  return [...earlier.filter((swap) => !continued.has(swap)), ...joined];
}

/** An `add` replaces the one with the same path and vector. A `remove` would contradict it. */
function fileActions(
  snapshot: DeltaSnapshot,
  swaps: Swap[],
): Pick<CommitDraft, 'adds' | 'removes'> {
  const spelling = ({ path, deletionVector }: FileAction) =>
    `${path}\0${deletionVector ? vectorId(deletionVector) : ''}`;
  const adds = swaps.flatMap(({ after, dataChange }) => (after ? { ...after, dataChange } : []));
  const added = new Set(adds.map(spelling));
  const removes = swaps.flatMap(({ before, dataChange }) =>
    before && !added.has(spelling(before))
      ? { ...removeOf(snapshot.fileOf(before)), dataChange }
      : [],
  );
  return { adds, removes };
}

function domainActions(from: TableState, to: TableState): Domain[] {
  return [...to.domains]
    .filter(([domain, configuration]) => from.domains.get(domain) !== configuration)
    .map(([domain, configuration]) => ({ domain, configuration, removed: false }));
}

/** Engines parse every commit after the newest checkpoint, even the actions that were replaced. */
async function checkpointAfter(survey: LogSurvey, commit: BuiltCommit): Promise<RepairStep[]> {
  survey.commits.set(commit.version, parseActions(commit.content));
  const snapshot = survey.trySnapshot(survey.stateAt(commit.version));
  survey.commits.delete(commit.version);
  // Damage that the repair leaves can make a checkpoint impossible. Doctor reports it afterwards.
  return snapshot ? replacement(survey, [], snapshot, true).catch(orElse([], 'broken-table')) : [];
}

/** Stages a repair's commit, and another that would undo it, since versions are never reused. */
export async function stageCommit(
  survey: LogSurvey,
  snapshot: DeltaSnapshot,
  table: TableState,
  accepted: AcceptedFixes,
): Promise<RepairStep[]> {
  const { state } = snapshot;
  const fixes: InvariantFix[] = accepted.fixes;
  const swaps = chained(survey, entrySwaps(survey, snapshot, fixes), swapsOf(snapshot, accepted));
  const needsCheckpoint = fixes.some((fix) => fix.needsCheckpoint);
  if (swaps.length === 0 && !needsCheckpoint) return [];
  const repaired = fixes.reduce((before, { restate }) => restate?.(before) ?? before, table);

  const build = (tip: LogTip, draft: Omit<CommitDraft, 'metrics'>) =>
    buildCommit(survey.context, { base: tip, tip }, { ...draft, metrics: {}, isRepair: true });
  // The newest commit may be one that this repair has yet to write.
  const timestamp = () =>
    Promise.resolve(inCommitTimestamp(survey.commits.get(state.version)) ?? null);
  const tip = tipOf({ state, definition: table.definition, timestamp });
  const forward = await build(tip, {
    operation: accepted.keepsRows ? 'REPAIR' : 'FSCK',
    parameters: {},
    definition: repaired.definition,
    domains: domainActions(table, repaired),
    ...fileActions(snapshot, swaps),
  });
  const back = await build(tipAfter(tip, parseActions(forward.content), null), {
    operation: 'REPAIR',
    parameters: { undoes: String(forward.version) },
    definition: table.definition,
    // The high-water mark of row ids never falls.
    domains: domainActions(repaired, table).filter(({ domain }) => domain !== ROW_TRACKING_DOMAIN),
    ...fileActions(
      snapshot,
      swaps.map(({ before, after, dataChange }) => ({ before: after, after: before, dataChange })),
    ),
    // An entry without a row count cannot come back under row tracking, so that repair is final.
  }).catch(orElse(null, 'unsafe-operation'));
  const summary = `Commit version ${forward.version}, which changes ${plural(swaps.length, 'file')}.`;
  return [
    { kind: 'publish', summary, request: toRequest(forward), undo: back && toRequest(back) },
    ...(needsCheckpoint ? await checkpointAfter(survey, forward) : []),
  ];
}
