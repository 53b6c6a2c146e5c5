import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseDdl } from '../../../src-main/engine/expression';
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
