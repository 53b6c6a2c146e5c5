import { defineConfig } from '@playwright/test';
import journeys from '../../playwright.config';

export default defineConfig({
  ...journeys,
  testDir: '.',
  globalSetup: '../setup/journeys.mjs',
  // Each run empties its folder, and the journeys may be running beside this one.
  outputDir: '../../out/install-results',
  timeout: 15 * 60_000,
  expect: { timeout: 90_000 },
});
