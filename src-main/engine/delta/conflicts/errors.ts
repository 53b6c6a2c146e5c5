import { errorsOf, type ErrorPattern, type WinnerClues } from '../../model/conflict-checker';

export const DELTA_ERRORS: ErrorPattern[] = [
  ...errorsOf('Spark', [
    [/Concurrent_?Append|Files were added to .{0,300}? by a concurrent update/i, 'data-added'],
    [/Concurrent_?Delete_?Read/i, 'read-removed'],
    [/Concurrent_?Delete_?Delete/i, 'both-removed'],
    [/ProtocolChangedException|DELTA_PROTOCOL_CHANGED/, 'protocol-changed'],
    [/MetadataChangedException|DELTA_METADATA_CHANGED/, 'metadata-changed'],
    [/conflicting transaction added a metadata domain|added metadata domain/i, 'same-domain'],
    [/ConcurrentTransactionException|DELTA_CONCURRENT_TRANSACTION/, 'same-transaction'],
    [/ConcurrentWriteException|DELTA_CONCURRENT_WRITE/, 'table-moved-on'],
  ]),
  ...errorsOf('delta-rs', [
    [/concurrent transactions? added new data/i, 'data-added'],
    [/concurrent transaction deleted data this operation read/i, 'read-removed'],
    [/concurrent transaction deleted the same data/i, 'both-removed'],
    [/Metadata changed since last commit/i, 'metadata-changed'],
    [/Protocol changed/i, 'protocol-changed'],
    [/Concurrent transaction failed/i, 'same-transaction'],
    [/version \d+ already exists|Failed to commit transaction: \d+/i, 'table-moved-on'],
  ]),
];

/** Spark names the version, or quotes the winner's `commitInfo`. delta-rs seldom does either. */
export function deltaClues(error: string): WinnerClues {
  const commitInfo = error.split('Conflicting commit:')[1] ?? '';
  // The parameters of a restore hold a "version" and a "timestamp" too, after the commit's own.
  const [start = ''] = commitInfo.split('operationParameters');
  const version =
    /committed at version (\d+)/.exec(error) ??
    /version (\d+) already exists/.exec(error) ??
    /\bversion\\?": ?(\d+)/.exec(start);
  const stamp =
    /txnId\\?": ?\\?"([\w-]{36})/.exec(commitInfo) ?? /\btimestamp\\?": ?(\d+)/.exec(start);
  return { versions: version?.slice(1, 2) ?? [], stamp: stamp?.[1] };
}
