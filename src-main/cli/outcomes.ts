import { commandLine } from '../contract/command-line';
import { isRepeat } from '../contract/conflict-text';
import type { Intent } from '../contract/intents';
import type { ApplyResult } from '../contract/plans';
import type { TableAddress } from '../contract/tables';
import { exitCodes } from './exit-codes';
import type { CommandSession } from './session';
import { commitHeadings, commitRow } from './text/commits';
import { forkLines } from './text/conflicts';
import { grid } from './text/grid';
import { dim, red, section, yellow, type Line } from './text/lines';
import { problem } from './text/values';

export function undoLines(
  session: CommandSession,
  address: TableAddress,
  undo: Intent | null,
): Line[] {
  return undo ? [[dim('To undo: '), commandLine(address, undo, session.storeFlags)]] : [];
}

/** Reports a conflicted or unknown commit. `retry` is the command that plans again. */
export function reportFailedCommit(
  session: CommandSession,
  result: Exclude<ApplyResult, { outcome: 'committed' }>,
  { title, retry }: { title: string; retry?: string },
): void {
  session.exitCode = exitCodes[result.outcome];
  if (result.outcome === 'unknown') {
    session.output.note(problem(yellow('outcome unknown:'), result));
    return;
  }
  const advice = isRepeat(result.fork)
    ? 'To make the change a second time: '
    : 'To plan again on the latest version: ';
  session.output.note([
    ...problem(red('conflict:'), result),
    ...(result.fork
      ? [[], ...forkLines(result.fork, title)]
      : section('Committed meanwhile', grid(result.winners.map(commitRow), commitHeadings))),
    ...(retry === undefined ? [] : [[], [advice, retry]]),
  ]);
}
