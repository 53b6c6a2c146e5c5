import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isCorrupt } from '../../../src-main/engine/scan/corruption';
import { footerRange } from '../../../src-main/engine/scan/parquet-wasm';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { tempFolder } from '../../support/lake';

const LARGE = 5 * 2 ** 30;

test.each([
  [100, '320000005041523100', undefined],
  [100, '3200000050415231', { offset: 42, length: 58 }],
  [LARGE, '3200000050415231', { offset: LARGE - 58, length: 58 }],
  [100, '5d00000050415231', undefined],
  [100, 'ffffff7f50415231', undefined],
  [100, 'ffffffff50415231', undefined],
  [100, '3200000000000000', undefined],
  [4, '50415231', undefined],
])('the footer of %i bytes that end in %s is at %j', async (size, end, expected) => {
  const storage = { read: async () => Buffer.from(end, 'hex') };
  expect(await footerRange(storage, 'a.parquet', size)).toEqual(expected);
});

test('a failure to fetch a file is no verdict on it', async () => {
  const storage = { read: () => Promise.reject(new Error('timed out')) };
  await expect(footerRange(storage, 'a.parquet', 100)).rejects.toThrow('timed out');
  const folder = tempFolder();
  await expect(isCorrupt(join(folder, 'a'), 'IO Error.', UNATTENDED)).rejects.toThrow('ENOENT');
  await expect(isCorrupt(folder, 'IO Error.', UNATTENDED)).rejects.toThrow('EISDIR');
});
