import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { testContext } from '../../support/lake';

function* numbers(count, onEach?) {
  for (let number = 0; number < count; number++) {
    onEach?.(number);
    yield [number];
  }
}

test.each([0, 2048, 4097])('a temporary table takes all of %i rows', (count) =>
  testContext().database.withSession(UNATTENDED, async (session) => {
    const table = await session.temporaryTable('n INTEGER', numbers(count));
    expect(await session.rows(`SELECT count(*), count(DISTINCT n) FROM ${table}`)).toEqual([
      [BigInt(count), BigInt(count)],
    ]);
  }),
);

test('rows are taken a chunk at a time, so that a cancel stops the load', async () => {
  const controller = new AbortController();
  let taken = 0;
  const rows = numbers(100_000, () => ++taken === 10 && controller.abort());
  const task = { ...UNATTENDED, signal: controller.signal };
  await expect(
    testContext().database.withSession(task, (session) =>
      session.temporaryTable('n INTEGER', rows),
    ),
  ).rejects.toMatchObject({ name: 'AbortError' });
  expect(taken).toBe(2048);
});

test('what does not fit in memory spills to a scratch folder', () =>
  testContext().database.withSession(UNATTENDED, async (session) => {
    await session.run(`SET memory_limit = '16MB'; SET threads = 1`);
    await session.run('CREATE TEMP TABLE large AS SELECT hash(range) FROM range(3000000)');
    const [[path]] = await session.rows('SELECT min(path) FROM duckdb_temporary_files()');
    expect(path).toContain(`${tmpdir()}/lakewright-${process.pid}-`);
  }));
