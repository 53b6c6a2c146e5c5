import { expect } from '@playwright/test';
import { chmodSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { audit } from './audit';
import { commitPath, countingTable } from './tables';
import { test } from './window';

const NOBODY = 65534;

test('a folder with no table says so', async ({ window, folder }) => {
  await window.open(folder);
  await expect(window.page.getByRole('heading', { name: /No tables? here/ })).toBeVisible();
  await expect(window.page.getByText(folder)).toBeVisible();
  await window.button('Back').click();
  await expect(window.button(/Try the demo lake/)).toBeVisible();
});

test('an unreadable folder is named', async ({ window, folder }) => {
  const locked = join(folder, 'locked');
  // Permissions do not bind root, so there the app runs as nobody for a moment.
  const runAs = (user: number) =>
    window.app.evaluate((_, id) => process.getuid?.() === 0 && process.seteuid?.(id), user);
  await countingTable(join(folder, 'numbers'), 1);
  mkdirSync(locked, { mode: 0o000 });
  chmodSync(folder, 0o755);
  await window.open(folder);
  await expect(window.status).toContainText('Version 1');
  await runAs(NOBODY);
  try {
    await window.open(locked);
    await expect(window.page.getByRole('alert')).toContainText('Access denied');
    await expect(window.page.getByRole('alert')).toContainText(locked);
  } finally {
    await runAs(0);
    chmodSync(locked, 0o755);
  }
});

test('a broken log opens at its last good version and names the file', async ({
  window,
  folder,
}) => {
  await countingTable(folder, 3);
  writeFileSync(commitPath(folder, 3), '{"add":{"path":"part-3.parq');
  await window.open(folder);
  await expect(window.page.getByRole('tabpanel', { name: 'Doctor' })).toContainText(
    '00000000000000000003.json',
  );
  await window.show('Data');
  const banner = window.page.getByRole('alert').first();
  await expect(banner).toContainText('open as far as version 2');
  await expect(banner).toContainText('00000000000000000003.json');
  await expect(window.grid('Rows').getByRole('gridcell')).toHaveText(['1', '2']);
  await audit(window, 'broken-log');
  await window.show('History');
  await expect(window.commits.first()).toContainText('Damaged');
  await window.commits.nth(1).click();
  await expect(window.button('Restore')).toBeDisabled();
  await window.button('Restore').hover();
  await expect(window.page.getByRole('tooltip')).toContainText('00000000000000000003.json');
});

test('a table that needs an unknown feature still shows the versions before it', async ({
  window,
  folder,
}) => {
  const table = await countingTable(folder, 1);
  const features = ['teleportation'];
  table.commit('UPGRADE', {
    protocol: {
      minReaderVersion: 3,
      minWriterVersion: 7,
      readerFeatures: features,
      writerFeatures: features,
    },
  });
  await window.open(folder);
  await expect(window.page.getByRole('alert').first()).toContainText('teleportation');
  await window.button(/^Latest/).click();
  await window.enter(/ISO time/, '1');
  await window.show('Data');
  await expect(window.grid('Rows').getByRole('gridcell')).toHaveText(['1']);
});

test('a version out of range says which there are', async ({ window, folder }) => {
  await countingTable(folder, 2);
  await window.open(folder);
  await window.button(/^Latest/).click();
  await window.enter(/ISO time/, '99');
  await expect(window.page.getByRole('alert')).toContainText(/version 99.*\b2\b/is);
  await audit(window, 'failure');
  await window.button('Show the latest').click();
  await expect(window.status).toContainText('Version 2');
});

test('a table that vanishes stays on screen, with a warning, until it returns', async ({
  window,
  folder,
}) => {
  const { path } = await countingTable(join(folder, 'numbers'), 1);
  await window.open(folder);
  await expect(window.page.getByRole('img', { name: /1 file/ })).toBeVisible();
  renameSync(path, `${path}-away`);
  await expect(window.page.getByText('The table cannot be reached')).toBeVisible();
  renameSync(`${path}-away`, path);
  await expect(window.page.getByText('The table cannot be reached')).toBeHidden();
});

test('a table that has outgrown the automatic diagnosis is no longer called healthy', async ({
  window,
  folder,
}) => {
  const table = await countingTable(folder, 1);
  const mark = (name: string) => window.page.getByRole('treeitem').getByRole('img', { name });
  await window.open(folder);
  await expect(mark('Healthy')).toBeVisible();
  const missing = Array.from({ length: 50_000 }, (_, index) => ({
    add: {
      path: `${index}.parquet`,
      size: 1,
      partitionValues: {},
      modificationTime: 0,
      dataChange: true,
    },
  }));
  table.commit('WRITE', ...missing);
  await window.button(/^Refresh/).click();
  await expect(mark('Not examined')).toBeVisible();
});
