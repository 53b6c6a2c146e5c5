import { stripVTControlCharacters } from 'node:util';
import type { CommitLabel, ConflictRule, ErrorExplanation } from '../../../contract/conflicts';
import { hasCode, LakewrightError } from '../../../contract/errors';
import { labelOf } from '../../conflicts/fork';
import { outlineOf } from '../../conflicts/outline';
import type { Task } from '../../model/context';
import { targetsOf } from '../../model/footprint';
import type { Trace, WinnerClues } from '../../model/referee';
import type { Table } from '../../model/table';
import { baseName } from '../../storage/locations';
import { RULE_GUIDE } from './rule-guide';

const COMMITS_SEARCHED = 2000;
const ROW_DELETES_SEARCHED = 50;
const MOST_ALTERNATIVES = 5;

type Finding = Pick<ErrorExplanation, 'evidence' | 'basis'> & {
  /** The winner first. */
  commits: CommitLabel[];
  files?: string[];
};

interface Search {
  table: Table;
  rule: ConflictRule;
  /** Newest first. */
  traces: Trace[];
  task: Task;
}

const certain = (winner: CommitLabel, basis: string, files?: string[]): Finding => ({
  commits: [winner],
  evidence: 'recorded',
  basis,
  files,
});

async function byVersion(
  { table, traces, task }: Search,
  { version, after }: WinnerClues,
): Promise<Finding | undefined> {
  const noun = table.traits.versionNoun;
  const next = traces[traces.findIndex(({ id }) => id === after) - 1];
  if (next)
    return certain(next, `The job had read ${noun} ${after ?? ''}, and this one came next.`);
  const named = version ?? after;
  if (named === undefined) return undefined;
  try {
    const { traces: found } = await table.referee.traces(
      { until: version ?? named, limit: 1 },
      task,
    );
    if (found[0]?.id === version && found[0])
      return certain(found[0], `The error names this ${noun}.`);
  } catch (error) {
    if (!hasCode(error, 'version-unavailable', 'invalid-input')) throw error;
  }
  return {
    commits: [],
    evidence: 'unrecorded',
    basis: `The error names ${noun} ${named}, and this table's history does not show the winner there. It may have expired, or the error may be from another table.`,
  };
}

function byStamp({ traces }: Search, { stamp }: WinnerClues): Finding | undefined {
  if (stamp === undefined) return undefined;
  const winner = traces.find(({ stamps }) => stamps?.includes(stamp));
  if (winner) return certain(winner, "The error quotes this commit's own record.");
  return {
    commits: [],
    evidence: 'unrecorded',
    basis:
      'The error quotes a commit that is not among the recent ones. It may be from another table.',
  };
}

async function byFiles(
  { table, rule, traces, task }: Search,
  text: string,
): Promise<Finding | undefined> {
  const names = new Set(text.match(/[^\s/\\'"[\]{}(),]{1,255}\.(?:parquet|orc|avro|puffin)\b/g));
  if (names.size === 0) return undefined;
  const basis = 'The error names files that this commit touched.';
  const candidates = traces.filter(({ causes }) => causes.includes(rule));
  for (const [index, trace] of candidates.entries()) {
    const own = rule === 'data-added' || rule === 'rows-deleted' ? trace.added : trace.removed;
    let files = own.filter((name) => names.has(name));
    // The error may name the data file, where the commit names only the delete file.
    if (files.length === 0 && rule === 'rows-deleted' && index < ROW_DELETES_SEARCHED) {
      const { footprint } = await table.referee.past(trace.id, task);
      files = targetsOf(footprint)
        .map(({ location }) => baseName(location))
        .filter((name) => names.has(name));
    }
    if (files.length > 0) return certain(trace, basis, files);
  }
  return {
    commits: [],
    evidence: 'unrecorded',
    basis:
      'No recent commit of this table touched the files that the error names. It may have expired, or the error may be from another table.',
  };
}

async function byKind({ table, rule, traces, task }: Search): Promise<Finding> {
  let commits: CommitLabel[] = traces.filter(
    ({ causes }) => rule === 'table-moved-on' || causes.includes(rule),
  );
  // Not every format makes a version for a change of schema.
  if (commits.length === 0 && (rule === 'metadata-changed' || rule === 'history-gone')) {
    const wanted = rule === 'metadata-changed' ? ['schema'] : ['restore', 'maintenance'];
    const history = await table.history({ limit: COMMITS_SEARCHED }, task);
    commits = history.commits.filter(({ category }) => wanted.includes(category));
  }
  return commits.length > 0
    ? {
        commits,
        evidence: 'inferred',
        basis:
          'The error names no commit, so this is the newest one that could have caused it. If the job failed earlier, look at the others.',
      }
    : {
        commits,
        evidence: 'unrecorded',
        basis:
          'The error names no commit, and none of the recent ones could have caused it. It may be from another table.',
      };
}

/** Finds the commit behind another engine's exception. */
export async function explainError(
  table: Table,
  pasted: string,
  task: Task,
): Promise<ErrorExplanation> {
  const { referee, traits } = table;
  // Terminals colour a message, and wrap it wherever they like.
  const text = stripVTControlCharacters(pasted).replace(/\s+/g, ' ');
  const known = referee.errorPatterns.find(({ pattern }) => pattern.test(text));
  if (!known) {
    const fault = text.trim() ? `is not one of ${traits.title}'s conflict errors` : 'is empty';
    throw new LakewrightError('invalid-input', `The text ${fault}.`, {
      hint: 'Paste the whole exception, with its message and any "Caused by" lines, for the table that the job wrote to.',
    });
  }
  const { engine, rule } = known;
  const { traces } = await referee.traces({ limit: COMMITS_SEARCHED }, task);
  const search = { table, rule, traces: traces.toReversed(), task };
  const clues = referee.cluesIn(text);
  const namesFiles = ['data-added', 'both-removed', 'read-removed', 'rows-deleted'].includes(rule);
  const {
    commits,
    files = [],
    ...how
  } = (await byVersion(search, clues)) ??
  byStamp(search, clues) ??
  (namesFiles ? await byFiles(search, text) : undefined) ??
  (await byKind(search));
  const [winner, ...others] = commits.slice(0, MOST_ALTERNATIVES + 1).map(labelOf);
  const past = winner?.version ? await referee.past(winner.version, task) : null;
  return {
    engine,
    rule,
    ...RULE_GUIDE[rule],
    winner: winner ? { ...winner, change: past && outlineOf(past.footprint) } : null,
    ...how,
    files,
    alternatives: others,
  };
}
