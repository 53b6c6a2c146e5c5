import type { ErrorCode } from '../contract/errors';
import type { StepOutcome } from '../contract/plans';

export const exitCodes = {
  done: 0,
  findings: 1,
  refused: 2,
  conflicted: 3,
  unknown: 4,
  bug: 70,
  interrupted: 130,
} as const;

export function exitCodeOf(code: ErrorCode): number {
  if (code === 'cancelled') return exitCodes.interrupted;
  return code === 'internal' || code === 'engine-stopped' ? exitCodes.bug : exitCodes.refused;
}

/** Codes 2, 3 and 130 promise that nothing changed, so they cannot follow a commit. */
export function exitCodeAfter(outcomes: StepOutcome[]): number {
  const has = (wanted: StepOutcome['outcome']) =>
    outcomes.some(({ outcome }) => outcome === wanted);
  if (has('unknown')) return exitCodes.unknown;
  if (has('committed')) return exitCodes.findings;
  const refusal = outcomes.find((one) => one.outcome === 'refused');
  return refusal ? exitCodeOf(refusal.error.code) : exitCodes.conflicted;
}
