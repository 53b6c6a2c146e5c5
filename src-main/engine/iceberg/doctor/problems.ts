import type { Problem } from '../../model/doctor';

type Details = Pick<Problem, 'code' | 'title' | 'location' | 'evidence'> & Partial<Problem>;

/** Damage that must be mended before anything is committed. */
export function damage(details: Details): Problem {
  return {
    severity: 'damage',
    versions: null,
    rows: null,
    remedy: null,
    essential: true,
    ...details,
  };
}

export function advice(details: Details): Problem {
  return damage({ severity: 'advice', essential: false, ...details });
}

export const FROM_BACKUP =
  'If a backup holds the file, name its folder and the repair is lossless.';
