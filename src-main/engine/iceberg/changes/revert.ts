import { isDeepStrictEqual } from 'node:util';
import { LakewrightError, refuse, unsafe } from '../../../contract/errors';
import { note, warning } from '../../../contract/plans';
import { plural } from '../../../contract/text';
import type { RevertedCommits } from '../../model/change';
import { STALE_ROW_VERSIONS } from '../../model/commit';
import { deleteOrigins, originOf } from '../../model/copies';
import type { FileChanges } from '../../model/data-file';
import { isEquality, storedDeletes, type Deletes, type StoredDeletes } from '../../model/deletes';
import type { Task } from '../../util/task';
import { READ_KEY } from '../conflicts/settings';
import { entryOf } from '../files/data-file';
import { DeleteIndex } from '../files/delete-index';
import { hasRowIds } from '../files/lineage';
import { operationOf, revertSummary, UNDONE_MOVE_KEY } from '../history/summaries';
import type { ManifestEntry } from '../manifests/entry';
import { Content } from '../manifests/layout';
import { collectLiveEntries, withoutShared } from '../manifests/snapshot-manifests';
import { restated, type NewEntry } from '../manifests/write';
import { MAIN, type SnapshotRecord } from '../metadata/table-metadata';
import { whyNoSnapshots } from '../refusals';
import type { IcebergSnapshot } from '../snapshot';
import type { BranchHead, PendingUpdate } from './attempt';
import { Copier, type ReturningFile } from './copies';
import { writeSnapshot } from './new-snapshot';
import { describeExpiry } from './refs';
import { pendingRestore, requireReadable, unreviewedChange } from './restore';
import { droppedFields } from './schema-fit';

interface Revert {
  commit: IcebergSnapshot;
  parent: IcebergSnapshot;
  undo: FileChanges;
  reverts?: RevertedCommits;
}

/** The data and delete files to put back and to take out, as the commit knew them. */
interface EntryChanges {
  returning: ManifestEntry[];
  leaving: Set<string>;
}

const keysOf = (entries: ManifestEntry[]) => new Set(entries.map((entry) => entry.key));
const isData = (entry: ManifestEntry): boolean => entry.content === Content.data;
const isByPosition = (entry: ManifestEntry): boolean => entry.content === Content.positionDeletes;

function without(entries: ManifestEntry[], keys: Set<string>): ManifestEntry[] {
  return entries.filter((entry) => !keys.has(entry.key));
}

async function entryChanges({ commit, parent }: Revert, task: Task) {
  const onlyIn = (side: IcebergSnapshot, other: IcebergSnapshot) =>
    collectLiveEntries(side.state, withoutShared(side.manifests, other.manifests), task);
  const [before, after] = [await onlyIn(parent, commit), await onlyIn(commit, parent)];
  return { returning: without(before, keysOf(after)), added: without(after, keysOf(before)) };
}

function inexact({ commit, parent }: Revert, reason: string): LakewrightError {
  return unsafe(
    `Cannot revert snapshot ${commit.version ?? ''} exactly: ${reason}.`,
    `Restore snapshot ${parent.version ?? ''} instead, which also undoes the later commits.`,
  );
}

/** The deletes that have no original or copy among the others. */
function missingFrom(deletes: Deletes[], others: Deletes[]): StoredDeletes[] {
  // Whole lists are compared first, since they can be long and are mostly the same.
  const lists = new Set(deleteOrigins(others));
  const unlike = deletes.filter((one) => !deleteOrigins([one]).every((key) => lists.has(key)));
  if (unlike.length === 0) return [];
  const known = new Set(storedDeletes([{ deletes: others }]).map(({ id }) => originOf(id)));
  return storedDeletes([{ deletes: unlike }]).filter(({ id }) => !known.has(originOf(id)));
}

function originIn({ state }: BranchHead, entry: ManifestEntry): string {
  return originOf(isData(entry) ? state.locations.resolve(entry.file.file_path) : entry.key);
}

