import { describe, expect, test } from 'vitest';
import { namedField } from '../../src-main/engine/model/schema';
import { columns, orders } from '../engine/iceberg/tables';
import { tableAt } from '../support/lake';
import { sharedLake } from './iceberg-lake';
import { parseJsonLines, sorted, spark } from './harness';

const lake = sharedLake('written');

const TYPED = columns({
  id: 'long',
  flag: 'boolean',
  n: 'int',
  ratio: 'double',
  share: 'float',
  price: 'decimal(9,2)',
  total: 'decimal(30,4)',
  day: 'date',
  seen: 'timestamptz',
  wall: 'timestamp',
  name: 'string',
  code: 'binary',
  key: 'uuid',
  tags: { kind: 'list', element: namedField('element', { kind: 'string' }) },
  place: { kind: 'struct', fields: columns({ city: 'string', floor: 'int' }) },
  counts: {
    kind: 'map',
    key: namedField('key', { kind: 'string' }, false),
    value: namedField('value', { kind: 'long' }),
  },
});

const TYPED_ROWS = [
  {
    id: 1,
    flag: true,
    n: -11,
    ratio: 'NaN',
    share: 0.1,
    price: -0.51,
    total: '-12345678901234567890.1234',
    day: '1969-12-31',
    seen: '1969-12-31T23:59:59.999999Z',
    wall: '1900-01-01T00:00:00.000001',
    name: '😀 a/b=c%20, and more than sixteen letters',
    code: '/wD/',
    key: 'f79c3e09-677c-4bbd-a479-3f349cb785e7',
    tags: ['a', null],
    place: { city: 'São Paulo', floor: null },
    counts: { a: 9007199254740993n },
  },
  {
    id: 9007199254740993n,
    flag: false,
    n: 34,
    ratio: 2.5,
    share: -1.5,
    price: 14.2,
    total: 1,
    day: '2024-02-29',
    seen: '2024-12-31T23:59:59.999999Z',
    wall: '2024-03-01T09:30:00',
    name: 'iceberg',
    code: 'AAECAw==',
    key: '079c3e09-677c-4bbd-a479-3f349cb785e7',
    tags: [],
    place: { city: 'Oslo', floor: 3 },
    counts: {},
  },
  { ...Object.fromEntries(TYPED.map(({ name }) => [name, null])), id: 3 },
];

/** Each as Spark and as PyIceberg spell it. Both engines skip by our partition values and bounds. */
const FILTERS = [
  ['id = 9007199254740993'],
  ['n = -11'],
  ['n > 30'],
  ['price = -0.51'],
  ['total < 0.0000'],
  [`name = 'iceberg'`],
  [`name > '😀 a/b=c%20, and more'`],
  ['name IS NULL'],
  ['flag = true'],
  ['share < 0.0'],
  [`place.city = 'Oslo'`],
  ['isnan(ratio)', 'ratio IS NAN'],
  [`code = X'ff00ff'`, null],
  // PyIceberg finds nothing in a UUID partition, whoever wrote it.
  [`key = 'f79c3e09-677c-4bbd-a479-3f349cb785e7'`, null],
  [`day = DATE '1969-12-31'`, `day = '1969-12-31'`],
  [`seen < TIMESTAMP '1970-01-01 00:00:00Z'`, `seen < '1970-01-01T00:00:00+00:00'`],
  [`wall = TIMESTAMP_NTZ '2024-03-01 09:30:00'`, `wall = '2024-03-01T09:30:00'`],
];

