import { test as base, expect, type Locator, type Page } from '@playwright/test';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { channels } from '../../src-main/contract/transport/channels';
import { answerDialogs, chooseMenuItem, launchApp } from '../support/app';
import { inDemo, removeDemo, restoreDemo } from './demo';

export { cli } from './cli';

/** What a user does on the app's page, by the names that they see. */
export function controls(page: Page) {
  const dialog = page.getByRole('dialog');
  return {
    page,
    dialog,
    status: page.getByLabel('Status', { exact: true }),
    commits: page.getByRole('listbox', { name: 'Commits' }).getByRole('option'),
    button: (name: string | RegExp) => page.getByRole('button', { name, exact: true }),
    grid: (name: string) => page.getByRole('grid', { name, exact: true }),
    show: (view: string) =>
      page.getByRole('tablist', { name: 'Views' }).getByRole('tab', { name: view }).click(),
    /** Picks one of a segmented control's choices. */
    part: (name: string) => page.getByRole('radio', { name, exact: true }).click(),
    async choose(menu: string, item: string | RegExp) {
      await page.getByRole('button', { name: menu, exact: true }).click();
      await page.getByRole('menuitem', { name: item }).click();
    },
    async enter(label: string | RegExp, text: string) {
      const field = page.getByRole('textbox', { name: label });
      await field.fill(text);
      await field.press('Enter');
    },
    async goTo(table: string) {
      await expect(page.getByRole('tree', { name: 'Tables' })).toBeVisible();
      await page.keyboard.press('ControlOrMeta+k');
      await dialog.getByRole('combobox').fill(table);
      await expect(dialog.getByRole('option', { selected: true })).toContainText(table);
      await page.keyboard.press('Enter');
      await expect(page.getByRole('heading', { level: 1 })).toHaveText(table);
    },
  };
}

export async function startWindow(options?: Parameters<typeof launchApp>[0]) {
  const launched = await launchApp(options);
  const { app, page } = launched;
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
  // Without a graphics card, a moving progress bar takes time from the work that it shows.
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await expect(page.getByRole('heading').first()).toBeVisible();
  return {
    ...launched,
    ...controls(page),
    faults,
    clipboard: () => app.evaluate(({ clipboard }) => clipboard.readText()),
    async open(folder: string) {
      await answerDialogs(app, folder);
      await chooseMenuItem(app, 'open-folder');
    },
  };
}

export type AppWindow = Awaited<ReturnType<typeof startWindow>>;

/** Answers the next call of `method` in the engine's place, for a screen that is costly to reach. */
export function answerNext({ app }: AppWindow, method: string, value: unknown) {
  return app.evaluate(
    ({ BrowserWindow }, { request, reply, method, value }) => {
      const { webContents } = BrowserWindow.getAllWindows()[0];
      const { ipc } = webContents;
      const [listener] = ipc.listeners(request) as ((...args: unknown[]) => void)[];
      ipc.removeAllListeners(request).on(request, (event, message) => {
        if (message.method !== method) return listener(event, message);
        ipc.removeAllListeners(request).on(request, listener);
        webContents.send(reply, { id: message.id, type: 'result', value });
      });
    },
    { ...channels, method, value },
  );
}

export function cellsOf(grid: Locator, row: number) {
  return grid.locator(`[aria-rowindex="${row + 1}"]`).getByRole('gridcell');
}

/** `window` is one app for many tests, back at its welcome screen for each. */
export const test = base.extend<{ window: AppWindow; folder: string }, { shared: AppWindow }>({
  shared: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from it.
    async ({}, use) => {
      const window = await startWindow();
      await use(window);
      await window.close();
    },
    { scope: 'worker' },
  ],
  async window({ shared }, use) {
    await use(shared);
    expect(shared.faults.splice(0)).toEqual([]);
    await shared.page.emulateMedia({ colorScheme: null });
    await shared.page.reload();
    await expect(shared.page.getByRole('heading', { name: 'Lakewright' })).toBeVisible();
  },
  // eslint-disable-next-line no-empty-pattern -- As above.
  async folder({}, use) {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'lakewright-lake-')));
    await use(folder);
    rmSync(folder, { recursive: true, force: true });
  },
});

const shownDemo = new WeakSet<AppWindow>();

/** Gives the tests of one file a fresh demo lake, and a way to name paths in it. */
export function demoLake() {
  test.beforeAll(async ({ shared }) => {
    // Each file's lake has the same path, under which the app keeps catalogs, keys and drafts.
    if (shownDemo.has(shared)) {
      await shared.close();
      Object.assign(shared, await startWindow());
    }
    shownDemo.add(shared);
    restoreDemo();
  });
  test.afterAll(removeDemo);
  return inDemo;
}
