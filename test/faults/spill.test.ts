import { describe, expect, test } from 'vitest';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { testContext } from '../support/lake';
import { failureOf } from './changes';

describe('a query that must spill', () => {
  test('says so when there is no room, and the next one runs', async () => {
    const { database } = testContext();
    const run = (sql) => database.withSession(UNATTENDED, (session) => session.rows(sql));
    await run(`SET threads = 1; SET memory_limit = '24MB'; SET max_temp_directory_size = '1MB'`);
    const spilling = 'CREATE TABLE big AS SELECT hash(range) FROM range(5000000)';
    expect(await failureOf(run(spilling))).toMatch(
      /^storage-failed: Cannot keep temporary files in .*: the disk is full/,
    );
    await run(`SET max_temp_directory_size = '1GB'`);
    expect(await run(spilling)).toEqual([[5_000_000n]]);
  });
});
