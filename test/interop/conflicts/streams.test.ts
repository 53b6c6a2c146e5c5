import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { deltaTable, ID_AND_REGION, idRows, tableAt, tempFolder } from '../../support/lake';
import { spark } from '../harness';
import { sharedLake } from '../iceberg-lake';

/** Runs a reader until it has caught up. A batch that is only counted would never be read. */
const READ = `
import shutil
if copy_of: shutil.copytree(copy_of, checkpoint)
ids, error = [], None
def take(batch, _): ids.extend(row.id for row in batch.select("id").collect())
spark.conf.set("spark.sql.shuffle.partitions", "1")
try:
    (spark.readStream.format(format).options(**options).load(source).writeStream.foreachBatch(take)
        .option("checkpointLocation", checkpoint).trigger(availableNow=True).start().awaitTermination())
except Exception as thrown: error = str(thrown)
{"ids": sorted(ids), "error": error}`;

/** A stream on one table. Each restart works on a copy of its checkpoint. */
function reader(table, format: string, source: string) {
  const folder = tempFolder();
  const own = join(folder, 'own');
  const run = (checkpoint = own, options = {}, copy_of: string | null = null) =>
    spark.python<{ ids: number[]; error: string | null }>(READ, {
      ...{ format, source, checkpoint, options, copy_of },
    });
  return {
    run,
    async explain() {
      const { error } = await run();
      const result = await table.call('conflicts.explain', { text: error });
      const restarts = Object.fromEntries(result.restarts.map((one) => [one.id, one]));
      return { ...result, restarts };
    },
    /** Restarts as the explanation says, and expects as many rows as it says. */
    async restart({ id, checkpoint, options, rows }, tries = 1) {
      const path = join(folder, id);
      const filled = JSON.parse(JSON.stringify(options).replace('<checkpoint>', path));
      let { ids, error } = await run(path, filled, checkpoint === 'same' ? own : null);
      while (error?.includes('METADATA_EVOLUTION') && --tries > 0) {
        const next = await run(path, filled);
        [ids, error] = [[...ids, ...next.ids], next.error];
      }
      expect(error, id).toBeNull();
      expect(ids, id).toHaveLength(rows.delivered);
      return ids;
    },
  };
}

const update = { kind: 'update', where: 'id = 2', set: ['id = 20'] };

test('Delta: each restart after an update delivers what it says', async () => {
  const table = await deltaTable();
  await table.append(idRows([1, 2, 3]));
  const stream = reader(table, 'delta', table.path);
  expect((await stream.run()).ids).toEqual([1, 2, 3]);
  await table.apply(update);
  await table.append(idRows([4]));

  const { winner, restarts } = await stream.explain();
  expect(winner.version).toBe('2');
  expect(restarts.skipChangeCommits.rows).toMatchObject({ lost: 1, repeated: 0, stale: 1 });
  expect(await stream.restart(restarts.skipChangeCommits)).toEqual([4]);
  expect(restarts.ignoreChanges.rows).toMatchObject({ lost: 0, repeated: 2, stale: 1 });
  expect(await stream.restart(restarts.ignoreChanges)).toEqual([1, 3, 4, 20]);
  expect(await stream.restart(restarts.startingVersion)).toEqual([4]);
});

test('Delta: schema tracking gets a stream past an update and a rename', async () => {
  const properties = { 'delta.columnMapping.mode': 'name' };
  const table = await deltaTable({ schema: ID_AND_REGION, properties });
  await table.append(idRows([1, 2]));
  const stream = reader(table, 'delta', table.path);
  await stream.run();
  await table.apply(update);
  await table.apply({ kind: 'alter', edits: [{ op: 'rename', column: ['region'], to: 'area' }] });
  await table.append([{ id: 3, area: 'eu' }]);

  const { rule, winner, evidence, restarts } = await stream.explain();
  expect([rule, winner.version, evidence]).toEqual(['stream-schema-changed', '3', 'recorded']);
  expect(await stream.restart(restarts.skipChangeCommits, 3)).toEqual([3]);
  expect(await stream.restart(restarts.startingVersion)).toEqual([3]);
});

const lake = sharedLake('streams');

test('Iceberg: restarts after an overwrite and after a rollback', async () => {
  const name = lake.sparkName('read');
  await spark.sql(
    `CREATE TABLE ${name} (id long) USING iceberg`,
    `INSERT INTO ${name} SELECT /*+ COALESCE(1) */ * FROM range(1, 4)`,
  );
  const table = tableAt((await lake.open('read')).table.address);
  const stream = reader(table, 'iceberg', name);
  await stream.run();
  const { version: first } = await table.call('table.status');
  const { version } = await table.apply(update);
  await spark.sql(`INSERT INTO ${name} VALUES (4)`);

  const changed = await stream.explain();
  expect(changed.winner.version).toBe(version);
  const skipping = changed.restarts['skip-snapshots'];
  expect(skipping.rows).toMatchObject({ lost: 1, stale: 1 });
  expect(await stream.restart(changed.restarts['stream-from-timestamp'])).toEqual([4]);
  expect(await stream.restart(changed.restarts['new-checkpoint'])).toEqual([1, 2, 3, 4]);
  expect(await stream.run(undefined, skipping.options)).toEqual({ ids: [4], error: null });

  await table.apply({ kind: 'restore', to: first });
  await spark.sql(`INSERT INTO ${name} VALUES (5)`);
  const undone = await stream.explain();
  expect(undone).toMatchObject({ rule: 'stream-rolled-back', winner: { operation: 'rollback' } });
  const later = { ...undone.restarts['stream-from-timestamp'], id: 'after-rollback' };
  expect(await stream.restart(later)).toEqual([5]);
});

/** Sends the files of a folder to a table. `resend` removes that batch from `offsets` and `commits`. */
const WRITE = `
import glob, os
if line: open(f"{folder}/in/{len(os.listdir(f'{folder}/in'))}.json", "w").write(line)
if resend is not None:
    for file in glob.glob(f"{folder}/checkpoint/[oc]*/*", include_hidden=True):
        if os.path.basename(file) in (f"{resend}", f".{resend}.crc"): os.remove(file)
writer = (spark.readStream.schema("id long").json(f"{folder}/in").writeStream.format(format)
    .option("checkpointLocation", f"{folder}/checkpoint").trigger(availableNow=True))
query = writer.start(sink) if format == "delta" else writer.toTable(sink)
query.awaitTermination()
str(query.id)`;

test.each(['delta', 'iceberg'])(
  '%s: a batch lands once after its marker is set back',
  async (format) => {
    const folder = tempFolder();
    mkdirSync(join(folder, 'in'));
    const sink = format === 'delta' ? join(folder, 'table') : lake.sparkName('written');
    if (format === 'iceberg') await spark.sql(`CREATE TABLE ${sink} (id long) USING iceberg`);
    const send = (line: string | null, resend: number | null = null) =>
      spark.python<string>(WRITE, { folder, format, sink, line, resend });
    const id = await send('{"id": 1}');
    const table = tableAt(
      format === 'delta' ? { table: sink } : (await lake.open('written')).table.address,
    );
    const { version: to } = await table.call('table.status');
    await send('{"id": 2}');

    const plan = await table.plan({ kind: 'restore', to, resetMarker: [id] });
    const moved = { topic: 'streaming', key: id, before: 'Batch 1', after: 'Batch 0' };
    expect(plan.effect.items).toContainEqual(moved);
    await table.call('plan.apply', { plan });
    expect(await table.ids()).toEqual([1]);
    await send(null, 1);
    await send(null, 1);
    expect(await table.ids()).toEqual([1, 2]);
  },
);
