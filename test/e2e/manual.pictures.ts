import { expect, test, type Locator } from '@playwright/test';
import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs, chooseMenuItem } from '../support/app';
import { KEYS, startFolderStore } from '../support/folder-store';
import { cellsOf, cli, startWindow, type AppWindow } from './window';

// Each test follows a guide on the demo lake as far as its picture. `-g NAME` takes only that one.

const IMAGES = join(import.meta.dirname, '../../docs/images');
/** The pictures show this path, so it is a plain one. */
const HOME = '/tmp/lakewright-manual';
const LAKE = join(HOME, 'lake');

let window: AppWindow;
const names: string[] = [];

test.beforeAll(async () => {
  test.slow();
  rmSync(HOME, { recursive: true, force: true });
  cli('demo', LAKE);
  window = await startWindow({ env: { TZ: 'UTC' } });
});
test.afterAll(async () => {
  await window.close();
  rmSync(HOME, { recursive: true });
});

/** `stage` gives the part to show, or nothing for the whole window. */
function picture(name: string, stage: (window: AppWindow) => Promise<Locator | void>) {
  names.push(`${name}.png`);
  test(name, async () => {
    const { page } = window;
    await page.emulateMedia({ colorScheme: 'light' });
    await page.reload();
    await expect(page.getByRole('heading', { name: 'Lakewright' })).toBeVisible();
    await window.open(LAKE);
    await expect(page.getByRole('treeitem').getByRole('img')).toHaveCount(11);
    const part = await stage(window);
    await page.mouse.move(0, 0);
    await expect(page.locator('[aria-busy="true"]:visible')).toHaveCount(0);
    // Tooltips fade, and the button that commits comes on after a pause.
    await page.waitForTimeout(800);
    await (part ?? page).screenshot({
      path: join(IMAGES, `${name}.png`),
      animations: 'disabled',
      // What lies behind a dialog would show at its corners.
      style: 'body:has([role="dialog"]) #app { visibility: hidden }',
    });
    expect(window.faults).toEqual([]);
  });
}

async function visit(table: string, view: string) {
  await window.goTo(table);
  await window.show(view);
}

function save(name: string, text: string) {
  writeFileSync(join(HOME, name), text);
  return join(HOME, name);
}

/** A key is offered only until it has been remembered. */
async function useKey(key: string, within: Locator = window.page.locator('main')) {
  const offer = within.getByRole('button', { name: `Use ${key}` });
  const chosen = within.getByRole('button', { name: key, exact: true });
  await expect(offer.or(chosen).first()).toBeVisible();
  if (await offer.isVisible()) await offer.click();
}

async function showChangedCells(table: string, writer: string, key: string) {
  await visit(table, 'History');
  await window.commits.filter({ hasText: writer }).click();
  await useKey(key);
  await window.page.getByRole('radio', { name: /^Changed [1-9]/ }).click();
  await expect(window.grid('Row changes')).toContainText('→');
}

async function selectBadMerge() {
  await visit('subscriptions', 'History');
  await window.commits.filter({ hasText: /8\s+price-sync/ }).click();
}

picture('task-inspect', async ({ page }) => {
  await visit('orders', 'Overview');
  await expect(page.getByRole('region', { name: 'Largest partitions' })).toBeVisible();
});

picture('history', () => showChangedCells('orders', 'vat-backfill', 'order_id'));

picture('plan', async ({ commits, choose, dialog }) => {
  await visit('orders', 'History');
  await commits.filter({ hasText: 'vat-backfill' }).click();
  await choose('Restore', 'just before this');
  await expect(dialog).toContainText('Takes away');
  return dialog;
});

picture('row-history', async ({ page, button, grid }) => {
  await visit('subscriptions', 'Data');
  await grid('Rows').getByRole('columnheader', { name: 'subscription_id' }).click();
  await button('Blame').click();
  await expect(grid('Rows').getByRole('rowheader').nth(11)).toContainText('support-desk');
  await cellsOf(grid('Rows'), 7).filter({ hasText: '7987.00' }).click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Show the row’s history' }).click();
  await expect(button('Revert…')).toBeVisible();
});

picture('revert-conflicts', async ({ choose, dialog }) => {
  await selectBadMerge();
  await useKey('subscription_id');
  await choose('Restore', 'Revert only this commit');
  const forAll = dialog.getByRole('radiogroup', { name: 'For all' });
  await forAll.getByRole('radio', { name: 'Keep later values' }).click();
  await expect(dialog).toContainText('puts back');
  return dialog;
});

