import { type Risk, warning } from '../../../contract/plans';
import { jsonInteger, jsonNumber, jsonText, member } from '../../codecs/json';
import type { Add, Transaction } from '../log/actions';
import { operationOf } from '../log/completeness';
import type { LostCommit } from './lost-commit';
import { rowsOf } from './missing-rows';
import type { RowComparison } from './overlap';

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

/** The marker that the parameters of a commit by Spark's own sink spell out. */
function statedBatch({ partial }: LostCommit): { appId: string; version: bigint } | null {
  const [appId, epochId] = ['queryId', 'epochId'].map((key) =>
    jsonText(member(partial.actions.commitInfo?.operationParameters, key) ?? ''),
  );
  return appId && epochId && /^\d+$/.test(epochId) ? { appId, version: BigInt(epochId) } : null;
}

/** A later commit that may hold the lost one's batch. */
export interface RepeatedBatch {
  appId: string;
  batch: bigint;
  version: number;
  /** Unset where only the count of rows agrees, as when a stream stamps rows with the time. */
  isCertain: boolean;
}

/** Engines read past an empty commit, so its stream may have sent the batch again since. */
export async function repeatedBatch(
  lost: LostCommit,
  comparison: RowComparison,
  adds: Add[],
): Promise<RepeatedBatch | null> {
  const { survey, before, partial } = lost;
  const own = [
    ...partial.actions.transactions.map(({ appId, version }) => ({
      appId,
      version: jsonInteger(version),
    })),
    ...[statedBatch(lost) ?? []].flat(),
  ];
  const seen = new Set<string>();
  for (const [version, later] of survey.commitsInOrder()) {
    for (const { appId, version: logged } of version > lost.version ? later.transactions : []) {
      const batch = jsonInteger(logged);
      if (batch === undefined || seen.has(appId)) continue;
      seen.add(appId);
      const found = { appId, batch, version };
      if (own.some((marker) => marker.appId === appId && marker.version === batch))
        return { ...found, isCertain: true };
      const last = jsonInteger(before.transactionActions.get(appId)?.version);
      // A gap in the stream's numbers is the lost commit's own batch.
      if (own.length > 0 || adds.length === 0 || batch !== (last ?? -1n) + 1n) continue;
      const overlap = await comparison.overlap(adds, later.adds);
      if (overlap && overlap.sources.length > 0 && overlap.fresh === 0)
        return { ...found, isCertain: overlap.isExact || overlap.isTelling };
      if (!overlap?.isAllNew && rowsOf(adds) === rowsOf(later.adds))
        return { ...found, isCertain: false };
    }
  }
  return null;
}

/**
 * A stream sends again any batch that the log has no marker for, and skips one that it has. So
 * without its marker a batch lands twice, and with a wrong one the next batch is lost.
 */
export function inferMarkings(lost: LostCommit, removes: Add[]): Marking[] {
  const { survey, version, partial, before } = lost;
  const { transactions, commitInfo } = partial.actions;
  if (transactions.length > 0) return [UNMARKED];
  const stated = statedBatch(lost);
  if (stated) return [{ ...batch(stated.appId, stated.version), risks: [] }];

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
  const batches = commits.flatMap(([, actions]) =>
    actions.transactions.length > 0 ? actions : [],
  );
  const operations = new Set(batches.map((actions) => operationOf(actions.commitInfo)));
  const operation = operationOf(commitInfo);
  // A rebuilt commit does not say what the stream's own operation is.
  const isTold = operations.size > 0 && !operations.has('') && !operations.has('REPAIR');
  if (operation && isTold && !operations.has(operation)) return [UNMARKED];
  const isAlike = removes.length === 0 || batches.some((actions) => actions.removes.length > 0);
  if (streams.length === 1 && sinceFirst.length > 1 && isRegular && isAlike)
    return [batch(only.appId, only.next)];
  return [
    ...streams.map(({ appId, next }, index) => batch(appId, next, `-stream${index + 1}`)),
    { ...UNMARKED, evidence: ['It was not the batch of a stream.'] },
  ];
}
