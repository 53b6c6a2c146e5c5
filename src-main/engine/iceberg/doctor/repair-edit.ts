import type { DataFile } from '../../model/data-file';
import { storedDeletes } from '../../model/deletes';
import type { AcceptedFixes, Correction } from '../../model/doctor';
import { deletedIn } from '../../scan/row-masks';
import type { Task } from '../../util/task';
import { Copier, type ReturningFile } from '../changes/copies';
import type { EntryOutcome, SnapshotEdit } from '../changes/new-snapshot';
import { exactTotals } from '../changes/summary';
import { entryOf } from '../files/data-file';
import { newDeleteFile } from '../files/new-deletes';
import { describeWritten } from '../files/new-files';
import { metricsModes } from '../files/properties';
import type { ManifestEntry } from '../manifests/entry';
import { Content } from '../manifests/layout';
import { NEWLY_ADDED, restated, type NewEntry } from '../manifests/write';
import type { TableState } from '../state';
import type { Compactions } from './compactions';
import type { LiveEntries } from './entry-check';
import type { RepairedHead } from './manifest-fixes';
import type { PointerStore } from './pointers';

/** The table as it will be once its essential fixes are applied. */
export interface RepairedTable extends LiveEntries {
  state: TableState;
  pointerStore: PointerStore;
  head: RepairedHead | null;
  compactions: Compactions;
}

export type Put = ConstructorParameters<typeof Copier>[1];

function modesOf({ metadata }: TableState) {
  return metricsModes(metadata, metadata.schema());
}

/** The fields of the file's entry that a correction changes. */
function correctedFields(
  state: TableState,
  { file, location, size, contents }: Correction,
): Partial<NewEntry['file']> {
  const fields = {
    ...(location !== undefined && { file_path: state.locations.record(location) }),
    // Engines split a file at these offsets, which were those of a file of another size.
    ...(size !== undefined && { file_size_in_bytes: size, split_offsets: null }),
  };
  if (!contents) return fields;
  const written = { ...contents, location: file.location, size: file.size, partition: [] };
  const measured = describeWritten(state, written, modesOf(state));
  return {
    ...fields,
    record_count: measured.record_count,
    value_counts: measured.value_counts,
    null_value_counts: measured.null_value_counts,
    nan_value_counts: measured.nan_value_counts,
    lower_bounds: measured.lower_bounds,
    upper_bounds: measured.upper_bounds,
  };
}

/** The entry's maps of statistics, without the pairs that lack a key or a value. */
function withoutBrokenPairs(entry: ManifestEntry): Partial<NewEntry['file']> {
  const isWhole = (pair: { key?: unknown; value?: unknown }) =>
    typeof pair.key === 'number' && (pair.value ?? null) !== null;
  const maps = Object.entries(entry.details()).flatMap(([name, pairs]): [string, unknown][] =>
    /_(counts|bounds|sizes)$/.test(name) && Array.isArray(pairs)
      ? [[name, pairs.filter(isWhole)]]
      : [],
  );
  return Object.fromEntries(maps);
}

/** A salvaged file has its original's partition and age, so the same equality deletes apply. */
function salvagedEntries(state: TableState, { salvaged }: AcceptedFixes): NewEntry[] {
  return salvaged.map(({ from, written }) => {
    const { specId, partition, sequenceNumber } = restated(state, entryOf(from));
    const file = describeWritten(state, { ...written, partition }, modesOf(state));
    return { ...NEWLY_ADDED, specId, partition, sequenceNumber, file };
  });
}

/** One new delete file with every position that is deleted from the data file, now at `target`. */
async function rewrittenDeletes(
  state: TableState,
  { file, target }: { file: DataFile; target: string },
  put: Put,
  task: Task,
): Promise<NewEntry[]> {
  const positions = await deletedIn(file);
  if (positions.length === 0) return [];
  const data = restated(state, entryOf(file));
  const moved = { ...data, file: { ...data.file, file_path: target } };
  const { location, bytes, entry } = await newDeleteFile(state, moved, positions, task);
  await put(location, bytes);
  return [entry];
}

/** The data files whose position deletes are at fault or name a path that changes, by new path. */
function withNewDeletes(
  { state, live, deleteReport }: RepairedTable,
  { files, corrected }: AcceptedFixes,
): Map<DataFile, string> {
  const faulty = new Set(deleteReport.faulty.map(({ data }) => data.key));
  const targets = new Map<DataFile, string>();
  for (const file of live)
    if (faulty.has(file.entry.key)) targets.set(file, file.entry.file.file_path);
  for (const { file, location } of corrected)
    if (location !== undefined) targets.set(file, state.locations.record(location));
  for (const file of files.removed) targets.delete(file);
  return targets;
}