picture('lake-plan', async ({ page, button, choose }) => {
  await selectBadMerge();
  await choose('More actions', 'See what else this job touched');
  await expect(page.getByText(/^2 commits in 2 of/)).toBeVisible();
  await button('Revert this job…').click();
  await page.getByRole('radio', { name: 'Keep later values' }).click();
  for (const [table, key] of [
    ['shop/subscriptions', 'subscription_id'],
    ['warehouse/invoices', 'invoice_id'],
  ]) {
    const card = page.getByRole('region', { name: table });
    await card.getByRole('textbox').fill(key);
    await card.getByRole('textbox').press('Enter');
    await expect(card).toContainText('puts back');
  }
  await button('Leave out 3 tables').click();
  await expect(button('Revert the commits in 2 tables')).toBeEnabled();
});

picture('branches', async ({ page }) => {
  await page.emulateMedia({ colorScheme: 'dark' });
  await showChangedCells('inventory', 'stock-recount', 'pallet_id');
});

picture('rows-review', async ({ button, choose, enter, dialog }) => {
  await visit('subscriptions', 'Data');
  await choose('Change rows', 'Merge from files…');
  await enter('File', save('corrections.csv', 'subscription_id,price\n5007,49.00\n'));
  await dialog.getByRole('checkbox', { name: 'subscription_id', exact: true }).check();
  await button('Review…').click();
  await expect(dialog).toContainText('updates 1 row');
  return dialog;
});

picture('import', async ({ app, button, dialog }) => {
  await chooseMenuItem(app, 'new-table');
  await answerDialogs(app, save('sales.csv', 'id;price;region\n1;1.234,50;eu\n2;7,25;us\n'));
  await button('Choose…').first().click();
  await dialog.getByLabel('Type of price').fill('decimal(9,2)');
  await dialog.getByText('Reading options').click();
  return dialog;
});

picture('task-schema', async ({ page, enter }) => {
  await visit('parcels', 'Schema');
  await enter('Clause', 'ALTER COLUMN shipped_on TYPE date');
  await expect(page.getByText('3 rows would not convert')).toBeVisible();
  await enter('Clause', 'ADD COLUMN insured boolean');
  await expect(page.getByText('Existing rows read it as null')).toBeVisible();
  await expect(page.getByText('3 rows would not convert')).toBeVisible();
});

picture('migration', async ({ page, button, dialog }) => {
  await button('Whole lake').click();
  await button('Review a migration…').click();
  await button('Use the demo’s migration').click();
  await dialog.getByRole('button', { name: 'Review' }).click();
  await expect(page.getByText('gold_customers.sql:6:').first()).toBeVisible();
});

picture('task-repair', async ({ button }) => {
  await visit('payments', 'Doctor');
  await expect(button('Review inferred repair…')).toBeVisible();
});

picture('maintenance', async ({ button }) => {
  await visit('orders', 'Maintenance');
  await expect(button('Review compaction…')).toBeEnabled();
});

picture('connection', async ({ button, choose, dialog, part }) => {
  const bucket = join(HOME, 'store/lake');
  mkdirSync(bucket, { recursive: true });
  cpSync(join(LAKE, 'shop'), join(bucket, 'shop'), { recursive: true });
  const store = await startFolderStore(join(HOME, 'store'));
  const field = (name: string) => dialog.getByLabel(name, { exact: true });
  try {
    await choose('lake', 'Close this lake');
    await button(/^Connect to object storage/).click();
    await field('Name').fill('Production');
    await field('Red').check();
    await part('Access keys');
    await field('Region').fill('eu-west-2');
    await field('Access key id').fill(KEYS.accessKeyId);
    await field('Secret access key').fill(KEYS.secretAccessKey);
    await field('Endpoint').fill(store.endpoint);
    await button('Test').click();
    await dialog.getByRole('button', { name: 'lake', exact: true }).click();
    await button('shop').click();
    await expect(button('orders')).toBeVisible();
  } finally {
    store.stop();
  }
  return dialog;
});

picture('conflicts-races', async ({ page }) => {
  await visit('shipments', 'Conflicts');
  await page.locator('[data-version="15"] .target').click();
  await expect(page.getByText('ConcurrentAppendException').first()).toBeVisible();
  return page.getByRole('tabpanel', { name: 'Conflicts' });
});

// Last, since it commits to the lake.
picture('conflicts-fork', async ({ button, dialog }) => {
  await visit('shipments', 'Conflicts');
  await button('Stage a race').click();
  await expect(dialog).toContainText('customs-rewrite lost the race');
  return dialog;
});

test('every picture in the manual is taken here', () => {
  expect(names.toSorted()).toEqual(readdirSync(IMAGES).toSorted());
});
