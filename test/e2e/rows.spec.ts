import { expect } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { audit } from './audit';
import { savePicture } from './pictures';
import { foreignTable } from './tables';
import { cellsOf, cli, test } from './window';

test('rows are edited, de-duplicated, updated, merged, deleted and rewritten', async ({
  window,
  folder,
}) => {
  const { page, button, dialog } = window;
  const table = foreignTable(join(folder, 'orders'), {
    id: 'long',
    status: 'string',
    zip: 'string',
  });
  await table.append(
    `FROM (VALUES (1::BIGINT, 'new', '10'), (2, 'new', '20'), (2, 'new', '20'), (3, NULL, '30')) AS t (id, status, zip)`,
  );
  const grid = window.grid('Rows');
  const sample = dialog.getByRole('table', { name: 'Sample rows' });
  const field = (name: string) => dialog.getByRole('textbox', { name, exact: true });

  const photograph = (name: string) => savePicture(page, `rows-${name}`);
  async function commit(title: string) {
    await button(title).click();
    await expect(dialog).toBeHidden();
  }

  await window.open(table.path);
  await window.show('Data');

  await test.step('cells are typed over, and a bad value returns to the grid', async () => {
    await cellsOf(grid, 1).first().dblclick();
    await page.keyboard.type('7.9\n');
    await button('Review edits…').click();
    await expect(dialog).toContainText('cannot hold "7.9"');
    await button('Cancel').click();
    await cellsOf(grid, 1).first().click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Edit the cell' }).click();
    await window.enter('New value of id', '1');
    const pending = page.getByRole('region', { name: 'Pending edits' });
    await expect(pending).toBeHidden();
    for (const key of ['ArrowRight', 'Delete', 'Control+ArrowDown', 'F2'])
      await page.keyboard.press(key);
    await page.keyboard.type('paid');
    await photograph('typing');
    await page.keyboard.press('Enter');
    await expect(pending).toContainText('2 cells edited in 2 rows');
    await button('Review edits…').click();
    await expect(sample).toContainText(/NULL\s*→\s*paid/);
    await commit('Edit 2 rows');
    await expect(pending).toBeHidden();
    await expect(cellsOf(grid, 4)).toHaveText(['3', 'paid', '30']);
  });

  await test.step('duplicates are removed', async () => {
    await window.choose('Change rows', 'Remove duplicates…');
    await dialog.getByRole('checkbox', { name: 'id' }).check();
    await photograph('duplicates');
    await button('Review…').click();
    await commit('Delete 1 duplicate row');
  });

  await test.step('a mistake in an update returns to its form', async () => {
    await window.choose('Change rows', 'Update…');
    await dialog.getByLabel('Column 1').selectOption('status');
    await field('Value 1').fill('held');
    await window.enter('Where', 'id = 2');
    await expect(dialog).toContainText('no column named held');
    await button('Cancel').click();
    await expect(field('Where')).toHaveValue('id = 2');
    await photograph('update');
    await window.enter('Value 1', "'held'");
    await commit('Update 1 row');
  });

  await test.step('a file is merged', async () => {
    const file = join(folder, 'changes.csv');
    writeFileSync(file, 'id,zip\n3,33\n4,40\n');
    await window.choose('Change rows', 'Merge from files…');
    await window.enter('File', file);
    await dialog.getByRole('checkbox', { name: 'id', exact: true }).check();
    await photograph('merge');
    await button('Review…').click();
    await expect(dialog).toContainText('updates 1 row and adds 1 row');
    await photograph('review');
    await commit('Merge 2 rows');
  });

  await test.step("a delete starts from the grid's filter", async () => {
    await window.enter('Filter rows', 'id = 1');
    await window.choose('Change rows', 'Delete…');
    await audit(window, 'delete');
    await button('Review…').click();
    await commit('Delete 1 row');
    await expect(page.getByText('No rows match')).toBeVisible();
  });

  await test.step('the schema editor rewrites a column', async () => {
    await window.show('Schema');
    const type = page.getByLabel('Type of zip', { exact: true });
    await type.fill('int');
    await type.press('Enter');
    await button('Review rewrite…').click();
    await commit('Rewrite zip as int');
  });

  await test.step('the command line prints the same review', () => {
    const printed = cli(
      'update',
      table.path,
      '--set',
      'zip = zip + 1',
      '--where',
      'id = 4',
      '--yes',
    );
    expect(printed).toMatch(/Reads\s+up to[^]*40 → 41[^]*Committed/);
  });
  expect(cli('export', table.path, '--format', 'csv').trim().split(/\r?\n/).sort()).toEqual([
    '2,held,20',
    '3,paid,33',
    '4,,41',
    'id,status,zip',
  ]);
});
