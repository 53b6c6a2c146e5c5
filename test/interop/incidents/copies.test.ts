import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tableAt } from '../../support/lake';
import { SharedTable } from '../delta/tables';
import { spark } from '../harness';
import { sharedLake } from '../iceberg-lake';

const lake = sharedLake('revert_copies');

test.each([
  ['delta', 'region', "'delta.columnMapping.mode' = 'id'"],
  ['iceberg', 'truncate(1, region)', "'write.update.mode' = 'copy-on-write'"],
])('Spark reads the old %s files that a revert has copied', async (format, by, property) => {
  const delta = format === 'delta' ? new SharedTable() : undefined;
  const name = delta?.name ?? lake.sparkName('orders');
  const sql = (statement: string) => spark.sql(statement.replace('$t', name));
  await sql(
    `CREATE TABLE $t (id int, region string, total int, box struct<size: int>)
     USING ${format} PARTITIONED BY (${by}) TBLPROPERTIES (${property})`,
  );
  await sql(
    `INSERT INTO $t SELECT id, if(id < 3, 'eu', 'us'), id + 10, named_struct('size', id) FROM range(0, 6, 1, 1)`,
  );
  const ours = delta?.ours ?? tableAt((await lake.open('orders')).table.address);
  const fileOfRow = async () => {
    const [{ path }] = await sql('SELECT input_file_name() AS path FROM $t WHERE total = 11');
    return decodeURI(String(path)).replace(/^file:\/*/, '/');
  };
  const old = await fileOfRow();
  await sql('UPDATE $t SET total = 0 WHERE id IN (1, 4)');
  const { version } = await ours.call('table.info');
  await sql('UPDATE $t SET total = 99 WHERE id = 5');

  await ours.apply({ kind: 'revert', version, key: ['id'] });
  await sql('REFRESH TABLE $t');
  const rows = await sql('SELECT concat_ws(" ", region, total, box.size) AS r FROM $t ORDER BY id');
  expect(rows.map(({ r }) => r).join()).toBe('eu 10 0,eu 11 1,eu 12 2,us 13 3,us 14 4,us 99 5');
  const copy = await fileOfRow();
  expect(copy).not.toBe(old);
  expect(readFileSync(copy)).toEqual(readFileSync(old));
});
