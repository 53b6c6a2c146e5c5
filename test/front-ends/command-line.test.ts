import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { commandLine } from '../../src-main/contract/command-line';

test('plain words stay plain', () => {
  const address = { table: 'shop.orders', catalog: 'sqlite:////lake/catalog.db' };
  expect(commandLine(address, { kind: 'restore', to: '41', withSchema: true })).toBe(
    'lakewright restore shop.orders --to 41 --with-schema --catalog sqlite:////lake/catalog.db',
  );
});

test("a table's own names stay words, for the shell and for the parser", () => {
  const table = `/it's $HOME; "a" *`;
  const line = commandLine({ table }, { kind: 'remove-ref', refKind: 'tag', name: '--yes' });
  const words = execFileSync('sh', ['-c', `printf '%s\\n' ${line}`], { encoding: 'utf8' });
  expect(words.trimEnd().split('\n')).toEqual([
    'lakewright',
    'tag',
    'remove',
    '--',
    table,
    '--yes',
  ]);
});

const source = { files: ['a.csv'], format: 'csv', delimiter: '\t', nulls: [''], headerLine: 0 };

test.each([
  [
    { kind: 'update', timeZone: 'UTC', set: ['a', 'b'], where: 'c' },
    'update t --set a --set b --where c --time-zone UTC',
  ],
  [
    { kind: 'merge', source, on: 'k', clauses: ['w'] },
    "merge t a.csv --on k --when w --input-format csv --delimiter tab --null '' --header-line 0",
  ],
  [
    { kind: 'deduplicate', keys: ['k'], keep: { end: 'lowest', column: 'c' } },
    'deduplicate t --key k --keep-lowest c',
  ],
  [{ kind: 'repair', accept: 'lossless', deep: true, advice: false }, 'repair t --deep'],
  [{ kind: 'vacuum', retainHours: 48, asOf: '2024-01-01T00:00:00Z' }, 'vacuum t --retain-hours 48'],
])('the options of %j', (intent, words) => {
  expect(commandLine({ table: 't' }, intent)).toBe(`lakewright ${words}`);
});
