import { expect, test as base } from '@playwright/test';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { answerDialogs, chooseMenuItem, launchApp } from '../support/app';
import { cliPath } from '../support/build';
import { inDemo, removeDemo, restoreDemo } from './demo';

const test = base.extend<{ folder: string; shell: Awaited<ReturnType<typeof launchApp>> }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads this pattern
  folder: async ({}, use) => {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'lakewright-shell-')));
    await use(folder);
    rmSync(folder, { recursive: true });
  },
  shell: async ({ folder }, use) => {
    const shell = await launchApp({ userData: folder });
    await use(shell);
    await shell.close();
  },
});

/** Calls through the preload bridge, and gives the outcome. */
function ask(page, method: string, input: unknown = {}) {
  return page.evaluate(
    (call) =>
      new Promise((resolve) => {
        const id = crypto.randomUUID();
        window.lakewright.onReply(
          (reply) => reply.id === id && reply.type !== 'progress' && resolve(reply),
        );
        window.lakewright.post({ type: 'call', id, ...call });
      }),
    { method, input },
  );
}

async function recordCommands(page) {
  await page.evaluate(() => {
    window.commands = [];
    window.lakewright.onCommand((command) => window.commands.push(command));
  });
  return () => page.evaluate(() => window.commands);
}

test('the page is sandboxed, and has the bridge and nothing else', async ({
  shell: { app, page },
  folder,
}) => {
  const preferences = await app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].webContents.getLastWebPreferences(),
  );
  expect(preferences).toMatchObject({
    sandbox: true,
    contextIsolation: true,
    nodeIntegration: false,
    webSecurity: true,
    webviewTag: false,
  });
  expect(
    await page.evaluate(() => [typeof require, typeof process, Object.keys(window.lakewright)]),
  ).toEqual(['undefined', 'undefined', ['post', 'onReply', 'onCommand', 'pathOfFile']]);
  expect(
    await app.evaluate(({ session }) => session.defaultSession.getSpellCheckerLanguages()),
  ).toEqual([]);
  expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied');

  expect(await ask(page, 'demo.create', { path: join(folder, 'lake') })).toMatchObject({
    error: { message: 'A window cannot call demo.create.' },
  });
  expect(await ask(page, 'table.info', { address: 7 })).toMatchObject({
    error: { code: 'invalid-input' },
  });
});

test('the page runs no inline script, reaches no server and goes nowhere', async ({
  shell: { app, page },
}) => {
  const requests: unknown[] = [];
  const server = createServer((request, response) =>
    response.end(String(requests.push(request.url))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  try {
    const seen = await page.evaluate(async (url) => {
      document.head.append(
        Object.assign(document.createElement('script'), { text: 'window.ran = true' }),
      );
      const fetched = await fetch(url, { mode: 'no-cors' }).then(Boolean, () => false);
      return { ran: 'ran' in window, fetched, opened: window.open(url) !== null };
    }, url);
    expect(seen).toEqual({ ran: false, fetched: false, opened: false });

    const wasStopped = await app.evaluate(({ BrowserWindow }, url) => {
      const { webContents } = BrowserWindow.getAllWindows()[0];
      void webContents.executeJavaScript(`location.href = '${url}'`);
      return new Promise((resolve) =>
        webContents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented)),
      );
    }, url);
    expect(wasStopped).toBe(true);

    // The session itself refuses, whatever the page's policy allows.
    await expect(app.evaluate(({ net }, url) => net.fetch(url), url)).rejects.toThrow(
      'ERR_BLOCKED_BY_CLIENT',
    );
    expect(requests).toEqual([]);
  } finally {
    server.close();
  }
});

test('menus and a second launch send commands to the window', async ({
  shell: { app, page },
  folder,
}) => {
  const commands = await recordCommands(page);
  await chooseMenuItem(app, 'view-history');
  const second = spawn(process.execPath, [cliPath, '.'], {
    cwd: folder,
    env: { ...process.env, LAKEWRIGHT_DATA_DIR: folder },
  });
  expect(await once(second, 'exit')).toEqual([0, null]);
  await expect.poll(commands).toEqual([
    { name: 'show-view', view: 'history' },
    { name: 'open-path', path: folder },
  ]);
  const accelerators = await app.evaluate(({ Menu }) =>
    ['view-overview', 'view-files', 'quick-open'].map(
      (id) => Menu.getApplicationMenu()?.getMenuItemById(id)?.accelerator,
    ),
  );
  expect(accelerators).toEqual(['CmdOrCtrl+1', 'CmdOrCtrl+6', 'CmdOrCtrl+K']);
});

test('the theme, recent lakes and window size outlast a restart', async ({ folder }) => {
  const first = await launchApp({ userData: folder });
  await ask(first.page, 'shell.saveSettings', { theme: 'dark', recentLakes: [folder] });
  await first.app.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0].setSize(1000, 700),
  );
  await first.close();

  const { app, close } = await launchApp({ userData: folder });
  const state = await app.evaluate(({ BrowserWindow, Menu, nativeTheme }) => ({
    size: BrowserWindow.getAllWindows()[0].getSize(),
    theme: nativeTheme.themeSource,
    recent: Menu.getApplicationMenu()?.getMenuItemById('recent-0')?.label,
  }));
  await close();
  expect(state).toEqual({ size: [1000, 700], theme: 'dark', recent: folder });
});

test('exports and plans go where the dialogs say', async ({ shell: { app, page }, folder }) => {
  // A lake that is there is opened as it is. The story journey has the app write one.
  restoreDemo();
  cpSync(inDemo('shop'), join(folder, 'demo', 'shop'), { recursive: true });
  removeDemo();
  const { value: lake } = await ask(page, 'shell.openDemo');
  expect(lake).toBe(join(folder, 'demo'));
  const { tables } = (await ask(page, 'lake.tables', { path: lake })).value;
  const { address } = tables.find(({ format, name }) => format === 'delta' && name === 'orders');

  await answerDialogs(app, null);
  expect(await ask(page, 'shell.exportRows', { address, format: 'jsonl' })).toMatchObject({
    value: null,
  });
  await answerDialogs(app, join(folder, 'rows.jsonl'));
  await ask(page, 'shell.exportRows', { address, format: 'jsonl' });
  const lines = readFileSync(join(folder, 'rows.jsonl'), 'utf8').trimEnd().split('\n');
  expect(await ask(page, 'rows.count', { address })).toMatchObject({ value: lines.length });

  const { value: plan } = await ask(page, 'plan.create', {
    address,
    intent: { kind: 'restore', to: '1' },
  });
  await answerDialogs(app, join(folder, 'plan.json'));
  await ask(page, 'shell.savePlan', { address, plan });
  expect(await ask(page, 'shell.openPlanFile')).toMatchObject({ value: { plan, conflict: null } });
});
