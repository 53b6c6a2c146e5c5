import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { UPSERT } from '../../../src-main/contract/row-changes';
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
    await expect(apply(midnight)).rejects.toThrow('without their time zone');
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
