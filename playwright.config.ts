import { defineConfig } from '@playwright/test';

/** The tours of every screen and key, and the longest stories. CI runs them after `npm test`. */
const long = /\b(screens|keyboard|faults|incident)\.spec\.ts$/;

export default defineConfig({
  testDir: 'test/e2e',
  projects: [
    { name: 'usual', testMatch: '*.spec.ts', testIgnore: long },
    { name: 'long', testMatch: long },
  ],
  globalSetup: './test/setup/journeys.mjs',
  // Windows share one screen, and so its focus and clipboard.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
});
