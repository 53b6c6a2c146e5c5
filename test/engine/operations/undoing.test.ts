import { describe, expect, test } from 'vitest';
import { commandLine } from '../../../src-main/contract/command-line';
import { idRows, tableAt } from '../../support/lake';
import { writeRows } from '../../support/write';
import { emptyTables, task } from '../../support/writers';
import { createTable, orders } from '../iceberg/tables';

async function filled(kind) {
  const t = await emptyTables[kind]();
  const load = async (ids, region = 'eu') =>
    (await writeRows(t.context, t.table, { rows: idRows(ids, region) }, task)).version;
  const remove = async (where) => (await t.apply({ kind: 'delete', where })).version;
  return { ...t, load, remove, first: await load([1, 2, 3, 4]) };
}

const undone = (plan) => plan.undoes.commits.map(({ version }) => version);
const warnings = ({ risks }) => risks.filter(({ severity }) => severity === 'warning');
const revert = (version) => ({ kind: 'revert', version });

describe.each(['Delta', 'Iceberg'])('%s', (kind) => {
  test('a plan names the commits that it undoes, and counts only rows that change', async () => {
    const t = await filled(kind);
    const bad = await t.remove('id < 3');
    const late = await t.load([9], 'us');
    const restore = await t.plan({ kind: 'restore', to: t.first });
    expect(restore).toMatchObject({
      summary: expect.stringMatching(/brings back 2 rows and removes 1 row\.$/),
      netRows: { added: 2, removed: 1 },
      undoes: {
        isComplete: true,
        commits: [{ version: late, rows: { added: 1, removed: 0 } }, { version: bad }],
      },
    });
    const reverting = await t.plan(revert(bad));
    expect([undone(reverting), reverting.netRows]).toEqual([[bad], { added: 2, removed: 0 }]);
    expect([...warnings(restore), ...warnings(reverting)]).toEqual([]);
  });

  test('a restore of many files gives the balance of rows, and reads none', async () => {
    const t = await filled(kind);
    await t.remove('id < 3');
    const rows = Array.from({ length: 260 }, (_, id) => ({ id, region: `r${id}` }));
    await writeRows(t.context, t.table, { rows }, task);
    const restore = await t.plan({ kind: 'restore', to: t.first });
    expect(restore.netRows).toBeUndefined();
    expect(restore.summary).toMatch(/removes 261 files and loses 258 rows on balance\.$/);
  });

  test.each([
    ['a restore', (t) => ({ kind: 'restore', to: t.first })],
    ['a revert of the newest commit', (_, bad) => revert(bad)],
  ])('the undo of %s keeps later commits', async (_, intent) => {
    const t = await filled(kind);
    const { undo } = await t.apply(intent(t, await t.remove('id = 1')));
    await t.load([9], 'us');
    await t.apply(undo);
    expect(await t.ids()).toEqual([2, 3, 4, 9]);
  });

  test('the undo of a restore does not double a row that was loaded again', async () => {
    const t = await filled(kind);
    await t.load([5, 6]);
    const { undo } = await t.apply({ kind: 'restore', to: t.first });
    await t.load([5]);
    await t.apply(undo);
    expect(await t.ids()).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test('a revert swaps files only until one of its rows is loaded again', async () => {
    const t = await filled(kind);
    const bad = await t.remove('id < 3');
    await t.load([7], 'us');
    // The same as a row that the delete only rewrote.
    const near = await t.load([4]);
    expect(warnings(await t.plan(revert(bad)))).toMatchObject([
      { message: expect.stringContaining(near) },
    ]);
    expect((await t.plan(revert(bad))).work).toBeUndefined();
    await t.load([2, 8]);
    expect((await t.plan(revert(bad))).rowUndo.loadedAgain).toBe(1);
    await t.apply(revert(bad));
    expect(await t.ids()).toEqual([1, 2, 3, 4, 4, 7, 8]);
  });
});

describe('Iceberg', () => {
  const tag = (kind, name) => ({ kind, refKind: 'tag', name });

  test('a restore across branches names only the commits that leave', async () => {
    const t = await filled('Iceberg');
    const left = await t.load([5]);
    await t.apply({ kind: 'create-ref', refKind: 'branch', name: 'old' });
    await t.apply({ kind: 'restore', to: t.first });
    const own = await t.load([6]);
    expect(undone(await t.plan({ kind: 'restore', to: 'old' }))).toEqual([own]);
    const removal = await t.plan({ kind: 'remove-ref', refKind: 'branch', name: 'old' });
    expect(undone(removal)).toEqual([left]);
  });

  test('the undo of a new branch is refused once it has commits', async () => {
    const driver = await createTable();
    await driver.append(orders('eu', 1));
    const t = tableAt(driver.table.address);
    const { undo } = await t.apply({ kind: 'create-ref', refKind: 'branch', name: 'fix' });
    expect(undone(await t.plan(undo))).toEqual([]);
    const later = await driver.append(orders('eu', 2), 'fix');
    await expect(t.plan(undo)).rejects.toThrow(`fix is at snapshot ${later}`);
  });

  test('a row that is back under its identifier with other values is not doubled', async () => {
    const driver = await createTable();
    const fields = [
      { id: 1, name: 'id', type: 'long', required: true },
      { id: 2, name: 'region', type: 'string', required: false },
    ];
    await driver.update(
      {
        action: 'add-schema',
        schema: { type: 'struct', 'schema-id': 1, 'identifier-field-ids': [1], fields },
      },
      { action: 'set-current-schema', 'schema-id': -1 },
    );
    await driver.append(orders('eu', 1, 2));
    const t = tableAt(driver.table.address);
    const { undo } = await t.apply({ kind: 'delete', where: 'id = 1' });
    await driver.append(orders('us', 1));
    await expect(t.plan(undo)).rejects.toMatchObject({ code: 'cells-conflict' });
    await t.apply({ ...undo, onConflict: 'override' });
    expect(await t.ids({ where: "region = 'eu'" })).toEqual([1, 2]);
    expect(await t.ids()).toEqual([1, 2]);
  });

  test('a rewritten column is neither emptied by a revert nor undone under later rows', async () => {
    const t = await filled('Iceberg');
    const rewrite = { kind: 'rewrite-column', column: ['id'], type: 'string' };
    const { version, undo } = await t.apply(rewrite);
    await expect(t.plan(revert(version))).rejects.toThrow('id has been rewritten');
    expect((await t.plan(undo)).effect.schema).not.toEqual([]);
    await t.remove("id = '1'");
    await expect(t.plan(undo)).rejects.toThrow('later commits were written with the schema');
  });

  test('a branch is put back with its retention settings', async () => {
    const driver = await createTable();
    const head = await driver.append(orders('eu', 1));
    await driver.update({
      action: 'set-snapshot-ref',
      'ref-name': 'audit',
      type: 'branch',
      'snapshot-id': BigInt(head),
      'max-ref-age-ms': 2n ** 63n - 1n,
      'min-snapshots-to-keep': 7,
    });
    const refOf = async () => (await driver.snapshot()).state.metadata.refs.get('audit');
    const [t, before] = [tableAt(driver.table.address), await refOf()];
    const { undo } = await t.apply({ kind: 'remove-ref', refKind: 'branch', name: 'audit' });
    expect(commandLine({ table: 't' }, undo)).toContain(
      '--max-ref-age-ms 9223372036854775807 --min-snapshots-to-keep 7',
    );
    await t.apply(undo);
    expect(await refOf()).toEqual(before);
  });

  test.each(['2026-12-31', '2026-12-31T10:00:00Z', '12', '-1', ' x'])(
    'the tag "%s" can be removed and put back',
    async (name) => {
      const t = await filled('Iceberg');
      await t.apply(tag('create-ref', name));
      await t.load([5]);
      await t.apply((await t.apply(tag('remove-ref', name))).undo);
      expect((await t.call('table.info', { at: name })).version).toBe(t.first);
    },
  );
});
