import { hasCode, refuse, toErrorData } from '../../../contract/errors';
import type { JsonObject } from '../../codecs/json';
import { clonedLocation, clonedProperties, type CloneDraft } from '../../model/clone';
import type { CommitOutcome } from '../../model/commit';
import { createdMeanwhile } from '../../model/creation';
import type { DataFile } from '../../model/data-file';
import { storedDeletes } from '../../model/deletes';
import { join } from '../../storage/locations';
import { inBatch } from '../../storage/storage';
import type { Task } from '../../util/task';
import { createAtPath } from '../catalogs';
import { listAt, numberAt } from '../catalogs/metadata/fields';
import { firstMetadata } from '../catalogs/metadata/next';
import { entryOf } from '../files/data-file';
import { newDeleteFile } from '../files/new-deletes';
import type { ManifestEntry } from '../manifests/entry';
import { Content, Status } from '../manifests/layout';
import { collectLiveEntries } from '../manifests/snapshot-manifests';
import { NEWLY_ADDED, restated, type NewEntry } from '../manifests/write';
import { specJson } from '../metadata/partition-spec';
import { pathsById } from '../metadata/schemas';
import { MAIN } from '../metadata/table-metadata';
import { whyNoSnapshots } from '../refusals';
import type { IcebergSnapshot } from '../snapshot';
import { TableState } from '../state';
import { CommitAttempt } from './attempt';
import { writeSnapshot } from './new-snapshot';
import { metadataAfter } from './writer';

/** Properties that send files elsewhere, or that tie the table to its catalog or to a Delta table. */
const OF_ORIGINAL =
  /^(write\.(data|metadata|object-storage|folder-storage)\.path|write\.location-provider\.impl|(previous_)?metadata_location|delta-(version|timestamp))$/;
const KEPT_FIELDS = ['format-version', 'last-column-id', 'last-partition-id', 'next-row-id'];
const UNSORTED = { 'order-id': 0, fields: [] };

/** The specs and sort orders. An old version's schema may lack the columns that newer ones need. */
function layoutOf({ state: { metadata }, schema }: IcebergSnapshot, entries: ManifestEntry[]) {
  const columns = pathsById(schema);
  const fitting = [...metadata.specs.values()].filter(({ fields }) =>
    fields.every(({ sourceId }) => columns.has(sourceId ?? -1)),
  );
  const unpartitioned = { id: Math.max(...metadata.specs.keys()) + 1, fields: [] };
  const { defaultSpec } = metadata;
  const isCurrent = schema === metadata.schema() || fitting.includes(defaultSpec);
  const spec = isCurrent ? defaultSpec : (fitting.at(-1) ?? unpartitioned);
  const used = new Set(entries.map(({ specId }) => specId));
  const others = [...metadata.specs.values()].filter((one) => one !== spec && used.has(one.id));
  const orders = listAt(metadata.json, 'sort-orders').filter(
    (order) => numberAt(order, 'order-id') !== 0,
  );
  const isSorted = metadata.sortOrder.every((field) => columns.has(field['source-id'] ?? -1));
  return {
    'partition-specs': [...others, spec].map((one) => ({
      'spec-id': one.id,
      fields: specJson(one),
    })),
    'default-spec-id': spec.id,
    ...(metadata.formatVersion === 1 && { 'partition-spec': specJson(spec) }),
    'sort-orders': [UNSORTED, ...orders],
    'default-sort-order-id': (isSorted && metadata.json['default-sort-order-id']) || 0,
  };
}

/** The copy before its snapshot: no history, refs or statistics files, and an id of its own. */
function emptyCopy(
  source: IcebergSnapshot,
  entries: ManifestEntry[],
  to: string,
  lastSequenceNumber: number,
): TableState {
  const { metadata, services, loaded } = source.state;
  const properties = clonedProperties(metadata.properties, loaded.location, OF_ORIGINAL);
  const schema = source.schemaJson as unknown as JsonObject;
  const { 'last-sequence-number': none, ...first } = firstMetadata(
    services,
    { schema, partitionFields: [], properties },
    to,
  );
  const json = {
    ...first,
    ...Object.fromEntries(
      Object.entries(metadata.json).filter(([key]) => KEPT_FIELDS.includes(key)),
    ),
    // Equality deletes may name a column that only an earlier schema has.
    schemas: [...metadata.schemas.values()],
    'current-schema-id': source.schemaJson['schema-id'],
    ...(metadata.formatVersion === 1 ? { schema } : { 'last-sequence-number': lastSequenceNumber }),
    ...layoutOf(source, entries),
  };
  return new TableState(services, {
    metadataLocation: join(to, 'metadata', 'v0.metadata.json'),
    metadata: json as unknown as JsonObject,
    ...{ location: to, movedFrom: null, readOnly: null, needsCatalog: false },
  });
}

