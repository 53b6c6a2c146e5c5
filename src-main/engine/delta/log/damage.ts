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
      hint: `Put the original file back from a backup${earlier}.`,
    });
  }
}

export function missingCommit(version: number, path: string): LogDamage {
  return new LogDamage(version, path, `The log has a gap: commit ${version} is missing (${path}).`);
}
