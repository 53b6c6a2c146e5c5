import { expect } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { savePicture } from './pictures';
import { cli, test } from './window';

test('the latest has a schema change that no snapshot has yet', async ({ window, folder }) => {
  const [table, rows] = [join(folder, 'orders'), join(folder, 'rows.csv')];
  writeFileSync(rows, 'id,region\n1,eu\n');
  cli('import', table, rows, '--create', 'iceberg', '--yes');
  cli('import', table, rows, '--yes');
  await window.open(table);
  await window.show('Compare');
  await expect(window.grid('Row changes')).toBeVisible();

  cli('alter', table, 'ADD COLUMN discount int', '--yes');
  const toolbar = window.page.locator('.toolbar', { has: window.button('Swap') });
  await toolbar.getByRole('button').nth(1).click();
  await window.button('Latest').click();
  await expect(window.page.getByRole('table')).toContainText('discount');
  await expect(toolbar).toContainText(/main\s*snapshot .*Restore snapshot/s);
  await savePicture(window.page, 'compare-later-schema');
});

test('rows under delete files are not passed off as counted', async ({ window, folder }) => {
  const [table, rows] = [join(folder, 'orders'), join(folder, 'rows.csv')];
  writeFileSync(rows, 'id,region\n1,eu\n2,us\n3,us\n');
  cli('import', table, rows, '--create', 'iceberg', '--yes');
  cli('alter', table, "SET TBLPROPERTIES ('write.update.mode' = 'merge-on-read')", '--yes');
  cli('update', table, '--set', "region = 'asia'", '--where', 'id = 1', '--yes');
  await window.open(table);
  await window.button('Count them').click();
  await expect(window.page.getByRole('definition').first()).toHaveText('3');
  await window.show('History');
  await expect(window.commits.first()).toContainText('+1 −?');
});
