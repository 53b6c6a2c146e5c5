import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { RoaringBitmap32, roaringLibraryInitialize } from 'roaring-wasm';
import { UNATTENDED } from '../../src-main/engine/util/task';

/** Log files as other engines write them, for what our own writer does not. */

export const padded = (number, width = 20) => String(number).padStart(width, '0');

export function actionsOf(table, version, kind) {
  return table.actions(version).flatMap((action) => action[kind] ?? []);
}

export function features(reader, writer = []) {
  return {
    protocol: {
      minReaderVersion: 3,
      minWriterVersion: 7,
      readerFeatures: reader,
      writerFeatures: [...reader, ...writer],
    },
  };
}

/** The metadata of version 0 with changes. `fields` edits the schema's list of fields. */
export function metadata(table, { fields = (same) => same, configuration, ...changes } = {}) {
  const [first] = actionsOf(table, 0, 'metaData');
  const schemaString = JSON.stringify({
    type: 'struct',
    fields: fields(JSON.parse(first.schemaString).fields),
  });
  return {
    metaData: {
      ...first,
      schemaString,
      configuration: { ...first.configuration, ...configuration },
      ...changes,
    },
  };
}

export function column(name, type, extra = {}) {
  return { name, type, nullable: true, metadata: {}, ...extra };
}

export function remove({ path, deletionVector }) {
  return { remove: { path, deletionVector, dataChange: true, deletionTimestamp: 1 } };
}

/** Writes the result of DuckDB SQL as a Parquet file, and gives an `add` action for it. */
export async function parquetFile(table, path, sql, options = '') {
  const location = join(table.path, path);
  mkdirSync(dirname(location), { recursive: true });
  await table.context.database.withSession(UNATTENDED, (session) =>
    session.run(`COPY (${sql}) TO $1 (FORMAT parquet${options})`, [location]),
  );
  return {
    add: {
      path: encodeURI(path),
      size: statSync(location).size,
      partitionValues: {},
      modificationTime: 1,
      dataChange: true,
    },
  };
}

const CHECKPOINT_COLUMNS = `{
  add: 'STRUCT(path VARCHAR, partitionValues MAP(VARCHAR, VARCHAR), size BIGINT, modificationTime BIGINT, dataChange BOOLEAN, stats VARCHAR,
    deletionVector STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INTEGER, sizeInBytes INTEGER, cardinality BIGINT),
    stats_parsed STRUCT(numRecords BIGINT, minValues STRUCT(id BIGINT), maxValues STRUCT(id BIGINT)))',
  metaData: 'STRUCT(id VARCHAR, format STRUCT(provider VARCHAR, options MAP(VARCHAR, VARCHAR)), schemaString VARCHAR, partitionColumns VARCHAR[], configuration MAP(VARCHAR, VARCHAR))',
  protocol: 'STRUCT(minReaderVersion INTEGER, minWriterVersion INTEGER, readerFeatures VARCHAR[], writerFeatures VARCHAR[])',
  sidecar: 'STRUCT(path VARCHAR)'}`;

export async function checkpointFile(table, name, actions) {
  const source = await table.context.database.scratchPath();
  writeFileSync(source, actions.map((action) => JSON.stringify(action)).join('\n'));
  await parquetFile(
    table,
    `_delta_log/${name}`,
    `FROM read_json('${source}', columns = ${CHECKPOINT_COLUMNS})`,
  );
  return join(table.path, '_delta_log', name);
}

/** The actions of an append-only history up to a version, as its checkpoint holds them. */
export function stateAt(table, version) {
  return Array.from({ length: version + 1 }, (_, each) => table.actions(each))
    .flat()
    .filter((action) => !action.commitInfo);
}

/** Writes a deletion vector file, and gives the `add` that uses it. */
export async function withVector(table, add, name, positions) {
  await roaringLibraryInitialize();
  const header = Buffer.alloc(16);
  header.writeUInt32LE(1681511377);
  header.writeBigUInt64LE(1n, 4);
  const bitmap = Buffer.concat([header, new RoaringBitmap32(positions).serialize('portable')]);
  const bigEndian = (number) => Buffer.from(padded(number.toString(16), 8), 'hex');
  const path = join(table.path, name);
  writeFileSync(
    path,
    Buffer.concat([Buffer.of(1), bigEndian(bitmap.length), bitmap, bigEndian(crc32(bitmap))]),
  );
  const deletionVector = {
    storageType: 'p',
    pathOrInlineDv: `file:${path}`,
    offset: 1,
    sizeInBytes: bitmap.length,
    cardinality: positions.length,
  };
  return { ...add, deletionVector };
}
