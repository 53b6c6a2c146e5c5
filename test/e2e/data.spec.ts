import { expect } from '@playwright/test';
import { tableFromIPC } from 'apache-arrow';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs } from '../support/app';
import { writeUndecodedTable } from '../support/undecoded';
import { savePicture } from './pictures';
import { countingTable, foreignTable } from './tables';
import { cellsOf, demoLake, test } from './window';

const inLake = demoLake();

test('the grid sorts, filters and copies the exact values that export writes', async ({
  window,
  folder,
}) => {
  const { page } = window;
  const parts = { type: 'array', elementType: 'long', containsNull: true };
  const table = foreignTable(join(folder, 'exact'), {
    id: 'long',
    price: 'decimal(30,10)',
    seen: 'timestamp',
    note: 'string',
    parts,
  });
  await table.append(`
    SELECT 9007199254740992 + n AS id,
      '12345678901234567890.0000000001'::DECIMAL(30,10) AS price,
      '2024-02-29 23:59:59.999999+00'::TIMESTAMPTZ AS seen,
      ['first', '', NULL][n] AS note,
      [9223372036854775807, n] AS parts
    FROM range(1, 4) AS numbers(n)`);
  await window.open(table.path);
  await window.show('Data');
  const grid = window.grid('Rows');
  await expect(cellsOf(grid, 1)).toHaveText([
    '9007199254740993',
    '12345678901234567890.0000000001',
    '2024-02-29T23:59:59.999999Z',
    'first',
    '[9223372036854775807,1]',
  ]);
  await expect(cellsOf(grid, 2).nth(3)).toHaveText('empty');
  await expect(cellsOf(grid, 3).nth(3)).toHaveText('NULL');

  await window.enter('Filter rows', 'id > 1 AND prise > 0');
  await expect(page.getByRole('alert').locator('mark')).toHaveText('prise');
  await window.enter('Filter rows', 'note IS NOT NULL');
  await expect(page.getByText('2 matching rows')).toBeVisible();
  const header = grid.getByRole('columnheader').first();
  await header.click();
  await header.click();
  await expect(header).toHaveAttribute('aria-sort', 'descending');
  await expect(cellsOf(grid, 1).first()).toHaveText('9007199254740994');

  await cellsOf(grid, 1).first().click();
  await page.keyboard.press('Shift+ArrowDown');
  await page.keyboard.press('ControlOrMeta+c');
  await expect.poll(window.clipboard).toBe('9007199254740994\n9007199254740993');

  const saved = join(folder, 'rows.jsonl');
  await answerDialogs(window.app, saved);
  await window.button('Export…').click();
  await page.getByRole('radio', { name: 'JSON Lines' }).click();
  await window.button('Export').click();
  await expect(window.status).toContainText(`Exported to ${saved}`);
  await grid.press('ControlOrMeta+a');
  await cellsOf(grid, 1).first().click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Copy as JSON Lines' }).click();
  await expect.poll(window.clipboard).toBe(readFileSync(saved, 'utf8').trimEnd());

  const typed = join(folder, 'rows.arrow');
  await answerDialogs(window.app, typed);
  await window.button('Export…').click();
  await page.getByRole('radio', { name: 'Arrow' }).click();
  await window.button('Export').click();
  await expect(window.status).toContainText(`Exported to ${typed}`);
  const ids = tableFromIPC(readFileSync(typed)).getChild('id');
  expect([...(ids ?? [])]).toEqual([9007199254740994n, 9007199254740993n]);

  await cellsOf(grid, 1).last().dblclick();
  await expect(page.getByRole('complementary', { name: 'Value' })).toContainText(
    '9223372036854775807,',
  );
});

test('a table taller than any element scrolls row by row to its end', async ({
  window,
  folder,
}) => {
  const table = foreignTable(folder, { id: 'long' });
  await table.append('SELECT range AS id FROM range(1, 2000001)');
  await window.open(folder);
  await window.show('Data');
  const grid = window.grid('Rows');
  await cellsOf(grid, 1).click();
  await window.page.mouse.wheel(0, 24 * 300);
  await expect(cellsOf(grid, 301)).toHaveText('301');
  await expect(cellsOf(grid, 301)).toBeInViewport();
  await grid.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await expect(cellsOf(grid, 2_000_000)).toHaveText('2000000');
  await expect(cellsOf(grid, 2_000_000)).toBeInViewport({ ratio: 0.9 });
  await grid.press('ControlOrMeta+Home');
  await expect(cellsOf(grid, 1)).toBeInViewport();
});

