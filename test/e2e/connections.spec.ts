import { expect } from '@playwright/test';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { KEYS, startFolderStore } from '../support/folder-store';
import { audit } from './audit';
import { savePicture } from './pictures';
import { countingTable } from './tables';
import { cli, test } from './window';

test('a bucket is connected, browsed, unlocked and restored', async ({ window, folder }) => {
  const { page, dialog, button, status } = window;
  const { path } = await countingTable(join(folder, 'lake/shop/numbers'), 2);
  const store = await startFolderStore(folder);
  const field = (name: string) => dialog.getByLabel(name, { exact: true });
  const picture = (name: string) => savePicture(page, name);
  try {
    await button(/^Connect to object storage/).click();
    await field('Name').fill('Production');
    await field('Red').check();
    await dialog.getByRole('radio', { name: 'Access keys' }).click();
    await field('Region').fill('eu-west-2');
    await field('Access key id').fill('MISTYPED');
    await field('Secret access key').fill(KEYS.secretAccessKey);
    await field('Endpoint').fill(store.endpoint);
    await button('Test').click();
    await expect(dialog.getByRole('alert')).toContainText('does not accept the credentials');

    await field('Access key id').fill(KEYS.accessKeyId);
    await button('Test').click();
    await expect(dialog.getByText('Connected')).toBeVisible();
    await field('Endpoint').fill(`${store.endpoint}/other`);
    await expect(dialog.getByText('Connected')).toBeHidden();
    await field('Endpoint').fill(store.endpoint);
    await button('Test').click();
    await button('lake').click();
    await expect(field('Buckets')).toHaveValue('lake');
    await button('shop').click();
    await expect(button('numbers')).toBeVisible();
    await picture('connection');
    await button('Save and open').click();
    await expect(status).toContainText(/Production\s+Read-only.*Version 2/s);
    await expect(page.getByRole('img', { name: 'Not examined' })).toBeVisible();
    await expect(status).toHaveAttribute('data-tone', 'danger');

    await window.show('History');
    await window.commits.first().click();
    await window.choose('Restore', 'just before this');
    const apply = dialog.getByRole('button', { name: /^Restore/ });
    await expect(dialog).toContainText('DynamoDB');
    await expect(apply).toBeDisabled();
    await audit(window, 'connection-locked');
    await dialog.getByRole('checkbox', { name: /^Other writers/ }).check();
    await button('Allow writes').click();
    await apply.click();
    await expect(status).toContainText(/Writes allowed.*Version 3/s);
    expect(readdirSync(join(path, '_delta_log'))).toHaveLength(4);
    await status.getByRole('button', { name: /Production/ }).click();
    await audit(window, 'write-lock');
    await button('Make read-only').click();
    await expect(status).toContainText('Read-only');

    await window.open(path);
    await window.show('Doctor');
    await expect(status).not.toContainText('Production');
    await button('Salvage…').click();
    await window.enter('Folder', 's3://lake/shop/rescued');
    const salvage = dialog.getByRole('button', { name: /^Salvage / });
    await expect(dialog).toContainText('Production is read-only');
    await expect(salvage).toBeDisabled();
    await button('Allow writes').click();
    await salvage.click();
    await expect(dialog).toBeHidden();
    expect(readdirSync(join(folder, 'lake/shop/rescued'))).toContain('_delta_log');

    // Only as a catalog creates a table does it say which bucket is written to.
    const [rows, catalog] = [join(folder, 'rows.jsonl'), join(window.userData, 'catalog.db')];
    writeFileSync(rows, '{"id":1}\n');
    cli('import', 'default.first', rows, '--create', 'iceberg', '--catalog', catalog, '--yes');
    await page.reload();
    await button(/^Production/).click();
    await status.getByRole('button', { name: /Production/ }).click();
    await button('Make read-only').click();
    await page.reload();
    await button(/^Attach a catalog/).click();
    await field('URI').fill(`sqlite:///${catalog}`);
    await window.enter('Warehouse', 's3://lake/warehouse');
    await window.choose('New table', 'from files');
    await window.enter('File', rows);
    await window.part('Iceberg');
    await button('Review…').click();
    await button('Create default.rows').click();
    await button('Allow writes').click();
    await button('Plan again').click();
    await button('Create default.rows').click();
    await expect(dialog).toBeHidden();
    expect(readdirSync(join(folder, 'lake/warehouse/default/rows'))).toContain('data');

    await page.reload();
    await button('Edit Production').click();
    await expect(field('Secret access key')).toHaveValue('');
    await button('Test').click();
    await expect(button('numbers')).toBeVisible();
    const saved = readFileSync(join(window.userData, 'connections.json'), 'utf8');
    expect(saved).not.toContain(KEYS.secretAccessKey);
    await button('Remove…').click();
    await button('Forget it and its secrets').click();
    await expect(page.getByRole('heading', { name: 'Connections' })).toBeHidden();
  } finally {
    store.stop();
  }
});

test('each store shows its own fields, and Google is sent the token that was typed', async ({
  window,
}) => {
  const { dialog, button } = window;
  const field = (name: string) => dialog.getByLabel(name, { exact: true });
  const choose = (name: string) => dialog.getByRole('radio', { name }).click();
  const google = createServer(({ headers }, reply) => {
    reply.statusCode = headers.authorization === 'Bearer typed' ? 200 : 401;
    reply.end(JSON.stringify({ kind: 'storage#buckets', items: [{ name: 'shop-lake' }] }));
  });
  await once(google.listen(0, '127.0.0.1'), 'listening');
  try {
    await button(/^Connect to object storage/).click();
    await choose('Azure');
    await choose('SAS');
    await button('Test').click();
    await expect(dialog.getByRole('alert')).toContainText('Check the storage account');
    await expect(field('Containers')).toBeVisible();
    await choose('Google Cloud');
    await choose('Access token');
    await field('Endpoint').fill(`http://127.0.0.1:${(google.address() as AddressInfo).port}`);
    await field('Project').fill('shop');
    await dialog.getByRole('textbox', { name: 'Access token' }).fill('typed');
    await button('Test').click();
    await expect(button('shop-lake')).toBeVisible();
    await audit(window, 'connection-google');
  } finally {
    google.close();
  }
});
