import { describe, expect, test } from 'vitest';
import { toBytes } from '../../../src-main/engine/iceberg/values';
import { writeDataFiles } from '../../support/write';
import { addresses, doctorFor, editAvro, filled, range } from './damaged-tables';
import { commitDeletes, equalityDeletes, positionDeletes } from './delete-files';
import { columns, committed, createTable, task } from './tables';

const deleteId = (driver, id) => equalityDeletes(driver, `SELECT ${id}::BIGINT AS id`, { id: 1 });

test.each([
  ['position', (driver, file) => positionDeletes(driver, [[file, 1]])],
  ['equality', (driver) => deleteId(driver, 2)],
])('nulls in a required column are no damage once a %s delete removes them', async (_, make) => {
  const driver = await createTable({ partitioning: [] });
  await driver.append([
    { id: 1, region: 'eu' },
    { id: 2, region: null },
  ]);
  await driver.alter(([id, region]) => [id, { ...region, required: true }]);
  const table = doctorFor({ table: driver.location });
  expect(await table.damage()).toMatchObject([{ code: 'data-file-nulls' }]);
  await commitDeletes(driver, [await make(driver, (await driver.files())[0])]);
  expect(await table.damage({ deep: true })).toEqual([]);
});

test.each(['identity', 'day', 'bucket[16]', 'truncate[4]'])(
  'rows that lie in another partition by %s are damage',
  async (transform) => {
    const isTime = transform === 'day';
    const driver = await createTable({
      schema: columns({ id: 'long', key: isTime ? 'timestamptz' : 'string' }),
      partitioning: [],
    });
    const fields = [{ name: 'part', 'source-id': 2, 'field-id': 1000, transform }];
    await driver.update(
      { action: 'add-spec', spec: { 'spec-id': 1, fields } },
      { action: 'set-default-spec', 'spec-id': -1 },
    );
    const keys = isTime ? ['1969-12-30T23:59:59Z', '2024-03-01T00:00:00Z'] : ['são paulo', '𝒳yz'];
    const rows = [...keys, null].map((key, id) => ({ id, key }));
    await driver.append(rows);
    const table = doctorFor({ table: driver.location });
    expect(await table.damage({ deep: true })).toEqual([]);

    const base = await driver.snapshot();
    const [one, other] = await writeDataFiles(
      driver.context,
      base.schema,
      base.layout(),
      rows.slice(0, 2),
      task,
    );
    const add = [{ ...one, partition: other.partition }];
    await committed(driver.stage({ kind: 'write', add, remove: [] }));
    expect(await table.damage()).toMatchObject([{ code: 'data-file-partition', repairs: [] }]);
  },
);

test.each([
  ['at the start', () => [4], false],
  ['out of order', (size) => [size - 9, 4], false],
  ['past the end', (size) => [size + 9], false],
  ['negative', () => [-4], true],
  ['past the first rows', (size) => [size - 9], true],
])('split offsets that are %s count as Java takes them', async (_, offsets, isDamage) => {
  const { table, manifests } = await filled();
  await editAvro(manifests[0], ([{ data_file: file }]) => {
    file.split_offsets = offsets(file.file_size_in_bytes);
  });
  if (isDamage) await table.repairFindings(['manifest-misrecorded lossless']);
  expect([await table.damage(), await table.ids()]).toEqual([[], range(12)]);
});

test("a delete file's bound of the wrong length is dropped", async () => {
  const { driver, table, files } = await filled(addresses.hadoop());
  const deletes = await positionDeletes(driver, [[files[3], 0]]);
  const bounds = [{ key: 1, value: Buffer.from('not a long') }];
  await commitDeletes(driver, [{ ...deletes, region: 'eu', lower_bounds: bounds }]);
  await table.repairFindings(['delete-file-misrecorded lossless']);
  expect(await table.ids()).toEqual(range(12, 1));
});

describe('the metrics of equality deletes', () => {
  const bounds = (id) => {
    const pairs = [{ key: 1, value: toBytes({ kind: 'long' }, BigInt(id)) }];
    return { lower_bounds: pairs, upper_bounds: pairs, region: 'eu' };
  };
  const allNull = {
    value_counts: [{ key: 1, value: 1 }],
    null_value_counts: [{ key: 1, value: 1 }],
    region: 'eu',
  };

  test.each([
    ['bounds', bounds(500)],
    ['null counts', allNull],
  ])('are dropped where their %s leave out a key', async (_, metrics) => {
    const { driver, table } = await filled(addresses.hadoop());
    await commitDeletes(driver, [{ ...(await deleteId(driver, 0)), ...bounds(0) }]);
    expect(await table.damage()).toEqual([]);
    await commitDeletes(driver, [{ ...(await deleteId(driver, 1)), ...metrics }]);
    await table.repairFindings(['delete-file-misrecorded inferred']);
    expect(await table.ids()).toEqual(range(12, 2));
  });

  test('are not all read unasked, and the check says so', async () => {
    const { driver, table } = await filled(addresses.hadoop());
    const files = [];
    for (const id of range(66)) files.push({ ...(await deleteId(driver, id)), ...bounds(id) });
    await commitDeletes(driver, files);
    const check = async (deep) =>
      (await table.call('doctor.table', { deep })).checks.find(
        ({ id }) => id === 'manifest-entries',
      );
    expect(await check(false)).toMatchObject({
      outcome: 'skipped',
      detail: expect.stringContaining('the other 2 delete files'),
    });
    expect(await check(true)).toMatchObject({ outcome: 'passed' });
  });
});
