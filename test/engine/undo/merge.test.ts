import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandLine } from '../../../src-main/contract/command-line';
import { scanWithLineage } from '../../../src-main/engine/writer/lineage';
import { fingerprint, tempFolder } from '../../support/lake';
import { task } from '../../support/writers';
import { orders, revert, schema, unkeyed } from './orders';

/** One row for each thing that a commit can do, and each that can follow. */
async function everyCase(kind) {
  const t = await orders(kind);
  await t.append(
    [1, 10, 'a'],
    [2, 20, 'a'],
    [3, 30, 'a'],
    [6, 60, 'a'],
    [7, 70, 'a'],
    [8, 80, 'a'],
  );
  const bad = await t.become(
    [1, 100, 'a'],
    [2, 200, 'a'],
    [3, 300, 'a'],
    [4, 40, 'a'],
    [5, 50, 'a'],
  );
  const third = await t.update('total = total + 1', 'id IN (2, 5)');
  await t.update("status = 'secret'", 'id IN (1, 2)');
  await t.apply({ kind: 'delete', where: 'id = 3' });
  const reload = await t.append([7, 70, 'a'], [8, 88, 'b']);
  await t.apply({ kind: 'optimize' });
  return { t, bad, third, reload };
}

describe.each(['Delta', 'Iceberg'])('%s', (kind) => {
  test('conflicts are listed with their commits, and settled by cell, column or all', async () => {
    const { t, bad, third, reload } = await everyCase(kind);
    const untouched = fingerprint(t.table.location);
    await expect(t.plan(revert(bad))).rejects.toMatchObject({ code: 'cells-conflict' });
    const page = await t.conflicts(revert(bad));
    const shown = page.conflicts.map((c) => [
      c.kind,
      ...c.key,
      c.column,
      c.before,
      c.bad,
      c.now,
      c.setBy.id,
    ]);
    expect(shown).toEqual([
      ['changed', '2', 'total', '20', '200', '201', third],
      ['added', '5', 'total', undefined, '50', '51', third],
      ['removed', '8', 'total', '80', undefined, '88', reload],
      ['removed', '8', 'status', 'a', undefined, 'b', reload],
    ]);
    const [two, , eight] = page.conflicts.map(({ id }) => id);
    const some = revert(bad, { columns: { status: 'override' }, cells: { [two]: 'override' } });
    expect(await t.conflicts(some, { column: 'total', onlyOpen: true, offset: 1 })).toMatchObject({
      ...{ total: 4, open: 2, conflicts: [{ id: eight, choice: null }] },
      columns: [
        { total: 3, open: 2 },
        { total: 1, open: 0 },
      ],
    });
    const plan = await t.plan({ ...some, onConflict: 'keep' });
    expect(plan.work.counts).toEqual({ added: 1, changed: 3, removed: 1 });
    expect(plan.rowUndo).toMatchObject({ deletedSince: 1, loadedAgain: 2, kept: 2, overridden: 2 });
    expect(fingerprint(t.table.location)).toEqual(untouched);
    expect(commandLine({ table: 't' }, plan.intent)).toContain(
      `--key id --on-conflict keep --override-column status --override-cell ${two}`,
    );

    const path = join(tempFolder(), 'plan.json');
    await t.call('plan.save', { plan, path });
    expect(readFileSync(path, 'utf8')).not.toContain('secret');
    const now = await t.rows();
    const { undo } = await t.call('plan.apply', {
      plan: (await t.service.call('plan.load', { path })).plan,
    });
    expect(await t.rows()).toEqual([
      '1 10 secret',
      '2 20 secret',
      '5 51 a',
      '6 60 a',
      '7 70 a',
      '8 88 a',
    ]);
    const [commit] = (await t.call('history.page', { limit: 1 })).commits;
    expect(commit.revertedVersion).toBe(bad);
    expect(JSON.stringify(commit.details)).not.toMatch(/id [<>]=/);

    await t.update("status = 'late'", 'id = 1');
    await t.apply(undo);
    expect(await t.rows()).toEqual(now.with(0, '1 100 late'));
    await expect(t.plan({ ...some, onConflict: 'keep' })).rejects.toThrow(`no conflict ${two}`);
    await t.apply(revert(bad, { onConflict: 'override' }));
    expect(await t.rows()).toEqual(['1 10 late', '2 20 secret', '6 60 a', '7 70 a', '8 80 a']);
  });

  test('columns are lined up through renames, additions, drops and widening', async () => {
    const t = await orders(kind);
    const good = await t.append([1, 10, 'a'], [2, 20, 'a']);
    const bad = await t.become([1, 100, 'b']);
    await t.alter(
      'RENAME COLUMN total TO amount',
      'ALTER COLUMN amount TYPE bigint',
      'DROP COLUMN status',
    );
    await t.alter('ADD COLUMN total int', 'ADD COLUMN status string');
    await t.update("total = 7, status = 'new'", 'true');
    const column = { kind: 'restore-rows', to: good, key: ['id'], columns: ['status'] };
    await expect(t.plan(column)).rejects.toThrow('status was added after');
    const rows = await t.plan({
      kind: 'restore-rows',
      to: good,
      key: ['id'],
      where: 'amount < 99',
    });
    const plan = await t.plan(revert(bad));
    expect(rows.work.sample).toEqual(plan.work.sample);
    expect(plan.risks.map(({ code }) => code)).toContain('columns-added-again');
    await t.call('plan.apply', { plan });
    expect(await t.rows()).toEqual(['1 10 7 new', '2 20 null null']);
  });

  test('a key must be unique among the rows concerned, then and now', async () => {
    const t = await orders(kind);
    await t.append([1, 10, 'a'], [9, 0, 'a'], [9, 1, 'a']);
    const twice = await t.append([1, 10, 'a']);
    await t.apply({ kind: 'deduplicate', keys: ['id'], where: 'id = 1' });
    await expect(t.plan(revert(twice))).rejects.toThrow(`the key (id: 1) in`);
    // Whichever copy the deduplication left, it is the only one.
    await expect(t.plan(unkeyed(twice))).rejects.toMatchObject({ code: 'cells-conflict' });
    const bad = await t.update('total = 100', 'id = 1');
    expect((await t.plan(revert(bad))).netRows).toEqual({ added: 1, removed: 1 });
    await t.append([1, 11, 'a']);
    await expect(t.plan(revert(bad))).rejects.toThrow('the key (id: 1) now');
  });

  test('without a key, a row that has changed since is not doubled by keeping it', async () => {
    const t = await orders(kind);
    await t.append([1, 10, 'a'], [2, 20, 'a']);
    const bad = await t.update('total = total * 10', 'true');
    const later = await t.update("status = 'b'", 'id = 1');
    expect((await t.conflicts(unkeyed(bad))).conflicts).toMatchObject([
      { kind: 'untraced', key: ['1', '100', 'a'], column: null, setBy: { id: later } },
    ]);
    await expect(t.plan(unkeyed(bad, { onConflict: 'keep' }))).rejects.toThrow('without a key');
  });

  test('only files that can hold the keys are read, and a commit to those keys conflicts', async () => {
    const t = await orders(kind);
    await t.append([50, 0, 'a'], [60, 0, 'a']);
    const [between] = await t.files();
    await t.append([1, 10, 'a'], [2, 20, 'a']);
    await t.append([99, 10, 'a']);
    const bad = await t.update('total = 0', 'id IN (1, 99)');
    await t.update("status = 'b'", 'id = 2');
    rmSync(between.location);
    const plan = await t.plan(revert(bad));
    const near = await t.append([1, 5, 'c']);
    expect((await t.call('plan.apply', { plan })).outcome).toBe('conflicted');
    await t.apply({ kind: 'delete', where: "status = 'c' AND id = 1" });
    const again = await t.plan(revert(bad));
    // As in Spark, Delta tells an append's rows apart from ours only by their partition.
    if (kind === 'Iceberg') await t.append([500, 5, 'c']);
    expect((await t.call('plan.apply', { plan: again })).outcome).toBe('committed');
    await expect(t.plan(revert(near, { through: bad }))).rejects.toThrow('There is no run');
  });
});

