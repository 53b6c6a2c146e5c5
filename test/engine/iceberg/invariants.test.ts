import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { buildCommit } from '../../../src-main/engine/iceberg/changes/writer';
import { damageIn, METADATA_INVARIANTS } from '../../../src-main/engine/iceberg/invariants';
import { tempFolder } from '../../support/lake';
import {
  addresses,
  doctorFor,
  editAvro,
  editMetadata,
  filled,
  range,
  upgrade,
} from './damaged-tables';
import { commitDeletes, deletionVector, positionDeletes } from './delete-files';
import { openTable, orders, refusedWith } from './tables';

const ALL = range(12);
const MINUTE = 60_000;
const MAPPING = 'schema.name-mapping.default';

function sound() {
  const column = (id, name, type) => ({ id, name, type, required: false });
  const box = { type: 'struct', fields: [column(4, 'width', 'long')] };
  const fields = [column(1, 'id', 'long'), column(2, 'region', 'string'), column(3, 'box', box)];
  const snapshot = (n) => ({
    'snapshot-id': n,
    ...(n > 1 && { 'parent-snapshot-id': n - 1 }),
    'sequence-number': n,
    'timestamp-ms': n * 10 * MINUTE,
    'manifest-list': `snap-${n}-1.avro`,
    summary: { operation: 'append', 'added-data-files': '1', 'total-records': `${n}` },
    'schema-id': 0,
    'first-row-id': n - 1,
    'added-rows': 1,
  });
  const partition = { name: 'region', transform: 'identity', 'source-id': 2, 'field-id': 1000 };
  const sorted = {
    transform: 'identity',
    'source-id': 1,
    direction: 'asc',
    'null-order': 'nulls-first',
  };
  return structuredClone({
    'format-version': 3,
    'table-uuid': '6f0c1b7e-52a4-4c0b-9a52-0d5f6a1c2b3d',
    location: '/orders',
    'last-sequence-number': 3,
    'last-updated-ms': 30 * MINUTE,
    'last-column-id': 5,
    'last-partition-id': 1000,
    'next-row-id': 3,
    'current-schema-id': 1,
    schemas: [fields, [...structuredClone(fields), column(5, 'note', 'long')]].map((some, id) => ({
      type: 'struct',
      'schema-id': id,
      fields: some,
    })),
    'default-spec-id': 0,
    'partition-specs': [{ 'spec-id': 0, fields: [partition] }],
    'default-sort-order-id': 1,
    'sort-orders': [{ 'order-id': 1, fields: [sorted] }],
    properties: {},
    'current-snapshot-id': 3,
    refs: { main: { type: 'branch', 'snapshot-id': 3 }, old: { type: 'tag', 'snapshot-id': 1 } },
    snapshots: [1, 2, 3].map(snapshot),
    'snapshot-log': [1, 2, 3].map((n) => ({ 'snapshot-id': n, 'timestamp-ms': n * 10 * MINUTE })),
    'metadata-log': [1, 2].map((n) => ({
      'metadata-file': `v${n}`,
      'timestamp-ms': n * 10 * MINUTE,
    })),
  });
}

/** Sets the member at a dotted path, or removes it. */
function changed(path, value) {
  const json = sound();
  const keys = path.split('/');
  const parent = keys.slice(0, -1).reduce((inner, key) => inner[key], json);
  if (value === undefined) Reflect.deleteProperty(parent, keys.at(-1));
  else parent[keys.at(-1)] = value;
  return json;
}

const violationsIn = (json) =>
  METADATA_INVARIANTS.flatMap((invariant) => {
    const violation = invariant.check(json);
    return violation ? [{ code: invariant.code, ...violation }] : [];
  });

