import { plural } from '../../../contract/text';
import { isJsonObject, parseJson, stringifyJson } from '../../codecs/json';
import type { AcceptedFixes, Correction, RepairStep } from '../../model/doctor';
import { relativeTo } from '../../storage/locations';
import { DeltaFile } from '../data-file';
import { DeltaDefinition } from '../definition';
import { parseActions, type Add } from '../log/actions';
import { encodePath } from '../log/paths';
import type { DeltaSnapshot } from '../snapshot';
import { inCommitTimestamp, tipAfter, tipOf, type LogTip } from '../tip';
import { buildCommit, type BuiltCommit, type CommitDraft } from '../write/commit';
import { addAgain, removeOf } from '../write/file-actions';
import { addForNewFile } from '../write/new-files';
import type { Redefinition } from './definition-problems';
import type { LogSurvey } from './survey';

const toRequest = ({ version, content }: BuiltCommit) => ({ version, text: content.toString() });

/** Bounds that cover deleted rows too must say so, or engines answer MIN and MAX from them. */
function widened(stats: Add['stats']): string {
  const parsed = parseJson(stats ?? '{}');
  return stringifyJson({ ...(isJsonObject(parsed) && parsed), tightBounds: false });
}

/** The file's `add` with what the correction states. Its vector, row ids and tags stay. */
function correctedAdd(
  { log, definition }: DeltaSnapshot,
  { file, location, size = file.size, contents }: Correction,
): Add {
  const add = { ...addAgain(DeltaFile.of(file)), size };
  if (location !== undefined) add.path = encodePath(relativeTo(log.root, location));
  if (!contents) return add;
  const written = { ...contents, location: file.location, size, partition: [] };
  const { stats } = addForNewFile(log, definition, written);
  return { ...add, stats: add.deletionVector ? widened(stats) : stats };
}

/** What a repair's commit does to one file. Either side may be absent. */
interface Swap {
  before?: Add;
  after?: Add;
  dataChange: boolean;
}

function swapsOf(snapshot: DeltaSnapshot, accepted: AcceptedFixes): Swap[] {
  const { log, definition } = snapshot;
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
        ...addForNewFile(log, definition, { ...written, partition: [] }),
        partitionValues: DeltaFile.of(from).add.partitionValues ?? {},
      },
      dataChange,
    })),
  ];
}

/** An `add` replaces the one with the same key. A `remove` beside it would contradict it. */
function fileActions(
  survey: LogSurvey,
  { log, definition }: DeltaSnapshot,
  swaps: Swap[],
): Pick<CommitDraft, 'adds' | 'removes'> {
  const adds = swaps.flatMap(({ after, dataChange }) => (after ? { ...after, dataChange } : []));
  const added = new Set(adds.map(survey.keyOf));
  const removes = swaps.flatMap(({ before, dataChange }) =>
    before && !added.has(survey.keyOf(before))
      ? { ...removeOf(new DeltaFile(log, definition, before)), dataChange }
      : [],
  );
  return { adds, removes };
}

/** Stages a repair's commit, and another that would undo it, since versions are never reused. */
export async function stageCommit(
  survey: LogSurvey,
  snapshot: DeltaSnapshot,
  accepted: AcceptedFixes,
): Promise<RepairStep[]> {
  const { definition, state } = snapshot;
  const redefinitions: Redefinition[] = accepted.fixes;
  const protocol = redefinitions.find((fix) => fix.protocol)?.protocol;
  const metadata = redefinitions.find((fix) => fix.metadata)?.metadata;
  const swaps = swapsOf(snapshot, accepted);
  const actionCount = [protocol, metadata].filter(Boolean).length + swaps.length;
  if (actionCount === 0) return [];

  const build = (tip: LogTip, draft: Omit<CommitDraft, 'metrics' | 'domains'>) =>
    buildCommit(survey.context, { base: tip, tip }, { ...draft, metrics: {}, domains: [] });
  // The newest commit may be one that this repair has yet to write.
  const timestamp = () =>
    Promise.resolve(inCommitTimestamp(survey.commits.get(state.version)) ?? null);
  const tip = tipOf({ state, definition, timestamp });
  const forward = await build(tip, {
    operation: accepted.keepsRows ? 'REPAIR' : 'FSCK',
    parameters: {},
    definition: new DeltaDefinition(
      protocol ?? definition.protocol,
      metadata ?? definition.metadata,
    ),
    ...fileActions(survey, snapshot, swaps),
  });
  const back = await build(tipAfter(tip, parseActions(forward.content), null), {
    operation: 'REPAIR',
    parameters: { undoes: String(forward.version) },
    definition,
    ...fileActions(
      survey,
      snapshot,
      swaps.map(({ before, after, dataChange }) => ({ before: after, after: before, dataChange })),
    ),
  });
  const summary = `Commit version ${forward.version}, with ${plural(actionCount, 'action')}.`;
  return [{ kind: 'publish', summary, request: toRequest(forward), undo: toRequest(back) }];
}
