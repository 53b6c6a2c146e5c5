import { stripVTControlCharacters } from 'node:util';
import type {
  CommitLabel,
  ConflictRule,
  ErrorExplanation,
  SimulatedOperation,
  WinnerCandidate,
} from '../../../contract/conflicts';
import { LakewrightError, orElse } from '../../../contract/errors';
import { listed, plural } from '../../../contract/text';
import { labelOf } from '../../conflicts/fork';
import { outlineOf } from '../../conflicts/outline';
import type { EngineContext } from '../../context';
import type { CommitTrace, WinnerClues } from '../../model/conflict-checker';
import { targetsOf } from '../../model/read-write-set';
import type { Table } from '../../model/table';
import { baseName } from '../../storage/locations';
import type { Task } from '../../util/task';
import { RULE_GUIDE } from './rule-guide';
import { explainStreamFailure } from './stream-restarts';
import { couldStop, FILE_RULES, unlessGone } from './winner-candidates';

const COMMITS_SEARCHED = 2000;
const ROW_DELETES_SEARCHED = 50;
const MOST_CHECKED = 50;
const MOST_SHOWN = 10;

type Finding = Pick<ErrorExplanation, 'evidence' | 'basis'> & {
  /** Newest first. */
  commits: CommitLabel[];
  files?: string[];
};

interface Search {
  table: Table;
  rule: ConflictRule;
  /** Newest first. */
  traces: CommitTrace[];
  job: SimulatedOperation | undefined;
  task: Task;
}

const unfound = (basis: string): Finding => ({ commits: [], evidence: 'unrecorded', basis });

/** The commits that led to a version, newest first. None if the table does not have it. */
async function tracesUpTo(
  { table, task }: Search,
  until: string,
  limit: number,
): Promise<CommitTrace[]> {
  const found = await table.conflictChecker
    .traces({ until, limit }, task)
    .catch(orElse(null, 'version-unavailable', 'invalid-input'));
  return found?.traces.toReversed() ?? [];
}

async function byVersion(search: Search, { versions }: WinnerClues): Promise<Finding | undefined> {
  if (versions.length === 0) return undefined;
  const noun = search.table.traits.versionNoun;
  const commits: CommitLabel[] = [];
  for (const version of versions.slice(0, MOST_SHOWN))
    commits.push(...(await tracesUpTo(search, version, 1)).filter(({ id }) => id === version));
  if (commits.length === 0) {
    return unfound(
      `The error names ${noun} ${listed(versions)}, which this table's history does not have. It may have expired, or the error may be from another table.`,
    );
  }
  const basis = `The error names ${commits.length > 1 ? 'each of these' : `this ${noun}`}.`;
  return { commits, evidence: 'recorded', basis };
}

function byStamp({ traces }: Search, { stamp }: WinnerClues): Finding | undefined {
  if (stamp === undefined) return undefined;
  const winner = traces.find(({ stamps }) => stamps?.includes(stamp));
  if (winner)
    return {
      commits: [winner],
      evidence: 'recorded',
      basis: "The error quotes this commit's own record.",
    };
  return unfound(
    'The error quotes a commit that is not among the recent ones. It may be from another table.',
  );
}

