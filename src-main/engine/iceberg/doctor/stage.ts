import { stringifyJson } from '../../codecs/json';
import type { DataFile } from '../../model/data-file';
import type { RepairStep, AcceptedFixes } from '../../model/doctor';
import { isInside, isUrl } from '../../storage/locations';
import { CommitAttempt } from '../changes/attempt';
import { Copier } from '../changes/copies';
import { SnapshotProducer, type EntryOutcome, type SnapshotEdit } from '../changes/new-snapshot';
import { metadataAfter } from '../changes/writer';
import { entryOf, type IcebergDataFile } from '../files/data-file';
import { Content, holdsDeletes } from '../manifests/layout';
import { carried } from '../manifests/row-ids';
import { collectLiveEntries } from '../manifests/snapshot-manifests';
import type { NewEntry } from '../manifests/write';
import type { SchemaJson } from '../metadata/shapes';
import { TableState } from '../state';
import type { Compactions } from './compactions';
import type { RepairedHead } from './manifest-fixes';
import { nextFileSteps, type PointerStore } from './pointers';
import { commitStep, updatesOf, type RepairCommit } from './publish-steps';
import type { RepairOverlay } from './repair-overlay';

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

type Put = ConstructorParameters<typeof Copier>[1];

/** The inputs of undone compactions, with their deletes. `present` are delete files that stay. */
async function copiesOf(
  overlay: RepairOverlay,
  { state, compactions }: RepairedTable,
  inputs: DataFile[],
  present: Set<string>,
  put: Put,
): Promise<NewEntry[]> {
  const entries = await carried(state, inputs.map(entryOf));
  const deletesOf = (file: DataFile, content: number) =>
    (compactions.returns.get(file) ?? []).filter((entry) => entry.content === content);
  const equalities = new Map(
    inputs
      .flatMap((file) => deletesOf(file, Content.equalityDeletes))
      .filter(({ key }) => !present.has(key))
      .map((entry) => [entry.key, entry]),
  );
  return new Copier(state, put, overlay.examineOptions.task).write(
    inputs.map((file, index) => ({
      file,
      entry: entries[index] as NewEntry,
      isLive: false,
      deletes: deletesOf(file, Content.positionDeletes),
    })),
    [...equalities.values()],
  );
}

async function editOf(
  overlay: RepairOverlay,
  repaired: RepairedTable & { head: RepairedHead },
  accepted: AcceptedFixes,
  put: Put,
): Promise<SnapshotEdit> {
  const { state, head, live, duplicates } = repaired;
  const { files, corrected, keepsRows } = accepted;
  const fates = new Map<string, EntryOutcome>();
  // If a list names a manifest twice, a file and its duplicate are one entry, which must stay.
  const kept = new Set(live.map(({ entry }) => entry.place));
  for (const { entry } of duplicates)
    if (!kept.has(entry.place)) fates.set(entry.place, 'unlisted');
  for (const { file, size = file.size } of corrected) fates.set(entryOf(file).place, { size });
  for (const file of files.removed) fates.set(entryOf(file).place, 'deleted');

  const present = await collectLiveEntries(
    state,
    head.manifests.filter(holdsDeletes),
    overlay.examineOptions.task,
  );
  const deletesOf = (some: DataFile[]) =>
    new Set(some.flatMap(({ deletes }) => deletes.map(({ id }) => id)));
  const needed = deletesOf([
    ...live.filter(({ entry }) => fates.get(entry.place) !== 'deleted'),
    ...files.added,
  ]);
  const released = deletesOf(files.removed);
  for (const entry of present) {
    // A returning input needs the equality deletes of the output that it replaces.
    const isNeeded =
      needed.has(entry.key) || (files.added.length > 0 && Boolean(entry.file.equality_ids?.length));
    // A Puffin file may hold other vectors, so expiry must not take it.
    if (released.has(entry.key) && !isNeeded)
      fates.set(entry.place, entry.isVector ? 'unlisted' : 'deleted');
  }
  const staying = new Set(present.map(({ key }) => key));
  const add = await copiesOf(overlay, repaired, files.added, staying, put);
  const changesRows = !keepsRows || duplicates.size > 0 || head.isReduced;
  const operation = !changesRows ? 'replace' : add.length > 0 ? 'overwrite' : 'delete';
  return {
    add,
    fateOf: ({ place }) => fates.get(place),
    summary: { operation, 'lakewright.repair': 'true' },
  };
}

/** The head as a parent: no repeated manifests, and no summary totals if manifests were dropped. */
function asParent({ record, manifests, isReduced }: RepairedHead) {
  const once = new Map(manifests.map((manifest) => [manifest.manifest_path, manifest]));
  return { record: isReduced ? { ...record, summary: {} } : record, manifests: [...once.values()] };
}

/**
 * Stages all of a repair's changes as one. Where we can move a catalog's pointer, this is a new
 * metadata file and a swap, which can be undone exactly. Otherwise it is a commit that another
 * commit undoes, since version numbers are never reused and a REST catalog does not accept a
 * metadata file.
 */
export async function stageRepair(
  overlay: RepairOverlay,
  repaired: RepairedTable,
  accepted: AcceptedFixes,
  schema: SchemaJson | null,
): Promise<RepairStep[]> {
  const { state, pointerStore, head, duplicates } = repaired;
  const { metadata } = state;
  const from = metadata.current?.id ?? null;
  const commit: RepairCommit = {
    kind: 'commit',
    from,
    to: head?.record.id ?? from,
    tags: {},
    untag: [],
  };
  if (schema) commit.schema = stringifyJson(schema);
  const attempt = new CommitAttempt(new TableState(overlay.real, state.loaded), {});
  const isCommit = pointerStore.kind === 'server' || (pointerStore.kind === 'hint' && !schema);
  const writes: RepairStep[] = [];
  const put: Put = async (location, content) => {
    // A file from a bucket may have left the cache by the time that a step is taken.
    const mayVanish = 'localFile' in content && isUrl(location);
    if (isCommit || mayVanish || !isInside(state.loaded.location, location))
      return attempt.put(location, content);
    writes.push({ kind: 'write', location, content });
  };
  const { added, removed } = accepted.files;
  if (
    head &&
    (head.isReduced ||
      duplicates.size + added.length + removed.length + accepted.corrected.length > 0)
  ) {
    const edit = await editOf(overlay, { ...repaired, head }, accepted, put);
    const producer = new SnapshotProducer({ state, options: {}, put }, asParent(head), edit);
    const { id, snapshot } = await producer.apply();
    Object.assign(commit, { to: id, snapshot: stringifyJson(snapshot) });
  }
  if (commit.to === from && !schema) return [];
  if (isCommit) return [commitStep(commit)];
  await attempt.checkClock();
  const next = metadataAfter(state, updatesOf(metadata, commit));
  return [...writes, ...(await nextFileSteps(pointerStore, state, next))];
}
