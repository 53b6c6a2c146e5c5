import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseDdl } from '../../../src-main/engine/expression';
import { decodeFiles } from '../../../src-main/engine/scan/decode';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { measure } from '../../../src-main/engine/writer/statistics';
import { tempFolder, testContext } from '../../support/lake';

test('the bounds of a new file leave out NaN, which is counted apart from null', async () => {
  const path = join(tempFolder(), 'rows.parquet');
  const rows = `FROM (VALUES (2.5::DOUBLE, 1), ('nan', NULL), ('nan', 7), (NULL, NULL), (-1, 3)) AS v(x, n)`;
  const measured = await testContext().database.withSession(UNATTENDED, async (session) => {
    await session.run(`COPY (${rows}) TO $1`, [path]);
    return measure(session, path, parseDdl('x double, n int'));
  });
  expect(measured).toMatchObject({
    records: 5,
    columns: [
      { min: -1, max: 2.5, nulls: 1, nans: 2 },
      { min: 1n, max: 7n, nulls: 2, nans: 0 },
    ],
  });
});

test('a file is measured by its rows, whatever its footer says of them', async () => {
  const path = join(tempFolder(), 'rows.parquet');
  const rows = `FROM (VALUES (1.5::DOUBLE, 'aaaa'), (7.25, NULL), (9.5, 'zzzz')) AS v(x, s)`;
  const double = (value: number) => Buffer.from(Float64Array.of(value).buffer).toString('latin1');
  const fields = parseDdl('x double, s string');
  await testContext().database.withSession(UNATTENDED, async (session) => {
    await session.run(`COPY (${rows}) TO $1 (COMPRESSION uncompressed)`, [path]);
    const bytes = readFileSync(path);
    const footerAt = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
    // Arrow leaves NaN out of the bounds like this. The string's maximum and null count are false.
    const data = bytes.toString('latin1', 0, footerAt).replace(double(7.25), double(NaN));
    const footer = bytes
      .toString('latin1', footerAt)
      .replaceAll('zzzz', 'nnnn')
      .replace('aaaa\x16\x02', 'aaaa\x16\x00');
    writeFileSync(path, data + footer, 'latin1');
    const stated = 'FROM parquet_metadata($1) SELECT stats_max_value, stats_null_count';
    expect(await session.rows(stated, [path])).toEqual([
      ['9.5', 0n],
      ['nnnn', 0n],
    ]);
    const columns = [
      { min: 1.5, max: 9.5, nulls: 0, nans: 1 },
      { min: 'aaaa', max: 'zzzz', nulls: 1 },
    ];
    expect(await measure(session, path, fields)).toMatchObject({ columns });
    const file = { path, constant: () => undefined };
    expect(await decodeFiles(session, [file], fields)).toMatchObject([{ columns }]);
  });
});
