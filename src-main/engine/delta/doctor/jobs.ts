import { plural } from '../../../contract/text';
import { baseName } from '../../storage/locations';
import { groupsByKey } from '../../util/collections';
import { onlySubset } from '../../util/subset';
import type { Add } from '../log/actions';
import type { LostCommit } from './lost-commit';
import { folderOf, withEntries } from './orphans';
import type { RowComparison } from './overlap';
import { UUID, type Candidate, type Traces } from './traces';

const JOBS_TO_OFFER = 3;

/** One answer to which of the unnamed files a lost commit added. */
export interface Selection {
  /** Tells it from the other selections in a history's name. Empty if it is the only one. */
  suffix: string;
  files: Candidate[];
  /** Why they belong in the table. */
  reason: string;
  /** What must have happened, where there are other selections. */
  evidence?: string;
  /** Whether the commit's own metrics count exactly these files. */
  isCounted?: boolean;
  /** Files that no later commit may take either. */
  rejected: Candidate[];
  /** Those of them whose rows a later file repeats. */
  superseded?: Candidate[];
}

/** What the commit's metrics leave unaccounted for. */
export interface Wanted {
  files?: number;
  rows?: number;
}

const writerId = ({ path }: { path: string }) => UUID.exec(baseName(path))?.[0];
const partOf = ({ path }: { path: string }) => /^part-(\d+)-/.exec(baseName(path))?.[1];
/** A task writes each of its file numbers once into a folder. */
const slotOf = ({ path }: { path: string }) => path.replace(UUID, '');

/** Splits files, oldest first, wherever the writer changes, a slot repeats or a pause is long. */
function splitIntoJobs(
  files: Candidate[],
  longestPause: number,
  slotsRepeat: boolean,
): Candidate[][] {
  const jobs: Candidate[][] = [];
  let [ids, slots] = [new Set<string | undefined>(), new Set<string>()];
  for (const file of files) {
    const job = jobs.at(-1);
    const last = job?.at(-1);
    const isSameWriter = writerId(file) !== undefined && ids.has(writerId(file));
    const continues =
      last?.writer === file.writer &&
      file.modified - last.modified <= longestPause &&
      (slotsRepeat || !slots.has(slotOf(file)));
    if (job && (isSameWriter || continues)) job.push(file);
    else {
      jobs.push([file]);
      [ids, slots] = [new Set(), new Set()];
    }
    ids.add(writerId(file));
    slots.add(slotOf(file));
  }
  return jobs;
}

/** The part numbers that one writer's files skip, as the paths of those files. */
export function skippedParts(files: { path: string }[]): string[] {
  const numbered = files.filter((file) => writerId(file) && partOf(file));
  const byWriter = groupsByKey(
    numbered,
    (file) => `${folderOf(file.path)}/${writerId(file) ?? ''}`,
  );
  return [...byWriter.values()].flatMap((group) => {
    const parts = new Set(group.map((file) => Number(partOf(file))));
    const skipped = [...parts].find((part) => part > 0 && !parts.has(part - 1));
    const path = group[0]?.path ?? '';
    return group.length > 1 && skipped !== undefined
      ? path.replace(/part-\d+-(?=[^/]*$)/, `part-${String(skipped - 1).padStart(5, '0')}-`)
      : [];
  });
}

function counted(
  { candidates, earlier }: Traces,
  own: Candidate[],
  { files, rows }: Wanted,
): Candidate[] | null {
  if (files === undefined) return null;
  for (const pool of [own, candidates, [...earlier, ...candidates]]) {
    const exact =
      rows === undefined ? pool.length === files && pool : onlySubset(pool, { files, rows });
    // A count alone does not make another writer's file the commit's.
    if (exact && (rows !== undefined || pool === own)) return exact;
  }
  return null;
}

/** How many lost commits, from this one on, the period's files may belong to. */
function sharers({ survey, version }: LostCommit, { hasLaterFiles }: Traces): number[] {
  const versions = [version];
  for (
    let next = version + 1;
    !hasLaterFiles && next <= survey.latest && !survey.commits.has(next);
    next++
  )
    versions.push(next);
  return versions;
}

