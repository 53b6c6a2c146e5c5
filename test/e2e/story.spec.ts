import { expect, test } from '@playwright/test';
import { join } from 'node:path';
import { savePicture } from './pictures';
import { cellsOf, cli, startWindow, type AppWindow } from './window';

// Each test goes on from where the last one ended, as one user's morning would.
test.describe.configure({ mode: 'serial' });

let window: AppWindow;

test.beforeAll(async () => {
  window = await startWindow();
});
test.afterEach(() => expect(window.faults).toEqual([]));
test.afterAll(() => window.close());

const inLake = (...names: string[]) => join(window.userData, 'demo', ...names);
const inventory = () => ['warehouse.inventory', '--catalog', inLake('catalog.db')];
const exported = (...args: string[]) =>
  cli('export', ...args, '--format', 'jsonl')
    .split('\n')
    .sort();

const picture = (name: string) => savePicture(window.page, name);

/** Finds the flagged commit on the chart, and shows the cells that it changed. */
async function findBadLoad(writer: string, key: string) {
  const { page } = window;
  await page
    .getByRole('slider')
    .getByText(/^−\d+% rows$/)
    .click();
  await expect(window.commits.filter({ hasText: writer })).toHaveAttribute('aria-selected', 'true');
  await window.button('No key').click();
  await page.getByRole('checkbox', { name: key }).check();
  await page.keyboard.press('Escape');
  await page.getByRole('radio', { name: /^Changed [1-9]/ }).click();
  const cell = cellsOf(window.grid('Row changes'), 1).filter({ hasText: '→' });
  const [before, after] = (await cell.innerText()).split('→').map(Number);
  return after / before;
}

/** Reviews a restore of the version before the selected commit, and gives that version. */
async function reviewRestore() {
  await window.choose('Restore', 'just before this');
  const command = await window.dialog.getByLabel('Equivalent command').innerText();
  await expect(window.button('Cancel')).toBeFocused();
  return /--to (\d+)/.exec(command)?.[1] ?? '';
}

async function commitPlan(action: RegExp) {
  await window.dialog.getByRole('button', { name: action }).click();
  await expect(window.dialog).toBeHidden();
}

test('a first run offers the demo lake', async () => {
  await window.choose('Theme', 'Light');
  await window.button(/Try the demo lake/).click();
  await expect(window.page.getByRole('heading', { level: 1 })).toHaveText('orders', {
    timeout: 90_000,
  });
  const restocks = window.page.getByRole('treeitem', { name: 'restocks' });
  await expect(restocks.getByRole('img', { name: 'Damaged' })).toBeVisible({ timeout: 90_000 });
});

test('Delta: find the bad overwrite, see its rows, restore the version before, and undo', async () => {
  const orders = inLake('shop', 'orders');
  const wrong = exported(orders);
  expect(await findBadLoad('vat-backfill', 'order_id')).toBeCloseTo(100);
  await picture('history');

  const good = await reviewRestore();
  await picture('plan');
  expect(exported(orders)).toEqual(wrong);
  await commitPlan(new RegExp(`^Restore version ${good}$`));
  await expect(window.commits.first()).toContainText('RESTORE');
  await expect(window.commits.filter({ hasText: 'vat-backfill' })).toContainText('Undone');
  expect(exported(orders)).toEqual(exported(orders, '--at', good));

  await window.button('Undo…').click();
  await commitPlan(/^Revert version/);
  await expect(window.commits.filter({ hasText: 'Undone' })).toHaveText([/RESTORE/]);
  expect(exported(orders)).toEqual(wrong);
  await window.button('Dismiss').click();
});

test('Iceberg: the same story, with snapshot ids exact beyond 2^53', async () => {
  await window.choose('Theme', 'Dark');
  await window.goTo('inventory');
  await expect(window.commits.getByTitle('branch leeds-pilot')).toHaveCount(1);
  expect(await findBadLoad('stock-recount', 'pallet_id')).toBeCloseTo(1 / 12);
  await picture('branches');

  // Ids are random, and one in a thousand is small, so the test takes the largest.
  const { commits } = JSON.parse(cli('history', ...inventory(), '--json'));
  const ids: bigint[] = commits.flatMap(({ version }) => (version ? [BigInt(version)] : []));
  const largest = ids.slice(0, 6).reduce((a, b) => (a > b ? a : b));
  expect(largest).toBeGreaterThan(2n ** 53n);
  await window.commits.filter({ has: window.page.getByTitle(String(largest)) }).click();
  await expect(window.page.getByRole('region', { name: 'Commit' })).toContainText(
    `Snapshot ${largest}`,
  );

  await window.commits.filter({ hasText: 'stock-recount' }).click();
  const good = await reviewRestore();
  await window.dialog.getByRole('checkbox', { name: 'With schema' }).check();
  await expect(window.dialog).toContainText('--with-schema');
  await commitPlan(/^Restore snapshot/);
  await expect(window.status).toContainText(`Snapshot ${good}`);
  await expect(window.commits.filter({ hasText: 'stock-recount' })).toContainText('Undone');
  await expect(window.button('Undo…')).toBeVisible();
  expect(exported(...inventory())).toEqual(exported(...inventory(), '--at', good));
});

test('Iceberg: a tag is created and removed through plan review', async () => {
  const bad = window.commits.filter({ hasText: 'stock-recount' });
  await bad.click({ button: 'right' });
  await window.page.getByRole('menuitem', { name: 'Create a tag here' }).click();
  await window.enter('Name', 'evidence');
  await commitPlan(/^Create tag/);
  await expect(bad).toContainText('evidence');
  await window.choose('More actions', 'Remove tag evidence');
  await commitPlan(/^Remove tag/);
  await expect(bad).not.toContainText('evidence');
});

test('Iceberg: a table opened by path is read-only until its catalog is attached', async () => {
  const { location } = JSON.parse(cli('info', ...inventory(), '--json'));
  await window.open(location);
  await expect(window.status).toContainText('Read-only');
  await window.button('Attach its catalog…').click();
  await window.enter('URI', `sqlite:///${inLake('catalog.db')}`);
  await expect(window.dialog).toBeHidden();
  await expect(window.status).toContainText('Snapshot');
  await expect(window.status).not.toContainText('Read-only');

  await window.choose('inventory', 'Close this lake');
  await window.button(/^SQLite catalog .*catalog\.db/).click();
  await expect(window.page.getByRole('treeitem')).toHaveText([
    /warehouse/,
    /inventory/,
    /invoices/,
    /restocks/,
  ]);
});
