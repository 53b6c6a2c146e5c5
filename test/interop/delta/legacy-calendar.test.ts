import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CalendarRebase } from '../../../src-main/engine/scan/legacy-calendar';
import { legacyZone } from '../../../src-main/engine/scan/legacy-zones';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { site } from '../../engine/import/files';
import { tableAt, tempFolder, testContext } from '../../support/lake';
import { parseJsonLines, sorted, spark } from '../harness';
import { SharedTable } from './tables';

const TIMES = [
  '0001-01-01 00:00:00',
  '0100-02-28 23:59:59.999',
  '1000-03-01 12:00:00.123',
  '1582-10-04 23:59:59',
  '1582-10-15 00:00:00',
  '1883-11-18 12:00:00',
  '1899-12-31 10:00:00',
  '2024-01-01 00:00:00',
];

function settings(datetime: string, int96 = datetime, zone = 'UTC', form = 'INT96') {
  return {
    'spark.sql.parquet.datetimeRebaseModeInWrite': datetime,
    'spark.sql.parquet.int96RebaseModeInWrite': int96,
    'spark.sql.parquet.outputTimestampType': form,
    'spark.sql.session.timeZone': zone,
  };
}

const rowsSql = (batch: number) => `
  SELECT /*+ COALESCE(1) */ ${batch * 100} + pos AS id, date(col) AS day, timestamp(col) AS at, CAST(col AS TIMESTAMP_NTZ) AS local,
    IF(pos = 1, NULL, named_struct('days', array(date(col), NULL), 'by', map(date(col), timestamp(col)))) AS nest
  FROM posexplode(array(${TIMES.map((time) => `'${time}'`).join(', ')}))`;

async function written(table: SharedTable, batches: Record<string, string>[], properties = '') {
  for (const [batch, chosen] of batches.entries()) {
    await spark.configure(chosen);
    const start = `CREATE TABLE $t USING delta TBLPROPERTIES ('purpose' = 'test' ${properties}) AS`;
    await table.sql(`${batch === 0 ? start : 'INSERT INTO $t'} ${rowsSql(batch)}`);
  }
  await spark.configure(settings('CORRECTED'));
  return table;
}

test('every zone is rebased as Spark does it, on both sides of each change of offset', async () => {
  const zones = await spark.python<[string, string[], string[]][]>(`
import json, zipfile, glob, pyspark
[jar] = glob.glob(pyspark.__path__[0] + '/jars/spark-sql-api*')
cases = []
for zone in json.loads(zipfile.ZipFile(jar).read('julian-gregorian-rebase-micros.json')):
    starts = [start * 10**6 for start in zone['switches']]
    pairs = [(time, time + diff * 10**6) for start, end, diff in zip(starts, starts[1:], zone['diffs']) for time in (start, end - 1)]
    cases.append((zone['tz'], pairs))
rebase = spark._jvm.org.apache.spark.sql.catalyst.util.RebaseDateTime.rebaseJulianToGregorianMicros
times = [seconds * 10**6 + 1 for seconds in (-99 * 10**9, -62135769601, -12219296400, -12219289200, -3 * 10**9)]
for zone in ['UTC', 'America/Los_Angeles', '+08:00', 'GMT+8', 'GMT-03:30', 'UTC+8', 'Z', 'PST', 'EST', 'IST']:
    cases.append((zone, [(time, rebase(zone, time)) for time in times]))
[(zone, [str(time) for time, _ in pairs], [str(time) for _, time in pairs]) for zone, pairs in cases]`);
  const refused = await testContext().database.withSession(UNATTENDED, async (session) => {
    const names: string[] = [];
    for (const [name, stored, expected] of zones) {
      const zone = await legacyZone(session, name);
      if (!zone) {
        names.push(name);
        continue;
      }
      const sql = new CalendarRebase(true, true, name, zone).timestamp(
        'make_timestamptz(micros)',
        false,
      );
      const rows = await session.rows(
        `SELECT epoch_us(${sql}) FROM unnest([${stored.join()}]) AS stored(micros)`,
      );
      expect(rows.flat().map(String), name).toEqual(expected);
    }
    return names;
  });
  expect(refused).toHaveLength(21);
});

