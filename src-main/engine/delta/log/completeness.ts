import { plural } from '../../../contract/text';
import { isJsonObject, jsonText, member, type JsonObject } from '../../codecs/json';
import { recordCount } from '../statistics';
import type { Actions } from './actions';

/** Each metric under its names in Spark and in delta-rs. */
const METRICS = {
  adds: [
    'numFiles',
    'numAddedFiles',
    'numTargetFilesAdded',
    'numFilesAdded',
    'numRestoredFiles',
    'numRestoredFile',
    'num_added_files',
    'num_target_files_added',
  ],
  removes: [
    'numRemovedFiles',
    'numTargetFilesRemoved',
    'numFilesRemoved',
    'numRemovedFile',
    'num_removed_files',
    'num_target_files_removed',
  ],
  vectors: ['numDeletionVectorsAdded', 'numTargetDeletionVectorsAdded'],
  rows: ['numOutputRows', 'num_added_rows', 'num_output_rows'],
  copied: ['numCopiedRows', 'num_copied_rows'],
  deleted: ['numDeletedRows', 'num_deleted_rows'],
  updated: ['numUpdatedRows', 'num_updated_rows'],
  mergeCopied: ['numTargetRowsCopied', 'num_target_rows_copied'],
  mergeDeleted: ['numTargetRowsDeleted', 'num_target_rows_deleted'],
  mergeUpdated: ['numTargetRowsUpdated', 'num_target_rows_updated'],
};
const CHANGED_ROWS = ['deleted', 'updated', 'mergeDeleted', 'mergeUpdated'] as const;
/** Of two names for one metric, the earlier counts. */
const METRIC_NAMES = new Map(
  Object.entries(METRICS).flatMap(([metric, names]) =>
    names.map((name, rank) => [name, { metric, rank }] as const),
  ),
);
/** Operations whose file metrics count actions. Others use the same names for other things. */
const COUNTS_ACTIONS =
  /^(?:WRITE|STREAMING UPDATE|DELETE|UPDATE|MERGE|OPTIMIZE|RESTORE|TRUNCATE|.*TABLE AS SELECT)$/;
const CHANGES_METADATA =
  /^(?:(?:ADD|DROP|REPLACE) COLUMNS|(?:CHANGE|RENAME) COLUMN|ADD CONSTRAINT)$/;

/** What a commit's own metrics say that it holds. Anything absent is not stated. */
export interface ExpectedCounts {
  adds?: number;
  removes?: number;
  /** Adds that only give a file another deletion vector. They are not among `adds`. */
  vectors?: number;
  /** The rows in the files that the commit wrote. */
  rows?: number;
  /** The live rows of the files that a delete, update or merge without vectors removed. */
  rewrittenRows?: number;
}

export function operationOf(commitInfo: JsonObject | undefined): string {
  return jsonText(commitInfo?.operation ?? '').toUpperCase();
}

/** Whether the operation is one that writes data files, or is not known. */
export function mayWriteFiles(commitInfo: JsonObject | undefined): boolean {
  const operation = operationOf(commitInfo);
  return (
    COUNTS_ACTIONS.test(operation) || /^(?:|CONVERT|CLONE|COPY INTO|REORG|REPAIR)$/.test(operation)
  );
}

export function isAppend(commitInfo: JsonObject | undefined): boolean {
  const mode = member(commitInfo?.operationParameters, 'mode');
  return commitInfo?.isBlindAppend === true || mode === 'Append';
}

