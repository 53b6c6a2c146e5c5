import { Readable } from 'node:stream';
import { worstGrade, type Check } from '../../../contract/doctor';
import { plural } from '../../../contract/text';
import { neededFiles } from '../../model/data-file';
import type { Examination, Problem } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import { lostOldFiles } from '../../scan/old-files';
import type { TablePointer } from '../catalogs';
import { IcebergDataFile } from '../files/data-file';
import { fileLayout } from '../files/new-files';
import { authorOf } from '../manifests/row-ids';
import { withCounts } from '../manifests/snapshot-manifests';
import { encodeManifestList } from '../manifests/write';
import { MAIN } from '../metadata/table-metadata';
import { newestSound } from '../reading';
import { refusalsOf } from '../refusals';
import { IcebergSnapshot } from '../snapshot';
import { TableState } from '../state';
import { Compactions } from './compactions';
import { findDuplicates } from './duplicates';
import { checkHistory, HISTORY_CHECK } from './history-check';
import { ManifestCheck, skippedManifestChecks } from './manifest-check';
import type { RepairedHead } from './manifest-fixes';
import { checkMetadata } from './metadata-check';
import { damage } from './problems';
import { checkPlace } from './relocate/place-check';
import { damageOf, type RepairOverlay } from './repair-overlay';
import { checkSpecSources } from './spec-sources';
import { stageRepair } from './stage';

const ENTRY_CHECK = [
  'manifest-entries',
  'Each data file is listed once, with valid entries',
] as const;
const SPEC_CHECK = [
  'partition-specs',
  'The partitioning and sort order use columns that exist',
] as const;

async function liveFiles(
  overlay: RepairOverlay,
  state: TableState,
  head: RepairedHead,
): Promise<IcebergDataFile[]> {
  let { record } = head;
  if (head.isReduced) {
    const list = `${state.locations.folder('metadata')}/presumed-list.avro`;
    overlay.put(
      list,
      encodeManifestList(
        await withCounts(state, head.manifests, record.id),
        authorOf(state, record),
      ),
    );
    record = { ...record, manifests: state.locations.record(list), summary: {} };
  }
  const batches: IcebergDataFile[][] = [];
  const snapshot = await IcebergSnapshot.load(state, { record, branch: MAIN });
  for await (const batch of snapshot.files(overlay.examineOptions.task)) batches.push(batch);
  return batches.flat();
}

function whyNoCommit(state: TableState): string | null {
  const { metadata } = state;
  const readOnly = refusalsOf(state, metadata.currentSchema).restore;
  if (readOnly) return [readOnly.message, readOnly.hint].filter(Boolean).join(' ');
  if ('encryption.key-id' in metadata.properties) return 'The table is encrypted.';
  const field = metadata.specFields.find(({ transform }) => !transform);
  return field
    ? `Lakewright cannot write manifests that are partitioned by ${field.description}.`
    : null;
}

/** A fix without steps is part of the repair's one commit, which needs every essential fix. */
function settleCommitted(problems: Problem[], refusal: string | null): void {
  const essential = problems.filter((problem) => problem.essential);
  const committed = problems.filter(({ fix }) => fix && !fix.steps);
  const grade = worstGrade(essential.flatMap(({ fix }) => fix?.grade ?? []));
  const reason =
    refusal ?? (essential.every(({ fix }) => fix) ? null : 'Other damage must be mended first.');
  for (const problem of committed) {
    if (reason !== null)
      Object.assign(problem, { fix: null, hint: `It takes a commit to mend this. ${reason}` });
    else if (problem.fix) problem.fix.grade = worstGrade([problem.fix.grade, grade]);
  }
}

/**
 * Checks the table from its pointer down to its manifest entries. Each fix is applied to the
 * overlay, so that the files behind it can be checked.
 */
