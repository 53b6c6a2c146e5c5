import { worstGrade, type FindingCode } from '../../../contract/doctor';
import { orElse } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import type { Problem } from '../../model/doctor';
import { totalsOf } from '../../model/file-sets';
import { both, CANNOT_OPEN, everyEngine } from '../invariants/invariant';
import type { Actions } from '../log/actions';
import { disagreement, findShortCommit } from '../log/checksum';
import { shortfall } from '../log/completeness';
import { repairCommit } from './rebuild-commit';
import { readIfPresent, sentence, span, type BrokenCommit, type LogSurvey } from './survey';

/** A longer run of missing commits is a log that was cleaned up or half copied. */
const LONGEST_GAP = 100;

const NO_REPAIR: Pick<Problem, 'fix' | 'choice'> = { fix: null };

const TITLES: Partial<Record<FindingCode, string>> = {
  'commit-empty': 'is empty',
  'commit-torn': 'is torn',
  'commit-short': 'was cut at a line end',
  'commit-missing': 'is missing',
  'protocol-invalid': 'has an invalid protocol action',
};

const EFFECTS: Partial<Record<FindingCode, string>> = {
  'commit-empty': 'Read the table without what the commit did, or fail.',
  'commit-torn': 'Read the table without the lost part of the commit, or fail.',
  'commit-short': 'Read the table without the lost part of the commit.',
  'commit-missing': 'Cannot open the table, or read an older version as the newest.',
};

/** Advice on a truncated commit whose lost actions were overridden, as the checksum shows. */
async function overriddenCut(
  survey: LogSurvey,
  version: number,
  actions: Actions,
): Promise<Problem[]> {
  const reason = shortfall(actions, version);
  if (reason === null) return [];
  const checksum = await survey.checksum(version);
  const state = survey.stateAt(version);
  if (
    checksum &&
    state &&
    (await disagreement(checksum, state, survey.examineOptions.task)) === null
  )
    return [];
  const evidence = [sentence(reason), 'The current version matches its checksum, so it is whole.'];
  return [historyAdvice(survey, version, version, evidence)];
}

function historyAdvice(survey: LogSurvey, from: number, to: number, evidence: string[]): Problem {
  return {
    code: 'history-lost',
    severity: 'advice',
    title: `History is lost at version ${from}`,
    location: survey.log.commitPath(from),
    evidence,
    affects: [everyEngine('Time travel and change feeds fail across it.')],
    versions: span(from, to),
    fix: null,
    hint: 'Only the original file brings that history back.',
  };
}

/** Marks commits truncated at a line end as broken, or gives advice if that is harmless. */
export async function markShortCommits(survey: LogSurvey): Promise<Problem[]> {
  const advice: Problem[] = [];
  const { base, latest, log, listing } = survey;
  const [tail, state] = [survey.tail(base, latest), survey.stateAt(latest)];
  const first =
    tail && state && (await findShortCommit(log, listing, state, tail, survey.examineOptions.task));
  for (const [version, actions] of [...survey.commits]) {
    if (tail?.has(version) && !first) {
      advice.push(...(await overriddenCut(survey, version, actions)));
      continue;
    }
    const reason = first?.version === version ? first.reason : shortfall(actions, version);
    if (reason === null) continue;
    const bytes = await readIfPresent(survey.context, log.commitPath(version));
    survey.broken.set(version, { version, code: 'commit-short', reason, bytes });
    survey.commits.delete(version);
  }
  return advice;
}

function missing(survey: LogSurvey, version: number): BrokenCommit {
  const next = survey.listing.commits.find((each) => each > version);
  const reason =
    next === undefined
      ? `the log has a checksum, a compaction or a pointer for version ${Math.max(survey.latest, 0)}, and no such commit`
      : `the log goes on with commit ${next}`;
  return {
    version,
    code: 'commit-missing',
    reason: survey.latest < 0 ? 'the log holds no commit and no checkpoint' : reason,
    bytes: null,
  };
}

/**
 * The commits that the current version needs and cannot read, oldest first, each repaired if it can
 * be.
 */
export async function commitProblems(survey: LogSurvey): Promise<Problem[]> {
  const problems: Problem[] = [];
  const latest = Math.max(survey.latest, 0);
  const first = (survey.base?.version ?? -1) + 1;
  for (let version = first; version <= latest; version++) {
    if (survey.commits.has(version)) continue;
    const broken = survey.broken.get(version) ?? missing(survey, version);
    const next = survey.listing.commits.find((each) => each >= version) ?? latest + 1;
    // Where the log's beginning is gone, so are its removes: every obsolete file would come back.
    const mayInfer =
      version === 0 ? next <= 1 && survey.latest >= 0 : next - version <= LONGEST_GAP;
    survey.broken.set(version, broken);
    // A bad value in another file's entry leaves nothing sound to infer from.
    const { fix, choice } = await repairCommit(survey, broken, mayInfer).catch(
      orElse(NO_REPAIR, 'broken-table'),
    );
    const earlier = worstGrade(problems.flatMap((problem) => problem.fix?.grade ?? []));
    // Unlike a backup, a rebuilt commit depends on the commits before it.
    for (const graded of [...(fix?.files ? [fix] : []), ...(choice?.histories ?? [])])
      graded.grade = worstGrade([graded.grade, earlier]);
    const run = fix || choice ? 1 : Math.max(1, next - version);
    const lastResort =
      fix || choice || (problems[0]?.versions?.from ?? String(version)) !== '0'
        ? ''
        : ' Without one, no version can be read or salvaged. Copy the data files to a new folder and convert that: they may hold rows that were deleted.';
    problems.push({
      code: broken.code,
      severity: 'damage',
      title:
        run > 1
          ? `Commits ${version} to ${next - 1} are missing`
          : `Commit ${version} ${TITLES[broken.code] ?? 'is damaged'}`,
      location: survey.log.commitPath(version),
      evidence: [sentence(broken.reason)],
      affects: [both(EFFECTS[broken.code] ?? CANNOT_OPEN)],
      versions: span(version, latest),
      rows: fix?.files?.added ? totalsOf(fix.files.added).rows : null,
      fix,
      choice,
      essential: true,
      ...(fix?.grade !== 'lossless' && {
        hint: `If a backup has the file, name its folder and nothing is lost.${version > 0 && !lastResort ? ' Salvage copies the last good version to a new table.' : lastResort}`,
      }),
    });
    version += run - 1;
  }
  return problems;
}

/** Reports commits lost before a valid checkpoint. Those before the oldest were cleaned up. */
export function lostHistory(survey: LogSurvey): Problem[] {
  const { base, listing } = survey;
  const problems: Problem[] = [];
  for (let version = listing.commits[0] ?? Infinity; version <= (base?.version ?? -1); version++) {
    if (survey.commits.has(version)) continue;
    const broken = survey.broken.get(version);
    const next = listing.commits.find((each) => each > version) ?? Infinity;
    const last = broken ? version : Math.min(next - 1, base?.version ?? version);
    const resumes = listing.checkpoints.findLast((files) => files.version >= last)?.version ?? last;
    const evidence = [
      broken
        ? sentence(broken.reason)
        : `The log lacks ${plural(last - version + 1, 'commit')} from this one on.`,
      `The checkpoint of version ${resumes} makes up for it, so the current version is whole.`,
    ];
    problems.push(historyAdvice(survey, version, Math.max(last, resumes - 1), evidence));
    version = last;
  }
  return problems;
}
