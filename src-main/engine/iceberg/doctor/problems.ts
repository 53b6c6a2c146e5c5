import type { ErrorData } from '../../../contract/errors';
import type { Problem } from '../../model/doctor';
import type { Invariant, Offer, Violation } from '../invariants/invariant';

const EVIDENCE_LINES = 10;

type Details = Pick<Problem, 'code' | 'title' | 'location' | 'evidence' | 'affects'> &
  Partial<Problem>;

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

const OR_SALVAGE = 'Otherwise, salvage the table into a new one.';

export const FROM_BACKUP =
  'If a backup holds the file, name its folder and the repair is lossless.';

/** Damage without a repair is not essential, so that the rest of the table is still examined. */
export function problemOf(
  { code, source, affects }: Omit<Invariant<never, never>, 'check'>,
  violation: Omit<Violation<never>, 'repair'> & { repair?: Offer },
  location: string,
): Problem {
  const { title, evidence, isAdvice, repair } = violation;
  const more = evidence.length - EVIDENCE_LINES;
  const hint = violation.hint ?? (repair || isAdvice ? undefined : `${FROM_BACKUP} ${OR_SALVAGE}`);
  return {
    code,
    severity: isAdvice ? 'advice' : 'damage',
    title,
    location,
    evidence: [
      ...evidence.slice(0, EVIDENCE_LINES),
      ...(more > 0 ? [`And ${more} more.`] : []),
      `Rule: ${source}.`,
    ],
    affects: violation.affects ?? affects,
    fix: repair ? { grade: repair.grade, summary: repair.summary, risks: repair.risks } : null,
    essential: !isAdvice && repair !== undefined,
    ...(hint !== undefined && { hint }),
  };
}
