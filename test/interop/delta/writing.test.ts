import { join } from 'node:path';
import { expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { DELTA_SCHEMA, randomBatches } from '../../engine/expression/random-rows';
import { deltaTable, idRows, tempFolder, testService } from '../../support/lake';
import { idsOf, SharedTable } from './tables';

const TEXT = { kind: 'string' } as const;
const COLLECTIONS = [
  namedField('list', { kind: 'list', element: namedField('element', TEXT) }),
  namedField('map', {
    kind: 'map',
    key: namedField('key', TEXT),
    value: namedField('value', TEXT),
  }),
];

test.each([
  ['unpartitioned', 11, [], {}],
  ['partitioned', 12, ['s', 'flag', 'day', 'at', 'local', 'price', 'big', 'd'], {}],
  ['column-mapped', 13, ['s'], { 'delta.columnMapping.mode': 'name' }],
])('others read every type in our %s table', async (_, seed, partitioning, properties) => {
  const ours = await deltaTable({
    schema: [...DELTA_SCHEMA, ...COLLECTIONS],
    partitioning,
    properties,
  });
  const batches = randomBatches(DELTA_SCHEMA, seed, partitioning);
  for (const rows of batches) await ours.append(rows);
  await ours.append([{ id: -1, s: 'a/b=%20 +', list: ['a', null], map: { a: 'b', c: null } }]);
  const table = new SharedTable(ours.path);
  const rows = await table.expectSameEverywhere();
  expect(rows).toHaveLength(batches.flat().length + 1);

  // They skip files by our statistics.
  for (const where of [
    'd > 2',
    "s > 'é'",
    'fine > 0',
    "at > TIMESTAMP '1970-01-01 00:00:00.000001Z'",
  ]) {
    const expected = await table.ours.ids({ where });
    expect(idsOf(await table.sparkRows(undefined, where)), where).toEqual(expected);
  }
});

test.each([
  ['a plain table', {}],
  [
    'a table with modern features',
    {
      'delta.enableDeletionVectors': 'true',
      'delta.enableRowTracking': 'true',
      'delta.enableInCommitTimestamps': 'true',
      'delta.enableChangeDataFeed': 'true',
      'delta.columnMapping.mode': 'id',
    },
  ],
])('we and Spark take turns on %s that we made', async (_, properties) => {
  const ours = await deltaTable({ properties });
  const table = new SharedTable(ours.path);
  await ours.append([...idRows([1, 2], 'eu'), ...idRows([3, 4], 'a/b'), ...idRows([5], null)]);
  await table.sql('DELETE FROM $t WHERE id = 3', "INSERT INTO $t VALUES (6, 'eu')");
  await ours.write({ deleteWhere: "region = 'a/b' OR region IS NULL" });
  expect(idsOf(await table.expectSameAsSpark())).toEqual([1, 2, 6]);
  await ours.write({ deleteWhere: "region = 'eu'", rows: idRows([7, 8]) });
  await table.sql('UPDATE $t SET id = 9 WHERE id = 8');
  expect(idsOf(await table.expectSameAsSpark())).toEqual([7, 9]);
  const history = await table.sql('DESCRIBE HISTORY $t');
  expect(
    history
      .toReversed()
      .map(({ operation }) => operation)
      .join(),
  ).toBe('CREATE TABLE,WRITE,DELETE,WRITE,DELETE,WRITE,UPDATE');
});

test("others read the demo lake's sound Delta tables", async () => {
  const { tables } = await testService().call('demo.create', { path: join(tempFolder(), 'demo') });
  const table = (wanted) =>
    new SharedTable(tables.find(({ name }) => name === wanted).address.table);
  for (const name of ['orders', 'customers', 'shipments'])
    expect(await table(name).expectSameEverywhere()).not.toEqual([]);
  // delta-rs cannot read widened types.
  expect(await table('parcels').expectSameAsSpark()).not.toEqual([]);
});
