import { expect, test } from '@playwright/test';
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs } from '../support/app';
import { inDemo as inLake, removeDemo, restoreDemo } from './demo';
import { savePicture } from './pictures';
import { cli, startWindow, type AppWindow } from './window';

// One bad morning in the demo lake: each test goes on from where the last one ended.
test.describe.configure({ mode: 'serial' });

let window: AppWindow;

test.beforeAll(async () => {
  restoreDemo();
  window = await startWindow();
});
test.afterEach(() => expect(window.faults).toEqual([]));
test.afterAll(() => window.close().then(removeDemo));

const restocks = () => ['warehouse.restocks', '--catalog', inLake('catalog.db')];
const rowCount = (...table: string[]) =>
  cli('export', ...table, '--format', 'jsonl')
    .trim()
    .split('\n').length;
const verdict = () =>
  window.page.getByRole('tabpanel', { name: 'Doctor' }).getByRole('heading', { level: 2 });
const finding = (title: string | RegExp) => window.page.getByRole('article', { name: title });
const badge = (table: string, health: string) =>
  window.page.getByRole('treeitem', { name: table }).getByRole('img', { name: health });

const picture = (name: string) => savePicture(window.page, name);

async function pictures(name: string) {
  if (!process.env.SCREENSHOTS) return;
  for (const colorScheme of ['dark', 'light'] as const) {
    await window.page.emulateMedia({ colorScheme });
    await picture(`${name}-${colorScheme}`);
  }
}

async function apply(title: string | RegExp, consent?: string | RegExp) {
  const button = window.dialog.getByRole('button', { name: title });
  if (consent) {
    await expect(button).toHaveAttribute('aria-disabled', 'true');
    await window.dialog.getByRole('checkbox', { name: consent }).check();
  }
  await button.click();
  await expect(window.dialog).toBeHidden();
}

test('the table list and the lake doctor show which tables are damaged', async () => {
  await window.open(inLake());
  await expect(badge('orders', 'Healthy · footers')).toBeVisible({ timeout: 60_000 });
  await expect(badge('customers', 'Has advice')).toBeVisible();
  await expect(badge('restocks', 'Damaged')).toBeVisible();
  await window.button('Examine every table').click();
  await expect(window.dialog.getByRole('status')).toContainText('4 damaged');
  await pictures('doctor-lake');
  await window.dialog.getByRole('option', { name: 'customers' }).click();
  await expect(finding('2 data files that no version names')).toBeVisible();
  await expect(window.page.getByRole('list', { name: 'Repairs on offer' })).toBeHidden();
});

test('a broken table opens on its findings, and its timeline marks the damage', async () => {
  await window.show('Overview');
  await window.goTo('restocks');
  await expect(verdict()).toHaveText('This table is damaged in 2 places');
  await expect(finding('A manifest is missing')).toContainText('Inferred');
  await expect(window.page.getByRole('region', { name: 'Checks' })).toContainText('Skipped');
  await picture('doctor');
  await window.show('History');
  await expect(window.commits.filter({ hasText: 'Damaged' })).not.toHaveCount(0);
  await picture('doctor-timeline');
  const banner = window.page.getByRole('alert').filter({ hasText: 'It is open as far as' });
  await banner.getByRole('button', { name: 'Doctor' }).click();
  await expect(verdict()).toBeVisible();
});

test('rows are given up only with consent, and the repair leaves a report and can be undone', async () => {
  await window.button('Review lossy repair…').click();
  await expect(window.dialog.getByRole('region', { name: 'Rows given up' })).toContainText(
    /depot=\w+ · restock_id \d+ to \d+/,
  );
  await expect(window.dialog.getByRole('region', { name: 'Files adopted' })).toContainText(
    '2 files',
  );
  await picture('doctor-plan');
  await apply('Repair restocks', /I give up \d+ rows/);
  await expect(verdict()).toContainText('No damage found');
  await expect(badge('restocks', 'Damaged')).toBeHidden();
  expect(rowCount(...restocks())).toBeGreaterThan(300);
  await picture('doctor-repaired');

  await window.button('Incident report').click();
  await expect(window.dialog.getByRole('cell', { name: 'manifest-missing' })).toBeVisible();
  await picture('doctor-report');
  const saved = join(window.userData, 'incident.md');
  await answerDialogs(window.app, saved);
  await window.button('Save…').click();
  await expect(window.dialog).toContainText('incident.md');
  expect(readFileSync(saved, 'utf8')).toContain('## Rows given up');
  await window.button('Close').click();

  await window.button('Undo repair…').click();
  await apply(/^Undo repair /);
  await expect(verdict()).toHaveText('This table is damaged in 2 places');
});

