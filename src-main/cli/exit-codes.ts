import type { ErrorCode } from '../contract/errors';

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
