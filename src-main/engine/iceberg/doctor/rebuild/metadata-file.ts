import type { Adoption, Loss } from '../../../../contract/doctor';
import { orElse, tryOr } from '../../../../contract/errors';
import { type Risk, warning } from '../../../../contract/plans';
import { plural } from '../../../../contract/text';
import {
  isJsonObject,
  jsonNumber,
  parseVerbatim,
  type Json,
  type JsonObject,
} from '../../../codecs/json';
import { baseName, parentOf, relativeTo } from '../../../storage/locations';
import { orUndefined } from '../../../util/or-undefined';
import type { Task } from '../../../util/task';
import { readContainer } from '../../avro/container';
import {
  highest,
  listAt,
  longAt,
  numberAt,
  objectAt,
  without,
} from '../../catalogs/metadata/fields';
import { firstMetadata } from '../../catalogs/metadata/next';
import {
  currentSnapshotId,
  fieldIds,
  highestPartitionId,
  refsOf,
  schemasOf,
  specsOf,
} from '../../catalogs/metadata/state';
import { readTableFile } from '../../damage';
import { addedRows } from '../../manifests/snapshot-manifests';
import { MAIN } from '../../metadata/table-metadata';
import { TableState } from '../../state';
import { ReadableManifests } from '../readable-manifests';
import type { RepairOverlay } from '../repair-overlay';
import {
  chainTo,
  lostSnapshots,
  ownManifests,
  snapshotJson,
  strandedLoads,
  type LostSnapshot,
} from './lost-snapshots';

export interface RebuiltMetadata {
  json: JsonObject;
  adopted: Adoption[];
  losses: Loss[];
  risks: Risk[];
}

/** Fields of a truncated metadata file that cannot be used until the lost snapshots are rebuilt. */
const SNAPSHOT_POINTERS = ['current-snapshot-id', 'refs', 'last-sequence-number', 'snapshot-log'];

/** Takes the schema and spec from a manifest's header, and makes them current if they are newer. */
function withLayoutOf(json: JsonObject, header: Map<string, string>): JsonObject {
  const next = { ...json };
  const headerJson = (key: string) => orUndefined(() => parseVerbatim(header.get(key) ?? ''));
  const schema = headerJson('schema');
  const schemaId = numberAt(schema, 'schema-id') ?? 0;
  if (
    isJsonObject(schema) &&
    schemaId >
      highest(
        schemasOf(json).map((one) => numberAt(one, 'schema-id')),
        -1,
      )
  ) {
    next.schemas = [...schemasOf(json), { ...schema, 'schema-id': schemaId }];
    next['current-schema-id'] = schemaId;
    next['last-column-id'] = highest(fieldIds(schema), numberAt(json, 'last-column-id') ?? 0);
    if ('schema' in json) next.schema = schema;
  }
  const fields = headerJson('partition-spec');
  const specId = Number(header.get('partition-spec-id') ?? 0);
  if (
    Array.isArray(fields) &&
    !specsOf(json).some((spec) => numberAt(spec, 'spec-id') === specId)
  ) {
    const specs = [...specsOf(json), { 'spec-id': specId, fields }];
    Object.assign(next, {
      'partition-specs': specs,
      'default-spec-id': specId,
      'last-partition-id': highestPartitionId(specs),
    });
    if ('partition-spec' in json) next['partition-spec'] = fields;
  }
  return next;
}

/** The last sound file, with whatever of the torn one can be read. */
function merged(earlier: TableState, remains: JsonObject): TableState {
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
  return tryOr(() => earlier.withJson(json), earlier, 'broken-table');
}

/** The lost commit's snapshots: those the torn file names, or else the longest, latest chain. */
function chooseChain(base: TableState, lost: LostSnapshot[], remains: JsonObject): LostSnapshot[] {
  const { metadata } = base;
  const lastNumber = numberAt(remains, 'last-sequence-number');
  const head = String(currentSnapshotId(remains));
  const heads = new Set(
    [...metadata.refs.values()].flatMap((ref) => (ref.type === 'branch' ? ref['snapshot-id'] : [])),
  );
  const isAttached = ([root]: LostSnapshot[]) =>
    root?.parentId ? heads.has(root.parentId) || metadata.snapshots.size === 0 : !metadata.current;
  const chains = lost
    .filter(({ sequenceNumber }) => sequenceNumber <= (lastNumber ?? Infinity))
    .map((tip) => chainTo(tip, lost));
  const named = chains.find((chain) => chain.at(-1)?.id === head);
  if ('snapshots' in remains || named) return named ?? [];
  const rank = (chain: LostSnapshot[]) => chain.at(-1)?.sequenceNumber ?? 0;
  const stayed = metadata.snapshots.has(head) ? head : undefined;
  const possible = chains.filter(
    (chain) => isAttached(chain) && (chain[0]?.parentId !== stayed || lastNumber !== undefined),
  );
  return possible.toSorted((a, b) => rank(b) - rank(a) || b.length - a.length)[0] ?? [];
}

