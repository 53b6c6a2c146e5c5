import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UPSERT } from '../../src-main/contract/row-changes';
import { createDeltaFormat } from '../../src-main/engine/delta';
import { registrationOf } from '../../src-main/engine/operations/plans/registry';
import { UNATTENDED as task } from '../../src-main/engine/util/task';
import { deltaTable, idRows, tableAt, tempFolder, testContext } from '../support/lake';
import { inOrder, ModelRun, type ModelRow } from '../support/row-model';
import { SharedTable } from './delta/tables';
import { sorted, spark } from './harness';
import { sharedLake } from './iceberg-lake';

const lake = sharedLake('row_changes');

function source(...rows: object[]) {
  const file = join(tempFolder(), 'changes.jsonl');
  writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  return { files: [file] };
}

/** Each filter skips files by our statistics, so a wrong bound would lose rows. */
async function expectSparkToAgree(run: ModelRun) {
  const conditions = Array.from({ length: 4 }, () => run.condition());
  const [version, old] = [...run.versions][Math.floor(run.versions.size / 2)];
  const [latest, earlier, ...filtered] = await spark.python<ModelRow[][]>(
    `read = lambda **options: spark.read.format(format).options(**options).load(path)
[read(), read(versionAsOf=version), *[read().where(where) for where in filters]]`,
    { format: run.format, path: run.path, version, filters: conditions.map(([where]) => where) },
  );
  expect(inOrder(latest)).toEqual(inOrder(run.rows));
  expect(inOrder(earlier)).toEqual(inOrder(old));
  for (const [index, [where, matches]] of conditions.entries())
    expect(inOrder(filtered[index]), where).toEqual(inOrder(run.rows.filter(matches)));
}

test('Spark reads a random Delta history: vectors, checkpoints, filters and the change feed', async () => {
  const run = await ModelRun.play('Delta with every feature', 11, { cleansUp: false });
  const names = readdirSync(run.path, { recursive: true }).join();
  expect(names).toMatch(/deletion_vector_/);
  expect(names).toMatch(/\.checkpoint\./);
  await expectSparkToAgree(run);

  const feed = await spark.sql<ModelRow & { _change_type: string; _commit_version: number }>(
    `SELECT * FROM table_changes('delta.\`${run.path}\`', 1)`,
  );
  let before: ModelRow[] = [];
  for (const [version, after] of run.versions) {
    const of = (...kinds: string[]) =>
      feed.filter(
        (row) => String(row._commit_version) === version && kinds.includes(row._change_type),
      );
    const [gone, come] = [of('delete', 'update_preimage'), of('insert', 'update_postimage')];
    expect(inOrder([...before, ...come]), `version ${version}`).toEqual(
      inOrder([...after, ...gone]),
    );
    before = after;
  }
  expect(new Set(feed.map((row) => row._change_type)).size).toBe(4);
});

test('Spark reads a random Iceberg history', async () => {
  await expectSparkToAgree(await ModelRun.play('Iceberg', 12, { cleansUp: false }));
});

test('rows keep their ids through our changes, and Spark numbers on from our identity values', async () => {
  const table = new SharedTable();
  await spark.python(
    `tables = spark._jvm.io.delta.tables.DeltaTable
column = lambda name, type: tables.columnBuilder(spark._jsparkSession, name).dataType(type)
builder = (tables.create(spark._jsparkSession).location(path)
  .addColumn(column("serial", "bigint").generatedAlwaysAsIdentity(10, 5).build())
  .addColumn("id", "int").addColumn("code", "string").addColumn("box", "struct<w: int, tags: array<struct<a: int>>>")
  .addColumn(column("twice", "int").generatedAlwaysAs("id * 2").build()))
for item in properties.items(): builder = builder.property(*item)
builder.execute() and None`,
    {
      path: table.path,
      properties: {
        'delta.enableRowTracking': 'true',
        'delta.enableDeletionVectors': 'true',
        'delta.columnMapping.mode': 'id',
      },
    },
  );
  await table.ours.apply({
    kind: 'import',
    source: source(
      ...[1, 2, 3, 4].map((id) => ({ id, code: `${id}`, box: { tags: [{ a: id }] } })),
    ),
  });
  await table.ours.apply({ kind: 'delete', where: 'id = 1' });
  await table.ours.apply({ kind: 'update', set: ['id = 30, box.w = 7'], where: 'id = 3' });
  const tracked = `SELECT id, _metadata.row_id, _metadata.row_commit_version AS version FROM $t ORDER BY id`;
  const expected = [
    { id: 2, row_id: 1, version: 1 },
    { id: 4, row_id: 3, version: 1 },
    { id: 30, row_id: 2, version: 3 },
  ];
  expect(await table.sql(tracked)).toEqual(expected);
  await table.ours.apply({ kind: 'optimize' });
  expect(await table.sql(tracked)).toEqual(expected);
  await table.ours.apply({ kind: 'rewrite-column', column: ['code'], type: 'int' });
  await table.sql('INSERT INTO $t (id, code, box) VALUES (5, 5, NULL)');
  expect(await table.expectSameAsSpark()).toEqual(
    sorted([
      { serial: 15, id: 2, code: 2, box: { w: null, tags: [{ a: 2 }] }, twice: 4 },
      { serial: 20, id: 30, code: 3, box: { w: 7, tags: [{ a: 3 }] }, twice: 60 },
      { serial: 25, id: 4, code: 4, box: { w: null, tags: [{ a: 4 }] }, twice: 8 },
      { serial: 30, id: 5, code: 5, box: null, twice: 10 },
    ]),
  );
});

