import { join } from 'node:path';
import { expect, test } from 'vitest';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { tableAt, tempFolder, testContext } from '../../support/lake';

const timeZone = 'America/Los_Angeles';

async function withDeletedRows() {
  const folder = tempFolder();
  await testContext().database.withSession(UNATTENDED, (session) =>
    session.run(
      `COPY (FROM (VALUES (1, TIMESTAMPTZ '1850-01-01 08:00:00+00'), (2, NULL)) AS old(id, seen)) TO $1
       (FORMAT parquet, KV_METADATA {'org.apache.spark.version': '2.4.8'})`,
      [join(folder, 'old.parquet')],
    ),
  );
  const table = tableAt({ table: folder });
  await table.apply({ kind: 'convert', format: 'delta' });
  // After the second, a revert cannot just bring the old file back.
  for (const where of ['id = 1', 'id = 2']) await table.apply({ kind: 'delete', where, timeZone });
  return table;
}

test.each([
  { kind: 'revert', version: '1' },
  { kind: 'restore-rows', to: '0', where: 'id = 1' },
])('$kind brings back a timestamp of Spark 2 only in a stated zone', async (intent) => {
  const table = await withDeletedRows();
  await expect(table.apply(intent)).rejects.toThrow('does not name the time zone');
  await table.apply({ ...intent, timeZone });
  // Midnight in Los Angeles, by its local mean time.
  expect(await table.cells({ timeZone })).toEqual([['1', '1850-01-01T07:52:58Z']]);
});

test('a restore that keeps later commits, which takes no zone, does not ask for one', async () => {
  const table = await withDeletedRows();
  const { data } = await table.plan({ kind: 'restore', to: '0', keepAfter: '1' }).catch((e) => e);
  expect(data.message).toContain('does not name the time zone');
  expect(data.hint).toContain('Restore version 0 from the history instead');
});