async function withSnapshot(state: TableState, lost: LostSnapshot): Promise<TableState> {
  const { services, locations, metadata } = state;
  let json = metadata.json;
  for (const { manifest_path: path } of ownManifests(lost)) {
    const file = { kind: 'manifest', location: locations.resolve(path) };
    const container = await readTableFile(services.storage, file, readContainer).catch(
      orElse(null, 'broken-table'),
    );
    if (container) json = withLayoutOf(json, container.properties);
  }
  const laidOut = state.withJson(json);
  const parent = metadata.snapshots.get(lost.parentId ?? '') ?? null;
  const written = Math.floor(Math.min(lost.list.modified, services.now()));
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
  chain: LostSnapshot[],
  remains: JsonObject,
): JsonObject {
  const { json, snapshots, refs: known, snapshotLog } = state.metadata;
  // With no prototype, a ref may be called `__proto__`.
  const refs = Object.assign(Object.create(null) as JsonObject, refsOf(json));
  const point = (name: string, id: string) =>
    (refs[name] = { ...objectAt(refs, name), type: 'branch', 'snapshot-id': jsonNumber(id) });
  const head = String(currentSnapshotId(remains));
  const [root, tip] = [chain[0], chain.at(-1)];
  const branches = [...known].filter(
    ([, ref]) => ref.type === 'branch' && ref['snapshot-id'] === root?.parentId,
  );
  const branch = branches.find(
    ([name]) => name !== MAIN || !snapshots.has(head) || head === tip?.id,
  );
  if (tip) point(branch?.[0] ?? MAIN, tip.id);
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

function risksOf(chain: LostSnapshot[], passedOver: LostSnapshot[], remains: JsonObject): Risk[] {
  const risks: Risk[] = [];
  if (!('properties' in remains && 'refs' in remains)) {
    risks.push(
      warning(
        'settings-unknown',
        'If the lost file changed properties, tags or branches, or a schema that no manifest shows, make that change again.',
      ),
    );
  }
  if (!('current-snapshot-id' in remains)) {
    const message =
      chain.length > 0
        ? 'A job that crashed before its commit leaves a manifest list just like a committed one. Check that the adopted rows belong in the table.'
        : 'No new snapshot was found. If the lost file rolled the table back, or its manifest list is gone too, the rows that it removed come back and those that it added stay out.';
    risks.push(warning('commit-inferred', message));
  }
  if (chain.length > 1 && !('current-snapshot-id' in remains)) {
    const message = `The ${chain.length} manifest lists are taken for committed ones. The last, ${baseName(chain.at(-1)?.list.location ?? '')}, may be of a later job that crashed.`;
    risks.push(warning('several-lists', message));
  }
  if (passedOver.length > 0) {
    const names = passedOver
      .slice(0, 3)
      .map(({ list }) => baseName(list.location))
      .join(', ');
    risks.push(
      warning(
        'rival-lists',
        `It passes over ${plural(passedOver.length, 'other manifest list')} that no snapshot has, such as ${names}.`,
      ),
    );
  }
  return risks;
}

/** Rebuilds a metadata file from its predecessor, its remains, and the snapshots only it had. */
export async function rebuildMetadata(
  earlier: TableState,
  remains: JsonObject,
  task: Task,
): Promise<RebuiltMetadata> {
  let state = merged(earlier, remains);
  const usable = state === earlier ? without(remains, 'snapshots', 'metadata-log') : remains;
  const survivors = await ReadableManifests.read(state, task);
  const lost = await lostSnapshots(survivors);
  const chain = chooseChain(state, lost, usable);
  const isSettled =
    chain.length > 0 || state.metadata.snapshots.has(String(currentSnapshotId(usable)));
  const losses = isSettled ? [] : await strandedLoads(survivors, lost);
  for (const snapshot of chain) state = await withSnapshot(state, snapshot);
  const adopted = chain.map((snapshot) => ({
    path: relativeTo(state.loaded.location, snapshot.list.location),
    rows: addedRows(ownManifests(snapshot)),
    reason: `No surviving metadata has this manifest list, whose header makes it snapshot ${snapshot.id}${snapshot.parentId === null ? '' : `, the child of ${snapshot.parentId}`}.`,
  }));
  const passedOver =
    'snapshots' in usable ? [] : lost.filter((one) => !chain.some(({ id }) => id === one.id));
  return {
    json: settled(earlier, state, chain, usable),
    adopted,
    losses,
    risks: risksOf(chain, passedOver, usable),
  };
}

/** Where every metadata file is lost: a table without snapshots, laid out as its manifests say. */
export async function blankTable(
  overlay: RepairOverlay,
  metadataLocation: string,
): Promise<TableState | null> {
  const { services, examineOptions } = overlay;
  const location = parentOf(parentOf(metadataLocation));
  if (baseName(parentOf(metadataLocation)) !== 'metadata') return null;
  const empty = { schema: { type: 'struct', fields: [] }, partitionFields: [], properties: {} };
  const blank = { ...firstMetadata(services, empty, location), 'last-updated-ms': 0 };
  const state = new TableState(services, {
    metadataLocation,
    metadata: blank,
    location,
    movedFrom: null,
    readOnly: null,
    needsCatalog: false,
  });
  const files = await (await ReadableManifests.read(state, examineOptions.task)).unlisted();
  const manifests = files.filter(({ isList, header }) => !isList && header.has('schema')).reverse();
  if (manifests.length === 0 || !files.some(({ isList }) => isList)) return null;
  const formatVersion = files.reduce(
    (most, { header }) => Math.max(most, Number(header.get('format-version') ?? 1)),
    1,
  );
  const metadata = manifests.reduce<JsonObject>((json, { header }) => withLayoutOf(json, header), {
    ...blank,
    'format-version': formatVersion,
    schemas: [],
    'partition-specs': [],
  });
  return state.withJson(metadata);
}