/** Every answer that fits. `known` are the files that the commit is known to have written. */
export async function selectFiles(
  lost: LostCommit,
  traces: Traces,
  comparison: RowComparison,
  { known, wanted }: { known: Add[]; wanted: Wanted },
): Promise<Selection[]> {
  const { survey } = lost;
  const { candidates, ownWriters, usualWriters, period } = traces;
  const reason = period.isTimed
    ? 'Nothing names it, and it was written between the commits around the lost one.'
    : 'Nothing names it. File times have been reset, so they cannot tell whose it is.';
  const only = (files: Candidate[], rest: Partial<Selection> = {}): Selection[] => [
    { suffix: '', files, reason, rejected: [], ...rest },
  ];
  if (wanted.files === 0) return only([], { isCounted: true });
  // A commit has one writer, and a table seldom changes its writer.
  const writers = ownWriters.size > 0 ? ownWriters : usualWriters;
  const own = candidates.filter(({ writer }) => writers.size === 0 || writers.has(writer));
  const exact = counted(traces, own, wanted);
  if (exact) {
    const why = "Nothing names it, and it makes up the count in the commit's own metrics.";
    return only(exact, { reason: why, isCounted: true });
  }
  const isForeign = own.length === 0 && ownWriters.size === 0 && wanted.rows === undefined;
  const pool = isForeign ? candidates : own;
  const slotsRepeat = [...survey.commits.values()].some(
    ({ adds }) => new Set(adds.map(slotOf)).size < adds.length,
  );
  const split = (files: Candidate[]) => splitIntoJobs(files, period.longestPause, slotsRepeat);
  const commits = sharers(lost, traces).length;

  // Only files with a writer's random names can be retries. Others were converted, and all count.
  const retries =
    commits > 1 && split(pool).length > 1 && split(pool).length <= commits
      ? []
      : pool.filter(writerId);
  const repeated = new Set(await comparison.superseded(retries.map(({ add }) => add)));
  const superseded = pool.filter(({ add }) => repeated.has(add));
  const jobs = split(pool.filter(({ add }) => !repeated.has(add)));
  const rejected = [
    ...superseded,
    ...candidates.filter((file) => commits === 1 && !pool.includes(file)),
  ];
  const all = jobs.flat();

  const anchors = await withEntries(
    survey,
    known.map((add) => ({ location: survey.locationOf(add) })),
  );
  const isBeside = (job: Candidate[]) =>
    anchors.length === 0 ||
    job.some((file) =>
      anchors.some(({ modified }) => Math.abs(modified - file.modified) <= period.longestPause),
    );
  const fits = (files: Candidate[]) =>
    files.length <= (wanted.files ?? Infinity) &&
    files.reduce((rows, file) => rows + file.rows, 0) <= (wanted.rows ?? Infinity);
  const [first = []] = jobs;
  if (all.length === 0) return only([], { rejected, superseded });
  if (!isForeign && jobs.length <= commits && fits(first) && isBeside(first))
    return only(first, { rejected, superseded });
  if (!isForeign && jobs.length < commits) return only([], { rejected, superseded });

  const option = (suffix: string, files: Candidate[], evidence: string): Selection => ({
    suffix,
    files,
    reason,
    evidence,
    superseded,
    // Later lost commits may have written what follows.
    rejected: [
      ...rejected,
      ...all.filter(
        (file) =>
          !files.includes(file) && (commits === 1 || file.modified < (files[0]?.modified ?? 0)),
      ),
    ],
  });
  const others = (files: Candidate[]) => plural(all.length - files.length, 'file');
  const unlisted =
    jobs.length > JOBS_TO_OFFER
      ? ` They look like ${jobs.length} jobs, of which only the last ${JOBS_TO_OFFER} are offered alone.`
      : '';
  const options = [
    option(
      '-all',
      all,
      `It wrote the ${plural(all.length, 'unnamed file')} of its time.${unlisted}`,
    ),
    ...(jobs.length > 1 ? jobs : [])
      .map((job, index) =>
        option(
          `-job${index + 1}`,
          job,
          `It wrote ${plural(job.length, 'file')}, and another job left ${others(job)}.`,
        ),
      )
      .slice(-JOBS_TO_OFFER),
    ...(isForeign || anchors.length > 0 || wanted.files !== undefined
      ? [option('-none', [], `A job that never committed left the ${others([])}.`)]
      : []),
  ];
  const fitting = options.filter(({ files }) => fits(files));
  // Where metrics count files that are gone, a job that fits them is likelier than none.
  const likely = fitting.filter(
    ({ files }) => files.length > 0 || isForeign || wanted.files === undefined,
  );
  return likely.length > 0 ? likely : fitting;
}
