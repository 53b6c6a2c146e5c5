import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderOf } from '../../support/consumers';
import { blocksIn, migrating, ROW, statesIn, swap } from '../../support/migrating';

const SWAPPED = { ...ROW, a: 'B', b: 'A' };
const on = (...clauses: string[]) => clauses.map((one) => `ALTER TABLE t ${one};`).join('\n');

describe.each(['delta', 'iceberg'])('%s', (format) => {
  const lakeOfOne = async () => {
    const lake = await migrating({ t: format });
    return { ...lake, table: lake.tables[0] };
  };

  test('a run that stopped between tables is finished, and nothing is done twice', async () => {
    const lake = await migrating({ one: format, two: format });
    const script = swap('one') + swap('two');
    const { steps } = await lake.plan(script);
    await lake.apply(steps.slice(0, 1));
    expect(statesIn(await lake.migrate(script))).toEqual(['applied', 'changes']);
    const retyped = script.toLowerCase().replaceAll('\n', ' -- x\r\n').replace(' a to', ' `A` to');
    const again = await lake.migrate(retyped, { again: true });
    expect(again).toMatchObject({ passed: true, findings: [] });
    expect(statesIn(again)).toEqual(['applied', 'applied']);
    expect((await lake.apply(steps)).outcome).toBe('stopped');
    for (const table of lake.tables) expect(await table.rows()).toEqual([SWAPPED]);
  });

  test('a column that was dropped and added again keeps its new values', async () => {
    const { migrate, table } = await lakeOfOne();
    const script = on('DROP COLUMN b', 'ADD COLUMN b string');
    expect(statesIn(await migrate(script))).toEqual(['changes']);
    await table.write({ rows: [{ ...ROW, id: 2 }] });
    expect(statesIn(await migrate(script))).toEqual(['applied']);
    await table.alter('RENAME COLUMN b TO B');
    expect(blocksIn(await migrate(script, { name: 'copy.sql' }))).toEqual([[1, 'applied-before']]);
    await table.alter('RENAME COLUMN B TO b');
    expect((await table.rows()).map(({ b }) => b)).toEqual([null, 'B']);
  });

  test('every kind of edit is found again as it was left', async () => {
    const { migrate, table } = await lakeOfOne();
    const script = on(
      "ADD COLUMN s struct<x: int, l: array<struct<y: int>>> COMMENT 'c' FIRST",
      'ADD COLUMN s.l.element.z date',
      'ALTER COLUMN id TYPE bigint',
      'ALTER COLUMN a SET NOT NULL',
      "ALTER COLUMN b COMMENT 'é' AFTER id",
      'RENAME COLUMN s.x TO w',
      "SET TBLPROPERTIES ('team' = 'a', 'gone' = 'b')",
      "UNSET TBLPROPERTIES ('gone')",
      "SET TBLPROPERTIES ('comment' = 'About t')",
      ...(format === 'delta'
        ? [
            'ADD CONSTRAINT Known CHECK (id > 0)',
            'ADD COLUMN code varchar(3)',
            "ALTER COLUMN code SET DEFAULT 'x'",
          ]
        : [
            'ADD PARTITION FIELD bucket(4, id)',
            'WRITE ORDERED BY b DESC, id',
            'SET IDENTIFIER FIELDS a',
          ]),
    );
    expect(statesIn(await migrate(script))).toEqual(['changes']);
    await table.alter('ADD COLUMN unrelated int');
    expect(await migrate(script)).toMatchObject({ tables: [{ state: 'applied' }], findings: [] });
  });

  test('only statements that were added to the file are applied', async () => {
    const { migrate, table } = await lakeOfOne();
    await migrate(swap('t'));
    const longer = swap('t') + on('ADD COLUMN c int');
    const { statements } = await migrate(longer);
    expect(statements.map(({ verdict }) => verdict)).toEqual([
      'applied',
      'applied',
      'applied',
      'safe',
    ]);
    expect(statesIn(await migrate(longer))).toEqual(['applied']);
    expect(statesIn(await migrate(swap('t')))).toEqual(['applied']);
    expect(await table.rows()).toEqual([{ ...SWAPPED, c: null }]);
  });

  test('a file that was edited or renamed does not swap the columns back unasked', async () => {
    const { migrate, table } = await lakeOfOne();
    await migrate(swap('t'));
    const edited = await migrate(on('ADD COLUMN c int') + swap('t'));
    expect(blocksIn(edited)).toEqual([2, 3, 4].map((line) => [line, 'applied-before']));
    expect(blocksIn(await migrate(swap('t'), { name: 'two.sql' }))).toEqual([
      [2, 'applied-before'],
    ]);
    expect(await table.rows()).toEqual([SWAPPED]);
    for (let run = 0; run < 2; run++) await migrate(swap('t'), { name: 'two.sql', again: true });
    expect(await table.rows()).toEqual([ROW]);
  });

  test('a table that was changed back by hand is not called done', async () => {
    const { migrate, table } = await lakeOfOne();
    await migrate(swap('t'));
    await table.alter('RENAME COLUMN a TO x', 'RENAME COLUMN b TO a', 'RENAME COLUMN x TO b');
    expect(blocksIn(await migrate(swap('t')))).toEqual([[2, 'applied-before']]);
    await migrate(swap('t'), { again: true });
    expect(await table.rows()).toEqual([SWAPPED]);
  });

  test('a column that someone else added is not taken for the migration', async () => {
    const { migrate, table } = await lakeOfOne();
    await table.alter('ADD COLUMN c int');
    expect(blocksIn(await migrate(on('ADD COLUMN c int')))).toEqual([[1, 'refused-edit']]);
  });

  test('a series of files can be run again, and a later one may repeat an earlier one', async () => {
    const { migrate, table } = await lakeOfOne();
    const files = ['x', 'y', 'x', 'z'].map((team) => on(`SET TBLPROPERTIES (team = '${team}')`));
    for (const state of ['changes', 'applied'])
      for (const [index, text] of files.entries())
        expect(statesIn(await migrate(text, { name: `${index}.sql` }))).toEqual([state]);
    expect((await table.call('table.info')).properties.team).toBe('z');
  });

  test('an undo takes the record away too', async () => {
    const { plan, apply, migrate, table } = await lakeOfOne();
    const script = on("ALTER COLUMN a COMMENT 'new'");
    const [{ undo }] = (await apply((await plan(script)).steps)).steps;
    await table.call('plan.apply', { plan: await table.plan(undo) });
    expect(statesIn(await migrate(script))).toEqual(['changes']);
  });

  test.each([
    [swap('t'), SWAPPED],
    [on('DROP COLUMN b', 'ADD COLUMN b string'), { ...ROW, b: null }],
  ])('what ran with no record is not run again unasked: %#', async (script, row) => {
    const { migrate, table } = await lakeOfOne();
    await table.alter(...script.split(/\s*ALTER TABLE t |;/).filter(Boolean));
    expect(blocksIn(await migrate(script))).toEqual([[expect.any(Number), 'applied-before']]);
    expect(await table.rows()).toEqual([row]);
    expect(statesIn(await migrate(script, { again: true }))).toEqual(['changes']);
  });

  test('a refusal says if the table looks migrated already', async () => {
    const { review, table } = await lakeOfOne();
    const script = on('ADD COLUMN c int', 'RENAME COLUMN a TO d', 'DROP COLUMN b');
    const rules = async () => (await review(script)).findings.map(({ rule }) => rule);
    await table.alter('ADD COLUMN c int');
    expect(await rules()).not.toContain('already-applied');
    await table.alter('RENAME COLUMN a TO d', 'DROP COLUMN b');
    expect(await rules()).toContain('already-applied');
  });

  test('after a restore to before it, a migration ends with its result, once', async () => {
    const { migrate, table } = await lakeOfOne();
    // Delta cannot go back to before column mapping.
    for (const names of ['id TO key', 'key TO id']) await table.alter(`RENAME COLUMN ${names}`);
    const { version: to } = await table.call('table.info');
    await migrate(swap('t'));
    await table.write({ rows: [{ ...ROW, id: 2 }] });
    await table.call('plan.apply', { plan: await table.plan({ kind: 'restore', to }) });
    expect(blocksIn(await migrate(swap('t')))).toEqual([]);
    expect(await table.rows()).toEqual([SWAPPED]);
  });

  test('a file that had nothing to do finds no work in a later one', async () => {
    const { migrate, table } = await lakeOfOne();
    const files = [on('DROP COLUMN IF EXISTS c'), on('ADD COLUMN c int')];
    const run = async () => {
      for (const [index, text] of files.entries()) await migrate(text, { name: `${index}.sql` });
    };
    await run();
    await table.write({ rows: [{ ...ROW, id: 2, c: 7 }] });
    await run();
    expect((await table.rows()).map(({ c }) => c)).toEqual([null, 7]);
  });

  test('files of one name are told apart by their folders', async () => {
    const { migrate } = await lakeOfOne();
    const files = { '1/up.sql': 'x', '2/up.sql': 'y', '3/up.sql': 'x' };
    for (const [file, team] of Object.entries(files)) {
      const folder = folderOf({ [file]: on(`SET TBLPROPERTIES (team = '${team}')`) });
      const script = { kind: 'path', path: `${folder}/${file}` };
      expect(statesIn(await migrate('', { script }))).toEqual(['changes']);
    }
  });

  test('of two runs at once, one commits', async () => {
    const { plan, apply } = await lakeOfOne();
    const [one, two] = await Promise.all(
      ['p', 'q'].map((key) => plan(on(`SET TBLPROPERTIES (${key} = 1)`))),
    );
    expect((await apply(one.steps)).outcome).toBe('committed');
    expect((await apply(two.steps)).steps).toMatchObject([{ outcome: 'conflicted' }]);
  });
});

