import { unfoundFailure, type StreamFailure } from '../../model/streams';
import type { Task } from '../../util/task';
import { earliestVersion } from '../log/listing';
import type { DeltaLog } from '../log/log';
import { Versions } from '../versions';
import { isStreamError, parseStreamError, type StreamError } from './errors';
import { freshStarts, resumptions } from './restarts';
import { sourceCommits, type SourceCommit } from './source-commits';

const COMMITS_SEARCHED = 2000;
const OTHER_TABLE = 'The error may be from another table.';

interface Search {
  error: StreamError;
  earliest: number;
  latest: number;
  /** The commits from this version on, as far as the log has them. */
  from: (version: number) => Promise<SourceCommit[]>;
}

/** The ways past `culprit`, counted from the stream's offset if the error quotes it. */
async function stoppedBy(
  { error, earliest, from }: Search,
  culprit: SourceCommit,
  found: Pick<StreamFailure, 'evidence' | 'basis'>,
): Promise<StreamFailure> {
  const { fault, position = Infinity } = error;
  const isKnown = position <= culprit.number && position >= earliest;
  const commits = await from(isKnown ? position : culprit.number);
  const unread = `Anything before version ${isKnown ? position : culprit.version} that it had not yet delivered is missed too.`;
  const gap = isKnown && error.isSettled ? [] : [unread];
  const counted = isKnown
    ? `Counts start at the stream's offset, version ${position}.`
    : `It does not give the stream's offset, so counts start at version ${culprit.version}, and an earlier commit that it has not read may stop it next.`;
  return {
    fault,
    commit: culprit.label,
    evidence: found.evidence,
    basis: `${found.basis} ${counted}`,
    paths: [...resumptions(commits), ...freshStarts(commits, gap)],
  };
}

async function rowsChanged(search: Search): Promise<StreamFailure> {
  const { fault, version = 0 } = search.error;
  if (version < search.earliest) return startGone(search);
  const [commit] = await search.from(version);
  if (commit?.number === version && commit.changesRows)
    return stoppedBy(search, commit, {
      evidence: 'recorded',
      basis: 'The error names this version.',
    });
  const why = commit ? 'changed no row of this table' : 'this table does not have';
  return unfoundFailure(fault, `The error names version ${version}, which ${why}. ${OTHER_TABLE}`);
}

/** The names and plain types in a schema's JSON, which writers lay out differently. */
const signature = (json: string) =>
  (json.replace(/\s/g, '').match(/"(?:name|type)":"[^"]*"/g) ?? []).sort().join();

async function schemaChanged(search: Search): Promise<StreamFailure> {
  const { fault, version, position, readSchema } = search.error;
  const start = version ?? position;
  const commits = await search.from(start ?? search.latest - COMMITS_SEARCHED);
  const breaks = (commit: SourceCommit) => commit.breaks.length > 0;
  const changes = commits.filter((commit) => commit.changesSchema || breaks(commit));
  // After a restart Spark names, or quotes the schema of, the old version that it cannot read.
  const wanted = readSchema && signature(readSchema);
  const quoted = commits.findLast(
    ({ definition }, index) =>
      signature(definition.metadata.schemaString ?? '') === wanted &&
      commits.slice(index + 1).some(breaks),
  );
  const after = quoted ? quoted.number + 1 : start;
  const later = changes.filter(({ number }) => number >= (after ?? Infinity));
  const first = later.find(breaks) ?? later[0];
  if (first) {
    const clue = quoted
      ? 'the schema that the error quotes'
      : `version ${String(start)}, which the error names`;
    return stoppedBy(search, first, {
      evidence: 'recorded',
      basis:
        first.number === version
          ? 'The error names this version.'
          : `This is the first change that a stream cannot pass after ${clue}.`,
    });
  }
  const newest = (readSchema && changes.findLast(breaks)) || changes.at(-1);
  if (!newest)
    return unfoundFailure(fault, `No commit that fits changed this table's schema. ${OTHER_TABLE}`);
  return stoppedBy(search, newest, {
    evidence: 'inferred',
    basis: 'The error names no version, and this is the newest change of schema that fits.',
  });
}

async function startGone(search: Search): Promise<StreamFailure> {
  const { error, earliest, latest, from } = search;
  const fault = 'stream-start-gone';
  const { version, position = 0 } = error;
  if (earliest === 0 || (version ?? 0) > earliest) {
    const has = `This table's log has versions ${earliest} to ${latest}, with none missing from there on.`;
    return unfoundFailure(fault, `${has} ${OTHER_TABLE}`);
  }
  const commits = await from(position);
  // A restart plans its last batch again, so it can fail although it has read all that is gone.
  const lost =
    position >= earliest
      ? `If its last batch, which ends before version ${position}, was not delivered, that is missed.`
      : `What it had not read before version ${commits[0]?.version ?? latest} is missed, and can no longer be counted.`;
  return {
    fault,
    commit: null,
    evidence: 'recorded',
    basis: `The stream needs ${version === undefined ? 'an older version' : `version ${version}`}, and the oldest that the log can rebuild is ${earliest}. A clean-up of the log leaves no commit.`,
    // Spark suggests `failOnDataLoss`, but a restart still fails where its last batch's commits are gone.
    paths: freshStarts(commits, [lost]).reverse(),
  };
}

async function tableReplaced({ error, from }: Search, tableId: string): Promise<StreamFailure> {
  const { fault } = error;
  if (error.tableId !== undefined && error.tableId !== tableId) {
    const ids = `Spark found the table id ${error.tableId}, and this table's is ${tableId}.`;
    return unfoundFailure(fault, `${ids} ${OTHER_TABLE}`);
  }
  const first = (await from(0)).find(({ definition }) => definition.metadata.id === tableId);
  const made = first && (first.number === 0 || first.breaks.length > 0) ? first.label : null;
  return {
    fault,
    commit: made,
    evidence: 'recorded',
    basis: `The stream's checkpoint is for another table id. ${made ? 'This commit gave the table its' : 'The log no longer has the commit that gave it its'} present one.`,
    paths: freshStarts([], []),
  };
}

export async function explainStream(
  log: DeltaLog,
  text: string,
  task: Task,
): Promise<StreamFailure | undefined> {
  if (!isStreamError(text)) return undefined;
  const versions = await Versions.list(log);
  const { id } = (await versions.latest(task)).definition.metadata;
  const error = parseStreamError(text, id);
  const { latest } = versions.listing;
  const earliest = earliestVersion(versions.listing) ?? latest;
  const from = async (version: number) =>
    version > latest ? [] : sourceCommits(versions, Math.max(version, earliest), task);
  if (!error) return undefined;
  const search = { error, earliest, latest, from };
  switch (error.fault) {
    case 'stream-rows-changed':
      return rowsChanged(search);
    case 'stream-schema-changed':
      return schemaChanged(search);
    case 'stream-table-replaced':
      return tableReplaced(search, id);
    default:
      return startGone(search);
  }
}
