import { tryOr } from '../../../../contract/errors';
import { jsonNumber, type Json, type JsonObject } from '../../../codecs/json';
import {
  highest,
  listAt,
  longAt,
  numberAt,
  objectAt,
  without,
} from '../../catalogs/metadata/fields';
import { checkOutline } from '../../catalogs/metadata/file';
import { currentSnapshotId, refsOf } from '../../catalogs/metadata/state';
import { damageIn } from '../../invariants';
import { MAIN } from '../../metadata/table-metadata';
import type { TableState } from '../../state';
import type { Candidate } from './histories';
import { withLayoutsOf } from './layout';
import { snapshotJson, type LostSnapshot } from './lost-snapshots';

/** Members that are taken together or not at all. */
const GROUPS = [
  ['last-updated-ms'],
  ['properties'],
  ['schema', 'schemas', 'current-schema-id', 'last-column-id'],
  ['partition-spec', 'partition-specs', 'default-spec-id', 'last-partition-id'],
  ['sort-orders', 'default-sort-order-id'],
  [
    'snapshots',
    'current-snapshot-id',
    'refs',
    'snapshot-log',
    'last-sequence-number',
    'next-row-id',
  ],
];

/** Fields of a truncated metadata file that cannot be used until the lost snapshots are rebuilt. */
const SNAPSHOT_POINTERS = ['current-snapshot-id', 'refs', 'last-sequence-number', 'snapshot-log'];

/** The members of an invalid file that make valid metadata along with those of the one before. */
export function validMembers(earlier: TableState, invalid: JsonObject): JsonObject {
  const valid = GROUPS.reduce<JsonObject>((kept, keys) => {
    const more = Object.fromEntries(Object.entries(invalid).filter(([key]) => keys.includes(key)));
    const json = { ...earlier.metadata.json, ...kept, ...more };
    const loads = tryOr(() => earlier.withJson(json), null, 'broken-table');
    return loads && damageIn(json).size <= damageIn(earlier.metadata.json).size
      ? { ...kept, ...more }
      : kept;
  }, {});
  // Where only the list of snapshots is at fault, these two still agree on the current one.
  const head = currentSnapshotId(invalid);
  const isAgreed =
    head !== undefined && head === longAt(objectAt(invalid.refs, MAIN), 'snapshot-id');
  return isAgreed ? { ...valid, 'current-snapshot-id': jsonNumber(head) } : valid;
}

/** The last sound file, with whatever of the torn one can be read. */
export function merged(earlier: TableState, remains: JsonObject): TableState {
  const trusted = 'snapshots' in remains ? remains : without(remains, ...SNAPSHOT_POINTERS);
  const json = { ...earlier.metadata.json, ...trusted };
  const ids = new Set(listAt(json, 'snapshots').map((one) => longAt(one, 'snapshot-id')));
  const exists = (item: Json | undefined) => ids.has(longAt(item, 'snapshot-id'));
  const refs = Object.entries(objectAt(json, 'refs')).filter(
    ([name, ref]) => exists(ref) && name !== MAIN,
  );
  const main = {
    ...objectAt(json.refs, MAIN),
    type: 'branch',
    'snapshot-id': json['current-snapshot-id'],
  };
  json.refs = Object.fromEntries(exists(main) ? [[MAIN, main], ...refs] : refs);
  const log = listAt(json, 'snapshot-log');
  json['snapshot-log'] = log.slice(log.findLastIndex((entry) => !exists(entry)) + 1);
  return tryOr(
    () => earlier.withJson(checkOutline(json, earlier.metadata.file)),
    earlier,
    'broken-table',
  );
}

async function withSnapshot(state: TableState, lost: LostSnapshot): Promise<TableState> {
  const { services, metadata } = state;
  const json = await withLayoutsOf(state, [lost]);
  const laidOut = state.withJson(json);
  const parent = metadata.snapshots.get(lost.parentId ?? '') ?? null;
  const written = Math.floor(Math.min(lost.modified, services.now()));
  const snapshot = await snapshotJson(laidOut, lost, {
    parent,
    timestamp: Math.max(
      written,
      (metadata.snapshotLog.at(-1)?.timestamp ?? 0) + 1,
      (parent?.timestamp ?? 0) + 1,
    ),
    schemaId: laidOut.metadata.currentSchema['schema-id'],
  });
  return state.withJson({ ...json, snapshots: [...listAt(json, 'snapshots'), snapshot] });
}

/** Points the refs at the lost commit's snapshots, and updates the counters and logs to match. */
function settled(
  earlier: TableState,
  state: TableState,
  { line, branch, published }: Candidate,
  remains: JsonObject,
): JsonObject {
  const { json, snapshots, snapshotLog } = state.metadata;
  // With no prototype, a ref may be called `__proto__`.
  const refs = Object.assign(Object.create(null) as JsonObject, refsOf(json));
  const point = (name: string, id: string) =>
    (refs[name] = { ...objectAt(refs, name), type: 'branch', 'snapshot-id': jsonNumber(id) });
  const head = String(currentSnapshotId(remains));
  const tip = line.at(-1);
  if (tip && branch !== null) point(branch, tip.id);
  if (published) point(MAIN, published.id);
  if (snapshots.has(head)) point(MAIN, head);
  for (const [name, ref] of Object.entries(objectAt(remains, 'refs'))) {
    if (snapshots.has(String(longAt(ref, 'snapshot-id')))) refs[name] = ref;
  }

  const all = listAt(json, 'snapshots');
  const updated = highest(
    [...snapshots.values()].map(({ timestamp }) => timestamp),
    Math.max(state.metadata.lastUpdated, earlier.metadata.lastUpdated + 1),
  );
  const current = snapshots.get(String(longAt(refs[MAIN], 'snapshot-id')));
  const isLogged = !current || snapshotLog.at(-1)?.id === current.id;
  const since =
    current && !earlier.metadata.snapshots.has(current.id) ? current.timestamp : updated;
  const previous = {
    'timestamp-ms': earlier.metadata.lastUpdated,
    'metadata-file': earlier.locations.record(earlier.metadata.file),
  };
  const rowIdEnds = all.map(
    (one) => (numberAt(one, 'first-row-id') ?? 0) + (numberAt(one, 'added-rows') ?? 0),
  );
  return {
    ...json,
    refs,
    ...(current && { 'current-snapshot-id': jsonNumber(current.id) }),
    'last-updated-ms': updated,
    ...(state.metadata.formatVersion > 1 && {
      'last-sequence-number': highest(
        [
          ...all.map((one) => numberAt(one, 'sequence-number')),
          numberAt(remains, 'last-sequence-number'),
        ],
        state.metadata.lastSequenceNumber,
      ),
    }),
    ...(state.metadata.formatVersion > 2 && {
      'next-row-id': highest(rowIdEnds, numberAt(json, 'next-row-id') ?? 0),
    }),
    'snapshot-log': [
      ...listAt(json, 'snapshot-log'),
      ...(isLogged ? [] : [{ 'timestamp-ms': since, 'snapshot-id': jsonNumber(current.id) }]),
    ],
    'metadata-log': remains['metadata-log'] ?? [...listAt(json, 'metadata-log'), previous],
  };
}

/** The lost file's content if the history is true. `base` is `merged(earlier, remains)`. */
export async function metadataOf(
  earlier: TableState,
  base: TableState,
  history: Candidate,
  remains: JsonObject,
): Promise<JsonObject> {
  let state = base;
  for (const snapshot of history.line) state = await withSnapshot(state, snapshot);
  return settled(earlier, state, history, remains);
}
