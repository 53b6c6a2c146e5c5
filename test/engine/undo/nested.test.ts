import { describe, expect, test } from 'vitest';
import { evolving } from '../../support/evolving';

const MAPPED = { properties: { 'delta.columnMapping.mode': 'name' } };
const key = ['id'];

describe.each(['delta', 'iceberg'])('%s', (format) => {
  async function create(ddl) {
    const t = await evolving(format, ddl, format === 'delta' ? MAPPED : {});
    return {
      ...t,
      update: async (set, where) => (await t.apply({ kind: 'update', set: [set], where })).version,
      remove: async (where) => (await t.apply({ kind: 'delete', where })).version,
      expectIdle: (intent) =>
        expect(t.plan(intent)).rejects.toMatchObject({ code: 'nothing-to-change' }),
    };
  }

  test('a struct field that was added since keeps its values', async () => {
    const t = await create('id INT, box STRUCT<w: INT>');
    const rows = [{ id: 1, box: { w: 1 } }, { id: 2, box: { w: 2 } }, { id: 3 }];
    const to = (await t.append(rows)).version;
    const version = await t.update('box.w = 0', 'true');
    await t.alter('ADD COLUMN box.z INT');
    await t.update('box.z = 7', 'true');
    await t.apply({ kind: 'restore-rows', to, key, columns: ['box'], where: 'id = 2' });
    await t.expectIdle({ kind: 'restore-rows', to, where: 'id = 2' });
    // The null that row 3 had would take the later value with it.
    const intent = { kind: 'revert', version, key };
    const { conflicts } = await t.call('plan.cellConflicts', { intent, offset: 0, limit: 9 });
    expect(conflicts).toMatchObject([{ key: ['3'] }]);
    await t.apply({ ...intent, onConflict: 'keep' });
    expect((await t.rows()).map(({ box }) => box)).toEqual([1, 2, 0].map((w) => ({ w, z: 7 })));
  });

  test('a row is back although its map is in another order, and newer fields are set', async () => {
    const t = await create('id INT, m MAP<STRING, STRUCT<a: DOUBLE>>, parts ARRAY<STRUCT<a: INT>>');
    const m = { x: { a: 1 }, y: null };
    const to = (await t.append([1, 2].map((id) => ({ id, m, parts: [{ a: 1 }] })))).version;
    const version = await t.remove('true');
    await t.alter('ADD COLUMN parts.element.b INT');
    const again = { id: 1, m: { y: null, x: { a: 1 } }, parts: [{ a: 1, b: 7 }] };
    await t.append([again]);
    await t.expectIdle({ kind: 'restore-rows', to, key, where: 'id = 1' });
    expect((await t.plan({ kind: 'revert', version, key })).work.counts).toEqual({
      added: 1,
      changed: 0,
      removed: 0,
    });
    await t.apply({ kind: 'revert', version });
    expect(await t.rows()).toEqual([again, { id: 2, m, parts: [{ a: 1, b: null }] }]);
  });
});