test.each([
  ['plain', []],
  [
    'identities',
    ['flag', 'n', 'ratio', 'price', 'day', 'seen', 'wall', 'name', 'code', 'key', 'place.city'],
  ],
  [
    'buckets',
    ['id', 'n', 'price', 'total', 'day', 'seen', 'name', 'code', 'key'].map(
      (name) => `bucket(97, ${name})`,
    ),
  ],
  [
    'truncated',
    [
      'truncate(10, n)',
      'truncate(1000, id)',
      'truncate(50, price)',
      'truncate(3, name)',
      'truncate(1, code)',
    ],
  ],
  ['coarse', ['year(day)', 'month(seen)', 'year(wall)']],
  ['fine', ['day(day)', 'hour(seen)', 'day(wall)']],
])('Spark and PyIceberg read and filter every type in the table %s', async (name, partitioning) => {
  const table = await lake.create(name, { schema: TYPED, partitioning });
  await table.append(TYPED_ROWS.slice(0, 1));
  await table.append(TYPED_ROWS.slice(1));
  await lake.expectAllToRead(name, TYPED_ROWS);

  const ids = async (where) => parseJsonLines(await table.export({ where })).map((row) => row.id);
  const expected = [];
  for (const [where] of FILTERS) expected.push(await ids(where));
  expect(expected.every((matches) => matches.length === 1)).toBe(true);
  const selects = FILTERS.map(
    ([where], index) => `SELECT ${index} AS filter, id FROM ${lake.sparkName(name)} WHERE ${where}`,
  );
  const fromSpark = await spark.sql(`${selects.join(' UNION ALL ')} ORDER BY filter`);
  expect(fromSpark.map((row) => [row.id])).toEqual(expected);

  const filters = FILTERS.map(([where, spelt = where]) => spelt);
  const fromPython = await lake.pyiceberg(
    name,
    `[table.scan(row_filter=where, selected_fields=("id",)).to_arrow()["id"].to_pylist() for where in filters]`,
    { filters: filters.filter(Boolean) },
  );
  expect(fromPython).toEqual(expected.filter((_, index) => filters[index]));
});