test('rows keep their ids, whether they are changed or brought back, and the feed has both', async () => {
  const on = ['RowTracking', 'ChangeDataFeed'].map((name) => [`delta.enable${name}`, 'true']);
  const t = await orders('Delta', Object.fromEntries(on));
  const read = (sql, fields, files) =>
    t.context.database.withSession(task, async (session) => {
      const { lineage } = (await t.table.snapshot(undefined, task)).layout().writeConstraints;
      const rows = await scanWithLineage(session, t.context.storage, files, fields, lineage);
      return session.rows(`SELECT ${sql} FROM (${rows}) ORDER BY ALL`);
    });
  const rowIds = async () => read('id, __lakewright_id', schema, await t.files());
  await t.append([1, 10, 'a'], [2, 20, 'a'], [3, 30, 'a']);
  const before = await rowIds();
  const version = await t.update('id = 9', 'id = 1');
  const { version: through } = await t.apply({ kind: 'delete', where: 'id = 2' });
  await t.update("status = 'b'", 'true');
  const made = await t.apply(unkeyed(version, { through }));
  expect(await t.rows()).toEqual(['1 10 b', '2 20 a', '3 30 b']);
  expect(await rowIds()).toEqual(before);
  expect(t.actions(made.version).filter(({ cdc }) => cdc)).not.toEqual([]);

  // By key, the row that took another key stays, and so its old form needs a new id.
  await t.apply(made.undo);
  await t.apply(revert(version, { through, onConflict: 'keep' }));
  expect(new Set((await rowIds()).map(([, id]) => id)).size).toBe(4);
});

test('generated columns follow their inputs, and a row returns with its identity value', async () => {
  const t = await orders('Delta', {});
  await t.append([1, 1, '10'], [2, 2, '20'], [3, 3, '30']);
  const { metaData } = t.actions(0).find((action) => action.metaData);
  const struct = JSON.parse(metaData.schemaString);
  const [id, , status] = struct.fields;
  const identity = { start: 1, step: 1, highWaterMark: 3, allowExplicitInsert: false };
  id.type = 'long';
  for (const [name, value] of Object.entries(identity))
    id.metadata[`delta.identity.${name}`] = value;
  status.metadata['delta.generationExpression'] = 'CAST(total * 10 AS STRING)';
  t.commit(
    2,
    { protocol: { minReaderVersion: 1, minWriterVersion: 6 } },
    { metaData: { ...metaData, schemaString: JSON.stringify(struct) } },
  );
  const version = await t.update('total = 0', 'id < 3');
  const { version: through } = await t.apply({ kind: 'delete', where: 'id = 3' });
  await t.update('total = 7', 'id = 2');
  expect((await t.conflicts(revert(version, { through }))).total).toBe(1);
  await t.apply(revert(version, { through, onConflict: 'keep' }));
  expect(await t.rows()).toEqual(['1 1 10', '2 7 70', '3 3 30']);
});
