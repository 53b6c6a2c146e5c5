import { type Risk, warning } from '../../../contract/plans';
import { jsonInteger, jsonNumber, jsonText, member } from '../../codecs/json';
import type { Transaction } from '../log/actions';
import type { LostCommit } from './lost-commit';

const COMMITS_TO_READ = 10;

/** One answer to whether a lost commit was a stream's batch. */
export interface Marking {
  suffix: string;
  evidence: string[];
  txn?: Transaction;
  risks: Risk[];
}

export const UNMARKED: Marking = { suffix: '', evidence: [], risks: [] };

function batch(appId: string, version: bigint, suffix = ''): Marking {
  const message = `The commit is recorded as batch ${version} of the stream ${appId}, which will skip that batch when it starts again. Check that the adopted rows are that batch.`;
  return {
    suffix,
    evidence: [`It was batch ${version} of the stream ${appId}.`],
    txn: { appId, version: jsonNumber(version) },
    risks: [warning('taken-for-batch', message)],
  };
}

/**
 * A stream sends again any batch that the log has no marker for, and skips one that it has. So
 * without its marker a batch lands twice, and with a wrong one the next batch is lost.
 */
export function inferMarkings({ survey, version, partial, before }: LostCommit): Marking[] {
  const { transactions, commitInfo } = partial.actions;
  if (transactions.length > 0) return [UNMARKED];
  const [queryId, epochId] = ['queryId', 'epochId'].map((key) =>
    jsonText(member(commitInfo?.operationParameters, key) ?? ''),
  );
  if (queryId && epochId && /^\d+$/.test(epochId))
    return [{ ...batch(queryId, BigInt(epochId)), risks: [] }];

  const commits = survey.commitsInOrder();
  const continued = new Set(
    commits.flatMap(([each, actions]) =>
      each > version ? actions.transactions.map(({ appId }) => appId) : [],
    ),
  );
  const loads = commits
    .filter(
      ([each, { adds }]) => each < version && adds.some(({ dataChange }) => dataChange !== false),
    )
    .slice(-COMMITS_TO_READ)
    .map(([, actions]) => actions.transactions);
  // A checkpoint keeps the markers of commits that have been cleaned up.
  const recent = loads.length > 0 ? loads.flat() : [...before.transactionActions.values()];
  const streams = [...new Set(recent.map(({ appId }) => appId))].flatMap((appId) => {
    const last = jsonInteger(before.transactionActions.get(appId)?.version);
    return last === undefined || continued.has(appId) ? [] : { appId, next: last + 1n };
  });
  const [only] = streams;
  if (!only) return [UNMARKED];
  const sinceFirst = loads.slice(loads.findIndex((markers) => markers.length > 0));
  const isRegular = sinceFirst.every(
    ([marker], index) =>
      marker?.appId === only.appId &&
      jsonInteger(marker.version) === only.next - BigInt(sinceFirst.length - index),
  );
  if (streams.length === 1 && sinceFirst.length > 1 && isRegular)
    return [batch(only.appId, only.next)];
  return [
    ...streams.map(({ appId, next }, index) => batch(appId, next, `-stream${index + 1}`)),
    { ...UNMARKED, evidence: ['It was not the batch of a stream.'] },
  ];
}
