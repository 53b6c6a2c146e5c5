import type { FindingCode, Grade } from '../../../contract/doctor';
import type { Problem, Fix, RepairStep } from '../../model/doctor';
import { relativeTo } from '../../storage/locations';
import { both, CANNOT_OPEN } from '../invariants/invariant';
import { checkpointName, POINTER_NAME } from '../log/listing';
import { liveRecords } from '../log/sums';
import type { DeltaSnapshot } from '../snapshot';
import { buildCheckpoint, checkpointRefusal } from '../write/checkpoint';
import { unlistedFiles, type BrokenCheckpoint } from './checkpoints';
import { orphansBefore } from './orphans';
import { periodOf } from './period';
import { pointerStep } from './pointer';
import { span, type LogSurvey } from './survey';

const TITLES: Partial<Record<FindingCode, string>> = {
  'checkpoint-corrupt': 'cannot be read',
  'checkpoint-short': 'lacks data files',
  'checkpoint-incomplete': 'is missing a file',
  'sidecar-damaged': 'has a damaged sidecar',
};

/** The new file is written before the old ones are removed, so the version is never missing. */
export async function replacement(
  survey: LogSurvey,
  replaced: string[],
  snapshot: DeltaSnapshot,
  isNewest: boolean,
): Promise<RepairStep[]> {
  const { name, bytes, pointer } = await buildCheckpoint(snapshot, survey.examineOptions.task);
  const location = survey.inLog(name);
  return [
    { kind: 'write', location, content: bytes },
    ...(isNewest
      ? [{ kind: 'write', location: survey.inLog(POINTER_NAME), content: pointer } as const]
      : []),
    ...survey
      .settingAside(replaced)
      .filter((step) => step.kind === 'publish' || step.location !== location),
  ];
}

/** Rebuilds a checkpoint from commits. `grade` is the grade of those commits. */
export function rebuilding(
  survey: LogSurvey,
  broken: BrokenCheckpoint,
  grade: Grade,
  isNewest: boolean,
): Fix | null {
  const { version } = broken.files;
  const snapshot = survey.trySnapshot(survey.stateAt(version));
  if (!snapshot) return null;
  const base = snapshot.state.checkpoint;
  const isTwin = base?.version === version;
  if (isTwin || checkpointRefusal(snapshot)) {
    if (!isTwin && snapshot.definition.supports('checkpointProtection')) return null;
    return {
      grade,
      summary: `Set it aside: ${isTwin ? 'another checkpoint holds' : 'the commits give'} the same version.`,
      steps: async () => [
        ...(isNewest ? [await pointerStep(survey, survey.base)] : []),
        ...survey.settingAside(broken.files.names),
      ],
    };
  }
  const from = base
    ? `the checkpoint of version ${base.version} and the commits after it`
    : `commits 0 to ${version}`;
  return {
    grade,
    summary: `Rebuild it as ${checkpointName(version)} from ${from}.`,
    steps: () => replacement(survey, broken.files.names, snapshot, isNewest),
  };
}

/**
 * Adds the missing files to an incomplete checkpoint that cannot be rebuilt. This is offered only
 * if the result has exactly the recorded number of files.
 */
export async function completing(
  survey: LogSurvey,
  broken: BrokenCheckpoint,
  isNewest: boolean,
): Promise<Fix | null> {
  if (broken.short?.expected === undefined) return null;
  const { checkpoint, expected } = broken.short;
  const { version } = checkpoint;
  const { task } = survey.examineOptions;
  const stated = await unlistedFiles(survey, checkpoint, null);
  const partial = survey.trySnapshot(survey.stateOf(checkpoint));
  if (!partial || checkpointRefusal(partial)) return null;
  const lacking = expected - (await checkpoint.counts(task)).files - stated.length;
  survey.checkpoints.unshift(checkpoint);
  const orphans =
    lacking > 0
      ? await orphansBefore(survey, partial.definition, (await periodOf(survey, version)).to)
      : [];
  survey.checkpoints.shift();
  if (orphans.length !== lacking || (lacking > 0 && partial.definition.uses('rowTracking')))
    return null;

  const adopted = orphans.map(({ add }) => add);
  const whole = checkpoint.with([...stated, ...adopted]);
  survey.checkpoints.unshift(whole);
  const snapshot = survey.snapshot(survey.stateOf(whole));
  const reason = `Nothing names it, and with such files the checkpoint has its recorded ${expected}.`;
  return {
    grade: lacking > 0 ? 'inferred' : 'lossless',
    summary: 'Write it again, with the files that it lacks.',
    adopted: adopted.map((add) => ({
      path: relativeTo(survey.log.root, survey.locationOf(add)),
      rows: liveRecords(add),
      reason,
    })),
    steps: () => replacement(survey, broken.files.names, snapshot, isNewest),
  };
}

export function checkpointProblem(
  survey: LogSurvey,
  broken: BrokenCheckpoint,
  severity: Problem['severity'],
  fix: Fix | null,
): Problem {
  const { code, location, evidence, files } = broken;
  const hints = {
    damage: survey.base
      ? `The commits before it are gone too. Name a backup folder that has it, or salvage version ${survey.base.version}.`
      : 'The commits before it are gone too, so no version can be read or salvaged. Name a backup folder that has it. Without one, copy the data files to a new folder and convert that: they may hold rows that were deleted.',
    advice: 'Readers of the current version do not use it.',
  };
  return {
    code,
    severity,
    title: `The checkpoint of version ${files.version} ${TITLES[code] ?? 'is damaged'}`,
    location,
    evidence: [evidence],
    affects: [
      severity === 'advice'
        ? both('Time travel to the versions that start from it may fail.')
        : both(
            code === 'checkpoint-short' ? 'Read the table without some of its rows.' : CANNOT_OPEN,
          ),
    ],
    versions: span(
      files.version,
      severity === 'damage' ? Math.max(files.version, survey.latest) : files.version,
    ),
    fix,
    ...(!fix && { hint: hints[severity] }),
  };
}
