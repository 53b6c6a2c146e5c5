import { expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { parquetFile } from '../../support/delta-log';
import { deltaTable } from '../../support/lake';

test('old dates of a Spark that names no calendar are refused, and those of other writers are read', async () => {
  const schema = [
    namedField('day', { kind: 'date' }),
    namedField('time', { kind: 'timestamp', zoned: true, unit: 'micros' }),
  ];
  const bySpark = ", KV_METADATA {'org.apache.spark.sql.parquet.row.metadata': '{}'}";
  const read = async (day: string, time: string, options = '') => {
    const table = await deltaTable({ schema });
    const rows = `SELECT DATE '${day}' AS day, TIMESTAMPTZ '${time} 00:00:00+00' AS time`;
    table.commit(1, await parquetFile(table, 'a.parquet', rows, options));
    return (await table.cells()).flat();
  };
  const [old, first] = ['0001-01-01', '1582-10-15'];
  expect(await read(old, old)).toEqual([old, `${old}T00:00:00Z`]);
  expect(await read(first, first, bySpark)).toEqual([first, `${first}T00:00:00Z`]);
  await expect(read(old, first, bySpark)).rejects.toThrow(/does not name its calendar/);
  await expect(read(first, old, bySpark)).rejects.toThrow(/does not name its calendar/);
});