/**
 * Plans which files a revert brings back. They keep their sequence numbers, so later equality
 * deletes may apply to them, and their own deletes to later files. This compares the resulting scan
 * with the intended one, and returns the data files that need a copy or position deletes of their
 * own.
 */
async function planReturn(
  base: BranchHead,
  revert: Revert,
  live: ManifestEntry[],
  { returning, leaving }: EntryChanges,
  task: Task,
): Promise<ReturningFile[]> {
  const { state } = base;
  const staying = without(live, leaving);
  const copied = returning.filter((entry) => !isByPosition(entry));
  const origins = new Set(copied.map((entry) => originIn(base, entry)));
  const present = staying.find((entry) => origins.has(originIn(base, entry)));
  if (present) throw inexact(revert, `a later commit has added ${present.file.file_path} again`);

  const after = [...staying, ...copied];
  const indexOf = (entries: ManifestEntry[]) =>
    new DeleteIndex(
      state,
      base.schemaJson,
      entries.filter((entry) => !isData(entry)),
    );
  const [now, then] = [indexOf(live), indexOf(after)];
  const promised = new Map(revert.undo.added.map((file) => [originOf(file.location), file]));
  const oldDeletes = await collectLiveEntries(state, revert.parent.deleteManifests, task);
  const sources = new Map(oldDeletes.map((entry) => [entry.key, entry]));
  const files: ReturningFile[] = [];
  for (const entry of after.filter(isData)) {
    const origin = originIn(base, entry);
    const [file, isLive] = [promised.get(origin), !origins.has(origin)];
    const expected = file?.deletes ?? now.forFile(entry);
    // No position delete names a copy that has yet to be made.
    const actual = then.forFile(entry).filter((deletes) => isLive || isEquality(deletes));
    const gained = missingFrom(actual, expected)[0]?.location;
    const lost = missingFrom(file ? expected.filter(isEquality) : expected, actual)[0]?.location;
    const location = state.locations.resolve(entry.file.file_path);
    if (gained) throw inexact(revert, `the deletes in ${gained} would also apply to ${location}`);
    if (lost) throw inexact(revert, `the deletes in ${lost} would no longer apply to ${location}`);
    if (!file) continue;
    const deletes = missingFrom(expected, actual).flatMap(({ id }) => sources.get(id) ?? []);
    files.push({ file, entry: restated(state, isLive ? entry : entryOf(file)), isLive, deletes });
  }
  return files;
}

/** What a commit added may have left since, and come back as a copy. */
function writtenBy(base: BranchHead, { commit, undo }: Revert, added: ManifestEntry[]) {
  const [keys, origins] = [keysOf(added), new Set(added.map((entry) => originIn(base, entry)))];
  const changed = new Set(undo.removed.map((file) => entryOf(file).key));
  const age = commit.record?.sequenceNumber ?? 0;
  // Version 1 numbers no snapshots, so there any copy counts.
  const isLater = (entry: ManifestEntry) => age === 0 || (entry.fileSequenceNumber ?? 0) > age;
  return (entry: ManifestEntry): boolean =>
    keys.has(entry.key) ||
    (isLater(entry) &&
      origins.has(originIn(base, entry)) &&
      (!isByPosition(entry) || changed.has(entry.file.referenced_data_file ?? '')));
}

/** A column rewritten as another type has a new field id, for which older files hold no values. */
function requireNotRewritten({ state, schemaJson }: BranchHead, parent: SnapshotRecord): void {
  const rewritten = droppedFields(state.metadata.schemaOf(parent) ?? schemaJson, schemaJson).find(
    ({ field, namesake }) => namesake && !isDeepStrictEqual(namesake.type, field.type),
  );
  if (!rewritten) return;
  throw unsafe(
    `Cannot bring back files of snapshot ${parent.id}: ${rewritten.field.name} has been rewritten as another type since, and would be null in their rows.`,
    `Restore snapshot ${parent.id} with its schema instead.`,
  );
}

