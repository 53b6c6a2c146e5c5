// An Iceberg table's metadata, commit by commit, written without our engine.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { littleEndian, manifestListBytes, manifestWriter } from './iceberg-avro.mjs';

/** Java closes an Avro block at 64,000 bytes, and PyIceberg after every entry. */
export const BLOCK_BYTES = { java: 64_000, pyiceberg: 1 };
export const CONTENT = { data: 0, positions: 1, equality: 2 };
export const START = Date.UTC(2025, 0, 1);

const LOGGED_FILES = 100;
/** Java's default for `commit.manifest.min-count-to-merge`. */
const MERGED_AT = 100;

export const noise = (seed) => createHash('sha512').update(seed).digest();
export const uuid = (seed) =>
  noise(seed)
    .toString('hex', 0, 16)
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
export const snapshotId = (commit) => noise(`snapshot ${commit}`).readBigUInt64LE() >> 1n;
export const int = (value) => littleEndian('writeInt32LE', 4, value);
export const long = (value) => littleEndian('writeBigInt64LE', 8, BigInt(value));
export const text = (value) => Buffer.from(value);

/** JSON in which a `bigint` is a number. */
const json = (value) =>
  JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? `#${item}` : item)).replace(
    /"#(\d+)"/g,
    '$1',
  );

const sum = (files, key) => files.reduce((total, file) => total + file[key], 0);

/** What a snapshot's summary counts, by the end of its keys. */
function countsOf(files) {
  const [data, positions, equality] = Object.values(CONTENT).map((content) =>
    files.filter((file) => file.content === content),
  );
  return {
    'data-files': data.length,
    records: sum(data, 'record_count'),
    'files-size': sum(files, 'file_size_in_bytes'),
    'delete-files': positions.length + equality.length,
    'position-deletes': sum(positions, 'record_count'),
    'equality-deletes': sum(equality, 'record_count'),
  };
}

/**
 * Keeps the last hundred metadata files. Only the newest snapshot's manifest list is written, unless
 * `merges` is set: then all are, and manifests are merged as Java merges them.
 */
export class IcebergLog {
  #snapshots = [];
  #log = [];
  #totals = countsOf([]);
  /** Data files, then delete files. */
  #kinds = [0, 1].map((content) => ({ content, manifests: [], files: [] }));

  /** `spec` has each partition `field`, its `avro` type, and `bound`, which encodes a value. */
  constructor(table, { spec = [], blockBytes = BLOCK_BYTES.java, ...options }) {
    Object.assign(this, { table, spec, blockBytes, ...options });
    this.specJson = spec.map(({ field }) => field);
    this.manifestBytes = manifestWriter(spec);
    mkdirSync(join(table, 'metadata'), { recursive: true });
  }

  timeOf(commit) {
    return START + (commit + 1) * this.interval;
  }

  metadataPath(commit) {
    return `${this.table}/metadata/v${commit + 1}.metadata.json`;
  }

