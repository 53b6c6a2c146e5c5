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