async function byFiles(
  { table, rule, traces, task }: Search,
  text: string,
): Promise<Finding | undefined> {
  const names = new Set(text.match(/[^\s/\\'"[\]{}(),]{1,255}\.(?:parquet|orc|avro|puffin)\b/g));
  if (names.size === 0) return undefined;
  const found: { trace: CommitTrace; files: string[] }[] = [];
  const candidates = traces.filter(({ causes }) => causes.includes(rule));
  for (const [index, trace] of candidates.entries()) {
    const own = rule === 'data-added' || rule === 'rows-deleted' ? trace.added : trace.removed;
    let files = own.filter((name) => names.has(name));
    // The error may name the data file, where the commit names only the delete file.
    if (files.length === 0 && rule === 'rows-deleted' && index < ROW_DELETES_SEARCHED) {
      const { readWriteSet } = await table.conflictChecker.past(trace.id, task);
      files = targetsOf(readWriteSet)
        .map(({ location }) => baseName(location))
        .filter((name) => names.has(name));
    }
    if (files.length > 0) found.push({ trace, files });
  }
  if (found.length === 0) {
    return unfound(
      'No recent commit of this table touched the files that the error names. It may have expired, or the error may be from another table.',
    );
  }
  const files = found.flatMap((one) => one.files);
  // A file that several commits touched does not say which of them the job met.
  const isShared = new Set(files).size < files.length;
  return {
    commits: found.map(({ trace }) => trace),
    files: [...new Set(files)],
    evidence: isShared ? 'inferred' : 'recorded',
    basis: isShared
      ? 'Each of these touched files that the error names, and it does not say when the job ran.'
      : `The error names files that ${found.length > 1 ? 'each of these' : 'this commit'} touched.`,
  };
}

const ofKind = ({ rule }: Search, traces: CommitTrace[]) =>
  traces.filter(({ causes }) => rule === 'table-moved-on' || causes.includes(rule));

/** The candidate commits that the conflict checker does not rule out, and a summary of that. */
async function narrowed(
  { table, rule, job, task }: Search,
  candidates: CommitLabel[],
): Promise<{ commits: CommitLabel[]; verdict: string }> {
  const turnsOnJob = FILE_RULES.includes(rule) || rule === 'table-moved-on';
  const checked = candidates.slice(0, MOST_CHECKED);
  const fitting: CommitLabel[] = [];
  for (const commit of checked) {
    const isChecked = turnsOnJob && (job !== undefined || rule !== 'table-moved-on');
    if (!isChecked || (await couldStop(table, commit.id, rule, job, task))) fitting.push(commit);
  }
  const commits = fitting.length > 0 ? fitting : checked;
  const sentences = [
    fitting.length === 0 &&
      'By our checker none conflicts with the job, so none is singled out. Its engine may be stricter.',
    fitting.length === 1 && checked.length > 1 && 'The checker rules out all but this one.',
    fitting.length > 1 && `${plural(fitting.length, 'commit')} could each have stopped it.`,
    fitting.length > 1 && turnsOnJob && !job && 'Say what the job did to narrow them down.',
    commits.length > MOST_SHOWN && `The newest ${MOST_SHOWN} are shown.`,
    candidates.length > checked.length && `Only the newest ${MOST_CHECKED} were checked.`,
  ];
  return { commits, verdict: sentences.filter(Boolean).join(' ') };
}

/** Searches between the version that the job read and the one that its first commit attempt met. */
async function bySpan(search: Search, { after, until }: WinnerClues): Promise<Finding | undefined> {
  if (after === undefined) return undefined;
  const { table, rule, traces } = search;
  const read = `${table.traits.versionNoun} ${after}`;
  const upTo = until === undefined ? [] : await tracesUpTo(search, until, COMMITS_SEARCHED);
  const line = upTo.length > 0 ? upTo : traces;
  const before = (all: CommitTrace[], version: string | undefined) =>
    all.slice(
      0,
      Math.max(
        0,
        all.findIndex(({ id }) => id === version),
      ),
    );
  const span = before(line, after);
  // A job that tries again is checked against what has landed in the meantime too.
  const later = rule === 'table-moved-on' ? [] : ofKind(search, before(traces, until));
  const fitting = ofKind(search, span);
  const candidates = fitting.length > 0 ? fitting : later;
  if (span.length === 0) {
    return unfound(
      `The job had read ${read}, and this table's history does not show what followed. It may have expired or been rolled back, or the error may be from another table.`,
    );
  }
  if (candidates.length === 0) return undefined;
  if (fitting.length === 1 && later.length === 0) {
    const basis = `The job had read ${read}, and only this one could have stopped it.`;
    return { commits: fitting, evidence: 'recorded', basis };
  }
  const { commits, verdict } = await narrowed(search, candidates);
  const basis = [
    `The job had read ${read}, and ${plural(span.length, 'commit')} landed before it tried to commit. The error does not say which it met.`,
    verdict,
    fitting.length > 0 && later.length > 0 && 'Its last try may also have met a later commit.',
  ];
  return { commits, evidence: 'inferred', basis: basis.filter(Boolean).join(' ') };
}

async function byKind(search: Search): Promise<Finding> {
  const { table, rule, traces, task } = search;
  let candidates: CommitLabel[] = ofKind(search, traces);
  // Not every format makes a version for a change of schema.
  if (candidates.length === 0 && (rule === 'metadata-changed' || rule === 'history-gone')) {
    const wanted = rule === 'metadata-changed' ? ['schema'] : ['restore', 'maintenance'];
    const history = await table.history({ limit: COMMITS_SEARCHED }, task);
    candidates = history.commits.filter(({ category }) => wanted.includes(category));
  }
  if (candidates.length === 0) {
    return unfound(
      'The error names no commit, and none of the recent ones could have caused it. It may be from another table.',
    );
  }
  const { commits, verdict } = await narrowed(search, candidates);
  const basis = `The error names no commit, and does not say when the job ran. ${verdict}`;
  return { commits, evidence: 'inferred', basis: basis.trim() };
}

/** Finds the commit behind another engine's exception. */
export async function explainError(
  context: EngineContext,
  table: Table,
  { text: pasted, job }: { text: string; job?: SimulatedOperation },
  task: Task,
): Promise<ErrorExplanation> {
  const { conflictChecker, traits } = table;
  // Terminals colour a message, and wrap it wherever they like.
  const text = stripVTControlCharacters(pasted).replace(/\s+/g, ' ');
  const stopped = await table.explainStream(text, task);
  if (stopped) return explainStreamFailure({ context, table, task }, stopped);
  const known = conflictChecker.errorPatterns.find(({ pattern }) => pattern.test(text));
  if (!known) {
    const fault = text.trim()
      ? `is not one of ${traits.title}'s conflict errors, or of a stream's`
      : 'is empty';
    throw new LakewrightError('invalid-input', `The text ${fault}.`, {
      hint: 'Paste the whole exception, with its message and any "Caused by" lines, for the table that the job wrote to or the stream read.',
    });
  }
  const { engine, rule } = known;
  const { traces } = await conflictChecker.traces({ limit: COMMITS_SEARCHED }, task);
  const search = { table, rule, traces: traces.toReversed(), job, task };
  const clues = conflictChecker.cluesIn(text);
  const {
    commits,
    files = [],
    ...how
  } = (await byVersion(search, clues)) ??
  byStamp(search, clues) ??
  (FILE_RULES.includes(rule) ? await byFiles(search, text) : undefined) ??
  (await bySpan(search, clues)) ??
  (await byKind(search));
  const suspects: WinnerCandidate[] = [];
  for (const commit of commits.slice(0, MOST_SHOWN)) {
    const past =
      commit.version === null
        ? null
        : await conflictChecker.past(commit.version, task).catch(unlessGone);
    suspects.push({ ...labelOf(commit), change: past && outlineOf(past.readWriteSet) });
  }
  const [winner = null, ...others] = suspects;
  return {
    engine,
    rule,
    ...RULE_GUIDE[rule],
    winner,
    ...how,
    files,
    alternatives: others,
  };
}
