import { statSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseClause } from '../../../src-main/engine/expression/syntax/clauses';
import { namedField } from '../../../src-main/engine/model/schema';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { scanWithLineage } from '../../../src-main/engine/writer/lineage';
import { range } from '../../support/damage';
import { FORMATS, recordingTable, spoilRowGroup } from '../../support/recorded-files';
import { addresses, filled } from '../iceberg/damaged-tables';
import { commitDeletes, equalityDeletes, positionDeletes } from '../iceberg/delete-files';
import { openTable } from '../iceberg/tables';

const ID = namedField('id', { kind: 'long' });
const LOSSY = { kind: 'repair', accept: 'lossy', deep: true };
const GROUP = 2048;

/** Three row groups, of ids from 0. */
const appendGroups = (table) =>
  table.appendQuery(`SELECT range AS id FROM range(${3 * GROUP})`, `, ROW_GROUP_SIZE ${GROUP}`);

const outerIds = (...deleted) =>
  [...range(0, GROUP), ...range(2 * GROUP, 3 * GROUP)].filter((id) => !deleted.includes(id));

describe.each(FORMATS)('%s', (format) => {
  test('the sound row groups of a torn file are kept', async () => {
    const table = await recordingTable(format, [ID]);
    await spoilRowGroup(table.context, await appendGroups(table));
    const { repair, effect } = await table.repair('lossy', { deep: true });
    expect([repair.losses[0].rows, effect.after.rows]).toEqual([GROUP, 2 * GROUP]);
    expect(await table.ids()).toEqual(outerIds());
  });

  test('a GeoParquet key in the footer is no obstacle', async () => {
    const table = await recordingTable(format, [ID]);
    await table.appendQuery('SELECT 7::BIGINT AS id', `, KV_METADATA {geo: '{"columns":1}'}`);
    expect(await table.diagnose({ deep: true })).toMatchObject({ findings: [], obstacles: [] });
    expect(await table.ids()).toEqual([7]);
  });

  test('a footer that only a lenient reader takes is damage, and no row is given up', async () => {
    const table = await recordingTable(format, [ID]);
    // The column chunk counts 3 values, in Thrift's zigzag form, and its row group 2 rows.
    const miscount = (text) => text.replace('id\x15\x02\x16\x04', 'id\x15\x02\x16\x06');
    await table.appendQuery('SELECT range AS id FROM range(2)', '', miscount);
    expect(await table.diagnose({ deep: true })).toMatchObject({
      findings: [{ code: 'data-file-malformed', severity: 'damage', repairs: [] }],
      obstacles: [],
    });
    await expect(table.plan(LOSSY)).rejects.toMatchObject({ code: 'nothing-to-change' });
  });

  test('nanoseconds in a microsecond column are reported, and written again', async () => {
    const seen = namedField('seen', { kind: 'timestamp', zoned: false, unit: 'micros' });
    const table = await recordingTable(format, [ID, seen]);
    await table.appendQuery("SELECT 1::BIGINT AS id, TIMESTAMP_NS '2024-01-01' AS seen");
    expect(await table.damage()).toMatchObject([{ code: 'data-file-nanoseconds' }]);
    const cells = await table.cells();
    await table.repair('lossy');
    expect(await table.cells()).toEqual(cells);
  });

  test('statistics are not recomputed for a column that the schema no longer finds', async () => {
    const table = await recordingTable(format, [ID, namedField('score', { kind: 'long' })]);
    await table.append([{ id: 1, score: 5 }], async (written) => {
      const ids = format === 'iceberg' ? ', FIELD_IDS {id: 1, points: 9}' : '';
      await table.context.database.withSession(UNATTENDED, (session) =>
        session.run(
          `COPY (SELECT 1::BIGINT AS id, 5::BIGINT AS points) TO $1 (FORMAT parquet${ids})`,
          [written.location],
        ),
      );
      written.size = statSync(written.location).size;
    });
    for (const deep of [false, true])
      expect(await table.damage({ deep })).toMatchObject([
        { code: 'data-file-types', repairs: [] },
      ]);
  });

  test('the hint for unsigned values names a widening that works', async () => {
    const [kind, value, wider] =
      format === 'delta'
        ? ['byte', '200::UTINYINT', 'smallint']
        : ['int', '3000000000::UINTEGER', 'bigint'];
    const table = await recordingTable(
      format,
      [namedField('id', { kind })],
      format === 'delta' ? { 'delta.enableTypeWidening': 'true' } : {},
    );
    await table.appendQuery(`SELECT ${value} AS id`);
    const [{ hint }] = await table.damage();
    const [edit] = /ALTER COLUMN.*(?=\.$)/.exec(hint);
    expect(edit).toBe(`ALTER COLUMN id TYPE ${wider}`);
    await table.apply({ kind: 'alter', edits: parseClause(edit) });
    expect(await table.ids()).toEqual([parseInt(value)]);
    expect(await table.damage({ deep: true })).toEqual([]);
  });
});

test('rows kept from a torn Delta file stay deleted, and keep their ids', async () => {
  const properties = { 'delta.enableDeletionVectors': 'true', 'delta.enableRowTracking': 'true' };
  const table = await recordingTable('delta', [ID], properties);
  const path = await appendGroups(table);
  await table.apply({ kind: 'delete', where: 'id IN (5, 3000, 5000)' });
  await spoilRowGroup(table.context, path);
  const { repair } = await table.repair('lossy', { deep: true });
  expect(repair.losses[0].rows).toBe(GROUP - 1);
  expect(await table.ids()).toEqual(outerIds(5, 5000));

  const { lineage } = (await table.table.snapshot(undefined, UNATTENDED)).layout().writeConstraints;
  const { database, storage } = table.context;
  const kept = await database.withSession(UNATTENDED, async (session) => {
    const sql = await scanWithLineage(session, storage, await table.files(), [ID], lineage);
    return session.count(`FROM (${sql}) WHERE __lakewright_id = id`);
  });
  expect(kept).toBe(2 * GROUP - 2);
});

test('rows kept from a torn Iceberg file stay deleted', async () => {
  const table = await recordingTable('iceberg', [ID]);
  const path = await appendGroups(table);
  const driver = await openTable(table.table.location);
  const [file] = await driver.files();
  await commitDeletes(driver, [
    await positionDeletes(driver, [
      [file, 5],
      [file, 3000],
    ]),
    await equalityDeletes(driver, 'SELECT 5000::BIGINT AS id', { id: 1 }),
  ]);
  await spoilRowGroup(table.context, path);
  const { repair } = await table.repair('lossy', { deep: true });
  expect(repair.losses[0].rows).toBeNull();
  expect(await table.ids()).toEqual(outerIds(5, 5000));
});

test('a file of equality deletes is read once, however many data files share it', async () => {
  const { driver, table } = await filled(addresses.hadoop(), { partitioning: [] });
  const deletes = await equalityDeletes(driver, 'SELECT 4::BIGINT AS id', { id: 1 });
  await commitDeletes(driver, [deletes]);
  const localPath = vi.spyOn(LocalStorage.prototype, 'localPath');
  onTestFinished(() => localPath.mockRestore());
  expect(await table.damage({ deep: true })).toEqual([]);
  expect(localPath.mock.calls.filter(([location]) => location === deletes.file_path)).toHaveLength(
    1,
  );
});
