import { describe, expect, test } from 'vitest';
import { decodeRows } from '../../../src-main/contract/rows';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { evolving } from '../../support/evolving';
import { writeRows } from '../../support/write';

const PAGE = { offset: 0, limit: 100 };
const MAPPED = { properties: { 'delta.columnMapping.mode': 'name' } };

/** Each change as its version, kind, and changed cells with their new values. */
function told(page) {
  const after = decodeRows(page.after);
  return page.kinds.map((kind, row) => [
    page.commits[row].version,
    kind,
    ...page.changedColumns[row].map((at) => `${page.after.columns[at].name} ${after[row][at]}`),
  ]);
}

const updating = (table) => async (set, where) =>
  (await table.apply({ kind: 'update', set: [set], where })).version;

describe.each(['delta', 'iceberg'])('%s', (format) => {
  const create = (ddl) => evolving(format, ddl, format === 'delta' ? MAPPED : {});
  const blame = (table) => table.call('blame.changes', { where: 'id = 1', key: ['id'], ...PAGE });

  test('a change to a field that has since been dropped is listed', async () => {
    const table = await create(
      'id INT, box STRUCT<w: INT, h: INT>, parts ARRAY<STRUCT<a: INT, b: INT>>',
    );
    const row = (id, b) => ({ id, box: { w: 1, h: 1 }, parts: [{ a: 1, b }] });
    const born = (await table.append([row(1, 1)])).version;
    const { context, table: opened } = table.made;
    const rewrite = { rows: [row(1, 2)], deleteWhere: 'true' };
    const listed = (await writeRows(context, opened, rewrite, UNATTENDED)).version;
    const nested = await updating(table)('box.h = 2', 'true');
    await table.alter('DROP COLUMN box.h', 'DROP COLUMN parts.element.b');
    await table.append([{ id: 2 }]);
    await table.apply({ kind: 'optimize' });
    const page = await blame(table);
    expect(page.droppedColumns).toEqual(['box.h', 'parts.element.b']);
    expect(told(page)).toEqual([
      [born, 'added'],
      [listed, 'changed', 'parts.element.b [{"b":2}]'],
      [nested, 'changed', 'box.h 2'],
    ]);
  });

  test('the first update after a column is added again did not empty it', async () => {
    const table = await create('id INT, note STRING');
    const born = (await table.append([1, 2].map((id) => ({ id, note: 'old' })))).version;
    await table.alter('DROP COLUMN note');
    await table.alter('ADD COLUMN note STRING');
    const version = await updating(table)("note = 'new'", 'id = 2');
    expect(told(await blame(table))).toEqual([[born, 'added']]);
    expect(await table.call('trace.bisect', { where: 'note IS NOT NULL' })).toMatchObject({
      version,
    });
  });
});

test('row ids follow a row through a change of key, apart from its twin, and past an overwrite', async () => {
  const properties = { 'delta.enableRowTracking': 'true' };
  const table = await evolving('delta', 'id INT, total INT', { properties });
  const update = updating(table);
  const rows = [1, 2].map((id) => ({ id, total: 10 }));
  const born = (await table.append(rows)).version;
  await table.made.write({ rows, deleteWhere: 'true' });
  const twinned = await update('id = 1', 'id = 2');
  const spoilt = await update('total = 0', 'true');
  await table.append([{ id: 5, total: 5 }]);
  await table.apply({ kind: 'optimize' });

  expect(told(await table.call('blame.changes', { where: 'id = 2', ...PAGE }))).toEqual([
    [born, 'added'],
    [twinned, 'changed', 'id 1'],
  ]);
  const life = async (row) =>
    told(await table.call('blame.row', { where: 'id = 1', row, ...PAGE }));
  expect([await life(0), await life(1)].sort((a, b) => a.length - b.length)).toEqual([
    [
      [born, 'added'],
      [spoilt, 'changed', 'total 0'],
    ],
    [
      [born, 'added'],
      [twinned, 'changed', 'id 1'],
      [spoilt, 'changed', 'total 0'],
    ],
  ]);
  const { changes } = await table.call('blame.last', { where: 'id = 1', ...PAGE });
  const last = { commit: { version: spoilt }, kind: 'changed', changed: ['total'] };
  expect(changes).toMatchObject([last, last]);
});
