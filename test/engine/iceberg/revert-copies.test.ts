import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { plannerOf } from '../../support/lake';
import { commitDeletes, equalityDeletes, positionDeletes } from './delete-files';
import { createTable, filesUnder, orders, task } from './tables';

const inEu = async (file) => ({ ...(await file), region: 'eu' });

async function revert(table, version) {
  const planner = plannerOf(table);
  const plan = await planner.create(table.table.address, { kind: 'revert', version }, task);
  const result = await planner.apply(table.table.address, plan, task);
  expect(result.outcome).toBe('committed');
  return result.version;
}

/** One position delete file names both files of eu, and an equality delete reaches the first. */
async function withDeletes() {
  const table = await createTable({ partitioning: ['region'] });
  await table.append(orders('eu', 1, 2, 3));
  await table.append(orders('eu', 4, 5));
  const [second, first] = await table.files();
  const rows = [
    [first, 0],
    [second, 0],
  ];
  const positions = await commitDeletes(table, [await inEu(positionDeletes(table, rows))]);
  const byId = equalityDeletes(table, 'SELECT 2::BIGINT AS id', { id: 1 });
  await commitDeletes(table, [await inEu(byId)]);
  const staged = await table.stageWrite({ remove: (file) => file.location === first.location });
  const bad = (await staged.commit(task)).version;
  await table.append(orders('us', 9));
  return { table, first, positions, bad };
}

test('rows return in a copy that keeps their deletes, whatever becomes of the original', async () => {
  const { table, first, bad } = await withDeletes();
  await revert(table, bad);
  rmSync(first.location);
  expect(await table.ids()).toEqual([3, 5, 9]);
});

test('a revert that made copies can be reverted after later commits', async () => {
  const { table, bad } = await withDeletes();
  const reverting = await revert(table, bad);
  await table.append(orders('us', 10));
  await revert(table, reverting);
  expect(await table.ids()).toEqual([5, 9, 10]);
});

test('earlier commits can be reverted in turn, though their files are copies by now', async () => {
  const table = await createTable({ partitioning: ['region'] });
  await table.append(orders('uk', 0));
  const load = await table.append(orders('eu', 1, 2, 3));
  const [file] = await table.files();
  const deletion = await commitDeletes(table, [await inEu(positionDeletes(table, [[file, 0]]))]);
  const overwrite = await table.replace('eu', orders('eu', 66));
  await table.append(orders('us', 9));
  await revert(table, overwrite);
  expect(await table.ids()).toEqual([0, 2, 3, 9]);
  await expect(revert(table, overwrite)).rejects.toMatchObject({ code: 'unsafe-operation' });
  await revert(table, deletion);
  expect(await table.ids()).toEqual([0, 1, 2, 3, 9]);
  await revert(table, load);
  expect(await table.ids()).toEqual([0, 9]);
});

test('a copy keeps the partition spec of its original', async () => {
  const table = await createTable({ partitioning: ['region'] });
  await table.append(orders('eu', 1));
  const bad = await table.replace('eu');
  await table.update(
    { action: 'add-spec', spec: { fields: [] } },
    { action: 'set-default-spec', 'spec-id': -1 },
  );
  await table.append(orders('us', 2));
  await revert(table, bad);
  const partitions = (await table.files()).map((file) => file.partition().map((one) => one.value));
  expect(partitions).toEqual([['eu'], []]);
});

test('copies are deleted when the race is lost', async () => {
  const { table, bad } = await withDeletes();
  const staged = await table.stageRevert(bad);
  const copies = () => filesUnder(table.location).filter((name) => name.includes('-copy-'));
  expect(copies()).toEqual([]);
  await staged.writeFiles(task);
  expect(copies()).toHaveLength(2);
  await table.append(orders('us', 10));
  expect(await staged.commit(task)).toMatchObject({ outcome: 'conflicted' });
  expect(copies()).toEqual([]);
});
