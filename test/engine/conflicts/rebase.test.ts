import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readWriteSet } from '../../../src-main/engine/model/read-write-set';
import { LocalStorage } from '../../../src-main/engine/storage/local';
import { checkpointFile, padded, stateAt } from '../../support/delta-log';
import { deltaTable, fingerprint, idRows, testContext } from '../../support/lake';
import { stageRows, writeRows } from '../../support/write';
import { emptyTables, task } from '../../support/writers';

async function twoRegions(create, definition = {}) {
  const made = await create(definition);
  const write = async (change) => (await writeRows(made.context, made.table, change, task)).version;
  const first = await write({ rows: idRows([1], 'eu') });
  await write({ rows: idRows([2], 'us') });
  return {
    ...made,
    first,
    write,
    stage: (change) => stageRows(made.context, made.table, change, task),
  };
}

const clashesOf = ({ fork }) => fork.rivals.flatMap(({ clashes }) => clashes);
const DELETE_EU = { deleteWhere: "region = 'eu'" };

describe.each([
  ['Delta', { 'delta.isolationLevel': 'WriteSerializable' }],
  ['Iceberg', { 'write.delete.isolation-level': 'snapshot' }],
])('%s', (kind, weakIsolation) => {
  const table = (definition?) => twoRegions(emptyTables[kind], definition);

  test('a delete goes on top of writes to other partitions, and the history shows the race', async () => {
    const t = await table();
    const staged = await t.stage(DELETE_EU);
    const passed = [
      await t.write({ rows: idRows([3], 'us') }),
      await t.write({ deleteWhere: "region = 'us'", rows: idRows([4], 'us') }),
    ];
    expect((await staged.judge(task)).verdict).toBe('compatible');
    const { version } = await staged.commit(task, { writer: 'eraser' });
    expect(await t.ids()).toEqual([4]);

    const { commits, writers } = await t.call('conflicts.history', { limit: 100 });
    expect(commits.at(-1)).toMatchObject({
      version,
      passed: 2,
      evidence: 'recorded',
      partitions: ['region=eu'],
      contested: [],
    });
    expect(writers).toContainEqual({ name: 'eraser', commits: 1, races: 1, unrecorded: 0 });
    const { fork } = await t.call('conflicts.race', { version });
    expect(fork.rivals.map(({ id, reason }) => [id, reason])).toEqual(
      passed.map((id) => [id, 'They work in different partitions.']),
    );
  });

  test('a conflict names the winner, the rule, the partition and the file, and changes nothing', async () => {
    const t = await table();
    const staged = await t.stage(DELETE_EU);
    await t.write({ rows: idRows([3], 'us') });
    const winner = await t.write({ rows: idRows([4], 'eu'), writer: 'ingest' });
    const { files } = await t.call('files.page', {
      where: 'id = 4',
      show: 'kept',
      offset: 0,
      limit: 1,
    });
    const before = fingerprint(t.table.location);
    const result = await staged.commit(task);
    expect(result.fork.rivals.map(({ clashes }) => clashes.length)).toEqual([0, 1]);
    expect(result.fork.parts).toMatchObject([
      {
        part: 'read',
        broken: {
          rival: winner,
          clash: {
            rule: 'data-added',
            overlap: { partitions: ['region=eu'], files: [files[0].path] },
          },
        },
      },
      { part: 'remove', broken: null },
    ]);
    expect(result.message).toContain('by ingest');
    expect(fingerprint(t.table.location)).toEqual(before);
  });

  test("the table's weaker isolation lets appends by, and never a second removal", async () => {
    const t = await table({ properties: weakIsolation });
    const [first, second] = [await t.stage(DELETE_EU), await t.stage(DELETE_EU)];
    await t.write({ rows: idRows([3], 'eu') });
    expect((await first.commit(task)).outcome).toBe('committed');
    expect(clashesOf(await second.commit(task)).map(({ rule }) => rule)).toContain('both-removed');
    expect(await t.ids()).toEqual([2, 3]);
  });

  test('a restore under review is judged live, and overrides nothing at any isolation', async () => {
    const t = await table({ properties: weakIsolation });
    const plan = await t.plan({ kind: 'restore', to: t.first });
    const judge = () =>
      t.call('conflicts.judge', { intent: plan.intent, baseToken: plan.baseToken });
    expect((await judge()).verdict).toBe('current');
    const winner = await t.write({ rows: idRows([3], 'asia') });
    const fork = await judge();
    expect(fork).toMatchObject({
      verdict: 'conflict',
      baseVersion: plan.baseVersion,
      rivals: [{ version: winner }],
    });
    expect(await t.call('plan.apply', { plan })).toMatchObject({ outcome: 'conflicted', fork });
    expect(await t.ids()).toEqual([1, 2, 3]);
  });

  test("a rewrite just after another writer's is labelled as an inferred second try", async () => {
    const t = await table();
    const rewrite = (id, writer) => t.write({ ...DELETE_EU, rows: idRows([id]), writer });
    const [winner, version] = [await rewrite(3, 'a'), await rewrite(4, 'b')];
    const { commit, fork, notes } = await t.call('conflicts.race', { version });
    expect(commit).toMatchObject({ passed: 0, mayHaveLostTo: winner, contested: ['region=eu'] });
    expect(clashesOf({ fork }).map(({ rule }) => rule)).toContain('both-removed');
    expect(notes.join()).toContain('inferred');
  });
});

