import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandLine } from '../../../src-main/contract/command-line';
import { parseSize } from '../../../src-main/contract/maintenance';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { filesIn, leaveFile } from '../../support/aged';
import { deltaTable, fingerprint, idRows, tempFolder, testContext } from '../../support/lake';
import { writeRows } from '../../support/write';
import { FORMATS, pastTable, refused } from './tables';

const OPTIMIZE = { kind: 'optimize' };

async function fragmented(format, definition = {}) {
  const table = await pastTable(format, definition);
  for (const ids of [[5, 1], [6, 2], [4]])
    await table.write(0, { rows: [...idRows(ids, 'eu'), ...idRows([ids[0] + 10], 'us')] });
  await table.write(0, { rows: idRows([20], 'alone') });
  return table;
}

describe.each(FORMATS)('%s', (format) => {
  test('merges the small files of each partition, and changes no row', async () => {
    const table = await fragmented(format, { properties: { 'delta.appendOnly': 'true' } });
    const [before, ids] = [fingerprint(table.path), await table.ids()];
    expect((await table.call('maintenance.status')).compaction).toMatchObject({
      files: 7,
      rewrites: { files: 6, into: 2 },
    });
    const plan = await table.plan(OPTIMIZE);
    expect(plan.effect.after).toMatchObject({ files: 3, rows: 9 });
    expect(plan.work.readBytes).toBe(plan.effect.bytes.removed);
    expect(fingerprint(table.path)).toEqual(before);

    // An append in between is no conflict.
    await table.write(0, { rows: idRows([30], 'new') });
    expect((await table.call('plan.apply', { plan })).outcome).toBe('committed');
    expect(await table.ids()).toEqual([...ids, 30]);
    expect((await table.call('table.info')).files).toBe(4);
    expect((await table.call('history.page', { limit: 1 })).commits[0].category).toBe('compaction');
    await expect(table.plan(OPTIMIZE)).rejects.toMatchObject(refused('nothing-to-change'));
  });

  test('sorts the partitions that a filter picks, and loses to a delete of its input', async () => {
    const table = await fragmented(format);
    await table.apply({ ...OPTIMIZE, where: "region = 'eu'", sortBy: ['ID'] });
    const rows = await table.cells({ where: "region = 'eu'" });
    expect(rows.map(([id]) => Number(id))).toEqual([1, 2, 4, 5, 6]);
    expect((await table.call('table.info')).files).toBe(5);
    await expect(table.plan({ ...OPTIMIZE, sortBy: ['id + 1'] })).rejects.toThrow('Cannot sort');

    const plan = await table.plan(OPTIMIZE);
    await table.replace(0, 'us', [99]);
    const before = table.dataFiles();
    expect((await table.call('plan.apply', { plan })).outcome).toBe('conflicted');
    expect(table.dataFiles()).toEqual(before);
  });
});

test('a sort that fills several files gives each a range of its own', async () => {
  const [table, source] = [
    await pastTable('delta', { partitioning: [] }),
    join(tempFolder(), 'a.csv'),
  ];
  const rows = Array.from({ length: 300_000 }, (_, index) => `${(index * 7919) % 300_000},eu`);
  writeFileSync(source, ['id,region', ...rows].join('\n'));
  await table.apply({ kind: 'import', source: { files: [source] } });
  await table.apply({ ...OPTIMIZE, sortBy: ['id'], targetBytes: 2 ** 16 });
  const page = { where: 'id = 150000', show: 'all', offset: 0, limit: 1 };
  const { kept, skipped } = await table.call('files.page', page);
  expect(kept.files).toBe(1);
  expect(skipped.files).toBeGreaterThan(0);
});

describe('checkpoints', () => {
  const checkpoints = ({ path }) =>
    filesIn(join(path, '_delta_log'))
      .filter((name) => name.endsWith('.checkpoint.parquet'))
      .map((name) => Number.parseInt(name));
  const pointer = ({ path }) => JSON.parse(readFileSync(join(path, '_delta_log/_last_checkpoint')));
  const everyOther = { properties: { 'delta.checkpointInterval': '2' } };

  test("are written at the table's interval, and on request", async () => {
    const table = await deltaTable(everyOther);
    const stale = leaveFile(join(table.path, '_delta_log/._last_checkpoint.crc'), 1);
    for (const id of [1, 2, 3, 4, 5]) await table.append(idRows([id]));
    expect(checkpoints(table)).toEqual([2, 4]);
    expect(() => readFileSync(stale)).toThrow('ENOENT');
    expect((await table.call('maintenance.status')).checkpoints).toMatchObject({
      lastVersion: '4',
      commitsSince: 1,
    });
    expect(await table.apply({ kind: 'checkpoint' })).toMatchObject({ version: '5' });
    expect(pointer(table)).toMatchObject({ version: 5, numOfAddFiles: 5 });
    expect(await table.ids()).toEqual([1, 2, 3, 4, 5]);
    await expect(table.plan({ kind: 'checkpoint' })).rejects.toMatchObject(
      refused('nothing-to-change'),
    );
  });

  test('one that fails does not fail its commit', async () => {
    const [storage, disk] = [new LocalStorage(), new LocalStorage()];
    storage.write = (path, ...rest) =>
      path.includes('.checkpoint.') ? Promise.reject(new Error('full')) : disk.write(path, ...rest);
    const { context, ...table } = await deltaTable(everyOther, {
      context: testContext({ storage }),
    });
    await table.append(idRows([1]));
    const result = await writeRows(context, table.table, { rows: idRows([2]) }, UNATTENDED);
    expect(result).toEqual({ outcome: 'committed', version: '2' });
    expect(checkpoints(table)).toEqual([]);
  });

  test('each format names what it lacks', async () => {
    await expect((await pastTable('iceberg')).plan({ kind: 'checkpoint' })).rejects.toMatchObject(
      refused('unsupported', 'no checkpoints'),
    );
    await expect((await pastTable('delta')).plan({ kind: 'expire' })).rejects.toMatchObject(
      refused('unsupported', 'no snapshot expiry'),
    );
  });
});

test('sizes and commands are spelt as users type them', () => {
  const sizes = ['1024', '128m', '128 MB', '1.5GiB', '', '-1', '1,5G', '12 eels'].map(parseSize);
  expect(sizes).toEqual([1024, 2 ** 27, 2 ** 27, 1.5 * 2 ** 30, ...Array(4).fill(undefined)]);
  expect(commandLine({ table: 't' }, { ...OPTIMIZE, where: 'a = 1', sortBy: ['a', 'b'] })).toBe(
    "lakewright optimize t --where 'a = 1' --sort-by a --sort-by b",
  );
});
