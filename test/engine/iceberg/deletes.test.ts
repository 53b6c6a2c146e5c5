import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileKey } from '../../../src-main/engine/model/data-file';
import { compareSnapshots } from '../../../src-main/engine/model/file-sets';
import { tempFolder } from '../../support/lake';
import { commitDeletes, deletionVector, equalityDeletes, positionDeletes } from './delete-files';
import { createTable, openTable, orders, refusedWith, task } from './tables';

/** Two files in eu, and one in us. */
async function regions() {
  const table = await createTable({ partitioning: ['region'] });
  await table.append(orders('eu', 1, 2, 3));
  await table.append(orders('eu', 4, 5));
  await table.append(orders('us', 1, 7));
  const [us, second, first] = await table.files();
  return { table, first, second, us };
}

const inEu = async (file) => ({ ...(await file), region: 'eu' });
const totalRows = async (table) => (await (await table.snapshot()).totals(task)).rows;
const byId = (table, id) => equalityDeletes(table, `SELECT ${id}::BIGINT AS id`, { id: 1 });

test('one position delete file serves the data files of its partition', async () => {
  const { table, first, second, us } = await regions();
  const rows = [
    [first, 0],
    [first, 0],
    [second, 1],
    [us, 1],
  ];
  await commitDeletes(table, [await inEu(positionDeletes(table, rows))]);
  expect(await table.ids()).toEqual([1, 2, 3, 4, 7]);
  expect(await totalRows(table)).toBeNull();
  expect((await table.history())[0]).toMatchObject({
    rows: { removed: null },
    totals: { rows: null },
  });
});

test('position deletes reach files of their own sequence number, and equality deletes do not', async () => {
  const { table, second } = await regions();
  const files = [positionDeletes(table, [[second, 0]]), byId(table, 5), byId(table, 2)];
  await commitDeletes(table, await Promise.all(files.map(inEu)), { sequenceNumber: 2 });
  expect(await table.ids()).toEqual([1, 1, 3, 5, 7]);
});

test('equality deletes keep to their partition, unless their spec is unpartitioned', async () => {
  const { table } = await regions();
  await commitDeletes(table, [await inEu(byId(table, 1))]);
  expect(await table.rows({ where: 'id = 1' })).toEqual(orders('us', 1));
  await table.update({ action: 'add-spec', spec: { fields: [] } });
  await commitDeletes(table, [await byId(table, 7)], { specId: 1 });
  await table.append(orders('eu', 7));
  expect(await table.rows({ where: 'id = 7' })).toEqual(orders('eu', 7));
});

test('equality deletes match nulls, and outlive the column that they name', async () => {
  const table = await createTable();
  await table.append([...orders(null, 1), ...orders('eu', 2), ...orders('us', 3)]);
  const select = `FROM (VALUES (NULL), ('us')) AS deleted(region)`;
  await commitDeletes(table, [await equalityDeletes(table, select, { region: 2 })]);
  await table.alter(([id]) => [id]);
  expect(await table.rows()).toEqual([{ id: 2 }]);
});

test('a deletion vector replaces position delete files, and gives an exact count', async () => {
  const { table, first } = await regions();
  const scoped = {
    ...(await positionDeletes(table, [[first, 1]])),
    referenced_data_file: first.location,
  };
  await commitDeletes(table, [await inEu(scoped)]);
  await commitDeletes(table, [await inEu(deletionVector(table, first, [1, 2]))]);
  expect(await table.ids()).toEqual([1, 1, 4, 5, 7]);
  expect(await totalRows(table)).toBe(5);
});

test('a damaged or missing delete file is named, and its rows do not return', async () => {
  const { table, first, second } = await regions();
  const vector = await inEu(deletionVector(table, first, [1]));
  const positions = await inEu(positionDeletes(table, [[second, 0]]));
  await commitDeletes(table, [vector, positions]);
  const sound = readFileSync(vector.file_path);
  writeFileSync(vector.file_path, sound.with(vector.content_size_in_bytes - 2, 9));
  await expect(table.ids()).rejects.toMatchObject(refusedWith('broken-table', vector.file_path));
  writeFileSync(vector.file_path, sound);
  rmSync(positions.file_path);
  await expect((await openTable(table.location)).ids()).rejects.toThrow(positions.file_path);
});

