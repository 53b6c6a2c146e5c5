import { expect, type Locator } from '@playwright/test';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { audit } from './audit';
import { commitPath } from './tables';
import { cellsOf, cli, demoLake, test, type AppWindow } from './window';

// The last test puts the demo's tables right, and those before it only look.
const inLake = demoLake();
const subscriptions = () => [inLake('shop', 'subscriptions')];
const invoices = () => ['warehouse.invoices', '--catalog', inLake('catalog.db')];

type Rows = Record<string, unknown>[];
const exported = (table: string[], ...flags: string[]): Rows =>
  cli('export', ...table, ...flags, '--format', 'jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const byKey = (rows: Rows, key: string) => new Map(rows.map((row) => [row[key], row]));

/** The job's latest commit. */
function badRun(table: string[]): { version: string; parent: string } {
  const { commits } = JSON.parse(cli('history', ...table, '--json'));
  return commits.find(({ writer }: { writer: string }) => writer === 'price-sync');
}

function smallTable(folder: string) {
  const [table, rows] = [join(folder, 'items'), join(folder, 'rows.csv')];
  writeFileSync(rows, 'id,note,amount\n1,a,10\n2,b,20\n3,c,30\n');
  cli('import', table, rows, '--create', 'delta', '--yes');
  return table;
}
const lines = (table: string) => cli('export', table, '--format', 'csv').match(/^\d.*/gm)?.sort();

async function openSubscriptions(window: AppWindow, view: string) {
  await window.open(inLake());
  await window.goTo('subscriptions');
  await window.show(view);
}

async function rightClick({ page }: AppWindow, cell: Locator, item: string) {
  await cell.click({ button: 'right' });
  await page.getByRole('menuitem', { name: item }).click();
}

test('History flags the bad merge, says why, and charts the column', async ({ window }) => {
  const { page, commits } = window;
  await openSubscriptions(window, 'History');
  const chart = page.getByRole('slider');
  await expect(chart.getByText(/% changed$/)).toHaveCount(1);
  await chart.press('PageDown');
  await expect(commits.filter({ hasText: '% changed' })).toHaveAttribute('aria-selected', 'true');
  const reasons = page.getByRole('group', { name: 'Why it is flagged' });
  await expect(reasons).toContainText('It updated or deleted 180 rows');
  await expect(reasons).toContainText('The maximum of price rose from 72.00 to 7987.00');

  await window.button('Use subscription_id').click();
  await expect(page.getByRole('group', { name: 'Changed cells' })).toHaveText(
    /price\s*180\s*coupon\s*120/,
  );
  await window.button('Chart price').click();
  await expect(chart).toHaveAttribute('aria-valuetext', /0 null · min 14.00 · max 7987.00$/);
  await audit(window, 'column-history');
  await chart.press('ArrowLeft');
  await expect(chart).toHaveAttribute('aria-valuetext', /max 72.00$/);

  await test.step('the key outlasts the window, until it is unticked', async () => {
    await page.reload();
    await openSubscriptions(window, 'Compare');
    await window.button('subscription_id').click();
    await page.getByRole('checkbox', { name: 'subscription_id' }).uncheck();
    await page.reload();
    await openSubscriptions(window, 'Compare');
    await expect(window.button('No key')).toBeVisible();
  });
});

test('a filter leads to the commit where its rows began', async ({ window }) => {
  const { page } = window;
  const { version } = badRun(subscriptions());
  await openSubscriptions(window, 'Data');
  await window.enter('Filter rows', 'price > 100 AND subscription_id < 5100');
  await window.button('When did this start?').click();
  await expect(page.getByRole('figure').getByRole('status')).toHaveText(
    new RegExp(`^18 rows match .* It began at version ${version}:\\s+MERGE by price-sync`),
  );
  await expect(page.getByRole('region', { name: 'Commit' })).toContainText(`Version ${version}`);
  await expect(page.getByRole('radio', { name: 'Changed 20' })).toBeVisible();
  await audit(window, 'bisect');

  await page.getByLabel('What to chart').selectOption('Rows and size');
  await expect(page.getByRole('radio', { name: 'Changed 180' })).toBeVisible();
  await window.button('Filter the changes').click();
  await window.enter('Filter the changed rows', "plan = 'family'");
  await expect(page.getByText('No row that differs matches the filter')).toBeVisible();
});

test('selected cells are restored, and nothing else', async ({ window, folder }) => {
  const { page, dialog } = window;
  const table = smallTable(folder);
  cli('update', table, '--set', "note = 'bad', amount = 0", '--where', 'true', '--yes');
  await window.open(table);
  await window.show('Data');
  const grid = window.grid('Rows');
  await cellsOf(grid, 1).nth(2).click();
  await cellsOf(grid, 2)
    .nth(2)
    .click({ modifiers: ['Shift'] });
  await rightClick(window, cellsOf(grid, 2).nth(2), 'Restore the selection');
  await window.button('Choose a version').click();
  await window.enter(/^Version or/, '0');
  await expect(window.button('Review…')).toBeDisabled();
  await window.button('Use id').click();
  await audit(window, 'restore-selection');
  await window.button('Review…').click();
  await expect(dialog).toContainText('puts back 2 values in 2 rows');
  await window.button('Restore amount from version 0').click();
  await expect(dialog).toBeHidden();
  expect(lines(table)).toEqual(['1,bad,10', '2,bad,20', '3,bad,0']);

  await window.enter('Filter rows', 'id = 3');
  await window.choose('Change rows', 'Restore rows or columns');
  await window.button('Choose a version').click();
  await window.enter(/^Version or/, '0');
  await window.button('Review…').click();
  await window.button('Restore rows from version 0').click();
  await expect(page.getByText('Committed to')).toContainText('items');
  await expect(dialog).toBeHidden();
  expect(lines(table)).toEqual(['1,bad,10', '2,bad,20', '3,c,30']);
});

test('without a key, a row is followed as far as the retained history goes', async ({
  window,
  folder,
}) => {
  const { page } = window;
  const [table, rows] = [join(folder, 'readings'), join(folder, 'rows.csv')];
  for (const [index, value] of ['1.5', '2.5', '3.5'].entries()) {
    writeFileSync(rows, `value\n${value}\n`);
    cli('import', table, rows, ...(index === 0 ? ['--create', 'delta'] : []), '--yes');
    if (index === 1) cli('checkpoint', table, '--yes');
  }
  for (const version of [0, 1]) rmSync(commitPath(table, version));
  await window.open(table);
  await window.show('Data');
  const cell = (name: string) => window.grid('Rows').getByRole('gridcell', { name });
  await rightClick(window, cell('1.5'), 'Show the row’s history');
  const history = page.getByRole('complementary', { name: 'Row history' });
  await expect(history).toContainText('Retained history ends at version 1');
  await expect(history.getByRole('note')).toBeVisible();
  await expect(history.getByRole('listitem')).toHaveCount(0);
  await cell('3.5').click();
  await expect(history.getByRole('listitem')).toHaveText([/Wrote the row\s*value\s*3.5/]);
  await window.button('Blame').click();
  await expect(window.grid('Rows').getByText('Not in the retained history')).toHaveCount(2);
  await audit(window, 'row-history-cut');
  await history.getByRole('button', { name: /^version/ }).click();
  await expect(page.getByRole('region', { name: 'Commit' })).toContainText('Version 2');
});

test('a run of commits is reverted, once a key tells its rows apart', async ({
  window,
  folder,
}) => {
  const { page, dialog } = window;
  const table = smallTable(folder);
  cli('update', table, '--set', 'amount = 0', '--where', 'id < 3', '--yes');
  cli('delete', table, '--where', 'id = 3', '--yes');
  cli('update', table, '--set', "note = 'later'", '--where', 'id = 1', '--yes');
  await window.open(table);
  await window.show('History');
  await window.commits.nth(1).click();
  await window.commits.nth(2).click({ modifiers: ['Shift'] });
  await window.button('Revert 2 commits…').click();
  await expect(dialog.getByRole('region', { name: 'Conflicts' })).toContainText('Changed or gone');
  await audit(window, 'revert-untraced');
  await dialog.getByRole('button', { name: 'Use id' }).click();
  await expect(dialog).toContainText('puts back 2 values in 2 rows and brings back 1 row');
  await window.button('Revert versions 1 to 2').click();
  await expect(page.getByText('Committed to')).toBeVisible();
  expect(lines(table)).toEqual(['1,later,10', '2,b,20', '3,c,30']);
});

test('one wrong cell leads to both tables put right', async ({ window }) => {
  test.slow();
  const { page, dialog, button } = window;
  const [bad, badBilling] = [badRun(subscriptions()), badRun(invoices())];
  const before = byKey(exported(subscriptions(), '--at', bad.parent), 'subscription_id');
  const spoiled = exported(subscriptions());
  const billed = byKey(exported(invoices(), '--at', badBilling.parent), 'invoice_id');
  const misbilled = exported(invoices());

  await test.step('the cell’s history names the commit', async () => {
    await openSubscriptions(window, 'Data');
    const grid = window.grid('Rows');
    await grid.getByRole('columnheader', { name: 'subscription_id' }).click();
    await button('Blame').click();
    await expect(grid.getByRole('rowheader').nth(11)).toContainText('support-desk');
    await expect(grid.getByRole('rowheader').nth(6)).toContainText('account-api');
    const price = cellsOf(grid, 7).nth(2);
    await expect(price).toHaveText('7987.00');
    await rightClick(window, price, 'Show the row’s history');
    const changes = page.getByRole('list', { name: 'Changes to the row' }).getByRole('listitem');
    await expect(changes).toHaveText([
      /UPDATE.*account-api.*status\s*active\s*→\s*paused/s,
      /MERGE.*price-sync.*price\s*49.00\s*→\s*7987.00\s*coupon\s*WELCOME10\s*→\s*NULL/s,
      /MERGE.*price-sync.*price\s*47.00\s*→\s*49.00/s,
      /crm-import.*Added the row\s*price\s*47.00/s,
    ]);
    await button('Remember it').click();
    await expect(button('Revert…')).toBeVisible();
    await expect(page.getByRole('treeitem', { name: 'restocks' }).getByRole('img')).toBeVisible();
    await audit(window, 'row-history');
    await button('Revert…').click();
  });

  await test.step('the counts follow the choices', async () => {
    const conflicts = dialog.getByRole('region', { name: 'Conflicts' });
    const cells = conflicts.locator('tbody tr');
    await expect(cells).toHaveText([
      /5012\s*price\s*49.00\s*7987.00\s*39.00\s*support-desk/,
      /5017\s*coupon\s*LOYAL5\s*NULL\s*SORRY20\s*sales-crm/,
      /5027\s*price\s*49.00\s*7987.00\s*39.00\s*support-desk/,
    ]);
    await expect(button('Apply')).toBeDisabled();
    await audit(window, 'revert-open');
    const choose = (group: string, name: string) =>
      conflicts.getByRole('radiogroup', { name: group }).getByRole('radio', { name }).click();
    await choose('For price', 'Take old values');
    await expect(conflicts).toContainText('1 to choose');
    await choose('For all', 'Keep later values');
    await expect(dialog).toContainText('puts back 295 values in 177 rows');
    await conflicts.getByRole('radio', { name: 'Keep the later value for price of 5027' }).focus();
    await page.keyboard.press('ArrowLeft');
    await expect(dialog).toContainText('puts back 296 values in 178 rows');
    await audit(window, 'revert-conflicts');
    await button(`Revert version ${bad.version}`).click();
    await expect(dialog).toBeHidden();
  });

  await test.step('the job’s other table goes back too', async () => {
    const merge = page.getByRole('listitem', { name: `version ${bad.version}` });
    await expect(merge).toContainText('Undone');
    await expect(button('Revert…')).toHaveCount(0);
    await audit(window, 'row-history-undone');
    await merge.getByRole('button', { name: `version ${bad.version}`, exact: true }).click();
    await expect(window.commits.and(page.locator('[aria-selected="true"]'))).toContainText(
      /MERGE\s*Undone/,
    );
    await window.choose('More actions', 'See what else this job touched');
    await expect(page.getByText(/^2 commits in 2 of/)).toBeVisible();
    await button('Revert this job…').click();
    const plan = page.getByRole('region', { name: 'Plan for the lake' });
    await expect(plan.getByRole('region', { name: 'warehouse/invoices' })).toBeVisible();
    await audit(window, 'revert-job');
    // The demo's broken table has a commit that cannot be read, which might be the job's.
    await button(/^Leave out \d/).click();
    await button('Revert the commits in 1 table').click();
    await expect(plan).toContainText('1 table went back.');
  });

  const kept: Record<number, object> = { 5012: { price: 39 }, 5017: { coupon: 'SORRY20' } };
  const right = spoiled.map((row) => {
    const { price, coupon } = before.get(row.subscription_id) ?? row;
    return { ...row, price, coupon, ...kept[Number(row.subscription_id)] };
  });
  expect(byKey(exported(subscriptions()), 'subscription_id')).toEqual(
    byKey(right, 'subscription_id'),
  );
  const rebilled = misbilled.map((row) => billed.get(row.invoice_id) ?? row);
  expect(rebilled).not.toEqual(misbilled);
  expect(byKey(exported(invoices()), 'invoice_id')).toEqual(byKey(rebilled, 'invoice_id'));
});
