import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { deltaTable, idRows } from '../../support/lake';
import { moment, outcomesOf, statesOf, wholeLake } from '../../support/whole-lake';

describe.each(['delta', 'iceberg'])('%s', (format) => {
  async function incident() {
    const lake = wholeLake();
    const table = await lake.table(format, 'a');
    return { lake, table, request: { kind: 'revert', writer: 'bad', since: await moment() } };
  }

  test("a job's commits go in every table, however others' lie between them", async () => {
    const { lake, table, request } = await incident();
    const [other, spared] = [await lake.table(format, 'b'), await lake.table(format, 'c')];
    await table.load([10], 'bad');
    await table.load([2]);
    await table.load([11], 'bad');
    await table.apply({ kind: 'optimize' });
    await table.load([12], 'bad');
    await table.load([3], 'bad-2');
    await other.load([10], 'bad');

    const plan = await lake.plan(request);
    expect(statesOf(plan)).toEqual({ a: 'changes', b: 'changes', c: 'unchanged' });
    expect(outcomesOf(await lake.apply(plan))).toEqual([['committed', 'committed'], ['committed']]);
    expect([await table.ids(), await other.ids(), await spared.ids()]).toEqual([
      [1, 2, 3],
      [1],
      [1],
    ]);
    expect(statesOf(await lake.plan(request))).toEqual({
      a: 'undone',
      b: 'undone',
      c: 'unchanged',
    });
    const { commits } = await lake.timeline({ writer: 'bad' });
    expect(commits.map(({ undone }) => undone)).toEqual([true, true, true, true]);
  });

  test('a second run takes up the runs that the first did not reach', async () => {
    const { lake, table, request } = await incident();
    for (const [id, writer] of [
      [10, 'bad'],
      [2, 'ingest'],
      [11, 'bad'],
    ] as const)
      await table.load([id], writer);
    const [first] = (await lake.plan(request)).tables;
    await lake.apply({ tables: [{ ...first, followUps: [] }] });
    await table.load([11]);
    expect(outcomesOf(await lake.apply(await lake.plan(request)))).toEqual([['committed']]);
    expect(await table.ids()).toEqual([1, 2, 11]);
  });

  test('our own reverts are never chosen, even by a pattern for every writer', async () => {
    const { lake, table, request } = await incident();
    await table.load([10], 'bad');
    await lake.apply(await lake.plan({ ...request, writer: '*' }));
    expect(statesOf(await lake.plan({ ...request, writer: '*' }))).toEqual({ a: 'undone' });
  });

  /** Gives the one row that has this id another region. */
  const move = (table, from, to, writer) =>
    table.write({ rows: idRows([1], to), deleteWhere: `region = '${from}'`, writer });

  test.each([[undefined], [[{ table: '*', column: 'id' }]]])(
    'a cell that the job spoiled twice returns to its first value, with the keys %j',
    async (keys) => {
      const { lake, table, request } = await incident();
      await move(table, 'eu', 'x', 'bad');
      await table.write({ rows: idRows([2], 'us'), writer: 'ingest' });
      await move(table, 'x', 'y', 'bad');
      const plan = await lake.plan({ ...request, keys });
      expect(plan.tables[0].error).toBeUndefined();
      await lake.apply(plan);
      expect((await table.cells()).sort()).toEqual([
        ['1', 'eu'],
        ['2', 'us'],
      ]);
    },
  );

  test("another writer's change blocks the plan, even where the job overwrote it", async () => {
    const { lake, table, request } = await incident();
    await move(table, 'eu', 'x', 'bad');
    await move(table, 'x', 'fixed', 'ingest');
    await move(table, 'fixed', 'y', 'bad');
    const keyed = { ...request, keys: [{ table: 'a', column: 'id' }] };
    expect((await lake.plan(keyed)).tables).toMatchObject([
      { state: 'blocked', error: { code: 'cells-conflict' } },
    ]);
    await lake.apply(await lake.plan({ ...keyed, onConflict: 'keep' }));
    expect(await table.cells()).toEqual([['1', 'fixed']]);
  });

  const keys = [{ table: 'a', column: 'id' }];

  test.each([[undefined], [keys]])(
    'a correction that the job spoiled again in the same way blocks the plan, with the keys %j',
    async (keys) => {
      const { lake, table, request } = await incident();
      await move(table, 'eu', 'x', 'bad');
      await move(table, 'x', 'fixed', 'ingest');
      await move(table, 'fixed', 'x', 'bad');
      expect((await lake.plan({ ...request, keys })).tables).toMatchObject([
        { state: 'blocked', error: { code: 'cells-conflict' }, intent: null },
      ]);
    },
  );

  test.each(['refuse', 'override'])(
    'a commit after the review that only an older run minds stops it all, under %s',
    async (onConflict) => {
      const { lake, table, request } = await incident();
      await table.write({ deleteWhere: "region = 'eu'", writer: 'bad' });
      await table.write({ rows: idRows([2], 'us'), writer: 'ingest' });
      await table.write({ rows: idRows([9], 'x'), writer: 'bad' });
      const plan = await lake.plan({ ...request, keys, onConflict });
      await table.write({ rows: idRows([1], 'fixed'), writer: 'ingest' });
      expect(outcomesOf(await lake.apply(plan))).toEqual([['refused', 'skipped']]);
      expect(await table.ids()).toEqual([1, 2, 9]);
    },
  );

  test('a second run does not take the rows that came back for those of a newer run', async () => {
    const { lake, table, request } = await incident();
    await table.write({ deleteWhere: "region = 'eu'", writer: 'bad' });
    await table.write({ rows: idRows([2], 'us'), writer: 'ingest' });
    await table.load([1], 'bad');
    await table.write({ deleteWhere: "region = 'eu'", writer: 'ingest' });
    await lake.apply(await lake.plan({ ...request, keys }));
    expect(await table.ids()).toEqual([1, 2]);
    expect(statesOf(await lake.plan({ ...request, keys }))).toEqual({ a: 'undone' });
  });
});

