import type { Contention, Race, TrailCommit, WriterTally } from '../../../contract/conflicts';
import { LakewrightError } from '../../../contract/errors';
import { plural } from '../../../contract/text';
import { partitionOf } from '../../conflicts/clashes';
import { forkOf, labelOf, type ConflictContext } from '../../conflicts/fork';
import type { CommitTrace } from '../../model/conflict-checker';
import { among, type ReadWriteSet } from '../../model/read-write-set';
import type { Snapshot } from '../../model/snapshot';
import type { Table } from '../../model/table';
import { groupBy } from '../../util/collections';
import { mapBounded } from '../../util/concurrency';
import type { Task } from '../../util/task';

/** A rewrite this soon after another writer's commit to its partition may be a retry. */
const RETRY_WINDOW = 120_000;
const RETRY_LOOKBACK = 20;
/** A commit is checked against at most this many concurrent commits, the newest ones. */
const MOST_PASSED = 100;

export function conflictContextOf(table: Table, base: Snapshot): ConflictContext {
  const { conflictChecker, location, traits } = table;
  return { check: conflictChecker.check, base, root: location, versionNoun: traits.versionNoun };
}

function shared(trace: CommitTrace, others: CommitTrace[]): string[] {
  const theirs = new Set(others.flatMap(({ partitions }) => partitions));
  return trace.partitions.filter((partition) => theirs.has(partition));
}

/**
 * Guesses the commit that this one lost to. Only a commit that replaces files can have lost.
 * `earlier` are the commits that it saw.
 */
function likelyWinner(trace: CommitTrace, earlier: CommitTrace[]): CommitTrace | undefined {
  if (!trace.causes.some((rule) => rule === 'both-removed' || rule === 'rows-deleted')) return;
  const since = Date.parse(trace.timestamp) - RETRY_WINDOW;
  return earlier.findLast(
    (other) =>
      other.writer !== trace.writer &&
      Date.parse(other.timestamp) >= since &&
      shared(trace, [other]).length > 0,
  );
}

function toTrailCommit(traces: CommitTrace[], index: number): TrailCommit {
  const trace = traces[index] as CommitTrace;
  const { timestamp, readVersion, evidence, passed, partitions } = trace;
  const before = (count: number) => traces.slice(Math.max(0, index - count), index);
  const winner = passed === 0 ? likelyWinner(trace, before(RETRY_LOOKBACK)) : undefined;
  return {
    ...labelOf(trace),
    timestamp,
    readVersion,
    evidence,
    passed,
    partitions,
    contested: shared(trace, winner ? [winner] : before(Math.min(passed, MOST_PASSED))),
    mayHaveLostTo: winner?.id ?? null,
  };
}

function tallyWriters(commits: TrailCommit[]): WriterTally[] {
  return groupBy(commits, ({ writer }) => JSON.stringify(writer))
    .map((own) => ({
      name: own[0]?.writer ?? null,
      commits: own.length,
      races: own.filter(({ passed }) => passed > 0).length,
      unrecorded: own.filter(({ evidence }) => evidence !== 'recorded').length,
    }))
    .sort((left, right) => right.commits - left.commits);
}

function tallyPartitions(commits: TrailCommit[]): Contention['partitions'] {
  const tallies = new Map<string, Contention['partitions'][number]>();
  for (const { partitions, contested } of commits) {
    const isContested = new Set(contested);
    for (const name of partitions) {
      const tally = tallies.get(name) ?? { name, commits: 0, contested: 0 };
      tally.commits++;
      if (isContested.has(name)) tally.contested++;
      tallies.set(name, tally);
    }
  }
  return [...tallies.values()].sort(
    (left, right) => right.contested - left.contested || right.commits - left.commits,
  );
}

export async function contention(table: Table, limit: number, task: Task): Promise<Contention> {
  const { traces, hasMore } = await table.conflictChecker.traces({ limit }, task);
  const commits = traces.map((_, index) => toTrailCommit(traces, index));
  return { commits, writers: tallyWriters(commits), partitions: tallyPartitions(commits), hasMore };
}

