import { randomUUID } from 'node:crypto';
import { copyFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitDeletes, equalityDeletes } from '../../engine/iceberg/delete-files';
import { createTable, orders } from '../../engine/iceberg/tables';
import { tableAt, tempFolder } from '../../support/lake';
import { spark } from '../harness';
import { sharedLake } from '../iceberg-lake';
import { differences, everyPair, FILES, OPERATIONS, ourVerdicts } from './pairs';

/**
 * A caching catalog keeps Spark on the base while the winner's metadata file is put in place, so
 * Spark's real statement meets Java's real validation. Each winner is made once.
 */
const RACE_IN_SPARK = `
import glob, os, re, shutil
from pyspark.sql.functions import expr
name, folder = f"{catalog}.shop.orders", f"{path}/metadata"
number = lambda file: int(re.search(r"v(\\d+)\\.metadata", file)[1])
base = max(map(number, glob.glob(f"{folder}/v*.metadata.json")))
following = f"{folder}/v{base + 1}.metadata.json"

def run(kind, where=None):
    if kind == "append": spark.sql(f"INSERT INTO {name} VALUES " + ("(20, 'eu')" if "eu" in where else "(21, 'us')"))
    if kind == "overwrite":
        options = {"isolation-level": "serializable", "validate-from-snapshot-id": snapshot}
        spark.sql("SELECT 30L id, 'eu' region").writeTo(name).options(**options).overwrite(expr(where))
    if kind == "insert overwrite": spark.sql(f"INSERT OVERWRITE {name} PARTITION (region = 'eu') VALUES (30)")
    if kind == "delete": spark.sql(f"DELETE FROM {name} WHERE {where}")
    if kind == "update": spark.sql(f"UPDATE {name} SET id = id + 100 WHERE {where}")
    if kind == "merge": spark.sql(f"MERGE INTO {name} t USING (SELECT explode(array(1L, 3L, 40L)) id, 'eu' region) s ON t.region = 'eu' AND t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")
    if kind == "compaction": spark.sql(f"""CALL {catalog}.system.rewrite_data_files(table => 'shop.orders', where => "{where}", options => map('rewrite-all', 'true'))""")
    if kind == "schema": 
        # ALTER TABLE would load the table again, and so never be behind.
        iceberg = spark._jvm.org.apache.iceberg
        table = iceberg.spark.Spark3Util.loadIcebergTable(spark._jsparkSession, name)
        table.updateSchema().addColumn("note", iceberg.types.Types.StringType.get()).commit()

def reset():
    for file in glob.glob(f"{folder}/v*.metadata.json"):
        if number(file) > base: os.remove(file)
    for file in glob.glob(f"{folder}/.*.crc"): os.remove(file)
    with open(f"{folder}/version-hint.text", "w") as hint: hint.write(str(base))
    spark._jsparkSession.sessionState().catalogManager().catalog(catalog).invalidateTable(
        spark._jvm.org.apache.spark.sql.connector.catalog.Identifier.of(namespace, "orders"))
    spark.table(name).schema

namespace = spark.sparkContext._gateway.new_array(spark._jvm.java.lang.String, 1)
namespace[0] = "shop"
for winner in dict(pairs):
    if os.path.exists(f"{scratch}/{winner}"): continue
    reset()
    run(**operations[winner])
    shutil.copy(following, f"{scratch}/{winner}")

def race(winner, loser):
    reset()
    shutil.copy(f"{scratch}/{winner}", following)
    try: run(**operations[loser])
    except Exception as error: return re.sub(r"\\n\\tat .*", "", str(error))[:3000]

errors = [race(*pair) for pair in pairs]
reset()
[errors, following]`;

const everywhere = (setting, value) =>
  Object.fromEntries(
    ['delete', 'update', 'merge'].map((kind) => [`write.${kind}.${setting}`, value]),
  );

async function sparkTable(properties = {}) {
  const [warehouse, scratch, catalog] = [
    tempFolder(),
    tempFolder(),
    `c${randomUUID().slice(0, 8)}`,
  ];
  const path = join(warehouse, 'shop', 'orders');
  const driver = await createTable({ partitioning: ['region'], properties }, path);
  let snapshot;
  for (const [region, ...ids] of FILES) snapshot = await driver.append(orders(region, ...ids));
  await spark.addIcebergCatalog(catalog, {
    type: 'hadoop',
    warehouse,
    'cache-enabled': 'true',
    'cache.expiration-interval-ms': '-1',
  });
  const race = (pairs, operations = OPERATIONS) =>
    spark.python(RACE_IN_SPARK, { catalog, path, scratch, snapshot, pairs, operations });
  return { path, scratch, driver, race };
}

