import { LakewrightError } from '../../../contract/errors';
import type { DataFile } from '../../model/data-file';
import type { Step, Treatment } from '../../model/doctor';
import { stringifyJson } from '../../model/json';
import { baseName } from '../../storage/locations';
import { nextMetadata } from '../catalogs/metadata/next';
import { Attempt } from '../changes/attempt';
import { REVERT_TAG_PREFIX } from '../changes/refs';
import { entryOf, type IcebergDataFile } from '../files/data-file';
import { holdsDeletes } from '../manifests/layout';
import { collectLiveEntries } from '../manifests/snapshot-manifests';
import type { SchemaJson } from '../metadata/shapes';
import { TableState } from '../state';
import { writeStep, type Bench } from './bench';
import type { Compactions } from './compactions';
import type { Head } from './manifest-check';
import { nextFileSteps } from './next-file';
import type { Keeper } from './pointers';
import { commitStep, updatesOf, type RepairCommit } from './publish';
import { RepairSnapshot, type Fate, type RepairEdit } from './repair-snapshot';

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

async function editOf(
  bench: Bench,
  mended: Mended & { head: Head },
  treatment: Treatment,
): Promise<Omit<RepairEdit, 'schemaId'>> {
  const { state, head, live, duplicates, compactions } = mended;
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
  const returning = new Map(
    files.added
      .flatMap((file) => [entryOf(file), ...(compactions.returns.get(file)?.deletes ?? [])])
      .map((entry) => [entry.key, entry]),
  );
  for (const { key } of present) returning.delete(key);
  return {
    head,
    fates,
    returning: [...returning.values()],
    keepsRows: keepsRows && duplicates.size === 0,
  };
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
  const { state, keeper, head, duplicates, compactions } = mended;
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
  let files = new Map<string, Uint8Array>();
  const { added, removed } = treatment.files;
  if (
    head &&
    (head.isReduced ||
      duplicates.size + added.length + removed.length + treatment.resized.length > 0)
  ) {
    const schemaId = metadata.currentSchema['schema-id'];
    const snapshot = new RepairSnapshot(state, {
      ...(await editOf(bench, { ...mended, head }, treatment)),
      schemaId,
    });
    const { id, json } = await snapshot.build();
    Object.assign(commit, { to: id, snapshot: stringifyJson(json) });
    files = snapshot.files;
  }
  // Java's expiry deletes whatever an expired snapshot removed, even if it has come back.
  for (const id of added.flatMap((file) => compactions.returns.get(file)?.removedBy ?? [])) {
    if (!metadata.refs.has(REVERT_TAG_PREFIX + id)) commit.tags[REVERT_TAG_PREFIX + id] = id;
  }
  if (commit.to === from && !schema) return [];

  const attempt = new Attempt(new TableState(bench.real, state.loaded), {});
  if (keeper.kind === 'server' || (keeper.kind === 'hint' && !schema)) {
    for (const [location, bytes] of files) await attempt.write(baseName(location), bytes);
    return [commitStep(commit)];
  }
  await attempt.checkClock();
  const request = { requirements: [], updates: updatesOf(metadata, commit) };
  const next = nextMetadata(
    metadata.json,
    state.locations.record(metadata.file),
    request,
    bench.real.now(),
  );
  if ('conflict' in next)
    throw new LakewrightError('unsafe-operation', next.conflict, { hint: 'Run doctor again.' });
  const writes = [...files].map((file) => writeStep(...file));
  return [...writes, ...(await nextFileSteps(keeper, state, next.metadata))];
}
