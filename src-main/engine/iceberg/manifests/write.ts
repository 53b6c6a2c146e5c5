import { stringifyJson } from '../../model/json';
import { compareScalars } from '../../model/scalars';
import type { PrimitiveType, Scalar } from '../../model/schema';
import { boundBytes, toAvro } from '../values';
import { specJson, type PartitionSpec } from '../metadata/partition-spec';
import type { SchemaJson } from '../metadata/shapes';
import { countEntries } from './entry';
import {
  codecFor,
  Content,
  entrySchema,
  listSchema,
  OPTIONAL_FILE_FIELDS,
  Status,
  VERSION_3_FIELDS,
  type ContentFile,
  type FieldSummary,
  type ManifestFile,
  type Metrics,
} from './layout';

/** An entry for a new manifest. Null numbers are inherited from the manifest list. */
export interface NewEntry {
  status: number;
  snapshotId: bigint | null;
  sequenceNumber: number | null;
  fileSequenceNumber: number | null;
  specId: number;
  partition: (Scalar | null)[];
  /** Its own `partition` is ignored. */
  file: ContentFile & Metrics;
}

/** The snapshot that is being written. */
export interface Authorship {
  snapshotId: bigint;
  parentId: string | null;
  sequenceNumber: number;
  /** Only in a table of version 3, whose files have more fields. */
  firstRowId?: bigint;
}

const versionOf = ({ firstRowId }: Authorship) => (firstRowId === undefined ? 2 : 3);

const ABSENT_FIELDS = Object.fromEntries(
  [...OPTIONAL_FILE_FIELDS, ...VERSION_3_FIELDS].map(({ name }) => [name, null]),
);

function partitionColumns(
  spec: PartitionSpec,
): { id: number; name: string; type: PrimitiveType }[] {
  return spec.fields.map(({ id, name, transform, description }) => {
    if (!transform) throw new Error(`Cannot write the partition field ${description}.`);
    return { id, name, type: transform.resultType };
  });
}

function summarise(type: PrimitiveType, values: (Scalar | null)[]): Required<FieldSummary> {
  const ordered = values
    .filter((value): value is Scalar => value !== null && !Number.isNaN(value))
    .sort(compareScalars);
  const [least, greatest] = [ordered[0], ordered.at(-1)];
  return {
    contains_null: values.includes(null),
    contains_nan: values.includes(NaN),
    lower_bound: least === undefined ? null : boundBytes(type, least, 'lower'),
    upper_bound: greatest === undefined ? null : boundBytes(type, greatest, 'upper'),
  };
}

/** Engines disagree on the order of UUIDs, and read a missing bound as "all null". */
export function summaries(
  spec: PartitionSpec,
  entries: Pick<NewEntry, 'partition'>[],
): FieldSummary[] | null {
  const types = partitionColumns(spec).map((column) => column.type);
  if (types.some((type) => type.kind === 'uuid')) return null;
  return types.map((type, index) =>
    summarise(
      type,
      entries.map((entry) => entry.partition[index] ?? null),
    ),
  );
}

/** The entries share a spec, and are all data files or all delete files. */
export function encodeManifest(
  path: string,
  entries: NewEntry[],
  table: { schema: SchemaJson; spec: PartitionSpec },
  author: Authorship,
): { bytes: Buffer; manifest: ManifestFile } {
  const columns = partitionColumns(table.spec);
  const holdsData = entries.every(({ file }) => (file.content ?? Content.data) === Content.data);
  const records = entries.map((entry) => ({
    status: entry.status,
    snapshot_id: entry.snapshotId ?? author.snapshotId,
    sequence_number: entry.sequenceNumber,
    file_sequence_number: entry.fileSequenceNumber,
    data_file: {
      ...ABSENT_FIELDS,
      content: Content.data,
      ...entry.file,
      partition: Object.fromEntries(
        columns.map(({ type }, index) => [
          `p${index}`,
          toAvro(type, entry.partition[index] ?? null),
        ]),
      ),
    },
  }));
  const bytes = codecFor(JSON.stringify(entrySchema(columns, versionOf(author)))).write(records, {
    schema: stringifyJson(table.schema),
    'schema-id': String(table.schema['schema-id']),
    'partition-spec': JSON.stringify(specJson(table.spec)),
    'partition-spec-id': String(table.spec.id),
    'format-version': String(versionOf(author)),
    content: holdsData ? 'data' : 'deletes',
  });
  const oldest = entries
    .filter((entry) => entry.status !== Status.deleted)
    .reduce(
      (least, entry) => Math.min(least, entry.sequenceNumber ?? least),
      author.sequenceNumber,
    );
  const manifest: ManifestFile = {
    manifest_path: path,
    manifest_length: bytes.length,
    partition_spec_id: table.spec.id,
    content: holdsData ? 0 : 1,
    sequence_number: author.sequenceNumber,
    min_sequence_number: oldest,
    added_snapshot_id: author.snapshotId,
    ...countEntries(entries),
    partitions: summaries(table.spec, entries),
  };
  return { bytes, manifest };
}

/** Each manifest must have its counts and the snapshot that added it. */
export function encodeManifestList(manifests: ManifestFile[], author: Authorship): Buffer {
  const records = manifests.map((manifest) => ({
    ...manifest,
    content: manifest.content ?? 0,
    sequence_number: manifest.sequence_number ?? 0,
    min_sequence_number: manifest.min_sequence_number ?? 0,
    key_metadata: manifest.key_metadata ?? null,
    first_row_id: manifest.first_row_id ?? null,
    partitions:
      manifest.partitions?.map((summary) => ({
        contains_null: summary.contains_null ?? true,
        contains_nan: summary.contains_nan ?? null,
        lower_bound: summary.lower_bound ?? null,
        upper_bound: summary.upper_bound ?? null,
      })) ?? null,
  }));
  return codecFor(JSON.stringify(listSchema(versionOf(author)))).write(records, {
    'snapshot-id': String(author.snapshotId),
    'parent-snapshot-id': String(author.parentId),
    'sequence-number': String(author.sequenceNumber),
    'format-version': String(versionOf(author)),
    ...(author.firstRowId !== undefined && { 'first-row-id': String(author.firstRowId) }),
  });
}
