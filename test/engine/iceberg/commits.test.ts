import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { tempFolder } from '../../support/lake';
import {
  committed,
  createTable,
  engine,
  filesUnder,
  inPartition,
  openTable,
  orders,
  refusedWith,
  task,
} from './tables';

const MINUTE = 60_000;

async function twoRegions() {
  const table = await createTable({ partitioning: ['region'] });
  const first = await table.append(orders('eu', 1));
  const second = await table.append(orders('us', 2));
  return { table, first, second };
}

/** Opens the table with `intercept` in the place of each write of a metadata file. */
function intercepted(table, intercept) {
  class Faulty extends LocalStorage {
    write(location, content, condition) {
      const write = () => super.write(location, content, condition);
      return location.endsWith('.metadata.json') ? intercept(write) : write();
    }
  }
  return engine({ storage: new Faulty() }).open(table.location);
}

const manifestLists = (table) =>
  filesUnder(table.location).filter((name) => name.includes('snap-'));

test.each([
  ['a folder', () => join(tempFolder(), 'orders')],
  [
    'a SQLite catalog',
    () => ({ table: 'shop.orders', catalog: `sqlite:///${tempFolder()}/catalog.db` }),
  ],
])('racing appends through %s all land, once each', async (_, place) => {
  const { table } = await createTable({}, place());
  const writers = await Promise.all([1, 2, 3, 4, 5].map(() => openTable(table.address)));
  const staged = await Promise.all(
    writers.map((one, id) => one.stageWrite({ rows: orders('eu', id) })),
  );
  await Promise.all(staged.map((one) => committed(one)));
  const [reader] = writers;
  expect(await reader.ids()).toEqual([0, 1, 2, 3, 4]);
  expect((await reader.history())[0].totals).toMatchObject({ rows: 5, files: 5 });
  expect(manifestLists(reader)).toHaveLength(5);
});

test('of racing deletes of one file, one wins', async () => {
  const { table } = await twoRegions();
  const staged = await Promise.all(
    [1, 2, 3].map(() => table.stageWrite({ remove: inPartition('eu') })),
  );
  const results = await Promise.all(staged.map((one) => one.commit(task)));
  expect(results.map((result) => result.outcome).sort()).toEqual([
    'committed',
    'conflicted',
    'conflicted',
  ]);
  expect(await table.ids()).toEqual([2]);
});

test('a delete goes on top of another delete, and loses to new rows', async () => {
  const { table } = await twoRegions();
  const first = await table.stageWrite({ remove: inPartition('eu') });
  await table.replace('us');
  await committed(first);
  await table.append(orders('eu', 3));
  const second = await table.stageWrite({ remove: inPartition('eu') });
  await table.append(orders('eu', 4));
  expect((await second.commit(task)).outcome).toBe('conflicted');
  expect(await table.ids()).toEqual([3, 4]);
});

test('an append survives a new optional column, and not a new required one', async () => {
  const { table } = await twoRegions();
  const [early, late] = await Promise.all(
    [3, 4].map((id) => table.stageWrite({ rows: orders('eu', id) })),
  );
  await table.alter((fields) => [
    ...fields,
    { id: 3, name: 'note', type: 'string', required: false },
  ]);
  await committed(early);
  await table.alter((fields) =>
    fields.map((field) => ({ ...field, required: field.name === 'note' })),
  );
  expect(await late.commit(task)).toMatchObject({
    outcome: 'conflicted',
    message: expect.stringContaining('note is required'),
  });
});

test.each(['stageRestore', 'stageRevert'])(
  '%s never overrides a commit that came after its review',
  async (stage) => {
    const { table, first, second } = await twoRegions();
    await table.append(orders('uk', 3));
    const staged = await table[stage](stage === 'stageRestore' ? first : second);
    const winner = await committed(table.stageWrite({ rows: orders('eu', 9) }), {
      writer: 'ingest',
    });
    expect(await staged.commit(task)).toMatchObject({
      outcome: 'conflicted',
      winners: [{ version: winner, writer: 'ingest' }],
    });
    expect(await table.ids()).toEqual([1, 2, 3, 9]);
  },
);

