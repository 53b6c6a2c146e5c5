import { LakewrightError } from '../../../contract/errors';

/** A log file that cannot be used, which spoils `version` and what is built on it. */
export class LogDamage extends LakewrightError {
  constructor(
    readonly version: number,
    path: string,
    message: string,
  ) {
    const earlier = version > 0 ? `, or read version ${version - 1} or earlier` : '';
    super('broken-table', message, {
      path,
      hint: ['Run ', { action: 'doctor' }, ` to see the repairs on offer${earlier}.`],
    });
  }
}

/** For a `catch`: gives damage as a value, and rethrows any other error. */
export function caughtDamage(error: unknown): LogDamage {
  if (error instanceof LogDamage) return error;
  throw error;
}

export function missingCommit(version: number, path: string): LogDamage {
  return new LogDamage(version, path, `The log has a gap: commit ${version} is missing (${path}).`);
}

export function shortCommit(version: number, path: string, reason: string): LogDamage {
  return new LogDamage(version, path, `Commit ${version} is cut short (${path}): ${reason}.`);
}

/** A `_last_checkpoint` that is further ahead of the log than this is taken for garbage. */
export const LONGEST_LOST_TAIL = 100;
