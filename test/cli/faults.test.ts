import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { refusal, runCli, scratchFolder, startCli } from '../support/cli';
import { fingerprint } from '../support/lake';
import { longTable, ordersTable } from '../support/orders';

test('where DuckDB cannot write a file to its end, the table stays as it was', async () => {
  const table = await longTable(200_000);
  const [before, temporary] = [fingerprint(table), scratchFolder()];
  const message = await refusal(['delete', table, '--where', 'id = 7', '--yes'], {
    wrapper: ['sh', '-c', 'ulimit -f 64 && exec "$@"', 'sh'],
    env: { TMPDIR: temporary },
  });
  expect(message).toContain(`Cannot keep temporary files in ${temporary}: the file is larger`);
  expect([fingerprint(table), readdirSync(temporary)]).toEqual([before, []]);
});

test('a heap that fills in mid-query ends the command with a message', async () => {
  const hook = new URL('../support/leak-at-query.mjs', import.meta.url).href;
  const endless = 'SELECT count(*) FROM range(1000000000000000) WHERE hash(range) = 0';
  const { child, ended } = startCli(['query', await ordersTable(), endless], {
    env: { NODE_OPTIONS: `--max-old-space-size=256 --import ${hook}` },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const { code, stderr } = await ended;
  expect([code, stderr]).toEqual([70, expect.stringContaining('ran out of memory')]);
});

test("a killed run's temporary folder is removed by the next, and nothing else is", async () => {
  const [table, temporary] = [await longTable(1_000_000), scratchFolder()];
  const env = { TMPDIR: temporary };
  const startHeld = async () => {
    const run = startCli(['export', table, '--format', 'csv'], { env });
    onTestFinished(() => void run.child.kill('SIGKILL'));
    await once(run.child.stdout, 'data');
    run.child.stdout.pause();
    return {
      ...run,
      name: readdirSync(temporary).find((name) => name.includes(`-${run.child.pid}-`)),
    };
  };
  const [living, killed] = await Promise.all([startHeld(), startHeld()]);
  killed.child.kill('SIGKILL');
  await once(killed.child, 'exit');

  const precious = join(scratchFolder(), 'precious');
  writeFileSync(precious, '');
  const [link, otherMachine] = [
    killed.name.replace(/\w{6}$/, 'linked'),
    `lakewright-${killed.child.pid}-00000000-abcdef`,
  ];
  symlinkSync(join(precious, '..'), join(temporary, link));
  for (const name of [otherMachine, 'lakewright-orders']) mkdirSync(join(temporary, name));

  expect((await runCli(['query', table, 'SELECT 1'], { env })).code).toBe(0);
  expect(readdirSync(temporary).sort()).toEqual(
    [living.name, link, otherMachine, 'lakewright-orders'].sort(),
  );
  expect(existsSync(precious)).toBe(true);
});