test('nor one that comes between its check and its swap', async () => {
  const { table, first } = await twoRegions();
  let rival;
  const slow = await intercepted(table, async (write) => {
    await (rival ??= table.append(orders('eu', 9)));
    return write();
  });
  expect((await (await slow.stageRestore(first)).commit(task)).outcome).toBe('conflicted');
  expect(await table.ids()).toEqual([1, 2, 9]);
});

test('a restore goes on top of a new tag, and loses to a schema change', async () => {
  const { table, first, second } = await twoRegions();
  const back = await table.stageRestore(first);
  await table.createRef('tag', 'before-restore');
  await committed(back);
  const forward = await table.stageRestore(second);
  await table.alter(([id, region]) => [{ ...id, name: 'order_id' }, region]);
  expect(await forward.commit(task)).toMatchObject({
    outcome: 'conflicted',
    winners: [{ operation: 'change schema' }],
  });
});

test('retries are bounded, and leave no manifests behind', async () => {
  const { table } = await twoRegions();
  const before = filesUnder(join(table.location, 'metadata'));
  const unlucky = await intercepted(table, () => Promise.resolve('exists'));
  const result = await (await unlucky.stageWrite({ rows: orders('eu', 3) })).commit(task);
  expect(result.outcome).toBe('conflicted');
  expect(filesUnder(join(table.location, 'metadata'))).toEqual(before);
});

test.each(['unknown', 'exists'])(
  'a commit that landed is found, though the store said %s',
  async (reply) => {
    const { table, first } = await twoRegions();
    const deaf = await intercepted(table, (write) => write().then(() => reply));
    await deaf.append(orders('eu', 3));
    expect(await table.ids()).toEqual([1, 2, 3]);
    await deaf.restore(first);
    expect(await table.ids()).toEqual([1]);
  },
);

test('an unknown outcome is neither resent nor cleaned up, so it can still land', async () => {
  const { table } = await twoRegions();
  const delayed = [];
  const deaf = await intercepted(
    table,
    (write) => (delayed.push(write), Promise.resolve('unknown')),
  );
  const result = await (await deaf.stageWrite({ rows: orders('eu', 3) })).commit(task);
  expect(result.outcome).toBe('unknown');
  expect(delayed).toHaveLength(1);
  await delayed[0]();
  expect(await table.ids()).toEqual([1, 2, 3]);
});

test('a table that was dropped and created again refuses a staged change', async () => {
  const { table, first } = await twoRegions();
  const staged = await table.stageRestore(first);
  rmSync(table.location, { recursive: true });
  await createTable({}, table.location);
  await expect(staged.commit(task)).rejects.toMatchObject({ code: 'table-replaced' });
});

test('time never runs backwards on a clock that is a little slow', async () => {
  const { table } = await twoRegions();
  const before = await (await table.snapshot()).timestamp();
  const slow = await engine({ now: () => Date.now() - MINUTE / 4 }).open(table.location);
  await slow.append(orders('eu', 3));
  expect(await (await table.snapshot()).timestamp()).toBeGreaterThan(before);
});

test.each([-10, 10])('a clock that is out by %d minutes is refused', async (minutes) => {
  const { table, first } = await twoRegions();
  const before = filesUnder(table.location);
  const skewed = await engine({ now: () => Date.now() + minutes * MINUTE }).open(table.location);
  await expect(skewed.restore(first)).rejects.toMatchObject(
    refusedWith('unsafe-operation', 'clock'),
  );
  expect(filesUnder(table.location)).toEqual(before);
});

test("a new snapshot's totals come from its manifests, and not from a parent's that have drifted", async () => {
  const { table } = await twoRegions();
  const { snapshots } = (await table.snapshot()).state.metadata.json;
  const { summary, ...last } = snapshots.at(-1);
  const snapshot = {
    ...last,
    'snapshot-id': 7,
    'parent-snapshot-id': last['snapshot-id'],
    'sequence-number': 3,
    summary: {
      operation: 'append',
      'total-records': '90',
      'total-files-size': summary['total-files-size'],
    },
  };
  await table.update(
    { action: 'add-snapshot', snapshot },
    { action: 'set-snapshot-ref', 'ref-name': 'main', type: 'branch', 'snapshot-id': 7n },
  );
  await table.append(orders('eu', 3));
  expect((await table.snapshot()).record.summary).toMatchObject({
    'total-records': '3',
    'total-data-files': '3',
  });
});