function verdictOn(commit: TrailCommit, isClear: boolean, noun: string): string {
  const { passed, readVersion, evidence, mayHaveLostTo } = commit;
  if (passed > 0) {
    const race = `It read ${noun} ${readVersion ?? ''}, and ${plural(passed, 'commit')} landed before it did.`;
    return isClear
      ? `${race} Nothing that it relied on had changed, so it went on top.`
      : `${race} By the standard rules it would have been stopped: its writer checks less, or more finely.`;
  }
  if (mayHaveLostTo !== null) {
    const outcome = isClear ? 'would have landed anyway' : 'would have been stopped as shown';
    return `It rewrote a partition just after another writer had written there. A first try from before ${noun} ${mayHaveLostTo} ${outcome}.`;
  }
  return evidence === 'recorded'
    ? `It raced nobody: no commit landed between its read and itself.`
    : `Its writer records no read ${noun}, so the log cannot tell whether it raced.`;
}

function caveats({ evidence, passed, mayHaveLostTo }: TrailCommit, noun: string): string[] {
  const notes = [
    evidence === 'inferred' &&
      `The ${noun} that it read is inferred from its number of attempts. It may have read an earlier one.`,
    passed > MOST_PASSED && `Only the last ${MOST_PASSED} of those commits were checked.`,
    mayHaveLostTo !== null &&
      'A loser leaves no entry in the log, so that first try is inferred from timing, and may never have happened.',
  ];
  return notes.filter((note) => note !== false);
}

/** Reconstructs a retried commit's first attempt, on the files that the winner replaced. */
function firstTry(landed: ReadWriteSet, winner: ReadWriteSet): ReadWriteSet {
  const fromWinner = new Set(among(landed.removes, winner.adds));
  const partitions = new Set([...fromWinner].map(partitionOf));
  const removes = [
    ...landed.removes.filter((file) => !fromWinner.has(file)),
    ...winner.removes.filter((file) => partitions.has(partitionOf(file))),
  ];
  const { reads } = landed;
  const files = [...removes, ...landed.marks];
  return { ...landed, removes, reads: 'files' in reads ? { ...reads, files } : reads };
}

/** Runs the conflict check again on a commit and those that landed while it ran. */
export async function explainRace(table: Table, version: string, task: Task): Promise<Race> {
  const { conflictChecker, traits } = table;
  const limit = MOST_PASSED + 1;
  const { traces } = await conflictChecker.traces({ until: version, limit }, task);
  if (traces.length === 0) {
    throw new LakewrightError('version-unavailable', `The log no longer holds commit ${version}.`, {
      hint: 'Choose one from the history.',
    });
  }
  const commit = toTrailCommit(traces, traces.length - 1);
  const raced =
    commit.passed > 0
      ? traces.slice(-1 - Math.min(commit.passed, MOST_PASSED), -1)
      : traces.filter(({ id }) => id === commit.mayHaveLostTo);
  const notes = caveats(commit, traits.versionNoun);
  const [first] = raced;
  if (!first)
    return { commit, fork: null, explanation: verdictOn(commit, true, traits.versionNoun), notes };

  const ours = await conflictChecker.past(commit.id, task);
  const winningCommits = await mapBounded(raced, ({ id }) => conflictChecker.past(id, task), 4);
  const after = await table.snapshot(first.id, task);
  const [winner] = winningCommits;
  const judged =
    commit.passed === 0 && winner
      ? firstTry(ours.readWriteSet, winner.readWriteSet)
      : ours.readWriteSet;
  const fork = {
    ...forkOf(conflictContextOf(table, after), judged, winningCommits),
    baseVersion: commit.passed > 0 ? commit.readVersion : after.parent,
  };
  const explanation = verdictOn(commit, fork.verdict !== 'conflict', traits.versionNoun);
  return { commit, fork, explanation, notes: [...notes, ...ours.notes] };
}