test.each([
  ['owner', 'blocked'],
  ['note', 'changes'],
])("another writer's change of the property %s between the job's gives %s", async (key, state) => {
  const lake = wholeLake();
  const table = await deltaTable({}, { path: join(lake.path, 'a') });
  const request = { kind: 'revert', writer: 'bad', since: await moment() };
  const { metaData } = table.actions(0).find((action) => action.metaData);
  const set = (version, userName, configuration) =>
    table.commit(
      version,
      { commitInfo: { operation: 'SET TBLPROPERTIES', userName } },
      { metaData: { ...metaData, configuration } },
    );
  set(1, 'bad', { owner: 'x' });
  set(2, 'ann', { owner: 'x', [key]: 'ann' });
  set(3, 'bad', { [key]: 'x', owner: 'x' });
  const plan = await lake.plan(request);
  expect(statesOf(plan)).toEqual({ a: state });
  if (state === 'changes') expect((await lake.apply(plan)).outcome).toBe('committed');
});

test('a table that the job created empty stays, without its rows', async () => {
  const lake = wholeLake();
  const request = { kind: 'revert', writer: '*', since: await moment() };
  const table = await lake.table('delta', 'a');
  const plan = await lake.plan(request);
  expect(plan.tables[0].remark).toBe('The job created the table, which stays.');
  await lake.apply(plan);
  expect(await table.ids()).toEqual([]);
});

test("each next step works where the job wrote a table's first rows", async () => {
  const lake = wholeLake();
  const request = { kind: 'revert', writer: 'bad', since: await moment() };
  const table = await lake.table('iceberg', 'a', []);
  await table.load([1], 'bad');
  await moment();
  await table.load([2], 'bad');
  const [{ error, intent }] = (await lake.plan(request)).tables;
  expect([error.hint, intent]).toEqual([expect.stringContaining('--except a'), null]);
  await lake.apply(await lake.plan({ ...request, since: /start at (.*)\.$/.exec(error.hint)[1] }));
  expect(await table.ids()).toEqual([1]);
  await table.apply({ kind: 'delete', where: 'true' });
  expect(statesOf(await lake.plan(request))).toEqual({ a: 'undone' });
});
