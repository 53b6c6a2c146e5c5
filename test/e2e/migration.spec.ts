import { expect } from '@playwright/test';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs, chooseMenuItem } from '../support/app';
import { audit } from './audit';
import { inBrowser } from './browser';
import { savePicture } from './pictures';
import { cli, demoLake, test } from './window';

const demo = demoLake();

const headerOf = (...table: string[]) =>
  cli('export', ...table, '--format', 'csv').split(/\r?\n/)[0];

test('the demo’s migration breaks one query, and is applied once that is mended', async ({
  window,
}) => {
  const { page, dialog } = window;
  await window.open(demo());
  await window.button('Whole lake').click();
  await window.button('Review a migration…').click();
  await window.button('Use the demo’s migration').click();
  await dialog.getByRole('button', { name: 'Review' }).click();

  const statements = page.getByRole('region', { name: 'Statements' });
  const customers = page.getByRole('region', { name: 'shop.customers', exact: true });
  await expect(statements.getByRole('listitem')).toHaveCount(4);
  await expect(statements.getByRole('note', { name: 'Waived' })).toContainText('The CRM export');
  const broken = customers
    .getByRole('row')
    .filter({ hasText: 'loyalty_tier string' })
    .locator('+ tr');
  await expect(broken).toContainText('gold_customers.sql:6:');
  await expect(broken.locator('mark')).toContainText('tier');
  await expect(page.getByRole('region', { name: 'Queries', exact: true })).toContainText(
    /Breaks: 1\s*Fine: 3/,
  );
  await expect(window.button('Apply…')).toBeDisabled();
  await audit(window, 'migration');
  await customers.getByRole('button', { name: 'Show line 3' }).click();
  await expect(statements.getByRole('listitem', { name: 'Line 3' })).toBeFocused();
  await window.choose('Report', /^Copy as Markdown$/);
  await expect.poll(window.clipboard).toContain('queries/gold');

  const query = demo('queries', 'gold_customers.sql');
  writeFileSync(query, readFileSync(query, 'utf8').replace('c.tier', 'c.loyalty_tier'));
  await expect(page.getByText('The review passes')).toBeVisible();
  await window.button('Apply…').click();
  const plan = page.getByRole('region', { name: 'Plan for the migration' });
  await expect(plan).toContainText('There is no atomic commit across tables.');
  await audit(window, 'migration-plan');
  await window.button('Migrate 2 tables').click();
  await expect(plan).toContainText('2 tables changed.');
  await expect(plan).toContainText(/3 edits\s*Now at version \d+/);
  expect(headerOf(demo('shop', 'customers'))).toMatch(/loyalty_tier.*points/);
  expect(headerOf('warehouse.inventory', '--catalog', demo('catalog.db'))).toContain('best_before');

  await window.button('Back to the review').click();
  await expect(page.getByText('Already applied')).toHaveCount(2);
  await expect(window.button('Apply…')).toBeDisabled();
});

test('a refused statement stops a migration, and its rows stay out of the report', async ({
  window,
  folder,
}) => {
  const { app, page, dialog } = window;
  const script = join(folder, 'dates.sql');
  const widen = 'ALTER TABLE shop.orders ALTER COLUMN customer_id TYPE bigint;\n';
  writeFileSync(
    script,
    `${widen}ALTER TABLE shop.parcels ALTER COLUMN shipped_on TYPE date;\nALTER TABLE shop.parcel DROP COLUMN zip;\n`,
  );
  await window.open(demo());
  await expect(page.getByRole('tree', { name: 'Tables' })).toBeVisible();
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files: [script], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
    await devtools.send('Input.dispatchDragEvent', { type, x: 300, y: 300, data });
  await expect(dialog.getByRole('textbox', { name: 'Migration' })).toHaveValue(script);
  await dialog.getByRole('button', { name: 'Review' }).click();

  const sample = page.getByRole('table', { name: 'Sample rows' }).getByText(/^\d+\/\d+\/\d+$/);
  const value = await sample.first().innerText();
  await expect(page.getByRole('listitem', { name: 'Line 3' })).toContainText('unknown-table');
  await expect(window.button('Apply…')).toBeDisabled();
  await audit(window, 'migration-refused');
  await window.choose('Report', /with sample rows/);
  await expect.poll(window.clipboard).toContain(value);
  await window.choose('Report', /^Copy as Markdown$/);
  await expect.poll(window.clipboard).not.toContain(value);
  await answerDialogs(app, join(folder, 'review.xml'));
  await window.choose('Report', 'Save as JUnit…');
  await expect(page.getByText('Saved to')).toBeVisible();
  const report = readFileSync(join(folder, 'review.xml'), 'utf8');
  expect([report.includes('refused-edit'), report.includes(value)]).toEqual([true, false]);

  writeFileSync(script, widen);
  mkdirSync(join(folder, 'jobs'));
  writeFileSync(join(folder, 'jobs', 'fees.sql'), 'SELECT total FROM shop.orders WHERE ) (');
  await chooseMenuItem(app, 'open-migration');
  await answerDialogs(app, join(folder, 'jobs'));
  await window.button('Choose the queries').click();
  await expect(dialog.getByRole('textbox', { name: 'Queries' })).toHaveValue(/jobs$/);
  await audit(window, 'migration-dialog');
  await dialog.getByRole('button', { name: 'Review' }).click();
  await page.getByRole('note', { name: /^Unchecked: fees.sql:1:/ }).scrollIntoViewIfNeeded();
  await savePicture(page, 'migration-unchecked');
  await window.button('Apply…').click();
  await expect(page.getByText('With no policy, that does not stop')).toBeVisible();
  await expect(window.button('Migrate 1 table')).toBeDisabled();
  await page.getByRole('checkbox', { name: /Upgrade the protocol/ }).check();
  await window.button('Migrate 1 table').click();
  await expect(page.getByText('1 table changed.')).toBeVisible();
});

test('a browser reviews a file that is not served', async ({ folder }) => {
  await inBrowser({ lake: demo(), folder }, async ({ page, dialog, button, show }) => {
    const upload = (text: string, encoding: BufferEncoding) =>
      dialog.locator('[type="file"]').setInputFiles({
        name: 'note.sql',
        mimeType: 'text/plain',
        buffer: Buffer.from(text, encoding),
      });
    const script = "ALTER TABLE shop.shipments ADD COLUMN note string COMMENT 'Café'";
    await show('Schema');
    await button('Review a migration…').click();
    await upload(script, 'latin1');
    await expect(dialog).toContainText('note.sql is not UTF-8 text.');
    await upload(script, 'utf8');
    await dialog.getByRole('button', { name: 'Review' }).click();
    await expect(page.getByRole('region', { name: 'shop.shipments', exact: true })).toContainText(
      'Café',
    );
    await expect(button('Apply…')).toBeEnabled();
  });
});
