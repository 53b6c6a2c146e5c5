import { expect, test } from 'vitest';
import { clauseOf } from '../../../src-main/contract/schema-edits';
import { evolving } from '../../support/evolving';

const DDL = `id int NOT NULL, region string, a string COMMENT 'first', b string,
  s struct<x: int, y: int>, items array<struct<n: int>>`;
const ROW = { id: 1, region: 'eu', a: 'A', b: 'B', s: { x: 2, y: 3 }, items: [{ n: 4 }] };

async function sample() {
  const properties = { 'write.metadata.metrics.column.a': 'full', owner: 'ops' };
  const table = await evolving('iceberg', DDL, { partitioning: ['region'], properties });
  await table.append([ROW]);
  return table;
}

async function definitionOf(table) {
  const { columns, properties, partitioning } = await table.call('table.info');
  return { columns, properties, partitioning, rows: await table.rows() };
}

test('an Iceberg alter is taken back by its undo, as an intent and as printed clauses', async () => {
  const drafts = [
    ['DROP COLUMN id', 'DROP COLUMN a', 'ADD COLUMN a int FIRST', 'ALTER COLUMN b SET NOT NULL'],
    ['RENAME COLUMN a TO t', 'RENAME COLUMN b TO a', 'RENAME COLUMN t TO b', 'ALTER b FIRST'],
    ['RENAME COLUMN s TO t', 'ADD COLUMN t.z int', 'DROP COLUMN t.x', 'DROP COLUMN t.y'],
    ['RENAME COLUMN items.element.n TO m', "ALTER COLUMN a COMMENT ''", 'DROP COLUMN s'],
    [
      'REPLACE PARTITION FIELD region WITH bucket(4, id)',
      "SET TBLPROPERTIES ('owner' = 'me', 'k' = 'v')",
    ],
  ];
  const undo = async (clauses, take) => {
    const table = await sample();
    const before = await definitionOf(table);
    await take(table, (await table.alter(...clauses)).undo);
    expect(await definitionOf(table), String(clauses)).toEqual(before);
  };
  for (const clauses of drafts) await undo(clauses, (table, intent) => table.apply(intent));
  await undo(drafts[0], (table, { edits }) => table.alter(...edits.map(clauseOf)));
});

test('no undo is offered where Iceberg has no way back, and one that rows forbid is refused', async () => {
  const table = await sample();
  expect((await table.alter('ALTER COLUMN s.x TYPE bigint')).undo).toBeNull();
  expect((await table.alter('ADD COLUMN p int', 'ADD PARTITION FIELD p')).undo).toBeNull();
  await table.apply((await table.alter('RENAME COLUMN b TO c')).undo);
  expect((await table.alter('DROP COLUMN b')).undo).toBeNull();
  const { undo } = await table.alter('ALTER COLUMN id DROP NOT NULL');
  await table.append([{ id: null }]);
  await expect(table.apply(undo)).rejects.toThrow(/id is null in 1 row/);
});

test('the undo of a new column is refused once others have filled it', async () => {
  const table = await sample();
  const undoOf = async (clause) => (await table.alter(clause)).undo;
  const memo = await undoOf('ADD COLUMN memo string');
  const inStruct = await undoOf('ADD COLUMN s.z int');
  const inList = await undoOf('ADD COLUMN items.element.m int');
  await table.append([{ ...ROW, memo: 'theirs', items: [{ n: 4, m: 5 }] }]);
  await expect(table.apply(memo)).rejects.toThrow('memo has been written to, in 1 row');
  await expect(table.alter(...memo.edits.map(clauseOf))).rejects.toThrow('has been written to');
  await expect(table.apply(inList)).rejects.toThrow('has been written to, in 1 file');
  await table.apply(inStruct);
  await table.alter('DROP COLUMN memo');
  await table.apply(await undoOf('RESTORE COLUMN memo'));
  expect((await table.rows())[0]).not.toHaveProperty('memo');
});