describe('a metadata file', () => {
  test('that is sound breaks no invariant', () => {
    expect(violationsIn(sound())).toEqual([]);
  });

  test.each([
    ['last-sequence-number', 2, 'counter-low lossless'],
    ['last-sequence-number', undefined, 'counter-low lossless'],
    ['last-column-id', 4, 'counter-low lossless'],
    ['last-partition-id', 999, 'counter-low lossless'],
    ['next-row-id', 2, 'counter-low lossless'],
    ['format-version', 1, 'metadata-invalid inferred'],
    ['table-uuid', undefined, 'metadata-invalid none'],
    ['refs', null, 'metadata-invalid lossless'],
    ['properties/owner', 7, 'metadata-invalid lossless'],
    ['statistics', [{ 'snapshot-id': 3 }], 'metadata-invalid lossless'],
    ['snapshots/3', sound().snapshots[2], 'metadata-invalid lossless'],
    ['schemas/1/fields/0/name', '', 'schema-invalid lossless'],
    ['schemas/1/fields/0/type', 'decimal(9, 2)x', 'schema-invalid none'],
    ['current-schema-id', 9, 'metadata-invalid inferred'],
    ['default-spec-id', 9, 'metadata-invalid inferred'],
    ['default-sort-order-id', 9, 'metadata-invalid inferred'],
    ['refs/main/snapshot-id', 2, 'metadata-invalid inferred'],
    ['current-snapshot-id', -1, 'metadata-invalid inferred'],
    ['schemas/1/fields/3/id', 4, 'schema-invalid inferred'],
    ['schemas/1/fields/3/name', 'id', 'schema-invalid none'],
    ['schemas/0/fields/0/type', 'bigint', 'schema-invalid none'],
    ['schemas/1/identifier-field-ids', [1], 'schema-invalid inferred'],
    ['schemas/1/fields', sound().schemas[1].fields.toSpliced(1, 1), 'spec-source-dropped lossless'],
    ['partition-specs/0/fields/0/transform', 'day', 'spec-invalid none'],
    ['partition-specs/0/fields/0/name', 'note', 'spec-invalid lossless'],
    ['sort-orders/0/fields/0/direction', 'up', 'spec-invalid inferred'],
    ['partition-specs/0/fields/0/field-id', undefined, 'spec-invalid inferred'],
    ['sort-orders/0/fields/0/source-id', undefined, 'spec-invalid none'],
    ['snapshots/0/first-row-id', 'x', 'metadata-invalid none'],
    ['refs/old/snapshot-id', 9, 'ref-invalid inferred'],
    ['refs/old/min-snapshots-to-keep', 2, 'ref-invalid inferred'],
    ['refs/main/type', 'tag', 'ref-invalid inferred'],
    ['snapshots/0/summary/operation', 'merge', 'snapshot-invalid lossless'],
    ['snapshots/2/schema-id', 9, 'snapshot-invalid lossless'],
    ['snapshots/2/added-rows', undefined, 'snapshot-invalid none'],
    ['snapshots/0/parent-snapshot-id', 3, 'snapshot-invalid lossless'],
    ['snapshots/2/manifest-list', 'snap-2-1.avro', 'snapshot-invalid none'],
    ['snapshot-log/2/timestamp-ms', 0, 'times-out-of-order inferred'],
    ['metadata-log/0/timestamp-ms', 99 * MINUTE, 'times-out-of-order inferred'],
    ['last-updated-ms', 0, 'times-out-of-order inferred'],
    ['properties/read.split.target-size', '128mb', 'property-invalid inferred'],
    [`properties/${MAPPING}`, '{', 'name-mapping-invalid inferred'],
  ])('with %s changed to %j is damaged: %s', (path, value, expected) => {
    const [violation] = violationsIn(changed(path, value));
    expect(`${violation.code} ${violation.repair?.grade ?? 'none'}`).toBe(expected);
    expect(violation.isAdvice ?? false).toBe(false);
    if (violation.repair) expect(violationsIn(violation.repair.mended)).toEqual([]);
  });

  test.each([
    ['snapshots/0/schema-id', 9, 'snapshot-invalid'],
    ['snapshots/1/sequence-number', 1, 'snapshot-invalid'],
    ['properties/write.parquet.compression-codec', 'zip', 'property-invalid'],
    ['snapshot-log/2/snapshot-id', 1, 'times-out-of-order'],
    [`properties/${MAPPING}`, '[{"field-id":1,"names":["id"]}]', 'name-mapping-stale'],
  ])('with %s changed to %j gets only advice', (path, value, code) => {
    expect(violationsIn(changed(path, value))).toMatchObject([{ code, isAdvice: true }]);
    expect(damageIn(changed(path, value)).size).toBe(0);
  });

  test('keeps a tag whose type is in capitals', () => {
    expect(violationsIn(changed('refs/old/type', 'TAG'))[0].repair.mended).toEqual(sound());
  });

  test("gets a log entry's time back from its snapshot, and an id from the older field", () => {
    const mended = (path, value) => violationsIn(changed(path, value))[0].repair.mended;
    expect(mended('snapshot-log/1/timestamp-ms', 0)).toEqual(sound());
    const [, , box, note] = mended('schemas/1/fields/3/id', 4).schemas[1].fields;
    expect([box.type.fields[0].id, note.id]).toEqual([4, 6]);
  });
});

