import { isWithin, worstGrade, type Grade, type RepairDetail } from '../../../contract/doctor';
import { LakewrightError } from '../../../contract/errors';
import type { IntentOf } from '../../../contract/intents';
import type { Risk } from '../../../contract/plans';
import { listed, plural } from '../../../contract/text';
import { fileKey, type DataFile, type FileChanges } from '../../model/data-file';
import type { Patient, Problem, Remedy, Step } from '../../model/doctor';
import { sum } from '../../model/file-sets';
import type { Task } from '../../util/task';
import { isDamage } from '../doctor/doctor';
import { examine, toFinding, type Case } from '../doctor/examine';
import { isCommitRemedy } from '../doctor/file-problems';
import type { Derivation } from '../plans/derivation';
import type { Tables } from '../tables';
import { Operation } from './operation';
import { describeRepair, shifted } from './proposal';

type Intent = IntentOf<'repair' | 'relocate'>;
type Treated = Problem & { remedy: Remedy };

const PAUSE_WRITERS: Risk = {
  code: 'pause-writers',
  severity: 'warning',
  message: 'Pause every other writer first. Applying this repair confirms that they are paused.',
};

const hasRemedy = (problem: Problem): problem is Treated => problem.remedy !== null;

function accepted(problems: Problem[], accept: Grade, advice = false): Treated[] {
  const within = problems
    .filter((problem) => isDamage(problem) || (advice && problem.code !== 'table-moved'))
    .filter(hasRemedy)
    .filter(({ remedy }) => isWithin(remedy.grade, accept));
  const taken = new Set<Problem>(within);
  const isBlocked = problems.some((problem) => problem.essential && !taken.has(problem));
  return isBlocked ? within.filter(({ remedy }) => !isCommitRemedy(remedy)) : within;
}

function nothingToDo({ problems, obstacles }: Case, intent: Intent): LakewrightError {
  const refusal = (message: string, hint: string) =>
    new LakewrightError('nothing-to-change', message, { hint });
  if (intent.kind === 'relocate') {
    const moved = problems.find(({ code }) => code === 'table-moved');
    return moved
      ? new LakewrightError(
          'unsafe-operation',
          `Cannot relocate the table. ${moved.evidence.join(' ')}`,
          { hint: moved.hint },
        )
      : refusal(
          'The table has not moved: nothing in it names another place.',
          'It can be used where it is.',
        );
  }
  const damage = problems.filter(isDamage);
  const [obstacle] = obstacles;
  if (damage.length === 0)
    return obstacle
      ? LakewrightError.from(obstacle)
      : refusal('Doctor finds no damage to repair.', 'Nothing was changed.');
  const grade = (['inferred', 'lossy'] as const).find(
    (worse) => accepted(problems, worse).length > 0,
  );
  return grade
    ? refusal(
        `No repair is ${intent.accept}. The best on offer is ${grade}.`,
        `Accept ${grade} repairs to see that plan, or name a backup folder.`,
      )
    : refusal(
        'This damage cannot be repaired in place.',
        'Name a backup folder, or salvage the last good version into a new table.',
      );
}

function merged(changes: (Partial<FileChanges> | undefined)[]): FileChanges {
  const side = (name: keyof FileChanges): DataFile[] => [
    ...new Map(
      changes.flatMap((change) => change?.[name] ?? []).map((file) => [fileKey(file), file]),
    ).values(),
  ];
  return { added: side('added'), removed: side('removed') };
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
  treated: Treated[],
  remedies: Remedy[],
): RepairDetail {
  const taken = new Set<Problem>(treated);
  const losses = remedies.flatMap((remedy) => remedy.losses ?? []);
  return {
    grade: worstGrade(remedies.map(({ grade }) => grade)),
    fixes: treated.map((problem) => {
      const { code, path } = toFinding(root, problem);
      return { code, path, grade: problem.remedy.grade, summary: problem.remedy.summary };
    }),
    adopted: remedies.flatMap((remedy) => remedy.adopted ?? []),
    losses: [...new Map(losses.map((loss) => [loss.path, loss])).values()],
    remaining: problems
      .filter((problem) => isDamage(problem) && !taken.has(problem))
      .map((problem) => toFinding(root, problem)),
  };
}

/** Takes the best remedy for each piece of damage, as far as the user accepts. */
export async function deriveMending(
  tables: Tables,
  patient: Patient,
  intent: Intent,
  task: Task,
): Promise<Derivation> {
  const found = await examine(
    tables.context,
    patient,
    intent.kind === 'repair' ? intent : {},
    task,
  );
  const { examination, problems, token, totals } = found;
  const treated =
    intent.kind === 'repair'
      ? accepted(problems, intent.accept, intent.advice)
      : problems.filter(hasRemedy).filter(({ code }) => code === 'table-moved');
  if (treated.length === 0) throw nothingToDo(found, intent);

  const remedies = [...new Set(treated.map(({ remedy }) => remedy))];
  const commits = remedies.filter(isCommitRemedy);
  const committed = merged(commits.map(({ commit }) => commit));
  const files = merged([...remedies.map((remedy) => remedy.files), committed]);
  const presumed = merged(
    problems.filter(({ essential }) => essential).map(({ remedy }) => remedy?.files),
  );
  const before = totals
    ? shifted(totals, { added: presumed.removed, removed: presumed.added })
    : { rows: null, bytes: 0, files: 0 };
  const repair = detailOf(patient.location, problems, treated, remedies);
  const described = describeRepair({
    before,
    after: shifted(before, files),
    files,
    risks: [
      ...remedies.flatMap((remedy) => remedy.risks ?? []),
      ...(repair.grade === 'lossless' ? [] : [PAUSE_WRITERS]),
    ],
    repair,
  });

  const stage = async (): Promise<Step[]> => {
    const steps: Step[][] = [];
    for (const remedy of remedies) steps.push((await remedy.steps?.()) ?? []);
    const own = new Set(examination.problems.map(({ remedy }) => remedy));
    const staged = await examination.stage({
      remedies: remedies.filter((remedy) => own.has(remedy)),
      files: committed,
      resized: commits.flatMap(({ commit }) => commit.resized),
      keepsRows: commits.every(({ grade }) => grade !== 'lossy'),
    });
    return [...steps.flat(), ...staged];
  };
  const findings = problems.map((problem) => toFinding(patient.location, problem));
  return {
    ...described,
    tableId: examination.tableId ?? '',
    baseVersion: examination.version,
    baseToken: token,
    intent,
    title: `${intent.kind === 'repair' ? 'Repair' : 'Relocate'} ${patient.name}`,
    summary:
      intent.kind === 'repair'
        ? summaryOf(repair)
        : remedies.map(({ summary }) => summary).join(' '),
    apply: async (applying, { plan }) =>
      new Operation(tables, patient, applying).begin(plan, findings, await stage(), files),
  };
}
