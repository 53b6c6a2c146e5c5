import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { cliJson, cliText, refusal, runCli, scratchFolder, startCli } from '../support/cli';
import { BIG_ID, commitFile, longTable, ordersTable } from '../support/orders';

let orders: string;
let long: string;
beforeAll(async () => {
  [orders, long] = await Promise.all([ordersTable(), longTable(25_000)]);
});

test('tables lists a lake', async () => {
  expect(await cliText('tables', dirname(orders))).toContain(`delta   ${orders}\n`);
  expect(await cliJson('tables', dirname(orders))).toMatchObject({
    tables: [{ name: 'orders', format: 'delta', address: { table: orders } }],
    problems: [],
  });
});

test('info describes any version', async () => {
  const text = await cliText('info', orders, '--at', '1');
  expect(text).toMatch(/^Version +1, .*\(the latest is 3\)$/m);
  expect(text).toMatch(/^ {2}amount +decimal\(38,2\)$/m);
  expect(await cliJson('info', orders)).toMatchObject({
    format: 'delta',
    version: '3',
    files: 1,
    rows: 3,
    columns: [{ name: 'id' }, { name: 'amount' }, { name: 'note' }],
  });
});

describe('history', () => {
  const versions = async (...args: string[]) =>
    (await cliJson('history', orders, ...args)).commits.map(({ version }) => version);

  test('lists and filters commits', async () => {
    expect(await versions()).toEqual(['3', '2', '1', '0']);
    expect(await versions('--category', 'append', '--category', 'create')).toEqual(['2', '1', '0']);
    expect(await versions('--until', '2001-01-01T00:00:00Z')).toEqual([]);
  });

  test('says when --limit left some out', async () => {
    const lines = (await cliText('history', orders, '--limit', '1')).trimEnd().split('\n');
    expect(lines).toEqual([
      expect.stringMatching(/^Version +Time +Operation/),
      expect.stringMatching(/^ +3 .* \+3 -3 +\+1 -2 +3/),
      'There are older commits. Leave out --limit for all.',
    ]);
  });

  test("prints a commit's actions as they were written", async () => {
    const written = readFileSync(commitFile(orders, 2), 'utf8').trimEnd().split('\n');
    const { actions } = await cliJson('history', orders, '--actions', '2');
    expect(actions.map(({ json }) => json)).toEqual(written);
    expect(await cliText('history', orders, '--actions', '2')).toContain(written[0]);
  });
});

test('files shows what a predicate skips', async () => {
  const args = ['files', orders, '--at', '2', '--where', 'id < 3'];
  expect(await cliJson(...args)).toMatchObject({
    version: '2',
    kept: { files: 1, rows: 2 },
    skipped: { files: 1, rows: 1 },
    files: [{ rows: 2, skipped: false }],
  });
  const text = await cliText(...args, '--show', 'all');
  expect(text).toMatch(/^Skipped +1 row in 1 file/m);
  expect(text).toMatch(/^skipped +1 .*\.parquet$/m);
});

describe('diff', () => {
  test('lists files', async () => {
    const { files, fileChanges } = await cliJson('diff', orders, '2', '3');
    expect(files).toEqual({ added: 1, removed: 2, changed: 0 });
    expect(fileChanges.map(({ change }) => change).sort()).toEqual(['added', 'removed', 'removed']);
  });

  test('pairs rows by key, with every digit', async () => {
    const text = await cliText('diff', orders, '2', '3', '--key', 'id');
    expect(text).toContain('1 added, 1 removed, 1 changed');
    expect(text).toMatch(/^ {2}~ +1 +10\.50 → 0\.00 +first$/m);
    const json = await cliText('diff', orders, '2', '3', '--key', 'id', '--json');
    expect(json).toContain(`"before":{"id":${BIG_ID},"amount":12345678901234567890123.45,`);
    expect(JSON.parse(json).rowChanges).toContainEqual(
      expect.objectContaining({ kind: 'changed', changed: ['amount'] }),
    );
  });

  test('lists every row once, over several pages, or says that it has not', async () => {
    const { rowChanges } = await cliJson('diff', long, '0', '1', '--rows');
    expect([rowChanges.length, new Set(rowChanges.map(({ after }) => after.id)).size]).toEqual([
      25_000, 25_000,
    ]);
    expect(await cliText('diff', long, '0', '1', '--rows', '--limit', '2')).toContain(
      'Showing 2 of 25,000 rows.',
    );
  });
});

