import Database from 'libsql';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parseVerbatim, stringifyJson } from '../../../src-main/engine/codecs/json';
import { readContainer, writeContainer } from '../../../src-main/engine/iceberg/avro/container';
import { codecFor } from '../../../src-main/engine/iceberg/manifests/layout';
import { tableAt, tempFolder } from '../../support/lake';
import { createTable, openTable, orders } from './tables';

export const range = (end, start = 0) => Array.from({ length: end - start }, (_, i) => start + i);

export function cut(path, share) {
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.subarray(0, Math.floor(bytes.length * share)));
}

/** Leaves good Avro that holds no records. */
export async function cutAfterHeader(path) {
  const { schema, properties } = await readContainer(readFileSync(path));
  writeFileSync(path, writeContainer(schema, Object.fromEntries(properties), []));
}

/** Lets `change` edit a metadata file's JSON in place. */
export function editMetadata(path, change) {
  const json = parseVerbatim(readFileSync(path, 'utf8'));
  change(json);
  writeFileSync(path, stringifyJson(json));
}

/** Moves a table to format version 3. */
export async function upgrade(table) {
  const { state } = await (await openTable(table.address)).snapshot();
  editMetadata(state.metadata.file, (json) =>
    Object.assign(json, { 'format-version': 3, 'next-row-id': 0 }),
  );
}

export function setPointer(catalog, current, previous) {
  const database = new Database(catalog);
  database
    .prepare('UPDATE iceberg_tables SET metadata_location = ?, previous_metadata_location = ?')
    .run([current, previous]);
  database.close();
}

/** Lets `change` edit the records of an Avro file in place, and gives its new length. */
export async function editAvro(path, change, changeSchema = (schema) => schema) {
  const { schema, properties, blocks } = await readContainer(readFileSync(path));
  const codec = codecFor(schema);
  const records = codec.outlines(blocks, (_, position) => codec.whole(position));
  change(records);
  const bytes = codecFor(changeSchema(schema)).write(records, Object.fromEntries(properties));
  writeFileSync(path, bytes);
  return bytes.length;
}

/** Doctor and repair for a table, through the service. */
export function doctorFor(address, service?) {
  const table = tableAt(address, service);
  const findings = async (input = {}) => (await table.call('doctor.table', input)).findings;
  const damage = async (input = {}) =>
    (await findings(input)).filter(({ severity }) => severity === 'damage');
  const applied = async (intent) => {
    const plan = await table.plan(intent);
    const result = await table.call('plan.apply', { plan });
    expect(result).toMatchObject({ outcome: 'committed' });
    return { plan, result };
  };
  return {
    ...table,
    findings,
    damage,
    applied,
    /** Expects these findings by code and grade, repairs them all, and gives the plan. */
    async repairFindings(expected, input = {}) {
      const found = await damage(input);
      expect(found.map(({ code, repairs }) => `${code} ${repairs[0]?.grade}`)).toEqual(expected);
      const { plan, result } = await applied({ kind: 'repair', accept: 'lossy', ...input });
      expect(result.repair.remaining).toEqual([]);
      expect(await damage({ deep: true })).toEqual([]);
      return plan;
    },
    /** Where the current snapshot's files lie. Manifests are newest first. */
    async layout() {
      const driver = await openTable(address);
      const { state, record, manifests } = await driver.snapshot();
      const at = (path) => state.locations.resolve(path);
      return {
        folder: driver.location,
        metadata: state.metadata.file,
        list: at(record.manifests),
        manifests: manifests.map((manifest) => at(manifest.manifest_path)),
        files: await driver.files(),
      };
    },
  };
}

export const addresses = {
  hadoop: () => ({ table: join(tempFolder(), 'orders') }),
  sqlite: () => ({ table: 'shop.orders', catalog: join(tempFolder(), 'catalog.db') }),
};

/** Ids 0 to 11 in four commits, by turns in two regions. */
export async function filled(address = addresses.sqlite(), definition = {}) {
  const driver = await createTable({ partitioning: ['region'], ...definition }, address);
  const versions = [];
  for (const n of range(4)) {
    versions.push(await driver.append(orders(n % 2 ? 'us' : 'eu', ...range(3 * n + 3, 3 * n))));
  }
  const table = doctorFor(address);
  return { driver, versions, table, ...(await table.layout()) };
}
