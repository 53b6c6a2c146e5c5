import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, site } from '../engine/import/files';
import { tableAt, tempFolder } from '../support/lake';
import { parseJsonLines, python, sorted, spark } from './harness';

const PYTHON_READERS = {
  delta: `
from deltalake import DeltaTable, QueryBuilder
import pyarrow
pyarrow.table(QueryBuilder().register('t', DeltaTable(path)).execute('select * from t').read_all())`,
  iceberg: `
from pyiceberg.table import StaticTable
hint = open(path + '/metadata/version-hint.text').read()
StaticTable.from_metadata(f'{path}/metadata/v{hint}.metadata.json').scan().to_arrow()`,
};

/** Spark and the format's Python reader give these rows, and so does Spark when it skips files. */
async function expectEverywhere(format: 'delta' | 'iceberg', path: string, expected: object[]) {
  expect(sorted(parseJsonLines(await tableAt({ table: path }).exported()))).toEqual(
    sorted(expected),
  );
  expect(sorted(await python(PYTHON_READERS[format], { path }))).toEqual(sorted(expected));
  const read = (where: string) =>
    spark.python('spark.read.format(kind).load(path).where(where)', { kind: format, path, where });
  expect(sorted(await read('true'))).toEqual(sorted(expected));
  expect(await read("id = 2 AND day = DATE '2024-01-02'")).toEqual(
    expected.filter(({ id }) => id === 2),
  );
}

test.each(['delta', 'iceberg'] as const)('others read what we import into %s', async (format) => {
  const table = site();
  const row = (id: number) => ({
    id,
    day: `2024-01-0${id}`,
    at: '2024-01-01T00:00:00.000001Z',
    price: 1.25,
    geo: { tags: ['é', null] },
  });
  const columns = [{ name: 'price', type: 'decimal(9,2)' }];
  await table.apply({
    kind: 'create',
    format,
    source: table.source('a.jsonl', jsonLines([row(1), row(2), row(3)])),
    columns,
    partitioning: ['day'],
  });
  const source = table.source('b.csv', 'ID;Day;Price;Note\r\n4;03.01.2024;1.234,50;new\r\n');
  await table.apply({
    kind: 'import',
    source,
    addColumns: true,
    replace: "day = DATE '2024-01-03'",
  });
  await expectEverywhere(format, table.path, [
    { ...row(1), Note: null },
    { ...row(2), Note: null },
    { id: 4, day: '2024-01-03', at: null, price: 1234.5, geo: null, Note: 'new' },
  ]);
});

test("others read Spark's own Parquet folder as they did before we converted it", async () => {
  const folder = tempFolder();
  const expected = await spark.python(
    `
spark.sql("""
  SELECT id, DATE '2024-01-01' + CAST(id - 1 AS INT) AS day, IF(id = 3, NULL, 'a/b c') AS shop,
    TIMESTAMP '2024-01-01 00:00:00.000001Z' AS at, CAST(id AS DECIMAL(20, 2)) AS price,
    named_struct('n', CAST(id AS SMALLINT), 'tags', array('x'), 'by', map('k', id)) AS nest
  FROM range(1, 4, 1, 1)""").write.partitionBy('day', 'shop').parquet(path)
spark.read.parquet(path)`,
    { path: join(folder, 'delta') },
  );
  expect(expected).toHaveLength(3);
  cpSync(join(folder, 'delta'), join(folder, 'iceberg'), { recursive: true });
  for (const format of ['delta', 'iceberg'] as const) {
    await tableAt({ table: join(folder, format) }).apply({ kind: 'convert', format });
    await expectEverywhere(format, join(folder, format), expected);
  }
});
