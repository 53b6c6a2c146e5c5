import { expect } from '@playwright/test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { audit } from './audit';
import { savePicture } from './pictures';
import { commitPath, foreignTable } from './tables';
import { cellsOf, test } from './window';

test('zoneless partition values are in doubt until a time zone is given', async ({
  window,
  folder,
}) => {
  const { page, button, dialog } = window;
  const table = foreignTable(join(folder, 'visits'), { id: 'long', hour: 'timestamp' });
  await table.append('FROM (VALUES (1::BIGINT), (2)) AS t (id)');
  const amend = (version: number, from: string, to: string) => {
    const path = commitPath(table.path, version);
    writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  };
  amend(0, '"partitionColumns":[]', '"partitionColumns":["hour"]');
  amend(1, '"partitionValues":{}', '"partitionValues":{"hour":"2024-01-01 00:00:00"}');
  const doubt = page.getByText('may be hours off').filter({ visible: true });

  await window.open(table.path);
  await window.show('Data');
  await expect(doubt).toBeVisible();
  await savePicture(page, 'zones-doubt');
  await window.show('SQL');
  await expect(doubt).toBeVisible();
  await savePicture(page, 'zones-sql');
  await window.show('Compare');
  await expect(doubt).toBeVisible();
  await page.emulateMedia({ colorScheme: 'dark' });
  await savePicture(page, 'zones-compare');
  await page.emulateMedia({ colorScheme: 'light' });
  await window.show('Data');

  await window.choose('Change rows', 'Delete…');
  await dialog
    .getByRole('textbox', { name: 'Where' })
    .fill("id = 1 AND hour = '2024-01-01T08:00:00Z'");
  await button('Review…').click();
  await button('Time zone').click();
  await expect(dialog.getByLabel('Time zone')).toBeFocused();
  await dialog.getByLabel('Time zone').fill('America/Los_Angeles');
  await page.emulateMedia({ colorScheme: 'dark' });
  await savePicture(page, 'zones-form');
  await button('Review…').click();
  await button('Delete 1 row').click();
  await expect(dialog).toBeHidden();

  await page.getByLabel('Time zone').fill('America/Los_Angeles');
  await page.keyboard.press('Enter');
  await expect(cellsOf(window.grid('Rows'), 1)).toHaveText(['2', '2024-01-01T08:00:00Z']);
  await expect(doubt).toBeHidden();
  await savePicture(page, 'zones-given');
  await audit(window, 'time zone');
  await window.show('Compare');
  await expect(page.getByText('2024-01-01T08:00:00Z').first()).toBeVisible();
});
