import { warning } from '../../../contract/plans';
import type { Selection } from './jobs';
import type { CommitHistory, LostCommit } from './lost-commit';
import { commitPath, lossAt } from './missing-rows';
import type { RepeatedBatch } from './stream-marker';
import type { Traces } from './traces';

/** The histories that put a commit which changes no rows in place of the lost one. */

const UNDONE = warning(
  'commit-undone',
  'The commit is taken back whole. Rows that it deleted come back, and rows that it added or changed are as before it. Run its job again.',
);

function noRows({ partial }: LostCommit) {
  const others = partial.others.filter((action) => 'protocol' in action || 'metaData' in action);
  return { adds: [], removes: [], adopted: [], others };
}

/** Drops all of a partly recovered rewrite. The files that it replaced stay, so no older row is lost. */
export function takenBack(lost: LostCommit, traces: Traces, isCompaction: boolean): CommitHistory {
  return {
    name: `undo-${lost.version}`,
    title: `Commit ${lost.version} is taken back`,
    evidence: ['Part of what it did cannot be found.', 'The rows are as they were before it.'],
    traces: [],
    dismissed: traces.unusable.map(({ location }) => location),
    built: {
      ...noRows(lost),
      grade: isCompaction ? 'inferred' : 'lossy',
      summary:
        'Replace it with a commit that changes no rows: part of what it did cannot be found.',
      losses: isCompaction ? [] : [lossAt(commitPath(lost), null)],
      risks: [UNDONE],
    },
  };
}

/** Leaves out a batch that its stream has since sent again. */
export function sentAgain(
  lost: LostCommit,
  traces: Traces,
  { suffix, files, rejected, evidence }: Selection,
  { appId, batch, version }: RepeatedBatch,
): CommitHistory {
  const why = `It was batch ${batch} of the stream ${appId}, which commit ${version} holds too.`;
  return {
    name: `resent-${lost.version}${suffix}`,
    title: `Commit ${lost.version} was sent again`,
    evidence: [...(evidence === undefined ? [] : [evidence]), why],
    traces: [],
    dismissed: [...files, ...rejected, ...traces.unusable].map(({ location }) => location),
    built: {
      ...noRows(lost),
      grade: 'inferred',
      summary: `Replace it with a commit that changes no rows: its stream sent it again as commit ${version}.`,
      losses: [],
      risks: [warning('taken-for-batch', `${why} Its own files stay out of the table.`)],
    },
  };
}
