import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { python, spark } from './harness';

test('rows come back exactly', async () => {
  const rows = await spark.sql(`SELECT 9007199254740993 AS long, 1.50 AS price,
    0.12345678901234567890 AS fine, 0.1F AS float, double('NaN') AS nan, X'00ff' AS bytes,
    DATE '+12345-01-02' AS day, TIMESTAMP '1969-12-31 23:59:59.000001' AS time,
    map(1, array(struct('a' AS b))) AS nested, parse_json('{"a":[1,null]}') AS variant`);
  expect(rows).toEqual([
    {
      long: 9007199254740993n,
      price: 1.5,
      fine: '0.1234567890123456789',
      float: 0.1,
      nan: 'NaN',
      bytes: 'AP8=',
      day: '+012345-01-02',
      time: '1969-12-31T23:59:59.000001Z',
      nested: [{ key: 1, value: [{ b: 'a' }] }],
      variant: { a: [1, null] },
    },
  ]);
});

test('a failure in another engine fails the caller', async () => {
  await expect(spark.sql('SELECT 1 / 0')).rejects.toThrow('DIVIDE_BY_ZERO');
  await expect(python('int(text)', { text: 'x' })).rejects.toThrow('ValueError');
});

test('PyIceberg reads what Spark writes through a SQLite catalog', async () => {
  const warehouse = await mkdtemp(join(tmpdir(), 'lakewright-'));
  onTestFinished(() => rm(warehouse, { recursive: true }));
  const uri = `jdbc:sqlite:${warehouse}/catalog.db`;
  await spark.addIcebergCatalog('lake', {
    type: 'jdbc',
    uri,
    warehouse,
    'jdbc.schema-version': 'V1',
  });
  await spark.sql('CREATE TABLE lake.shop.orders USING iceberg AS SELECT 7 AS id');
  const rows = await python(
    `from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("lake", uri=f"sqlite:///{warehouse}/catalog.db")
catalog.load_table("shop.orders").scan().to_arrow()`,
    { warehouse },
  );
  expect(rows).toEqual([{ id: 7 }]);
});