test('a Delta table is salvaged, and then repaired from the safest grade up', async () => {
  await window.goTo('payments');
  await window.button('Salvage…').click();
  const copy = join(window.userData, 'payments-salvaged');
  await window.enter('Folder', copy);
  await apply(/^Salvage /);
  const salvaged = rowCount(copy);

  await window.button('Review lossless repair…').click();
  await expect(window.dialog.getByRole('region', { name: 'Damage that remains' })).toBeVisible();
  await apply('Repair payments');
  await expect(verdict()).toHaveText('This table is damaged in 1 place');
  await window.button('Review inferred repair…').click();
  await apply('Repair payments', /Other writers are paused/);
  await expect(verdict()).toContainText('No damage found');
  expect(rowCount(inLake('shop/payments'))).toBeGreaterThan(salvaged);
});

test('a backup folder turns a lossy repair into a lossless one', async () => {
  const table = inLake('shop/payments');
  const rows = rowCount(table);
  const backup = join(window.userData, 'backup');
  const file = readdirSync(table).find((name) => name.endsWith('.parquet')) ?? '';
  mkdirSync(backup);
  renameSync(join(table, file), join(backup, file));
  await window.button('Check again').click();
  await expect(finding(/missing/)).toContainText('Lossy');
  await window.button('Use a backup…').click();
  await window.enter('Folder', backup);
  await expect(finding(/missing/)).toContainText('Lossless');
  await window.button('Review lossless repair…').click();
  await apply('Repair payments');
  expect(rowCount(table)).toBe(rows);
});

test('wrong statistics are found, with the engines that lose rows by them, and recomputed', async () => {
  const log = inLake('shop/refunds/_delta_log');
  await window.button('Dismiss').click();
  await window.goTo('refunds');
  await window.show('Doctor');
  const affected = finding(/statistics/).getByRole('list', { name: 'Engines affected' });
  await expect(affected).toContainText('Spark');
  await pictures('doctor-statistics');
  await window.button('Review lossless repair…').click();
  await apply('Repair refunds');
  await expect(verdict()).toHaveText('No damage found');
  const depth = window.page.getByRole('img', { name: /^Checked:/ });
  await expect(depth).toHaveAccessibleName('Checked: footers');
  await window.page.getByRole('checkbox', { name: 'Read every row' }).check();
  await expect(depth).toHaveAccessibleName('Checked: all rows');
  await expect(badge('refunds', 'Healthy · all rows')).toBeVisible();
  await pictures('doctor-depth');

  const repair = readFileSync(join(log, `${'5'.padStart(20, '0')}.json`), 'utf8');
  const [, recorded] = /maxValues[^}]*cents\\":(\d+)/.exec(repair) ?? [];
  const where = 'refund_id BETWEEN 3000 AND 3999';
  const rows = cli('export', inLake('shop/refunds'), '--where', where, '--format', 'jsonl');
  const cents = rows
    .trim()
    .split('\n')
    .map((row) => JSON.parse(row).cents);
  expect(Number(recorded)).toBe(Math.max(...cents));
});

test('where two histories fit, they are laid side by side, and the user chooses', async () => {
  await window.button('Dismiss').click();
  await window.goTo('prices');
  await window.show('Doctor');
  const choice = window.page.getByRole('region', { name: 'Choice of histories' });
  const history = (rows: number) =>
    choice.getByRole('columnheader').filter({ hasText: `${rows} rows in the table` });
  await expect(history(160)).toBeVisible();
  await expect(window.page.getByRole('list', { name: 'Repairs on offer' })).toBeHidden();
  await expect(choice.getByRole('rowgroup', { name: 'Timeline' })).toContainText('Taken in');
  await expect(choice.getByRole('table', { name: /^Sample of/ }).first()).toContainText(
    'decaf-100',
  );
  await pictures('doctor-choice');

  await history(120).first().getByRole('button').click();
  await expect(window.dialog).toContainText('The table then holds 120 rows');
  await pictures('doctor-choice-plan');
  await apply('Repair prices', /I choose the history/);
  await expect(verdict()).toContainText('No damage found');
  const decaf = cli(
    'export',
    inLake('shop/prices'),
    '--where',
    "sku = 'decaf-100'",
    '--format',
    'csv',
  );
  expect(decaf.trim().split('\n').slice(1)).toEqual([expect.stringContaining('9.72')]);
});

test('a copied Iceberg table is relocated', async () => {
  const copy = join(window.userData, 'copy');
  cpSync(inLake(), copy, { recursive: true });
  await window.open(copy);
  await expect(window.button('copy')).toBeVisible();
  await window.goTo('inventory');
  await window.show('Doctor');
  await window.button('Relocate…').click();
  await apply('Relocate inventory');
  await expect(verdict()).toHaveText('No damage found');
});
