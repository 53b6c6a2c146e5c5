// An Iceberg table of events, appended to every few hours. Only its metadata is written.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { littleEndian, manifestBytes, manifestListBytes } from './iceberg-avro.mjs';

/** Java closes an Avro block at 64,000 bytes, and PyIceberg after every entry. */
export const BLOCK_BYTES = { java: 64_000, pyiceberg: 1 };

const START = Date.UTC(2025, 0, 1);
const [DAY, INTERVAL] = [24 * 3_600_000, 6 * 3_600_000];
const REGIONS = ['ap-south', 'eu-central', 'eu-west', 'us-east'];
const CUSTOMERS = 10_000_000;
const LOGGED_FILES = 100;
/** Java's default for `commit.manifest.min-count-to-merge`. */
const MERGED_AT = 100;
const DELETED_ROWS = 10;
const [DATA, DELETES] = [0, 1];

const COLUMNS = Object.entries({
  id: 'long',
  at: 'timestamptz',
  region: 'string',
  customer: 'long',
  session: 'string',
  kind: 'string',
  url: 'string',
  amount: 'double',
  quantity: 'int',
  gift: 'boolean',
});
const SCHEMA = {
  type: 'struct',
  'schema-id': 0,
  fields: COLUMNS.map(([name, type], index) => ({ id: index + 1, name, required: false, type })),
};
const SPEC = [
  { name: 'at_day', transform: 'day', 'source-id': 2, 'field-id': 1000 },
  { name: 'region', transform: 'identity', 'source-id': 3, 'field-id': 1001 },
];
const HEADER = {
  schema: JSON.stringify(SCHEMA),
  'partition-spec': JSON.stringify(SPEC),
  'partition-spec-id': '0',
  'format-version': '2',
  content: 'data',
};

const noise = (seed) => createHash('sha512').update(seed).digest();
const uuid = (seed) =>
  noise(seed)
    .toString('hex', 0, 16)
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
const snapshotId = (commit) => noise(`snapshot ${commit}`).readBigUInt64LE() >> 1n;
const timeOf = (commit) => START + commit * INTERVAL;
const dayOf = (commit) => Math.floor(timeOf(commit) / DAY);
const int = (value) => littleEndian('writeInt32LE', 4, value);
const long = (value) => littleEndian('writeBigInt64LE', 8, BigInt(value));
const double = (value) => littleEndian('writeDoubleLE', 8, value);
const text = (value) => Buffer.from(value);
const byColumn = (values) => values.map((value, index) => ({ key: index + 1, value }));

/** Each commit's rows are sorted by customer within a region. */
function dataFile(table, commit, index, files) {
  const random = noise(`${commit} ${index}`);
  const draw = (slot, below) => random.readUInt32LE(slot * 4) % below;
  const hex = (from, length) => random.toString('hex', from, from + length);
  const region = REGIONS[index % REGIONS.length];
  const span = Math.floor(CUSTOMERS / Math.ceil(files / REGIONS.length));
  const customer = Math.floor(index / REGIONS.length) * span;
  const rows = 400_000 + draw(0, 200_000);
  const sizes = COLUMNS.map((_, column) => rows * (1 + column) + draw(column, rows));
  const [firstId, micros] = [commit * 100_000_000, timeOf(commit) * 1000];
  const day = new Date(timeOf(commit)).toISOString().slice(0, 10);
  const name = `${String(index).padStart(5, '0')}-${commit * files + index}-${uuid(`job ${commit}`)}`;
  const bounds = [
    [long(firstId + draw(1, 1000)), long(firstId + 99_999_000 + draw(2, 1000))],
    [long(micros + draw(3, 1e6)), long(micros + INTERVAL * 1000 - 1 - draw(4, 1e6))],
    [text(region), text(region)],
    [long(customer + draw(5, 50)), long(customer + span - 1 - draw(6, 50))],
    [text(`0000${hex(44, 6)}`), text(`ffff${hex(50, 6)}`)],
    [text('add-to-basket'), text('view')],
    [text(`/account/${hex(56, 3)}`), text(`/shop/${hex(59, 5)}`)],
    [double(draw(7, 100) / 100), double(draw(8, 1_000_000) / 100 + 1)],
    [int(1), int(1 + draw(9, 200))],
    [Buffer.of(0), Buffer.of(1)],
  ];
  return {
    content: 0,
    file_path: `${table}/data/at_day=${day}/region=${region}/${name}-0-00001.parquet`,
    file_format: 'PARQUET',
    partition: { at_day: dayOf(commit), region },
    record_count: rows,
    file_size_in_bytes: sizes.reduce((total, size) => total + size),
    column_sizes: byColumn(sizes),
    value_counts: byColumn(sizes.map(() => rows)),
    null_value_counts: byColumn(sizes.map((_, column) => (column < 6 ? 0 : draw(column, 9000)))),
    nan_value_counts: [{ key: 8, value: 0 }],
    lower_bounds: byColumn(bounds.map(([lower]) => lower)),
    upper_bounds: byColumn(bounds.map(([, upper]) => upper)),
    split_offsets: [4],
    sort_order_id: 0,
  };
}

