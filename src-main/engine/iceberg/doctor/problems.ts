import type { ErrorData } from '../../../contract/errors';
import type { Problem } from '../../model/doctor';

type Details = Pick<Problem, 'code' | 'title' | 'location' | 'evidence'> & Partial<Problem>;

/** Damage that must be repaired before anything is committed. */
export function damage(details: Details): Problem {
  return {
    severity: 'damage',
    fix: null,
    essential: true,
    ...details,
  };
}

export function advice(details: Details): Problem {
  return damage({ severity: 'advice', essential: false, ...details });
}

/** An error's message without its path, since a finding shows the path separately. */
export function withoutPath({ message, path }: ErrorData): string {
  return path === undefined ? message : message.replace(` ${path}`, '');
}

export const FROM_BACKUP =
  'If a backup holds the file, name its folder and the repair is lossless.';
