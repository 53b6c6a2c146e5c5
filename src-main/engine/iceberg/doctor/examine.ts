import { Readable } from 'node:stream';
import { worstGrade, type Check } from '../../../contract/doctor';
import { plural } from '../../../contract/text';
import type { Examination, Fix, Problem } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import { lostOldFiles } from '../../scan/old-files';
import type { TablePointer } from '../catalogs';
import { IcebergDataFile } from '../files/data-file';
import { layoutOf } from '../files/new-files';
import { effect, EVERY } from '../invariants/invariant';
import { upkeepAdvice } from '../maintenance/advice';
import { newestSound } from '../reading';
import { refusalsOf } from '../refusals';
import { TableState } from '../state';
import { Compactions } from './compactions';
import { checkEntries, NO_ENTRIES } from './entry-check';
import { checkHistory, HISTORY_CHECK } from './history-check';
import { ManifestCheck, skippedManifestChecks } from './manifest-check';
import { checkMetadata } from './metadata-check';
import { damage } from './problems';
import { checkPlace } from './relocate/place-check';
import { damageOf, type RepairOverlay } from './repair-overlay';
import { checkAvroSchemas, checkRows } from './row-check';
import { checkEarlierSpecs } from './spec-sources';
import { stageRepair } from './stage';

const ENTRY_CHECK = [
  'manifest-entries',
  'The list, the summary and the entries agree, and deletes reach their data files',
] as const;
const SPEC_CHECK = [
  'partition-specs',
  'The partitioning and sort order use columns that exist',
] as const;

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

/**
 * A fix without steps is staged with all the others, and so needs every essential fix. `inFile`
 * change only the metadata file, which can be rewritten where no commit can be made.
 */
function settleCommitted(problems: Problem[], refusal: string | null, inFile: Set<Fix>): void {
  const withdraw = (reason: string, applies: (fix: Fix) => boolean) => {
    for (const problem of problems)
      if (problem.fix && !problem.fix.steps && applies(problem.fix))
        Object.assign(problem, { fix: null, hint: `It takes a commit to mend this. ${reason}` });
  };
  if (refusal !== null) withdraw(refusal, (fix) => !inFile.has(fix));
  const essential = problems.filter((problem) => problem.essential);
  if (!essential.every(({ fix }) => fix))
    withdraw('Other damage must be mended first.', () => true);
  const grade = worstGrade(essential.flatMap(({ fix }) => fix?.grade ?? []));
  for (const { fix } of problems) if (fix && !fix.steps) fix.grade = worstGrade([fix.grade, grade]);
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
    mends,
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
    eachReferenced: null,
    substitutes: () => Promise.resolve([]),
    stage: () => Promise.resolve([]),
  };
  if (!state || !mends) {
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

  let entries = NO_ENTRIES;
  const isListed = problems.every(({ essential, fix }) => !essential || fix);
  const ofRows =
    head && isListed
      ? [...(await checkRows(state, head, task)), ...(await checkAvroSchemas(state, head))]
      : [];
  const fault =
    head && isListed
      ? await damageOf(async () => (entries = await checkEntries(overlay, state, head)))
      : null;
  const { live, deleteEntries, deleteReport, undecoded } = entries;
  const ofEntries = [...ofRows, ...entries.problems];
  if (fault) {
    const { path: location = state.metadata.file, message } = fault.data;
    const hint = 'Restore an earlier snapshot, or salvage one into a new table.';
    ofEntries.push(
      damage({
        code: 'metadata-invalid',
        title: 'A manifest holds an invalid entry',
        location,
        evidence: [message],
        affects: effect(EVERY, 'Cannot plan a scan.'),
        hint,
      }),
    );
  }
  report(ofEntries, checkEarlierSpecs(state.metadata, head?.manifests ?? []));
  const compared = `${plural(live.length, 'data file')} and ${plural(deleteEntries.length, 'delete file')} compared.${undecoded > 0 ? ` Only a deep check reads the split offsets of ${plural(undecoded, 'file')}.` : ''}`;
  const entryCheck = checkOf(...ENTRY_CHECK, compared, ofEntries);
  const isPartial = entryCheck.outcome === 'passed' && deleteReport.unopened > 0;
  const unopened = `The entries agree. Only a deep check opens the other ${plural(deleteReport.unopened, 'delete file')}.`;
  checks.push(
    isListed && !isPartial
      ? entryCheck
      : skippedCheck(...ENTRY_CHECK, isListed ? unopened : 'A manifest cannot be read.'),
    checkOf(
      ...SPEC_CHECK,
      `${plural(state.metadata.specs.size, 'spec')} compared with the schema.`,
      problems.filter(({ code }) => code.startsWith('spec-')),
    ),
  );

  const history = await checkHistory(
    overlay,
    state,
    new Set(problems.map(({ location }) => location)),
  );
  const commitRefusal = whyNoCommit(state);
  // What takes a commit must not hold up the relocation that would allow one.
  if (commitRefusal !== null)
    for (const problem of problems)
      if (problem.fix && head?.fixes.has(problem.fix)) problem.essential = false;
  const place = checkPlace(overlay, pointerStore, state, problems);
  settleCommitted(problems, commitRefusal, mends.fixes);
  report(history.problems, place.problems);
  checks.push(history.check, place.check);

  const needed = isListed && !fault ? (history.needed ?? []) : [];
  const inUse = new Set(
    needed.length === 0
      ? []
      : [...live.map(({ entry }) => entry), ...deleteEntries].map(({ file }) =>
          state.locations.resolve(file.file_path),
        ),
  );
  const old = needed.filter(({ location }) => !inUse.has(location));
  report(await lostOldFiles(overlay.services.storage, state.loaded.location, old, task));

  if (head && !problems.some(({ severity }) => severity === 'damage'))
    report(
      await upkeepAdvice(
        state,
        head.manifests,
        [...live.map(({ entry }) => entry), ...deleteEntries],
        task,
      ),
    );

  const compactions = new Compactions(state, live, task);
  const repaired = { ...entries, state, pointerStore, head, compactions };
  const repairedState = {
    version: head?.record.id ?? null,
    schema: state.metadata.schema(),
    files: () => Readable.from([live]) as AsyncIterable<IcebergDataFile[]>,
    layout: () => layoutOf(state),
  };
  return {
    ...examination,
    repairedState: isListed && !fault ? repairedState : null,
    commitRefusal,
    engines: ['Spark', 'PyIceberg', 'Trino', 'Lakewright'],
    // No other engine reaches the files of a table that has moved, until it is relocated.
    wrongSize: {
      failing: ['Spark'],
      severity: state.loaded.movedFrom === null ? 'damage' : 'advice',
    },
    eachReferenced:
      history.referenced &&
      ((visit) => {
        history.referenced?.forEach(visit);
        return Promise.resolve();
      }),
    addedIn: (file) =>
      file instanceof IcebergDataFile
        ? state.metadata.snapshots.get(String(file.entry.snapshotId))?.id
        : undefined,
    substitutes: (lost, isSound) => compactions.substitutes(lost, isSound),
    stage: (accepted) => {
      const isTaken = ({ fix }: Problem) => fix !== null && accepted.fixes.includes(fix);
      if (!problems.filter(({ essential }) => essential).every(isTaken)) return Promise.resolve([]);
      const mended = mends.after(accepted.fixes);
      return stageRepair(overlay, repaired, accepted, {
        mended,
        mayCommit: commitRefusal === null,
      });
    },
  };
}