/** A file from before version 3 would give new ids to the rows that stay in the table. */
function requireIdsKept({ state, record }: BranchHead, revert: Revert, files: ReturningFile[]) {
  const isRenumbered = files.some(
    ({ entry, isLive }) => !isLive && typeof entry.file.first_row_id !== 'bigint',
  );
  if (isRenumbered && revert.undo.removed.length > 0 && hasRowIds(state.metadata, record))
    throw inexact(revert, 'the files that it replaced have no row ids, so rows would get new ones');
}

function versionRisks({ state }: BranchHead, { commit, parent, undo }: Revert) {
  const kept = state.metadata.ancestry(parent.record);
  const undone = [...state.metadata.ancestry(commit.record)].filter((one) => !kept.has(one));
  const onlyMoved =
    undone.length > 0 && undone.every((one) => operationOf(one).category === 'compaction');
  const isStale = state.metadata.formatVersion >= 3 && undo.added.length > 0 && !onlyMoved;
  const message =
    'Rows return with their old _last_updated_sequence_number, so a reader that looks for changes by it will miss them.';
  return isStale ? [warning(STALE_ROW_VERSIONS, message)] : [];
}

function copyNotes(files: ReturningFile[]) {
  const count = files.filter(({ isLive }) => !isLive).length;
  const message = `The rows return in ${plural(count, 'copied file')}, since snapshot expiry may delete the originals.`;
  return count > 0 ? [note('files-copied', message)] : [];
}

/** Reverts the newest snapshot by a rollback, and an older one by a snapshot that inverts it. */
export async function pendingRevert(
  base: BranchHead,
  revert: Revert,
  task: Task,
): Promise<PendingUpdate> {
  const { state, branch } = base;
  const [commit, parent] = [revert.commit.record, revert.parent.record] as [
    SnapshotRecord,
    SnapshotRecord,
  ];
  if (revert.undo.added.length > 0) requireNotRewritten(base, parent);
  // On another branch a rollback would leave no commit to publish.
  if (commit === base.record && branch === MAIN)
    return pendingRestore(base, { target: parent, withSchema: false }, task);

  refuse(whyNoSnapshots(state.metadata));
  if (!state.metadata.ancestry(base.record).has(commit)) {
    throw inexact(revert, `it is not in the history of the branch ${branch}`);
  }
  const { returning, added } = await entryChanges(revert, task);
  if (returning.length + added.length === 0) {
    throw new LakewrightError('nothing-to-change', `Snapshot ${commit.id} changed no files.`);
  }
  if (returning.length > 0) requireReadable(state.metadata, parent);
  const live = await collectLiveEntries(state, base.manifests, task);
  const leaving = keysOf(live.filter(writtenBy(base, revert, added)));
  const files = await planReturn(base, revert, live, { returning, leaving }, task);
  requireIdsKept(base, revert, files);
  const equalityDeletes = returning.filter((entry) => entry.content === Content.equalityDeletes);

  let copies: NewEntry[] = [];
  return {
    items: [],
    risks: [...copyNotes(files), ...versionRisks(base, revert)],
    files: revert.undo,
    schema: base.schema,
    fingerprint: [
      ...returning.map((entry) => `+${entry.key}@${entry.sequenceNumber}`),
      ...added.map(({ key }) => `-${key}`),
    ],
    undo: (made) => (made === null ? null : { kind: 'revert', version: made }),
    refs: [branch],
    readWriteSet: { category: 'restore' },
    conflictWith: (later) =>
      unreviewedChange(base, later) ?? describeExpiry(commit.id, later.metadata),
    async writeFiles(attempt, writing) {
      const copier = new Copier(state, attempt.put.bind(attempt), writing);
      copies = await copier.write(files, equalityDeletes);
    },
    prepare: (attempt) =>
      writeSnapshot(attempt, {
        branch,
        add: copies,
        remove: leaving,
        summary: {
          ...(revert.reverts || commit.parentId === parent.id
            ? revertSummary(revert.reverts ?? { version: commit.id })
            : { [UNDONE_MOVE_KEY]: `${parent.id} to ${commit.id}` }),
          [READ_KEY]: base.version ?? '',
        },
      }),
  };
}