test('Iceberg: a saved plan for a tag goes on top of later commits', async () => {
  const t = await twoRegions(emptyTables['Iceberg in SQLite']);
  const plan = await t.plan({ kind: 'create-ref', refKind: 'tag', name: 'good' });
  await t.write({ rows: idRows([3]) });
  expect((await t.call('plan.apply', { plan })).outcome).toBe('committed');
  expect([await t.ids({ at: 'good' }), await t.ids()]).toEqual([
    [1, 2],
    [1, 2, 3],
  ]);
});

test('Iceberg: a delete loses to a rollback that brings its rows back', async () => {
  const t = await twoRegions(emptyTables.Iceberg);
  await t.write({ ...DELETE_EU, rows: idRows([3]) });
  const staged = await t.stage(DELETE_EU);
  await t.apply({ kind: 'restore', to: t.first });
  expect((await staged.commit(task)).fork.rivals).toMatchObject([
    { operation: 'rollback', clashes: [{ rule: 'data-added' }, { rule: 'both-removed' }] },
  ]);
});

describe('Delta', () => {
  const protocol = (...writerFeatures) => ({
    protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures },
  });
  const LEGACY = ['appendOnly', 'invariants'];

  test('a rebase takes fresh row ids and a later in-commit timestamp', async () => {
    const properties = {
      'delta.enableRowTracking': 'true',
      'delta.enableInCommitTimestamps': 'true',
    };
    const context = testContext({ now: () => 1_700_000_000_000 });
    const t = await twoRegions((definition) => deltaTable(definition, { context }), { properties });
    const staged = await t.stage({ rows: idRows([7, 8]) });
    await t.write({ rows: idRows([3, 4, 5]) });
    await staged.commit(task);
    const [theirs, ours] = [3, 4].map((version) => Object.assign({}, ...t.actions(version)));
    expect(ours.add).toMatchObject({ baseRowId: 5, defaultRowCommitVersion: 4 });
    expect(ours.domainMetadata.configuration).toBe('{"rowIdHighWaterMark":6}');
    expect(ours.commitInfo).toMatchObject({
      readVersion: 2,
      inCommitTimestamp: theirs.commitInfo.inCommitTimestamp + 1,
    });
  });

  test('a deletion vector goes on top with its row ids, unless its file has gained another', async () => {
    const properties = { 'delta.enableDeletionVectors': 'true', 'delta.enableRowTracking': 'true' };
    const t = await deltaTable({ properties });
    await t.append(idRows([1, 2, 3]));
    const remove = (id) => t.plan({ kind: 'delete', where: `region = 'eu' AND id = ${id}` });
    const [first, second] = [await remove(1), await remove(2)];
    await t.append(idRows([4], 'us'));
    await t.call('plan.apply', { plan: first });
    expect(Object.assign({}, ...t.actions(3)).add).toMatchObject({
      deletionVector: { cardinality: 1 },
      baseRowId: 0,
      defaultRowCommitVersion: 1,
    });
    const lost = await t.call('plan.apply', { plan: second });
    expect(clashesOf(lost).map(({ rule }) => rule)).toContain('both-removed');
    expect(await t.ids()).toEqual([2, 3, 4]);
  });

  test('an append honours a feature that arrives, and stops at one that is unknown or dropped', async () => {
    const t = await twoRegions(deltaTable);
    const stage = () => t.stage({ rows: idRows([3]) });
    const first = await stage();
    t.commit(3, protocol(...LEGACY, 'rowTracking', 'domainMetadata'));
    await first.commit(task);
    expect(Object.assign({}, ...t.actions(4))).toMatchObject({ add: { baseRowId: 0 } });
    const second = await stage();
    t.commit(5, protocol(...LEGACY));
    expect(clashesOf(await second.commit(task))).toMatchObject([
      { rule: 'protocol-changed', overlap: { keys: ['rowTracking', 'domainMetadata'] } },
    ]);
    const third = await stage();
    t.commit(6, protocol(...LEGACY, 'teleportation'));
    await expect(third.commit(task)).rejects.toThrow('teleportation');
  });

  test('a change of schema stops even an append, and names the column', async () => {
    const t = await twoRegions(deltaTable);
    const staged = await t.stage({ rows: idRows([3]) });
    const { metaData } = Object.assign({}, ...t.actions(0));
    t.commit(3, {
      metaData: {
        ...metaData,
        schemaString: metaData.schemaString.replace('long', 'decimal(20,0)'),
      },
    });
    expect(clashesOf(await staged.commit(task))).toMatchObject([
      { rule: 'metadata-changed', overlap: { columns: ['id'] } },
    ]);
  });

  test('the same transaction id or domain conflicts, and another does not', async () => {
    const t = await twoRegions(deltaTable);
    const domain = (name) => ({
      domainMetadata: { domain: name, configuration: '{}', removed: false },
    });
    t.commit(
      3,
      { txn: { appId: 'stream', version: 1 } },
      domain('mine'),
      domain('delta.rowTracking'),
    );
    const { conflictChecker } = t.table;
    const [theirs, base] = [
      (await conflictChecker.past('3', task)).readWriteSet,
      await t.table.snapshot('2', task),
    ];
    const check = (ours) =>
      conflictChecker
        .check(readWriteSet(ours), theirs, base)
        .map(({ rule, overlap }) => [rule, ...overlap.keys]);
    expect(check({ transactions: ['stream'], domains: ['mine'] })).toEqual([
      ['same-transaction', 'stream'],
      ['same-domain', 'mine'],
    ]);
    expect(check({ transactions: ['other'], domains: ['delta.rowTracking'] })).toEqual([]);
  });

  test('a number that a log clean-up has freed is never used', async () => {
    const t = await twoRegions(deltaTable);
    const staged = await t.stage({ rows: idRows([9]) });
    for (const id of [3, 4]) await t.write({ rows: idRows([id]) });
    await checkpointFile(t, `${padded(4)}.checkpoint.parquet`, stateAt(t, 4));
    for (const version of [0, 1, 2, 3]) rmSync(t.commitPath(version));
    expect(clashesOf(await staged.commit(task))).toMatchObject([{ rule: 'history-gone' }]);
    expect(await t.ids()).toEqual([1, 2, 3, 4]);
  });

  test('a commit between the check and the write is checked too, and retries are bounded', async () => {
    let rival;
    class Crowded extends LocalStorage {
      async write(location, content, condition) {
        const version = /(\d{20})\.json$/.exec(location)?.[1];
        if (version) rival?.(Number(version));
        return super.write(location, content, condition);
      }
    }
    const context = testContext({ storage: new Crowded() });
    const t = await twoRegions((definition) => deltaTable(definition, { context }));
    const [removal, append] = [await t.stage(DELETE_EU), await t.stage({ rows: idRows([3]) })];
    const { add } = Object.assign({}, ...t.actions(1));
    rival = (version) => t.commit(version, { remove: { path: add.path, dataChange: true } });
    expect(clashesOf(await removal.commit(task)).map(({ rule }) => rule)).toEqual([
      'read-removed',
      'both-removed',
    ]);
    rival = (version) => t.commit(version, { commitInfo: { operation: 'RIVAL' } });
    expect((await append.commit(task)).message).toContain('12 times in a row');
    expect(await t.ids()).toEqual([2]);
  });
});
