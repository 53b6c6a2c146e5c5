import js from '@eslint/js';
import svelte from 'eslint-plugin-svelte';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { importCycles } from './test/setup/import-cycles.mjs';
import { importDirection } from './test/setup/import-direction.mjs';

const source = ['src-main/**/*.ts', 'src-renderer/**/*.{ts,svelte}'];

export default defineConfig(
  globalIgnores(['out', '.tools', 'test-results']),
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: source,
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, extraFileExtensions: ['.svelte'] } },
    plugins: {
      lakewright: {
        rules: { 'import-direction': importDirection, 'import-cycles': importCycles() },
      },
    },
    rules: {
      'lakewright/import-direction': 'error',
      'lakewright/import-cycles': 'error',
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    files: ['src-renderer/**/*.{svelte,svelte.ts}'],
    extends: [svelte.configs.recommended],
    languageOptions: { parserOptions: { parser: typescript.parser } },
  },
  // ESLint sees no types across .svelte imports. svelte-check does.
  { files: ['**/*.svelte'], extends: [typescript.configs.disableTypeChecked] },
);