test('a table that mixes calendars, forms and zones is read, filtered and compacted', async () => {
  const table = await written(new SharedTable(), [
    settings('LEGACY', 'LEGACY', 'America/Los_Angeles'),
    settings('LEGACY', 'CORRECTED', 'Asia/Kolkata'),
    settings('CORRECTED', 'LEGACY', 'Europe/Paris', 'TIMESTAMP_MICROS'),
    settings('LEGACY', 'CORRECTED', 'Asia/Tokyo', 'TIMESTAMP_MICROS'),
    settings('LEGACY', 'LEGACY', 'UTC', 'TIMESTAMP_MILLIS'),
    settings('CORRECTED'),
  ]);
  const before = await table.expectSameAsSpark();
  const firsts = before.filter(({ day }) => day === '0001-01-01');
  expect(firsts).toHaveLength(6);
  expect(await table.ourRows(undefined, "day = DATE '0001-01-01'")).toEqual(firsts);
  expect(await table.ours.ids({ where: "at = TIMESTAMP '1000-03-01 12:00:00.123'" })).toEqual([
    402, 502,
  ]);

  const { files } = await table.ours.call('files.page', {
    at: '0',
    show: 'all',
    offset: 0,
    limit: 1,
  });
  const footer = await table.ours.call('files.footer', {
    path: files[0].path,
    offset: 0,
    limit: 1,
  });
  expect(footer.rowGroups[0].columns[1]).toMatchObject({ path: 'day', min: '0001-01-01' });

  await table.ours.apply({ kind: 'optimize' });
  expect(await table.ourRows()).toEqual(before);
  for (const mode of ['LEGACY', 'EXCEPTION', 'CORRECTED']) {
    await spark.configure({ 'spark.sql.parquet.datetimeRebaseModeInRead': mode });
    expect(await table.sparkRows(), mode).toEqual(before);
  }
});

test("a checkpoint's statistics and a column that was widened from date are rebased", async () => {
  const table = await written(
    new SharedTable(),
    [settings('LEGACY')],
    `, 'delta.checkpoint.writeStatsAsStruct' = true, 'delta.checkpoint.writeStatsAsJson' = false,
    'delta.checkpointInterval' = 1, 'delta.enableTypeWidening' = true`,
  );
  await spark.configure(settings('LEGACY'));
  await table.sql("ALTER TABLE $t ALTER COLUMN id COMMENT 'key'");
  const { files } = await table.ours.call('files.page', { show: 'all', offset: 0, limit: 1 });
  const detail = JSON.stringify(await table.ours.call('files.detail', { path: files[0].path }));
  expect(detail).toContain('"min":"0001-01-01"');
  expect(detail).not.toContain('0000-12-30');
  await table.sql('ALTER TABLE $t ALTER COLUMN day TYPE TIMESTAMP_NTZ');
  await spark.configure(settings('CORRECTED'));
  expect((await table.expectSameAsSpark()).map(({ day }) => day)).toContain('0001-01-01T00:00:00');
});

test('an update moves no old date in the rows, the diff or the change feed', async () => {
  const feed = ", 'delta.enableChangeDataFeed' = true";
  const table = await written(
    new SharedTable(),
    [settings('LEGACY', 'LEGACY', 'Asia/Tokyo')],
    feed,
  );
  const before = await table.sparkRows();
  await table.ours.apply({ kind: 'update', set: ['id = 99'], where: "day = DATE '0001-01-01'" });
  const diff = await table.ours.call('diff.rows', { from: '0', to: '1', offset: 0, limit: 9 });
  expect(diff.counts).toEqual({ added: 1, removed: 1, changed: 0, rewritten: 7 });
  const first = before.find(({ id }) => id === 0);
  const changes = await table.sql("SELECT id, day, at, local, nest FROM table_changes('$t', 1)");
  expect(sorted(changes)).toEqual(sorted([first, { ...first, id: 99 }]));
  expect(await table.sparkRows()).toEqual(
    sorted(before.map((row) => (row === first ? { ...row, id: 99 } : row))),
  );
});

