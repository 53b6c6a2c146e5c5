import { isDeepStrictEqual } from 'node:util';
import { LakewrightError } from '../../../../contract/errors';
import {
  isJsonObject,
  jsonNumber,
  parseVerbatim,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../../../codecs/json';
import { MAIN } from '../../metadata/table-metadata';
import { LAST_ADDED, type SetSnapshotRef, type Update } from '../updates';
import { highest, listAt, longAt, numberAt, objectAt, textAt, without } from './fields';
import {
  currentSchemaId,
  defaultSpecId,
  fieldIds,
  formatVersion,
  highestPartitionId,
  lastPartitionId,
  refsOf,
  schemasOf,
  specsOf,
} from './state';
import { upgraded } from './versions';

/** An update that was built on a state which another writer has since left behind. */
export class StaleUpdate extends Error {}

function invalid(reason: string): LakewrightError {
  return new LakewrightError('unsafe-operation', `Cannot commit: ${reason}.`, {
    hint: 'Nothing was changed. Refresh the table and plan the change again.',
  });
}

/** As it would read back from a file, so that equal values compare equal. */
function asWritten(value: object): JsonObject {
  return parseVerbatim(stringifyJson(value)) as JsonObject;
}

/** Adds a schema, spec or sort order under the next id, unless the list holds its equal. */
function register(
  known: JsonObject[],
  candidate: JsonObject,
  idKey: string,
): { id: number; all: JsonObject[] } {
  const content = (item: JsonObject) => [item.fields, listAt(item, 'identifier-field-ids')];
  const wanted = content(asWritten(candidate));
  const equal = known.find((item) => isDeepStrictEqual(content(item), wanted));
  if (equal) return { id: numberAt(equal, idKey) ?? 0, all: known };
  const ids = known.map((item) => numberAt(item, idKey));
  const id = highest(ids, -1) + 1;
  return { id, all: [...known, { ...candidate, [idKey]: id }] };
}

/** An expiry has an update for each snapshot, and each would go through all the others. */
function withRemovalsJoined(updates: Update[]): Update[] {
  const joined: Update[] = [];
  for (const update of updates) {
    const last = joined.at(-1);
    if (update.action !== 'remove-snapshots') joined.push(update);
    else if (last?.action !== 'remove-snapshots') joined.push(structuredClone(update));
    else for (const id of update['snapshot-ids']) last['snapshot-ids'].push(id);
  }
  return joined;
}

/** Applies updates to a copy of raw metadata. Members that no update concerns stay as they are. */
export class MetadataDraft {
  metadata: JsonObject;
  #lastSchemaId: number | undefined;
  #lastSpecId: number | undefined;
  #lastOrderId: number | undefined;

  constructor(base: JsonObject) {
    this.metadata = { ...base };
  }

  apply(updates: Update[]): void {
    for (const update of withRemovalsJoined(updates)) this.#applyOne(update);
    const layouts: Update['action'][] = [
      'set-current-schema',
      'set-default-spec',
      'set-default-sort-order',
    ];
    if (updates.some(({ action }) => layouts.includes(action))) this.#checkSources();
  }

  #applyOne(update: Update): void {
    const { metadata } = this;
    switch (update.action) {
      case 'upgrade-format-version':
        if (update['format-version'] < formatVersion(metadata))
          throw new StaleUpdate(`The table now has format version ${formatVersion(metadata)}.`);
        this.metadata = upgraded(metadata, update['format-version']);
        break;
      case 'assign-uuid':
        metadata['table-uuid'] ??= update.uuid;
        break;
      case 'add-snapshot':
        this.#addSnapshot(asWritten(update.snapshot));
        break;
      case 'set-snapshot-ref':
        this.#setRef(update);
        break;
      case 'remove-snapshot-ref':
        this.#removeRef(update['ref-name']);
        break;
      case 'remove-snapshots':
        this.#removeSnapshots(new Set(update['snapshot-ids']));
        break;
      case 'add-schema':
        this.#addSchema(update.schema, update['last-column-id']);
        break;
      case 'set-current-schema':
        this.#setSchema(update['schema-id']);
        break;
      case 'add-spec':
        this.#addSpec(update.spec);
        break;
      case 'set-default-spec':
        this.#setSpec(update['spec-id']);
        break;
      case 'add-sort-order':
        this.#addOrder(update['sort-order']);
        break;
      case 'set-default-sort-order':
        this.#setOrder(update['sort-order-id']);
        break;
      case 'set-properties':
        metadata.properties = { ...objectAt(metadata, 'properties'), ...update.updates };
        break;
      case 'remove-properties':
        metadata.properties = without(objectAt(metadata, 'properties'), ...update.removals);
    }
  }

  #hasSnapshot(id: bigint): boolean {
    return listAt(this.metadata, 'snapshots').some((known) => longAt(known, 'snapshot-id') === id);
  }

  #addSnapshot(snapshot: JsonObject): void {
    const id = longAt(snapshot, 'snapshot-id');
    if (id === undefined) throw invalid('the new snapshot has no id');
    if (this.#hasSnapshot(id)) throw invalid(`snapshot ${id} exists already`);
    if (formatVersion(this.metadata) >= 2) this.#claimSequenceNumber(snapshot);
    if (formatVersion(this.metadata) >= 3) this.#claimRowIds(snapshot);
    this.metadata.snapshots = [...listAt(this.metadata, 'snapshots'), snapshot];
  }

  #claimSequenceNumber(snapshot: JsonObject): void {
    const sequence = longAt(snapshot, 'sequence-number');
    if (sequence === undefined) throw new StaleUpdate('The table now has sequence numbers.');
    if (sequence <= (longAt(this.metadata, 'last-sequence-number') ?? 0n)) {
      throw new StaleUpdate(`Another commit has taken sequence number ${sequence}.`);
    }
    this.metadata['last-sequence-number'] = jsonNumber(sequence);
  }

  #claimRowIds(snapshot: JsonObject): void {
    const first = longAt(snapshot, 'first-row-id');
    const count = longAt(snapshot, 'added-rows');
    if (first === undefined || count === undefined) {
      throw new StaleUpdate('The table now has row ids, and the new snapshot assigns none.');
    }
    if (first < (longAt(this.metadata, 'next-row-id') ?? 0n)) {
      throw new StaleUpdate(`Another commit has taken row id ${first}.`);
    }
    this.metadata['next-row-id'] = jsonNumber(first + count);
  }

  #setRef(update: SetSnapshotRef): void {
    const { 'ref-name': name, 'snapshot-id': id } = update;
    if (!this.#hasSnapshot(id)) throw new StaleUpdate(`Snapshot ${id} is no longer in the table.`);
    if (name === MAIN && update.type !== 'branch') throw invalid(`"${MAIN}" must be a branch`);
    const ref = without(asWritten(update), 'action', 'ref-name');
    this.metadata.refs = { ...refsOf(this.metadata), [name]: ref };
    if (name === MAIN) this.metadata['current-snapshot-id'] = jsonNumber(id);
  }

  #removeRef(name: string): void {
    const { metadata } = this;
    metadata.refs = without(refsOf(metadata), name);
    if (name === MAIN) metadata['current-snapshot-id'] = formatVersion(metadata) >= 3 ? null : -1;
  }

  /** Removes the snapshots, with their statistics and their entries in the snapshot log. */
  #removeSnapshots(ids: Set<bigint | undefined>): void {
    for (const [name, ref] of Object.entries(refsOf(this.metadata))) {
      if (ids.has(longAt(ref, 'snapshot-id')))
        throw new StaleUpdate(`${name} now points at a snapshot that was to expire.`);
    }
    const { metadata } = this;
    const goes = (entry: Json) => ids.has(longAt(entry, 'snapshot-id'));
    for (const key of ['snapshots', 'statistics', 'partition-statistics'])
      if (key in metadata) metadata[key] = listAt(metadata, key).filter((entry) => !goes(entry));
    // With a hole in the log, time travel into it would give the snapshot before: a wrong answer.
    const log = listAt(metadata, 'snapshot-log');
    metadata['snapshot-log'] = log.slice(log.findLastIndex(goes) + 1);
  }

  #addSchema(schema: JsonObject, lastColumnId: number | undefined): void {
    const { metadata } = this;
    const { id, all } = register(schemasOf(metadata), schema, 'schema-id');
    const columnIds = [numberAt(metadata, 'last-column-id'), lastColumnId, ...fieldIds(schema)];
    metadata['current-schema-id'] = currentSchemaId(metadata);
    metadata['last-column-id'] = highest(columnIds, 0);
    metadata.schemas = all;
    this.#lastSchemaId = id;
  }

  #setSchema(requested: number): void {
    const { metadata } = this;
    const id = requested === LAST_ADDED ? this.#lastSchemaId : requested;
    const schemas = schemasOf(metadata);
    const schema = schemas.find((known) => known['schema-id'] === id);
    if (!schema) throw invalid(`there is no schema ${requested}`);
    Object.assign(metadata, { schemas, 'current-schema-id': id });
    if (formatVersion(metadata) === 1 || 'schema' in metadata) metadata.schema = schema;
  }

  #addSpec(spec: JsonObject): void {
    const { metadata } = this;
    const { id, all } = register(specsOf(metadata), spec, 'spec-id');
    metadata['default-spec-id'] = defaultSpecId(metadata);
    metadata['last-partition-id'] = Math.max(lastPartitionId(metadata), highestPartitionId(all));
    metadata['partition-specs'] = all;
    this.#lastSpecId = id;
  }

  #setSpec(requested: number): void {
    const { metadata } = this;
    const id = requested === LAST_ADDED ? this.#lastSpecId : requested;
    const specs = specsOf(metadata);
    const spec = specs.find((known) => known['spec-id'] === id);
    if (!spec) throw invalid(`there is no partition spec ${requested}`);
    Object.assign(metadata, { 'partition-specs': specs, 'default-spec-id': id });
    if (formatVersion(metadata) === 1 || 'partition-spec' in metadata) {
      metadata['partition-spec'] = spec.fields;
    }
  }

  #addOrder(order: JsonObject): void {
    const { metadata } = this;
    const known = listAt(metadata, 'sort-orders').filter(isJsonObject);
    // Id 0 is reserved for the unsorted order, which a table that began sorted lacks.
    const hasUnsorted = known.some((one) => numberAt(one, 'order-id') === 0);
    const orders = hasUnsorted ? known : [{ 'order-id': 0, fields: [] }, ...known];
    const { id, all } = register(orders, order, 'order-id');
    metadata['sort-orders'] = all;
    this.#lastOrderId = id;
  }

  #setOrder(requested: number): void {
    const id = requested === LAST_ADDED ? this.#lastOrderId : requested;
    if (!listAt(this.metadata, 'sort-orders').some((known) => numberAt(known, 'order-id') === id))
      throw invalid(`there is no sort order ${requested}`);
    this.metadata['default-sort-order-id'] = id;
  }

  /** Java cannot load a table that is partitioned or sorted by a column which it lacks. */
  #checkSources(): void {
    const { metadata } = this;
    const schema = schemasOf(metadata).find((s) => s['schema-id'] === currentSchemaId(metadata));
    const spec = specsOf(metadata).find((s) => s['spec-id'] === defaultSpecId(metadata));
    const order = listAt(metadata, 'sort-orders').find(
      (known) => numberAt(known, 'order-id') === numberAt(metadata, 'default-sort-order-id'),
    );
    const columns = new Set(fieldIds(schema));
    for (const field of [...listAt(spec, 'fields'), ...listAt(order, 'fields')]) {
      const source = numberAt(field, 'source-id');
      if (source !== undefined && !columns.has(source) && textAt(field, 'transform') !== 'void') {
        throw invalid(`the table is partitioned or sorted by field ${source}, which it would lack`);
      }
    }
  }
}