export async function examine(overlay: RepairOverlay, pointer: TablePointer): Promise<Examination> {
  const { task } = overlay.examineOptions;
  const {
    found,
    repaired: state,
    pointerStore,
    ...metadata
  } = await checkMetadata(overlay, pointer);
  const problems = [...metadata.problems];
  // A table can have more problems than a call can have arguments.
  const report = (...lists: Problem[][]) => {
    for (const problem of lists.flat()) problems.push(problem);
  };
  const checks: Check[] = [...metadata.checks];
  const asFound = found && new TableState(overlay.real, found.loaded);
  const examination: Examination = {
    tableId: found?.tableId ?? null,
    version: (state ?? found)?.metadata.current?.id ?? null,
    readableVersion: asFound && (await newestSound(asFound)).version,
    checks,
    problems,
    repairedState: null,
    commitRefusal: 'The current metadata cannot be read.',
    referenced: () => Promise.resolve(null),
    substitutes: () => Promise.resolve([]),
    stage: () => Promise.resolve([]),
  };
  if (!state) {
    const reason = 'The current metadata cannot be read.';
    checks.push(
      ...skippedManifestChecks(reason),
      ...[ENTRY_CHECK, SPEC_CHECK, HISTORY_CHECK].map(([id, title]) =>
        skippedCheck(id, title, reason),
      ),
    );
    return examination;
  }

  const { current } = state.metadata;
  const manifests = current && (await new ManifestCheck(overlay, state, current).run());
  const head = manifests?.head ?? null;
  report(manifests?.problems ?? []);
  checks.push(...(manifests?.checks ?? skippedManifestChecks('The table has no snapshot.')));

  let files: IcebergDataFile[] = [];
  const isListed = problems.every(({ essential, fix }) => !essential || fix);
  const fault =
    head && isListed
      ? await damageOf(async () => (files = await liveFiles(overlay, state, head)))
      : null;
  const duplicates = findDuplicates(state, files);
  const ofEntries = [...duplicates.problems];
  if (fault) {
    const { path: location = state.metadata.file, message } = fault.data;
    const hint = 'Restore an earlier snapshot, or salvage one into a new table.';
    ofEntries.push(
      damage({
        code: 'metadata-invalid',
        title: 'A manifest holds an invalid entry',
        location,
        evidence: [message],
        hint,
      }),
    );
  }
  const specs = checkSpecSources(state.metadata, head?.manifests ?? []);
  report(ofEntries, specs.problems);
  checks.push(
    isListed
      ? checkOf(...ENTRY_CHECK, `${plural(files.length, 'data file')} compared.`, ofEntries)
      : skippedCheck(...ENTRY_CHECK, 'A manifest cannot be read.'),
    checkOf(
      ...SPEC_CHECK,
      `${plural(state.metadata.specs.size, 'spec')} compared with the schema.`,
      specs.problems,
    ),
  );

  const history = await checkHistory(
    overlay,
    state,
    new Set(problems.map(({ location }) => location)),
  );
  const place = checkPlace(overlay, pointerStore, state, problems);
  const commitRefusal = whyNoCommit(state);
  settleCommitted(problems, commitRefusal);
  report(history.problems, place.problems);
  checks.push(history.check, place.check);

  const inUse = new Set(files.flatMap(neededFiles).map(({ location }) => location));
  const old =
    isListed && !fault ? (history.needed ?? []).filter(({ location }) => !inUse.has(location)) : [];
  report(await lostOldFiles(overlay.services.storage, state.loaded.location, old, task));

  const live = files.filter((file) => !duplicates.extras.has(file));
  const compactions = new Compactions(state, live, task);
  const repaired = { state, pointerStore, head, live, duplicates: duplicates.extras, compactions };
  const repairedState = {
    version: head?.record.id ?? null,
    schema: state.metadata.schema(),
    files: () => Readable.from([live]) as AsyncIterable<IcebergDataFile[]>,
    layout: () => fileLayout(state),
  };
  return {
    ...examination,
    repairedState: isListed && !fault ? repairedState : null,
    commitRefusal,
    engines: ['Spark', 'PyIceberg', 'Trino', 'Lakewright'],
    // Readers that ask storage for the size, as PyIceberg does, get every row.
    wrongSize: { failing: ['Spark'], severity: 'advice' },
    referenced: () => Promise.resolve(history.referenced),
    addedIn: (file) =>
      file instanceof IcebergDataFile
        ? state.metadata.snapshots.get(String(file.entry.snapshotId))?.id
        : undefined,
    substitutes: (lost, isSound) => compactions.substitutes(lost, isSound),
    stage: (accepted) => {
      const isTaken = ({ fix }: Problem) => fix !== null && accepted.fixes.includes(fix);
      if (commitRefusal !== null || !problems.filter(({ essential }) => essential).every(isTaken))
        return Promise.resolve([]);
      return stageRepair(
        overlay,
        repaired,
        accepted,
        specs.problems.some(isTaken) ? specs.schema : null,
      );
    },
  };
}
