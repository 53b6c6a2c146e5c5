import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cut, doctorFor } from '../engine/iceberg/damaged-tables';
import { tempFolder } from '../support/lake';
import { python, sorted, spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('repaired');
const MERGE_ON_READ = `'write.delete.mode' = 'merge-on-read'`;

const doctorOf = (name) =>
  doctorFor({ table: `shop.${name}`, catalog: `sqlite:///${lake.warehouse}/catalog.db` });
const compact = (name) =>
  `CALL repaired.system.rewrite_data_files(table => 'shop.${name}', options => map('rewrite-all', 'true'))`;

test.each([
  ['position deletes', 2],
  ['deletion vectors', 3],
])(
  'Spark reads a table with %s after each of its files was lost, and after a move',
  async (_, version) => {
    const name = `lost_${version}`;
    const t = lake.sparkName(name);
    const insert = (from, to) =>
      `INSERT INTO ${t} SELECT id, date_from_unix_date(int(id % 2)) FROM range(${from}, ${to}, 1, 1)`;
    await spark.sql(
      `CREATE TABLE ${t} (id BIGINT, day DATE) USING iceberg PARTITIONED BY (days(day))
     TBLPROPERTIES ('format-version' = '${version}', ${MERGE_ON_READ})`,
      insert(0, 20),
      insert(20, 34),
      `DELETE FROM ${t} WHERE id % 3 = 0`,
    );
    const lineage = version === 3 ? ', _row_id' : '';
    const read = async () => sorted(await spark.sql(`SELECT *${lineage} FROM ${t}`));
    const [rows, identified] = [await lake.sparkRows(name), await read()];
    const table = doctorOf(name);
    const { metadata, list, manifests, folder } = await table.layout();

    rmSync(metadata);
    await table.repairFindings(['metadata-missing inferred']);
    cut(list, 0.7);
    await table.repairFindings(['manifest-list-torn inferred']);
    for (const manifest of manifests.slice(1)) rmSync(manifest);
    await table.repairFindings(['manifest-missing inferred', 'manifest-missing inferred']);
    await lake.expectAllToRead(name, rows);
    expect(await read()).toEqual(identified);

    const copy = join(tempFolder(), 'copy');
    cpSync(folder, copy, { recursive: true });
    renameSync(folder, `${folder}-away`);
    const moved = doctorFor({ table: copy });
    await moved.applied({ kind: 'relocate' });
    const file = (await moved.layout()).metadata;
    await spark.sql(`CALL repaired.system.register_table('shop.moved_${version}', '${file}')`);
    await lake.expectAllToRead(`moved_${version}`, rows);
    renameSync(`${folder}-away`, folder);

    const [lost] = (await table.layout()).files.filter((one) => one.records === 7);
    const gone = await python(
      'import pyarrow.parquet as pq\npq.read_table(path)["id"].to_pylist()',
      { path: lost.location },
    );
    rmSync(lost.location);
    await table.repairFindings(['data-file-missing lossy']);
    expect(await read()).toEqual(identified.filter(({ id }) => !gone.includes(id)));
    await spark.sql(insert(99, 100));
    expect(await lake.ourRows(name)).toHaveLength(
      rows.filter(({ id }) => !gone.includes(id)).length + 1,
    );
  },
);

test.each([1, 2, 3])(
  'the inputs of two lost compactions return in version %d, and outlast expiry',
  async (version) => {
    const name = `compacted_${version}`;
    const t = lake.sparkName(name);
    const table = doctorOf(name);
    const insert = (from) => `INSERT INTO ${t} SELECT id FROM range(${from}, ${from + 5}, 1, 1)`;
    await spark.sql(
      `CREATE TABLE ${t} (id BIGINT) USING iceberg TBLPROPERTIES ('format-version' = '${version}'${version > 1 ? `, ${MERGE_ON_READ}` : ''})`,
      insert(0),
      insert(5),
      `DELETE FROM ${t} WHERE id = 7`,
      compact(name),
    );
    const first = (await table.layout()).files;
    await spark.sql(insert(10), compact(name));
    const rows = await lake.sparkRows(name);
    for (const { location } of [...first, ...(await table.layout()).files]) rmSync(location);
    await table.repairFindings(['data-file-missing lossless']);
    await spark.python(
      `table = spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
table.expireSnapshots().expireOlderThan(2**62).commit()`,
      { name: t },
    );
    await lake.expectAllToRead(name, rows);
  },
);

test("PyIceberg's overwrite, with a new column, is rebuilt from its manifest lists", async () => {
  const name = 'overwritten';
  await spark.sql(
    `CREATE TABLE ${lake.sparkName(name)} (id BIGINT) USING iceberg TBLPROPERTIES ('commit.manifest-merge.enabled' = 'true', 'commit.manifest.min-count-to-merge' = '2')`,
  );
  await lake.pyiceberg(
    name,
    `import pyarrow as pa
from pyiceberg.types import StringType
for start in (0, 3, 6): table.append(pa.table({"id": range(start, start + 3)}))
with table.transaction() as change:
    change.update_schema().add_column("note", StringType()).commit()
    change.overwrite(pa.table({"id": [4], "note": ["new"]}), "id = 4")`,
  );
  const rows = await lake.sparkRows(name);
  const table = doctorOf(name);
  const { metadata, list, manifests } = await table.layout();
  rmSync(metadata);
  await table.repairFindings(['metadata-missing inferred']);
  rmSync(list);
  await table.repairFindings(['manifest-list-missing inferred']);
  rmSync(manifests[0]);
  await table.repairFindings(['manifest-missing inferred']);
  await lake.expectAllToRead(name, rows);
});
