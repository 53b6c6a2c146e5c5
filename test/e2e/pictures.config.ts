import { defineConfig } from '@playwright/test';
import journeys from '../../playwright.config';

/** `npm run docs:pictures` takes the manual's pictures again, in place. */
export default defineConfig({
  ...journeys,
  testDir: '.',
  projects: [{ testMatch: 'manual.pictures.ts' }],
  globalSetup: '../setup/journeys.mjs',
  outputDir: '../../test-results',
  workers: 1,
});
