import { grades, type Finding } from '../contract/doctor';
import type { ApplyResult, Plan } from '../contract/plans';
import { exitCodes } from './exit-codes';
import { choiceOption, textOption } from './options';
import { undoLines } from './outcomes';
import type { CommandSession } from './session';
import { findingSection } from './text/doctor';
import { dim, green } from './text/lines';

export const acceptOption = (description = 'the worst grade of repair to allow') =>
  choiceOption('--accept <GRADE>', description, grades);
export const backupOption = () =>
  textOption('--backup <DIR>', 'a folder that holds a copy of the table, or of lost files');

/** The exit code tells whether damage is left, or would be. */
export function exitByDamage(session: CommandSession, remaining: Finding[] = []): void {
  session.exitCode = remaining.length > 0 ? exitCodes.findings : exitCodes.done;
}

/** Prints the result of a repair plan. Returns false for any other kind of plan. */
export function reportRepair(
  session: CommandSession,
  { table, intent }: Plan,
  result: ApplyResult,
): boolean {
  if (result.outcome !== 'committed' || !result.repair) return false;
  const { verification, report, remaining } = result.repair;
  session.output.text([
    [],
    [green('Done. '), verification],
    [dim('Report:  '), report],
    ...undoLines(session, table.address, result.undo),
    ...findingSection('Damage that remains', remaining),
  ]);
  exitByDamage(session, intent.kind === 'repair' ? remaining : []);
  return true;
}
