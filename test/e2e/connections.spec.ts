import { expect } from '@playwright/test';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { KEYS, startFolderStore } from '../support/folder-store';
import { audit } from './audit';
import { savePicture } from './pictures';
import { countingTable } from './tables';
import { test } from './window';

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
    await button('lake').click();
    await expect(field('Buckets')).toHaveValue('lake');
    await button('shop').click();
    await expect(button('numbers')).toBeVisible();
    await picture('connection');
    await button('Save and open').click();
    await expect(status).toContainText(/Production\s+Read-only.*Version 2/s);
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