function deleteFile({ file_path, partition }, commit) {
  return {
    content: DELETES,
    file_path: file_path.replace('.parquet', `-${commit}-deletes.parquet`),
    file_format: 'PARQUET',
    partition,
    record_count: DELETED_ROWS,
    file_size_in_bytes: 1500,
    referenced_data_file: file_path,
  };
}

/** `kept` are the files of earlier commits, oldest first, each with its `commit`. */
function writeManifest(table, commit, files, blockBytes, kept = []) {
  const id = snapshotId(commit);
  const { content } = files[0];
  const entries = [
    ...files.map((file) => ({ status: 1, snapshot_id: id, data_file: file })),
    ...kept.map((file) => ({
      status: 0,
      snapshot_id: snapshotId(file.commit),
      sequence_number: file.commit + 1,
      file_sequence_number: file.commit + 1,
      data_file: file,
    })),
  ];
  const path = `${table}/metadata/${uuid(`manifest ${commit}`)}-m${content}.avro`;
  const header = { ...HEADER, content: content === DATA ? 'data' : 'deletes' };
  const bytes = manifestBytes(entries, header, blockBytes);
  writeFileSync(path, bytes);
  const days = entries.map(({ data_file }) => data_file.partition.at_day).sort((a, b) => a - b);
  const rowsIn = (some) => some.reduce((total, file) => total + file.record_count, 0);
  const summary = (lower_bound, upper_bound) => ({
    contains_null: false,
    contains_nan: false,
    lower_bound,
    upper_bound,
  });
  return {
    manifest_path: path,
    manifest_length: bytes.length,
    partition_spec_id: 0,
    content,
    sequence_number: commit + 1,
    min_sequence_number: (kept[0]?.commit ?? commit) + 1,
    added_snapshot_id: id,
    added_files_count: files.length,
    existing_files_count: kept.length,
    deleted_files_count: 0,
    added_rows_count: rowsIn(files),
    existing_rows_count: rowsIn(kept),
    deleted_rows_count: 0,
    partitions: [
      summary(int(days[0]), int(days.at(-1))),
      summary(text(REGIONS[0]), text(REGIONS.at(-1))),
    ],
  };
}

/** JSON in which a `bigint` is a number. */
const json = (value) =>
  JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? `#${item}` : item)).replace(
    /"#(\d+)"/g,
    '$1',
  );
const listPath = (table, commit) =>
  `${table}/metadata/snap-${snapshotId(commit)}-1-${uuid(`list ${commit}`)}.avro`;
const metadataPath = (table, commit) => `${table}/metadata/v${commit + 1}.metadata.json`;

function snapshotJson(table, commit, added, totals) {
  const summary = {
    operation: added.deletes > 0 ? 'overwrite' : 'append',
    'spark.app.id': `application_${timeOf(commit)}_0001`,
    'added-data-files': added.files,
    'added-records': added.rows,
    'added-files-size': added.bytes,
    'changed-partition-count': REGIONS.length,
    'total-records': totals.rows,
    'total-files-size': totals.bytes,
    'total-data-files': totals.files,
    ...(added.deletes > 0 && { 'added-delete-files': added.deletes }),
    'total-delete-files': totals.deletes,
    'total-position-deletes': totals.deletes * DELETED_ROWS,
    'total-equality-deletes': 0,
    'engine-name': 'spark',
  };
  return json({
    'sequence-number': commit + 1,
    'snapshot-id': snapshotId(commit),
    ...(commit > 0 && { 'parent-snapshot-id': snapshotId(commit - 1) }),
    'timestamp-ms': timeOf(commit + 1),
    summary: Object.fromEntries(Object.entries(summary).map(([key, value]) => [key, `${value}`])),
    'manifest-list': listPath(table, commit),
    'schema-id': 0,
  });
}

