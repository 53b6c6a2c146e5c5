import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;
const otherEngines = ['test/interop/**/*.test.ts', 'test/contracts/**/*.test.ts'];
const frontEnds = ['test/cli/**/*.test.ts', 'test/front-ends/**/*.test.ts'];
const corpus = ['test/corpus/**/*.test.ts'];
/** Random histories, fuzzing and killed writers, which take too long for every run. */
const campaigns = [
  'test/engine/**/{model,*-model,*-property}.test.ts',
  'test/engine/conflicts/killed.test.ts',
  'test/engine/lake/interleaved.test.ts',
  'test/engine/maintenance/histories.test.ts',
  'test/engine/schema/sequences.test.ts',
  'test/fuzz/{decoders,documents,tables,text}.test.ts',
];
/** Every kind of damage, large inputs and long stories. CI runs them after `npm test`. */
const long = [
  'test/engine/{delta,iceberg}/{doctor,invariants}.test.ts',
  'test/engine/delta/{inference,large-checkpoint}.test.ts',
  'test/engine/iceberg/histories.test.ts',
  'test/engine/lake/revert.test.ts',
  'test/engine/maintenance/{log-cleanup,sparing}.test.ts',
  'test/engine/operations/{recorded-statistics,repair,trace}.test.ts',
  'test/engine/storage/{costs,large-tables}.test.ts',
  'test/engine/support-matrix.test.ts',
  'test/engine/undo/merge.test.ts',
  'test/faults/full-disk.test.ts',
  'test/fuzz/{hostile,limits,parquet-limits}.test.ts',
  'test/released/promises.test.ts',
];
/** `test:long` runs these too, but has a fault strike at only some of their writes. */
const sweeps = ['test/faults/full-disk.test.ts', 'test/engine/operations/repair.test.ts'];
/** The longest of the tests that other engines judge, for which CI has no time. */
const longInterop = [
  'test/interop/{rig,mutations}/*.test.ts',
  'test/interop/incidents/incidents.test.ts',
  'test/interop/conflicts/crowd.test.ts',
  'test/interop/consumers/verdicts.test.ts',
  'test/interop/delta/{history,reading,restoring,skipping,writing}.test.ts',
  'test/interop/undo.test.ts',
];
const withEngines = {
  globalSetup: ['test/interop/harness/global-setup.ts'],
  fileParallelism: false,
  testTimeout: 10 * MINUTE,
  hookTimeout: 15 * MINUTE,
};
const inProcess = {
  // Loading the engine anew would add over a second to every file.
  isolate: false,
  testTimeout: 4 * MINUTE,
  hookTimeout: 4 * MINUTE,
};

export default defineConfig({
  test: {
    // Otherwise the name of every test that takes over 300 ms is printed.
    slowTestThreshold: 15 * MINUTE,
    projects: [
      {
        plugins: [svelte({ configFile: false })],
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...frontEnds, ...otherEngines, ...corpus, ...campaigns, ...long],
          ...inProcess,
        },
      },
      { test: { name: 'long', include: long, ...inProcess } },
      { test: { name: 'campaigns', include: [...campaigns, ...sweeps], ...inProcess } },
      {
        test: {
          name: 'front-ends',
          include: frontEnds,
          env: { LAKEWRIGHT_CLI_THREAD: '1' },
          setupFiles: ['test/support/clear-scratch.ts'],
          ...inProcess,
        },
      },
      { test: { name: 'interop', include: otherEngines, exclude: longInterop, ...withEngines } },
      { test: { name: 'long-interop', include: longInterop, ...withEngines } },
      { test: { name: 'corpus', include: corpus, testTimeout: 5 * MINUTE } },
    ],
  },
});
