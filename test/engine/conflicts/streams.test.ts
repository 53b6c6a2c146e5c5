import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { actionsOf } from '../../support/delta-log';
import { deltaTable, ID_AND_REGION, idRows, tableAt } from '../../support/lake';
import { createTable } from '../iceberg/tables';

const changedAt = (version) =>
  `[DELTA_SOURCE_TABLE_IGNORE_CHANGES] Detected a data update (for example UPDATE) in the source table at version ${version}.`;
const update = (id) => ({ kind: 'update', where: `id = ${id}`, set: ['id = id * 10'] });

async function explain(table, text) {
  const result = await table.call('conflicts.explain', { text });
  const ways = Object.fromEntries(result.restarts.map((one) => [one.id, one]));
  return { ...result, ways, ids: Object.keys(ways) };
}

describe('a Delta reader', () => {
  test('is offered ignoreDeletes only while no later commit would stop it', async () => {
    const table = await deltaTable();
    await table.append([...idRows([1, 2, 3]), ...idRows([4, 5], 'us')]);
    await table.write({ deleteWhere: "region = 'us'" });
    const text = 'Detected deleted data (for example a) from streaming source at version 2.';
    const first = await explain(table, text);
    expect(first.ways.ignoreDeletes.rows).toEqual({ delivered: 0, repeated: 0, lost: 0, stale: 2 });
    expect(first.ways.startingVersion.options).toEqual({ startingVersion: 'latest' });

    await table.apply(update(1));
    await table.append(idRows([6]));
    const { ids, ways } = await explain(table, text);
    expect(ids).toEqual([
      'skipChangeCommits',
      'ignoreChanges',
      'startingVersion',
      'new-checkpoint',
    ]);
    expect(ways.skipChangeCommits.rows).toEqual({ delivered: 1, repeated: 0, lost: 1, stale: 3 });
    expect(ways.startingVersion.options).toEqual({ startingVersion: '4' });
    expect(ways['new-checkpoint'].cost[0]).toContain('All 4 rows');
  });

  test('is not offered a restart whose files were vacuumed', async () => {
    const table = await deltaTable();
    await table.append(idRows([1, 2]));
    await table.apply(update(1));
    await table.apply(update(2));
    for (const version of [1, 2])
      rmSync(join(table.path, actionsOf(table, version, 'add')[0].path));
    const { ids, ways } = await explain(table, changedAt(2));
    expect(ids).not.toContain('ignoreChanges');
    expect(ways.skipChangeCommits.rows.lost).toBeNull();
    expect(ways.skipChangeCommits.cost[0]).toContain('Up to 4');
  });

  test('loses nothing by skipping a bad write and its restore', async () => {
    const table = await deltaTable();
    await table.append(idRows([1, 2, 3]));
    await table.apply(update(1));
    await table.apply({ kind: 'restore', to: '1' });
    await table.append(idRows([4], 'us'));
    const skipping = async () => (await explain(table, changedAt(2))).ways.skipChangeCommits.rows;
    expect(await skipping()).toEqual({ delivered: 1, repeated: 0, lost: 0, stale: 0 });
    await table.apply(update(2));
    await table.append(idRows([5], 'us'));
    await table.apply(update(20));
    expect(await skipping()).toEqual({ delivered: 2, repeated: 0, lost: 1, stale: 1 });
  });

  test('is told that the restore of a delete delivers its rows a second time', async () => {
    const table = await deltaTable();
    await table.append([...idRows([1]), ...idRows([4, 5], 'us')]);
    await table.write({ deleteWhere: "region = 'us'" });
    await table.apply({ kind: 'restore', to: '1' });
    const { rows, cost } = (await explain(table, changedAt(2))).ways.ignoreDeletes;
    expect(rows).toEqual({ delivered: 2, repeated: null, lost: 0, stale: null });
    expect(cost[0]).toBe('Up to 2 unchanged rows are delivered a second time.');
  });

  test('is counted from its offset, where the error quotes that', async () => {
    const table = await deltaTable();
    await table.append(idRows([1, 2]));
    await table.append(idRows([3], 'us'));
    await table.apply(update(1));
    const [{ id }] = actionsOf(table, 0, 'metaData');
    const offset = `{"sourceVersion":1,"reservoirId":"${id}","reservoirVersion":2,"index":-1,"isStartingVersion":false}`;
    const text = `${changedAt(3)} Current Committed Offsets: {DeltaSource[t]: ${offset}}\nCurrent Available Offsets: {DeltaSource[t]: ${offset}}`;
    expect((await explain(table, text)).ways.startingVersion.rows.lost).toBe(2);
    expect((await explain(table, changedAt(3))).ways.startingVersion.rows.lost).toBeNull();
  });

  test('must also track the schema, if a column was dropped since', async () => {
    const properties = { 'delta.columnMapping.mode': 'name' };
    const table = await deltaTable({ schema: ID_AND_REGION, properties });
    await table.append(idRows([1, 2]));
    await table.apply(update(1));
    await table.apply({ kind: 'alter', edits: [{ op: 'drop', column: ['region'] }] });
    expect((await explain(table, changedAt(2))).ways.skipChangeCommits.options).toEqual({
      skipChangeCommits: 'true',
      schemaTrackingLocation: '<checkpoint>/schema',
      allowSourceColumnDrop: '3',
    });
  });

  test('that fell behind the log is told that its loss cannot be counted', async () => {
    const table = await deltaTable();
    for (const id of [1, 2, 3]) await table.append(idRows([id]));
    await table.apply({ kind: 'checkpoint' });
    for (const version of [0, 1, 2]) rmSync(table.commitPath(version));
    const text = 'Delta stream cannot resume from version 2; transaction log starts at 3.';
    const { rule, ways } = await explain(table, text);
    expect(rule).toBe('stream-start-gone');
    expect(ways.startingVersion.rows).toMatchObject({ delivered: 1, lost: null });
    expect(ways['new-checkpoint'].rows.delivered).toBe(3);
  });

  test('gets no restart for an error from another table, and one for a replaced table', async () => {
    const table = await deltaTable();
    await table.append(idRows([1]));
    const replaced = (id) =>
      `The streaming query was reading from an unexpected Delta table (id = '${id}').`;
    for (const text of [changedAt(1), changedAt(9), replaced('other')])
      expect(await explain(table, text)).toMatchObject({ winner: null, restarts: [] });
    const own = await explain(table, replaced(actionsOf(table, 0, 'metaData')[0].id));
    expect([own.winner.version, own.ids]).toEqual(['0', ['new-checkpoint']]);
  });
});