  commit(files, summary) {
    const commit = this.#snapshots.length;
    for (const kind of this.#kinds) {
      const own = files.filter(({ content }) => Math.sign(content) === kind.content);
      if (own.length > 0) this.#add(kind, commit, own);
    }
    const list = `${this.table}/metadata/snap-${snapshotId(commit)}-1-${uuid(`list ${commit}`)}.avro`;
    const stamp = { 'snapshot-id': snapshotId(commit), 'timestamp-ms': this.timeOf(commit) };
    this.#log.push(json(stamp));
    this.#snapshots.push(
      json({
        'sequence-number': commit + 1,
        ...stamp,
        ...(commit > 0 && { 'parent-snapshot-id': snapshotId(commit - 1) }),
        summary: this.#summary(files, summary),
        'manifest-list': list,
        'schema-id': 0,
      }),
    );
    if (commit >= this.commits - 1 - LOGGED_FILES) this.#writeMetadata(commit);
    if (!this.merges && commit < this.commits - 1) return;
    const manifests = this.#kinds.flatMap((kind) => kind.manifests.toReversed());
    writeFileSync(list, manifestListBytes(manifests, { 'format-version': '2' }, BLOCK_BYTES.java));
    writeFileSync(join(this.table, 'metadata/version-hint.text'), String(commit + 1));
  }

  #summary(files, more) {
    const added = countsOf(files);
    for (const key of Object.keys(added)) this.#totals[key] += added[key];
    const operation = !added['delete-files'] ? 'append' : added.records ? 'overwrite' : 'delete';
    const entries = [
      ...Object.entries({ operation, ...more }),
      ...Object.entries(added).flatMap(([key, value]) => (value ? [[`added-${key}`, value]] : [])),
      ...Object.entries(this.#totals).map(([key, value]) => [`total-${key}`, value]),
    ];
    return Object.fromEntries(entries.map(([key, value]) => [key, String(value)]));
  }

  #add(kind, commit, files) {
    const isMerged = this.merges && kind.manifests.length + 1 === MERGED_AT;
    if (isMerged) kind.manifests = [];
    kind.manifests.push(
      this.#writeManifest(kind.content, commit, files, isMerged ? kind.files : []),
    );
    if (this.merges) kind.files.push(...files.map((file) => ({ ...file, commit })));
  }

  /** `kept` are the files of earlier commits, oldest first, each with its `commit`. */
  #writeManifest(content, commit, files, kept) {
    const id = snapshotId(commit);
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
    const path = `${this.table}/metadata/${uuid(`manifest ${commit}`)}-m${content}.avro`;
    const header = {
      schema: JSON.stringify(this.schema),
      'partition-spec': JSON.stringify(this.specJson),
      'partition-spec-id': '0',
      'format-version': '2',
      content: content === CONTENT.data ? 'data' : 'deletes',
    };
    const bytes = this.manifestBytes(entries, header, this.blockBytes);
    writeFileSync(path, bytes);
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
      added_rows_count: sum(files, 'record_count'),
      existing_rows_count: sum(kept, 'record_count'),
      deleted_rows_count: 0,
      partitions: this.spec.map(({ field, bound }) => {
        const values = entries.map(({ data_file }) => data_file.partition[field.name]);
        values.sort((a, b) => (a < b ? -1 : Number(a > b)));
        return {
          contains_null: false,
          contains_nan: false,
          lower_bound: bound(values[0]),
          upper_bound: bound(values.at(-1)),
        };
      }),
    };
  }

  /** The snapshots and their log are JSON already, since each is in many files. */
  #writeMetadata(commit) {
    const id = snapshotId(commit);
    const head = json({
      'format-version': 2,
      'table-uuid': uuid('table'),
      location: this.table,
      'last-sequence-number': commit + 1,
      'last-updated-ms': this.timeOf(commit),
      'last-column-id': this.schema.fields.length,
      'current-schema-id': 0,
      schemas: [this.schema],
      'default-spec-id': 0,
      'partition-specs': [{ 'spec-id': 0, fields: this.specJson }],
      'last-partition-id': 999 + this.spec.length,
      'default-sort-order-id': 0,
      'sort-orders': [{ 'order-id': 0, fields: [] }],
      properties: this.properties,
      'current-snapshot-id': id,
      refs: { main: { 'snapshot-id': id, type: 'branch' } },
    });
    const earlier = Array.from({ length: Math.min(commit, LOGGED_FILES) }, (_, back) => ({
      'timestamp-ms': this.timeOf(commit - back - 1),
      'metadata-file': this.metadataPath(commit - back - 1),
    }));
    writeFileSync(
      this.metadataPath(commit),
      `${head.slice(0, -1)},"snapshots":[${this.#snapshots}],"snapshot-log":[${this.#log}],"metadata-log":${json(earlier.reverse())}}`,
    );
  }
}
