import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempFolder } from '../../support/lake';
import { orders, revert, unkeyed } from './orders';

const TRACKED = { 'delta.enableRowTracking': 'true' };
const WEAK_ISOLATION = {
  Delta: { 'delta.isolationLevel': 'WriteSerializable' },
  Iceberg: { 'write.merge.isolation-level': 'snapshot' },
};

describe.each(['Delta', 'Iceberg'])('%s', (kind) => {
  async function spoilt() {
    const t = await orders(kind);
    await t.append([1, 10, 'a'], [2, 20, 'a'], [3, 30, 'a'], [4, 40, 'a']);
    const bad = await t.update('total = 0', 'id < 4');
    return { t, bad, override: unkeyed(bad, { onConflict: 'override' }) };
  }

  test('without a key, overriding never puts an old row beside its changed form', async () => {
    const { t, bad, override } = await spoilt();
    const through = await t.update("status = 'b'", 'id = 1');
    await expect(t.plan(override)).rejects.toThrow(`${through} wrote instead cannot be found`);
    await t.apply(unkeyed(bad, { through }));
    expect(await t.rows()).toEqual(['1 10 a', '2 20 a', '3 30 a', '4 40 a']);
  });

  test('it does go ahead where the rows were only deleted or put right', async () => {
    const { t, override } = await spoilt();
    await t.apply({ kind: 'delete', where: 'id = 1' });
    await t.update('total = 20', 'id = 2');
    await t.update("status = 'b'", 'id = 4');
    await t.apply(override);
    expect(await t.rows()).toEqual(['1 10 a', '2 20 a', '3 30 a', '4 40 b']);
  });

  test('a row that is back with other values conflicts by key, and is another row without', async () => {
    const t = await orders(kind);
    await t.append([1, 10, 'a'], [2, 20, 'a']);
    const { version } = await t.apply({ kind: 'delete', where: 'id = 1' });
    await t.append([1, 11, 'a']);
    await expect(t.plan(revert(version))).rejects.toMatchObject({ code: 'cells-conflict' });
    const plan = await t.plan(unkeyed(version));
    expect(JSON.stringify(plan.risks)).toContain('would be there twice. Name a key');
    await t.call('plan.apply', { plan });
    expect(await t.rows()).toEqual(['1 10 a', '1 11 a', '2 20 a']);
  });

  test('a reload between plan and apply conflicts, whatever the isolation level', async () => {
    const t = await orders(kind, WEAK_ISOLATION[kind]);
    await t.append([731_001, 10, 'a'], [731_002, 20, 'a']);
    const { version } = await t.apply({ kind: 'delete', where: 'total = 10' });
    await t.update("status = 'b'", 'true');
    const plan = await t.plan(revert(version));
    const path = join(tempFolder(), 'plan.json');
    await t.call('plan.save', { plan, path });
    expect(readFileSync(path, 'utf8')).not.toContain('731001');
    await t.append([731_001, 10, 'a']);
    expect((await t.call('plan.apply', { plan })).outcome).toBe('conflicted');
  });
});

describe('row ids', () => {
  test.each([
    ['for good', []],
    ['for a while', ['true']],
  ])('are not relied on where tracking was off %s', async (_, again) => {
    const t = await orders('Delta', TRACKED);
    const { metaData } = t.actions(0).find((action) => action.metaData);
    const track = async (value: string) => {
      const configuration = { ...metaData.configuration, 'delta.enableRowTracking': value };
      t.commit(await next(), { metaData: { ...metaData, configuration } });
    };
    const next = async () => Number((await t.call('table.info')).version) + 1;
    await t.append([1, 10, 'a'], [2, 20, 'a']);
    const version = await t.append([3, 30, 'a']);
    await track('false');
    // A compaction may now give its rows new ids, as copying the file does.
    const { add } = t.actions(version).find((action) => action.add);
    const path = 'compacted.parquet';
    copyFileSync(join(t.table.location, add.path), join(t.table.location, path));
    t.commit(
      await next(),
      { remove: { path: add.path, dataChange: false, deletionTimestamp: Date.now() } },
      { add: { ...add, path, dataChange: false, baseRowId: 3 } },
      {
        domainMetadata: {
          ...{ domain: 'delta.rowTracking', removed: false },
          configuration: '{"rowIdHighWaterMark":3}',
        },
      },
    );
    for (const value of again) await track(value);
    await t.apply(unkeyed(version));
    expect(await t.rows()).toEqual(['1 10 a', '2 20 a']);
  });

  test('find a row that came back and moved to another partition', async () => {
    const t = await orders('Delta', TRACKED, ['status']);
    const to = await t.append([1, 10, 'a'], [2, 20, 'a']);
    const { version } = await t.apply({ kind: 'delete', where: "status = 'a'" });
    await t.apply({ kind: 'restore-rows', to, where: 'id = 1' });
    await t.update("status = 'b', id = 9", 'id = 1');
    // By key, row 1 is absent. Its old file cannot return, as row 9 has its row id.
    expect((await t.plan(revert(version))).rowUndo).toMatchObject({ identity: { by: 'key' } });
    await t.apply(unkeyed(version, { onConflict: 'keep' }));
    expect(await t.rows()).toEqual(['2 20 a', '9 10 b']);
  });
});

test("reverting a stream's batch by rows warns that it will not be sent again", async () => {
  const t = await orders('Delta');
  await t.append([1, 10, 'a']);
  const version = await t.append([2, 20, 'a']);
  t.commit(version, ...t.actions(version), { txn: { appId: 'loader', version: 7 } });
  await t.apply({ kind: 'optimize' });
  const { risks, rowUndo } = await t.plan(unkeyed(version));
  expect(rowUndo.identity.by).toBe('whole-rows');
  expect(risks.find(({ code }) => code === 'batches-not-resent').message).toContain('loader');
});
