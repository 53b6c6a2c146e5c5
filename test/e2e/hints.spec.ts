import { expect } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { audit } from './audit';
import { savePicture } from './pictures';
import { commitPath } from './tables';
import { cellsOf, test } from './window';

test('a hint is a button that sets an option, or runs an action', async ({ window, folder }) => {
  const { page, dialog, button } = window;
  const file = join(folder, 'sales.csv');
  writeFileSync(file, 'shop,sold\n north,01/02/2024\nsouth,03/02/2024\nTotal,\n');
  await window.open(folder);

  await test.step('from the form, and from its review', async () => {
    await button('New table from files…').click();
    await window.enter('File', file);
    await expect(dialog).toContainText(
      'Use Skip footer: 1 to leave it out, or Skip footer: 0 to import it.',
    );
    await savePicture(page, 'hint-form');
    await audit(window, 'hint');
    await button('Skip footer: 1').click();
    await expect(dialog.getByLabel('Skip footer')).toBeFocused();
    await expect(dialog.getByLabel('Skip footer')).toHaveValue('1');

    await button('Review…').click();
    await expect(button('Date order: month first')).toBeVisible();
    await page.emulateMedia({ colorScheme: 'dark' });
    await savePicture(page, 'hint-review');
    await button('Date order: day first').click();
    await expect(dialog.getByLabel('Date order')).toBeFocused();
    await savePicture(page, 'hint-followed');
    await button('Review…').click();
    await expect(dialog).toContainText('first on line 2 (Keep spaces keeps them).');
    await savePicture(page, 'hint-note');
    await button('Create sales').click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('sales');
    await window.show('Data');
    await expect(cellsOf(window.grid('Rows'), 2)).toHaveText(['south', '2024-02-03']);
  });

  await test.step('from an error to Doctor', async () => {
    writeFileSync(commitPath(join(folder, 'sales'), 1), '{"add":');
    await expect(button('Doctor')).toBeVisible();
    await page.emulateMedia({ colorScheme: 'light' });
    await savePicture(page, 'hint-action');
    await button('Doctor').click();
    await expect(page.getByRole('tabpanel', { name: 'Doctor' })).toContainText('is damaged');
  });
});