test('the files of Spark 2 and 3.0 are known by their version', async () => {
  for (const version of ['2.4.8', '3.0.3']) {
    const table = await written(new SharedTable(), [settings('CORRECTED')]);
    const now = await table.ourRows();
    for (const name of readdirSync(table.path)) {
      const path = join(table.path, name);
      if (name.endsWith('.crc')) rmSync(path);
      if (!name.endsWith('.parquet')) continue;
      const text = readFileSync(path, 'latin1').replace(
        /(spark\.version..)\d\.\d\.\d/s,
        `$1${version}`,
      );
      writeFileSync(path, text, 'latin1');
    }
    expect(await table.expectSameAsSpark()).not.toEqual(now);
  }
});

test('old timestamps of a file that names no zone are rewritten only in a stated one', async () => {
  const timeZone = 'America/Los_Angeles';
  const table = await written(new SharedTable(), [settings('LEGACY', 'LEGACY', timeZone)]);
  const [before, exported] = [await table.sparkRows(), await table.ours.exported()];
  for (const name of readdirSync(table.path)) {
    const path = join(table.path, name);
    if (name.endsWith('.crc')) rmSync(path);
    if (!name.endsWith('.parquet')) continue;
    writeFileSync(path, readFileSync(path, 'latin1').replace('.timeZone', '.unheeded'), 'latin1');
  }
  expect(await table.ours.exported({ timeZone })).toBe(exported);
  const files = readdirSync(table.path).filter((name) => name.endsWith('.parquet'));
  const source = { files: files.map((name) => join(table.path, name)) };
  const [salvaged, created] = ['a', 'b'].map((name) =>
    tableAt({ table: join(tempFolder(), name) }),
  );
  const lines = (text: string) => text.split('\n').sort();
  for (const [asked, intent, copy] of [
    [table.ours, { kind: 'salvage', to: salvaged.address.table }, salvaged],
    [created, { kind: 'create', format: 'delta', source }, created],
  ] as const) {
    await expect(asked.apply(intent)).rejects.toThrow('does not name the time zone');
    await asked.apply({ ...intent, timeZone });
    expect(lines(await copy.exported())).toEqual(lines(exported));
  }
  await expect(created.plan({ kind: 'import', source })).rejects.toThrow('name the time zone');
  const removal = { kind: 'delete', where: 'id = 7' } as const;
  await expect(table.ours.apply(removal)).rejects.toThrow('does not name the time zone');
  await table.ours.apply({ ...removal, timeZone });
  expect(await table.sparkRows()).toEqual(before.filter(({ id }) => id !== 7));
});

test('in a zone whose offsets were revised, only the old timestamps are refused', async () => {
  const { ours } = await written(new SharedTable(), [settings('LEGACY', 'LEGACY', 'Asia/Manila')]);
  await expect(ours.exported()).rejects.toThrow(/legacy calendar, in the time zone Asia\/Manila/);
  expect(await ours.exported({ where: 'id = 7' })).toContain('2023-12-31T16:00:00Z');
});

test('a legacy Parquet file is imported and converted as Spark reads it', async () => {
  const folder = join(tempFolder(), 'plain');
  await spark.configure(settings('LEGACY', 'LEGACY', 'Europe/Paris'));
  await spark.python('spark.sql(sql).write.parquet(folder)', { sql: rowsSql(0), folder });
  await spark.configure(settings('CORRECTED'));
  const expected = sorted(await spark.python('spark.read.parquet(folder)', { folder }));
  const files = readdirSync(folder).flatMap((name) =>
    /^part/.test(name) ? join(folder, name) : [],
  );

  const imported = site();
  await imported.apply({ kind: 'create', format: 'iceberg', source: { files } });
  const rows = await tableAt({ table: imported.path }).exported();
  expect(sorted(parseJsonLines(rows))).toEqual(expected);

  cpSync(folder, `${folder}2`, { recursive: true });
  await expect(
    tableAt({ table: `${folder}2` }).apply({ kind: 'convert', format: 'iceberg' }),
  ).rejects.toThrow(/old dates in Spark's legacy calendar/);
  const converted = new SharedTable(folder);
  await converted.ours.apply({ kind: 'convert', format: 'delta' });
  expect(await converted.expectSameAsSpark()).toEqual(expected);
  const log = readFileSync(join(folder, '_delta_log', '00000000000000000000.json'), 'utf8');
  expect(log).toContain(String.raw`\"day\":\"0001-01-01\"`);
});
