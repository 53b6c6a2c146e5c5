import { expect } from 'vitest';
import { parseDdl } from '../../src-main/engine/expression';
import { UNATTENDED } from '../../src-main/engine/util/task';
import { createTable } from '../engine/iceberg/tables';
import { deltaTable, fingerprint, tableAt } from './lake';
import { writeRows } from './write';

/** A table from `tableAt`, with shorthands for altering it by clauses. */
export function altering(table) {
  const edits = (clauses) => table.service.call('schema.parse', { clauses });
  const check = async (...clauses) => table.call('schema.check', { edits: await edits(clauses) });
  const planAlter = async (...clauses) =>
    table.plan({ kind: 'alter', edits: await edits(clauses) });
  return {
    ...table,
    check,
    planAlter,
    /** The verdict on the last clause. */
    judge: async (...clauses) => (await check(...clauses)).edits.at(-1),
    alter: async (...clauses) =>
      table.call('plan.apply', { plan: await planAlter(...clauses), upgradeProtocol: true }),
    rows: async (at?) =>
      (await table.exported({ at }))
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
        .sort((left, right) => left.id - right.id),
  };
}

/** A new table of either format, with the columns of some DDL. */
export async function evolving(format, ddl, { address = undefined, ...more } = {}) {
  const definition = { schema: parseDdl(ddl), ...more };
  const made = await (format === 'delta'
    ? deltaTable(definition)
    : createTable(definition, address));
  const { table, context } = made;
  return {
    ...altering(tableAt(table.address)),
    made,
    path: table.location,
    append: (rows) => writeRows(context, table, { rows }, UNATTENDED),
  };
}

/** Each list of clauses is refused at its last one, and commits nothing. */
export async function expectRefusals(table, cases: [string | string[], RegExp][]) {
  const before = fingerprint(table.path);
  for (const [clauses, reason] of cases) {
    const judged = await table.judge(...[clauses].flat());
    expect(judged, String(clauses)).toMatchObject({
      verdict: 'refused',
      reason: expect.stringMatching(reason),
      wayForward: expect.any(String),
    });
    await expect(
      table.alter("SET TBLPROPERTIES ('fine' = '1')", ...[clauses].flat()),
    ).rejects.toThrow(reason);
  }
  expect(fingerprint(table.path)).toEqual(before);
}

/** The clauses of the statements that are printed for Spark to run. */
export async function sparkClauses(table, ...clauses) {
  const edits = await table.service.call('schema.parse', { clauses });
  const sql = await table.call('schema.write-up', { edits, as: 'sql' });
  return sql.match(/(?<=^ALTER TABLE \S+ ).*(?=;$)/gm);
}
