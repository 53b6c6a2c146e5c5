import { isWithin, worstGrade, type Grade, type RepairDetail } from '../../../contract/doctor';
import { LakewrightError, nothingToChange, unsafe } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import { warning } from '../../../contract/plans';
import { listed, plural } from '../../../contract/text';
import type { RepairableTable, Problem, Fix, RepairStep } from '../../model/doctor';
import { sum } from '../../model/file-sets';
import type { Task } from '../../util/task';
import { isDamage } from '../doctor/doctor';
import { examine, toFinding, type ExaminedTable } from '../doctor/examine';
import { isCommitFix } from '../doctor/file-problems';
import type { Derivation } from '../plans/derivation';
import type { Tables } from '../tables';
import { commitOf, merged, rowsRestated, stageCommit } from './commit';
import { RepairOperation } from './operation';
import { describeRepair, shifted } from './proposal';

type Intent = IntentOf<'repair' | 'relocate'>;
type Fixable = Problem & { fix: Fix };

const PAUSE_WRITERS = warning(
  'pause-writers',
  'Pause every other writer first. Applying this repair confirms that they are paused.',
);

const hasFix = (problem: Problem): problem is Fixable => problem.fix !== null;

function accepted(problems: Problem[], accept: Grade, advice = false): Fixable[] {
  const within = problems
    .filter((problem) => isDamage(problem) || (advice && problem.code !== 'table-moved'))
    .filter(hasFix)
    .filter(({ fix }) => isWithin(fix.grade, accept));
  const taken = new Set<Problem>(within);
  const isBlocked = problems.some((problem) => problem.essential && !taken.has(problem));
  return isBlocked ? within.filter(({ fix }) => !isCommitFix(fix)) : within;
}

function nothingToDo({ problems, obstacles }: ExaminedTable, intent: Intent): LakewrightError {
  if (intent.kind === 'relocate') {
    const moved = problems.find(({ code }) => code === 'table-moved');
    return moved
      ? unsafe(`Cannot relocate the table. ${moved.evidence.join(' ')}`, moved.hint)
      : nothingToChange(
          'The table has not moved: nothing in it names another place.',
          'It can be used where it is.',
        );
  }
  const damage = problems.filter(isDamage);
  const [obstacle] = obstacles;
  if (damage.length === 0)
    return obstacle
      ? LakewrightError.from(obstacle)
      : nothingToChange('Doctor finds no damage to repair.', 'Nothing was changed.');
  const grade = (['inferred', 'lossy'] as const).find(
    (worse) => accepted(problems, worse).length > 0,
  );
  return grade
    ? nothingToChange(
        `No repair is ${intent.accept}. The best on offer is ${grade}.`,
        `Accept ${grade} repairs to see that plan, or name a backup folder.`,
      )
    : nothingToChange(
        'This damage cannot be repaired in place.',
        'Name a backup folder, or salvage the last good version into a new table.',
      );
}

function summaryOf({ grade, fixes, adopted, losses, remaining }: RepairDetail): string {
  const rowsIn = (files: { rows: number | null }[]) => {
    const rows = files.reduce<number | null>((total, file) => sum(total, file.rows), 0);
    return `${rows === null ? 'the rows' : plural(rows, 'row')} in ${plural(files.length, 'file')}`;
  };
  const parts = [
    `mends ${plural(fixes.length, 'finding')}`,
    ...(adopted.length > 0 ? [`adopts ${rowsIn(adopted)}`] : []),
    ...(losses.length > 0 ? [`gives up ${rowsIn(losses)}`] : []),
    ...(grade === 'lossless' ? ['loses no rows'] : []),
    ...(remaining.length > 0 ? [`leaves ${plural(remaining.length, 'finding')}`] : []),
  ];
  return `This ${grade} repair ${listed(parts)}.`;
}

function detailOf(
  root: string,
  problems: Problem[],
  selected: Fixable[],
  fixes: Fix[],
): RepairDetail {
  const taken = new Set<Problem>(selected);
  const losses = fixes.flatMap((fix) => fix.losses ?? []);
  return {
    grade: worstGrade(fixes.map(({ grade }) => grade)),
    fixes: selected.map((problem) => {
      const { code, path } = toFinding(root, problem);
      return { code, path, grade: problem.fix.grade, summary: problem.fix.summary };
    }),
    adopted: fixes.flatMap((fix) => fix.adopted ?? []),
    losses: [...new Map(losses.map((loss) => [loss.path, loss])).values()],
    remaining: problems
      .filter((problem) => isDamage(problem) && !taken.has(problem))
      .map((problem) => toFinding(root, problem)),
  };
}

/** Takes the best fix for each piece of damage, as far as the user accepts. */
export async function deriveFixes(
  tables: Tables,
  repairable: RepairableTable,
  intent: Intent,
  task: Task,
): Promise<Derivation> {
  const found = await examine(
    tables.context,
    repairable,
    intent.kind === 'repair' ? intent : {},
    task,
  );
  const { examination, problems, token, totals } = found;
  const selected =
    intent.kind === 'repair'
      ? accepted(problems, intent.accept, intent.advice)
      : problems.filter(hasFix).filter(({ code }) => code === 'table-moved');
  if (selected.length === 0) throw nothingToDo(found, intent);

  const fixes = [...new Set(selected.map(({ fix }) => fix))];
  const commit = commitOf(fixes.filter(isCommitFix));
  const files = merged([...fixes.map((fix) => fix.files), commit.files]);
  const presumed = merged(
    problems.filter(({ essential }) => essential).map(({ fix }) => fix?.files),
  );
  const before = totals
    ? shifted(totals, { added: presumed.removed, removed: presumed.added })
    : { rows: null, bytes: 0, files: 0 };
  const repair = detailOf(repairable.location, problems, selected, fixes);
  const described = describeRepair({
    before,
    after: shifted(before, files),
    files,
    restated: rowsRestated(commit),
    risks: [
      ...fixes.flatMap((fix) => fix.risks ?? []),
      ...(repair.grade === 'lossless' ? [] : [PAUSE_WRITERS]),
    ],
    repair,
  });

  const stage = async (applying: Task): Promise<RepairStep[]> => {
    const steps: RepairStep[][] = [];
    for (const fix of fixes) steps.push((await fix.steps?.()) ?? []);
    const own = new Set(examination.problems.map(({ fix }) => fix));
    const ownFixes = fixes.filter((fix) => own.has(fix));
    const staged = await stageCommit(examination, ownFixes, commit, applying);
    return [...steps.flat(), ...staged];
  };
  const findings = problems.map((problem) => toFinding(repairable.location, problem));
  return {
    ...described,
    tableId: examination.tableId ?? '',
    baseVersion: examination.version,
    baseToken: token,
    intent,
    title: `${intent.kind === 'repair' ? 'Repair' : 'Relocate'} ${repairable.name}`,
    summary:
      intent.kind === 'repair' ? summaryOf(repair) : fixes.map(({ summary }) => summary).join(' '),
    apply: async (applying, { plan }) =>
      new RepairOperation(tables, repairable, applying).begin(
        plan,
        findings,
        await stage(applying),
        files,
      ),
  };
}
