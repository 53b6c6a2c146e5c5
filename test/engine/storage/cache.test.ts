import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FileCache } from '../../../src-main/engine/storage/cache';
import { tempFolder } from '../../support/lake';

const SIZE = 300 * 1024;
const nameOf = (letter) => letter.repeat(64);
const get = (cache, letter) =>
  cache.get(nameOf(letter), SIZE, (file) => file.writeFile(Buffer.alloc(SIZE, letter)));
const kept = (folder) =>
  readdirSync(folder)
    .map((name) => name[0])
    .sort()
    .join('');

test('it is private, and drops the least recently used to stay within its limit', async () => {
  const folder = join(tempFolder(), 'cache');
  mkdirSync(folder, { mode: 0o755 });
  const cache = new FileCache(folder, '1');
  for (const [age, letter] of [...'abc'].entries()) {
    await cache.during(() => get(cache, letter));
    utimesSync(join(folder, nameOf(letter)), age, age);
  }
  await cache.during(() => get(cache, 'a'));
  await cache.during(() => get(cache, 'd'));
  await cache.close();
  expect(kept(folder)).toBe('acd');
  expect([folder, join(folder, nameOf('a'))].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
});

test('a copy that is in use outlives its eviction by another process', async () => {
  const folder = tempFolder();
  const [ours, theirs] = [new FileCache(folder, '1'), new FileCache(folder, '1')];
  await ours.during(async () => {
    const path = await get(ours, 'a');
    utimesSync(path, 0, 0);
    await Promise.all([...'bcd'].map((letter) => get(theirs, letter)));
    await expect(get(theirs, 'e')).rejects.toThrow('the local cache holds 1 MiB');
    expect(await ours.has(nameOf('a'))).toBe(false);
    expect(readFileSync(path).equals(Buffer.alloc(SIZE, 'a'))).toBe(true);
  });
  await Promise.all([ours.close(), theirs.close()]);
  expect(kept(folder).length).toBeLessThanOrEqual(3);
});

test('a failed download leaves no copy, and trouble with the folder is no missing file', async () => {
  const folder = tempFolder();
  const cache = new FileCache(folder, undefined);
  const failing = async (file) => {
    await file.writeFile('half');
    throw new Error('cut off');
  };
  await expect(cache.get(nameOf('a'), SIZE, failing)).rejects.toThrow('cut off');
  expect(readFileSync(await get(cache, 'a'))).toHaveLength(SIZE);
  writeFileSync(join(folder, 'file'), '');
  await expect(get(new FileCache(join(folder, 'file/cache'), '1'), 'a')).rejects.toMatchObject({
    code: 'storage-failed',
  });
  await expect(get(new FileCache(folder, '10 GB'), 'b')).rejects.toThrow('LAKEWRIGHT_CACHE_MIB');
});