test("a merge and a rewrite apply Spark's position deletes, and every engine reads the result", async () => {
  await spark.sql(
    `CREATE TABLE ${lake.sparkName('stock')} USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')
     AS SELECT id, CAST(id AS string) AS code FROM range(1, 5, 1, 1)`,
    `DELETE FROM ${lake.sparkName('stock')} WHERE id = 2`,
  );
  const ours = tableAt((await lake.open('stock')).table.address);
  const changes = source({ id: 2, code: '20' }, { id: 3, code: '30' });
  await ours.apply({ kind: 'merge', source: changes, on: 't.id = s.id', clauses: [...UPSERT] });
  await ours.apply({ kind: 'rewrite-column', column: ['code'], type: 'int' });
  await lake.expectAllToRead(
    'stock',
    [1, 20, 30, 4].map((code, index) => ({ id: index + 1, code })),
  );
});

test('the Spark SQL of a change gives the rows that Lakewright does', async () => {
  const ours = await deltaTable();
  await ours.append([...idRows([1, 2, 2, 3]), ...idRows([3, 4], 'us')]);
  const theirs = new SharedTable(ours.path).copy();
  const clauses = [
    "MATCHED AND t.region = 'us' THEN DELETE",
    'MATCHED THEN UPDATE SET id = t.id * 10',
    UPSERT[1],
  ];
  const intents = [
    { kind: 'deduplicate', keys: ['id'], keep: { end: 'highest', column: 'region' } },
    {
      kind: 'merge',
      source: source({ id: 1 }, { id: 4 }, { id: 8, region: "it's" }),
      on: 't.id = s.id',
      clauses,
    },
    { kind: 'edit-cells', edits: [{ row: { id: '2' }, set: { region: null } }] },
  ];
  const context = testContext();
  const table = await createDeltaFormat(context).open({ table: theirs.path }, task);
  const planning = { context, table, base: await table.snapshot(undefined, task), task };
  for (const intent of intents) {
    const statements = await registrationOf(intent).spark(planning, intent, [theirs.name]);
    await spark.sql(...[statements].flat());
    await ours.apply(intent);
  }
  expect(await theirs.ourRows()).toEqual(await new SharedTable(ours.path).ourRows());
  expect(await ours.ids()).toEqual([2, 3, 8, 10]);
});

test('on Spark, an edit of twins is refused, and removing duplicates leaves other files alone', async () => {
  const name = lake.sparkName('twins');
  await spark.sql(
    `CREATE TABLE ${name} USING iceberg PARTITIONED BY (region) AS
     SELECT * FROM VALUES (1, 'eu'), (1, 'eu'), (2, 'eu'), (2, 'eu'), (NULL, 'eu'), (NULL, 'eu'), (3, 'us') AS rows(id, region)`,
  );
  const ours = tableAt((await lake.open('twins')).table.address);
  const run = async (intent) => {
    const { statements } = await ours.call('spark.job', { intent, table: name });
    for (const statement of statements) await spark.sql(statement);
  };
  const edits = [{ row: { id: '1' }, set: { id: '9' } }];
  await expect(run({ kind: 'edit-cells', edits })).rejects.toThrow('exactly one row');
  const untouched = () => spark.sql(`SELECT _file FROM ${name} WHERE region = 'us'`);
  const before = await untouched();
  await run({ kind: 'deduplicate', keys: ['id'], where: 'id <> 2' });
  expect((await ours.cells()).map(([id]) => id).sort()).toEqual(['1', '2', '2', '3', null, null]);
  expect(await untouched()).toEqual(before);
});
