import type { DataFile } from '../../model/data-file';
import type { AcceptedFixes, Correction } from '../../model/doctor';
import type { Task } from '../../util/task';
import { Copier, type ReturningFile } from '../changes/copies';
import type { EntryOutcome, SnapshotEdit } from '../changes/new-snapshot';
import { exactTotals } from '../changes/summary';
import { entryOf, type IcebergDataFile } from '../files/data-file';
import { describeWritten } from '../files/new-files';
import { metricsModes } from '../files/properties';
import type { ManifestEntry } from '../manifests/entry';
import { Content, holdsDeletes } from '../manifests/layout';
import { carried } from '../manifests/row-ids';
import { collectLiveEntries } from '../manifests/snapshot-manifests';
import { NEWLY_ADDED, restated, type NewEntry } from '../manifests/write';
import type { TableState } from '../state';
import type { Compactions } from './compactions';
import type { RepairedHead } from './manifest-fixes';
import type { PointerStore } from './pointers';

/** The table as it will be once its essential fixes are applied. */
export interface RepairedTable {
  state: TableState;
  pointerStore: PointerStore;
  head: RepairedHead | null;
  /** The live data files, without duplicates. */
  live: IcebergDataFile[];
  duplicates: Set<IcebergDataFile>;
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

/** A salvaged file has its original's partition and age, so the same equality deletes apply. */
function salvagedEntries(state: TableState, { salvaged }: AcceptedFixes): NewEntry[] {
  return salvaged.map(({ from, written }) => {
    const { specId, partition, sequenceNumber } = restated(state, entryOf(from));
    const file = describeWritten(state, { ...written, partition }, modesOf(state));
    return { ...NEWLY_ADDED, specId, partition, sequenceNumber, file };
  });
}

/** Position deletes name paths, so a file under a new path needs its own written again. */
function relinkedFiles(
  state: TableState,
  { corrected }: AcceptedFixes,
  present: Map<string, ManifestEntry>,
): ReturningFile[] {
  return corrected.flatMap(({ file, location }) => {
    if (location === undefined) return [];
    const entry = restated(state, entryOf(file));
    return {
      file,
      entry: { ...entry, file: { ...entry.file, file_path: state.locations.record(location) } },
      isLive: true,
      deletes: file.deletes.flatMap(({ id, kind }) =>
        kind === 'positions' ? (present.get(id) ?? []) : [],
      ),
    };
  });
}

/** The inputs of undone compactions, and the equality deletes that must return with them. */
async function returningFiles(
  { state, compactions }: RepairedTable,
  inputs: DataFile[],
  present: Map<string, ManifestEntry>,
): Promise<{ files: ReturningFile[]; equalities: ManifestEntry[] }> {
  const entries = await carried(state, inputs.map(entryOf));
  const deletesOf = (file: DataFile, content: number) =>
    (compactions.returns.get(file) ?? []).filter((entry) => entry.content === content);
  const equalities = new Map(
    inputs
      .flatMap((file) => deletesOf(file, Content.equalityDeletes))
      .filter(({ key }) => !present.has(key))
      .map((entry) => [entry.key, entry]),
  );
  const files = inputs.map((file, index) => ({
    file,
    entry: entries[index] as NewEntry,
    isLive: false,
    deletes: deletesOf(file, Content.positionDeletes),
  }));
  return { files, equalities: [...equalities.values()] };
}

/** The delete files that applied only to files that go or change their path. */
function releasedDeletes(
  live: IcebergDataFile[],
  { files, corrected, salvaged }: AcceptedFixes,
  present: ManifestEntry[],
): ManifestEntry[] {
  const relinked = corrected.flatMap(({ file, location }) => (location === undefined ? [] : file));
  const leaving = new Set([...files.removed, ...relinked]);
  const released = new Set<string>();
  for (const { deletes } of leaving) for (const { id } of deletes) released.add(id);
  if (released.size === 0) return [];
  for (const file of [...live.filter((one) => !leaving.has(one)), ...files.added])
    for (const { id } of file.deletes) released.delete(id);
  // Whatever takes a file's place needs the equality deletes of that file.
  const keepsEqualities = files.added.length + relinked.length + salvaged.length > 0;
  return present.filter(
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
  const { state, head, live, duplicates } = repaired;
  const { files, corrected, keepsRows } = accepted;
  const fates = new Map<string, EntryOutcome>();
  // If a list names a manifest twice, a file and its duplicate are one entry, which must stay.
  const kept = new Set(live.map(({ entry }) => entry.place));
  for (const { entry } of duplicates)
    if (!kept.has(entry.place)) fates.set(entry.place, 'unlisted');
  for (const one of corrected) fates.set(entryOf(one.file).place, correctedFields(state, one));
  for (const file of files.removed) fates.set(entryOf(file).place, 'deleted');

  const deletes = await collectLiveEntries(state, head.manifests.filter(holdsDeletes), task);
  // A Puffin file may hold other vectors, so expiry must not take it.
  for (const { place, isVector } of releasedDeletes(live, accepted, deletes))
    fates.set(place, isVector ? 'unlisted' : 'deleted');

  const present = new Map(deletes.map((entry) => [entry.key, entry]));
  const returning = await returningFiles(repaired, files.added, present);
  const add = [
    ...(await new Copier(state, put, task).write(
      [...returning.files, ...relinkedFiles(state, accepted, present)],
      returning.equalities,
    )),
    ...salvagedEntries(state, accepted),
  ];
  const staying = [...live.map(({ entry }) => entry), ...present.values()].flatMap((entry) => {
    const fate = fates.get(entry.place);
    return typeof fate === 'string' ? [] : { ...entry.file, ...fate };
  });
  const changesRows = !keepsRows || duplicates.size > 0 || head.isReduced;
  const operation = !changesRows ? 'replace' : add.length > 0 ? 'overwrite' : 'delete';
  return {
    add,
    fateOf: ({ place }) => fates.get(place),
    summary: {
      operation,
      ...exactTotals([...staying, ...add.map(({ file }) => file)]),
      'lakewright.repair': 'true',
    },
  };
}
