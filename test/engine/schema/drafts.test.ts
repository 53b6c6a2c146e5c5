import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseClause } from '../../../src-main/engine/expression';
import { proposeAlter } from '../../../src-main/engine/operations/schema/propose';
import { UNATTENDED } from '../../../src-main/engine/util/task';
import { evolving } from '../../support/evolving';
import { tableAt, tempFolder, testService } from '../../support/lake';

describe.each(['delta', 'iceberg'])('%s', (format) => {
  async function sample() {
    const table = await evolving(format, 'id int, a int, b int, c int');
    await table.append([{ id: 1, a: 1, b: 1, c: 1 }]);
    return table;
  }

  test('only an edit that rests on no data check is rebased over new rows', async () => {
    const table = await sample();
    const { context, table: handle } = table.made;
    const stage = async (clause) => {
      const base = await handle.snapshot(undefined, UNATTENDED);
      const subject = { context, table: handle, base, task: UNATTENDED };
      return (await proposeAlter(subject, { kind: 'alter', edits: parseClause(clause) })).staged;
    };
    const plan = await table.planAlter('ALTER COLUMN a SET NOT NULL');
    const [proved, plain] = [
      await stage('ALTER COLUMN a SET NOT NULL'),
      await stage('ADD COLUMN d int'),
    ];
    await table.append([{ id: 2, a: null }]);
    expect((await table.call('plan.apply', { plan })).outcome).toBe('conflicted');
    expect((await proved.commit(UNATTENDED)).outcome).toBe('conflicted');
    expect((await plain.commit(UNATTENDED)).outcome).toBe('committed');
    await expect(table.plan(plan.intent)).rejects.toThrow(/null in 1 row/);
  });

  test("a saved plan is checked afresh against today's table", async () => {
    const table = await sample();
    const path = join(tempFolder(), 'plan.json');
    const saved = await table.planAlter('ALTER COLUMN a SET NOT NULL');
    await table.call('plan.save', { plan: saved, path });
    const { version } = await table.append([{ id: 2, a: 2 }]);
    await table.alter('ADD COLUMN d int');
    const { plan, conflict } = await testService().call('plan.load', { path });
    expect([conflict, plan.baseVersion]).toEqual([null, format === 'delta' ? '3' : version]);
    await table.append([{ id: 3, a: null }]);
    await expect(testService().call('plan.load', { path })).rejects.toThrow(/null in 1 row/);
  });

  test.each([
    ['ADD COLUMN memo int', ['RENAME COLUMN a TO memo'], /was called a/],
    ['ADD COLUMN memo int', ['DROP COLUMN a', 'RESTORE COLUMN a AS memo'], /was called a/],
    ["ADD COLUMN memo int COMMENT 'mine'", ['ADD COLUMN memo int'], /another comment/],
    ['ADD COLUMN memo int FIRST', ['ADD COLUMN Memo int'], /called Memo, in another place/],
    ['DROP COLUMN a', ['DROP COLUMN a', 'RENAME COLUMN b TO a'], /another column/],
  ])('%s is not done by %s', async (ours, theirs, reason) => {
    const table = await sample();
    const { edit } = await table.judge(ours);
    for (const clause of theirs) await table.alter(clause);
    const [checked] = (await table.call('schema.check', { edits: [edit] })).edits;
    expect([checked.verdict, checked.collision.theirs]).toEqual([
      'refused',
      expect.stringMatching(reason),
    ]);
  });

  test('later edits follow a new column to its new name, once that is free', async () => {
    const table = await sample();
    const later = [
      "ALTER COLUMN date COMMENT 'x'",
      'ALTER COLUMN a AFTER date',
      "ADD CONSTRAINT c CHECK (`date` IS NULL OR Date > DATE '2026-01-01' OR 'date' = '')",
      'RENAME COLUMN date TO last',
      'ADD COLUMN date int',
      "ALTER COLUMN date COMMENT 'y'",
    ];
    const clausesAs = async (name) => {
      const add = { op: 'add', column: [name], type: 'date', basis: { knownAs: 'date' } };
      const { edits } = await table.call('schema.check', {
        edits: [add, ...later.flatMap(parseClause)],
      });
      return edits.slice(1).map(({ clause }) => clause.replaceAll('`', ''));
    };
    expect((await clausesAs('id'))[0]).toBe(later[0]);
    expect(await clausesAs('due')).toEqual([
      "ALTER COLUMN due COMMENT 'x'",
      'ALTER COLUMN a AFTER due',
      "ADD CONSTRAINT c CHECK (due IS NULL OR due > DATE '2026-01-01' OR 'date' = '')",
      'RENAME COLUMN due TO last',
      ...later.slice(4),
    ]);
  });

  test('edits merge onto a newer schema by identity, and collide on the same thing', async () => {
    const table = await sample();
    const { edits: draft } = await table.check(
      'ALTER COLUMN a TYPE bigint',
      'RENAME COLUMN b TO ours',
      "ALTER COLUMN c COMMENT 'mine'",
      'ADD COLUMN d int',
      'ADD COLUMN e int AFTER a',
    );
    await table.alter(
      'RENAME COLUMN a TO z',
      'RENAME COLUMN b TO theirs',
      'DROP COLUMN c',
      'ADD COLUMN c int',
      'ADD COLUMN d int',
    );
    const { edits } = await table.call('schema.check', { edits: draft.map(({ edit }) => edit) });
    expect(edits).toMatchObject([
      { clause: 'ALTER COLUMN z TYPE bigint', changes: true },
      { verdict: 'refused', collision: { base: 'b', theirs: 'theirs', ours: 'ours' } },
      { verdict: 'refused', collision: { theirs: 'dropped', override: null } },
      { verdict: 'safe', changes: false },
      { clause: 'ADD COLUMN e int AFTER z', changes: true },
    ]);
    const forced = await table.call('schema.check', { edits: [edits[1].collision.override] });
    expect(forced.edits).toMatchObject([
      { clause: 'RENAME COLUMN theirs TO ours', verdict: 'safe' },
    ]);
  });
});

test('a draft outlives the service, and a damaged one is set aside', async () => {
  const [{ address }, dataDir] = [await evolving('delta', 'id int'), tempFolder()];
  const session = () => tableAt(address, testService({ dataDir }));
  const edits = parseClause('ADD COLUMN a int');
  await session().call('schema.keep-draft', { edits });
  expect(await session().call('schema.draft')).toEqual({ edits, damage: null });

  const folder = join(dataDir, 'schema-drafts');
  writeFileSync(join(folder, readdirSync(folder)[0]), '{"formatVersion": 1, "edi');
  expect((await session().call('schema.draft')).damage.hint).toMatch(/kept as .*\.bak/);
  expect(readdirSync(folder)).toEqual([expect.stringMatching(/\.bak$/)]);
});
