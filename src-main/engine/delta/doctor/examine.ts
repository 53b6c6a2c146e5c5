import { worstGrade, type Check } from '../../../contract/doctor';
import { tryOr } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import type { EngineContext } from '../../context';
import type { Examination, ExamineOptions, Problem } from '../../model/doctor';
import { checkOf, skippedCheck } from '../../model/findings';
import type { CatalogControl } from '../../model/format';
import { NAMED_READER } from '../features';
import { repeatsName } from '../invariants/schema';
import { DeltaLog } from '../log/log';
import { Versions } from '../versions';
import { checkpointProblem, completing, rebuilding } from './checkpoint-problems';
import { surveyCheckpoints, type BrokenCheckpoint } from './checkpoints';
import { commitProblems, lostHistory, markShortCommits } from './commit-problems';
import { checkState, type CheckedState, type InvariantFix } from './invariant-problems';
import {
  checksumProblems,
  compactionProblems,
  expiredLogAdvice,
  hasLostNewestCommit,
  longLogAdvice,
} from './log-problems';
import { oldFileAdvice } from './old-files';
import { readPointer } from './pointer';
import { pointerProblems, showsLostTail } from './pointer-problems';
import { replayProblems } from './replay-problems';
import { stageCommit } from './stage';
import { substitutes } from './substitutes';
import { LogSurvey } from './survey';
import { buriedCompactions } from './tombstone-compactions';

/** Whether the commits between the valid checkpoint and this one were cleaned up, not damaged. */
function isOnlyBase(survey: LogSurvey, { files }: BrokenCheckpoint): boolean {
  const first = (survey.base?.version ?? -1) + 1;
  const oldest = survey.listing.commits[0] ?? Infinity;
  return files.version <= survey.latest && files.version >= first && oldest > first;
}

/** Checks checkpoints, later commits and the pointer, each with the others' fixes applied. */
async function logProblems(
  survey: LogSurvey,
): Promise<{ problems: Problem[]; checkpoints: string }> {
  const found = await readPointer(survey);
  // Whatever lies past a catalog's latest version is not yet part of the table.
  const isAhead = typeof found !== 'string' && found.version > survey.latest;
  const read = isAhead && survey.listing.isRatified ? 'absent' : found;
  const pointer = typeof read === 'string' ? null : read;
  const { broken, unread } = await surveyCheckpoints(survey, pointer);
  if (pointer && (await showsLostTail(survey, pointer))) survey.latest = pointer.version;
  while (hasLostNewestCommit(survey)) survey.latest++;

  const floor = survey.base?.version ?? -1;
  const present = ({ files }: BrokenCheckpoint) =>
    files.names.filter((name) => survey.listing.names.has(name)).length;
  // Readers pass over a set with parts missing, unless the pointer sends them there.
  const isUsed = (fault: BrokenCheckpoint) =>
    fault.files.version >= floor &&
    (fault.recovery !== undefined ||
      isOnlyBase(survey, fault) ||
      present(fault) === fault.files.names.length ||
      (present(fault) > 0 && pointer?.version === fault.files.version));
  const used = broken.filter(isUsed);
  const advice = broken
    .filter((fault) => !used.includes(fault) && present(fault) > 0)
    .map((fault) => checkpointProblem(survey, fault, 'advice', null));
  const checkpoints = `${plural(survey.checkpoints.length + broken.filter(({ recovery }) => !recovery).length, 'checkpoint')} read${unread > 0 ? `; a deep check reads the ${unread} older` : ''}`;

  const [newest] = used;
  const problems: Problem[] = [];
  const isBaseLost = newest !== undefined && !newest.recovery && isOnlyBase(survey, newest);
  if (isBaseLost) {
    const fix = await completing(survey, newest, true);
    problems.push({ ...checkpointProblem(survey, newest, 'damage', fix), essential: true });
    if (!fix) return { problems: [...problems, ...advice], checkpoints };
  }
  const history = [...(await markShortCommits(survey)), ...lostHistory(survey)];
  const commits = await commitProblems(survey);
  const gradeUpTo = (version: number) =>
    worstGrade(
      commits.flatMap(({ versions, fix }) =>
        Number(versions?.from) <= version && fix ? fix.grade : [],
      ),
    );
  const rebuilt = (isBaseLost ? [] : used).map((fault): Problem => {
    const fix =
      fault.recovery ?? rebuilding(survey, fault, gradeUpTo(fault.files.version), fault === newest);
    return {
      ...checkpointProblem(survey, fault, 'damage', fix),
      essential: fault.recovery !== undefined,
    };
  });
  const pointers = await pointerProblems(survey, read, used);
  for (const { fix } of pointers) {
    // Until lost commits are rebuilt, the pointer may be the only evidence of them.
    if (fix)
      fix.grade = worstGrade([
        fix.grade,
        gradeUpTo(pointer && pointer.version > survey.listing.latest ? pointer.version : -1),
      ]);
  }
  return {
    problems: [...problems, ...commits, ...rebuilt, ...pointers, ...history, ...advice],
    checkpoints,
  };
}

/** Lowers the grade of a fix that depends on an inferred one. */
function capGrades(problems: Problem[], dependants: Problem[]): void {
  const grade = worstGrade(
    problems.flatMap(({ essential, fix }) => (essential && fix ? fix.grade : [])),
  );
  for (const { fix } of dependants) if (fix) fix.grade = worstGrade([fix.grade, grade]);
}

