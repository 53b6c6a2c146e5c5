import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { encodePositions } from '../../src-main/engine/codecs/roaring';
import { encodeZ85 } from '../../src-main/engine/delta/deletion-vectors';
import { joinPuffin } from '../../src-main/engine/iceberg/doctor/puffin';
import { commitDeletes, deletionVector, equalityDeletes } from '../engine/iceberg/delete-files';
import { openTable } from '../engine/iceberg/tables';
import { jsonLines, site } from '../engine/import/files';
import { padded, remove, withVector } from '../support/delta-log';

/** Small sound tables that use much of their format. */

export const row = (id: number) => ({
  id,
  region: id % 2 ? 'eu' : 'us',
  price: id + 0.25,
  seen: '2024-02-29T10:00:00Z',
  place: { city: 'Oslo', tags: ['a', 'b'] },
});

export async function seedTable(format: string, options = {}) {
  const table = site();
  const source = (...ids: number[]) => table.source('rows.jsonl', jsonLines(ids.map(row)));
  const columns = [{ name: 'price', type: 'decimal(10,2)' }];
  const commit = async (intent) => {
    const plan = await table.plan(intent);
    const result = await table.call('plan.apply', { plan, upgradeProtocol: true });
    expect(result).toMatchObject({ outcome: 'committed' });
    return result.version;
  };
  const alter = async (...clauses: string[]) =>
    commit({ kind: 'alter', edits: await table.service.call('schema.parse', { clauses }) });
  const create = { kind: 'create', format, columns, partitioning: ['region'], ...options };
  const first = await commit({ ...create, source: source(1, 2, 3, 4) });
  const append = (...ids: number[]) => commit({ kind: 'import', source: source(...ids) });
  return { ...table, first, commit, alter, append };
}

/** Version 1 has a checkpoint, and version 3 deletes rows by both kinds of vector. */
export async function deltaSeed() {
  const properties = { 'delta.enableDeletionVectors': 'true', 'delta.columnMapping.mode': 'name' };
  const table = await seedTable('delta', { properties });
  await table.alter('ADD CONSTRAINT positive CHECK (id > 0)');
  await table.commit({ kind: 'checkpoint' });
  await table.append(5, 6, 7, 8);
  const logFile = (version, end = 'json') =>
    join(table.path, '_delta_log', `${padded(version)}.${end}`);
  const actions = (version, kind) =>
    readFileSync(logFile(version), 'utf8')
      .trim()
      .split('\n')
      .flatMap((line) => JSON.parse(line)[kind] ?? []);
  const [one, other] = actions(2, 'add');
  const bitmap = Buffer.from((await encodePositions([1])).bitmap);
  const inline = {
    storageType: 'i',
    pathOrInlineDv: encodeZ85(Buffer.concat([bitmap], Math.ceil(bitmap.length / 4) * 4)),
    sizeInBytes: bitmap.length,
    cardinality: 1,
  };
  const [metaData] = actions(1, 'metaData');
  const protocol = [0, 1].flatMap((version) => actions(version, 'protocol')).at(-1);
  const commitInfo = { timestamp: Date.now(), operation: 'DELETE', readVersion: 2 };
  const last = [
    { commitInfo: { ...commitInfo, operationParameters: { predicate: '["(id > 5)"]' } } },
    ...[{ metaData }, { protocol }, { txn: { appId: 'job', version: 1, lastUpdated: 1 } }],
    ...[{ add: await withVector(table, one, 'vector.bin', [0]) }, remove(one)],
    ...[{ add: { ...other, deletionVector: inline } }, remove(other)],
  ];
  writeFileSync(logFile(3), jsonLines(last));
  const adds = [0, 2].flatMap((version) => actions(version, 'add'));
  const tableSizeBytes = adds.reduce((total, { size }) => total + size, 0);
  const checksum = { numFiles: 4, tableSizeBytes, numMetadata: 1, numProtocol: 1, protocol };
  writeFileSync(logFile(3, 'crc'), JSON.stringify({ ...checksum, metadata: metaData }));
  expect(await table.ids()).toHaveLength(6);
  return { ...table, logFile };
}

/** Its last snapshot has a deletion vector and an equality delete. */
export async function icebergSeed() {
  const table = await seedTable('iceberg');
  await table.alter('ADD PARTITION FIELD day(seen)', 'ADD PARTITION FIELD bucket(2, id)');
  await table.commit({ kind: 'create-ref', refKind: 'tag', name: 'first' });
  const driver = await openTable(table.path);
  const [file] = await driver.files();
  const region = file.partition()[0].value;
  await table.append(5, 6, 7, 8);
  const vector = await deletionVector(driver, file, [0]);
  const puffin = vector.file_path;
  const blob = { type: 'deletion-vector-v1', offset: 4, length: vector.content_size_in_bytes };
  const blobs = [{ ...blob, properties: { 'referenced-data-file': file.location } }];
  const body = Buffer.concat([readFileSync(puffin), Buffer.from('PFA1')]);
  writeFileSync(puffin, joinPuffin(body, { blobs }));
  await commitDeletes(driver, [
    { ...vector, region, file_size_in_bytes: statSync(puffin).size },
    { ...(await equalityDeletes(driver, 'SELECT 99::BIGINT AS id', { id: 1 })), region },
  ]);
  expect(await table.ids()).toHaveLength(7);
  const { state, record, manifests } = await driver.snapshot();
  const at = (path) => state.locations.resolve(path);
  return {
    ...table,
    puffin,
    metadata: state.metadata.file,
    list: at(record.manifests),
    manifests: manifests.map((manifest) => at(manifest.manifest_path)),
  };
}
