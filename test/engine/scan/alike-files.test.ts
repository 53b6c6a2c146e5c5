import { join } from 'node:path';
import { expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { fileRelation } from '../../../src-main/engine/scan/file-relation';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { tempFolder, testContext } from '../../support/lake';

const FIELDS = [namedField('id', { kind: 'long' }), namedField('day', { kind: 'date' })];
const sparkVersion = (version) => `, KV_METADATA {'org.apache.spark.version': '${version}'}`;

test("what is known of one footer is used only for files with that footer's bytes", async () => {
  const { database } = testContext();
  const paths = ['a', 'b', 'c', 'd'].map((name) => join(tempFolder(), name));
  const read = (contents) =>
    database.withSession(UNATTENDED, async (session) => {
      for (const [at, [columns, options]] of contents.entries())
        await session.run(`COPY (SELECT ${columns}) TO $1 (FORMAT parquet${options})`, [paths[at]]);
      const files = paths.map((path) => ({
        path,
        constant: () => undefined,
        honoursLegacyCalendar: true,
      }));
      const rows = await fileRelation(session, files, FIELDS);
      return (await session.rows(`SELECT c0, c1 FROM (${rows}) ORDER BY 1`)).map(String);
    });
  const day = `DATE '1000-01-06' AS day`;
  const contents = [
    [`1 AS id, ${day}`, sparkVersion('3.5.0')],
    [`${day}, 2 AS id`, sparkVersion('3.5.0')],
    [`3 AS id, ${day}`, sparkVersion('2.4.8')],
    [`4 AS id, ${day}`, sparkVersion('2.4.8')],
  ];
  const expected = ['1,1000-01-06', '2,1000-01-06', '3,1000-01-01', '4,1000-01-01'];
  expect(await read(contents)).toEqual(expected);
  // Each path now holds another kind of file.
  expect(await read(contents.toReversed())).toEqual(expected);
});

test('files that differ only in a unit or a scale are read apart', async () => {
  const fields = [
    namedField('seen', { kind: 'timestamp', zoned: false, unit: 'micros' }),
    namedField('price', { kind: 'decimal', precision: 9, scale: 3 }),
  ];
  await testContext().database.withSession(UNATTENDED, async (session) => {
    const files = [];
    for (const [unit, scale] of [
      ['', 3],
      ['_MS', 3],
      ['', 1],
    ]) {
      const path = join(tempFolder(), 'rows');
      const columns = `TIMESTAMP${unit} '2024-01-02 03:04:05' AS seen, 1.5::DECIMAL(9, ${scale}) AS price`;
      await session.run(`COPY (SELECT ${columns}) TO $1 (FORMAT parquet)`, [path]);
      files.push({ path, constant: () => undefined });
    }
    const rows = await session.rows(
      `SELECT c0, c1 FROM (${await fileRelation(session, files, fields)})`,
    );
    expect(rows.map(String)).toEqual(Array(3).fill('2024-01-02 03:04:05,1.500'));
  });
});
