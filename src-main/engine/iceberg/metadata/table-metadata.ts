import { LakewrightError } from '../../../contract/errors';
import { fitShape, type JsonObject } from '../../codecs/json';
import type { FieldPath, Schema } from '../../model/schema';
import { damaged } from '../damage';
import { NAME_MAPPING, namesById, parseNameMapping } from './name-mapping';
import {
  bindSpec,
  describeTransformed,
  type PartitionSpec,
  type SpecField,
} from './partition-spec';
import { pathsById, toSchema } from './schemas';
import {
  metadataShape,
  type MappedField,
  type MetadataJson,
  type RefJson,
  type SchemaJson,
  type SnapshotJson,
  type SortFieldJson,
} from './shapes';

export const MAIN = 'main';
const NEWEST_FORMAT_VERSION = 3;
/** Older writers' way of saying that there is no snapshot. */
const NO_SNAPSHOT = '-1';

export interface SnapshotRecord {
  id: string;
  parentId: string | null;
  sequenceNumber: number;
  timestamp: number;
  /** The manifest list, or in version 1 perhaps the manifests themselves. */
  manifests: string | string[];
  summary: Record<string, string>;
  schemaId: number | null;
  isEncrypted: boolean;
}

/** One of the summary's counts; null if it is absent or makes no sense. */
export function summaryNumber(
  { summary }: Pick<SnapshotRecord, 'summary'>,
  key: string,
): number | null {
  const text = summary[key];
  return text !== undefined && /^\d+$/.test(text) ? Number(text) : null;
}

export function refuseNewerFormat(version: unknown, file: string): void {
  if (typeof version !== 'number' || version <= NEWEST_FORMAT_VERSION) return;
  throw new LakewrightError('unsupported', `${file} has Iceberg format version ${version}.`, {
    path: file,
    hint: `Lakewright reads versions 1 to ${NEWEST_FORMAT_VERSION}.`,
  });
}

function checkShape(json: JsonObject, file: string): MetadataJson {
  refuseNewerFormat(json['format-version'], file);
  const fitted = fitShape(metadataShape, json);
  if ('fault' in fitted) throw damaged('metadata file', file, fitted.fault);
  return fitted.data;
}

/** One metadata file, with the forms of version 1 brought up to date. */
export class TableMetadata {
  readonly formatVersion: number;
  readonly uuid: string | null;
  /** The table's `location`, exactly as the metadata records it. */
  readonly recordedLocation: string;
  readonly lastSequenceNumber: number;
  readonly lastUpdated: number;
  readonly properties: Record<string, string>;
  readonly nameMapping: MappedField[] | undefined;
  readonly schemas: Map<number, SchemaJson>;
  readonly currentSchema: SchemaJson;
  readonly specs: Map<number, PartitionSpec>;
  readonly defaultSpec: PartitionSpec;
  readonly sortOrder: SortFieldJson[];
  /** In the order of the file. */
  readonly snapshots: Map<string, SnapshotRecord>;
  readonly current: SnapshotRecord | null;
  readonly refs: Map<string, RefJson>;
  readonly snapshotLog: { id: string; timestamp: number }[];
  readonly metadataLog: { path: string; timestamp: number }[];
  readonly #converted = new Map<SchemaJson, Schema>();
  readonly #paths = new Map<SchemaJson, Map<number, FieldPath>>();

