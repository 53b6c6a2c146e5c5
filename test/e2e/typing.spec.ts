import { expect, type Locator } from '@playwright/test';
import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answerDiscard } from '../support/app';
import { audit } from './audit';
import { commitPath, countingTable, foreignTable } from './tables';
import { cellsOf, cli, test } from './window';

const isWhole = (cell: Locator) =>
  cell.evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth);

test('a typed path, condition or time means what the window shows', async ({ window, folder }) => {
  const { page, dialog, button, status } = window;
  const { path } = await countingTable(join(folder, 'numbers'), 3);
  for (const [version, time] of ['00:00:00', '04:00:00.400', '08:00:00', '12:00:00'].entries()) {
    const instant = new Date(`2024-03-01T${time}Z`);
    utimesSync(commitPath(path, version), instant, instant);
  }
  mkdirSync(join(folder, 'incoming'));
  writeFileSync(join(folder, 'incoming/rows.csv'), 'id\n7\n');
  await window.open(folder);

  await test.step('a time without a zone is local', async () => {
    const devtools = await page.context().newCDPSession(page);
    await devtools.send('Emulation.setTimezoneOverride', { timezoneId: 'Asia/Kolkata' });
    for (const [typed, version] of [
      ['2024-03-01 09:30:00', 1],
      ['2024-03-01T09:30:00Z', 2],
    ] as const) {
      await page
        .getByRole('button', { name: /Latest|2024-03-01|Version shown/ })
        .first()
        .click();
      await window.enter(/ISO time/, typed);
      await expect(status).toContainText(`Version ${version}`);
    }
    await devtools.detach();
  });

  await test.step('a space is no condition', async () => {
    await button('Import…').click();
    await window.enter('File', 'incoming/rows.csv');
    await window.part('Overwrite where');
    await dialog.getByLabel('Rows to replace').fill('id = 7');
    await expect(button('Review…')).toBeEnabled();
    await window.enter('Rows to replace', ' ');
    await expect(button('Review…')).toBeDisabled();
    await button('Cancel').click();
  });

  await test.step('a bare name is in the lake', async () => {
    await window.choose('New table', /from files/i);
    await window.enter('File', './incoming/rows.csv');
    await window.enter('Folder of the new table', 'fresh');
    await expect(dialog.getByLabel('Folder of the new table')).toHaveValue(join(folder, 'fresh'));
    await audit(window, 'bare-name');
    await button('Review…').click();
    await button('Create fresh').click();
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('fresh');
    expect(existsSync(commitPath(join(folder, 'fresh'), 0))).toBe(true);
  });
});

