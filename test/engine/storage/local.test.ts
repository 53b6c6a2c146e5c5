import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ConfinedStorage } from '../../../src-main/engine/storage/confined';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { normalise } from '../../../src-main/engine/storage/locations';
import { tempFolder } from '../../support/lake';

const storage = new LocalStorage();

describe('local storage', () => {
  test('of many racing writers exactly one wins, and no draft is left', async () => {
    const folder = join(tempFolder(), 'new', 'log');
    const contents = Array.from({ length: 20 }, (_, index) => Buffer.alloc(50_000, index));
    const results = await Promise.all(
      contents.map((content) => storage.write(join(folder, 'commit'), content, 'create-if-absent')),
    );
    expect(results.filter((result) => result === 'written')).toHaveLength(1);
    expect(results.filter((result) => result === 'exists')).toHaveLength(19);
    expect(readFileSync(join(folder, 'commit')).equals(contents[results.indexOf('written')])).toBe(
      true,
    );
    expect(readdirSync(folder)).toEqual(['commit']);
  });

  test('a range past the end comes back short', async () => {
    const path = join(tempFolder(), 'file');
    writeFileSync(path, 'abcdef');
    expect(Buffer.from(await storage.read(path, { offset: 4, length: 100 })).toString()).toBe('ef');
  });

  test('only true absence is reported as absence', async () => {
    const folder = tempFolder();
    symlinkSync(join(folder, 'loop'), join(folder, 'loop'));
    expect(await storage.stat(join(folder, 'none'))).toBeNull();
    await expect(storage.stat(join(folder, 'loop'))).rejects.toMatchObject({
      code: 'storage-failed',
    });
    await expect(storage.stat('s3://bucket/key')).rejects.toMatchObject({ code: 'unsupported' });
  });
});

test('confined storage refuses siblings, parents and links that lead out', async () => {
  const outer = tempFolder();
  const root = join(outer, 'lake');
  mkdirSync(root);
  mkdirSync(join(outer, 'lake_old'));
  writeFileSync(join(outer, 'secret'), 'x');
  symlinkSync(outer, join(root, 'link'));
  const confined = new ConfinedStorage(storage, [root]);
  for (const path of [
    join(outer, 'lake_old'),
    `${root}/../secret`,
    join(root, 'link', 'secret'),
    join(root, 'link', 'new'),
  ]) {
    await expect(confined.stat(path)).rejects.toMatchObject({ code: 'outside-roots' });
  }
  expect(await confined.write(join(root, 'a', 'b'), Buffer.from('x'), 'create-if-absent')).toBe(
    'written',
  );
});

test.each([
  ['file:/a/b', '/a/b'],
  ['file:///a//b/', '/a/b'],
  ['file:///C:/a/../b', 'C:/b'],
  ['s3://bucket/a/./b', 's3://bucket/a/b'],
])('%s is spelled %s', (location, expected) => {
  expect(normalise(location)).toBe(expected);
});
