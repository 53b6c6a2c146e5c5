import { expect, type Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs } from '../support/app';
import { inBrowser } from './browser';
import { savePicture } from './pictures';
import { foreignTable } from './tables';
import { cli, demoLake, test } from './window';

const inLake = demoLake();
const field = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true });
const typeOf = (page: Page, column: string) =>
  page.getByLabel(`Type of ${column}`, { exact: true });
const pending = (page: Page) => page.getByRole('complementary', { name: 'Pending edits' });
const columnsOf = (table: string) =>
  JSON.parse(cli('info', table, '--json')).columns.map(({ name, type }) => `${name} ${type}`);

test('a refused edit, a safe edit, a merge and an upgrade', async ({ window, folder }) => {
  const { page, button, dialog } = window;
  const table = foreignTable(join(folder, 'events'), { id: 'long', kind: 'string' });
  await table.append("FROM (VALUES (1::BIGINT, 'click'), (2, NULL)) AS t (id, kind)");
  const open = async () => {
    await window.open(table.path);
    await window.show('Schema');
  };
  await open();

  await test.step('a refused edit shows its rows, and cannot be committed', async () => {
    await page.getByRole('checkbox', { name: 'kind is not null' }).check();
    await expect(pending(page)).toContainText('kind is null in 1 row');
    await expect(page.getByRole('table', { name: 'Sample rows' })).toContainText(/2\s*NULL/);
    await expect(button('Review…')).toBeDisabled();
    await page.keyboard.press('ControlOrMeta+z');
    await expect(pending(page)).toContainText('No edits yet');
  });

  await test.step('a safe edit survives a reload, and commits', async () => {
    await button('Add column').click();
    await expect(field(page, 'Name of the new column')).toBeFocused();
    await page.keyboard.type('source');
    await page.keyboard.press('Alt+ArrowUp');
    await page.getByRole('checkbox', { name: 'id is not null' }).check();
    await expect(pending(page)).toContainText('Proved on 1 file');
    await page.reload();
    await expect(page.getByRole('heading', { name: 'Lakewright' })).toBeVisible();
    await open();
    await expect(pending(page)).toContainText('ADD COLUMN source string');
    await button('Review…').click();
    await dialog.getByRole('button', { name: 'Commit 3 edits' }).click();
    await expect(pending(page)).toContainText('No edits yet');
    expect(columnsOf(table.path)).toEqual(['id long', 'source string', 'kind string']);
  });

  await test.step("a collision with someone else's edit must be settled", async () => {
    await field(page, 'Comment on kind').fill('mine');
    await expect(button('Review…')).toBeEnabled();
    cli('alter', table.path, "ALTER COLUMN kind COMMENT 'theirs'", '--yes');
    await expect(page.getByRole('table', { name: 'Collision' })).toContainText(/theirs\s*mine/);
    await button('What arrived').click();
    await button('Use mine').click();
    await expect(button('Review…')).toBeEnabled();
  });

  await test.step('an upgrade names whom it locks out, and needs its own consent', async () => {
    await field(page, 'Name of kind').fill('action');
    await expect(pending(page)).toContainText('Spark with Delta Lake before 1.2');
    await button('Review…').click();
    const commit = dialog.getByRole('button', { name: 'Commit 2 edits' });
    await expect(commit).toBeDisabled();
    await dialog.getByRole('checkbox', { name: /Upgrade the protocol/ }).check();
    await commit.click();
    await expect(typeOf(page, 'action')).toHaveValue('string');
    expect(columnsOf(table.path)).toContain('action string');
  });
});