test('rewriting a manifest keeps the sequence numbers of the files that stay', async () => {
  const table = await createTable({ partitioning: ['region'] });
  await table.append([...orders('eu', 1, 2), ...orders('us', 3)]);
  await commitDeletes(table, [await inEu(byId(table, 1))]);
  await table.replace('us');
  expect(await table.ids()).toEqual([2]);
});

test('a file whose deletes differ is on both sides of a comparison', async () => {
  const { table, first } = await regions();
  const before = await table.snapshot();
  await commitDeletes(table, [await inEu(deletionVector(table, first, [0]))]);
  const { added, removed } = await table.table.changedFiles(before, await table.snapshot(), task);
  expect(removed).toMatchObject([{ location: first.location, deletes: [] }]);
  expect(added).toMatchObject([{ location: first.location, deletes: [{ count: 1 }] }]);
});

test('a comparison finds what listing both sides finds, for every kind of delete', async () => {
  const { table, first, second } = await regions();
  const snapshots = [await table.snapshot()];
  const scoped = async (file) => ({ ...(await file), referenced_data_file: first.location });
  const inBoth = [first, second].map((file) => [file, 0]);
  for (const commit of [
    async () => commitDeletes(table, [await inEu(scoped(positionDeletes(table, [[first, 1]])))]),
    async () => commitDeletes(table, [await inEu(positionDeletes(table, inBoth))]),
    async () => commitDeletes(table, [await inEu(deletionVector(table, second, [0, 1]))]),
    () => table.append(orders('eu', 8)),
    async () => commitDeletes(table, [await inEu(byId(table, 3))]),
    async () => {
      await table.update({ action: 'add-spec', spec: { fields: [] } });
      await commitDeletes(table, [await byId(table, 7)], { specId: 1 });
    },
  ]) {
    await commit();
    snapshots.push(await table.snapshot());
  }
  const keys = ({ added, removed }) => [added, removed].map((files) => files.map(fileKey).sort());
  for (const from of snapshots) {
    for (const to of snapshots) {
      const listed = await compareSnapshots(from, to, task);
      expect(listed.added.length + listed.removed.length > 0).toBe(from !== to);
      expect(keys(await table.table.changedFiles(from, to, task))).toEqual(keys(listed));
    }
  }
});

test('a copy applies its own position deletes, which name the files of the original', async () => {
  const { table, first } = await regions();
  await commitDeletes(table, [await inEu(positionDeletes(table, [[first, 1]]))]);
  const copy = join(tempFolder(), 'copy');
  cpSync(table.location, copy, { recursive: true });
  rmSync(table.location, { recursive: true });
  expect(await (await openTable(copy)).ids()).toEqual([1, 1, 3, 4, 5, 7]);
});

test('reverting a delete takes its delete files out, and keeps later appends', async () => {
  const { table } = await regions();
  const bad = await commitDeletes(table, [await inEu(byId(table, 2))]);
  await table.append(orders('eu', 8));
  await table.revert(bad);
  expect(await table.ids()).toEqual([1, 1, 2, 3, 4, 5, 7, 8]);
  expect(await totalRows(table)).toBe(8);
});

test('files that a revert brings back are still subject to their deletes', async () => {
  const { table } = await regions();
  await commitDeletes(table, [await inEu(byId(table, 2))]);
  const bad = await table.replace('eu');
  await table.append(orders('us', 8));
  await table.revert(bad);
  expect(await table.ids()).toEqual([1, 1, 3, 4, 5, 7, 8]);
});

test('a revert is refused where later deletes would reach the files that come back', async () => {
  const { table } = await regions();
  const bad = await table.replace('eu');
  const later = await inEu(byId(table, 2));
  await commitDeletes(table, [later]);
  await expect(table.stageRevert(bad)).rejects.toMatchObject(
    refusedWith('unsafe-operation', later.file_path),
  );
});

test('a whole-file delete loses to row deletes in the same file', async () => {
  const { table, first } = await regions();
  const staged = await table.stageWrite({ remove: (file) => file.location === first.location });
  await commitDeletes(table, [await inEu(deletionVector(table, first, [0]))]);
  expect(await staged.commit(task)).toMatchObject({
    outcome: 'conflicted',
    message: expect.stringContaining(first.location.slice(table.location.length + 1)),
  });
});
