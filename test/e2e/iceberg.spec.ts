import { expect } from '@playwright/test';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs, chooseMenuItem } from '../support/app';
import { cellsOf, cli, demoLake, test } from './window';

const inLake = demoLake();

test('Iceberg: the grid, the console, the files, a saved plan and lost files', async ({
  window,
  folder,
}) => {
  const { page } = window;
  const lake = inLake();
  const table = ['warehouse.inventory', '--catalog', join(lake, 'catalog.db')];
  const where = "depot = 'newark'";
  const rows = cli('export', ...table, '--where', where, '--format', 'jsonl')
    .trim()
    .split('\n');
  await window.open(lake);
  await window.goTo('inventory');

  await test.step('the grid copies what export writes', async () => {
    await window.show('Data');
    await window.enter('Filter rows', where);
    await expect(page.getByText(`${rows.length} matching rows`)).toBeVisible();
    const first = cellsOf(window.grid('Rows'), 1).first();
    await first.click();
    await page.keyboard.press('ControlOrMeta+a');
    await first.click({ button: 'right' });
    await page.getByRole('menuitem', { name: 'Copy as JSON Lines' }).click();
    await expect
      .poll(async () => (await window.clipboard()).split('\n').sort())
      .toEqual(rows.toSorted());
    const saved = join(folder, 'rows.jsonl');
    await answerDialogs(window.app, saved);
    await window.button('Export…').click();
    await page.getByRole('radio', { name: 'JSON Lines' }).click();
    await window.button('Export').click();
    await expect(window.status).toContainText('Exported to');
    expect(readFileSync(saved, 'utf8').trimEnd()).toBe(await window.clipboard());
  });

  await test.step('the console counts the same rows', async () => {
    await window.show('SQL');
    await page
      .getByRole('textbox', { name: 'SQL query' })
      .fill(`SELECT count(*) FROM t WHERE ${where}`);
    await page.keyboard.press('ControlOrMeta+Enter');
    await expect(cellsOf(window.grid('Result'), 1)).toHaveText(String(rows.length));
  });

  await test.step('a filter skips files, and the metadata is a tree', async () => {
    await window.show('Files');
    await window.enter(/filter skips/, where);
    await expect(page.getByText(/Skips [1-9]\d* of \d+ files/)).toBeVisible();
    await page.getByRole('listbox', { name: 'Data files' }).getByRole('option').first().click();
    const detail = page.getByRole('complementary', { name: 'File' });
    await detail.getByRole('tab', { name: 'Parquet footer' }).click();
    await expect(detail).toContainText('Row group 0');
    await page.getByRole('radio', { name: 'Metadata' }).click();
    await expect(page.getByRole('tree', { name: 'Metadata files' })).toContainText('metadata.json');
  });

  await test.step('a plan from the command line is applied in the window', async () => {
    const { commits } = JSON.parse(cli('history', ...table, '--json'));
    const { version } = commits.filter((commit) => commit.version && commit.inCurrentLineage)[1];
    const saved = join(folder, 'plan.json');
    cli('restore', ...table, '--to', version, '--save-plan', saved);
    await answerDialogs(window.app, saved);
    await chooseMenuItem(window.app, 'open-plan');
    await window.button(`Restore snapshot ${version}`).click();
    await expect(window.status).toContainText(version);
  });

  await test.step('a lost data file is named', async () => {
    const data = join(JSON.parse(cli('info', ...table, '--json')).location, 'data');
    const partition = readdirSync(data).find((name) => name.includes('newark'));
    rmSync(join(data, partition), { recursive: true });
    await window.show('Data');
    await window.enter('Filter rows', `${where} AND units > 0`);
    await expect(
      page.getByRole('alert').filter({ hasText: 'Cannot read these rows' }),
    ).toContainText(partition);
  });
});
