import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { task } from '../../support/writers';
import { orders, revert, unkeyed } from './orders';

const bytesOf = ({ location }) => readFileSync(location).toString('base64');

describe.each(['Delta', 'Iceberg'])('%s', (kind) => {
  /** Three files, each with a row that the bad commit changed. */
  async function spoilt(set = 'total = 0') {
    const t = await orders(kind, undefined, ['status']);
    for (const [index, status] of ['a', 'b', 'c'].entries()) {
      const id = 10 * index;
      await t.append([id + 3, 3, status], [id + 1, 1, status], [id + 2, 2, status]);
    }
    const old = await t.files();
    const bad = await t.update(set, 'id % 10 = 3');
    /** The statuses of the old files whose bytes were written again. */
    const copied: string[] = [];
    const { write } = LocalStorage.prototype;
    const spy = vi.spyOn(LocalStorage.prototype, 'write').mockImplementation(function (...args) {
      const source = old.find((file) => file.location === args[1].localFile);
      if (source) copied.push(source.partition()[0].value);
      return write.apply(this, args);
    });
    onTestFinished(() => spy.mockRestore());
    return { t, old, bad, copied };
  }
  const ROWS = ['1 1 a', '11 1 b', '12 2 b', '13 3 b', '2 2 a', '21 1 c', '22 2 c', '23 3 c'];

  test('files that no later commit touched go back as copies, with true statistics', async () => {
    const { t, old, bad, copied } = await spoilt();
    await t.update('total = 7', 'id = 22');
    await t.apply(revert(bad));
    expect(await t.rows()).toEqual([...ROWS.with(6, '22 7 c'), '3 3 a']);
    expect(copied.sort()).toEqual(['a', 'b']);
    const { schema } = await t.table.snapshot(undefined, task);
    const facts = (file) => [
      file.size,
      file.partition(),
      schema.map((one) => file.statistics([one])),
    ];
    const files = await t.files();
    for (const file of old.filter((one) => one.partition()[0].value !== 'c')) {
      const copy = files.find((one) => bytesOf(one) === bytesOf(file));
      expect(copy.location).not.toBe(file.location);
      expect(facts(copy)).toEqual(facts(file));
    }
  });

  test('an old file is not copied if one of its rows has moved on since', async () => {
    const { t, bad, copied } = await spoilt("status = 'c'");
    await t.apply({ kind: 'delete', where: 'id = 3' });
    await t.apply(revert(bad));
    expect(await t.rows()).toEqual(ROWS);
    expect(copied).not.toContain('a');
  });

  test('nor if it lacks a column that was added since', async () => {
    const { t, bad, copied } = await spoilt();
    await t.alter('ADD COLUMN note string');
    await t.update("note = 'x'", 'id = 23');
    await t.apply(revert(bad));
    const rows = [...ROWS, '3 3 a'].map((row) => `${row} ${row === '23 3 c' ? 'x' : 'null'}`);
    expect([await t.rows(), copied]).toEqual([rows, []]);
  });

  test('nor if it holds a removed row that was loaded again', async () => {
    const t = await orders(kind);
    await t.append([1, 10, 'a'], [2, 20, 'a'], [3, 30, 'a']);
    const bad = await t.become([1, 0, 'a'], [3, 30, 'a']);
    await t.append([2, 20, 'a']);
    await t.apply(revert(bad));
    expect(await t.rows()).toEqual(['1 10 a', '2 20 a', '3 30 a']);
  });

  test.each([
    ['adds one', [1, 2], [1, 1, 2, 3]],
    ['removes one', [1, 1, 2], [1, 2, 3]],
    ['adds one and removes another', [1, 1, 2], [1, 2, 2]],
  ])('copies of a row are counted where a rewrite %s', async (_, before, after) => {
    const t = await orders(kind);
    await t.append(...before.map((id) => [id, 0, 'a']));
    const bad = await t.become(...after.map((id) => [id, 0, 'a']));
    await t.append([4, 0, 'a']);
    await t.apply({ kind: 'optimize' });
    await t.apply(unkeyed(bad));
    expect(await t.ids()).toEqual([...before, 4]);
  });
});
