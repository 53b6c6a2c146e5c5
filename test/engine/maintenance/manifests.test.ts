import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { collectLiveEntries } from '../../../src-main/engine/iceberg/manifests/snapshot-manifests';
import { FILE_PATH_FIELD } from '../../../src-main/engine/iceberg/manifests/layout';
import { tableAt } from '../../support/lake';
import { addresses, doctorFor } from '../iceberg/damaged-tables';
import { commitDeletes, equalityDeletes, positionDeletes } from '../iceberg/delete-files';
import { createTable, openTable, orders, task } from '../iceberg/tables';
import { lived, maintenanceLater, refused } from './tables';

const REWRITE = { kind: 'rewrite-manifests' } as const;

const inRegion = async (region, file) => ({ ...(await file), region });
const byId = (table, id) => equalityDeletes(table, `SELECT ${id}::BIGINT AS id`, { id: 1 });
const byPath = (entries) => entries.toSorted((a, b) => a.file_path.localeCompare(b.file_path));
const manifestCount = async (table) => (await table.snapshot()).manifests.length;

async function entriesOf(table) {
  const { state, manifests } = await table.snapshot();
  return (await collectLiveEntries(state, manifests, task)).map((entry) => ({
    ...entry.details(),
    first_row_id: entry.firstRowId,
    numbers: [entry.snapshotId, entry.sequenceNumber, entry.fileSequenceNumber],
  }));
}

async function appended(count, properties = {}) {
  const table = await createTable({ partitioning: ['region'], properties });
  for (let id = 1; id <= count; id++) await table.append(orders(`r${id}`, id));
  return { table, service: tableAt({ table: table.location }) };
}

describe('merging manifests', () => {
  test('keeps every entry as it was, and takes in a commit that lands meanwhile', async () => {
    const { table, service } = await appended(3);
    await expect(service.plan({ kind: 'optimize' })).rejects.toMatchObject({
      data: { hint: expect.stringContaining('rewrite-manifests turns 3 manifests into 1') },
    });
    const plan = await service.plan(REWRITE);
    await table.append(orders('late', 4));
    const before = await entriesOf(table);
    expect((await service.call('plan.apply', { plan })).outcome).toBe('committed');
    expect([await manifestCount(table), await entriesOf(table)]).toEqual([1, before]);
    expect((await table.snapshot()).record.summary.operation).toBe('replace');
    expect((await service.call('doctor.table', { deep: true })).findings).toEqual([]);
    await expect(service.plan(REWRITE)).rejects.toMatchObject(refused('nothing-to-change'));
    await expect((await lived('delta')).plan(REWRITE)).rejects.toMatchObject(
      refused('unsupported'),
    );
  });

  test('keeps to the target size, and to one spec a manifest', async () => {
    const { table, service } = await appended(4);
    const [{ manifest_length: length }] = (await table.snapshot()).manifests;
    await table.update(
      {
        action: 'set-properties',
        updates: { 'commit.manifest.target-size-bytes': `${length * 2 + 99}` },
      },
      { action: 'add-spec', spec: { fields: [] } },
      { action: 'set-default-spec', 'spec-id': -1 },
    );
    await table.append(orders('any', 5));
    await service.apply(REWRITE);
    expect((await table.snapshot()).manifests.map((one) => one.partition_spec_id)).toEqual([
      1, 0, 0,
    ]);
    expect(await table.ids()).toEqual([1, 2, 3, 4, 5]);
  });

  test.each([
    ['true', 2],
    ['false', 4],
  ])('an ordinary commit follows commit.manifest-merge.enabled = %s', async (enabled, count) => {
    const { table } = await appended(4, {
      'commit.manifest-merge.enabled': enabled,
      'commit.manifest.min-count-to-merge': '4',
    });
    expect([await manifestCount(table), await table.ids()]).toEqual([count, [1, 2, 3, 4]]);
  });

  test('a lost list or merged manifest is rebuilt with the same entries and row ids', async () => {
    const address = addresses.sqlite();
    const properties = { 'format-version': '3' };
    const table = await createTable({ partitioning: ['region'], properties }, address);
    for (const id of [1, 2, 3, 4]) await table.append(orders(id % 2 ? 'eu' : 'us', id));
    const doctor = doctorFor(address);
    await doctor.apply({ kind: 'optimize', where: "region = 'eu'" });
    const [before, { list, manifests }] = [await entriesOf(table), await doctor.layout()];
    for (const [lost, finding] of [
      [manifests[1], 'manifest-missing lossless'],
      [list, 'manifest-list-missing inferred'],
    ]) {
      rmSync(lost);
      await doctor.repairFindings([finding]);
      expect(byPath(await entriesOf(await openTable(address)))).toEqual(byPath(before));
    }
  });
});

