import type { ErrorData } from '../errors';
import type { Method } from '../methods';
import type { ApplyResult } from '../plans';
import type { Outcome } from './messages';

const COMMITTING: string[] = [
  'plan.apply',
  'plan.applySteps',
  'lake.apply',
  'spark.run',
] satisfies Method[];

/** Whether the call can commit. Its sender must then await the outcome, even after a cancel. */
export function mayCommit(method: string): boolean {
  return COMMITTING.includes(method);
}

/** What became of a call that was sent and never answered. A commit may have landed. */
export function lostOutcome(method: string, error: ErrorData): Outcome {
  if (!mayCommit(method)) return { type: 'error', error };
  const value: ApplyResult = {
    outcome: 'unknown',
    message: `${error.message} The change may or may not have been committed.`,
    hint: "Look for it in the table's history before you try again.",
  };
  return { type: 'result', value };
}