test('a record that tables hold keeps its meaning', async () => {
  const { migrate, tables } = await migrating({ t: 'iceberg' });
  await migrate(
    swap('t') + on("ADD COLUMN c decimal(9,2) COMMENT 'x'", 'SET TBLPROPERTIES (p = 1)'),
  );
  const { properties } = await tables[0].call('table.info');
  expect(JSON.parse(properties['lakewright.migration.0001'])).toMatchInlineSnapshot(`
    {
      "columns": "ebdbdf63c7f8",
      "file": "one.sql",
      "result": "f967e32656a0",
      "statements": [
        "55d2537500ae",
        "9263dad03e55",
        "98f7198289a6",
        "4f352e03656b",
        "00cece348cdd",
      ],
    }
  `);
});

test('a record that cannot be read stops the migration', async () => {
  const { migrate, tables } = await migrating({ t: 'delta' });
  await tables[0].alter("SET TBLPROPERTIES ('lakewright.migration.0001' = '{')");
  expect(blocksIn(await migrate(swap('t')))).toEqual([[2, 'unreadable-table']]);
});

test('after a restore with the schema, no file of a series is passed over', async () => {
  const { migrate, tables } = await migrating({ t: 'iceberg' });
  const [table] = tables;
  const { version: to } = await table.call('table.info');
  const run = (name: string, again = false) =>
    migrate(on(`ADD COLUMN ${name} int`), { name: `${name}.sql`, again });
  for (const name of ['c', 'd']) await run(name);
  await table.write({ rows: [{ ...ROW, id: 2, c: 1, d: 1 }] });
  await table.call('plan.apply', {
    plan: await table.plan({ kind: 'restore', to, withSchema: true }),
  });
  for (const name of ['c', 'd']) {
    expect(blocksIn(await run(name))).toEqual([[1, 'applied-before']]);
    await run(name, true);
  }
  expect(await table.rows()).toEqual([{ ...ROW, c: null, d: null }]);
  await table.alter('DROP COLUMN c');
  await run('e');
  expect(statesIn(await run('c', true))).toEqual(['changes']);
});

test('a swap is not repeated unasked once the log that showed it has been cleaned up', async () => {
  const { migrate, path, tables } = await migrating({ t: 'delta' });
  const [table] = tables;
  await table.alter('RENAME COLUMN a TO x', 'RENAME COLUMN b TO a', 'RENAME COLUMN x TO b');
  await table.alter("SET TBLPROPERTIES ('later' = '1')");
  await table.apply({ kind: 'checkpoint' });
  for (const version of ['0', '1', '2'])
    rmSync(join(path, 't/_delta_log', `${version.padStart(20, '0')}.json`));
  expect((await migrate(swap('t'))).findings).toContainEqual(
    expect.objectContaining({ blocks: true, message: expect.stringContaining('too short') }),
  );
  expect(await table.rows()).toEqual([SWAPPED]);
  await migrate(swap('t'), { again: true });
  expect(await table.rows()).toEqual([ROW]);
});
