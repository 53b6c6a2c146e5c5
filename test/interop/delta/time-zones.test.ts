import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { UPSERT } from '../../../src-main/contract/row-changes';
import { decodeRows } from '../../../src-main/contract/rows';
import { tempFolder } from '../../support/lake';
import { spark } from '../harness';
import { create, SharedTable } from './tables';

const timeZone = 'America/Los_Angeles';
const ZONELESS = 'spark.databricks.delta.write.utcTimestampPartitionValues';

beforeEach(() => spark.configure({ 'spark.sql.session.timeZone': timeZone, [ZONELESS]: 'false' }));

function merging(...lines: object[]) {
  const path = join(tempFolder(), 'rows.jsonl');
  writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  return {
    kind: 'merge',
    source: { files: [path] },
    on: 't.id = s.id',
    clauses: [...UPSERT],
  } as const;
}

const texts = async (table: SharedTable, columns: string, from = '$t') =>
  (await table.sql(`SELECT concat_ws(' ', ${columns}) AS text FROM ${from} ORDER BY 1`)).map(
    ({ text }) => text,
  );

test.each([false, true])(
  'zoneless partition values stay as they are, with vectors: %s',
  async (enableDeletionVectors) => {
    const rows = (first: number) =>
      `INSERT INTO $t SELECT id, 'old', timestamp'2024-01-01 00:00:00' FROM range(${first}, ${first + 3}, 1, 1)`;
    const table = await SharedTable.bySpark(
      create(
        'id INT, note STRING, hour TIMESTAMP',
        { enableDeletionVectors, enableChangeDataFeed: true },
        'PARTITIONED BY (hour)',
      ),
      rows(1),
      rows(4),
    );
    const { apply } = table.ours;
    // In UTC this reads like the others, and is eight hours before them.
    await apply({
      kind: 'import',
      source: merging({ id: 7, note: 'old', hour: '2024-01-01T00:00:00Z' }).source,
    });
    await apply({ kind: 'update', set: ["note = 'new'"], where: 'id IN (1, 7)' });
    await apply({ kind: 'delete', where: 'id = 4' });
    await apply({ kind: 'optimize' });
    const midnight = { kind: 'delete', where: "hour = '2024-01-01 00:00:00' AND id > 4" } as const;
    await expect(apply(midnight)).rejects.toThrow('records no time zone');
    await apply({ ...midnight, timeZone });
    const later = merging({ id: 2, hour: '2024-07-01 00:00:00' });
    await expect(apply(later)).rejects.toThrow('has no time zone');
    await apply({ ...later, timeZone });

    expect(await texts(table, 'id, note, hour')).toEqual([
      '1 new 2024-01-01 00:00:00',
      '2 old 2024-07-01 00:00:00',
      '3 old 2024-01-01 00:00:00',
      '7 new 2023-12-31 16:00:00',
    ]);
    const [first] = await table.ours.cells({ where: 'id = 1 AND hour(hour) = 0', timeZone });
    expect(first).toEqual(['1', 'new', '2024-01-01T08:00:00Z']);
    const loaded = async (zone?: string) => {
      const asked = { from: '0', to: '1', offset: 0, limit: 1, timeZone: zone };
      return decodeRows((await table.ours.call('diff.rows', asked)).after)[0]?.[2];
    };
    expect(await loaded()).toBe('2024-01-01T00:00:00Z');
    expect(await loaded(timeZone)).toBe('2024-01-01T08:00:00Z');
    const query = { sql: 'SELECT hour FROM t WHERE id = 1', limit: 1, timeZone };
    expect(decodeRows(await table.ours.call('rows.query', query))).toEqual([[first[2]]]);
    const feed = `table_changes('$t', 3) WHERE id IN (1, 4, 7)`;
    expect(await texts(table, 'id, _change_type, hour', feed)).toEqual([
      '1 update_postimage 2024-01-01 00:00:00',
      '1 update_preimage 2024-01-01 00:00:00',
      '4 delete 2024-01-01 00:00:00',
      '7 insert 2023-12-31 16:00:00',
      '7 update_postimage 2023-12-31 16:00:00',
      '7 update_preimage 2023-12-31 16:00:00',
    ]);
  },
);

test('a repair gives a file the instant of its folder, and not the clock in its name', async () => {
  await spark.configure({ [ZONELESS]: 'true' });
  const table = await SharedTable.bySpark(
    create('id INT, hour TIMESTAMP', {}, 'PARTITIONED BY (hour)'),
    ...[1, 2, 3].map((id) => `INSERT INTO $t VALUES (${id}, timestamp'2024-01-01 00:00:00')`),
  );
  for (const end of ['2.json', '2.crc', '3.crc'])
    rmSync(join(table.path, '_delta_log', '0'.repeat(19) + end));
  await table.ours.apply({ kind: 'repair', accept: 'inferred' });
  expect(await table.ours.cells()).toEqual(
    Array(3).fill([expect.any(String), '2024-01-01T08:00:00Z']),
  );
});