describe('Spark and PyIceberg read, and commit after,', () => {
  async function expectAllToCarryOn(name, rows) {
    await lake.expectAllToRead(name, rows);
    await spark.sql(`INSERT INTO ${lake.sparkName(name)} (id, region) VALUES (100, 'spark')`);
    await lake.pyiceberg(
      name,
      `import pyarrow as pa\ntable.append(pa.Table.from_pylist(rows, table.schema().as_arrow()))`,
      {
        rows: orders('python', 101),
      },
    );
    await (await lake.open(name)).append(orders('ours', 102));
    await lake.expectAllToRead(name, [
      ...rows,
      ...orders('spark', 100),
      ...orders('python', 101),
      ...orders('ours', 102),
    ]);
  }

  /** Spark's manifests, with merge-on-read deletes in them. */
  async function writtenBySpark(name) {
    const table = lake.sparkName(name);
    await spark.sql(
      `CREATE TABLE ${table} (id BIGINT, region STRING) USING iceberg PARTITIONED BY (region)
       TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')`,
      `INSERT INTO ${table} SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'eu'), (2, 'eu'), (3, 'us'), (4, 'us')`,
      `DELETE FROM ${table} WHERE id IN (1, 3)`,
    );
    return lake.open(name);
  }

  test('a new, empty table', async () => {
    await lake.create('empty', { partitioning: ['bucket(4, id)'] });
    await expectAllToCarryOn('empty', []);
  });

  test('a whole-file delete', async () => {
    await (await writtenBySpark('deleted')).replace('eu');
    await expectAllToCarryOn('deleted', orders('us', 4));
  });

  test('a restore with the schema', async () => {
    const table = await writtenBySpark('restored');
    await spark.sql(
      `ALTER TABLE ${lake.sparkName('restored')} ADD COLUMN note STRING`,
      `INSERT INTO ${lake.sparkName('restored')} VALUES (5, 'uk', 'kept')`,
    );
    const { version } = await table.snapshot();
    await spark.sql(
      `ALTER TABLE ${lake.sparkName('restored')} DROP COLUMN note`,
      `DELETE FROM ${lake.sparkName('restored')}`,
    );
    await table.restore(version, true);
    await lake.expectAllToRead('restored', [
      { id: 2, region: 'eu', note: null },
      { id: 4, region: 'us', note: null },
      { id: 5, region: 'uk', note: 'kept' },
    ]);
    await table.restore((await table.snapshot(version)).parent, true);
    await expectAllToCarryOn('restored', [...orders('eu', 2), ...orders('us', 4)]);
  });

  test("a revert, whose files outlive Java's snapshot expiry", async () => {
    const table = await writtenBySpark('reverted');
    const name = lake.sparkName('reverted');
    await spark.sql(`INSERT OVERWRITE ${name} PARTITION (region = 'eu') VALUES (66)`);
    const bad = (await table.snapshot()).version;
    await spark.sql(`INSERT INTO ${name} VALUES (5, 'us')`);
    await table.revert(bad);
    await table.append(orders('uk', 6));
    await spark.python(
      `table = spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
table.expireSnapshots().expireOlderThan(2**62).commit()`,
      { name },
    );
    await expectAllToCarryOn('reverted', [
      ...orders('eu', 2),
      ...orders('us', 4, 5),
      ...orders('uk', 6),
    ]);
  });

  test('the undo of a rollback, under a later commit and through an expiry', async () => {
    const table = await writtenBySpark('returned');
    const name = lake.sparkName('returned');
    const { version, parent } = await table.snapshot();
    await table.restore(parent);
    await spark.sql(`INSERT INTO ${name} VALUES (5, 'us')`);
    await tableAt(table.table.address).apply({ kind: 'restore', to: version, keepAfter: parent });
    await spark.python(
      `table = spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
table.expireSnapshots().expireOlderThan(2**62).commit()`,
      { name },
    );
    await expectAllToCarryOn('returned', [...orders('eu', 2), ...orders('us', 4, 5)]);
  });

  test('a revert of row deletes', async () => {
    const table = await writtenBySpark('undeleted');
    const bad = (await table.snapshot()).version;
    await table.append(orders('eu', 5));
    await table.revert(bad);
    await expectAllToCarryOn('undeleted', [...orders('eu', 1, 2, 5), ...orders('us', 3, 4)]);
  });

  test('a delete in a table that was upgraded from version 1', async () => {
    const name = lake.sparkName('upgraded');
    await spark.sql(
      `CREATE TABLE ${name} USING iceberg PARTITIONED BY (region) TBLPROPERTIES ('format-version' = '1')
       AS SELECT * FROM VALUES (1L, 'eu'), (2L, 'us') AS orders(id, region)`,
      `INSERT INTO ${name} VALUES (3, 'uk')`,
      `INSERT INTO ${name} VALUES (66, 'uk')`,
    );
    const table = await lake.open('upgraded');
    await table.revert((await table.snapshot()).version);
    await spark.sql(`ALTER TABLE ${name} SET TBLPROPERTIES ('format-version' = '2')`);
    await table.replace('eu');
    await expectAllToCarryOn('upgraded', [...orders('us', 2), ...orders('uk', 3)]);
  });

  test('tags and branches', async () => {
    const table = await lake.create('refs');
    await table.append(orders('eu', 1));
    await table.createRef('tag', 'audited');
    await table.createRef('tag', 'gone');
    await table.createRef('branch', 'trial');
    await table.removeRef('tag', 'gone');
    await table.append(orders('eu', 2), 'trial');
    const name = lake.sparkName('refs');
    await spark.sql(`INSERT INTO ${name}.branch_trial VALUES (3, 'eu')`);
    await expectAllToCarryOn('refs', orders('eu', 1));
    expect(await table.ids('trial')).toEqual([1, 2, 3]);
    expect(await spark.sql(`SELECT * FROM ${name} VERSION AS OF 'audited'`)).toEqual(
      orders('eu', 1),
    );
    const refs = await lake.pyiceberg('refs', 'sorted(table.refs())');
    expect(refs).toEqual(['audited', 'main', 'trial']);
    const onBranch = await lake.pyiceberg('refs', 'table.scan().use_ref("trial").to_arrow()');
    expect(sorted(onBranch)).toEqual(orders('eu', 1, 2, 3));
  });
});
