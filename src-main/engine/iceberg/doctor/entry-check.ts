import type { Problem } from '../../model/doctor';
import { baseName } from '../../storage/locations';
import { groupsByKey } from '../../util/collections';
import { pause } from '../../util/pause';
import type { Task } from '../../util/task';
import { IcebergDataFile, MetricsReader, type FileSource } from '../files/data-file';
import { DeleteIndex } from '../files/delete-index';
import { ENTRY_INVARIANTS } from '../invariants/entries';
import { summaryTotals } from '../invariants/summaries';
import type { ManifestEntry } from '../manifests/entry';
import { holdsDeletes, type ManifestFile } from '../manifests/layout';
import { collectLiveEntries } from '../manifests/snapshot-manifests';
import type { TableState } from '../state';
import { DeleteCheck, deletesOf, type DeleteReport, type EntryCorrection } from './delete-check';
import { findDuplicates } from './duplicates';
import type { RepairedHead } from './manifest-fixes';
import { problemOf } from './problems';
import type { RepairOverlay } from './repair-overlay';

/** Without a deep check, only this many entries are decoded whole. */
const MOST_DECODED = 2000;

/** The current snapshot's entries, as they will be once the essential fixes are applied. */
export interface LiveEntries {
  /** The data files, without duplicates. */
  live: IcebergDataFile[];
  duplicates: Set<IcebergDataFile>;
  deleteEntries: ManifestEntry[];
  deleteReport: DeleteReport;
  corrections: EntryCorrection[];
  /** How many entries only a deep check would decode whole. */
  undecoded: number;
  problems: Problem[];
}

export const NO_ENTRIES: LiveEntries = {
  live: [],
  duplicates: new Set(),
  deleteEntries: [],
  deleteReport: { problems: [], faulty: [], corrections: [], unopened: 0 },
  corrections: [],
  undecoded: 0,
  problems: [],
};

async function checkOptionalFields(
  { metadata, locations }: TableState,
  entries: ManifestEntry[],
  task: Task,
): Promise<EntryCorrection[]> {
  const schema = metadata.schema();
  const found = [];
  for (const entry of entries) {
    await pause(task);
    const file = entry.details();
    for (const invariant of ENTRY_INVARIANTS) {
      const violation = invariant.check({ file, schema });
      if (violation) found.push({ invariant, violation, entry, path: file.file_path });
    }
  }
  return [...groupsByKey(found, ({ invariant }) => invariant).values()].flatMap((alike) => {
    const [first] = alike;
    if (!first) return [];
    const evidence = alike.flatMap(({ violation, path }) =>
      violation.evidence.map((line) => `${baseName(path)}: ${line}`),
    );
    return {
      problem: problemOf(
        first.invariant,
        { ...first.violation, evidence },
        locations.resolve(first.path),
      ),
      fields: alike.map(({ entry, violation }) => [entry, violation.repair?.mended ?? {}]),
    };
  });
}

/** Throws `broken-table` for an entry that cannot be understood. */
export async function checkEntries(
  overlay: RepairOverlay,
  state: TableState,
  head: RepairedHead,
): Promise<LiveEntries> {
  const { task, deep } = overlay.examineOptions;
  const entriesIn = (wanted: (manifest: ManifestFile) => boolean) =>
    collectLiveEntries(state, head.manifests.filter(wanted), task);
  const data = await entriesIn((manifest) => !holdsDeletes(manifest));
  const deleteEntries = await entriesIn(holdsDeletes);
  const deleteReport = await new DeleteCheck(overlay, state, data, deleteEntries).run();

  const faulty = new Set(deleteReport.faulty.map(({ deletes }) => deletes.key));
  const links = groupsByKey(deleteReport.faulty, (link) => link.data.key);
  const sound = deleteEntries.filter(({ key }) => !faulty.has(key));
  const index = new DeleteIndex(state, state.metadata.currentSchema, sound);
  const statistics = new MetricsReader();
  const files: IcebergDataFile[] = [];
  let source: FileSource | undefined;
  for (const entry of data) {
    const { manifest } = entry.source;
    if (source?.manifest !== manifest) {
      source = { manifest, locations: state.locations, spec: state.specOf(manifest), statistics };
      // Throws if the manifest's partition values are of the wrong type.
      entry.partition(source.spec, 'strictly');
    }
    if (files.length % 64 === 0) await pause(task);
    const deletes = index.forFile(entry);
    for (const link of links.get(entry.key) ?? []) deletes.push(deletesOf(state, link));
    files.push(new IcebergDataFile(source, entry, deletes));
  }

  const duplicates = findDuplicates(state, files);
  const all = [...data, ...deleteEntries];
  const decoded = deep ? all : all.slice(0, MOST_DECODED);
  const ofFields = await checkOptionalFields(state, decoded, task);
  const ofCommit = [
    ...duplicates.problems,
    ...deleteReport.problems,
    ...ofFields.map(({ problem }) => problem),
  ];
  const totals =
    head.isReduced || duplicates.extras.size > 0
      ? null
      : summaryTotals.check({
          record: head.record,
          formatVersion: state.metadata.formatVersion,
          files: all.map(({ file }) => file),
        });
  const problems = totals
    ? [...ofCommit, problemOf(summaryTotals, totals, state.metadata.file)]
    : ofCommit;
  for (const { fix } of problems) if (fix) head.fixes.add(fix);
  return {
    live: files.filter((file) => !duplicates.extras.has(file)),
    duplicates: duplicates.extras,
    deleteEntries,
    deleteReport,
    corrections: [...ofFields, ...deleteReport.corrections],
    undecoded: all.length - decoded.length,
    problems,
  };
}
