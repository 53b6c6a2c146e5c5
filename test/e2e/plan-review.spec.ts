import { expect } from '@playwright/test';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { channels } from '../../src-main/contract/transport/channels';
import { answerDialogs } from '../support/app';
import { audit } from './audit';
import { savePicture } from './pictures';
import { commitPath, countingTable, foreignTable } from './tables';
import { cellsOf, cli, test, type AppWindow } from './window';

async function photograph({ page }: AppWindow, name: string) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    await savePicture(page, `plan-${name}-${colorScheme}`);
  }
}

test('a double click on "Plan again" in a short window commits nothing', async ({
  window,
  folder,
}) => {
  const { page, dialog, button } = window;
  const table = await countingTable(folder, 2);
  await window.open(folder);
  await window.show('History');
  await window.commits.nth(1).click();
  const shorten = await page.context().newCDPSession(page);
  const size = { width: 1100, height: 480, deviceScaleFactor: 1, mobile: false };
  await shorten.send('Emulation.setDeviceMetricsOverride', size);
  await window.choose('Restore', 'Restore version 1');
  await expect(dialog).toContainText('lakewright restore');
  await table.append('SELECT 7::BIGINT AS id', 'RIVAL LOAD');

  // The second click comes once the new plan's button is under the pointer.
  await button('Plan again').hover();
  await page.mouse.down();
  await page.mouse.up();
  const commit = button('Restore version 1');
  await expect(dialog.getByRole('note', { name: 'Takes away' })).toContainText('2 rows');
  await expect(dialog.getByRole('button').last().and(page.locator(':hover'))).toHaveText(/Restore/);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await expect(commit).toBeEnabled();
  await photograph(window, 'short');
  expect(existsSync(commitPath(folder, 4))).toBe(false);

  await commit.click();
  await expect(window.status).toContainText('Version 4');
  await shorten.send('Emulation.clearDeviceMetricsOverride');
});

test('a plan names a changed cell far to the right, and stores none of its row', async ({
  window,
  folder,
}) => {
  const { app, page, dialog, button } = window;
  const names = Array.from({ length: 40 }, (_, index) => `field_${index + 1}`);
  const table = foreignTable(
    join(folder, 'wide'),
    Object.fromEntries(names.map((name) => [name, 'string'])),
  );
  await table.append(`SELECT ${names.map((name) => `'private ${name}' AS ${name}`).join(', ')}`);
  await window.open(table.path);
  await window.show('Data');
  await cellsOf(window.grid('Rows'), 1).first().click();
  for (const key of ['End', 'F2']) await page.keyboard.press(key);
  await window.enter('New value of field_40', 'typed');
  await button('Review edits…').click();

  await expect(dialog).toContainText(/Changed in these rows:\s*field_40/);
  await expect(dialog.locator('mark')).toHaveText('typed');
  await expect(dialog.locator('mark')).toBeInViewport({ ratio: 1 });
  await photograph(window, 'wide');
  const command = await dialog.getByRole('group', { name: 'Equivalent command' }).innerText();
  expect(command).not.toContain('private');
  expect(cli('edit', table.path, command.split("'")[1])).toContain('updates 1 row');

  const saved = join(folder, 'plan.json');
  await answerDialogs(app, saved);
  await button('Save plan…').click();
  await expect(dialog).toContainText('plan.json');
  await button('Edit 1 row').click();
  await expect(dialog).toBeHidden();
  const [commitInfo] = readFileSync(commitPath(table.path, 2), 'utf8').split('\n');
  expect(commitInfo).toContain('UPDATE');
  expect(readFileSync(saved, 'utf8') + commitInfo).not.toContain('private');
});

test('a plan leads with what it takes away, and folds the rest', async ({ window, folder }) => {
  const { dialog, button } = window;
  const table = foreignTable(folder, { id: 'long', email: 'string', note: 'string' });
  await table.append(`SELECT 1::BIGINT AS id, 'a' AS email, 'b' AS note`);
  await window.open(folder);
  await window.show('Schema');
  await window.choose('Change email', 'Drop');
  await button('Review…').click();

  await expect(dialog.getByRole('note', { name: 'Takes away' })).toContainText('the column email');
  await expect(dialog.getByText(/locks out/).first()).toBeVisible();
  const [general, unchanged] = [dialog.getByText(/^Streaming and/), dialog.getByText('id, note')];
  for (const folded of [general, unchanged]) await expect(folded).toBeHidden();
  await photograph(window, 'warnings');
  await audit(window, 'plan-warnings');
  for (const summary of ['Good to know', 'Stays as it is']) await dialog.getByText(summary).click();
  for (const unfolded of [general, unchanged]) await expect(unfolded).toBeVisible();
  await button('Cancel').click();
  await button('Discard').click();
});

test('a check on Spark that fails stays open, and says why', async ({ window, folder }) => {
  const { app, page, dialog, button } = window;
  const cluster = createServer((socket) => socket.destroy());
  await new Promise<void>((listening) => cluster.listen(0, '127.0.0.1', listening));
  const { port } = cluster.address() as AddressInfo;
  await countingTable(folder, 1);
  // As on a huge table, the reading of the rows on this machine never ends.
  const release = await app.evaluateHandle(({ BrowserWindow }, channel) => {
    const { ipc } = BrowserWindow.getAllWindows()[0].webContents;
    const [listener] = ipc.listeners(channel) as ((...args: unknown[]) => void)[];
    ipc.removeAllListeners(channel).on(channel, (event, message) => {
      if (message.input?.skipData !== false) listener(event, message);
    });
    return () => void ipc.removeAllListeners(channel).on(channel, listener);
  }, channels.request);
  await window.open(folder);
  await window.show('Schema');
  await page.getByRole('checkbox', { name: 'id is not null' }).check();
  await button('On Spark…').click();
  await dialog.getByLabel('Spark Connect address').fill(`sc://127.0.0.1:${port}`);
  await button('Check on Spark').click();

  await expect(dialog.getByRole('alert')).toContainText(`127.0.0.1:${port}`);
  await photograph(window, 'spark-failed');
  await release.evaluate((restore) => restore());
  cluster.close();
  await button('Cancel').click();
  await button('Discard').click();
});
