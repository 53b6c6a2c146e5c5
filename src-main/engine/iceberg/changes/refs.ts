import { invalidInput, LakewrightError } from '../../../contract/errors';
import { RETENTION_KEYS } from '../../../contract/intents/metadata';
import { note, type Risk, warning } from '../../../contract/plans';
import type { Change } from '../../model/change';
import { parseInstant } from '../../model/temporal';
import type { SetSnapshotRef } from '../catalogs';
import { requireManifestsPresent } from '../manifests/snapshot-manifests';
import { MAIN, type SnapshotRecord, type TableMetadata } from '../metadata/table-metadata';
import type { IcebergSnapshot } from '../snapshot';
import type { PendingUpdate } from './attempt';

type RefChange = Pick<Extract<Change, { kind: 'create-ref' }>, 'refKind' | 'name' | 'retention'>;

/** The tag with which earlier Lakewright releases protected the files that a revert restored. */
export const revertTagOf = (id: string): string => `reverted-${id}`;

function refId(metadata: TableMetadata, name: string): string | null {
  return metadata.refs.get(name)?.['snapshot-id'] ?? null;
}

export function headOf(metadata: TableMetadata, branch: string): SnapshotRecord | null {
  return metadata.snapshots.get(refId(metadata, branch) ?? '') ?? null;
}

export function setRef(name: string, type: 'branch' | 'tag', id: string): SetSnapshotRef {
  return { action: 'set-snapshot-ref', 'ref-name': name, type, 'snapshot-id': BigInt(id) };
}

/** A ref is replaced whole, so its retention settings must be sent again. */
export function moveBranch(metadata: TableMetadata, branch: string, id: string): SetSnapshotRef {
  const settings = Object.entries(metadata.refs.get(branch) ?? {}).filter(
    ([, value]) => value !== null,
  );
  return { ...Object.fromEntries(settings), ...setRef(branch, 'branch', id) };
}

/** Null if the ref is where it was. */
export function describeMove(
  name: string,
  before: TableMetadata,
  after: TableMetadata,
): string | null {
  const [was, is] = [refId(before, name), refId(after, name)];
  if (was === is && before.refs.get(name)?.type === after.refs.get(name)?.type) return null;
  if (is === null) return `Another writer has removed ${name}.`;
  return `Another writer has ${was === null ? 'created' : 'moved'} ${name}, which is now at snapshot ${is}.`;
}

export function describeExpiry(id: string, later: TableMetadata): string | null {
  return later.snapshots.has(id) ? null : `Snapshot ${id} has expired since.`;
}

function checkNewName(metadata: TableMetadata, name: string): void {
  const existing = metadata.refs.get(name);
  if (existing || name === MAIN) {
    const message = `The table already has a ${existing?.type ?? 'branch'} called ${name}.`;
    throw invalidInput(message, 'Choose another name.');
  }
}

/** Other engines take any name, so a ref that they made must be possible to put back. */
function nameRisks(metadata: TableMetadata, { refKind, name }: RefChange): Risk[] {
  const doubts: [applies: boolean, message: string][] = [
    [
      metadata.snapshots.has(name),
      `As a version, ${name} will still mean the snapshot with that id, and not this ${refKind}.`,
    ],
    [
      parseInstant(name) !== undefined,
      `As a version, ${name} will mean this ${refKind}, and no longer that time.`,
    ],
    [name !== name.trim(), `The name "${name}" starts or ends with a space.`],
  ];
  return doubts.flatMap(([applies, text]) => (applies ? [warning('ambiguous-name', text)] : []));
}

function retentionOf({ refKind, retention = {} }: RefChange): Partial<SetSnapshotRef> {
  const settings = Object.entries(retention).map(([key, text]) => {
    const isCount = key === 'min-snapshots-to-keep';
    if (refKind === 'tag' && key !== 'max-ref-age-ms')
      throw invalidInput(`A tag has no ${key}.`, 'Leave it out, or create a branch.');
    if (!/^[1-9]\d*$/.test(text) || BigInt(text) >= 2n ** (isCount ? 31n : 63n))
      throw invalidInput(`${key} cannot be ${text}.`, 'Give a whole number from 1 up.');
    return [key, isCount ? Number(text) : BigInt(text)] as const;
  });
  return Object.fromEntries(settings);
}

