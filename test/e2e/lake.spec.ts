import { expect } from '@playwright/test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { audit } from './audit';
import { cli, demoLake, test } from './window';

const demo = demoLake();

test("the lake's page measures every table", async ({ window }) => {
  const { page } = window;
  await window.open(demo());
  await window.button('Whole lake').click();
  const rows = page.getByRole('table', { name: 'Tables of the lake' }).locator('tbody tr');
  const { rows: count } = JSON.parse(cli('info', demo('shop', 'orders'), '--json'));
  const orders = rows.filter({ hasText: 'shop/orders' });
  await expect(orders).toContainText(count.toLocaleString('en-GB'));
  await expect(rows.filter({ hasText: 'Not examined' })).toHaveCount(0, { timeout: 60_000 });
  await expect(orders.locator('td').nth(5)).toHaveText(/^[1-9][\d.]* \w+$/);
  await audit(window, 'lake-tables');
  await page.getByRole('tab', { name: 'History' }).click();
  await expect(page.getByRole('listbox', { name: 'Commits of the lake' })).toBeVisible();
  await audit(window, 'lake-timeline');
  await page.getByRole('treeitem', { name: 'orders' }).click();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('orders');
});

test('a job is traced from one commit and reverted, and the lake is then restored', async ({
  window,
  folder,
}) => {
  const { page } = window;
  const lake = join(folder, 'lake');
  const load = (name: string, id: number, ...flags: string[]) => {
    writeFileSync(join(folder, 'rows.csv'), `id\n${id}\n`);
    cli('import', join(lake, name), join(folder, 'rows.csv'), ...flags, '--yes');
  };
  /** Names the job in a Delta commit, as Databricks does. */
  const sign = (name: string, version: number) => {
    const path = join(lake, name, '_delta_log', `${String(version).padStart(20, '0')}.json`);
    const job = '"commitInfo":{"job":{"jobName":"nightly-prices"},';
    writeFileSync(path, readFileSync(path, 'utf8').replace('"commitInfo":{', job));
  };
  const ids = (name: string) => cli('export', join(lake, name), '--format', 'csv').match(/^\d+/gm);
  for (const name of ['orders', 'payments']) load(name, 1, '--create', 'delta');
  load('stock', 1, '--create', 'iceberg');
  for (const name of ['orders', 'payments']) {
    load(name, 9);
    sign(name, 1);
  }
  load('stock', 2);

  await window.open(lake);
  await window.show('History');
  await window.commits.first().click();
  await window.choose('More actions', 'See what else this job touched');
  await expect(page.getByText('2 commits in 2 of 3 tables')).toBeVisible();
  await audit(window, 'lake-job');

  await window.button('Revert this job…').click();
  const plan = page.getByRole('region', { name: 'Plan for the lake' });
  await expect(plan).toContainText('There is no atomic commit across these tables.');
  await expect(plan.getByRole('region', { name: 'Left as they are' })).toContainText('stock');
  await audit(window, 'lake-plan');
  await window.button('Revert the commits in 2 tables').click();
  await expect(plan).toContainText('2 tables went back.');
  await audit(window, 'lake-outcome');
  expect([ids('orders'), ids('payments')]).toEqual([['1'], ['1']]);

  await window.button('Back to the timeline').click();
  const commits = page.getByRole('listbox', { name: 'Commits of the lake' }).getByRole('option');
  await expect(commits).toHaveText([/Undone/, /Undone/]);
  await commits.last().click();
  await window.button('Restore to just before…').click();
  await expect(window.button('Restore 1 table')).toBeEnabled();
  load('stock', 3);
  await window.button('Restore 1 table').click();
  await expect(plan).toContainText('no table was changed');
  await expect(plan.getByRole('region', { name: 'stock' })).toContainText('Conflicted');
  await audit(window, 'lake-stopped');
  await window.button('Plan what is left').click();
  await window.button('Restore 1 table').click();
  await expect(plan.getByRole('region', { name: 'stock' })).toContainText('Committed');
  expect(ids('stock')).toEqual(['1']);

  await window.button('Back to the timeline').click();
  await window.button('Restore the lake to a time').click();
  await page.getByLabel('Restore the lake to', { exact: true }).fill('2020-01-01T12:00');
  await audit(window, 'lake-moment');
  await window.button('Review…').click();
  await expect(plan).toContainText(/Restore the lake to 1 Jan 2020, 12:00:00.*3 younger/s);
});
