import { LakewrightError } from '../../../contract/errors';
import type { Change } from '../../model/change';
import { UNATTENDED } from '../../model/context';
import { fileKey, type DataFile } from '../../model/data-file';
import { IcebergDataFile } from '../files/data-file';
import { describeWritten } from '../files/new-files';
import { Status } from '../manifests/layout';
import type { NewEntry } from '../manifests/write';
import { MAIN } from '../metadata/table-metadata';
import { IcebergSnapshot } from '../snapshot';
import type { TableState } from '../state';
import type { Head, Proposal } from './attempt';
import { writeSnapshot } from './new-snapshot';
import { headOf } from './refs';
import { whyUnreadable } from './schema-fit';

type Write = Extract<Change, { kind: 'write' }>;

const PREDICATE_KEY = 'lakewright.predicate';

function entryKey(file: DataFile): string {
  if (file instanceof IcebergDataFile) return file.entry.key;
  throw new Error(`${file.location} is not a file of an Iceberg table.`);
}

/** Serializable: any new file might hold rows that the delete was meant to take. */
async function deleteConflict(
  base: Head,
  later: TableState,
  { remove }: Write,
): Promise<string | null> {
  const { branch } = base;
  const head = await IcebergSnapshot.load(later, {
    record: headOf(later.metadata, branch),
    branch,
  });
  const { added, removed } = await base.changesTo(head, UNATTENDED);
  const ours = new Set(remove.map((file) => file.location));
  const contested = removed.find((file) => ours.has(file.location));
  if (contested) return `Another writer has removed or changed ${contested.location}.`;
  const known = new Set(removed.map((file) => file.location));
  const arrived = added.find((file) => !known.has(file.location));
  return arrived
    ? `Another writer has added ${arrived.location}, which may hold rows to delete.`
    : null;
}

async function writeConflict(base: Head, later: TableState, change: Write): Promise<string | null> {
  const { metadata } = later;
  if (base.branch !== MAIN && metadata.refs.get(base.branch)?.type !== 'branch') {
    return `Another writer has removed the branch ${base.branch}.`;
  }
  if (change.add.length > 0) {
    const misfit = whyUnreadable(base.schemaJson, metadata.currentSchema);
    if (misfit) return `The schema has changed, and the new files no longer fit it: ${misfit}.`;
    if (!metadata.specs.has(base.state.metadata.defaultSpec.id))
      return 'The partitioning has changed.';
  }
  const hasRead = change.remove.length > 0 || change.predicate !== undefined;
  return hasRead ? deleteConflict(base, later, change) : null;
}

/** An append, a whole-file delete, or both. An append goes on top of whatever came first. */
export function proposeWrite(base: Head, change: Write): Proposal {
  const { add, remove, predicate } = change;
  const { state, branch, version } = base;
  if (add.length + remove.length === 0) {
    throw new LakewrightError('nothing-to-change', 'There are no files to add or remove.');
  }
  const entries = add.map((file): NewEntry => ({
    status: Status.added,
    snapshotId: null,
    sequenceNumber: null,
    fileSequenceNumber: null,
    specId: state.metadata.defaultSpec.id,
    partition: file.partition,
    file: describeWritten(state, file),
  }));
  const summary = predicate === undefined ? undefined : { [PREDICATE_KEY]: predicate };
  return {
    files: { added: [], removed: remove },
    schema: base.schema,
    items: [],
    risks: [],
    fingerprint: [
      ...add.map((file) => `+${file.location}`),
      ...remove.map((file) => `-${fileKey(file)}`),
    ],
    undo: (made) =>
      made !== null && version !== null && branch === MAIN
        ? { kind: 'revert', version: made }
        : null,
    refs: [branch],
    conflictWith: (later) => writeConflict(base, later, change),
    prepare: (attempt) =>
      writeSnapshot(attempt, {
        branch,
        add: entries,
        remove: new Set(remove.map(entryKey)),
        summary,
      }),
  };
}
