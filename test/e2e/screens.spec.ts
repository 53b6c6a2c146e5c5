import { expect } from '@playwright/test';
import { mkdirSync, readdirSync, writeFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { channels } from '../../src-main/contract/transport/channels';
import { answerDialogs, chooseMenuItem } from '../support/app';
import { audit } from './audit';
import { commitPath, countingTable, foreignTable } from './tables';
import { cli, demoLake, test, type AppWindow } from './window';

// Every view and dialog is audited here, except those that the keyboard journey passes.
const inLake = demoLake();

/** Audits what is open once it shows `text`, and closes it. */
async function visit(window: AppWindow, name: string, text: string | RegExp) {
  const { page } = window;
  const popup = page.locator('.floating').filter({ hasText: text });
  await expect(popup).toBeVisible();
  // Resizing could bring a button under the pointer, and its tooltip would take the Escape.
  await page.mouse.move(0, 0);
  await audit(window, name);
  await page.keyboard.press('Escape');
  await expect(popup).toBeHidden();
}

test('the welcome screen and its dialogs', async ({ window }) => {
  const { button } = window;
  await audit(window, 'welcome');
  await button(/^Connect to object storage/).click();
  await window.part('Access keys');
  await visit(window, 'connect', 'Secret access key');
  await button(/^Attach a catalog/).click();
  await window.part('Client credentials');
  await visit(window, 'attach', 'Client secret');
  await button(/^Keyboard shortcuts/).click();
  await visit(window, 'shortcuts', 'Everywhere');
});

test('looking at a table', async ({ window }) => {
  const { page, button } = window;
  await window.open(inLake());
  await window.goTo('inventory');
  await expect(page.getByRole('region', { name: 'Branches and tags' })).toBeVisible();
  await audit(window, 'overview');
  await button(/^Latest/).click();
  await visit(window, 'versions', 'append');
  await page.keyboard.press('ControlOrMeta+k');
  await visit(window, 'quick-open', 'shipments');
  await button('Examine every table').click();
  await visit(window, 'lake-doctor', '4 damaged');

  await window.show('History');
  await window.commits.filter({ hasText: 'stock-recount' }).click();
  await page.getByRole('tab', { name: 'Raw actions' }).click();
  await button('Filter by kind and date').click();
  await visit(window, 'history-filters', 'Until');
  await button('More actions').click();
  await visit(window, 'commit-menu', 'Show its data');
  await window.choose('More actions', 'Create a tag');
  await visit(window, 'tag', 'It will point at');

  await window.show('Compare');
  await button('Split view').click();
  await button('No key').click();
  await visit(window, 'compare', 'Columns that identify a row');
});

test('querying a table, and looking after its files', async ({ window }) => {
  const { page, button } = window;
  await window.open(inLake());
  await window.goTo('inventory');
  await window.show('SQL');
  await button('Run').click();
  await expect(window.grid('Result')).toBeVisible();
  await audit(window, 'sql');

  await window.show('Files');
  await window.enter('See which files', "depot = 'newark'");
  await expect(page.getByText(/^Skips \d/)).toBeVisible();
  await page.getByRole('listbox', { name: 'Data files' }).getByRole('option').first().click();
  await page.getByRole('tab', { name: 'Parquet footer' }).click();
  await expect(page.getByRole('region', { name: 'Row groups' })).toBeVisible();
  await audit(window, 'files');
  await window.part('Metadata');
  await expect(page.getByRole('tree', { name: 'Metadata files' })).toBeVisible();
  await audit(window, 'metadata');

  await window.show('Maintenance');
  await expect(button('Review expiry…')).toBeVisible();
  await audit(window, 'maintenance');
  await page.getByRole('spinbutton', { name: 'Keep the last' }).first().fill('1');
  await button('Review expiry…').click();
  await visit(window, 'plan-expiry', 'Cut-off');
});

test('changing rows, here or on Spark', async ({ window, folder }) => {
  const { page, button, dialog } = window;
  const file = join(folder, 'returns.csv');
  writeFileSync(file, 'order_id,status,reason\n1,returned,too small\n');
  await window.open(inLake('shop', 'orders'));
  await window.show('Data');
  await button('Export…').click();
  await visit(window, 'export', 'JSON Lines');
  await window.choose('Change rows', 'Remove duplicates');
  await dialog.getByRole('checkbox', { name: 'order_id' }).check();
  await visit(window, 'duplicates', 'Which row stays');
  await window.choose('Change rows', 'Merge');
  await window.enter('File', file);
  await visit(window, 'merge', 'Reading options');
  await button('Import…').click();
  await window.enter('File', file);
  await dialog.getByText('Reading options').click();
  await visit(window, 'import', 'too small');

  await window.choose('Change rows', 'Update');
  await dialog.getByLabel('Column 1').selectOption('channel');
  await dialog.getByLabel('Value 1').fill("'returned'");
  await dialog.getByLabel('Where').fill('order_id % 50 = 0');
  await audit(window, 'update');
  await button('Review…').click();
  await expect(page.getByRole('table', { name: 'Sample rows' })).toBeVisible();
  await audit(window, 'plan-update');
  await button('On Spark…').click();
  await expect(dialog).toHaveCount(1);
  await visit(window, 'spark', 'UPDATE delta.');
  await button('Cancel').click();
  await expect(dialog.getByLabel('Value 1')).toHaveValue("'returned'");
});

test('making a table', async ({ window, folder }) => {
  const { button } = window;
  const orders = inLake('shop', 'orders');
  const parts = readdirSync(orders, { recursive: true, encoding: 'utf8' });
  const part = parts.find((name) => /part-.*\.parquet$/.test(name)) ?? '';
  mkdirSync(join(folder, 'day=2024-01-01'));
  cpSync(join(orders, part), join(folder, 'day=2024-01-01/a.parquet'));
  writeFileSync(join(folder, 'day=2024-01-01/b.parquet'), 'PAR1');
  await window.open(folder);
  await expect(button('Convert this folder…')).toBeVisible();
  await audit(window, 'no-tables');
  await button('Convert this folder…').click();
  await visit(window, 'convert', 'b.parquet');
  await button('New table from files…').click();
  await window.enter('File', join(folder, 'day=2024-01-01/a.parquet'));
  await visit(window, 'new-table', 'order_id');
});

test('a schema check that takes long can move to Spark', async ({ window, folder }) => {
  const { app, page, button } = window;
  const { path } = await countingTable(join(folder, 'numbers'), 1);
  // As on a huge table, the reading of the rows never ends.
  const release = await app.evaluateHandle(({ BrowserWindow }, channel) => {
    const { ipc } = BrowserWindow.getAllWindows()[0].webContents;
    const [listener] = ipc.listeners(channel) as ((...args: unknown[]) => void)[];
    ipc.removeAllListeners(channel).on(channel, (event, message) => {
      if (message.input?.skipData !== false) listener(event, message);
    });
    return () => void ipc.removeAllListeners(channel).on(channel, listener);
  }, channels.request);
  await window.open(path);
  await window.show('Schema');
  await page.getByRole('checkbox', { name: 'id is not null' }).check();
  await button('On Spark…').click();
  await visit(window, 'spark-check', 'Spark Connect address');
  await button('Stop').click();
  await expect(button('Review…')).toBeDisabled();
  await audit(window, 'schema-unchecked');
  await release.evaluate((restore) => restore());
  await button('Check').click();
  await expect(button('Review…')).toBeEnabled();
  await button('Discard').click();
});

test('a very wide table is drawn in part, and can be searched', async ({ window, folder }) => {
  const { page, button, dialog } = window;
  const names = Array.from({ length: 1000 }, (_, index) => `c${index}`);
  foreignTable(folder, Object.fromEntries(names.map((name) => [name, 'long'])));
  await window.open(folder);
  const rows = page.getByRole('region', { name: 'Columns' }).locator('tr');
  await expect(rows).toHaveCount(200);
  await button('Show more (800 left)').click();
  await expect(rows).toHaveCount(400);
  await page.getByLabel('Find a column').fill('C999');
  await expect(rows).toHaveText([/c999/]);
  await window.show('Schema');
  await window.part('Lineage');
  await expect(page.locator('[aria-label="Column lineage"] tbody tr')).toHaveCount(200);
  await window.show('Data');
  await window.choose('Change rows', 'Remove duplicates');
  await dialog.getByLabel('Find a column').fill('c999');
  await dialog.getByLabel('c999', { exact: true }).check();
  await dialog.getByLabel('Find a column').clear();
  await expect(dialog.locator('[type="checkbox"]')).toHaveCount(201);
  await expect(dialog.getByLabel('c999', { exact: true })).toBeChecked();
});

test('advice is repaired on request', async ({ window, folder }) => {
  const { page, button } = window;
  const { path } = await countingTable(join(folder, 'numbers'), 2);
  const checksum = commitPath(path, 1).replace('.json', '.crc');
  writeFileSync(checksum, 'not a checksum');
  await window.open(path);
  await window.show('Doctor');
  await expect(button('Review repair…')).toBeVisible();
  await audit(window, 'advice');
  await button('Salvage…').click();
  await visit(window, 'salvage', 'Leave out files');
  await button('Use a backup…').click();
  await visit(window, 'backup', 'Nothing in the folder is changed');
  await button('Review repair…').click();
  await button('Repair numbers').click();
  await expect(page.getByRole('heading', { name: 'No damage found', exact: true })).toBeVisible();
  expect(readdirSync(join(path, '_delta_log'))).toHaveLength(3);
});

test('a saved plan that reads a file asks first, and is never applied twice', async ({
  window,
  folder,
}) => {
  const { app, button, dialog } = window;
  const { path } = await countingTable(join(folder, 'numbers'), 1);
  const [rows, plan] = [join(folder, 'rows.jsonl'), join(folder, 'plan.json')];
  writeFileSync(rows, '{"id":2}\n');
  cli('import', path, rows, '--save-plan', plan);
  await answerDialogs(app, plan);
  const openPlan = async (answer: string) => {
    const asked = await app.evaluateHandle(({ dialog }, label) => {
      const questions: string[] = [];
      dialog.showMessageBox = async (
        _: unknown,
        { detail = '', buttons = [] }: Electron.MessageBoxOptions = { message: '' },
      ) => {
        questions.push(detail);
        return { response: buttons.indexOf(label), checkboxChecked: false };
      };
      return questions;
    }, answer);
    await chooseMenuItem(app, 'open-plan');
    await expect.poll(() => asked.jsonValue()).toEqual([expect.stringContaining(rows)]);
  };
  await openPlan('Cancel');
  await expect(dialog).toBeHidden();
  await openPlan('Review the Plan');
  await dialog.getByRole('button', { name: /1 row/ }).click();
  await expect(dialog).toBeHidden();
  await openPlan('Review the Plan');
  await expect(button('Plan again')).toBeVisible();
  await visit(window, 'plan-repeat', 'This plan has already been applied, as version 2');
  expect(JSON.parse(cli('info', path, '--json')).rows).toBe(2);
});
