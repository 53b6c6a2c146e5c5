import { stringifyJson } from '../../codecs/json';
import type { DataFile } from '../../model/data-file';
import type { Step, Treatment } from '../../model/doctor';
import { isInside, isUrl } from '../../storage/locations';
import { Attempt } from '../changes/attempt';
import { Copier } from '../changes/copies';
import { SnapshotProducer, type Fate, type SnapshotEdit } from '../changes/new-snapshot';
import { metadataAfter } from '../changes/writer';
import { entryOf, type IcebergDataFile } from '../files/data-file';
import { Content, holdsDeletes } from '../manifests/layout';
import { carried } from '../manifests/row-ids';
import { collectLiveEntries } from '../manifests/snapshot-manifests';
import type { NewEntry } from '../manifests/write';
import type { SchemaJson } from '../metadata/shapes';
import { TableState } from '../state';
import type { Bench } from './bench';
import type { Compactions } from './compactions';
import type { Head } from './manifest-remedies';
import { nextFileSteps } from './next-file';
import type { Keeper } from './pointers';
import { commitStep, updatesOf, type RepairCommit } from './publish-steps';

/** The table as the examination left it, with its essential remedies presumed. */
export interface Mended {
  state: TableState;
  keeper: Keeper;
  head: Head | null;
  /** Each once. */
  live: IcebergDataFile[];
  duplicates: Set<IcebergDataFile>;
  compactions: Compactions;
}

type Put = ConstructorParameters<typeof Copier>[1];

/** The inputs of undone compactions, and their deletes. `present` are the delete files that stay. */
async function copiesOf(
  bench: Bench,
  { state, compactions }: Mended,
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
  return new Copier(state, put, bench.inquiry.task).write(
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
  bench: Bench,
  mended: Mended & { head: Head },
  treatment: Treatment,
  put: Put,
): Promise<SnapshotEdit> {
  const { state, head, live, duplicates } = mended;
  const { files, resized, keepsRows } = treatment;
  const fates = new Map<string, Fate>();
  // Where a list has a whole manifest twice, both files are one entry, and the manifest is kept once.
  const kept = new Set(live.map(({ entry }) => entry.place));
  for (const { entry } of duplicates)
    if (!kept.has(entry.place)) fates.set(entry.place, 'unlisted');
  for (const { file, size } of resized) fates.set(entryOf(file).place, { size });
  for (const file of files.removed) fates.set(entryOf(file).place, 'deleted');

  const present = await collectLiveEntries(
    state,
    head.manifests.filter(holdsDeletes),
    bench.inquiry.task,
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
  const add = await copiesOf(bench, mended, files.added, staying, put);
  const changesRows = !keepsRows || duplicates.size > 0 || head.isReduced;
  const operation = !changesRows ? 'replace' : add.length > 0 ? 'overwrite' : 'delete';
  return {
    add,
    fateOf: ({ place }) => fates.get(place),
    summary: { operation, 'lakewright.repair': 'true' },
  };
}

/** Each manifest once. The totals of a snapshot that has lost manifests are not carried on. */
function asParent({ record, manifests, isReduced }: Head) {
  const once = new Map(manifests.map((manifest) => [manifest.manifest_path, manifest]));
  return { record: isReduced ? { ...record, summary: {} } : record, manifests: [...once.values()] };
}

/**
 * All that a repair commits, as one change. Where we keep the pointer in a catalog, it is a new
 * file and a swap, which can be undone exactly. A version number is never used twice, nor can a
 * REST catalog be handed a file, so elsewhere it is a commit, undone by another.
 */
export async function stageRepair(
  bench: Bench,
  mended: Mended,
  treatment: Treatment,
  schema: SchemaJson | null,
): Promise<Step[]> {
  const { state, keeper, head, duplicates } = mended;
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
  const attempt = new Attempt(new TableState(bench.real, state.loaded), {});
  const isCommit = keeper.kind === 'server' || (keeper.kind === 'hint' && !schema);
  const writes: Step[] = [];
  const put: Put = async (location, content) => {
    // A file from a bucket may have left the cache by the time that a step is taken.
    const mayVanish = 'localFile' in content && isUrl(location);
    if (isCommit || mayVanish || !isInside(state.loaded.location, location))
      return attempt.put(location, content);
    writes.push({ kind: 'write', location, content });
  };
  const { added, removed } = treatment.files;
  if (
    head &&
    (head.isReduced ||
      duplicates.size + added.length + removed.length + treatment.resized.length > 0)
  ) {
    const edit = await editOf(bench, { ...mended, head }, treatment, put);
    const producer = new SnapshotProducer({ state, options: {}, put }, asParent(head), edit);
    const { id, snapshot } = await producer.apply();
    Object.assign(commit, { to: id, snapshot: stringifyJson(snapshot) });
  }
  if (commit.to === from && !schema) return [];
  if (isCommit) return [commitStep(commit)];
  await attempt.checkClock();
  const next = metadataAfter(state, updatesOf(metadata, commit));
  return [...writes, ...(await nextFileSteps(keeper, state, next))];
}