describe('the commit writer', () => {
  test.each(['hadoop', 'sqlite'])(
    'refuses a low counter until it is repaired: %s',
    async (kind) => {
      const { table, metadata } = await filled(addresses[kind]());
      editMetadata(metadata, (json) => (json['last-sequence-number'] = 3));
      await expect(table.plan({ kind: 'delete', where: 'id = 7' })).rejects.toMatchObject({
        code: 'broken-table',
        data: { hint: expect.stringContaining('doctor') },
      });
      await table.repairFindings(['counter-low lossless']);
      const driver = await openTable(table.address);
      await driver.append(orders('eu', 12));
      expect((await driver.snapshot()).record.sequenceNumber).toBe(5);
    },
  );

  test('refuses a change that would break an invariant, also in a repair', async () => {
    const { state } = await (await filled()).driver.snapshot();
    const updates = [{ action: 'set-properties', updates: { 'commit.retry.num-retries': 'x' } }];
    expect(() => buildCommit(state, updates, { isRepair: true })).toThrow('would damage');
  });

  test("refuses to build on a manifest that is ahead of the table's counter", async () => {
    const { table, list } = await filled();
    await editAvro(list, (rows) => (rows[1].sequence_number = 5));
    await expect((await openTable(table.address)).append(orders('eu', 12))).rejects.toMatchObject(
      refusedWith('broken-table', 'wrong sequence number'),
    );
    await table.repairFindings(['manifest-misrecorded inferred']);
  });
});

