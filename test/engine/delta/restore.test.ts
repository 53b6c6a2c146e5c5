import { appendFileSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { actionsOf, column, features, metadata, remove, withVector } from '../../support/delta-log';
import { deltaTable, fingerprint, idRows } from '../../support/lake';

const restore = (to) => ({ kind: 'restore', to: String(to) });
const revert = (version) => ({ kind: 'revert', version: String(version) });
const withNote = (fields) => [...fields, column('note', 'string')];

/** Version 1 has ids 1 to 3 in Europe, and version 2 adds 4 in Asia. */
async function twoAppends(properties = {}) {
  const table = await deltaTable({ properties });
  await table.append(idRows([1, 2, 3]));
  await table.append(idRows([4], 'asia'));
  return table;
}

describe('restore', () => {
  test('plans without writing, commits once, and can be undone', async () => {
    const table = await twoAppends();
    await table.write({ deleteWhere: 'true', rows: idRows([9]) });
    const before = fingerprint(table.path);
    const plan = await table.plan(restore(2));
    expect(plan.effect).toMatchObject({
      rows: { added: 4, removed: 1 },
      files: { added: 2, removed: 1 },
      after: { rows: 4 },
    });
    expect(fingerprint(table.path)).toEqual(before);
    const result = await table.call('plan.apply', { plan });
    expect(result).toMatchObject({ outcome: 'committed', version: '4' });
    expect(await table.ids()).toEqual([1, 2, 3, 4]);
    expect(actionsOf(table, 4, 'metaData')).toEqual([]);
    await table.apply(result.undo);
    expect(await table.ids()).toEqual([9]);
  });

  test.each([
    ['is missing', (path) => rmSync(path)],
    ['not the recorded', (path) => appendFileSync(path, 'x')],
  ])('is refused where a file %s, and points to a version that is whole', async (fault, damage) => {
    const table = await twoAppends();
    await table.write({ deleteWhere: "region = 'eu'" });
    await table.append(idRows([5]));
    const [{ path }] = actionsOf(table, 1, 'add');
    damage(join(table.path, path));
    const error = await table.plan(restore(1)).catch((thrown) => thrown);
    expect(error.message).toContain(path);
    expect(error.message).toContain(fault);
    expect(error.data.hint).toContain('restore version 3');
    const verdicts = await table.call('history.restorable', { versions: ['2', '3', '4'] });
    expect(verdicts.map(({ state }) => state)).toEqual(['blocked', 'restorable', 'current']);
  });

  test('swaps deletion vectors, and checks their files', async () => {
    const table = await twoAppends();
    const [plain] = actionsOf(table, 1, 'add');
    const [first, second] = [
      await withVector(table, plain, 'a.bin', [0]),
      await withVector(table, plain, 'b.bin', [0, 2]),
    ];
    table.commit(3, features(['deletionVectors']), { add: first }, remove(plain));
    table.commit(4, { add: second }, remove(first));
    expect(await table.ids()).toEqual([2, 4]);
    expect((await table.plan(restore(3))).effect.rows).toEqual({ added: 1, removed: 0 });
    await table.apply(restore(3));
    expect(actionsOf(table, 5, 'remove')[0].deletionVector).toEqual(second.deletionVector);
    expect(await table.ids()).toEqual([2, 3, 4]);
    truncateSync(join(table.path, 'b.bin'), 9);
    await expect(table.plan(restore(4))).rejects.toThrow('b.bin has 9 bytes');
  });

  test('brings back schema and properties, and leaves the protocol and streaming markers', async () => {
    const table = await twoAppends({ owner: 'a' });
    const configuration = { owner: 'b', 'delta.constraints.positive': 'id > 0' };
    table.commit(
      3,
      features([], ['checkConstraints', 'appendOnly', 'invariants']),
      metadata(table, { fields: withNote, configuration }),
    );
    table.commit(4, { txn: { appId: 'stream', version: 7 } });
    const { effect, risks } = await table.plan(restore(2));
    expect(effect.schema).toEqual([
      { kind: 'dropped', column: 'note', before: 'string', after: null },
    ]);
    expect(effect.items).toEqual(
      expect.arrayContaining([
        { topic: 'property', key: 'owner', before: 'b', after: 'a' },
        { topic: 'constraint', key: 'positive', before: 'id > 0', after: null },
        expect.objectContaining({
          topic: 'streaming',
          key: 'stream',
          before: 'Batch 7',
          after: 'Batch 7',
        }),
      ]),
    );
    expect(risks.map(({ code }) => code)).toEqual(['metadata-changes', 'batches-not-resent']);
    await table.apply(restore(2));
    expect(await table.call('table.info')).toMatchObject({
      protocol: 'Reader 3, writer 7',
      properties: { owner: 'a' },
    });
    expect(table.actions(5).flatMap(Object.keys)).toEqual(['commitInfo', 'metaData']);
  });

  test('keeps the larger column id and the further identity mark, with all its digits', async () => {
    const table = await twoAppends({ 'delta.columnMapping.mode': 'name' });
    const identity = (version, mark, configuration) => {
      const fields = ([id, region]) => [
        {
          ...id,
          metadata: {
            ...id.metadata,
            'delta.identity.step': -1,
            'delta.identity.highWaterMark': 777,
          },
        },
        region,
      ];
      const { metaData } = metadata(table, { fields, configuration });
      table.commit(version, {
        metaData: { ...metaData, schemaString: metaData.schemaString.replace(':777', `:${mark}`) },
      });
    };
    identity(3, '-5', { owner: 'a' });
    identity(4, '-9007199254740993', { 'delta.columnMapping.maxColumnId': '9' });
    await table.apply(restore(3));
    const [{ schemaString, configuration }] = actionsOf(table, 5, 'metaData');
    expect(schemaString).toContain('"delta.identity.highWaterMark":-9007199254740993');
    expect(configuration).toMatchObject({ owner: 'a', 'delta.columnMapping.maxColumnId': '9' });
  });

  test('keeps row ids, and later rows get ids above all before them', async () => {
    const table = await twoAppends({ 'delta.enableRowTracking': 'true' });
    await table.write({ deleteWhere: 'true' });
    await table.apply(restore(1));
    expect(actionsOf(table, 4, 'add')).toMatchObject([
      { baseRowId: 0, defaultRowCommitVersion: 1 },
    ]);
    await table.append(idRows([5]));
    expect(actionsOf(table, 5, 'add')).toMatchObject([
      { baseRowId: 4, defaultRowCommitVersion: 5 },
    ]);
  });

  test('records in-commit timestamps as enabled by the commit that turns them back on', async () => {
    const table = await twoAppends({ 'delta.enableInCommitTimestamps': 'true' });
    table.commit(
      3,
      metadata(table, { configuration: { 'delta.enableInCommitTimestamps': 'false' } }),
    );
    await table.apply(restore(2));
    const [{ commitInfo }, { metaData }] = table.actions(4);
    expect(metaData.configuration).toEqual({
      'delta.enableInCommitTimestamps': 'true',
      'delta.inCommitTimestampEnablementVersion': '4',
      'delta.inCommitTimestampEnablementTimestamp': String(commitInfo.inCommitTimestamp),
    });
  });

  test('restores the clustering domain and no other', async () => {
    const table = await twoAppends();
    const domain = (name, configuration) => ({
      domainMetadata: { domain: name, configuration, removed: false },
    });
    table.commit(
      3,
      features([], ['domainMetadata', 'clustering', 'appendOnly', 'invariants']),
      domain('delta.clustering', '{"clusteringColumns":[["id"]]}'),
      domain('mine', '1'),
    );
    await table.apply(restore(2));
    expect(actionsOf(table, 4, 'domainMetadata')).toEqual([
      domain('delta.clustering', '{"clusteringColumns":[]}').domainMetadata,
    ]);
  });

  test('is refused where it would remove rows from an append-only table', async () => {
    await expect(
      (await twoAppends({ 'delta.appendOnly': 'true' })).plan(restore(1)),
    ).rejects.toThrow('append-only');
  });

  test('is refused across a change of column mapping mode', async () => {
    const table = await twoAppends();
    const mapped = (fields) =>
      fields.map((field, id) => ({
        ...field,
        metadata: {
          'delta.columnMapping.id': id + 1,
          'delta.columnMapping.physicalName': field.name,
        },
      }));
    table.commit(
      3,
      features(['columnMapping']),
      metadata(table, { fields: mapped, configuration: { 'delta.columnMapping.mode': 'name' } }),
    );
    await expect(table.plan(restore(1))).rejects.toThrow('from name to none');
  });

  test('is refused where nothing would change', async () => {
    await expect((await twoAppends()).plan(restore(2))).rejects.toMatchObject({
      code: 'nothing-to-change',
    });
  });
});

describe('revert', () => {
  /** Version 3 deletes Asia. */
  async function afterDelete() {
    const table = await twoAppends();
    await table.write({ deleteWhere: "region = 'asia'" });
    return table;
  }

  test.each([revert(3), restore(2)])(
    'is refused after %j, even if the rows have moved since',
    async (undo) => {
      const table = await afterDelete();
      await table.apply(undo);
      await table.write({ deleteWhere: "region = 'asia'", rows: idRows([4], 'asia') });
      await expect(table.plan(revert(3))).rejects.toThrow('version 4 has undone it already');
    },
  );

  test.each([revert(4), restore(3)])(
    'is allowed again after %j takes its undoing back',
    async (redo) => {
      const table = await afterDelete();
      for (const intent of [revert(3), redo, revert(3)]) await table.apply(intent);
      expect(await table.ids()).toEqual([1, 2, 3, 4]);
    },
  );

  test('undoes one commit and keeps the later ones', async () => {
    const table = await twoAppends();
    await table.write({ deleteWhere: "region = 'eu'", rows: idRows([9]) });
    await table.append(idRows([5]));
    await table.apply(revert(3));
    expect(await table.ids()).toEqual([1, 2, 3, 4, 5]);
    await expect(table.plan(revert(3))).rejects.toThrow('version 5 has undone it already');
  });

  test('takes back one property and keeps a later one', async () => {
    const table = await twoAppends();
    table.commit(3, metadata(table, { configuration: { a: '1' } }));
    table.commit(4, metadata(table, { configuration: { a: '1', b: '2' } }));
    await table.apply(revert(3));
    expect((await table.call('table.info')).properties).toEqual({ b: '2' });
  });

  /** Version 3 deletes every row, and version 4 changes the table's definition. */
  async function redefined(change) {
    const table = await twoAppends();
    await table.write({ deleteWhere: 'true' });
    table.commit(4, metadata(table, change));
    return table;
  }

  test.each([
    ['breaks the constraint big', { configuration: { 'delta.constraints.big': 'id > 3' } }],
    ['id has been rewritten', { fields: ([id, region]) => [{ ...id, type: 'string' }, region] }],
  ])('is refused where the returning rows no longer fit: %s', async (reason, change) => {
    await expect((await redefined(change)).plan(revert(3))).rejects.toThrow(reason);
  });

  test.each([
    ['a tighter rule', { fields: ([id, region]) => [{ ...id, nullable: false }, region] }],
    ['other partitions', { partitionColumns: [] }],
  ])('writes the rows again where their files may not fit %s', async (_, change) => {
    const table = await redefined(change);
    expect((await table.plan(revert(3))).work.counts.added).toBe(4);
    await table.apply(revert(3));
    expect(await table.ids({ where: 'region IS NOT NULL' })).toEqual([1, 2, 3, 4]);
  });

  test('does not drop a column that later rows have filled', async () => {
    const table = await twoAppends();
    table.commit(3, metadata(table, { fields: withNote }));
    expect((await table.plan(revert(3))).effect.schema).toMatchObject([{ kind: 'dropped' }]);
    await table.append([{ id: 5, region: 'eu', note: 'kept' }]);
    await expect(table.plan(revert(3))).rejects.toThrow('version 4 added rows');
  });

  test('is refused for the first commit, which stays as it is', async () => {
    const table = await twoAppends();
    const first = readFileSync(table.commitPath(0));
    await expect(table.apply(revert(0))).rejects.toThrow('the first that the table has');
    expect(readFileSync(table.commitPath(0))).toEqual(first);
  });
});
