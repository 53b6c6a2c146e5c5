import { LakewrightError, unsafe } from '../../contract/errors';
import type { Commit } from '../../contract/history';
import type { CommitOutcome } from './commit';

/** Commit outcomes and their wording, shared by both formats. */

export type Conflict = CommitOutcome & { outcome: 'conflicted' };

/** `winners` are newest first. */
export function conflictWith(winners: Commit[]): Conflict {
  const first = winners.at(-1);
  const by = first?.writer ? ` by ${first.writer}` : '';
  const more = winners.length > 1 ? `, and ${winners.length - 1} more,` : '';
  const who = first
    ? `${first.operation}${by}${first.version === null ? '' : ` (${first.version})`}${more}`
    : 'Another change';
  return {
    outcome: 'conflicted',
    message: `${who} was committed after this plan was made. Nothing was changed.`,
    winners,
  };
}

export function tableReplaced(location: string): LakewrightError {
  return new LakewrightError(
    'table-replaced',
    `The table at ${location} is not the one that the plan was made for: it was dropped and recreated, or replaced.`,
    {
      path: location,
      hint: 'Nothing was changed. Look at the table as it is now, and make a new plan.',
    },
  );
}

/** `deed` ends the sentence "version 7 …". */
export function revertBlocked(
  noun: string,
  version: string,
  culprit: string,
  deed: string,
): LakewrightError {
  return unsafe(
    `Cannot revert ${noun} ${version}: ${noun} ${culprit} ${deed}.`,
    `Revert ${noun} ${culprit} first, or restore the ${noun} before ${version}, which undoes every later commit too.`,
  );
}
