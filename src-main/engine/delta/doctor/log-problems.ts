import { plural } from '../../../contract/text';
import type { Problem } from '../../model/doctor';
import { member } from '../../model/json';
import { checksumName, disagreement, readChecksum } from '../log/checksum';
import { commitName } from '../log/listing';
import type { LogState } from '../log/state';
import { readCompaction } from './stated-commit';
import { sentence, span, type Survey } from './survey';

/** Ten times the interval at which engines write checkpoints by default. */
const LONG_LOG = 100;

/** The files in the log that readers can do without. */

function dispensable(
  survey: Survey,
  name: string,
  why: string,
): Pick<Problem, 'location' | 'rows' | 'remedy' | 'severity'> {
  const location = survey.inLog(name);
  const steps = () => Promise.resolve([{ kind: 'set-aside', location } as const]);
  return {
    severity: 'damage',
    location,
    rows: null,
    remedy: { grade: 'lossless', summary: `Set it aside: ${why}.`, steps },
  };
}

async function checksumFault(survey: Survey, state: LogState): Promise<string | null> {
  const checksum = await readChecksum(survey.log, survey.listing, state.version);
  if (!checksum) return 'it is empty, cut short or not a checksum';
  const differs = (section: string, key: string, actual: unknown) =>
    (member(checksum[section], key) ?? actual) !== actual;
  if (differs('metadata', 'id', state.metadata?.id)) return 'it is of another table';
  if (differs('protocol', 'minWriterVersion', state.protocol?.minWriterVersion))
    return 'it records another protocol than the log';
  return disagreement(checksum, state, survey.inquiry.task);
}

/** Spark takes the protocol and metadata from the current version's checksum, without replay. */
export async function checksumProblems(survey: Survey, state: LogState): Promise<Problem[]> {
  const name = checksumName(state.version);
  const fault = survey.listing.names.has(name) ? await checksumFault(survey, state) : null;
  if (fault === null) return [];
  return [
    {
      ...dispensable(survey, name, 'a checksum is optional, and the log is the truth'),
      code: 'checksum-stale',
      title: `The checksum of version ${state.version} does not match the log`,
      evidence: [sentence(fault)],
      versions: span(state.version),
    },
  ];
}

/** Hadoop's own `.NAME.crc` of a commit that is not there shows that it once was. */
export function hasLostNewestCommit({ listing, latest }: Survey): boolean {
  return listing.names.has(`.${commitName(latest + 1)}.crc`);
}

export async function compactionProblems(survey: Survey): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const { name, start, end } of survey.listing.compactions) {
    const actions = await readCompaction(survey, name);
    // Joined commits are not to be trusted, and are no damage either.
    if (!(actions instanceof Error) || actions.message.startsWith('it has two actions')) continue;
    const isUsed = start > (survey.base?.version ?? -1) && survey.tail(survey.base, end) !== null;
    problems.push({
      ...dispensable(survey, name, 'the commits that it sums up are all there'),
      ...(!isUsed && { severity: 'advice', remedy: null }),
      code: 'log-compaction-corrupt',
      title: `The compaction of commits ${start} to ${end} cannot be read`,
      evidence: [sentence(actions.message)],
      versions: span(start, end),
    });
  }
  return problems;
}

export function longLogAdvice({ listing, latest, log }: Survey): Problem[] {
  const from = (listing.checkpoints[0]?.version ?? -1) + 1;
  if (latest - from < LONG_LOG) return [];
  return [
    {
      code: 'log-long',
      severity: 'advice',
      title: `${plural(latest - from + 1, 'commit')} without a checkpoint`,
      location: log.folder,
      evidence: [`Every reader replays the log from version ${from}.`],
      versions: null,
      rows: null,
      remedy: null,
      hint: 'A checkpoint would open the table faster, and let it outlive the loss of an old commit.',
    },
  ];
}
