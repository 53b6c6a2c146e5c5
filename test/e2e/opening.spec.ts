import { expect } from '@playwright/test';
import { join } from 'node:path';
import { inBrowser } from './browser';
import { countingTable } from './tables';
import { startWindow, test } from './window';

test('a dropped folder opens, and its tables can be filtered and walked', async ({
  window,
  folder,
}) => {
  const { page } = window;
  for (const name of ['sales/orders', 'sales/refunds', 'stock'])
    await countingTable(join(folder, name), 0);
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: [folder], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await devtools.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data });
  }
  const tree = page.getByRole('tree', { name: 'Tables' });
  await expect(tree.getByRole('treeitem')).toHaveText([/stock/, /sales/, /orders/, /refunds/]);
  await tree.press('End');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('refunds');
  await page.getByRole('searchbox', { name: 'Filter tables' }).fill('ord');
  await expect(tree.getByRole('treeitem')).toHaveText([/sales/, /orders/]);
});

test('an argument opens, and the lake, theme and pane sizes are remembered', async ({ folder }) => {
  const userData = join(folder, 'settings');
  const { path } = await countingTable(join(folder, 'numbers'), 1);
  const first = await startWindow({ args: [path], userData });
  await first.page.getByRole('separator', { name: 'Resize tables' }).press('ArrowLeft');
  await first.choose('Theme', 'Dark');
  await expect(first.status).toContainText('Version 1');
  await first.close();

  const second = await startWindow({ userData });
  await expect(second.page.locator('body')).toHaveCSS('background-color', 'rgb(27, 30, 35)');
  await second.button(/^numbers/).click();
  await expect(second.page.getByRole('separator', { name: 'Resize tables' })).toHaveAttribute(
    'aria-valuenow',
    '208',
  );
  await second.close();
});

test('a browser gets the same screens and shortcuts from serve', async ({ folder }) => {
  const lake = join(folder, 'lake');
  for (const [name, rows] of [
    ['few', 1],
    ['more', 2],
  ] as const)
    await countingTable(join(lake, name), rows);
  await inBrowser({ lake, folder }, async (window) => {
    await window.goTo('more');
    await window.page.keyboard.press('ControlOrMeta+4');
    await expect(window.grid('Rows').getByRole('gridcell')).toHaveText(['1', '2']);
    await window.page.keyboard.press('ControlOrMeta+/');
    await expect(window.dialog).toContainText('Keyboard shortcuts');
  });
});