test("the demo's drift is reviewed, and Iceberg is edited alike", async ({ window, folder }) => {
  const { page, button, dialog } = window;
  const lake = inLake();
  await window.open(lake);
  await window.goTo('parcels');
  await window.show('Schema');
  const part = (name: string | RegExp) => page.getByRole('radio', { name }).click();

  await part('Lineage');
  await expect(page.getByRole('row', { name: /^weight_kg \d/ })).toContainText(
    /weight\s+float.*weight_kg/,
  );
  await button('Bring back zip').click();
  await expect(pending(page)).toContainText('still in 3 of 4 live files');
  await typeOf(page, 'shipped_on').fill('date');
  await expect(pending(page)).toContainText('3 rows would not convert');

  await part('Review');
  await expect(page.getByRole('row', { name: /zip Dropped/ })).toContainText('Breaking');
  await part('Text');
  await field(page, 'Schema text').fill('parcel_id int NOT NULL, extra string');
  await expect(page.getByRole('row', { name: /extra Added/ })).not.toContainText('Breaking');
  await expect(page.getByRole('list', { name: 'Not compared' })).toContainText('properties');
  const report = join(folder, 'review.md');
  await answerDialogs(window.app, report);
  await button('Save report…').click();
  await expect(page.getByText(`Saved to ${report}`)).toBeVisible();
  expect(readFileSync(report, 'utf8')).toContain('| parcel_id | retyped | bigint | int | breaking');
  await part(/Edit/);
  await button('Discard').click();

  await window.goTo('inventory');
  await window.show('Schema');
  await window.enter('Clause', 'ADD COLUMN shelf int');
  await window.enter('New partition field', 'bucket(4, shelf)');
  await expect(pending(page)).toContainText('Only new files use the new partitioning');
  await button('Review…').click();
  await dialog.getByRole('button', { name: 'Commit 2 edits' }).click();
  await expect(button('Stop partitioning by bucket(4, shelf)')).toBeVisible();

  const version = field(page, 'Value of format-version');
  await version.fill('1');
  await expect(pending(page)).toContainText('cannot be lowered');
  await version.fill('3');
  await expect(pending(page)).toContainText("PyIceberg's writes");
  await savePicture(page, 'format-version');
  await button('Review…').click();
  await dialog.getByLabel(/Upgrade the protocol/).check();
  await page.emulateMedia({ colorScheme: 'dark' });
  await savePicture(page, 'format-version-plan');
  await dialog.getByRole('button', { name: 'Commit 1 edit' }).click();
  await expect(dialog).toBeHidden();
  await window.show('Overview');
  await expect(page.getByText('Format version 3').first()).toBeVisible();
});

test('edits keep their meaning while the draft changes around them', async ({ window, folder }) => {
  const { page, button } = window;
  const table = foreignTable(join(folder, 'events'), { id: 'long', kind: 'string', n: 'long' });
  await table.append("SELECT 1::BIGINT AS id, 'click' AS kind, 7::BIGINT AS n");
  for (const clause of ['DROP COLUMN n', 'ADD COLUMN n string', 'DROP COLUMN n'])
    cli('alter', table.path, clause, '--yes', '--upgrade-protocol');
  await window.open(table.path);
  await window.show('Schema');
  const clauses = pending(page).locator('code');
  const enter = async (clause: string) => {
    await window.enter('Clause', clause);
    await expect(clauses.last()).toHaveText(clause);
  };

  await test.step('a refused rename passes once its name is free', async () => {
    await field(page, 'Name of id').fill('kind');
    await expect(pending(page)).toContainText('There is a column called kind already');
    await field(page, 'Name of kind').fill('sort');
    await expect(clauses).toHaveText(['RENAME COLUMN kind TO sort', 'RENAME COLUMN id TO kind']);
    await expect(button('Review…')).toBeEnabled();
    await button('Discard').click();
  });

  await test.step("a new column's edits follow it, and never land on another column", async () => {
    const edits = (name: string) => [
      `ADD COLUMN ${name} int`,
      `ALTER COLUMN ${name} COMMENT 'new'`,
      `ADD CONSTRAINT c CHECK (${name} IS NULL)`,
    ];
    for (const clause of edits('memo')) await enter(clause);
    await field(page, 'Name of the new column').fill('id');
    await expect(pending(page)).toContainText('There is a column called id already');
    await page.keyboard.type('ea');
    await expect(clauses).toHaveText(edits('idea'));
    await expect(button('Review…')).toBeEnabled();
    await button('Discard').click();
  });

  await test.step('of two dropped namesakes, the user chooses', async () => {
    await enter('RESTORE COLUMN n');
    await expect(button(/^Choose /)).toHaveCount(2);
    await button(/^Choose bigint/).click();
    await expect(pending(page)).toContainText('still in 1 of 1 live file');
  });
});

