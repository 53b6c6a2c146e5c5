import { expect } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDialogs } from '../support/app';
import { foreignTable } from './tables';
import { test } from './window';

test('a desired schema asks about a rename, and fills the draft', async ({ window, folder }) => {
  const { page, button } = window;
  const table = foreignTable(join(folder, 'events'), { id: 'long', kind: 'string' });
  await table.append("FROM (VALUES (1::BIGINT, 'click')) AS t (id, kind)");
  await window.open(table.path);
  await window.show('Schema');
  await window.part('Review');
  await window.part('Text');
  await page
    .getByRole('textbox', { name: 'Schema text' })
    .fill('CREATE TABLE events (\n  id bigint NOT NULL,\n  action string,\n  seen date\n)');
  await expect(button('Add to the draft')).toBeDisabled();
  await window.choose('Renamed or dropped?', 'Renamed to action (string)');
  await expect(page.getByRole('list', { name: 'Edits' }).getByRole('listitem')).toHaveText([
    'ALTER COLUMN id SET NOT NULL',
    'RENAME COLUMN kind TO action',
    'ADD COLUMN seen date',
  ]);
  await expect(page.getByRole('row', { name: /action Renamed/ })).toContainText('Breaking');
  const file = join(folder, 'migration.sql');
  await answerDialogs(window.app, file);
  await button('Save migration…').click();
  await expect(page.getByText(`Saved to ${file}`)).toBeVisible();
  expect(readFileSync(file, 'utf8')).toContain('.events RENAME COLUMN kind TO action;');
  await button('Add to the draft').click();
  await expect(page.getByRole('complementary', { name: 'Pending edits' })).toContainText(
    'RENAME COLUMN kind TO action',
  );
});