test('a generated day is kept, or computed in a zone that fits the rows', async () => {
  const table = await SharedTable.bySpark(
    create(
      'id INT, note STRING, seen TIMESTAMP, day DATE GENERATED ALWAYS AS (CAST(seen AS DATE))',
      {},
      'PARTITIONED BY (day)',
    ),
  );
  await table.sql(
    `INSERT INTO $t (id, note, seen) SELECT id, 'old', timestamp'2024-01-01 20:00:00' FROM range(1, 4, 1, 1)`,
  );
  const { apply, call } = table.ours;
  await apply({ kind: 'update', set: ["note = 'new'"], where: 'id = 1' });
  const move = { kind: 'update', set: ["seen = '2024-07-01 23:30:00'"], where: 'id = 2' } as const;
  for (const wrong of [move, { ...move, timeZone: 'Asia/Tokyo' }]) {
    await expect(apply(wrong)).rejects.toThrow(
      /They fit America.Los_Angeles.*from -12:00 to -04:30/,
    );
    await expect(call('spark.job', { intent: wrong })).rejects.toThrow('They fit');
  }
  const { sql } = await call('spark.job', { intent: { ...move, timeZone } });
  expect(sql).toContain(`timeZone = ${timeZone};`);
  const edits = await table.ours.service.call('schema.parse', {
    clauses: ['ADD CONSTRAINT late CHECK (hour(seen) > 2 AND hour(seen) <> 4)'],
  });
  await expect(apply({ kind: 'alter', edits })).rejects.toThrow('They fit');
  const plan = await table.ours.plan({ kind: 'alter', edits, timeZone });
  await call('plan.apply', { plan, upgradeProtocol: true });
  await apply({ ...move, timeZone });
  const lines = [
    { id: 3, seen: '2024-03-10 02:30:00' },
    { id: 4, seen: '2024-02-02T03:00:00Z' },
    { id: 1, day: '2024-01-01' },
  ];
  await apply({ ...merging(...lines), timeZone });
  expect(await texts(table, 'id, note, seen, day', '$t WHERE day = date(seen)')).toEqual([
    '1 new 2024-01-01 20:00:00 2024-01-01',
    '2 old 2024-07-01 23:30:00 2024-07-01',
    '3 old 2024-03-10 03:30:00 2024-03-10',
    '4 2024-02-01 19:00:00 2024-02-01',
  ]);
});

test('a key that a line leaves out stays or takes its default, here and on Spark', async () => {
  const table = await SharedTable.bySpark(
    create("id INT, note STRING, status STRING DEFAULT 'new'", {
      'feature.allowColumnDefaults': 'supported',
    }),
    "INSERT INTO $t VALUES (1, 'a', 'paid'), (2, 'b', 'paid')",
  );
  const twin = table.copy();
  const intent = merging(
    { id: 1, note: null },
    { id: 2, status: 'sent' },
    { id: 3, note: 'c' },
    { id: 4, status: null },
  );
  await twin.sql(...(await twin.ours.call('spark.job', { intent })).statements);
  await table.ours.apply(intent);
  for (const one of [table, twin])
    expect(await texts(one, 'id, note, status')).toEqual(['1 paid', '2 b sent', '3 c new', '4']);
  await table.ours.apply({
    kind: 'import',
    source: merging({ id: 5 }, { id: 6, status: 'x' }).source,
  });
  expect(await texts(table, 'id, status', '$t WHERE id > 4')).toEqual(['5 new', '6 x']);
});

test.each([timeZone, 'Australia/Lord_Howe', 'America/Sao_Paulo', '+05:30'])(
  'values in %s are those of Spark, around each change of the clocks',
  async (zone) => {
    const values = [
      ['DATE', 'CAST(at AS DATE)'],
      ['STRING', "concat(CAST(at AS STRING), ' ', date_format(at, 'yyyy-MM-dd HH:mm'))"],
      ['INT', 'hour(at) * 100 + minute(at) + year(at) * 10000'],
      ['TIMESTAMP_NTZ', 'CAST(at AS TIMESTAMP_NTZ)'],
      ...['HOUR', 'DAY', 'MONTH'].map((unit) => ['TIMESTAMP', `date_trunc('${unit}', at)`]),
      ...[
        'clock',
        'CAST(clock AS DATE)',
        'CAST(clock AS STRING)',
        "concat(CAST(clock AS STRING), '+02:00')",
      ].map((from) => ['TIMESTAMP', `CAST(${from} AS TIMESTAMP)`]),
      [
        'BOOLEAN',
        "at < '2018-11-04 01:30:00' AND at >= date'2018-03-11' OR at IN (timestamp'2018-04-01 01:30:00')",
      ],
    ].map(([type, sql], index) => ({ name: `c${index}`, type, sql }));
    const days = ['02-17', '03-10', '03-31', '10-06', '11-03'].map(
      (day) => `timestamp'2018-${day}'`,
    );
    await spark.configure({ 'spark.sql.session.timeZone': 'UTC' });
    const table = await SharedTable.bySpark(
      `CREATE TABLE $t USING delta AS SELECT /*+ COALESCE(1) */ at, CAST(at AS TIMESTAMP_NTZ) AS clock, ${values.map(({ name, type }) => `CAST(NULL AS ${type}) AS ${name}`).join()}
     FROM (SELECT timestampadd(MINUTE, id * 15, col) AS at FROM explode(array(${days.join()})), range(192))`,
    );
    const set = values.map(({ name, sql }) => `${name} = ${sql}`);
    await table.ours.apply({ kind: 'update', set, where: 'true', timeZone: zone });
    await spark.configure({ 'spark.sql.session.timeZone': zone });
    const wrong = values.map(({ name, sql }) => `IF(${name} <=> (${sql}), NULL, '${name}')`);
    expect(new Set(await texts(table, wrong.join()))).toEqual(new Set(['']));
  },
);
