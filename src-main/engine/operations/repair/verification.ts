import { engineNames, type RepairOutcome } from '../../../contract/doctor';
import type { Plan } from '../../../contract/plans';
import { count, plural } from '../../../contract/text';
import type { Problem, RepairableTable } from '../../model/doctor';
import { join } from '../../storage/locations';
import type { Task } from '../../util/task';
import { isDamage } from '../doctor/doctor';
import { examine, toFinding } from '../doctor/examine';
import type { Tables } from '../tables';
import type { RepairJournal } from './journal';

export type Verdict = Pick<RepairOutcome, 'verification' | 'remaining'> & {
  version: string | null;
};

interface TakenRepair {
  journal: RepairJournal;
  plan: Plan;
  /** The data files that it brought into the table. */
  added: string[];
}

function mismatch(location: string, rows: number, planned: number): Problem {
  return {
    code: 'repair-mismatch',
    severity: 'damage',
    title: 'The repair did not give the rows that were reviewed',
    location,
    evidence: [`The table holds ${plural(rows, 'row')}, and the plan said ${count(planned)}.`],
    affects: [{ engines: [...engineNames], effect: 'Read other rows than the plan showed.' }],
    fix: null,
    hint: 'Undo the repair before anyone else commits, and salvage the table instead.',
  };
}

/** Examines the table again, decodes the files that the repair added, and opens it normally. */
export async function verifyRepair(
  tables: Tables,
  repairable: RepairableTable,
  { journal, plan, added }: TakenRepair,
  task: Task,
): Promise<Verdict> {
  const { location, address } = repairable;
  const written = journal.steps.flatMap((step) =>
    step.kind === 'file' ? [join(location, step.path)] : [],
  );
  const search = {
    deep: plan.intent.kind === 'repair' && plan.intent.deep,
    suspects: new Set([...written, ...added]),
  };
  const { examination, problems, obstacles } = await examine(
    tables.context,
    repairable,
    search,
    task,
  );
  const verdict = (sentences: string[], damage: Problem[]): Verdict => ({
    version: examination.version,
    verification: sentences.join(' '),
    remaining: damage.map((problem) => toFinding(repairable, problem)),
  });
  const damage = problems.filter(isDamage);
  if (damage.length > 0)
    return verdict([`Doctor finds damage in ${plural(damage.length, 'place')}.`], damage);
  const doctor = obstacles[0]
    ? `Doctor finds no damage, but could not check everything. ${obstacles[0].message}`
    : 'Doctor finds no damage.';

  const snapshot = await (await tables.open(address, task)).snapshot(undefined, task);
  const { rows, files } = await snapshot.totals(task);
  const opens = `The table opens, with ${rows === null ? '' : `${plural(rows, 'row')} in `}${plural(files, 'file')}`;
  const planned = plan.effect.after.rows;
  if (rows === null || planned === null) return verdict([doctor, `${opens}.`], []);
  if (rows === planned) return verdict([doctor, `${opens}, as planned.`], []);
  if ((await repairable.token(task)) !== journal.token)
    return verdict([doctor, `${opens}, after a commit by another writer.`], []);
  return verdict(
    [`${opens}, where the plan expected ${plural(planned, 'row')}.`],
    journal.state === 'undoing' ? [] : [mismatch(location, rows, planned)],
  );
}