/** What creating and removing a ref have in common. */
function refEdit(base: IcebergSnapshot, { refKind, name }: RefChange, after: string | null) {
  const before = refId(base.state.metadata, name);
  return {
    files: { added: [], removed: [] },
    schema: base.schema,
    items: [{ topic: 'ref' as const, key: `${refKind} ${name}`, before, after }],
    fingerprint: [JSON.stringify([refKind, name, before, after])],
    refs: [name],
    readWriteSet: { reads: { kind: 'nothing' }, isAside: true } as const,
  };
}

export async function pendingNewRef(
  base: IcebergSnapshot,
  change: RefChange,
  target: SnapshotRecord,
): Promise<PendingUpdate> {
  const { refKind, name } = change;
  const { metadata } = base.state;
  checkNewName(metadata, name);
  const retention = retentionOf(change);
  await requireManifestsPresent(base.state, target);
  const edit = refEdit(base, change, target.id);
  const settings = Object.entries(change.retention ?? {}).map(([key, after]) => ({
    topic: 'ref' as const,
    key: `${key} of ${name}`,
    before: null,
    after,
  }));
  return {
    ...edit,
    items: [...edit.items, ...settings],
    risks: [
      ...nameRisks(metadata, change),
      note(
        'ref-retains-files',
        `While the ${refKind} exists, snapshot expiry keeps its snapshot and every file that it needs.`,
      ),
    ],
    undo: () => ({ kind: 'remove-ref', refKind, name, at: target.id }),
    conflictWith: (later) =>
      describeMove(name, metadata, later.metadata) ?? describeExpiry(target.id, later.metadata),
    prepare: ({ state }) => ({
      updates: [{ ...retention, ...setRef(name, refKind, target.id) }],
      version: state.metadata.current?.id ?? null,
      hasLanded: (later) => refId(later.metadata, name) === target.id,
    }),
  };
}

function removalRisks(metadata: TableMetadata, name: string, id: string): Risk[] {
  const others = [...metadata.refs].filter(([other]) => other !== name);
  const kept = new Set(
    others.flatMap(([other, { type }]) => {
      const head = headOf(metadata, other);
      return type === 'branch' ? [...metadata.ancestry(head)] : [head];
    }),
  );
  const risks: Risk[] = [];
  if (!kept.has(metadata.snapshots.get(id) ?? null)) {
    risks.push(
      warning(
        'snapshot-unreferenced',
        `No other branch or tag leads to snapshot ${id}, so the next snapshot expiry can delete it and its files.`,
      ),
    );
  }
  if (name === revertTagOf(id)) {
    risks.push(
      warning(
        'revert-unprotected',
        `A revert brought back files that snapshot ${id} had removed. Once it expires, an incremental clean-up can delete them while the table still uses them. Rewrite those files first.`,
      ),
    );
  }
  return risks;
}

export function pendingRefRemoval(base: IcebergSnapshot, change: RefChange): PendingUpdate {
  const { refKind, name } = change;
  const { metadata } = base.state;
  const ref = metadata.refs.get(name);
  if (name === MAIN) {
    throw invalidInput('The main branch cannot be removed.', 'To move it, restore a snapshot.');
  }
  if (ref?.type !== refKind) {
    throw new LakewrightError('not-found', `The table has no ${refKind} called ${name}.`, {
      hint: ref ? `${name} is a ${ref.type}.` : 'The history shows its branches and tags.',
    });
  }
  const id = ref['snapshot-id'];
  const settings = RETENTION_KEYS.flatMap((key) =>
    ref[key] ? [[key, String(ref[key])] as const] : [],
  );
  const kept = settings.length > 0 && { retention: Object.fromEntries(settings) };
  return {
    ...refEdit(base, change, null),
    risks: removalRisks(metadata, name, id),
    undo: () => ({ kind: 'create-ref', refKind, name, at: id, ...kept }),
    conflictWith: (later) => describeMove(name, metadata, later.metadata),
    prepare: ({ state }) => ({
      updates: [{ action: 'remove-snapshot-ref', 'ref-name': name }],
      version: state.metadata.current?.id ?? null,
      hasLanded: (later) => !later.metadata.refs.has(name),
    }),
  };
}
