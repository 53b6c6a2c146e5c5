import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliJson, cliText, refusal, runCli, scratchFolder, startCli } from '../support/cli';
import { commitFile, ordersTable } from '../support/orders';

const hasCommitted = (table: string) => existsSync(commitFile(table, 4));
const rowsOf = async (table: string, ...args: string[]) =>
  (await cliText('export', table, '--format', 'jsonl', ...args)).split('\n').sort();

async function savedPlan() {
  const [table, file] = [await ordersTable(), join(scratchFolder(), 'plan.json')];
  const { savedTo, result } = await cliJson('restore', table, '--to', '2', '--save-plan', file);
  expect([savedTo, result, hasCommitted(table)]).toEqual([file, null, false]);
  return { table, file };
}

test('restore prints its plan and stops, then applies it with --yes', async () => {
  const table = await ordersTable();
  const plan = await cliText('restore', table, '--to', '1');
  expect(plan).toMatch(/^Restore version 1\n/);
  expect(plan).toMatch(/^ {2}Rows +3 +1 +2 +2$/m);
  expect(plan).toMatch(/^Undoes\n {2}3 .*WRITE.*rewrote 3 rows\n {2}2 .*added 1 row$/m);
  expect(plan).toContain('Add --yes to apply this plan.');
  expect(hasCommitted(table)).toBe(false);

  expect(await cliText('restore', table, '--to', '1', '--yes')).toContain(
    `Committed. The table is now at 4.\nTo undo: lakewright `,
  );
  expect(await rowsOf(table)).toEqual(await rowsOf(table, '--at', '1'));
});

test('revert undoes one commit, or lists what later ones changed', async () => {
  const table = await ordersTable();
  const refused = await runCli(['revert', table, '1', '--key', 'id', '--yes']);
  expect([refused.code, hasCommitted(table)]).toEqual([2, false]);
  expect(refused.stderr).toContain('--on-conflict keep');
  const [, id] = /no row .* 3 WRITE .* (\w{12}-\w{6})$/m.exec(refused.stdout) ?? [];
  const choices = ['--key', 'id', '--on-conflict', 'keep', '--override-cell', id];
  expect(await cliText('revert', table, '1', ...choices)).toMatch(/Conflicts +.*1 overridden/);
  const { plan, result } = await cliJson('revert', table, '3', '--yes');
  expect([plan.intent, result.outcome, result.version]).toEqual([
    { kind: 'revert', version: '3' },
    'committed',
    '4',
  ]);
  expect(await rowsOf(table)).toEqual(await rowsOf(table, '--at', '2'));
});

test('Delta has no refs to list or create', async () => {
  const table = await ordersTable();
  expect(await cliText('refs', table)).toBe('Delta Lake has no branches or tags.\n');
  expect(await refusal(['tag', 'create', table, 'good', '--yes'])).toMatch(/tags/);
});

describe('apply', () => {
  test('prints a saved plan, applies it with --yes, and then finds it overtaken', async () => {
    const { table, file } = await savedPlan();
    expect(await cliText('apply', file)).toMatch(/^Restore version 2\n/);
    expect(hasCommitted(table)).toBe(false);
    expect((await cliJson('apply', file, '--yes')).result.version).toBe('4');

    const { code, stdout, stderr } = await runCli(['apply', file, '--yes', '--json']);
    expect([code, JSON.parse(stdout).result.outcome]).toEqual([3, 'conflicted']);
    expect(stderr).toMatch(/Base: version 3\n.*\n│ ✗ 4 .* RESTORE[^]*○ Restore version 2/);
    expect(existsSync(commitFile(table, 5))).toBe(false);
  });

  test('finds the table where --table says', async () => {
    const { table, file } = await savedPlan();
    const elsewhere = join(scratchFolder(), 'orders');
    cpSync(table, elsewhere, { recursive: true, preserveTimestamps: true });
    await cliText('apply', file, '--table', elsewhere, '--yes');
    expect([hasCommitted(table), hasCommitted(elsewhere)]).toEqual([false, true]);
  });

  test.each([
    ['its target', (text: string) => text.replace(/("to": ?)"2"/, '$1"1"')],
    ['its effect', (text: string) => text.replace(/("removed": ?)3/, '$1 0')],
    ['its title', (text: string) => text.replace('Restore version 2', 'Do nothing')],
    ['its end', (text: string) => text.slice(0, -20)],
  ])('refuses a plan with %s tampered with', async (_, tamper) => {
    const { table, file } = await savedPlan();
    writeFileSync(file, tamper(readFileSync(file, 'utf8')));
    const { code, stdout } = await runCli(['apply', file, '--yes', '--json']);
    expect([code, JSON.parse(stdout).error.code, hasCommitted(table)]).toEqual([
      2,
      'invalid-plan',
      false,
    ]);
  });

  test('refuses a plan whose table was dropped and recreated', async () => {
    const { table, file } = await savedPlan();
    rmSync(table, { recursive: true });
    await ordersTable(table);
    const { code, stdout } = await runCli(['apply', file, '--yes', '--json']);
    expect([code, JSON.parse(stdout).error.code, hasCommitted(table)]).toEqual([
      2,
      'table-replaced',
      false,
    ]);
  });
});

describe('the exit code tells what became of a commit', () => {
  test.each([
    ['rival', 3, /conflict:.*RIVAL WRITE/s],
    ['disk-failure', 4, /outcome unknown:.*hint:/s],
    ['interrupt', 0, /A commit in flight will finish first/],
    ['bug', 70, /undefined is not a function/],
  ])('after a %s', async (fault, expected, message) => {
    const table = await ordersTable();
    const { code, stderr } = await runCli(['restore', table, '--to', '2', '--yes'], { fault });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(code).toBe(expected);
  });

  test('when nobody reads the plan', async () => {
    const table = await ordersTable();
    const { child, ended } = startCli(['restore', table, '--to', '2', '--yes']);
    child.stdout.destroy();
    expect([(await ended).code, hasCommitted(table)]).toEqual([0, true]);
  });
});