test("two windows keep each other's edits", async ({ window, folder }) => {
  const lake = join(folder, 'lake');
  const table = foreignTable(join(lake, 'events'), { id: 'long' });
  await table.append('SELECT 1::BIGINT AS id');
  await window.open(table.path);
  await window.show('Schema');
  await inBrowser({ lake, folder, dataDir: window.userData }, async (other) => {
    await other.goTo('events');
    await other.show('Schema');
    const clauses = ({ page }: typeof other) => pending(page).locator('code');
    await expect(pending(other.page)).toContainText('No edits yet');
    await window.enter('Clause', 'ADD COLUMN a int');
    await expect(window.button('Review…')).toBeEnabled();
    await other.enter('Clause', 'ADD COLUMN b int');
    await expect(clauses(other)).toHaveText(['ADD COLUMN b int', 'ADD COLUMN a int']);
    await expect(other.button('Review…')).toBeEnabled();

    await window.button('Discard').click();
    await expect(clauses(window)).toHaveText(['ADD COLUMN b int']);
    await expect(window.page.getByText('Another window changed this draft')).toBeVisible();
  });
});

test('defaults, lengths, layout and features have controls of their own', async ({ window }) => {
  const { page, button, dialog } = window;
  const lake = inLake();
  const table = foreignTable(join(lake, 'notes'), { id: 'long', kind: 'string' });
  await table.append("SELECT 1::BIGINT AS id, 'click' AS kind");
  await table.append("SELECT 2::BIGINT AS id, 'view' AS kind");
  // Clustering needs statistics, which the compacted file has.
  cli('optimize', table.path, '--yes');
  const vectors = "SET TBLPROPERTIES ('delta.enableDeletionVectors' = true)";
  cli('alter', table.path, vectors, '--yes', '--upgrade-protocol');
  await window.open(lake);
  await window.goTo('notes');
  await window.show('Schema');
  const clauses = pending(page).locator('code');

  await typeOf(page, 'kind').fill('varchar(4)');
  await expect(pending(page)).toContainText('kind has more than 4 characters in 1 row');
  await typeOf(page, 'kind').fill('varchar(5)');
  await button('Add column').click();
  await field(page, 'Default of the new column').pressSequentially("'web'");
  await window.enter(/^Clustering$/, 'id, kind');
  await button('Drop the feature deletionVectors').click();
  await expect(clauses).toHaveText([
    'ALTER COLUMN kind TYPE varchar(5)',
    'ADD COLUMN new_column string',
    "ALTER COLUMN new_column SET DEFAULT 'web'",
    'CLUSTER BY (id, kind)',
    'DROP FEATURE deletionVectors',
  ]);
  await button('Review…').click();
  await dialog.getByRole('checkbox', { name: /Upgrade the protocol/ }).check();
  await dialog.getByRole('button', { name: 'Commit 5 edits' }).click();
  await expect(field(page, 'Default of new_column')).toHaveValue("'web'");
  await expect(button('Remove the clustering')).toBeVisible();
  await expect(button('Drop the feature deletionVectors')).toHaveCount(0);

  await window.goTo('inventory');
  await window.show('Schema');
  await window.enter('Sort order', 'sku DOWN');
  await expect(page.getByRole('alert')).toContainText('found "DOWN"');
  await window.enter('Sort order', 'sku DESC');
  await page.getByLabel('How rows are sorted').selectOption('Within each file');
  await expect(clauses).toHaveText(['WRITE LOCALLY ORDERED BY sku DESC']);
  await page.keyboard.press('ControlOrMeta+z');
  await page.keyboard.press('ControlOrMeta+z');
  await expect(field(page, 'Sort order')).toHaveValue('');
});
