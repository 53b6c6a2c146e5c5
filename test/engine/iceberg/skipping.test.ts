import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FILE_COLUMN } from '../../../src-main/engine/duckdb/sql';
import { mustMatch, parsePredicate, toDuckDb } from '../../../src-main/engine/expression';
import { collectFiles } from '../../../src-main/engine/model/file-sets';
import { Selection } from '../../../src-main/engine/operations/selection';
import { scan } from '../../../src-main/engine/scan/scan';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { columns, createTable, engine, orders, task } from './tables';

const LONG_TEXT = 'sixteen letters!';
/** Each column's type, its values, and how SQL writes one. */
const DOMAINS = {
  n: ['int', [-11, -10, -1, 0, 9, 10, 34], String],
  price: ['decimal(9,2)', ['-0.51', '0.00', '0.49', '0.50'], String],
  ratio: [
    'double',
    ['NaN', '-Infinity', '-0.0', '0', '2.5'],
    (text) => `CAST('${text}' AS DOUBLE)`,
  ],
  name: [
    'string',
    ['', 'a', 'ab', 'abc', '😀b', '\uffff', `${LONG_TEXT}a`, `${LONG_TEXT}z`],
    (text) => `'${text}'`,
  ],
  day: [
    'date',
    ['1969-12-31', '1970-01-01', '2024-02-29', '2024-03-01'],
    (text) => `DATE '${text}'`,
  ],
  seen: [
    'timestamptz',
    [
      '1969-12-31T23:59:59.999999Z',
      '1970-01-01T00:00:00Z',
      '2024-12-31T23:59:59.999999Z',
      '2025-01-01T00:00:00Z',
    ],
    (text) => `TIMESTAMP '${text}'`,
  ],
};
const domains = Object.entries(DOMAINS);
const SCHEMA = columns({
  id: 'long',
  ...Object.fromEntries(domains.map(([name, [type]]) => [name, type])),
});

const row = fc.record(
  Object.fromEntries(domains.map(([name, [, values]]) => [name, fc.constantFrom(null, ...values)])),
);
const comparison = fc.oneof(
  ...domains.map(([name, [, values, sql]]) =>
    fc.oneof(
      fc.constantFrom(`${name} IS NULL`, `${name} IS NOT NULL`),
      fc
        .tuple(fc.constantFrom('=', '<', '<=', '>', '>=', '!='), fc.constantFrom(...values))
        .map(([operator, value]) => `${name} ${operator} ${sql(value)}`),
    ),
  ),
);
const predicate = fc.oneof(
  comparison,
  comparison.map((one) => `NOT (${one})`),
  fc.tuple(comparison, fc.constantFrom('AND', 'OR'), comparison).map((parts) => parts.join(' ')),
);

test.each([
  [[]],
  [['n', 'ratio']],
  [['bucket(3, name)', 'truncate(10, n)', 'year(seen)']],
  [['truncate(1, name)', 'truncate(50, price)', 'month(day)']],
  [['hour(seen)', 'day(day)', 'bucket(2, price)']],
])(
  'skipping keeps every file in which a full scan finds a match, partitioned by %j',
  async (partitioning) => {
    const table = await createTable({ schema: SCHEMA, partitioning });
    const rows = fc.sample(row, { seed: 11, numRuns: 12 }).map((values, id) => ({ id, ...values }));
    while (rows.length > 0) await table.append(rows.splice(0, 3));
    const snapshot = await table.snapshot();
    const files = await table.files();
    const texts = fc.sample(predicate, { seed: 12, numRuns: 200 });
    const predicates = texts.map((text) => parsePredicate(text, snapshot.schema));
    const [matching] = await table.context.database.withSession(task, async (session) => {
      const { sql } = await scan(session, table.context.storage, files, snapshot.schema);
      const lists = predicates.map(
        (one) => `list(${FILE_COLUMN}) FILTER (${toDuckDb(one, snapshot.schema)})`,
      );
      return session.rows(`SELECT ${lists.join()} FROM (${sql})`);
    });

    let skipped = 0;
    for (const [index, where] of texts.entries()) {
      const kept = await collectFiles(new Selection(snapshot, where).files(task));
      const needed = (matching[index]?.items ?? []).map((file) => files[file].location);
      expect(
        kept.map((file) => file.location),
        texts[index],
      ).toEqual(expect.arrayContaining(needed));
      skipped += files.length - kept.length;
    }
    expect(skipped).toBeGreaterThan(predicates.length);
  },
);

test('summaries pass over manifests, and bounds over files', async () => {
  const written = await createTable({ partitioning: ['region'] });
  await written.append(orders('eu', 1, 2));
  await written.append(orders('us', 3, 4));
  await written.append(orders('us', 5, 6));
  const manifestsRead = [];
  class Watched extends LocalStorage {
    read(location, range) {
      if (/-m\d+\.avro$/.test(location)) manifestsRead.push(location);
      return super.read(location, range);
    }
  }
  const snapshot = await (
    await engine({ storage: new Watched() }).open(written.location)
  ).snapshot();
  const selection = new Selection(snapshot, `region = 'us' AND id > 4`);
  expect(await collectFiles(selection.files(task))).toHaveLength(1);
  expect(manifestsRead).toHaveLength(2);
});

test('a time partition alone proves that all its rows match', async () => {
  const table = await createTable({ schema: SCHEMA, partitioning: ['month(day)'] });
  await table.append([{ id: 1, day: '2024-02-10' }]);
  const [file] = await table.files();
  const { schema } = await table.snapshot();
  const proves = (where) => mustMatch(parsePredicate(where, schema), file.partitionRange);
  expect(proves(`day < DATE '2024-03-01'`)).toBe(true);
  expect(proves(`day < DATE '2024-02-29'`)).toBe(false);
  expect(file.partition()).toEqual([{ name: 'day_month', value: '2024-02' }]);
});

test('metrics modes decide which values reach the metadata', async () => {
  const properties = { 'write.metadata.metrics.column.id': 'none' };
  const table = await createTable({ properties });
  await table.append(orders(`${LONG_TEXT} and more`, 1));
  const [file] = await table.files();
  const statistics = (await table.snapshot()).schema.map((field) => file.statistics([field]));
  expect(statistics).toEqual([
    { hasMalformedBound: false },
    { min: LONG_TEXT, max: 'sixteen letters"', nulls: 0, values: 1, hasMalformedBound: false },
  ]);
});
