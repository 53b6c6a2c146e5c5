import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { sqlType } from '../../../src-main/engine/duckdb/sql';
import { parseDdl } from '../../../src-main/engine/expression';
import { namedField } from '../../../src-main/engine/model/schema';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { copyToFolder } from '../../../src-main/engine/writer/parquet-files';
import { contentsOf, measure } from '../../../src-main/engine/writer/statistics';
import { tempFolder, testContext } from '../../support/lake';

/** A type, and a value for each of some row groups. */
const ORDINARY = [
  ['boolean', 'true', 'false'],
  ['boolean', 'true', 'CASE WHEN range % 2 = 0 THEN true END'],
  ['tinyint', '-128', '9', '127'],
  ['int', 'nullif(range % 2, 0)', '9', '10', '-1'],
  ['int', 'NULL'],
  ['bigint', '-9223372036854775808', '9223372036854775807'],
  ['float', '0.1', '-3.4e38', '16777216'],
  ['double', '0.30000000000000004', '5e-324', '10'],
  ['double', '-1.5e308', '-2'],
  ['decimal(4,2)', '-0.01', '9.5', '10'],
  ['decimal(18,0)', '-10', '-9', '999999999999999999'],
  ['decimal(38,38)', `'-0.${'9'.repeat(38)}'`, '0.5', '-0.25'],
  ['string', `''`, `'😀'`, `'\uffff'`, `'z'`],
  ['string', `chr(65279) || 'a'`, `'a' || chr(0)`, `'NULL'`],
  ['date', `'1582-10-05'`, `'9999-12-31'`],
  ['timestamp', `'1969-12-31 23:59:59.999999Z'`, `'2026-01-01 00:00:00.5+02'`],
  ['timestamp_ntz', `'0001-01-01'`, `'2026-01-01 00:00:00.000001'`],
  [
    'struct<`a."b`: int, s: struct<t: string>>',
    `CASE range % 3 WHEN 0 THEN (1, row('x')) WHEN 1 THEN (NULL, NULL) END`,
  ],
  ['array<int>', '[1, NULL]', '[]'],
];
const AWKWARD = [
  ['int', 'NULL', '1'],
  ['double', `'nan'`, '1', 'NULL'],
  ['double', `'nan'`],
  ['double', `'inf'`],
  ['float', `'-inf'`],
  ['float', `'-inf'`, `'inf'`, '1'],
  ['double', `'-0.0'`],
  ['double', 'pow(2, 81)', 'pow(2, 91)'],
  ['double', '-pow(2, 807)', '-1.7976931348623157e308'],
  ['float', `'7.038531e-26'`],
  ['string', `repeat('é', 300)`, `'a'`],
  ['string', `repeat('a', 300)`, `repeat('a', 256)`, `'b'`],
  ['string', `repeat(chr(1114111), 300)`, `'a'`],
  ['binary', `'\\xFF'`, `'AB'`, `''`],
  ['date', `DATE '0001-01-01' - 400`, `'12000-01-01'`],
  ['timestamp', `'0002-01-01 (BC)'`, `'12000-01-01'`],
  ['struct<a: int NOT NULL, b: double>', `(1, 'nan')`, 'NULL'],
  [{ kind: 'uuid' }, `'${'f'.repeat(32)}'`, `'${'1'.repeat(32)}'`],
  [{ kind: 'time' }, `'23:59:59.999999'`, `'09:00'`],
  [{ kind: 'timestamp', zoned: false, unit: 'nanos' }, `'1969-12-31 23:59:59.999999999'`],
  [{ kind: 'timestamp', zoned: true, unit: 'nanos' }, `'2026-01-01 00:00:00.000000001Z'`],
];

test.each([
  ['without reading it', ORDINARY, false],
  [
    'where some columns must be read',
    [...ORDINARY.slice(0, 3), ...AWKWARD, ...ORDINARY.slice(3, 6)],
    true,
  ],
])('a new file gets the statistics of its rows, %s', async (_, columns, isRead) => {
  const stored = columns.map(([type], index) =>
    typeof type === 'string' ? parseDdl(`c${index} ${type}`)[0] : namedField(`c${index}`, type),
  );
  const values = columns.map(([, ...given], index) => {
    const cases = given.map(
      (value, at) => `WHEN ${at} THEN CAST(${value} AS ${sqlType(stored[index].type)})`,
    );
    return `CASE range // 2048 % ${given.length} ${cases.join(' ')} END AS c${index}`;
  });
  await testContext().database.withSession(UNATTENDED, async (session) => {
    const [file] = await copyToFolder(session, join(tempFolder(), 'files'), {
      sql: `SELECT ${values.join()} FROM range(8192)`,
      stored,
      isSplit: false,
      isSorted: false,
      fileBytes: 2 ** 30,
      parquet: { rowGroupBytes: 2 ** 17 },
    });
    const queries = vi.spyOn(session, 'rows');
    const contents = await contentsOf(session, file, stored);
    expect(queries.mock.calls).toEqual(isRead ? [[expect.not.stringContaining('"c0"')]] : []);
    expect(contents).toEqual(await measure(session, file.path, stored));
    const groups = 'FROM parquet_file_metadata($1) SELECT num_row_groups >= 4';
    expect(await session.rows(groups, [file.path])).toEqual([[true]]);
  });
});
