import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { deltaTable, fingerprint, idRows, plannerOf, testContext } from '../../support/lake';

/** Stores data files slowly, and fails on the one whose turn `failsAt` is. */
class SlowStorage extends LocalStorage {
  failsAt = 0;

  async write(location, ...rest) {
    if (location.endsWith('.parquet')) {
      if (--this.failsAt === 0) throw new Error('The disk is full.');
      await setTimeout(30);
    }
    return super.write(location, ...rest);
  }
}

test('files that are stored while others are encoded all land before the commit, or all go', async () => {
  const storage = new SlowStorage();
  const table = await deltaTable({}, { context: testContext({ storage }) });
  await table.append(['a', 'b', 'c', 'd'].flatMap((region) => idRows([1, 2], region)));
  const [planner, before] = [plannerOf(table), fingerprint(table.path)];
  const plan = await planner.create(table.address, { kind: 'delete', where: 'id = 1' }, UNATTENDED);
  for (const turn of [2, 4]) {
    storage.failsAt = turn;
    await expect(planner.apply(table.address, plan, UNATTENDED)).rejects.toThrow('disk is full');
    await setTimeout(60);
    expect(fingerprint(table.path)).toEqual(before);
  }
  await planner.apply(table.address, plan, UNATTENDED);
  expect(await table.ids()).toEqual([2, 2, 2, 2]);
});
