import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;
const otherEngines = ['test/interop/**/*.test.ts', 'test/contracts/**/*.test.ts'];
const frontEnds = ['test/cli/**/*.test.ts', 'test/front-ends/**/*.test.ts'];
const corpus = ['test/corpus/**/*.test.ts'];

export default defineConfig({
  test: {
    projects: [
      {
        plugins: [svelte({ configFile: false })],
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...frontEnds, ...otherEngines, ...corpus],
          // Loading the engine anew would add over a second to every file.
          isolate: false,
          testTimeout: 4 * MINUTE,
          hookTimeout: 4 * MINUTE,
        },
      },
      {
        test: {
          name: 'front-ends',
          include: frontEnds,
          testTimeout: 4 * MINUTE,
          hookTimeout: 4 * MINUTE,
        },
      },
      {
        test: {
          name: 'interop',
          include: otherEngines,
          globalSetup: ['test/interop/harness/global-setup.ts'],
          fileParallelism: false,
          testTimeout: 10 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
      { test: { name: 'corpus', include: corpus, testTimeout: 5 * MINUTE } },
    ],
  },
});
