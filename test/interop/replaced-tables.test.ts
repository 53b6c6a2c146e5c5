import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { doctorFor } from '../engine/iceberg/damaged-tables';
import { spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('replaced');

test("Spark's CREATE OR REPLACE is no damage, and is rebuilt when its metadata is lost", async () => {
  const name = lake.sparkName('towns');
  const doctor = doctorFor({
    table: 'shop.towns',
    catalog: `sqlite:///${lake.warehouse}/catalog.db`,
  });
  await spark.sql(
    `CREATE TABLE ${name} (id BIGINT, region STRING) USING iceberg PARTITIONED BY (region)`,
    `INSERT INTO ${name} VALUES (1, 'eu'), (2, 'us')`,
    `CREATE OR REPLACE TABLE ${name} USING iceberg
      PARTITIONED BY (bucket(4, price), truncate(2, town), hours(seen), truncate(10, id))
      AS FROM VALUES
        (-7L, '𝒳são', -1.25, TIMESTAMP '1969-12-31 23:59:59.999999'),
        (8L, 'Oslo', 3.50, TIMESTAMP '2024-03-01 00:00:00'),
        (9L, NULL, NULL, NULL) AS rows(id, town, price, seen) SELECT *`,
  );
  const read = () => spark.sql(`SELECT id, town FROM ${name} ORDER BY id`);
  const before = await read();
  expect(await doctor.damage({ deep: true })).toEqual([]);

  rmSync((await doctor.layout()).metadata);
  await doctor.repairFindings(['metadata-missing inferred'], { choose: ['replace'] });
  await spark.sql(`REFRESH TABLE ${name}`, `INSERT INTO ${name} VALUES (10, 'Bern', 1, NULL)`);
  expect((await read()).slice(0, -1)).toEqual(before);
  const { files } = await doctor.layout();
  expect(files.map((file) => file.partition().length)).toEqual([4, 4, 4, 4]);
}, 240_000);