describe('dead deletes', () => {
  test('only those that reach no data file go, and their files with the expiry', async () => {
    const table = await createTable({ partitioning: ['region'] });
    const service = tableAt({ table: table.location });
    await table.append([...orders('eu', 1, 2, 3), ...orders('us', 4, 5, 6, 7)]);
    const [eu, us] = (await table.files()).sort((a, b) => a.records - b.records);
    const scoped = async (file, position) => ({
      ...(await positionDeletes(table, [[file, position]])),
      referenced_data_file: file.location,
    });
    const ofEu = [byId(table, 1), positionDeletes(table, [[eu, 1]]), scoped(eu, 1)];
    const ofUs = [byId(table, 4), positionDeletes(table, [[us, 1]]), scoped(us, 1)];
    const staying = await Promise.all(ofUs.map((file) => inRegion('us', file)));
    await commitDeletes(table, [
      ...(await Promise.all(ofEu.map((one) => inRegion('eu', one)))),
      ...staying,
    ]);
    // At the data's own sequence number, position deletes apply and equality deletes do not.
    staying.push(await inRegion('us', positionDeletes(table, [[us, 0]])));
    await commitDeletes(table, [staying.at(-1), await inRegion('us', byId(table, 7))], {
      sequenceNumber: 1,
    });
    await table.update({ action: 'add-spec', spec: { fields: [] } });
    staying.push(await byId(table, 6));
    await commitDeletes(table, [staying.at(-1)], { specId: 1 });
    expect(await table.ids()).toEqual([3, 7]);
    const deletePaths = async () =>
      (await entriesOf(table)).flatMap((file) => (file.content > 0 ? file.file_path : [])).sort();

    await service.apply({ kind: 'optimize', where: "region = 'eu'" });
    expect(await deletePaths()).toEqual(staying.map((file) => file.file_path).sort());
    expect(await table.ids()).toEqual([3, 7]);
    await service.apply({ kind: 'optimize' });
    expect([await deletePaths(), await table.ids()]).toEqual([[], [3, 7]]);
    expect((await table.snapshot()).record.summary).toMatchObject({ 'total-delete-files': '0' });
    const later = await maintenanceLater(service.address);
    await later.apply({ kind: 'expire' });
    await expect(later.plan({ kind: 'vacuum' })).rejects.toMatchObject(
      refused('nothing-to-change'),
    );
  });

  test('bounds alone drop no position deletes, since Java applies them regardless', async () => {
    const table = await createTable();
    await table.append(orders('eu', 1, 2));
    const [file] = await table.files();
    const bound = (text) => [{ key: FILE_PATH_FIELD, value: Buffer.from(text) }];
    const bounds = { lower_bounds: bound('gone-1'), upper_bounds: bound('gone-2') };
    const wrong = { ...(await positionDeletes(table, [[file, 0]])), ...bounds };
    const dead = { ...(await positionDeletes(table, [[{ location: 'gone-1' }, 0]])), ...bounds };
    await commitDeletes(table, [wrong, dead]);
    await tableAt({ table: table.location }).apply(REWRITE);
    expect((await entriesOf(table)).map((entry) => entry.file_path)).toEqual([
      file.location,
      wrong.file_path,
    ]);
  });

  test('doctor leads to them, and a delete that applies again by the commit stays', async () => {
    const table = await createTable({ partitioning: ['region'] });
    const service = tableAt({ table: table.location });
    await table.append([...orders('eu', 1, 2), ...orders('us', 3)]);
    const deletes = [];
    for (let count = 0; count < 20; count++) deletes.push(await inRegion('eu', byId(table, 1)));
    const marked = await commitDeletes(table, deletes);
    await table.replace('eu');
    expect((await service.call('doctor.table')).findings).toMatchObject([
      { code: 'deletes-dead', severity: 'advice', remedy: REWRITE.kind },
    ]);
    const plan = await service.plan(REWRITE);
    expect(plan.summary).toContain('drops 20 delete files');
    await table.restore(marked);
    await service.call('plan.apply', { plan });
    expect(await table.ids()).toEqual([2, 3]);

    // A revert brings the file back without the rows that the dropped deletes had removed.
    const dropping = await table.replace('eu');
    await service.apply(REWRITE);
    expect((await service.call('doctor.table')).findings).toEqual([]);
    await service.apply({ kind: 'revert', version: dropping });
    expect(await table.ids()).toEqual([2, 3]);
  });
});