test.each([
  {
    name: 'copy-on-write',
    properties: {},
    pairs: [
      ...everyPair(
        ['append eu', 'delete 1', 'compact eu'],
        ['append eu', 'overwrite eu', 'delete 2', 'delete 5', 'merge eu', 'compact eu'],
      ),
      ...everyPair(['schema', 'append us'], ['update eu', 'schema']),
    ],
    known: ['append us, then schema: the engine fails'],
  },
  {
    name: 'merge-on-read at snapshot isolation',
    properties: {
      ...everywhere('mode', 'merge-on-read'),
      ...everywhere('isolation-level', 'snapshot'),
    },
    pairs: everyPair(
      ['append eu', 'delete 1', 'compact eu'],
      ['delete 2', 'update eu', 'compact eu'],
    ),
    known: [],
  },
])('Spark does what we say: $name', async ({ properties, pairs, known }) => {
  const { path, scratch, race } = await sparkTable(properties);
  const verdicts = await ourVerdicts(tableAt({ table: path }), pairs);
  const [errors, following] = await race(pairs);
  // Each of these is in docs/conflicts.md, with its reason.
  expect(differences(pairs, verdicts, errors)).toEqual(known);

  for (const [index, text] of errors.entries()) {
    if (!text?.includes('.parquet')) continue;
    copyFileSync(join(scratch, pairs[index][0]), following);
    const raced = tableAt({ table: path });
    expect(await raced.call('conflicts.explain', { text }), text).toMatchObject({
      evidence: 'recorded',
      winner: { version: (await raced.call('table.info')).version },
    });
  }
});

test('Spark commits in the three cases where the docs say that we are stricter', async () => {
  const { path, scratch, driver, race } = await sparkTable();
  const table = tableAt({ table: path });
  const where = "region = 'eu'";
  const operations = { ...OPERATIONS, 'delete eu': { kind: 'delete', where } };
  const pairs = everyPair(['append eu'], ['overwrite eu', 'delete eu']);
  const verdicts = await ourVerdicts(table, pairs, operations);

  // Spark writes no equality deletes, so this winner is made here and put aside.
  const { intent, baseToken } = await table.plan({ kind: 'optimize', where });
  const deletes = await equalityDeletes(driver, 'SELECT 1::BIGINT AS id', { id: 1 });
  await commitDeletes(driver, [{ ...deletes, region: 'eu' }]);
  verdicts.push(await table.call('conflicts.judge', { intent, baseToken }));
  renameSync(
    join(path, 'metadata', `v${FILES.length + 2}.metadata.json`),
    join(scratch, 'equality'),
  );
  pairs.push(['equality', 'compact eu']);

  const [errors] = await race(pairs, {
    ...operations,
    'overwrite eu': { kind: 'insert overwrite' },
  });
  expect(differences(pairs, verdicts, errors)).toEqual([
    'append eu, then overwrite eu: the engine commits',
    'append eu, then delete eu: the engine commits',
    'equality, then compact eu: the engine commits',
  ]);
});

const lake = sharedLake('contended');

test("PyIceberg's exceptions lead to the winner", async () => {
  const driver = await lake.create('orders', { partitioning: ['region'] });
  for (const [region, ...ids] of FILES) await driver.append(orders(region, ...ids));
  const table = tableAt(driver.table.address);
  for (const [win, lose] of [
    [`append(pa.table({"id": [2], "region": ["eu"]}))`, `delete("region = 'eu'")`],
    [`delete("id = 5")`, `delete("id = 6")`],
  ]) {
    const text = await lake.pyiceberg(
      'orders',
      `import pyarrow as pa
table.catalog.load_table(table.name()).${win}
try: table.${lose}
except Exception as error: text = f"{type(error).__name__}: {error}"
text`,
    );
    expect(await table.call('conflicts.explain', { text }), text).toMatchObject({
      engine: expect.stringContaining('PyIceberg'),
      winner: { version: (await table.call('table.info')).version },
    });
  }
});

test('of two commits that PyIceberg passed, only the checker picks one', async () => {
  const driver = await lake.create('passed', { partitioning: ['region'] });
  await driver.append(orders('eu', 1));
  const text = await lake.pyiceberg(
    'passed',
    `import pyarrow as pa, traceback
row = lambda region: pa.table({"id": [2], "region": [region]})
for region in ["us", "eu"]: table.catalog.load_table(table.name()).append(row(region))
try: table.overwrite(row("eu"), overwrite_filter="region = 'eu'")
except Exception: text = traceback.format_exc()
text`,
  );
  const explain = async (job) => {
    const found = await tableAt(driver.table.address).call('conflicts.explain', { text, job });
    const suspects = [found.winner, ...found.alternatives];
    return [found.evidence, ...suspects.map(({ change }) => change.partitions[0].name)];
  };
  expect(await explain(), text).toEqual(['inferred', 'region=eu', 'region=us']);
  expect(await explain({ kind: 'overwrite', where: "region = 'eu'" })).toEqual([
    'inferred',
    'region=eu',
  ]);
});
