import { expect } from '@playwright/test';
import { join } from 'node:path';
import { audit } from './audit';
import { savePicture } from './pictures';
import { foreignTable } from './tables';
import { cli, test } from './window';

const WRITER = '3ba13872-2d47-4e17-86a0-21afd2a22395';

test("a stream's error is explained, and a writer's marker is set back", async ({
  window,
  folder,
}) => {
  const { page, dialog } = window;
  const inBothThemes = async (name: string) => {
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await savePicture(page, `streams-${name}-${colorScheme}`);
    }
  };
  const table = foreignTable(join(folder, 'events'), { id: 'long' });
  await table.append('SELECT range AS id FROM range(1200)');
  cli('update', table.path, '--set', 'id = -id', '--where', 'id > 1159', '--yes');
  await window.open(table.path);
  await window.show('Conflicts');
  await page.getByRole('radio', { name: 'Explain an error' }).click();
  await page
    .getByRole('textbox', { name: 'Exception' })
    .fill(
      '[DELTA_SOURCE_TABLE_IGNORE_CHANGES] Detected a data update (for example UPDATE) in the source table at version 2.',
    );
  const way = (name: string) => page.getByRole('group', { name });
  await expect(way('Skip commits')).toContainText('40 new or changed rows are never delivered');
  await expect(way('Deliver the rewritten')).toContainText('1,160 unchanged rows');
  await audit(window, 'stream-restarts');
  await inBothThemes('restarts');

  const sink = foreignTable(join(folder, 'sink'), { id: 'long' });
  sink.commit('STREAMING UPDATE', { txn: { appId: WRITER, version: 0 } });
  sink.commit('STREAMING UPDATE', { txn: { appId: WRITER, version: 1 } });
  await sink.append('SELECT 1::BIGINT AS id');
  await window.open(sink.path);
  await window.show('History');
  await window.commits.nth(2).click();
  await window.choose('Restore', 'Restore version 1');
  await dialog.getByRole('button', { name: /markers/i }).click();
  await page.getByRole('checkbox', { name: WRITER }).check();
  await expect(dialog.first()).toContainText('The table will take the batches after 0');
  await inBothThemes('marker');
  await page.keyboard.press('Escape');
  await window.button('Restore version 1').click();
  await expect(window.commits.first()).toContainText('RESTORE');
  expect(cli('info', sink.path)).toMatch(new RegExp(`${WRITER}\\s+Batch 0`, 'i'));
});