/** A reader feature that we do not know is refused, unless the protocol that names it is invalid. */
function repairedSnapshot(survey: LogSurvey, { problems, repaired }: CheckedState) {
  const isInvalid =
    problems.some(({ code }) => code === 'protocol-invalid') &&
    (repaired.protocol?.minReaderVersion ?? 0) <= NAMED_READER;
  const open = () => survey.trySnapshot(repaired);
  return isInvalid ? tryOr(open, null, 'unsupported') : open();
}

export async function examineLog(
  context: EngineContext,
  root: string,
  examineOptions: ExamineOptions,
  control?: CatalogControl,
): Promise<Examination> {
  const survey = await LogSurvey.read(context, root, examineOptions, control);
  const { problems: ofLog, checkpoints } = await logProblems(survey);
  const isKnown = ofLog.every(({ essential, fix }) => !essential || fix);
  const state = isKnown ? survey.stateAt(survey.latest) : null;
  const checked = state && (await checkState(survey, state));
  const snapshot = checked && repairedSnapshot(survey, checked);
  const ofState = checked
    ? [
        ...checked.problems,
        ...(snapshot ? await replayProblems(survey, state) : []),
        ...(await checksumProblems(survey, state)),
      ]
    : [];
  const commitRefusal = snapshot?.definition.writeRefusal()?.message ?? null;
  for (const problem of ofState) {
    const fix: InvariantFix | null = problem.fix;
    if (commitRefusal !== null && fix?.needsCheckpoint)
      Object.assign(problem, { fix: null, hint: commitRefusal });
  }
  const compactions = await compactionProblems(survey);
  capGrades(ofLog, [...ofState, ...compactions]);
  const problems = [
    ...ofLog,
    ...ofState,
    ...compactions,
    ...(snapshot ? await oldFileAdvice(survey, snapshot) : []),
    ...longLogAdvice(survey),
    ...(snapshot ? await expiredLogAdvice(survey, snapshot) : []),
  ];

  const check = (id: string, title: string, detail: string, codes: RegExp): Check =>
    checkOf(
      id,
      title,
      detail,
      problems.filter(({ code }) => codes.test(code)),
    );
  const ofCurrent: typeof check = (id, title, ...rest) =>
    state
      ? check(id, title, ...rest)
      : skippedCheck(id, title, 'The current version cannot be rebuilt.');
  const current = `version ${survey.latest}`;
  const isIntact =
    snapshot !== null &&
    !ofLog.some(({ severity }) => severity === 'damage') &&
    !ofState.some(({ essential }) => essential);
  const readable = isIntact
    ? snapshot
    : (
        await (
          await Versions.list(new DeltaLog(context, root, control))
        ).newestReadable(examineOptions.task)
      ).snapshot;
  return {
    tableId: state?.metadata?.id ?? null,
    version: survey.latest < 0 ? null : String(survey.latest),
    readableVersion: readable?.version ?? null,
    checks: [
      check(
        'commits',
        'Every commit is there and whole',
        plural(survey.listing.commits.length, 'commit'),
        /^(?:commit|log-compaction)-/,
      ),
      check(
        'checkpoints',
        'Checkpoints read, and agree with the commits',
        checkpoints,
        /^(?:checkpoint|sidecar)-/,
      ),
      check(
        'last-checkpoint',
        '_last_checkpoint, if any, names a sound checkpoint',
        '',
        /^last-checkpoint/,
      ),
      ofCurrent('checksum', 'The checksum, if any, matches the log', current, /^checksum-/),
      ofCurrent(
        'protocol',
        'The protocol is valid, and has the features in use',
        current,
        /^(?:protocol|feature)-/,
      ),
      ofCurrent(
        'schema',
        'The schema, properties and domains are valid',
        current,
        /^(?:columns?|metadata|property|domain)-/,
      ),
      ofCurrent(
        'actions',
        'The paths, partition values, vectors and row ids of files are valid',
        current,
        /^(?:actions?|file|path|partition-value|statistics|deletion-vector|row-tracking)-/,
      ),
    ],
    problems,
    // No file can be read by a schema that has one name twice.
    repairedState: snapshot && repeatsName(snapshot.schema) ? null : snapshot,
    commitRefusal,
    lossRefusal: snapshot?.definition.removeRefusal()?.message,
    engines: ['Spark', 'delta-rs', 'Trino', 'Lakewright'],
    wrongSize: { failing: ['delta-rs'], severity: 'damage' },
    eachReferenced: async (visit) => {
      await survey.eachMentioned(visit);
      for (const add of checked?.repaired.tailAdds() ?? []) visit(survey.locationOf(add));
    },
    substitutes: async (lost, isSound) => {
      if (!snapshot) return [];
      const logged = await substitutes(survey, snapshot, lost, isSound);
      const rest = lost.filter((file) => !logged.some((each) => each.lost.includes(file)));
      return [...logged, ...(await buriedCompactions(survey, snapshot, rest))];
    },
    addedIn: (file) => survey.addedIn(file.location),
    stage: async (accepted) =>
      snapshot && checked.table ? stageCommit(survey, snapshot, checked.table, accepted) : [],
  };
}