test('the SQL console reads any version and refuses to write', async ({ window, folder }) => {
  const { page } = window;
  const table = await countingTable(join(folder, 'numbers'), 3);
  const run = async (sql: string) => {
    await page.getByRole('textbox', { name: 'SQL query' }).fill(sql);
    await page.keyboard.press('ControlOrMeta+Enter');
  };
  await window.open(table.path);
  await window.show('SQL');
  await run('SELECT sum(id) FROM t');
  await expect(cellsOf(window.grid('Result'), 1)).toHaveText('6');
  await window.button(/^Latest/).click();
  await window.enter(/ISO time/, '2');
  await run('SELECT sum(id) FROM t');
  await expect(cellsOf(window.grid('Result'), 1)).toHaveText('3');

  const file = join(table.path, 'part-1.parquet');
  const before = readFileSync(file);
  await run(`COPY (SELECT 0 AS id) TO '${file}'`);
  await expect(page.getByRole('alert')).toContainText('Query refused');
  expect(readFileSync(file)).toEqual(before);
});

test('a predicate shows the files that it skips, and a file its footer', async ({ window }) => {
  const { page } = window;
  await window.open(inLake('shop', 'orders'));
  await window.show('Files');
  const files = page.getByRole('listbox', { name: 'Data files' }).getByRole('option');
  await expect(files.first()).toBeVisible();
  const [all, asian] = [
    await files.count(),
    await files.filter({ hasText: 'region=asia' }).count(),
  ];
  await window.enter(/filter skips/, "region = 'asia'");
  await expect(page.getByText(`Skips ${all - asian} of ${all} files`)).toBeVisible();
  await page.getByRole('radio', { name: /^Read/ }).click();
  await expect(files).toHaveText(Array(asian).fill(/Read.*region=asia/s));

  await files.first().click();
  const detail = page.getByRole('complementary', { name: 'File' });
  await expect(detail.getByRole('row', { name: /^currency/ })).toContainText('SGD');
  await detail.getByRole('tab', { name: 'Parquet footer' }).click();
  await expect(detail).toContainText('Row group 0');

  await page.getByRole('radio', { name: 'Metadata' }).click();
  await expect(page.getByRole('tree', { name: 'Metadata files' })).toContainText('_delta_log');
});

test('markup in names and values stays text', async ({ window, folder }) => {
  const markup = '<img src=x id=injected>';
  const table = foreignTable(
    join(folder, markup),
    { '<b>name</b>': 'string' },
    { [markup]: markup },
  );
  await table.append(`SELECT '${markup}' AS "<b>name</b>"`, markup);
  await window.open(folder);
  await expect(window.page.getByRole('heading', { level: 1 })).toHaveText(markup);
  for (const view of ['Overview', 'History', 'Compare', 'Data']) {
    await window.show(view);
    const panel = window.page.getByRole('tabpanel', { name: view });
    await expect(panel).toContainText(markup);
    await expect(panel).toContainText('<b>name</b>');
  }
  await expect(window.page.locator('#injected, b')).toHaveCount(0);
});

test('a column that cannot be decoded is named wherever it is left out', async ({
  window,
  folder,
}) => {
  const { page } = window;
  const shows = async (name: string, text: string) => {
    await expect(page.getByText(text)).toBeVisible();
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await savePicture(page, `undecoded-${name}-${colorScheme}`);
    }
  };
  await window.open(await writeUndecodedTable(join(folder, 'depots')));
  await window.show('Compare');
  await expect(page.getByText('No row differs in the columns compared')).toBeVisible();
  await shows('compare', 'are not compared');
  await window.show('Data');
  await expect(page.getByText('Depot 2')).toBeVisible();
  await page.getByRole('button', { name: 'Export…' }).click();
  await shows('export', 'are not in the export');
});
