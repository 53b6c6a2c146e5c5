import { randomUUID } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { RoaringBitmap32, roaringLibraryInitialize } from 'roaring-wasm';
import { jsonNumber } from '../../../src-main/engine/codecs/json';
import { joinPuffin } from '../../../src-main/engine/iceberg/doctor/puffin';
import { codecFor } from '../../../src-main/engine/iceberg/manifests/layout';
import {
  entrySchema,
  OPTIONAL_FILE_FIELDS,
} from '../../../src-main/engine/iceberg/manifests/schemas';
import { encodeManifestList } from '../../../src-main/engine/iceberg/manifests/write';
import { task } from './tables';

/** Delete files as other engines write them, for tables that are unpartitioned or by region. */

async function parquet(table, select, ids) {
  const path = join(table.location, 'data', `${randomUUID()}-deletes.parquet`);
  const [[count]] = await table.context.database.withSession(task, (session) =>
    session.rows(`COPY (${select}) TO '${path}' (FIELD_IDS ${JSON.stringify(ids)})`),
  );
  return {
    file_path: path,
    file_format: 'PARQUET',
    record_count: Number(count),
    file_size_in_bytes: statSync(path).size,
  };
}

/** `rows` are pairs of a data file and a position. */
export async function positionDeletes(table, rows) {
  const values = rows.map(([file, position]) => `('${file.location}', ${position}::BIGINT)`);
  const select = `FROM (VALUES ${values.join()}) AS deleted(file_path, pos)`;
  return {
    content: 1,
    ...(await parquet(table, select, { file_path: 2147483546, pos: 2147483545 })),
  };
}

/** `ids` gives the field id of each column of `select`. */
export async function equalityDeletes(table, select, ids) {
  return { content: 2, equality_ids: Object.values(ids), ...(await parquet(table, select, ids)) };
}

/** A `bare` one has no Puffin footer. */
export async function deletionVector(table, file, positions, { bare = false } = {}) {
  await roaringLibraryInitialize();
  const bitmap = new RoaringBitmap32(positions);
  const start = Buffer.from('d1d33964' + '0100000000000000' + '00000000', 'hex');
  const vector = Buffer.concat([start, bitmap.serialize('portable')]);
  bitmap.dispose();
  const bigEndian = (number) => Buffer.from(number.toString(16).padStart(8, '0'), 'hex');
  const blob = Buffer.concat([bigEndian(vector.length), vector, bigEndian(crc32(vector))]);
  const path = join(table.location, 'data', `${randomUUID()}.puffin`);
  const magic = Buffer.from('PFA1');
  const properties = { 'referenced-data-file': file.location, cardinality: `${positions.length}` };
  const blobs = [{ type: 'deletion-vector-v1', offset: 4, length: blob.length, properties }];
  const body = Buffer.concat([magic, blob]);
  writeFileSync(path, bare ? body : joinPuffin(Buffer.concat([body, magic]), { blobs }));
  return {
    content: 1,
    file_path: path,
    file_format: 'PUFFIN',
    record_count: positions.length,
    file_size_in_bytes: statSync(path).size,
    referenced_data_file: file.location,
    content_offset: 4,
    content_size_in_bytes: blob.length,
  };
}

function deleteManifest(spec, files, sequenceNumber) {
  const schema = entrySchema(
    spec.fields.map(({ id, name }) => ({ id, name, type: { kind: 'string' } })),
  );
  const { fields } = schema.fields.at(-1).type;
  fields.push(
    { name: 'content_offset', type: ['null', 'long'], 'field-id': 144 },
    { name: 'content_size_in_bytes', type: ['null', 'long'], 'field-id': 145 },
  );
  const absent = Object.fromEntries(
    [...OPTIONAL_FILE_FIELDS, ...fields.slice(-2)].map(({ name }) => [name, null]),
  );
  const entries = files.map(({ region = null, ...file }) => ({
    status: 1,
    snapshot_id: null,
    sequence_number: sequenceNumber ?? null,
    file_sequence_number: null,
    data_file: { ...absent, partition: { p0: region }, ...file },
  }));
  return codecFor(JSON.stringify(schema)).write(entries, {});
}

/** Each file may have a `region`. `sequenceNumber` makes the deletes older than their commit. */
export async function commitDeletes(table, files, { sequenceNumber, specId = 0 } = {}) {
  const { state, manifests, version } = await table.snapshot();
  const next = state.metadata.lastSequenceNumber + 1;
  const author = { snapshotId: 2n ** 62n + BigInt(next), parentId: version, sequenceNumber: next };
  const write = (name, bytes) => {
    const path = join(table.location, 'metadata', `${name}-${next}.avro`);
    writeFileSync(path, bytes);
    return path;
  };
  const bytes = deleteManifest(state.metadata.specs.get(specId), files, sequenceNumber);
  const manifest = {
    ...manifests[0],
    manifest_path: write('deletes', bytes),
    manifest_length: bytes.length,
    partition_spec_id: specId,
    content: 1,
    sequence_number: next,
    added_snapshot_id: author.snapshotId,
    added_files_count: files.length,
    existing_files_count: 0,
    added_rows_count: files.reduce((rows, file) => rows + file.record_count, 0),
    min_sequence_number: sequenceNumber ?? next,
    partitions: null,
  };
  const { summary } = state.metadata.current;
  const totals = Object.entries(summary).filter(([key]) => key.startsWith('total-'));
  const snapshot = {
    'snapshot-id': jsonNumber(author.snapshotId),
    'parent-snapshot-id': jsonNumber(version),
    'sequence-number': next,
    'timestamp-ms': state.metadata.lastUpdated + 1,
    'manifest-list': write('snap', encodeManifestList([...manifests, manifest], author)),
    'schema-id': state.metadata.currentSchema['schema-id'],
    summary: {
      ...Object.fromEntries(totals),
      operation: 'delete',
      'added-delete-files': `${files.length}`,
      'total-delete-files': `${Number(summary['total-delete-files']) + files.length}`,
    },
  };
  await table.update(
    { action: 'add-snapshot', snapshot },
    {
      action: 'set-snapshot-ref',
      'ref-name': 'main',
      type: 'branch',
      'snapshot-id': author.snapshotId,
    },
  );
  return String(author.snapshotId);
}
