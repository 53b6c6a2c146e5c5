import type { RawActions } from '../../../contract/history';
import { member, stringifyJson, type JsonObject } from '../../codecs/json';
import { formatScalar } from '../../model/scalars';
import { isPrimitive } from '../../model/schema';
import type { Page } from '../../model/snapshot';
import type { Task } from '../../util/task';
import { readMetadataFile } from '../catalogs';
import { snapshotJsonIn } from '../catalogs/metadata/state';
import type { ManifestEntry } from '../manifests/entry';
import { Content, Status } from '../manifests/layout';
import { entriesOf, manifestsOf } from '../manifests/snapshot-manifests';
import type { SnapshotRecord } from '../metadata/table-metadata';
import type { TableState } from '../state';
import { fromBytes } from '../values';
import type { FileEvent } from './events';
import type { History } from './history';

/** `value` is lazy, so that JSON is built only for the actions on the requested page. */
interface Action {
  kind: string;
  value: () => unknown;
}

/** Metadata fields not shown as changes: they always change, or have entries of their own. */
const ROUTINE_KEYS = ['snapshots', 'snapshot-log', 'metadata-log', 'last-updated-ms'];

function boundText(state: TableState, columnId: number, bytes: Buffer): string {
  const type = state.metadata.column(columnId)?.at(-1)?.type;
  const value = type && isPrimitive(type) ? fromBytes(type, bytes) : undefined;
  return type && isPrimitive(type) && value !== undefined
    ? formatScalar(type, value)
    : `0x${bytes.toString('hex')}`;
}

/** A manifest entry with what it inherits spelt out, and its binary values as text. */
function entryJson(state: TableState, entry: ManifestEntry): unknown {
  const readable = (value: unknown): unknown => {
    if (Buffer.isBuffer(value)) return `0x${value.toString('hex')}`;
    if (!Array.isArray(value) || typeof value[0] !== 'object') return value;
    const pairs = (value as { key: number; value: unknown }[]).map(({ key, value: item }) => [
      key,
      Buffer.isBuffer(item) ? boundText(state, key, item) : item,
    ]);
    return Object.fromEntries(pairs);
  };
  const members = Object.entries(entry.details())
    .filter(([name, value]) => value !== null && !name.startsWith('unknown'))
    .map(([name, value]) => [name, readable(value)] as const);
  const partition = state.partitionOf(entry);
  return {
    status: entry.status,
    snapshot_id: entry.snapshotId,
    file_sequence_number: entry.fileSequenceNumber,
    data_file: {
      ...Object.fromEntries(members),
      partition: Object.fromEntries(partition.map(({ name, value }) => [name, value])),
    },
  };
}

async function snapshotActions(
  state: TableState,
  snapshot: SnapshotRecord,
  task: Task,
): Promise<Action[]> {
  const json = snapshotJsonIn(state.metadata.json, snapshot.id);
  const actions: Action[] = [{ kind: 'snapshot', value: () => json }];
  for (const manifest of await manifestsOf(state, snapshot)) {
    task.signal.throwIfAborted();
    if (String(manifest.added_snapshot_id ?? snapshot.id) !== snapshot.id) continue;
    for (const entry of await entriesOf(state, manifest)) {
      if (entry.status === Status.existing || String(entry.snapshotId) !== snapshot.id) continue;
      const noun = entry.content === Content.data ? 'data file' : 'delete file';
      const kind = `${entry.isLive ? 'add' : 'remove'} ${noun}`;
      actions.push({ kind, value: () => entryJson(state, entry) });
    }
  }
  return actions;
}

/** The members of a metadata file that differ from the one before. */
async function fileActions(state: TableState, event: FileEvent): Promise<Action[]> {
  const { metadata, services } = state;
  const read = async (location: string): Promise<JsonObject> =>
    location === metadata.file ? metadata.json : readMetadataFile(services.storage, location);
  const after = await read(event.location);
  const before = event.previous === null ? {} : await read(event.previous);
  return Object.entries(after)
    .filter(([key]) => !ROUTINE_KEYS.includes(key))
    .filter(([key, value]) => stringifyJson(value) !== stringifyJson(member(before, key)))
    .map(([key, value]) => ({ kind: key, value: () => value }));
}

export async function rawActions(
  history: History,
  commit: string,
  { offset, limit }: Page,
  task: Task,
): Promise<RawActions> {
  const { state } = history;
  const event = history.event(commit);
  let actions: Action[];
  if (event.kind === 'snapshot') actions = await snapshotActions(state, event.snapshot, task);
  else if (event.kind === 'file') actions = await fileActions(state, event);
  else {
    const entry = { 'timestamp-ms': event.timestamp, 'snapshot-id': BigInt(event.to) };
    actions = [{ kind: 'snapshot-log', value: () => entry }];
  }
  return {
    path: event.kind === 'file' ? event.location : state.metadata.file,
    total: actions.length,
    actions: actions
      .slice(offset, offset + limit)
      .map(({ kind, value }) => ({ kind, json: stringifyJson(value(), 2) })),
  };
}
