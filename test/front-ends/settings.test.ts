import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SettingsStore } from '../../src-main/shell/settings';
import { scratchFolder } from '../support/cli';

const chosen = { theme: 'dark', recentLakes: ['/lakes/größe'], paneSizes: { sidebar: 240 } };
const defaults = { theme: 'system', recentLakes: [], paneSizes: {} };
const sound = JSON.stringify({ formatVersion: 1, ...chosen }, null, 2);

async function open(content?: string | Buffer, folder = scratchFolder()) {
  const path = join(folder, 'settings.json');
  if (content !== undefined) writeFileSync(path, content);
  const warnings: string[] = [];
  const store = await SettingsStore.open(path, (message) => warnings.push(message));
  const copies = () =>
    readdirSync(folder)
      .filter((name) => name !== 'settings.json')
      .map((name) => readFileSync(join(folder, name), 'utf8'));
  return { store, warnings, folder, copies, onDisk: () => JSON.parse(readFileSync(path, 'utf8')) };
}

test('the last of many changes is what is stored, under a format version', async () => {
  const { store, folder, onDisk, copies } = await open();
  expect(store.settings).toEqual(defaults);
  await Promise.all([1, 2, 3].map((sidebar) => store.update({ paneSizes: { sidebar } })));
  expect(onDisk()).toMatchObject({ formatVersion: 1, paneSizes: { sidebar: 3 } });
  expect(copies()).toEqual([]);
  expect((await open(undefined, folder)).store.settings.paneSizes).toEqual({ sidebar: 3 });
});

test.each([
  ['a byte-order mark', `\ufeff${sound}`],
  ['CRLF', sound.replaceAll('\n', '\r\n')],
  ['UTF-16 LE', Buffer.from(`\ufeff${sound}`, 'utf16le')],
  ['UTF-16 BE', Buffer.from(`\ufeff${sound}`, 'utf16le').swap16()],
])('a file saved with %s reads the same', async (_, content) => {
  const { store, warnings } = await open(content);
  expect([store.settings, warnings]).toEqual([chosen, []]);
});

test.each([
  ['cut short', sound.slice(0, 40), defaults, 'is not a JSON object'],
  [
    'with a comma too many',
    '{\n"theme": "dark",\n}',
    defaults,
    'is not a JSON object (see line 3)',
  ],
  ['empty', '', defaults, 'is not a JSON object'],
  ['a list', '[]', defaults, 'is not a JSON object'],
  [
    'wrong in one value',
    sound.replace('dark', 'blue'),
    { ...chosen, theme: 'system' },
    'bad value for theme',
  ],
  ['of no known format', sound.replace(': 1', ': null'), chosen, 'unknown format version'],
])('a file that is %s gives what it can, and is copied', async (_, content, settings, cause) => {
  const { store, warnings, copies } = await open(content);
  expect(store.settings).toEqual(settings);
  expect(warnings).toEqual([expect.stringContaining(cause)]);
  await store.update({ theme: 'light' });
  expect(copies()).toEqual([content]);
});

test('a setting from a later release is kept', async () => {
  const { store, onDisk } = await open(JSON.stringify({ formatVersion: 1, font: 'mono' }));
  await store.update({ theme: 'light' });
  expect(onDisk()).toMatchObject({ font: 'mono', theme: 'light' });
});

test('a file that cannot be read is never replaced', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'settings.json'));
  const { store } = await open(undefined, folder);
  await expect(store.update({ theme: 'dark' })).rejects.toThrow('Settings will not be saved');
  expect(store.settings.theme).toBe('dark');
});