export function expectationOf(commitInfo: JsonObject | undefined): ExpectedCounts {
  if (!COUNTS_ACTIONS.test(operationOf(commitInfo))) return {};
  const metrics = commitInfo?.operationMetrics;
  const stated = new Map<string, { rank: number; value: number }>();
  for (const [key, json] of Object.entries(isJsonObject(metrics) ? metrics : {})) {
    const { metric = '', rank = 0 } = METRIC_NAMES.get(key) ?? {};
    const text = metric && jsonText(json ?? '');
    if (/^\d{1,15}$/.test(text) && rank < (stated.get(metric)?.rank ?? Infinity))
      stated.set(metric, { rank, value: Number(text) });
  }
  const metric = (name: keyof typeof METRICS) => stated.get(name)?.value;
  const [copied, vectors] = [metric('copied'), metric('vectors')];
  const changed = CHANGED_ROWS.flatMap((name) => metric(name) ?? []);
  const kept = copied ?? metric('mergeCopied') ?? 0;
  return {
    adds: metric('adds'),
    removes: metric('removes'),
    vectors,
    rewrittenRows:
      changed.length === 0 || vectors ? undefined : changed.reduce((all, rows) => all + rows, kept),
    rows: metric('rows') ?? (copied === undefined ? undefined : copied + (metric('updated') ?? 0)),
  };
}

/** Whether files that the commit says it wrote are not among its actions. */
export function lacksAdds({ adds, changeFiles }: Actions, expected: ExpectedCounts): boolean {
  const written = expected.vectors ? adds.filter((add) => !add.deletionVector) : adds;
  if (written.length + changeFiles.length >= (expected.adds ?? 0)) return false;
  // Spark counts files that came out empty, and leaves them out of the commit.
  const rows = written.reduce((total, add) => total + (recordCount(add) ?? 0), 0);
  return rows < (expected.rows ?? Infinity);
}

export function lacksVectors({ adds }: Actions, expected: ExpectedCounts): boolean {
  return adds.filter((add) => add.deletionVector).length < (expected.vectors ?? 0);
}

/** Evidence that a commit which parses was truncated at a line end. Null if there is none. */
export function shortfall(actions: Actions, version: number): string | null {
  const { commitInfo, adds, removes, protocol, metadata } = actions;
  if (version === 0 && !(protocol && metadata))
    return `it is the first commit, and has no ${protocol ? 'metaData' : 'protocol'} action`;
  // Truncation would have removed a trailing commitInfo.
  if (!actions.opensWithInfo) return null;
  const operation = operationOf(commitInfo);
  if (CHANGES_METADATA.test(operation) && !metadata)
    return `it is a ${operation}, and has no metaData action`;
  const expected = expectationOf(commitInfo);
  const counts = (what: string, stated = 0, held: number) =>
    `its own metrics count ${plural(stated, what)}, and it holds ${held}`;
  if (lacksAdds(actions, expected)) return counts('added file', expected.adds, adds.length);
  if (lacksVectors(actions, expected))
    return counts(
      'deletion vector',
      expected.vectors,
      adds.filter((add) => add.deletionVector).length,
    );
  if (removes.length < (expected.removes ?? 0))
    return counts('removed file', expected.removes, removes.length);
  if (!expected.vectors) return null;
  const removed = new Set(removes.map(({ path }) => path));
  const unpaired = adds.find((add) => add.deletionVector && !removed.has(add.path));
  return unpaired
    ? `it gives ${unpaired.path} a new deletion vector, and does not remove the file's old entry`
    : null;
}

/** Whether the commit could have lost actions that leave the file count and size unchanged. */
export function escapesChecksum(
  { commitInfo, protocol, metadata }: Actions,
  version: number,
): boolean {
  return (
    Boolean(expectationOf(commitInfo).vectors) ||
    CHANGES_METADATA.test(operationOf(commitInfo)) ||
    (version === 0 && !(protocol && metadata))
  );
}

/** Whether the commit's own metrics prove that it has lost no file action. */
export function isVouchedFor({ commitInfo, opensWithInfo, adds, removes }: Actions): boolean {
  if (!commitInfo) return false;
  const expected = expectationOf(commitInfo);

  const hasRemoves =
    expected.removes === undefined ? isAppend(commitInfo) : removes.length >= expected.removes;
  return !opensWithInfo || (hasRemoves && adds.length >= (expected.adds ?? Infinity));
}
