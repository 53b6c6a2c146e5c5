import { expect, test } from 'vitest';
import { cliJson, cliText, refusal, runCli, scratchFolder } from '../support/cli';
import { evolving } from '../support/evolving';

/** Version 2 multiplies one total by 100. */
async function spoilt() {
  const table = await evolving('delta', 'id BIGINT, total INT');
  await table.append(Array.from({ length: 30 }, (_, id) => ({ id, total: 10 + id })));
  await table.apply({ kind: 'update', set: ['total = total * 100'], where: 'id = 7' });
  return table.path;
}

test('a bad value is traced from the history to its row', async () => {
  const table = await spoilt();
  const bad = ['--where', 'total > 1000'];
  expect(await cliText('history', table)).toContain('2  The maximum of total rose from 39 to 1700');
  expect(await cliJson('history', table, '--column', 'total', '--limit', '1')).toMatchObject({
    points: [{ version: '2', nulls: 0, max: '1700' }],
    flags: [{ version: '2', kind: 'maximum' }],
  });
  expect(await cliText('bisect', table, ...bad)).toContain(
    '1 row matches now. It began at 2: UPDATE',
  );
  expect((await cliJson('blame', table, ...bad, '--key', 'id')).changes).toMatchObject([
    {
      version: '2',
      kind: 'changed',
      changed: ['total'],
      before: { total: 17 },
      after: { total: 1700 },
    },
  ]);
  expect((await cliJson('blame', table, '--last', '--where', 'id IN (6, 7)')).rows).toMatchObject([
    { version: '1', row: { id: 6 } },
    { version: '2', row: { id: 7 } },
  ]);
  expect(await cliJson('diff', table, '1', '2', ...bad, '--key', 'id')).toMatchObject({
    changedCells: [{ column: 'total', cells: 1 }],
  });
  expect(await refusal(['blame', table])).toContain('--where');
});

test('a key is suggested, remembered, and then named where it would help', async () => {
  const table = await spoilt();
  const env = { LAKEWRIGHT_DATA_DIR: scratchFolder() };
  const run = async (...args: string[]) => (await runCli(args, { env })).stdout;
  expect(await run('key', table)).toContain('--remember id');
  await run('key', table, '--remember', 'id');
  expect(await run('blame', table, '--where', 'id = 7')).toContain('is id. Add --key id');
  await run('key', table, '--forget');
  expect(await run('diff', table, '1', '2', '--rows')).toContain('Add --key COLUMN');
});