describe('doctor', () => {
  test('goes on past bad values, mends them in one repair, and can undo it', async () => {
    const { table, metadata, list } = await filled();
    editMetadata(metadata, (json) => {
      json['last-column-id'] = 1;
      json.schemas[0].fields[0].type = 'bigint';
      json.snapshots[3].summary['total-records'] = '500';
      json.statistics = [
        {
          'snapshot-id': json['current-snapshot-id'],
          'statistics-path': `${metadata}.stats`,
          'file-size-in-bytes': 9,
          'file-footer-size-in-bytes': 4,
          'blob-metadata': [],
        },
      ];
    });
    await editAvro(list, (rows) => (rows[0].manifest_length += 1));
    const before = await table.findings();
    expect(before.map(({ code, severity }) => `${code} ${severity}`)).toEqual([
      'schema-invalid damage',
      'counter-low damage',
      'statistics-file-missing advice',
      'manifest-misrecorded advice',
      'summary-wrong advice',
    ]);
    expect(before.every(({ affects }) => affects.length > 0)).toBe(true);
    await table.applied({ kind: 'repair', accept: 'inferred', advice: true });
    expect([await table.findings(), await table.ids()]).toEqual([[], ALL]);
    await table.applied({ kind: 'undo-repair' });
    expect(await table.findings()).toEqual(before);
  });

  test.each([
    [
      'swapped bounds',
      (row) =>
        Object.assign(row.partitions[0], {
          lower_bound: Buffer.from('zz'),
          upper_bound: Buffer.from('a'),
        }),
      'partition-summary-wrong',
    ],
    ['half its bounds', (row) => (row.partitions[0].lower_bound = null), 'partition-summary-wrong'],
    ['rows in no files', (row) => (row.added_files_count = 0), 'manifest-misrecorded'],
  ])('corrects a row of the list with %s, by which we skip nothing', async (_, change, code) => {
    const { table, list } = await filled();
    await editAvro(list, (rows) => change(rows[0]));
    expect(await table.ids({ where: "region = 'us'" })).toEqual([3, 4, 5, 9, 10, 11]);
    await table.repairFindings([`${code} lossless`]);
    expect([await table.findings(), await table.ids()]).toEqual([[], ALL]);
  });

  test('corrects a manifest that is listed as deletes, or in another partition', async () => {
    const { table, list, metadata } = await filled();
    editMetadata(metadata, (json) => (json.snapshots[3].summary = { operation: 'append' }));
    await editAvro(list, (rows) => {
      rows[1].content = 1;
      Object.assign(rows[0].partitions[0], rows[1].partitions[0]);
    });
    await expect(table.ids()).rejects.toMatchObject({ code: 'broken-table' });
    await table.repairFindings([
      'partition-summary-wrong lossless',
      'manifest-misrecorded lossless',
    ]);
    expect(await table.ids({ where: "region >= 'eu'" })).toEqual(ALL);
  });

  test.each([
    ['location', ''],
    ['format-version', undefined],
    ['schemas', 7],
  ])('keeps the last commit of a file whose %s is %j', async (key, value) => {
    const { table, metadata } = await filled();
    editMetadata(metadata, (json) => (json[key] = value));
    await table.repairFindings(['metadata-invalid inferred']);
    expect([await table.findings(), await table.ids()]).toEqual([[], ALL]);
  });

  test('writes a manifest and a list again whose Avro schemas other engines refuse', async () => {
    const { table, list, manifests } = await filled();
    const withSchema = (from, to) => (schema) => schema.replace(from, to);
    const optionalKey = withSchema('"key","type":"int"', '"key","type":["null","int"]');
    const length = await editAvro(manifests[0], () => undefined, optionalKey);
    await editAvro(
      list,
      (rows) => (rows[0].manifest_length = length),
      withSchema(',"field-id":519', ''),
    );
    await table.repairFindings(Array(2).fill('manifest-schema-invalid lossless'));
    expect([await table.findings(), await table.ids()]).toEqual([[], ALL]);
  });

  test('brings back a file whose entry says deleted, where the list and summary count it', async () => {
    const { table, list, manifests } = await filled();
    const length = await editAvro(manifests[1], ([entry]) => (entry.status = 2));
    await editAvro(list, (rows) => (rows[1].manifest_length = length));
    await table.repairFindings(['manifest-torn inferred']);
    expect(await table.ids()).toEqual(ALL);
  });

  test('lets a copy be relocated before damage that takes a commit is repaired', async () => {
    const { folder, list } = await filled(addresses.hadoop());
    await editAvro(list, (rows) => (rows[0].added_files_count = 0));
    const place = join(tempFolder(), 'copy');
    cpSync(folder, place, { recursive: true });
    const copy = doctorFor({ table: place });
    await copy.applied({ kind: 'relocate' });
    await copy.repairFindings(['manifest-misrecorded lossless']);
    expect(await copy.ids()).toEqual(ALL);
  });

  test('merges vectors, frames a bare one, and takes a count from the footer', async () => {
    const { driver, table, files } = await filled(addresses.hadoop());
    const vector = async (file, positions, options?) => ({
      ...(await deletionVector(driver, files[file], positions, options)),
      region: file % 2 ? 'eu' : 'us',
    });
    await commitDeletes(driver, [
      await vector(3, [0]),
      await vector(3, [2]),
      await vector(2, [1], { bare: true }),
      { ...(await vector(1, [0, 1])), record_count: 1 },
    ]);
    await upgrade(table);
    await table.repairFindings([
      'vector-duplicated lossless',
      'vector-unframed lossless',
      'delete-file-misrecorded lossless',
    ]);
    expect(await table.ids()).toEqual([1, 3, 5, 8, 9, 10, 11]);
  });

  test('applies position deletes whose bounds leave out their data file', async () => {
    const { driver, table, files } = await filled(addresses.hadoop());
    const deletes = await positionDeletes(driver, [[files[3], 0]]);
    const bounds = [{ key: 2147483546, value: Buffer.from('!') }];
    await commitDeletes(driver, [{ ...deletes, upper_bounds: bounds, region: 'eu' }]);
    await table.repairFindings(['delete-file-misrecorded inferred']);
    expect(await table.ids()).toEqual(range(12, 1));
  });

  test.each([0, -2])('applies position deletes that are recorded as %i rows', async (count) => {
    const { driver, table, files } = await filled(addresses.hadoop());
    const deletes = await positionDeletes(driver, [[files[3], 0]]);
    await commitDeletes(driver, [{ ...deletes, record_count: count, region: 'eu' }]);
    expect(await table.ids()).toEqual(range(12, 1));
    await table.repairFindings(['delete-file-misrecorded inferred']);
    expect(await table.ids()).toEqual(range(12, 1));
  });

  test('drops bounds that have one field id twice', async () => {
    const { driver, table, files } = await filled(addresses.hadoop());
    const deletes = await positionDeletes(driver, [[files[3], 0]]);
    const bounds = ['~', '!'].map((text) => ({ key: 2147483546, value: Buffer.from(text) }));
    await commitDeletes(driver, [{ ...deletes, upper_bounds: bounds, region: 'eu' }]);
    await table.repairFindings(['manifest-misrecorded lossless']);
    expect(await table.ids()).toEqual(range(12, 1));
  });

  test('gives the current snapshot a summary, and passes over a logged folder', async () => {
    const { table, metadata } = await filled();
    editMetadata(metadata, (json) => {
      delete json.snapshots[3].summary;
      json['metadata-log'][0]['metadata-file'] = '';
    });
    await table.repairFindings(['summary-wrong lossless']);
    expect(await table.findings()).toMatchObject([{ code: 'history-lost' }]);
  });

  test("applies a vector whose entry names another file than its footer's", async () => {
    const { driver, table, files } = await filled(addresses.hadoop());
    const vector = await deletionVector(driver, files[3], [0]);
    const referenced_data_file = `${files[3].location}x`;
    await commitDeletes(driver, [{ ...vector, referenced_data_file, region: 'eu' }]);
    await upgrade(table);
    await table.repairFindings(['deletes-misdirected inferred']);
    expect(await table.ids()).toEqual(ALL.filter((id) => id !== 0));
  });

  test('applies position deletes that name an old location, and no others', async () => {
    const { driver, table, files, folder } = await filled(addresses.hadoop());
    const at = (file, place) => ({ location: file.location.replace(folder, place) });
    const deletes = await positionDeletes(driver, [
      [at(files[3], '/old/orders'), 0],
      [files[1], 1],
      [at(files[1], `${folder}/compacted`), 2],
    ]);
    await commitDeletes(driver, [{ ...deletes, region: 'eu' }]);
    await table.repairFindings(['deletes-misdirected inferred']);
    expect(await table.ids()).toEqual(ALL.filter((id) => id !== 0 && id !== 7));
  });
});
