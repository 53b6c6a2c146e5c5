import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cliJson, runCli } from '../support/cli';
import { evolving } from '../support/evolving';
import { fingerprint, tempFolder } from '../support/lake';

test('review and alter exit as documented, and consent never comes from a plan file', async () => {
  const table = await evolving('delta', 'id int, a int');
  await table.append([{ id: 1, a: null }]);
  const [before, plan] = [fingerprint(table.path), join(tempFolder(), 'plan.json')];
  const run = (command, ...rest) => runCli([command, table.path, ...rest]);
  const rename = 'RENAME COLUMN a TO b';
  const results = await Promise.all([
    run('review', 'ADD COLUMN c string'),
    run('review', rename),
    run('alter', 'ALTER COLUMN a SET NOT NULL', '--yes'),
    run('alter', rename, '--yes'),
    run('alter', rename, '--upgrade-protocol', '--save-plan', plan),
  ]);
  expect(results.map(({ code }) => code)).toEqual([0, 1, 2, 2, 0]);
  expect(results[2].stdout).toMatch(/id +a\n +1 +NULL/);
  expect(await runCli(['apply', plan, '--yes'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--upgrade-protocol'),
  });
  expect(fingerprint(table.path)).toEqual(before);

  const { result } = await cliJson('apply', plan, '--yes', '--upgrade-protocol');
  expect(result).toMatchObject({ outcome: 'committed', version: '2' });
  expect((await run('lineage')).stdout).toContain('a int (version 0) → b int (version 2)');
}, 60_000);
