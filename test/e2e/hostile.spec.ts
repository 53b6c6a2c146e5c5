import { expect } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cellsOf, cli, test } from './window';

const MARKUP = '<img src=x onerror="document.title=1">';
const REVERSING = 'a\u202eb';

test('hostile names, values and paths are shown as text', async ({ window, folder }) => {
  const { page } = window;
  const [table, source] = [join(folder, `${MARKUP} 100%`), join(folder, 'rows.jsonl')];
  const row = { [MARKUP]: '<script>1</script>', ['__proto__']: REVERSING, formula: '=1+1' };
  writeFileSync(source, JSON.stringify({ ...row, [REVERSING]: MARKUP }));
  cli('import', table, source, '--create', 'iceberg', '--partition-by', REVERSING, '--yes');
  const expectInert = async () => {
    await expect(page.locator('img[src="x"], #app script')).toHaveCount(0);
    expect(await page.title()).not.toBe('1');
  };

  await window.open(table);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(`${MARKUP} 100%`);
  for (const view of ['Overview', 'Files']) {
    await window.show(view);
    await expect(page.getByRole('tabpanel').first()).toContainText(MARKUP);
    await expectInert();
  }

  await window.show('Schema');
  await expect(page.getByRole('tabpanel').getByRole('textbox').first()).toHaveValue(MARKUP);
  await expectInert();

  await window.show('Data');
  const grid = window.grid('Rows');
  await expect(grid.getByRole('columnheader').nth(1)).toContainText('__proto__');
  await window.enter('Filter rows', `\`${MARKUP}\` LIKE '<script>%'`);
  await expect(page.getByText('1 matching row')).toBeVisible();
  await expect(cellsOf(grid, 1)).toHaveText(['<script>1</script>', 'a\\u202eb', '=1+1', MARKUP]);
  await expect(grid.getByRole('columnheader').last()).toContainText('a\\u202eb');

  await window.enter('Filter rows', `\`${MARKUP}!\` = 1`);
  await expect(page.getByRole('alert')).toContainText(`no column named \`${MARKUP}!\``);
  await expectInert();
});
