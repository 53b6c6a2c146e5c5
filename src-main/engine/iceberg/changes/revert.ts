import { LakewrightError, refuse } from '../../../contract/errors';
import type { Task } from '../../model/context';
import type { DataFile, Deletes, FileChanges } from '../../model/data-file';
import { note } from '../../model/evolution';
import { READ_KEY } from '../conflicts/settings';
import { DeleteIndex } from '../files/delete-index';
import { REVERTED_KEY } from '../history/summaries';
import type { ManifestEntry } from '../manifests/entry';
import { Content, Status } from '../manifests/layout';
import { collectLiveEntries, withoutShared } from '../manifests/snapshot-manifests';
import type { NewEntry } from '../manifests/write';
import type { SnapshotRecord } from '../metadata/table-metadata';
import { whyNoSnapshots } from '../refusals';
import type { IcebergSnapshot } from '../snapshot';
import type { Head, Proposal } from './attempt';
import { restated, writeSnapshot } from './new-snapshot';
import { describeExpiry, REVERT_TAG_PREFIX, setRef } from './refs';
import { proposeRestore, requireReadable, returnTo, unreviewedChange } from './restore';

interface Revert {
  commit: IcebergSnapshot;
  parent: IcebergSnapshot;
  undo: FileChanges;
}

/** The data and delete files to put back and to take out. */
interface EntryChanges {
  returning: ManifestEntry[];
  leaving: Set<string>;
}

const keysOf = (entries: ManifestEntry[]) => new Set(entries.map((entry) => entry.key));
const isData = (entry: ManifestEntry): boolean => entry.content === Content.data;

function without(entries: ManifestEntry[], keys: Set<string>): ManifestEntry[] {
  return entries.filter((entry) => !keys.has(entry.key));
}

async function entryChanges({ commit, parent }: Revert, task: Task): Promise<EntryChanges> {
  const onlyIn = (side: IcebergSnapshot, other: IcebergSnapshot) =>
    collectLiveEntries(side.state, withoutShared(side.manifests, other.manifests), task);
  const [before, after] = [await onlyIn(parent, commit), await onlyIn(commit, parent)];
  return {
    returning: without(before, keysOf(after)),
    leaving: keysOf(without(after, keysOf(before))),
  };
}

function inexact({ commit, parent }: Revert, reason: string): LakewrightError {
  return new LakewrightError(
    'unsafe-operation',
    `Cannot revert snapshot ${commit.version ?? ''} exactly: ${reason}.`,
    {
      hint: `Restore snapshot ${parent.version ?? ''} instead, which also undoes the later commits.`,
    },
  );
}

/**
 * Returning files keep their sequence numbers, so later delete files can reach them, and theirs can
 * reach later files. This plans the scan that would follow and compares it with the one promised.
 */
async function requireExact(
  base: Head,
  revert: Revert,
  { returning, leaving }: EntryChanges,
  task: Task,
): Promise<void> {
  const { state } = base;
  const live = await collectLiveEntries(state, base.manifests, task);
  const liveKeys = keysOf(live);
  const present = returning.find((entry) => liveKeys.has(entry.key));
  if (present) throw inexact(revert, `a later commit has added ${present.file.file_path} again`);

  const after = [...without(live, leaving), ...returning];
  const indexOf = (entries: ManifestEntry[]) =>
    new DeleteIndex(
      state,
      base.schemaJson,
      entries.filter((entry) => !isData(entry)),
    );
  const [now, then] = [indexOf(live), indexOf(after)];
  const promised = new Map(
    revert.undo.added.map((file: DataFile) => [file.location, file.deletes]),
  );
  const missingFrom = (deletes: Deletes[], others: Deletes[]) =>
    deletes.find(({ id }) => !others.some((other) => other.id === id))?.location;
  for (const entry of after.filter(isData)) {
    const location = state.locations.resolve(entry.file.file_path);
    const [expected, actual] = [promised.get(location) ?? now.forFile(entry), then.forFile(entry)];
    const [gained, lost] = [missingFrom(actual, expected), missingFrom(expected, actual)];
    if (gained) throw inexact(revert, `the deletes in ${gained} would also apply to ${location}`);
    if (lost) throw inexact(revert, `the deletes in ${lost} would no longer apply to ${location}`);
  }
}

/**
 * Java's incremental expiry deletes whatever an expired ancestor removed, without looking whether it
 * has come back. A tag keeps that snapshot from expiring.
 */
function protectingTag(base: Head, id: string, { returning }: EntryChanges): string | null {
  const isTagged = base.state.metadata.refs.has(REVERT_TAG_PREFIX + id);
  return returning.length > 0 && !isTagged ? REVERT_TAG_PREFIX + id : null;
}

function describeTag(tag: string | null, id: string): Pick<Proposal, 'items' | 'risks'> {
  if (tag === null) return { items: [], risks: [] };
  return {
    items: [{ topic: 'ref', key: `tag ${tag}`, before: null, after: id }],
    risks: [
      note(
        'revert-tag',
        `The tag ${tag} keeps snapshot expiry from deleting the files that come back. Keep it until they have been rewritten.`,
      ),
    ],
  };
}

/** The newest snapshot is reverted by a rollback, and an older one by a snapshot that inverts it. */
export async function proposeRevert(base: Head, revert: Revert, task: Task): Promise<Proposal> {
  const { state, branch } = base;
  const [commit, parent] = [revert.commit.record, revert.parent.record] as [
    SnapshotRecord,
    SnapshotRecord,
  ];
  if (commit === base.record)
    return proposeRestore(base, { target: parent, withSchema: false }, task);

  refuse(whyNoSnapshots(state.metadata));
  if (!state.metadata.ancestry(base.record).has(commit)) {
    throw inexact(revert, `it is not in the history of the branch ${branch}`);
  }
  const changes = await entryChanges(revert, task);
  if (changes.returning.length + changes.leaving.size === 0) {
    throw new LakewrightError('nothing-to-change', `Snapshot ${commit.id} changed no files.`);
  }
  if (changes.returning.length > 0) requireReadable(state.metadata, parent);
  await requireExact(base, revert, changes, task);

  const tag = protectingTag(base, commit.id, changes);
  const addedAgain = (entry: ManifestEntry): NewEntry => ({
    ...restated(state, entry),
    status: Status.added,
    snapshotId: null,
    fileSequenceNumber: null,
  });
  return {
    ...describeTag(tag, commit.id),
    files: revert.undo,
    schema: base.schema,
    fingerprint: [
      ...changes.returning.map((entry) => `+${entry.key}@${entry.sequenceNumber}`),
      ...[...changes.leaving].map((key) => `-${key}`),
    ],
    undo: () => returnTo(base),
    refs: tag === null ? [branch] : [branch, tag],
    footprint: { category: 'restore' },
    conflictWith: (later) =>
      unreviewedChange(base, later) ?? describeExpiry(commit.id, later.metadata),
    prepare: async (attempt) => {
      const prepared = await writeSnapshot(attempt, {
        branch,
        add: changes.returning.map(addedAgain),
        remove: changes.leaving,
        summary: { [REVERTED_KEY]: commit.id, [READ_KEY]: base.version ?? '' },
      });
      if (tag !== null) prepared.updates.push(setRef(tag, 'tag', commit.id));
      return prepared;
    },
  };
}
