import { Linter } from 'eslint';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parser } from 'typescript-eslint';
import { expect, test } from 'vitest';
import { importCycles } from '../setup/import-cycles.mjs';
import { importDirection } from '../setup/import-direction.mjs';
import { tempFolder } from '../support/lake';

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
  ['src-main/service/a.ts', "export * from '../cli/b'", 'service cannot import front ends'],
  ['src-main/engine/delta/a.ts', "import '../iceberg/b'", 'One format cannot import another'],
  ['src-main/service/a.ts', "import 'electron'", 'Only the front ends import Electron'],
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

test('cycles are found between files, through types, and between features', () => {
  const root = tempFolder();
  const sources = {
    'src-main/contract/a.ts': "import type { B } from './b'",
    'src-main/contract/b.ts': "export * from './a'",
    'src-main/contract/c.ts': "import './a'",
    'src-renderer/features/x/a.ts': "import '../y/b'",
    'src-renderer/features/x/b.ts': "import '../../../src-main/contract/c'",
    'src-renderer/features/y/a.svelte': "<script>import '../x/b'</script>",
    'src-renderer/features/y/b.ts': '',
  };
  for (const [file, code] of Object.entries(sources)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), code);
  }
  const config = {
    files: ['**/*.ts'],
    languageOptions: { parser },
    plugins: { own: { rules: { cycles: importCycles(root) } } },
    rules: { 'own/cycles': 'error' },
  };
  const found = Object.entries(sources)
    .filter(([file]) => file.endsWith('.ts'))
    .flatMap(([file, code]) =>
      new Linter({ cwd: root }).verify(code, config as Linter.Config, join(root, file)),
    );
  expect(found.map(({ message }) => message.replaceAll(/src-\w+\/\w+\//g, ''))).toEqual([
    'Import cycle: a.ts → b.ts → a.ts',
    'Import cycle: b.ts → a.ts → b.ts',
    'Import cycle: x → y → x',
  ]);
});
