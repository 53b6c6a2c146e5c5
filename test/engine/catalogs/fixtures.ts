import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { jsonInteger, jsonNumber } from '../../../src-main/engine/codecs/json';
import { CatalogRegistry } from '../../../src-main/engine/iceberg/catalogs';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { tempFolder, testContext } from '../../support/lake';

export const task = UNATTENDED;
export const ORDERS = { namespace: ['shop'], name: 'orders' };

export const ID = { id: 1, name: 'id', required: false, type: 'long' };
export const REGION = { id: 2, name: 'region', required: false, type: 'string' };

export function definition(properties = {}) {
  return { schema: { type: 'struct', fields: [ID, REGION] }, partitionFields: [], properties };
}

export function registryWith({ context = testContext(), ...options } = {}) {
  const defaults = { env: {}, confined: false, workingFolder: tempFolder() };
  const registry = new CatalogRegistry(context, { ...defaults, ...options });
  onTestFinished(() => registry.close());
  return registry;
}

export function mainOf({ metadata }) {
  const id = jsonInteger(metadata['current-snapshot-id']) ?? -1n;
  return id === -1n ? null : id;
}

export function idsIn(entries) {
  return entries.map((entry) => jsonInteger(entry['snapshot-id']));
}

export function setRef(name, id, type = 'branch') {
  return { action: 'set-snapshot-ref', 'ref-name': name, type, 'snapshot-id': id };
}

export function setProperties(updates) {
  return { requirements: [], updates: [{ action: 'set-properties', updates }] };
}

/** Odd and beyond 2^53, so that a double cannot hold it. */
export function newSnapshotId() {
  return (randomBytes(8).readBigUInt64BE() >> 2n) | (1n << 62n) | 1n;
}

/** A request to add a snapshot on top of `base`. Catalogs never open its manifest list. */
export function appendTo(base, id = newSnapshotId(), members = {}) {
  const { metadata } = base;
  const parent = mainOf(base);
  const snapshot = {
    'snapshot-id': jsonNumber(id),
    ...(parent !== null && { 'parent-snapshot-id': jsonNumber(parent) }),
    ...(metadata['format-version'] > 1 && {
      'sequence-number': Number(metadata['last-sequence-number']) + 1,
    }),
    'timestamp-ms': Math.max(Date.now(), metadata['last-updated-ms'] + 1),
    'manifest-list': `${metadata.location}/metadata/snap-${id}.avro`,
    summary: { operation: 'append' },
    ...members,
  };
  return {
    requirements: [{ type: 'assert-ref-snapshot-id', ref: 'main', 'snapshot-id': parent }],
    updates: [{ action: 'add-snapshot', snapshot }, setRef('main', id)],
  };
}

export async function commitOrFail(pointer, request) {
  const result = await pointer.commit(request);
  if (result.outcome !== 'committed') throw new Error(`${result.outcome}: ${result.message}`);
  return result.table;
}

export async function append(pointer) {
  return mainOf(await commitOrFail(pointer, appendTo(await pointer.load(task))));
}

/** The error data of a call that must be refused. */
export function refusal(promise) {
  return promise.then(
    () => Promise.reject(new Error('The call was not refused.')),
    (error) => error.data ?? Promise.reject(error),
  );
}

export function tableNames(listing) {
  return listing.tables.map(({ address }) => address.table);
}

/** Version 1 with only what the specification first required. */
export function oldestMetadata(location) {
  return {
    'format-version': 1,
    'table-uuid': randomUUID(),
    location,
    'last-updated-ms': 1_500_000_000_000,
    'last-column-id': 2,
    schema: { type: 'struct', fields: [ID, REGION] },
    'partition-spec': [],
  };
}

export function writeHadoopTable(folder, content, name = 'v1.metadata.json') {
  mkdirSync(join(folder, 'metadata'), { recursive: true });
  writeFileSync(join(folder, 'metadata', name), content);
}