/** `snapshots` and `log` are JSON already, since each is in many files. */
function writeMetadata(table, commit, snapshots, log) {
  const id = snapshotId(commit);
  const head = json({
    'format-version': 2,
    'table-uuid': uuid('table'),
    location: table,
    'last-sequence-number': commit + 1,
    'last-updated-ms': timeOf(commit + 1),
    'last-column-id': COLUMNS.length,
    'current-schema-id': 0,
    schemas: [SCHEMA],
    'default-spec-id': 0,
    'partition-specs': [{ 'spec-id': 0, fields: SPEC }],
    'last-partition-id': 1001,
    'default-sort-order-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    properties: { owner: 'events' },
    'current-snapshot-id': id,
    refs: { main: { 'snapshot-id': id, type: 'branch' } },
  });
  const earlier = Array.from({ length: Math.min(commit, LOGGED_FILES) }, (_, back) => ({
    'timestamp-ms': timeOf(commit - back),
    'metadata-file': metadataPath(table, commit - back - 1),
  }));
  writeFileSync(
    metadataPath(table, commit),
    `${head.slice(0, -1)},"snapshots":[${snapshots}],"snapshot-log":[${log}],"metadata-log":${json(earlier.reverse())}}`,
  );
}

/**
 * Keeps the last hundred metadata files. Only the newest snapshot's manifest list is written, unless
 * `merges` is set: then each commit also deletes rows of an older file, and manifests are merged.
 */
export function writeEvents(folder, { commits, filesEach, blockBytes = BLOCK_BYTES.java, merges }) {
  const table = join(folder, 'warehouse/analytics/events');
  mkdirSync(join(table, 'metadata'), { recursive: true });
  const [snapshots, log] = [[], []];
  const [data, deletes] = [DATA, DELETES].map(() => ({ manifests: [], files: [] }));
  const add = (kind, commit, files) => {
    const isMerged = merges && kind.manifests.length + 1 === MERGED_AT;
    const manifest = writeManifest(table, commit, files, blockBytes, isMerged ? kind.files : []);
    if (isMerged) kind.manifests = [];
    kind.manifests.push(manifest);
    if (merges) kind.files.push(...files.map((file) => ({ ...file, commit })));
    return manifest;
  };
  const totals = { files: 0, rows: 0, bytes: 0, deletes: 0 };
  for (let commit = 0; commit < commits; commit++) {
    const files = Array.from({ length: filesEach }, (_, index) =>
      dataFile(table, commit, index, filesEach),
    );
    const older = data.files[data.files.length >> 1];
    if (older) add(deletes, commit, [deleteFile(older, commit)]);
    const manifest = add(data, commit, files);
    const bytes = files.reduce((total, file) => total + file.file_size_in_bytes, 0);
    const added = {
      files: filesEach,
      rows: manifest.added_rows_count,
      bytes,
      deletes: older ? 1 : 0,
    };
    for (const key of Object.keys(totals)) totals[key] += added[key];
    snapshots.push(snapshotJson(table, commit, added, totals));
    log.push(json({ 'timestamp-ms': timeOf(commit + 1), 'snapshot-id': snapshotId(commit) }));
    if (commit >= commits - 1 - LOGGED_FILES) writeMetadata(table, commit, snapshots, log);
    if (!merges && commit < commits - 1) continue;
    const manifests = [...deletes.manifests, ...data.manifests].reverse();
    const list = manifestListBytes(manifests, { 'format-version': '2' }, BLOCK_BYTES.java);
    writeFileSync(listPath(table, commit), list);
  }
  writeFileSync(join(table, 'metadata/version-hint.text'), String(commits));
  return { table, metadata: metadataPath(table, commits - 1) };
}
