import type { CheckedEdit } from '../../../contract/schema';
import type { SchemaEdit } from '../../../contract/schema-edits';
import { member } from '../../codecs/json';
import type { Evolution, TableDesign } from '../../model/evolution';
import { allPaths, keyOf, namesOf, pathByNames } from '../../model/field-paths';
import type { Schema } from '../../model/schema';
import type { Task } from '../../util/task';
import { throughRewrites } from '../schema/lineage';
import type { Progress } from './progress';

/** Another engine leaves no record of a migration, so the table's columns are the only evidence. */

function holderOf(schema: Schema, name: string[]): string | undefined {
  const path = pathByNames(schema, name);
  return path && keyOf(path);
}

/**
 * Statements that give a name to another column, by a swap or by a drop and an add, pass a second
 * time too, and then move or lose values. Any others that drop or rename are refused by then.
 */
export async function signsOfEarlierRun(
  evolution: Evolution,
  after: Schema,
  task: Task,
): Promise<Pick<Progress, 'doubt'>> {
  const { schema } = evolution.design;
  const reused = allPaths(schema)
    .filter((path) => (holderOf(after, namesOf(path)) ?? keyOf(path)) !== keyOf(path))
    .map(namesOf);
  const name = reused[0]?.join('.');
  if (name === undefined) return {};
  const { periods, isComplete } = await evolution.periods(task);
  const present = throughRewrites(schema, periods);
  const past = periods.map((period) => throughRewrites(period.schema, periods));
  // Against the first column of each name, so that a run which was undone does not count.
  const hasPassedOn = (names: string[]) =>
    past.map((then) => holderOf(then, names)).find(Boolean) !== holderOf(present, names);
  const fact = `These statements give the name ${name} to another column`;
  if (reused.every(hasPassedOn))
    return { doubt: `${fact}, as has been done before. Another engine may have run them.` };
  if (isComplete) return {};
  return { doubt: `${fact}. The history is too short to show whether they have run before.` };
}

function hasResultOf({ schema, constraints }: TableDesign, edit: SchemaEdit): boolean {
  const has = (names: string[]) => pathByNames(schema, names) !== undefined;
  switch (edit.op) {
    case 'add':
      return has(edit.column);
    case 'drop':
      return !has(edit.column);
    case 'rename':
      return has(edit.column.with(-1, edit.to));
    case 'add-constraint':
    case 'drop-constraint': {
      const isThere = member(constraints, edit.name.toLowerCase()) !== undefined;
      return isThere === (edit.op === 'add-constraint');
    }
    default:
      return false;
  }
}

/** Whether edits are refused only because the table has their results, and none is left to make. */
export function looksApplied(design: TableDesign, edits: CheckedEdit[]): boolean {
  const open = edits.filter(({ changes, verdict }) => changes || verdict !== 'safe');
  return (
    open.some(({ verdict }) => verdict === 'refused') &&
    open.every(({ edit }) => hasResultOf(design, edit))
  );
}
