import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cut, doctorFor, editAvro, editMetadata } from '../engine/iceberg/damaged-tables';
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
  // Its second snapshot, or both, could be of a job that crashed.
  const [{ choice }] = await table.damage();
  expect(choice.histories.map((history) => history.rows)).toEqual([9, 8, 9]);
  await table.repairFindings(['metadata-missing inferred'], { choose: [choice.histories[0].name] });
  rmSync(list);
  await table.repairFindings(['manifest-list-missing inferred']);
  rmSync(manifests[0]);
  await table.repairFindings(['manifest-missing inferred']);
  await lake.expectAllToRead(name, rows);
});

test("PyIceberg's overwrite is not cut in half by the loss of its file and last list", async () => {
  const name = 'halved';
  await spark.sql(`CREATE TABLE ${lake.sparkName(name)} (id BIGINT) USING iceberg`);
  await lake.pyiceberg(
    name,
    `import pyarrow as pa
table.append(pa.table({"id": [1, 2, 3]}))
table.overwrite(pa.table({"id": [7, 8]}))`,
  );
  const table = doctorOf(name);
  const { metadata, list } = await table.layout();
  for (const path of [metadata, list]) rmSync(path);
  await table.repairFindings(['metadata-missing inferred']);
  await lake.expectAllToRead(name, [{ id: 7 }, { id: 8 }]);
});

test('Spark fails on a delete file of another size than recorded, until the repair', async () => {
  const name = 'resized_deletes';
  const t = lake.sparkName(name);
  await spark.sql(
    `CREATE TABLE ${t} (id BIGINT) USING iceberg TBLPROPERTIES (${MERGE_ON_READ})`,
    `INSERT INTO ${t} SELECT id FROM range(0, 3, 1, 1)`,
    `DELETE FROM ${t} WHERE id = 1`,
  );
  const table = doctorOf(name);
  const { manifests } = await table.layout();
  await editAvro(manifests.at(-1), ([entry]) => (entry.data_file.file_size_in_bytes += 1));
  await expect(lake.sparkRows(name)).rejects.toThrow();
  await table.repairFindings(['delete-file-misrecorded lossless']);
  await lake.expectAllToRead(name, [{ id: 0 }, { id: 2 }]);
});

const inJson = (change) => (layout) => editMetadata(layout.metadata, change);
const inList = (change) => (layout) => editAvro(layout.list, ([row]) => change(row));

test.each([
  ['counter-low lossless', inJson((json) => (json['last-sequence-number'] = 1))],
  ['times-out-of-order inferred', inJson((json) => (json['snapshot-log'][1]['timestamp-ms'] = 9))],
  ['ref-invalid inferred', inJson((json) => (json.refs.old = { type: 'tag', 'snapshot-id': 1 }))],
  ['schema-invalid inferred', inJson((json) => (json.schemas[0].fields[0].id = 2))],
  ['spec-invalid inferred', inJson((json) => (json['partition-specs'][0].fields[0].name = 'id'))],
  [
    'name-mapping-invalid inferred',
    inJson(
      (json) =>
        (json.properties['schema.name-mapping.default'] =
          '[{"field-id":1,"names":["a"]},{"field-id":2,"names":["a"]}]'),
    ),
  ],
  ['manifest-misrecorded lossless', inList((row) => (row.added_files_count = 0))],
  [
    'partition-summary-wrong lossless',
    inList((row) => (row.partitions[0].upper_bound = Buffer.from('a'))),
  ],
])('Spark fails or misses rows until the repair: %s', async (finding, harm) => {
  const name = finding.split(' ')[0].replaceAll('-', '_');
  const t = lake.sparkName(name);
  await spark.sql(
    `CREATE TABLE ${t} (id BIGINT, region STRING) USING iceberg PARTITIONED BY (region)`,
  );
  // Spark keeps what it has read of a table, so another engine writes this one.
  await lake.pyiceberg(
    name,
    `import pyarrow as pa
for id in (1, 2): table.append(pa.table({"id": [id], "region": ["eu"]}))`,
  );
  const table = doctorOf(name);
  const layout = await table.layout();
  await harm(layout);
  const rows = [1, 2].map((id) => ({ id, region: 'eu' }));
  const read = (clause) => lake.sparkRows(name, clause).catch(() => 'failed');
  // A catalog tries for minutes to load bad metadata, so Java's parser is asked first.
  const loads = await spark
    .python('spark._jvm.org.apache.iceberg.hadoop.HadoopTables().load(file).name()', {
      file: layout.metadata,
    })
    .then(
      () => true,
      (error) => {
        expect(String(error)).toMatch(
          /Invalid|Expected sorted|does not exist|Cannot create|Multiple entries/,
        );
        return false;
      },
    );
  if (loads) expect([await read(''), await read("WHERE region = 'eu'")]).not.toEqual([rows, rows]);
  await table.repairFindings([finding]);
  await lake.expectAllToRead(name, rows);
  expect(await read("WHERE region = 'eu'")).toEqual(rows);
});