  constructor(
    readonly json: JsonObject,
    readonly file: string,
  ) {
    const shape = checkShape(json, file);
    this.formatVersion = shape['format-version'];
    this.uuid = shape['table-uuid'] ?? null;
    this.recordedLocation = shape.location;
    this.lastSequenceNumber = shape['last-sequence-number'] ?? 0;
    this.lastUpdated = shape['last-updated-ms'];
    this.properties = shape.properties ?? {};
    this.nameMapping = parseNameMapping(this.properties[NAME_MAPPING] ?? '');

    const schemas = shape.schemas?.length ? shape.schemas : shape.schema ? [shape.schema] : [];
    const schemaId = shape['current-schema-id'] ?? shape.schema?.['schema-id'];
    this.schemas = new Map(schemas.map((schema) => [schema['schema-id'], schema]));
    this.currentSchema = this.#required(this.schemas, schemaId, 'current schema');

    this.specs = this.#bindSpecs(shape);
    this.defaultSpec = this.#required(this.specs, shape['default-spec-id'] ?? 0, 'partition spec');
    const orderId = shape['default-sort-order-id'];
    this.sortOrder =
      shape['sort-orders']?.find((order) => order['order-id'] === orderId)?.fields ?? [];

    const snapshots = (shape.snapshots ?? []).map((snapshot) => this.#toRecord(snapshot));
    this.snapshots = new Map(snapshots.map((snapshot) => [snapshot.id, snapshot]));
    this.refs = new Map(Object.entries(shape.refs ?? {}));
    this.current = this.#findCurrent(shape['current-snapshot-id'] ?? NO_SNAPSHOT);
    if (this.current && !this.refs.has(MAIN)) {
      this.refs.set(MAIN, { 'snapshot-id': this.current.id, type: 'branch' });
    }

    this.snapshotLog = (shape['snapshot-log'] ?? []).map((entry) => ({
      id: entry['snapshot-id'],
      timestamp: entry['timestamp-ms'],
    }));
    this.metadataLog = (shape['metadata-log'] ?? []).map((entry) => ({
      path: entry['metadata-file'],
      timestamp: entry['timestamp-ms'],
    }));
  }

  /** The partition fields of every spec, past and present. */
  get specFields(): SpecField[] {
    return [...this.specs.values()].flatMap(({ fields }) => fields);
  }

  schema(json: SchemaJson = this.currentSchema): Schema {
    const schema =
      this.#converted.get(json) ?? toSchema(json, this.nameMapping && namesById(this.nameMapping));
    this.#converted.set(json, schema);
    return schema;
  }

  /** The schema that was current when the snapshot was made, if that is on record. */
  schemaOf({ schemaId }: SnapshotRecord): SchemaJson | undefined {
    return schemaId === null ? undefined : this.schemas.get(schemaId);
  }

  /** A column as `preferred` has it or, if that lacks it, as the newest schema that has it. */
  column(id: number, preferred: SchemaJson = this.currentSchema): FieldPath | undefined {
    const find = (schema: SchemaJson): FieldPath | undefined => {
      const paths = this.#paths.get(schema) ?? pathsById(this.schema(schema));
      this.#paths.set(schema, paths);
      return paths.get(id);
    };
    return find(preferred) ?? find([...this.schemas.values()].findLast(find) ?? preferred);
  }

  /** The snapshot itself, then its parents as far as they have not expired. */
  ancestry(start: SnapshotRecord | null | undefined): Set<SnapshotRecord> {
    const line = new Set<SnapshotRecord>();
    for (let next = start; next && !line.has(next); next = this.parentOf(next)) line.add(next);
    return line;
  }

  parentOf({ parentId }: SnapshotRecord): SnapshotRecord | undefined {
    return parentId === null ? undefined : this.snapshots.get(parentId);
  }

  describeSortOrder(): string {
    return this.sortOrder
      .map((field) => {
        const column = describeTransformed(field, (id) => this.column(id));
        return `${column} ${field.direction} ${field['null-order'].replace('-', ' ')}`;
      })
      .join(', ');
  }

  #bindSpecs(shape: MetadataJson): Map<number, PartitionSpec> {
    const specs = shape['partition-specs']?.length
      ? shape['partition-specs']
      : [{ 'spec-id': 0, fields: shape['partition-spec'] ?? [] }];
    return new Map(
      specs.map(({ 'spec-id': id, fields }) => [
        id,
        bindSpec(id, fields, (column) => this.column(column)),
      ]),
    );
  }

  #toRecord(json: SnapshotJson): SnapshotRecord {
    const id = json['snapshot-id'];
    const parentId = json['parent-snapshot-id'] ?? NO_SNAPSHOT;
    const manifests = json['manifest-list'] ?? json.manifests;
    if (!manifests) throw damaged('metadata file', this.file, `snapshot ${id} has no manifests`);
    return {
      id,
      parentId: parentId === NO_SNAPSHOT ? null : parentId,
      sequenceNumber: json['sequence-number'] ?? 0,
      timestamp: json['timestamp-ms'],
      manifests,
      summary: json.summary ?? {},
      schemaId: json['schema-id'] ?? null,
      isEncrypted: typeof json['key-id'] === 'string',
    };
  }

  #findCurrent(recordedId: string): SnapshotRecord | null {
    const id = this.refs.get(MAIN)?.['snapshot-id'] ?? recordedId;
    if (recordedId !== NO_SNAPSHOT && id !== recordedId) {
      const reason = `its current snapshot is ${recordedId}, but its main branch is at ${id}`;
      throw damaged('metadata file', this.file, reason);
    }
    return id === NO_SNAPSHOT ? null : this.#required(this.snapshots, id, 'current snapshot');
  }

  #required<K extends string | number, V>(items: Map<K, V>, id: K | undefined, what: string): V {
    const item = id === undefined ? undefined : items.get(id);
    if (item) return item;
    throw damaged('metadata file', this.file, `it lacks its ${what}`);
  }
}
