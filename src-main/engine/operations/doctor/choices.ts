import { invalidInput, LakewrightError } from '../../../contract/errors';
import { listed } from '../../../contract/text';
import type { EngineContext } from '../../context';
import { liveRows, type DataFile } from '../../model/data-file';
import type { Examination, Problem, RepairedState } from '../../model/doctor';
import { collectFiles } from '../../model/file-sets';
import { scan } from '../../scan/scan';
import { inBatch } from '../../storage/storage';
import type { Task } from '../../util/task';

/** Where several histories fit the evidence: which are chosen, and what each would give. */

export type Choosing = Problem & Required<Pick<Problem, 'choice'>>;

/** Has the format examine the table with these histories chosen. */
export type Examiner = (choose: string[]) => Promise<Examination>;

const hasChoice = (problem: Problem): problem is Choosing => problem.choice !== undefined;

export const namesOf = ({ choice }: Choosing) => choice.histories.map(({ name }) => name);

export function openChoices(problems: Problem[], choose: string[]): Choosing[] {
  return problems
    .filter(hasChoice)
    .filter((problem) => !namesOf(problem).some((name) => choose.includes(name)));
}

export function unknownHistory(name: string, offered: string[]) {
  return offered.length === 0
    ? invalidInput(`There is no history named ${name}: the table offers no choice of histories.`, [
        { cli: 'Leave --choose out.', window: 'Check the table again.' },
      ])
    : invalidInput(
        `There is no history named ${name}. The histories that fit are ${listed(offered)}.`,
        ['Run ', { action: 'doctor' }, ' to see what each means.'],
      );
}

function requireChoosable(problems: Problem[], choose: string[]): void {
  const choices = problems.filter(hasChoice).map(namesOf);
  const unknown = choose.find((name) => !choices.flat().includes(name));
  if (unknown !== undefined) throw unknownHistory(unknown, choices.flat());
  for (const names of choices) {
    const chosen = names.filter((name) => choose.includes(name));
    if (chosen.length > 1)
      throw invalidInput(`The histories ${listed(chosen)} rule each other out.`, 'Choose one.');
  }
}

async function countByReading(
  { storage, database }: EngineContext,
  files: DataFile[],
  task: Task,
): Promise<number> {
  return inBatch(storage, () =>
    database.withSession(task, async (session) =>
      session.count(`FROM (${(await scan(session, storage, files, [])).sql})`),
    ),
  );
}

/** Only files whose rows metadata does not count are read. Null if one of those cannot be. */
async function rowsOf(context: EngineContext, state: RepairedState, task: Task) {
  let rows = 0;
  const uncounted = await collectFiles(state.files(task), (file) => {
    const own = liveRows(file);
    rows += own ?? 0;
    return own === null;
  });
  if (uncounted.length === 0) return rows;
  try {
    return rows + (await countByReading(context, uncounted, task));
  } catch (error) {
    if (error instanceof LakewrightError && error.code !== 'cancelled') return null;
    throw error;
  }
}

/**
 * Checks the chosen names, and returns the problems with each open choice's rows counted. A history
 * is counted by examining the table as if it were chosen, so later commits count too.
 */
export async function weighChoices(
  context: EngineContext,
  examiner: Examiner,
  { problems }: Examination,
  choose: string[],
  task: Task,
): Promise<Problem[]> {
  requireChoosable(problems, choose);
  const counted = new Map<Problem, Problem>();
  for (const problem of openChoices(problems, choose)) {
    const histories = [];
    for (const history of problem.choice.histories) {
      task.report({ label: `Counting the rows of ${history.name}`, fraction: null });
      const chosen = [...choose, history.name];
      const { repairedState, problems: left } = await examiner(chosen);
      const isSettled = repairedState !== null && openChoices(left, chosen).length === 0;
      const rows = isSettled ? await rowsOf(context, repairedState, task) : null;
      histories.push({ ...history, rows });
    }
    counted.set(problem, { ...problem, choice: { ...problem.choice, histories } });
  }
  return problems.map((problem) => counted.get(problem) ?? problem);
}
