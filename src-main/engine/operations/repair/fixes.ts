import { worstGrade, type RepairDetail } from '../../../contract/doctor';
import { warning } from '../../../contract/plans';
import type { RepairableTable, Problem, Fix, RepairStep } from '../../model/doctor';
import type { Task } from '../../util/task';
import { isDamage } from '../doctor/doctor';
import { examine, toFinding } from '../doctor/examine';
import { isCommitFix } from '../doctor/commit-fix';
import type { Derivation } from '../plans/derivation';
import type { Tables } from '../tables';
import { commitOf, merged, rowsRestated, stageCommit } from './commit';
import { RepairOperation } from './operation';
import { describeRepair, shifted } from './proposal';
import { choiceRisks, selectFixes, type Fixable, type RepairIntent } from './selection';
import { netRowsOf, summaryOf } from './summary';

const PAUSE_WRITERS = warning(
  'pause-writers',
  'Pause every other writer first. Applying this repair confirms that they are paused.',
);

function detailOf(
  repairable: RepairableTable,
  problems: Problem[],
  selected: Fixable[],
  fixes: Fix[],
): RepairDetail {
  const taken = new Set<Problem>(selected);
  const losses = fixes.flatMap((fix) => fix.losses ?? []);
  return {
    grade: worstGrade(fixes.map(({ grade }) => grade)),
    fixes: selected.map((problem) => {
      const { code, path } = toFinding(repairable, problem);
      return { code, path, grade: problem.fix.grade, summary: problem.fix.summary };
    }),
    adopted: fixes.flatMap((fix) => fix.adopted ?? []),
    losses: [...new Map(losses.map((loss) => [loss.path, loss])).values()],
    remaining: problems
      .filter((problem) => isDamage(problem) && !taken.has(problem))
      .map((problem) => toFinding(repairable, problem)),
  };
}

/** Takes the best fix for each piece of damage, as far as the user accepts. */
export async function deriveFixes(
  tables: Tables,
  repairable: RepairableTable,
  intent: RepairIntent,
  task: Task,
): Promise<Derivation> {
  const found = await examine(
    tables.context,
    repairable,
    intent.kind === 'repair' ? intent : {},
    task,
  );
  const { examination, problems, token, totals } = found;
  const selected = selectFixes(found, intent);

  const fixes = [...new Set(selected.map(({ fix }) => fix))];
  const commit = commitOf(fixes.filter(isCommitFix));
  const files = merged([...fixes.map((fix) => fix.files), commit.files]);
  const presumed = merged(
    problems.filter(({ essential }) => essential).map(({ fix }) => fix?.files),
  );
  const before = totals
    ? shifted(totals, { added: presumed.removed, removed: presumed.added })
    : { rows: null, bytes: 0, files: 0 };
  const repair = detailOf(repairable, problems, selected, fixes);
  const described = describeRepair({
    before,
    after: shifted(before, files),
    files,
    restated: rowsRestated(commit),
    risks: [
      ...choiceRisks(selected, intent.kind === 'repair' ? (intent.choose ?? []) : []),
      ...fixes.flatMap((fix) => fix.risks ?? []),
      ...(repair.grade === 'lossless' ? [] : [PAUSE_WRITERS]),
    ],
    repair,
  });
  const schema = examination.repairedState?.schema;
  const rebuilds = fixes.some((fix) => fix.files?.removed?.length);
  const netRows =
    schema && rebuilds ? await netRowsOf(tables.context, files, schema, task) : undefined;

  const stage = async (applying: Task): Promise<RepairStep[]> => {
    const steps: RepairStep[][] = [];
    for (const fix of fixes) steps.push((await fix.steps?.()) ?? []);
    const own = new Set(examination.problems.map(({ fix }) => fix));
    const ownFixes = fixes.filter((fix) => own.has(fix));
    const staged = await stageCommit(examination, ownFixes, commit, applying);
    return [...steps.flat(), ...staged];
  };
  const findings = problems.map((problem) => toFinding(repairable, problem));
  return {
    ...described,
    netRows,
    tableId: examination.tableId ?? '',
    baseVersion: examination.version,
    baseToken: token,
    intent,
    title: `${intent.kind === 'repair' ? 'Repair' : 'Relocate'} ${repairable.name}`,
    summary:
      intent.kind === 'repair'
        ? summaryOf(repair, described.effect.after.rows, netRows)
        : fixes.map(({ summary }) => summary).join(' '),
    apply: async (applying, { plan }) =>
      new RepairOperation(tables, repairable, applying).begin(
        plan,
        findings,
        await stage(applying),
        files,
      ),
  };
}
