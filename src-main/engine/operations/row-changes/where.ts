import type { IntentOf } from '../../../contract/intents';
import { columnSql } from '../../duckdb/sql';
import { parsePredicate, toDuckDb } from '../../expression';
import { readAssignments, readColumnPath, type Assignment } from '../../expression/assignment';
import { Cursor } from '../../expression/syntax/cursor';
import type { Schema } from '../../model/schema';
import type { TimeZone } from '../../model/time-zone';
import type { PlanningContext, Proposal } from '../plans/derivation';
import { matching } from '../selection';
import { proposeEdit, rowsText } from '../writing/edit';
import { targetOf } from '../writing/job';
import { assignmentsInZone, newValues, type ValueScope } from './new-values';

export function parseAssignments(texts: string[], schema: Schema, zone?: TimeZone): Assignment[] {
  return texts.flatMap((text) => {
    const cursor = new Cursor(text);
    const assignments = readAssignments(cursor, () => readColumnPath(cursor, schema), schema);
    cursor.take('end', 'a comma or the end', 'Write column = value, with commas between several.');
    return assignmentsInZone(assignments, zone);
  });
}

/** For values over a relation that has the table's own columns. */
export function tableScope(schema: Schema, from: string): ValueScope {
  return {
    from,
    compile: (value) => toDuckDb(value, schema),
    current: (field) => columnSql(schema, [field]),
  };
}

const noMatch = (where: string) => `No row matches ${where}.`;

export async function proposeDelete(
  planning: PlanningContext,
  intent: IntentOf<'delete'>,
): Promise<Proposal> {
  const { condition, ...found } = await matching(planning, intent.where);
  return proposeEdit(planning, {
    ...found,
    intent,
    operation: 'delete',
    use: { conditions: [parsePredicate(intent.where, planning.base.schema)] },
    title: ({ removed }) => `Delete ${rowsText(removed)}`,
    isRowByRow: true,
    whenIdle: noMatch(intent.where),
    find: (_session, scanned) => ({ deletes: [`FROM (${scanned}) WHERE ${condition}`] }),
  });
}

export async function proposeUpdate(
  planning: PlanningContext,
  intent: IntentOf<'update'>,
): Promise<Proposal> {
  const target = await targetOf(planning, {});
  const assignments = parseAssignments(intent.set, target.schema, planning.zone);
  const { files, whole, predicate, condition } = await matching(planning, intent.where);
  return proposeEdit(planning, {
    intent,
    operation: 'update',
    use: { conditions: [parsePredicate(intent.where, target.schema)], assignments },
    title: ({ changed }) => `Update ${rowsText(changed)}`,
    files: [...files, ...whole],
    predicate,
    isRowByRow: true,
    whenIdle: noMatch(intent.where),
    find(_session, scanned) {
      const scope = tableScope(target.schema, `(${scanned}) WHERE ${condition}`);
      return { updates: [newValues(target, assignments, scope)] };
    },
  });
}