test('an Iceberg reader whose snapshot is gone can only start anew', async () => {
  const table = tableAt((await createTable()).table.address);
  const text = 'Cannot load current offset at snapshot 12, the snapshot was expired or removed';
  const { evidence, restarts } = await explain(table, text);
  expect(evidence).toBe('inferred');
  expect(restarts.filter(({ checkpoint }) => checkpoint === 'same')).toEqual([]);
});

describe('a restore that sets a marker back', () => {
  const restore = (to, ...resetMarker) => ({ kind: 'restore', to: String(to), resetMarker });
  const marker = (appId, version) => ({ txn: { appId, version } });

  /** Version 2 is batch 4 of the stream, and versions 3 and 4 are its batch 6. */
  async function streamed() {
    const table = await deltaTable();
    await table.append(idRows([1]));
    table.commit(2, marker('stream', 4));
    await table.append(idRows([2]));
    table.commit(4, marker('stream', 6), marker('other', 1));
    const markersIn = (version) =>
      actionsOf(table, version, 'txn').map(({ appId, version: batch }) => [appId, batch]);
    return { ...table, markersIn };
  }

  test('moves only that marker, and its undo moves it forward again', async () => {
    const table = await streamed();
    const { undo } = await table.apply(restore(2, 'stream'));
    expect(table.markersIn(5)).toEqual([['stream', 4]]);
    const redo = (await table.apply(undo)).undo;
    expect([await table.ids(), table.markersIn(6)]).toEqual([[1, 2], [['stream', 6]]]);
    await table.apply(redo);
    expect(table.markersIn(7)).toEqual([['stream', 4]]);
  });

  test('can follow a restore that left it, and clears one that the version lacked', async () => {
    const table = await streamed();
    await table.apply({ kind: 'restore', to: '2' });
    expect(table.markersIn(5)).toEqual([]);
    await table.apply(restore(2, 'other'));
    expect(table.markersIn(6)).toEqual([['other', -1]]);
  });

  test('is undone with its marker by rows too', async () => {
    const table = await streamed();
    await table.apply(update(1));
    const { undo } = await table.apply(restore(2, 'stream'));
    await table.append(idRows([3]));
    await table.apply({ kind: 'optimize' });
    await table.apply(undo);
    expect([await table.ids(), table.markersIn(9)]).toEqual([[2, 3, 10], [['stream', 6]]]);
  });

  test('conflicts with a batch that lands first, and is not undone under a running resend', async () => {
    const table = await streamed();
    const plan = await table.plan(restore(2, 'stream'));
    table.commit(5, marker('stream', 7));
    expect((await table.call('plan.apply', { plan })).outcome).toBe('conflicted');
    const { undo } = await table.apply(restore(2, 'stream'));
    const undoing = await table.plan(undo);
    table.commit(7, marker('stream', 5));
    expect((await table.call('plan.apply', { plan: undoing })).outcome).toBe('conflicted');
    await expect(table.plan(undo)).rejects.toThrow('has since reached batch 5');
  });

  test('refuses a writer that the table does not know', async () => {
    const table = await streamed();
    await expect(table.plan(restore(2, 'typo'))).rejects.toThrow('no streaming marker for typo');
  });
});
