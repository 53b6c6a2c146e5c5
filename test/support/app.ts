import { _electron, type ElectronApplication } from '@playwright/test';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { appPath } from './build';

interface LaunchOptions {
  /** A script that starts the app, in place of its own entry. */
  entry?: string;
  args?: string[];
  env?: Record<string, string>;
  /** Kept after `close`. By default the app gets a temporary folder. */
  userData?: string;
}

/** Starts the built app in real Electron, apart from the user's own settings and catalogs. */
export async function launchApp({
  entry = appPath,
  args = [],
  env = {},
  userData,
}: LaunchOptions = {}) {
  const folder = userData ?? mkdtempSync(join(tmpdir(), 'lakewright-app-'));
  const app = await _electron.launch({
    args: [entry, ...args],
    // Chromium's sandbox cannot start as root.
    chromiumSandbox: process.getuid?.() !== 0,
    colorScheme: null,
    env: {
      ...process.env,
      LAKEWRIGHT_DATA_DIR: folder,
      PYICEBERG_HOME: folder,
      AWS_EC2_METADATA_DISABLED: 'true',
      METADATA_SERVER_DETECTION: 'none',
      ...env,
    },
  });
  const page = await app.firstWindow();
  // Playwright would answer `beforeunload`, which Electron leaves to the app's own dialog.
  page.on('dialog', () => undefined);
  await answerDiscard(app, true);
  await page.waitForLoadState();
  const close = async () => {
    await app.close();
    if (!userData) rmSync(folder, { recursive: true, force: true });
  };
  return { app, page, userData: folder, close };
}

/** Answers the question whether to discard pending edits. Gives how often it was asked before. */
export function answerDiscard(app: ElectronApplication, discards: boolean) {
  return app.evaluate(({ dialog }, response) => {
    const { asked = 0 } = dialog.showMessageBoxSync as { asked?: number };
    const answer = Object.assign(() => (answer.asked++, response), { asked: 0 });
    dialog.showMessageBoxSync = answer;
    return asked;
  }, Number(discards));
}

/** Makes the native open and save dialogs answer with `path`, or be cancelled for null. */
export function answerDialogs(app: ElectronApplication, path: string | null) {
  return app.evaluate(({ dialog }, answer) => {
    const canceled = answer === null;
    dialog.showOpenDialog = async () => ({ canceled, filePaths: answer ? [answer] : [] });
    dialog.showSaveDialog = async () => ({ canceled, filePath: answer ?? '' });
  }, path);
}

/** Chooses a native menu item. Playwright's key presses never reach menu accelerators. */
export function chooseMenuItem(app: ElectronApplication, id: string) {
  return app.evaluate(({ Menu }, itemId) => {
    const item = Menu.getApplicationMenu()?.getMenuItemById(itemId);
    if (!item) throw new Error(`No menu item has the id ${itemId}.`);
    item.click();
  }, id);
}