test('edits and SQL outlast another table, and an outdated edit is left out', async ({
  window,
  folder,
}) => {
  const { page, button, dialog } = window;
  const table = foreignTable(join(folder, 'orders'), { id: 'long', status: 'string' });
  await table.append(`SELECT range + 1 AS id, 'new' AS status FROM range(3)`);
  await countingTable(join(folder, 'other'), 1);
  const grid = window.grid('Rows');
  const editor = page.getByRole('textbox', { name: 'SQL query' });
  const pending = page.getByRole('region', { name: 'Pending edits' });
  await window.open(folder);
  await window.goTo('orders');

  await test.step('Enter ends a line, and Tab completes', async () => {
    await window.show('SQL');
    await editor.fill('');
    for (const [text, offered, key] of [
      ['SELECT statu', 'status', 'Tab'],
      [' FROM t', 'TABLE', 'Enter'],
    ]) {
      await editor.pressSequentially(text);
      await expect(page.getByRole('option', { name: offered, exact: true })).toBeVisible();
      // The list ignores keys for a moment after it opens.
      await page.waitForTimeout(150);
      await page.keyboard.press(key);
    }
    await expect(editor.locator('.cm-line')).toHaveText(['SELECT status FROM t', '']);
  });

  await window.show('Data');
  for (const row of [1, 2, 3]) {
    await cellsOf(grid, row).last().dblclick();
    await page.keyboard.type('paid\n');
  }
  await window.goTo('other');
  await expect(pending).toBeHidden();
  await test.step('closing the window asks first', async () => {
    await answerDiscard(window.app, false);
    await window.app.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0].close());
    await expect.poll(() => answerDiscard(window.app, false)).toBe(1);
    await answerDiscard(window.app, true);
  });
  cli('update', table.path, '--set', "status = 'lost'", '--where', 'id = 2', '--yes');
  cli('alter', table.path, 'ADD COLUMN note string', '--yes');
  await window.goTo('orders');
  await window.show('SQL');
  await expect(editor).toContainText('SELECT status FROM t');
  await window.show('Data');
  await expect(grid.getByRole('gridcell', { name: 'paid' })).toHaveCount(2);

  await button('Review edits…').click();
  await expect(pending).toContainText(/id: 2, status: new\s*status → paid\s*The row has changed/);
  await audit(window, 'outdated-edit');
  await button('Review the other 2…').click();
  await button('Edit 2 rows').click();
  await expect(dialog).toBeHidden();
  await button('Discard these').click();
  await expect(pending).toBeHidden();
  expect(cli('export', table.path, '--format', 'csv').trim().split('\n').sort()).toEqual([
    '1,paid,',
    '2,lost,',
    '3,paid,',
    'id,status,note',
  ]);
});

test('numbers are whole, changed cells are in view, and an export says what it alters', async ({
  window,
  folder,
}) => {
  const { page, button, dialog } = window;
  const padding = Array.from({ length: 30 }, (_, index) => `padding_${index}`);
  const table = foreignTable(join(folder, 'wide'), {
    id: 'long',
    zip: 'string',
    ...Object.fromEntries(padding.map((name) => [name, 'string'])),
    total: 'long',
  });
  await table.append(
    `SELECT if(range = 299, 123456789012, range) AS id, id::VARCHAR AS zip,
      ${padding.map((name) => `'+44' AS ${name}`).join(', ')}, 5::BIGINT AS total FROM range(300)`,
  );
  const grid = window.grid('Rows');
  await window.open(table.path);
  await window.show('Data');

  await test.step('a column grows for a long number far down', async () => {
    await cellsOf(grid, 1).first().click();
    await page.keyboard.press('ControlOrMeta+ArrowDown');
    for (const cell of [0, 1].map((index) => cellsOf(grid, 300).nth(index))) {
      await expect(cell).toHaveText('123456789012');
      await expect.poll(() => isWhole(cell)).toBe(true);
    }
  });

  await test.step('the formula guard owns up', async () => {
    await page.keyboard.press('Shift+ArrowRight');
    await page.keyboard.press('Shift+ArrowRight');
    await page.keyboard.press('ControlOrMeta+c');
    await expect(page.getByText("with a ' put before 1 value")).toBeVisible();
    await button('Export…').click();
    await expect(dialog).toContainText('This alters values');
    await audit(window, 'export-guard');
    await button('Cancel').click();
  });

  await test.step('the last column comes first when it has changed', async () => {
    cli('update', table.path, '--set', 'total = 123456', '--where', 'id < 3', '--yes');
    await window.show('History');
    await window.commits.filter({ hasText: /update/i }).click();
    await page.getByRole('button', { name: /No key/ }).click();
    await page.getByRole('checkbox', { name: /^id\b/ }).check();
    await page.keyboard.press('Escape');
    await expect(page.getByRole('group', { name: 'Changed cells' })).toHaveText(/total\s*3$/);
    const cell = cellsOf(window.grid('Row changes'), 1).nth(1);
    await expect(cell).toHaveText(/5\s*→\s*123456/);
    expect(await isWhole(cell)).toBe(true);
    await audit(window, 'changed-cells');
    expect(cli('diff', table.path, '1', '2', '--rows', '--key', 'id')).toContain('total (3)');
  });
});
