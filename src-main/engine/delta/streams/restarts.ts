import type { RestartPath } from '../../model/streams';
import type { SourceCommit } from './source-commits';

type Options = RestartPath['options'];

const FROM_SCRATCH: RestartPath = {
  id: 'new-checkpoint',
  title: 'Start again from the whole table',
  checkpoint: 'new',
  options: {},
  readsTable: true,
};

const TRACKING_NOTE =
  'The stream stops at each change of schema, to record it. Start it again each time, with a query and a sink that fit the new columns.';

const stops = ({ changesRows, breaks }: SourceCommit) => changesRows || breaks.length > 0;

/** Delivers the commits that are not skipped. Their files are read even if they were removed since. */
function reading(commits: SourceCommit[], isSkipped: (commit: SourceCommit) => boolean) {
  const delivers = commits.filter((commit) => !isSkipped(commit));
  const removed = new Set(commits.flatMap(({ removedPaths }) => removedPaths));
  return {
    delivers,
    skips: commits.filter(isSkipped),
    needs: delivers.flatMap(({ files }) => files.filter(({ add }) => removed.has(add.path))),
  };
}

/** The options that get a stream past the commits' changes of schema. Null if none do. */
function schemaOptions(commits: SourceCommit[]): Options | null {
  const kinds = new Set(commits.flatMap(({ breaks }) => breaks));
  if (kinds.has('untrackable')) return null;
  if (kinds.size === 0) return {};
  const options: Options = { schemaTrackingLocation: '<checkpoint>/schema' };
  for (const kind of kinds) {
    // A version unblocks only the change that it names, so it does for a single change alone.
    const [only, ...others] = commits.filter(({ changesSchema }) => changesSchema);
    options[`allowSourceColumn${kind}`] = only && others.length === 0 ? only.version : 'always';
  }
  return options;
}

/** The ways on from the stream's own checkpoint. */
export function resumptions(commits: SourceCommit[]): RestartPath[] {
  const tracking = schemaOptions(commits);
  if (!tracking) return [];
  const isTracked = Object.keys(tracking).length > 0;
  const changes = commits.filter(({ changesRows }) => changesRows);
  const notes = isTracked ? [TRACKING_NOTE] : [];
  const passing = (option: string, title: string, later: string): RestartPath => ({
    id: option,
    title,
    checkpoint: 'same',
    options: { [option]: 'true', ...tracking },
    ...reading(commits, ({ changesRows }) => changesRows && option === 'skipChangeCommits'),
    notes: [...notes, `While it is set, ${later} without an error.`],
  });
  if (changes.length === 0) {
    const [id, title] = isTracked
      ? ['schemaTrackingLocation', 'Follow the change of schema']
      : ['restart', 'Start the query again, on a new DataFrame'];
    const all = reading(commits, () => false);
    return [{ id, title, checkpoint: 'same', options: tracking, ...all, notes }];
  }
  if (changes.every(({ files }) => files.length === 0))
    return [
      passing('ignoreDeletes', 'Pass over deletes', 'later deletes of whole files pass'),
      passing('skipChangeCommits', 'Skip commits that change rows', 'later changes are skipped'),
    ];
  return [
    passing('skipChangeCommits', 'Skip commits that change rows', 'later changes are skipped'),
    passing('ignoreChanges', 'Deliver the rewritten files', 'later changes repeat rows'),
  ];
}

/** Starts after the last commit that would stop a stream with no other option. */
function startingLater(commits: SourceCommit[], gap: string[]): RestartPath[] {
  const last = commits.findLast(stops) ?? commits.findLast(({ changesSchema }) => changesSchema);
  // A stream takes its schema from its first version, so a change of schema alone may be that one.
  const start = last ? last.number + (last.changesRows ? 1 : 0) : commits[0]?.number;
  if (start === undefined) return [];
  const isFuture = commits.every(({ number }) => number < start);
  return [
    {
      id: 'startingVersion',
      title: isFuture ? 'Start with the next commit' : `Start at version ${start}`,
      checkpoint: 'new',
      options: { startingVersion: isFuture ? 'latest' : String(start) },
      ...reading(commits, ({ number }) => number < start),
      uncounted: gap.length > 0 ? ['lost'] : [],
      notes: [...gap, ...(isFuture ? ['Whatever lands before it starts is missed too.'] : [])],
    },
  ];
}

function changeFeed(commits: SourceCommit[], gap: string[]): RestartPath[] {
  const [first] = commits;
  const isRecorded = commits.every(
    ({ definition, breaks }) => definition.uses('changeDataFeed') && breaks.length === 0,
  );
  if (!first || !isRecorded || !commits.some(({ changesRows }) => changesRows)) return [];
  return [
    {
      id: 'readChangeFeed',
      title: 'Read the change feed',
      checkpoint: 'new',
      options: { readChangeFeed: 'true', startingVersion: first.version },
      needs: reading(commits, ({ changesRows }) => changesRows).needs,
      uncounted: gap.length > 0 ? ['lost'] : [],
      notes: [
        `Every insert, update and delete from version ${first.version} on is delivered. The query must apply them by their _change_type.`,
        ...gap,
      ],
    },
  ];
}

/** `gap` says what a new checkpoint misses before the first of the commits. */
export function freshStarts(commits: SourceCommit[], gap: string[]): RestartPath[] {
  return [...changeFeed(commits, gap), ...startingLater(commits, gap), FROM_SCRATCH];
}