describe('query', () => {
  test('aligns values, tells null from text, and escapes control characters', async () => {
    expect(await cliText('query', orders, 'select id, note from t order by id', '--at', '2')).toBe(
      [
        '              id  note',
        '               1  first',
        '               2  NULL',
        `${BIG_ID}  "=1+1\\u001b[2J\\n"`,
        '(3 rows)\n',
      ].join('\n'),
    );
    expect(
      await cliText('query', orders, `select 'NULL' a, '' b, 'x' || chr(27) || chr(155) c`),
    ).toContain('"NULL"  ""  x\\u001b\\u009b\n');
  });

  test('keeps every digit in JSON', async () => {
    const json = await cliText(
      'query',
      orders,
      'select max(id) as id from t',
      '--at',
      '2',
      '--json',
    );
    expect(json).toContain(`{"id":${BIG_ID}}`);
    expect(JSON.parse(json)).toMatchObject({ version: '2', columns: [{ name: 'id' }] });
  });

  test('refuses anything but a SELECT', async () => {
    const { code, stdout } = await runCli(['query', orders, "copy t to 'out.csv'", '--json']);
    expect([code, JSON.parse(stdout).error.code]).toEqual([2, 'query-refused']);
  });
});

describe('export', () => {
  const big = ['--at', '2', '--where', 'id > 2'];

  test('writes exact JSON Lines', async () => {
    expect(await cliText('export', orders, ...big, '--format', 'jsonl')).toBe(
      `{"id":${BIG_ID},"amount":12345678901234567890123.45,"note":"=1+1\\u001b[2J\\n"}\n`,
    );
  });

  test('disarms formulas in CSV, unless told not to', async () => {
    const { stdout, stderr } = await runCli(['export', orders, ...big, '--format', 'csv']);
    expect(stdout).toContain(`"'=1+1`);
    expect(stderr).toMatch(/put before 1 value.*--raw/s);
    expect(await cliText('export', orders, ...big, '--format', 'csv', '--raw')).toContain(`"=1+1`);
  });

  test('writes a file', async () => {
    const cwd = scratchFolder();
    const { stderr } = await runCli(
      ['export', orders, '--format', 'parquet', '--out', 'o.parquet'],
      { cwd },
    );
    expect(stderr).toBe(`Wrote 3 rows to ${join(cwd, 'o.parquet')}.\n`);
    expect(readFileSync(join(cwd, 'o.parquet'), 'latin1')).toMatch(/^PAR1.*PAR1$/s);
  });

  test('flushes everything before it exits', async () => {
    expect((await cliText('export', long, '--format', 'jsonl')).split('\n')).toHaveLength(25_001);
  });
});

describe('a long output', () => {
  const endless = () => ['query', long, 'select * from range(1000000000000)'];

  test.each([
    ['query', endless],
    ['export', () => ['export', long, '--format', 'jsonl']],
  ])('of %s ends quietly when its reader leaves', async (_, args) => {
    const { child, ended } = startCli(args());
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  });

  test('stops at Ctrl-C, and is still JSON', async () => {
    const { child, ended } = startCli([...endless(), '--json']);
    await once(child.stdout, 'data');
    child.kill('SIGINT');
    const { code, stdout } = await ended;
    expect([code, JSON.parse(stdout).error.code]).toEqual([130, 'cancelled']);
  });

  test.runIf(process.platform === 'linux')('fails on a full disk', async () => {
    const wrapper = ['sh', '-c', '"$@" > /dev/full', 'sh'];
    expect(await refusal(['export', long, '--format', 'csv'], { wrapper })).toContain(
      'the disk is full',
    );
  });
});

describe('a message names the cause for', () => {
  test('a folder that is no table', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'notes.txt'), '');
    const { code, stdout, stderr } = await runCli(['info', folder, '--json']);
    expect([code, JSON.parse(stdout).error.code]).toEqual([2, 'not-a-table']);
    expect(stderr).toContain(folder);
  });

  test('an unreadable folder', async () => {
    const folder = join(scratchFolder(), 'locked');
    mkdirSync(folder, 0);
    onTestFinished(() => chmodSync(folder, 0o700));
    // Root reads anything, unless it gives up the capabilities that let it.
    const drop = '-dac_override,-dac_read_search';
    const wrapper =
      process.getuid?.() === 0 ? ['setpriv', `--bounding-set=${drop}`, `--inh-caps=${drop}`] : [];
    for (const command of ['info', 'tables', 'serve']) {
      expect(await refusal([command, folder], { wrapper })).toMatch(/locked.*: permission denied/);
    }
  });

  test('a broken log, whose good versions still open', async () => {
    const table = await ordersTable();
    truncateSync(commitFile(table, 3), 30);
    expect(await refusal(['info', table])).toContain('00000000000000000003.json');
    expect(await refusal(['export', table, '--format', 'jsonl'])).toContain(
      '00000000000000000003.json',
    );
    expect(await cliJson('info', table, '--at', '2')).toMatchObject({ version: '2', rows: 3 });
    expect(await cliText('history', table)).toContain('00000000000000000003.json');
  });

  test('a version out of range', async () => {
    expect(await refusal(['info', orders, '--at', '99'])).toMatch(/\b99\b.*\b3\b/s);
  });
});
