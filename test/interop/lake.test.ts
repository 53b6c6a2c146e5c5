import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/lake';
import { moment, outcomesOf, statesOf, wholeLake } from '../support/whole-lake';
import { SharedTable } from './delta/tables';
import { python } from './harness';
import { sharedLake } from './iceberg-lake';

const catalog = sharedLake('whole');
const uri = `sqlite:///${catalog.warehouse}/catalog.db`;

const ROWS = `
import pyarrow as pa
rows = lambda ids, region: pa.table({"id": pa.array(ids, pa.int64()), "region": [region] * len(ids)})`;

/** Each write replaces the rows of its ids. */
const WRITE_DELTA = `${ROWS}
from deltalake import CommitProperties, write_deltalake
for writer, ids, region in writes:
    write_deltalake(path, rows(ids, region), mode="overwrite", predicate=f"id IN ({str(ids)[1:-1]})",
        commit_properties=CommitProperties(custom_metadata={"userName": writer}))`;
const WRITE_ICEBERG = `${ROWS}
from pyiceberg.expressions import In
for writer, ids, region in writes:
    table.overwrite(rows(ids, region), In("id", ids), snapshot_properties={"app-name": writer})`;

test("every engine reads both formats after a job's scattered commits are reverted", async () => {
  const folder = tempFolder();
  const delta = new SharedTable(join(folder, 'orders'));
  await catalog.create('stock');
  const write = async (...writes) => {
    await python(WRITE_DELTA, { path: delta.path, writes });
    await catalog.pyiceberg('stock', WRITE_ICEBERG, { writes });
  };
  await write(['ingest', [1, 2, 3], 'eu']);
  const since = await moment();
  await write(['bad', [1, 9], 'x'], ['ingest', [3, 4], 'us'], ['bad', [1, 2], 'y']);

  const request = { kind: 'revert', writer: 'bad', since, keys: [{ table: '*', column: 'id' }] };
  for (const [scope, only] of [
    [{ path: folder }, 'orders'],
    [{ catalog: uri }, 'stock'],
  ]) {
    const lake = wholeLake(scope);
    const result = await lake.apply(await lake.plan(request, { only: [only] }));
    expect(outcomesOf(result)).toEqual([['committed', 'committed']]);
  }
  const right = [1, 2, 3, 4].map((id) => ({ id, region: id < 3 ? 'eu' : 'us' }));
  expect(await delta.expectSameEverywhere()).toEqual(right);
  await catalog.expectAllToRead('stock', right);
});

test('a job that delta-rs has undone with a restore by time is already back', async () => {
  const lake = wholeLake();
  const path = join(lake.path, 'orders');
  await python(WRITE_DELTA, { path, writes: [['ingest', [1, 2], 'eu']] });
  const since = await moment();
  await python(WRITE_DELTA, { path, writes: [['bad', [1, 2], 'x']] });
  await python(
    `from datetime import datetime
from deltalake import DeltaTable
DeltaTable(path).restore(datetime.fromisoformat(since.replace("Z", "+00:00")))`,
    { path, since },
  );
  await python(WRITE_DELTA, { path, writes: [['ingest', [2], 'us']] });
  expect(statesOf(await lake.plan({ kind: 'revert', writer: 'bad', since }))).toEqual({
    orders: 'undone',
  });
  expect((await lake.timeline({ writer: 'bad' })).commits).toMatchObject([{ undone: true }]);
});

/** Expires the snapshots that are no tag's and not the current one. */
const EXPIRE = `
kept = {ref.snapshot_id for ref in table.refs().values()}
table.maintenance.expire_snapshots().by_ids([one.snapshot_id for one in table.snapshots() if one.snapshot_id not in kept]).commit()`;

test.each([
  ['tagged', `table.append(rows([4], "eu"))`],
  ['reloaded', `table.overwrite(rows([4], "eu"))`],
])('history that PyIceberg expired after a tag is not passed over: %s', async (name, last) => {
  await catalog.create(name);
  await catalog.pyiceberg(
    name,
    `${ROWS}
table.append(rows([1], "eu"))
table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audit").commit()
table.append(rows([2], "eu"))`,
  );
  const time = await moment();
  await catalog.pyiceberg(
    name,
    `${ROWS}\ntable.append(rows([3], "x"), {"app-name": "bad"})\n${last}${EXPIRE}`,
  );
  const lake = wholeLake({ catalog: uri });
  for (const request of [
    { kind: 'restore', to: time },
    { kind: 'revert', writer: 'bad', since: time },
  ])
    expect(statesOf(await lake.plan(request, { only: [name] }))).toEqual({ [name]: 'blocked' });
  expect((await lake.timeline({ since: time }, { only: [name] })).tables[0].truncated).toBe(true);
});
