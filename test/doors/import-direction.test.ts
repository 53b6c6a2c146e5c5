import { Linter } from 'eslint';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { importDirection } from '../setup/import-direction.mjs';

function faults(file: string, code: string) {
  const config = {
    files: ['**/*.ts'],
    plugins: { own: { rules: { direction: importDirection } } },
    rules: { 'own/direction': 'error' },
  };
  const path = resolve(import.meta.dirname, '../..', file);
  return new Linter().verify(code, config as Linter.Config, path).map(({ message }) => message);
}

test.each([
  ['src-main/engine/model/a.ts', "import '../delta/log'", 'model cannot import formats'],
  ['src-main/engine/delta/a.ts', "import('../operations/b')", 'formats cannot import operations'],
  ['src-main/service/a.ts', "export * from '../cli/b'", 'service cannot import doors'],
  ['src-main/engine/delta/a.ts', "import '../iceberg/b'", 'One format cannot import another'],
  ['src-main/service/a.ts', "import 'electron'", 'Only the doors import Electron'],
  ['src-renderer/a.ts', "import '../src-main/service'", 'knows only the contract'],
  ['src-main/contract/a.ts', "import 'node:fs'", 'no Node'],
  ['src-main/engine/stray/a.ts', "import '../model/b'", 'belongs to no layer'],
])('%s may not %s', (file, code, message) => {
  expect(faults(file, code)).toEqual([expect.stringContaining(message)]);
});

test('imports that run downwards pass', () => {
  expect(faults('src-main/cli/a.ts', "import '../service'; import 'electron'")).toEqual([]);
  expect(faults('src-renderer/a.ts', "import '../src-main/contract/host'")).toEqual([]);
});
