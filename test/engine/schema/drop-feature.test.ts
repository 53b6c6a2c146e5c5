import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LakewrightError } from '../../../src-main/contract/errors';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { evolving, expectRefusals, sparkClauses } from '../../support/evolving';

async function sample(properties = {}) {
  const table = await evolving('delta', 'id int, note string, s struct<a: int, b: int>', {
    properties,
  });
  await table.append([1, 2, 3].map((id) => ({ id, note: 'x', s: { a: id, b: 0 } })));
  return table;
}

const VECTORS = { 'delta.enableDeletionVectors': 'true' };
const logOf = ({ path }) => readdirSync(join(path, '_delta_log'));
const checkpointsOf = (table) =>
  logOf(table)
    .filter((name) => name.includes('.checkpoint.'))
    .map((name) => parseInt(name));
const featuresOf = async (table) => (await table.check()).rules.features.map(({ name }) => name);
const revert = (table, version) => table.apply({ kind: 'revert', version: String(version) });
const actionOf = (table, version, kind) =>
  table.made.actions(version).flatMap((one) => one[kind] ?? []);

test('a feature that is in use, or that Delta cannot drop, is refused with its cause', async () => {
  const table = await sample({ ...VECTORS, 'delta.enableRowTracking': 'true' });
  await table.apply({ kind: 'delete', where: 'id = 2' });
  await table.alter(
    'ALTER COLUMN s.a TYPE bigint',
    'DROP COLUMN s.b',
    'ADD CONSTRAINT c CHECK (id > 0)',
  );
  await expectRefusals(table, [
    ['DROP FEATURE deletionVectors', /still hide rows in 1 live file/],
    ['DROP FEATURE typeWidening', /narrower type in 1 live file/],
    ['DROP FEATURE columnMapping', /dropped column is still in 1 live file/],
    [['RENAME COLUMN note TO memo', 'DROP FEATURE columnMapping'], /hold memo as note/],
    ['DROP FEATURE checkConstraints', /constraint c/],
    ['DROP FEATURE domainMetadata', /needed by rowTracking/],
    ['DROP FEATURE rowTracking', /row ids/],
    ['DROP FEATURE invariants', /no way to drop/],
    ['DROP FEATURE deletionVector', /no feature called/],
    ['DROP FEATURE deletionVectors TRUNCATE HISTORY', /never does/],
    [
      ['DROP CONSTRAINT c', 'DROP FEATURE checkConstraints', 'ADD CONSTRAINT d CHECK (id > 0)'],
      /an earlier edit drops/,
    ],
  ]);
  expect(await table.judge('DROP FEATURE v2checkpoint')).toMatchObject({
    verdict: 'safe',
    changes: false,
  });
});

test('a reader feature goes behind protected checkpoints, which keep its files from old vacuums', async () => {
  const table = await sample(VECTORS);
  await table.apply({ kind: 'delete', where: 'id = 2' });
  await table.apply({ kind: 'optimize' });
  const plan = await table.planAlter('DROP FEATURE deletionVectors', 'ADD COLUMN later int');
  await expect(table.call('plan.apply', { plan })).rejects.toThrow(/checkpoint protection/);
  const result = await table.call('plan.apply', { plan, upgradeProtocol: true });
  expect(result).toMatchObject({ outcome: 'committed', version: '7', undo: null });
  expect(checkpointsOf(table)).toEqual([4, 5, 6, 7]);
  const vector = readdirSync(table.path).find((name) => name.startsWith('deletion_vector'));
  expect(actionOf(table, 4, 'remove')).toMatchObject([{ path: vector, dataChange: false }]);
  expect(actionOf(table, 4, 'metaData')[0].schemaString).not.toContain('later');
  expect(actionOf(table, 7, 'protocol')).toEqual([
    {
      minReaderVersion: 1,
      minWriterVersion: 7,
      writerFeatures: ['appendOnly', 'checkpointProtection', 'invariants'],
    },
  ]);
  expect([await table.ids(), await table.ids({ at: '2' })]).toEqual([
    [1, 3],
    [1, 3],
  ]);

  expect((await table.judge('DROP FEATURE checkpointProtection')).reason).toMatch(
    /versions before 7/,
  );
  for (const name of logOf(table))
    if (parseInt(name) < 7) rmSync(join(table.path, '_delta_log', name));
  await table.append([{ id: 4 }]);
  const [clause] = await sparkClauses(table, 'DROP FEATURE checkpointProtection');
  expect(clause).toBe('DROP FEATURE checkpointProtection TRUNCATE HISTORY');
  await table.alter(clause);
  expect(actionOf(table, 9, 'protocol')).toEqual([{ minReaderVersion: 1, minWriterVersion: 2 }]);
  expect(actionOf(table, 9, 'metaData')[0].configuration).toEqual({});
});

