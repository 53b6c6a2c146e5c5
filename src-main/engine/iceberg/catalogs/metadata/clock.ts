import { LakewrightError, unsafe } from '../../../../contract/errors';
import { formatInstant } from '../../../model/temporal';

/** Java rejects metadata whose times run backwards by more than this. */
export const TOLERATED_SKEW_MS = 60_000;

function skewed(now: number, other: string): LakewrightError {
  return unsafe(
    `This machine's clock says ${formatInstant(now)}, but ${other}.`,
    'Wrong times can lock other engines out of a table. Correct the clock and try again.',
  );
}

export function requireNotBehindTable(now: number, lastUpdated: number): void {
  if (lastUpdated - now > TOLERATED_SKEW_MS) {
    throw skewed(now, `the table was last changed at ${formatInstant(lastUpdated)}`);
  }
}

export function requireNotAheadOfServer(now: number, serverTime: number): void {
  if (now - serverTime > TOLERATED_SKEW_MS) {
    throw skewed(now, `the catalog's says ${formatInstant(serverTime)}`);
  }
}