/** Position deletes name their data file by its path, so they are written anew. */
async function deletesFor(
  copy: TableState,
  { deletes }: DataFile,
  entry: NewEntry,
  put: Parameters<CloneDraft['commit']>[0],
  task: Task,
): Promise<NewEntry[]> {
  const lists: number[][] = [];
  for (const one of deletes)
    if (one.kind === 'positions') lists.push(Array.from(await one.positions()));
  const positions = lists.flat();
  if (positions.length === 0) return [];
  const written = await newDeleteFile(copy, entry, positions, task);
  await put(written.location, written.bytes);
  return [written.entry];
}

async function createFilled(copy: TableState, add: NewEntry[], task: Task): Promise<CommitOutcome> {
  const { services, loaded } = copy;
  const attempt = new CommitAttempt(copy, {});
  let [metadata, version]: [JsonObject, string | null] = [loaded.metadata, null];
  let isSent = false;
  try {
    await attempt.checkClock();
    if (add.length > 0) {
      const prepared = await writeSnapshot(attempt, { branch: MAIN, add, remove: new Set() });
      metadata = { ...metadataAfter(copy, prepared.updates), 'metadata-log': [] };
      version = prepared.version;
    }
    task.signal.throwIfAborted();
    isSent = true;
    const table = { schema: {}, partitionFields: [], properties: {}, metadata };
    await createAtPath(services, loaded.location, table);
    return { outcome: 'committed', version };
  } catch (error) {
    const { message, hint = '' } = toErrorData(error);
    if (isSent && hasCode(error, 'storage-failed')) return { outcome: 'unknown', message, hint };
    if (isSent && hasCode(error, 'invalid-input')) return createdMeanwhile(loaded.location);
    await attempt.discard();
    throw error;
  }
}

/** A table in a folder, whose first metadata file holds one snapshot with the source's rows. */
export async function draftClone(
  source: IcebergSnapshot,
  files: DataFile[],
  to: string,
  planning: Task,
): Promise<CloneDraft> {
  const { state } = source;
  const { locations, metadata, services } = state;
  refuse(whyNoSnapshots(metadata));
  const applying = new Set(storedDeletes(files).map(({ id }) => id));
  const equality = (await collectLiveEntries(state, source.deleteManifests, planning)).filter(
    ({ content, key }) => content === Content.equalityDeletes && applying.has(key),
  );
  // Sequence numbers say which files an equality delete applies to, and when a row last changed.
  const keepsNumbers = equality.length > 0 || metadata.formatVersion >= 3;
  const entries = [...files.map(entryOf), ...equality];
  const copy = emptyCopy(source, entries, to, keepsNumbers ? metadata.lastSequenceNumber : 0);
  const originalOf = ({ file }: ManifestEntry) => locations.resolve(file.file_path);
  const placeOf = (entry: ManifestEntry) =>
    clonedLocation(state.loaded.location, to, originalOf(entry));
  const moved = (entry: ManifestEntry): NewEntry => {
    const old = restated(state, entry);
    return {
      ...old,
      ...(keepsNumbers ? { status: Status.added, snapshotId: null } : NEWLY_ADDED),
      file: { ...old.file, file_path: copy.locations.record(placeOf(entry)) },
    };
  };

  return {
    copies: new Map(entries.map((entry) => [placeOf(entry), originalOf(entry)])),
    properties: copy.metadata.properties,
    otherFolders: [locations.folder('data'), locations.folder('metadata')],
    async commit(put, task) {
      const add = equality.map(moved);
      for (const file of files) {
        task.signal.throwIfAborted();
        const entry = moved(entryOf(file));
        const deletes = () => deletesFor(copy, file, entry, put, task);
        add.push(entry, ...(await inBatch(services.storage, deletes)));
      }
      return createFilled(copy, add, task);
    },
  };
}
