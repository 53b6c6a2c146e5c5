import { withLocalZone } from '../../text/time';

const MINUTE = 60_000;

/** An instant as a `datetime-local` field shows it, to the second. */
export function toField(iso: string | undefined): string {
  const time = new Date(iso ?? NaN);
  if (Number.isNaN(time.getTime())) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);
}

/** The first or last instant of the second that such a field names. */
export function fromField(text: string, edge: 'since' | 'until'): string | undefined {
  if (!text) return undefined;
  const seconds = /T\d\d:\d\d$/.test(text) ? `${text}:00` : text;
  return withLocalZone(`${seconds}${edge === 'since' ? '.000' : '.999'}`);
}

export function justBefore(iso: string): string {
  return new Date(Date.parse(iso) - 1).toJSON();
}