test.each([
  ['2.checkpoint', '6'],
  ['3.json', '6'],
  ['4.checkpoint', '8'],
  ['5.json', '8'],
])(
  'a failure at %s leaves the feature in place, and a second run finishes',
  async (name, version) => {
    const table = await sample(VECTORS);
    const plan = await table.planAlter('DROP FEATURE deletionVectors');
    const write = Reflect.get(LocalStorage.prototype, 'write');
    const failing = vi.spyOn(LocalStorage.prototype, 'write').mockImplementation(async function (
      path,
      ...rest
    ) {
      if (path.includes(name)) throw new LakewrightError('storage-failed', 'No space.');
      return write.call(this, path, ...rest);
    });
    onTestFinished(() => failing.mockRestore());
    await expect(table.call('plan.apply', { plan, upgradeProtocol: true })).rejects.toThrow(
      /was not dropped/,
    );
    failing.mockRestore();
    expect(await featuresOf(table)).toContain('deletionVectors');
    expect(await table.alter('DROP FEATURE deletionVectors')).toMatchObject({ version });
    expect(await table.ids()).toEqual([1, 2, 3]);
  },
);

test('a vector written after the review stops the drop', async () => {
  const table = await sample(VECTORS);
  const plan = await table.planAlter('DROP FEATURE deletionVectors');
  await table.apply({ kind: 'delete', where: 'id = 2' });
  expect(await table.call('plan.apply', { plan, upgradeProtocol: true })).toMatchObject({
    outcome: 'conflicted',
  });
  expect(checkpointsOf(table)).toEqual([]);
});

test('a writer feature goes in one commit, back to the legacy protocol', async () => {
  const table = await sample();
  await table.alter('ADD CONSTRAINT c CHECK (id > 0)');
  await table.alter('DROP CONSTRAINT c', 'DROP FEATURE checkConstraints');
  expect(actionOf(table, 3, 'protocol')).toEqual([{ minReaderVersion: 1, minWriterVersion: 2 }]);
});

test('a column that is narrower in its files does not come back without type widening', async () => {
  const table = await sample();
  await table.alter('ALTER COLUMN s.a TYPE bigint');
  await table.alter('DROP COLUMN s');
  await table.alter('DROP FEATURE typeWidening');
  await expectRefusals(table, [['RESTORE COLUMN s', /narrower type/]]);
  await table.alter("SET TBLPROPERTIES ('delta.enableTypeWidening' = true)", 'RESTORE COLUMN s');
  expect((await table.rows())[0].s.a).toBe(1);
});

test('a drop that raises the writer version needs consent', async () => {
  const table = await sample({ 'delta.enableChangeDataFeed': 'true' });
  const plan = await table.planAlter('DROP FEATURE checkConstraints');
  await expect(table.call('plan.apply', { plan })).rejects.toThrow(/rises to writer version 7/);
});

test('a revert brings a dropped feature back only with the vectors that need it', async () => {
  const table = await sample(VECTORS);
  await table.apply({ kind: 'delete', where: 'id = 2' });
  await table.apply({ kind: 'optimize' });
  await table.append([{ id: 4 }]);
  await table.alter('DROP FEATURE deletionVectors');
  await revert(table, 4);
  expect(await featuresOf(table)).not.toContain('deletionVectors');
  await revert(table, 3);
  expect(await featuresOf(table)).toContain('deletionVectors');
  expect(await table.ids()).toEqual([1, 3]);
});

test('a revert does not bring narrower files back once type widening is gone', async () => {
  const table = await sample();
  await table.append([{ id: 4 }]);
  await table.apply({ kind: 'delete', where: 'id = 4' });
  await table.alter('ALTER COLUMN s.a TYPE bigint');
  await table.apply({ kind: 'optimize', sortBy: ['id'] });
  await table.alter('DROP FEATURE typeWidening');
  await expect(revert(table, 5)).rejects.toThrow(/version 9 changed column types/);
  await revert(table, 3);
  expect(await table.ids()).toEqual([1, 2, 3, 4]);
  const [[narrow], [returned]] = [2, 10].map((version) => actionOf(table, version, 'add'));
  expect(returned.path).not.toBe(narrow.path);
  expect(await featuresOf(table)).not.toContain('typeWidening');
  await revert(table, 9);
  expect(await featuresOf(table)).toContain('typeWidening');
});

test('dropping column mapping warns that the versions with it cannot be restored', async () => {
  const table = await sample();
  await table.alter("SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')");
  const { risks } = await table.planAlter('DROP FEATURE columnMapping');
  expect(risks.map(({ code }) => code)).toContain('restore-ends');
});
