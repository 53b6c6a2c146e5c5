import { expect } from '@playwright/test';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs, chooseMenuItem } from '../support/app';
import { countingTable } from './tables';
import { cellsOf, test } from './window';

test("another writer's commit appears, and the selection and scroll stay", async ({
  window,
  folder,
}) => {
  const table = await countingTable(folder, 1);
  for (let version = 2; version <= 250; version++) table.commit(`STEP ${version}`);
  await window.open(folder);
  await window.show('History');
  await expect(window.commits.first()).toContainText('STEP 250');
  await table.append('SELECT 2::BIGINT AS id', 'LATE LOAD');
  await expect(window.commits.first()).toContainText('LATE LOAD');
  await expect(window.commits.nth(1)).toHaveAttribute('aria-selected', 'true');

  const list = window.page.getByRole('listbox', { name: 'Commits' });
  await expect(async () => {
    await list.press('End');
    await expect(list).toContainText('history starts here', { timeout: 500 });
  }).toPass();
  const row = window.commits.filter({ hasText: /STEP 3\b/ });
  await row.click();
  const place = await row.boundingBox();
  table.commit('LATER STILL');
  await expect(window.status).toContainText('Version 252');
  await expect(window.page.getByRole('slider')).toHaveAttribute('aria-valuemax', '252');
  await expect(row).toHaveAttribute('aria-selected', 'true');
  await expect.poll(() => row.boundingBox()).toEqual(place);

  await window.page.getByRole('searchbox', { name: 'Search commits' }).fill('late');
  await expect(window.commits).toHaveText([/LATER STILL/, /LATE LOAD/]);
});

test('a column is charted over the latest versions of a long history', async ({
  window,
  folder,
}) => {
  const table = await countingTable(folder, 1);
  for (let version = 2; version <= 310; version++) table.commit(`STEP ${version}`);
  await window.open(folder);
  await window.show('History');
  await window.page.getByLabel('What to chart').selectOption('id');
  const chart = window.page.getByRole('slider', { name: 'id over time' });
  await chart.press('Home');
  // The table's writer recorded no bounds, and none is made up.
  await expect(chart).toHaveAttribute('aria-valuetext', 'version 11: ? null · min ? · max ?');
  await expect(chart).toContainText('older commits are not charted');
});

test('a range of commits compares its ends', async ({ window, folder }) => {
  await countingTable(folder, 4);
  await window.open(folder);
  await window.show('History');
  await window.commits.nth(1).click();
  await window.commits.nth(3).click({ modifiers: ['Shift'] });
  await expect(window.page.getByRole('heading', { name: 'Version 1 to version 3' })).toBeVisible();
  await expect(window.grid('Row changes').getByRole('gridcell')).toHaveText(['2', '3']);

  await window.button('Open in Compare').click();
  await window.button('Swap').click();
  await window.button('Split view').click();
  await expect(window.grid('Version 3').getByRole('rowheader', { name: 'removed' })).toHaveCount(2);
  await expect(cellsOf(window.grid('Version 1'), 1)).toHaveText('');
});

test('a plan that lost to another commit changes nothing, and can be made again', async ({
  window,
  folder,
}) => {
  const table = await countingTable(folder, 2);
  await window.open(folder);
  await window.show('History');
  await window.choose('Restore', 'Revert only this commit');
  await expect(window.dialog).toContainText('lakewright revert');
  await table.append('SELECT 7::BIGINT AS id', 'RIVAL LOAD');
  await expect(window.dialog.getByRole('list', { name: 'Commits that arrived' })).toContainText(
    'RIVAL LOAD',
  );

  await window.button('Plan again').click();
  await window.button(/^Revert/).click();
  await expect(window.status).toContainText('Version 4');
  await window.show('Data');
  await window.grid('Rows').getByRole('columnheader').click();
  await expect(window.grid('Rows').getByRole('gridcell')).toHaveText(['1', '7']);
});

test('a saved plan is applied later, unless it was edited', async ({ window, folder }) => {
  const table = await countingTable(join(folder, 'numbers'), 3);
  const [saved, edited] = [join(folder, 'plan.json'), join(folder, 'edited.json')];
  const openPlan = async (path: string) => {
    await answerDialogs(window.app, path);
    await chooseMenuItem(window.app, 'open-plan');
  };
  await window.open(table.path);
  await window.show('History');
  await window.choose('Restore', 'just before this');
  await answerDialogs(window.app, saved);
  await window.button('Save plan…').click();
  await expect(window.dialog).toContainText(`Saved to ${saved}`);
  await window.button('Cancel').click();

  writeFileSync(edited, readFileSync(saved, 'utf8').replace(/"to": ?"2"/, '"to": "1"'));
  await openPlan(edited);
  await expect(window.dialog).toContainText('The plan is not valid');
  await window.button('Close').click();
  await openPlan(saved);
  await window.button('Restore version 2').click();
  await expect(window.status).toContainText(/Version 4\s*2 rows/);
});

test('a version whose files are gone says why it cannot be restored', async ({
  window,
  folder,
}) => {
  const table = await countingTable(folder, 1);
  table.commit('DELETE', { remove: { path: 'part-1.parquet', dataChange: true } });
  rmSync(join(folder, 'part-1.parquet'));
  await window.open(folder);
  await window.show('History');
  await expect(
    window.commits.nth(1).getByRole('img', { name: 'Cannot be restored' }),
  ).toBeVisible();
  await window.button('Restore').click();
  const item = window.page.getByRole('menuitem', { name: 'just before this' });
  await expect(item).toBeDisabled();
  await expect(item).toContainText(/gone|missing/);
});
