import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { namedField } from '../../../src-main/engine/model/schema';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { actionsOf, metadata, padded } from '../../support/delta-log';
import { deltaTable, fingerprint, idRows, tempFolder, testContext } from '../../support/lake';

/** A table whose storage answers for commit 1 as `answer` says. */
function withFaultyCommit(answer) {
  const storage = new LocalStorage();
  const write = storage.write.bind(storage);
  storage.write = (...call) =>
    call[0].endsWith(`${padded(1)}.json`) ? answer(() => write(...call)) : write(...call);
  return deltaTable({}, { context: testContext({ storage }) });
}

describe('outcomes', () => {
  test.each(['unknown', 'exists'])(
    'a commit that landed and was answered "%s" is recognised as ours',
    async (reply) => {
      const table = await withFaultyCommit(async (write) => (await write()) && reply);
      expect(await table.append(idRows([1]))).toEqual({ outcome: 'committed', version: '1' });
      expect(await table.ids()).toEqual([1]);
    },
  );

  test('a commit that cannot be found stays unknown, and is not sent again', async () => {
    let sent = 0;
    const table = await withFaultyCommit(async () => ++sent && 'unknown');
    expect(await table.append(idRows([1]))).toMatchObject({
      outcome: 'unknown',
      hint: expect.stringContaining('txnId'),
    });
    expect(sent).toBe(1);
  });

  test('of racing writers, exactly the acknowledged ones are in the table', async () => {
    const table = await deltaTable();
    const ids = [1, 2, 3, 4, 5, 6];
    const results = await Promise.all(ids.map((id) => table.append(idRows([id]))));
    const acknowledged = ids.filter((_, index) => results[index].outcome === 'committed');
    expect(acknowledged).not.toEqual([]);
    expect(await table.ids()).toEqual(acknowledged);
  });

  test('a staged change does not land in a table that was dropped and recreated', async () => {
    const table = await deltaTable();
    const base = await table.table.snapshot(undefined, UNATTENDED);
    const staged = await table.table.stage(
      base,
      { kind: 'write', add: [], remove: [] },
      UNATTENDED,
    );
    rmSync(table.path, { recursive: true });
    await deltaTable({}, { path: table.path });
    await expect(staged.commit(UNATTENDED)).rejects.toMatchObject({ code: 'table-replaced' });
    expect(existsSync(table.commitPath(1))).toBe(false);
  });

  test('a stale Hadoop checksum for the next version stops the commit', async () => {
    const table = await deltaTable();
    writeFileSync(join(table.path, '_delta_log', `.${padded(1)}.json.crc`), 'crc');
    await expect(table.append(idRows([1]))).rejects.toThrow('checksum for version 1');
  });

  test('an in-commit timestamp follows the one before it, even on a slow clock', async () => {
    let now = 5000;
    const context = testContext({ now: () => now });
    const table = await deltaTable(
      { properties: { 'delta.enableInCommitTimestamps': 'true' } },
      { context },
    );
    now = 1000;
    await table.append(idRows([1]));
    expect(table.actions(1)[0].commitInfo.inCommitTimestamp).toBe(5001);
  });
});

describe('writes', () => {
  test('a partition value is escaped once for the folder and again for the log', async () => {
    const table = await deltaTable();
    await table.append(idRows([1], 'a/b +'));
    expect(actionsOf(table, 1, 'add')[0].path).toMatch(/^region=a%252Fb%20%2B\/part-/);
    expect(await table.cells()).toEqual([['1', 'a/b +']]);
  });

  test('statistics leave out bounds that would hide rows', async () => {
    const at = namedField('at', { kind: 'timestamp', zoned: true, unit: 'micros' });
    const table = await deltaTable({
      schema: [namedField('x', { kind: 'double' }), namedField('s', { kind: 'string' }), at],
    });
    await table.append([
      { x: 1, s: 'z'.repeat(40), at: '2026-01-01T00:00:00.000001Z' },
      { x: 'NaN' },
    ]);
    expect(JSON.parse(actionsOf(table, 1, 'add')[0].stats)).toEqual({
      numRecords: 2,
      minValues: { s: 'z'.repeat(32), at: '2026-01-01T00:00:00.000Z' },
      maxValues: { s: `${'z'.repeat(32)}\u{10ffff}`, at: '2026-01-01T00:00:00.001Z' },
      nullCount: { x: 0, s: 1, at: 1 },
    });
  });

  test.each([
    [{ id: 7.9, region: 'eu' }, 'cannot hold 7.9'],
    [{ id: 1, colour: 'red' }, 'colour'],
    [{ id: 1, region: '' }, 'empty value'],
  ])('%j is refused, and nothing is written', async (row, cause) => {
    const file = join(tempFolder(), 'rows.jsonl');
    writeFileSync(file, JSON.stringify(row));
    const table = await deltaTable();
    await table.append(idRows([1]));
    const before = fingerprint(table.path);
    await expect(table.apply({ kind: 'import', source: { files: [file] } })).rejects.toThrow(cause);
    expect(fingerprint(table.path)).toEqual(before);
  });

  test('rows that break a constraint are not added', async () => {
    const table = await deltaTable();
    table.commit(
      1,
      { protocol: { minReaderVersion: 1, minWriterVersion: 3 } },
      metadata(table, { configuration: { 'delta.constraints.c': 'id > 0' } }),
    );
    await expect(table.append(idRows([-1]))).rejects.toThrow('breaks the constraint c');
  });

  test('a table is not created over another', async () => {
    const { path } = await deltaTable();
    await expect(deltaTable({}, { path })).rejects.toThrow('has created a table');
  });
});
