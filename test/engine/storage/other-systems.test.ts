import fc from 'fast-check';
import { readdirSync } from 'node:fs';
import { posix, win32 } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { isInside, locationsOn, toFileUri } from '../../../src-main/engine/storage/locations';
import { notAmong, portableName, renameOver } from '../../../src-main/engine/storage/portability';
import { deltaTable, idRows } from '../../support/lake';

const windowsIn = (folder = 'D:\\work') =>
  locationsOn({ ...win32, resolve: (path) => win32.resolve(folder, path) });

describe('on Windows', () => {
  test.each([
    ['c:\\Lake\\orders\\', 'C:/Lake/orders'],
    ['C:\\', 'C:/'],
    ['C:/lake/../..', 'C:/'],
    ['..\\lake', 'D:/lake'],
    ['\\lake', 'D:/lake'],
    ['/C:/lake/catalog.db', 'C:/lake/catalog.db'],
    ['\\\\?\\C:\\lake', 'C:/lake'],
    ['\\\\NAS\\data', '//nas/data'],
    ['\\\\nas\\data\\..\\..\\lake', '//nas/data/lake'],
    ['\\\\?\\UNC\\nas\\data\\lake', '//nas/data/lake'],
    ['file:///c%3A/my%20lake', 'C:/my lake'],
    ['file://C:\\lake', 'C:/lake'],
    ['file://localhost/C:/lake', 'C:/lake'],
    ['file://nas/data/lake', '//nas/data/lake'],
    ['file:////nas/data/lake', '//nas/data/lake'],
    ['s3://bucket/a\\b/', 's3://bucket/a\\b'],
  ])('a user who types %s means %s', (input, location) => {
    const { toLocation, normalise } = windowsIn();
    expect(toLocation(input)).toBe(location);
    expect([toLocation(location), normalise(location)]).toEqual([location, location]);
  });

  test.each([
    ['C:\\lake\\orders', ['C:/lake/orders', 'C:/lake', 'C:/', 'C:/']],
    ['\\\\nas\\data\\orders', ['//nas/data/orders', '//nas/data', '//nas/data', '//nas/data']],
  ])('the folders above %s end at its root', (input, expected) => {
    const { toLocation, parentOf, join, normalise } = windowsIn();
    const folders = [toLocation(input)];
    while (folders.length < 4) folders.push(parentOf(folders.at(-1)));
    expect(folders).toEqual(expected);
    expect(join(folders[1], 'orders')).toBe(folders[0]);
    expect(join(folders[3], 'x')).toBe(`${folders[3].replace(/\/$/, '')}/x`);
    expect(normalise(toFileUri(folders[0]))).toBe(folders[0]);
  });

  test('backslashes in metadata cannot hide a way out of the table', () => {
    const { join, isAbsolute } = windowsIn();
    expect(join('C:/lake/orders', 'a\\..\\..\\other\\x')).toBe('C:/lake/other/x');
    expect(['C:\\x', '\\x', 'a\\x'].map(isAbsolute)).toEqual([true, true, false]);
  });

  test('metadata leads to a server only once the user has named it', () => {
    const { normalise, toLocation } = windowsIn();
    const spellings = ['//nas/data/x', '\\\\nas\\data\\x', '/\\nas/data/x', 'file://nas/data/x'];
    expect(new Set(spellings.map(normalise))).toEqual(new Set(['/nas/data/x']));
    toLocation('\\\\nas\\data\\lake');
    expect(new Set(spellings.map(normalise))).toEqual(new Set(['//nas/data/x']));
  });

  test('no recorded path reaches a server, or leaves a folder that it seems to lie in', () => {
    const { normalise, join } = windowsIn();
    const piece = fc.constantFrom(
      '/',
      '\\',
      '..',
      '.',
      '?',
      'a',
      'C:',
      'UNC',
      'file:',
      'localhost',
    );
    const paths = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));
    const property = fc.property(paths, (path) => {
      expect(normalise(path)).not.toMatch(/^[/\\]{2}/);
      const location = join('C:/lake/t', path);
      const isReallyInside = !/^\.\.(\\|$)/.test(win32.relative('C:\\lake\\t', location));
      expect(isInside('C:/lake/t', location)).toBe(isReallyInside);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  test('a rename waits for a file that is held open, and for nothing else', async () => {
    const failing = (code) => vi.fn().mockRejectedValueOnce({ code }).mockResolvedValue(undefined);
    const rename = failing('EPERM');
    await renameOver('a', 'b', { platform: 'win32', rename });
    expect(rename).toHaveBeenCalledTimes(2);
    for (const [platform, code] of [
      ['win32', 'ENOENT'],
      ['linux', 'EPERM'],
    ] as const) {
      await expect(renameOver('a', 'b', { platform, rename: failing(code) })).rejects.toEqual({
        code,
      });
    }
  });
});

test('elsewhere a backslash is part of a name, except after a drive letter', () => {
  const { normalise } = locationsOn(posix);
  expect(['/a\\b', '//a/b', 'file://c:\\lake\\t/data'].map(normalise)).toEqual([
    '/a\\b',
    '/a/b',
    'C:/lake/t/data',
  ]);
});

test.each([
  ['name=Acme Inc.', 'name=Acme Inc%2E'],
  ['name=a ', 'name=a%20'],
  ['aux.id=1', '%61ux.id=1'],
  ['aux=1.5', 'aux=1.5'],
])('the folder %s is named %s', (name, portable) => {
  expect(portableName(name)).toBe(portable);
});

test('partition values go into folders that Windows allows, and come back whole', async () => {
  const { path, append, cells } = await deltaTable();
  const regions = ['Acme Inc.', 'a ', 'x<>:"/\\|?*'];
  await append(regions.flatMap((region, id) => idRows([id], region)));
  expect(readdirSync(path).filter((name) => /[<>:"\\|?*]|[. ]$/.test(name))).toEqual([]);
  expect((await cells()).sort().map(([, region]) => region)).toEqual(regions);
});

test('a file is no stray because its disk spells it otherwise', () => {
  const listed = ['/t/city=Oslo/1', '/t/city=Ko\u0308ln/2', '/t/city=Oslo/3'];
  const named = new Set(['/t/city=oslo/1', '/t/city=K\u00f6ln/2']);
  const files = listed.map((location) => ({ location }));
  expect(notAmong(files, named)).toEqual([{ location: '/t/city=Oslo/3' }]);
});

test('a file is a stray beside its namesake, on a disk that tells cases apart', () => {
  const files = [{ location: '/t/country=US/part-0' }, { location: '/t/country=us/part-0' }];
  expect(notAmong(files, new Set(['/t/country=US/part-0']))).toEqual([files[1]]);
});