/** The inputs of undone compactions, and the equality deletes that must return with them. */
function returningFiles(
  { state, compactions }: RepairedTable,
  inputs: DataFile[],
  present: Map<string, ManifestEntry>,
): { files: ReturningFile[]; equalities: ManifestEntry[] } {
  const deletesOf = (file: DataFile, content: number) =>
    (compactions.returns.get(file) ?? []).filter((entry) => entry.content === content);
  const equalities = new Map(
    inputs
      .flatMap((file) => deletesOf(file, Content.equalityDeletes))
      .filter(({ key }) => !present.has(key))
      .map((entry) => [entry.key, entry]),
  );
  const files = inputs.map((file) => ({
    file,
    entry: restated(state, entryOf(file)),
    isLive: false,
    deletes: deletesOf(file, Content.positionDeletes),
  }));
  return { files, equalities: [...equalities.values()] };
}

/** The delete files that applied only to files that go, or whose position deletes are rewritten. */
function releasedDeletes(
  { live, deleteEntries }: RepairedTable,
  { files, salvaged }: AcceptedFixes,
  rewritten: DataFile[],
): ManifestEntry[] {
  const leaving = new Set([...files.removed, ...rewritten]);
  const released = new Set(storedDeletes([...leaving]).map(({ id }) => id));
  if (released.size === 0) return [];
  const staying = [...live.filter((one) => !leaving.has(one)), ...files.added];
  for (const { id } of storedDeletes(staying)) released.delete(id);
  // Whatever takes a file's place needs the equality deletes of that file.
  const keepsEqualities = files.added.length + rewritten.length + salvaged.length > 0;
  return deleteEntries.filter(
    ({ key, content }) =>
      released.has(key) && !(keepsEqualities && content === Content.equalityDeletes),
  );
}

/** The one snapshot that holds all of a repair's changes to manifest entries. */
export async function repairEdit(
  repaired: RepairedTable & { head: RepairedHead },
  accepted: AcceptedFixes,
  put: Put,
  task: Task,
): Promise<SnapshotEdit> {
  const { state, head, live, duplicates, deleteEntries, deleteReport } = repaired;
  const { files, corrected, keepsRows } = accepted;
  const fates = new Map<string, EntryOutcome>();
  // If a list names a manifest twice, a file and its duplicate are one entry, which must stay.
  const kept = new Set(live.map(({ entry }) => entry.place));
  for (const { entry } of duplicates)
    if (!kept.has(entry.place)) fates.set(entry.place, 'unlisted');
  for (const one of corrected) fates.set(entryOf(one.file).place, correctedFields(state, one));
  for (const file of files.removed) fates.set(entryOf(file).place, 'deleted');

  for (const { problem, fields } of repaired.corrections) {
    if (!problem.fix || !accepted.fixes.includes(problem.fix)) continue;
    for (const [{ place }, changed] of fields) {
      const earlier = fates.get(place);
      if (typeof earlier !== 'string') fates.set(place, { ...earlier, ...changed });
    }
  }
  const targets = withNewDeletes(repaired, accepted);
  const released = releasedDeletes(repaired, accepted, [...targets.keys()]);
  // A Puffin file may hold other vectors, so expiry must not take it.
  for (const { place, isVector } of [
    ...released,
    ...deleteReport.faulty.map(({ deletes }) => deletes),
  ])
    fates.set(place, isVector ? 'unlisted' : 'deleted');

  const present = new Map(deleteEntries.map((entry) => [entry.key, entry]));
  const returning = returningFiles(repaired, files.added, present);
  const add = [
    ...(await new Copier(state, put, task).write(returning.files, returning.equalities)),
    ...salvagedEntries(state, accepted),
  ];
  for (const [file, target] of targets)
    add.push(...(await rewrittenDeletes(state, { file, target }, put, task)));
  const staying = [...live.map(({ entry }) => entry), ...present.values()].flatMap((entry) => {
    const fate = fates.get(entry.place);
    return typeof fate === 'string' ? [] : { ...entry.file, ...fate };
  });
  const changesRows =
    !keepsRows || duplicates.size + deleteReport.faulty.length > 0 || head.isReduced;
  const operation = !changesRows ? 'replace' : add.length > 0 ? 'overwrite' : 'delete';
  return {
    add,
    fateOf(entry) {
      const fate = fates.get(entry.place);
      if (typeof fate === 'string' || !head.malformed.has(entry.source.manifest.manifest_path))
        return fate;
      return { ...withoutBrokenPairs(entry), content: entry.content, ...fate };
    },
    summary: {
      operation,
      ...exactTotals([...staying, ...add.map(({ file }) => file)]),
      'lakewright.repair': 'true',
    },
  };
}
