import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { UPSERT } from '../../../src-main/contract/row-changes';
import { parseJson, stringifyJson } from '../../../src-main/engine/codecs/json';
import { parseClause } from '../../../src-main/engine/expression';
import { fingerprint, idRows, tempFolder } from '../../support/lake';
import { writeRows } from '../../support/write';
import { emptyTables, task } from '../../support/writers';

function csv(text) {
  const path = join(tempFolder(), 'rows.csv');
  writeFileSync(path, text);
  return { files: [path] };
}

async function oneRow(kind, definition = {}) {
  const made = await emptyTables[kind](definition);
  const append = async (id, region) =>
    (await writeRows(made.context, made.table, { rows: idRows([id], region) }, task)).version;
  return {
    ...made,
    append,
    first: await append(1, 'eu'),
    land: (plan) => made.call('plan.apply', { plan }),
  };
}

const rulesOf = ({ fork }) =>
  fork.rivals.flatMap(({ version, clashes }) => clashes.map(({ rule }) => [version, rule]));
const importFive = () => ({ kind: 'import', source: csv('id,region\n5,eu\n') });
const alter = (...clauses) => ({
  kind: 'alter',
  edits: clauses.flatMap((one) => parseClause(one)),
});

describe.each([
  ['Delta', { 'delta.isolationLevel': 'WriteSerializable' }],
  ['Iceberg', { 'write.merge.isolation-level': 'snapshot' }],
])('%s', (kind, properties) => {
  test.each([
    ['an import', importFive, [1, 2, 5]],
    [
      'an update',
      () => ({ kind: 'update', set: ['id = id + 10'], where: "region = 'eu'" }),
      [2, 11],
    ],
    [
      'a merge',
      () => ({
        ...importFive(),
        kind: 'merge',
        on: "t.region = 'eu' AND t.id = s.id",
        clauses: [...UPSERT],
      }),
      [1, 2, 5],
    ],
  ])('%s goes on top of a later commit, and only once', async (_name, intent, ids) => {
    const t = await oneRow(kind, { properties });
    const plan = await t.plan(intent());
    await t.append(2, 'us');
    const { version } = await t.land(plan);
    const before = fingerprint(t.table.location);
    const again = await t.land(plan);
    expect(rulesOf(again)).toEqual([[version, 'already-applied']]);
    expect(again.message).toContain('has already applied this plan');
    const { intent: resolved, baseToken } = plan;
    expect(await t.call('conflicts.judge', { intent: resolved, baseToken })).toEqual(again.fork);
    expect(fingerprint(t.table.location)).toEqual(before);
    expect(await t.ids()).toEqual(ids);
  });

  test('of two runs of one plan at once, one lands; other plans still do', async () => {
    const t = await oneRow(kind);
    const intent = importFive();
    const plan = await t.plan(intent);
    const other = await t.plan({ kind: 'import', source: csv('id,region\n6,eu\n') });
    const results = await Promise.all([t.land(plan), t.land(plan)]);
    expect(results.map(({ outcome }) => outcome).sort()).toEqual(['committed', 'conflicted']);
    await t.land(other);
    await t.apply(intent);
    expect(await t.ids()).toEqual([1, 5, 5, 6]);
  });

  test('a deduplication stops when the copy that it keeps is deleted', async () => {
    const t = await oneRow(kind);
    await t.append(1, 'us');
    const keep = (end) =>
      t.plan({ kind: 'deduplicate', keys: ['id'], keep: { end, column: 'region' } });
    const [first, second] = [await keep('highest'), await keep('lowest')];
    const { version } = await t.land(first);
    expect(rulesOf(await t.land(second))).toEqual([[version, 'read-removed']]);
    expect(await t.ids()).toEqual([1]);
  });
});

describe('Iceberg', () => {
  test('a plan stays refused after its snapshot is rolled back, and after it expires', async () => {
    const t = await oneRow('Iceberg');
    const plan = await t.plan(importFive());
    const { version } = await t.land(plan);
    await t.apply({ kind: 'restore', to: t.first });
    expect(rulesOf(await t.land(plan))).toEqual([[version, 'already-applied']]);
    const folder = join(t.table.location, 'metadata');
    const newest = parseJson(readFileSync(join(folder, 'v4.metadata.json'), 'utf8'));
    expect(newest.snapshots).toHaveLength(2);
    newest.snapshots.pop();
    writeFileSync(join(folder, 'v5.metadata.json'), stringifyJson(newest));
    expect((await t.land(plan)).message).toContain('may already have been applied');
    expect(await t.ids()).toEqual([1]);
  });

  test('undoing an import that added a column keeps the commits that it went on top of', async () => {
    const t = await oneRow('Iceberg');
    const source = csv('id,region,note\n5,eu,new\n');
    const plan = await t.plan({ kind: 'import', source, addColumns: true });
    await t.append(2, 'us');
    await t.apply((await t.land(plan)).undo);
    expect(await t.ids()).toEqual([1, 2]);
  });

  test('a restore warns where no snapshot could bring the present schema back', async () => {
    const t = await oneRow('Iceberg');
    const restore = { kind: 'restore', to: t.first, withSchema: true };
    const warnings = async () => (await t.plan(restore)).risks.map(({ code }) => code);
    await t.apply(alter('ADD COLUMN note string'));
    expect(await warnings()).toContain('schema-not-undoable');
    await t.append(2, 'us');
    expect(await warnings()).not.toContain('schema-not-undoable');
    await t.apply(alter('ADD COLUMN more string'));
    expect(await t.apply(restore)).toMatchObject({ outcome: 'committed', undo: null });
  });
});
