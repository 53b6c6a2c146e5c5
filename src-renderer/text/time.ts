const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const date = { day: 'numeric', month: 'short', year: 'numeric' } as const;
const timeOfDay = { hour: '2-digit', minute: '2-digit', second: '2-digit' } as const;
const dateFormat = new Intl.DateTimeFormat('en-GB', date);
const dayFormat = new Intl.DateTimeFormat('en-GB', { ...date, weekday: 'long', month: 'long' });
const clockFormat = new Intl.DateTimeFormat('en-GB', timeOfDay);
const exactFormat = new Intl.DateTimeFormat('en-GB', {
  ...date,
  ...timeOfDay,
  timeZoneName: 'short',
});

/** A damaged log can hold any time, and Intl throws on an invalid one. */
function formatted(format: Intl.DateTimeFormat, iso: string): string {
  const time = Date.parse(iso);
  return Number.isNaN(time) ? iso : format.format(time);
}

export function exactTime(iso: string): string {
  return formatted(exactFormat, iso);
}

export function shortDate(iso: string): string {
  return formatted(dateFormat, iso);
}

/** The two ends of a time axis: dates, or within one day the times. */
export function axisEnds(first: string, last: string): [string, string] {
  const [from, to] = [shortDate(first), shortDate(last)];
  if (from !== to) return [from, to];
  return [`${from}, ${formatted(clockFormat, first)}`, formatted(clockFormat, last)];
}

export function relativeTime(iso: string, now: number): string {
  const age = now - Date.parse(iso);
  if (!(age > -MINUTE && age < 30 * DAY)) return shortDate(iso);
  if (age < MINUTE) return 'just now';
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`;
  if (age < DAY) return `${Math.floor(age / HOUR)} h ago`;
  return age < 2 * DAY ? '1 day ago' : `${Math.floor(age / DAY)} days ago`;
}

export function dayLabel(iso: string, now: number): string {
  const day = new Date(iso).toDateString();
  const today = new Date(now);
  if (day === today.toDateString()) return 'Today';
  today.setDate(today.getDate() - 1);
  return day === today.toDateString() ? 'Yesterday' : formatted(dayFormat, iso);
}

const ZONELESS = /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d?)(?::(\d\d?)([.,]\d+)?)?)? ?$/i;

const pad = (value: number | string) => String(value).padStart(2, '0');

/**
 * Gives a typed time that names no zone the one in which the window shows times. Other text
 * stays. Commits are shown to the second, so a whole second takes in the commits made during it.
 */
export function withLocalZone(text: string): string {
  const [, year, month = '', day = '', hours = 0, minutes = 0, seconds, fraction] =
    ZONELESS.exec(text) ?? [];
  if (year === undefined) return text;
  const clock = `${year}-${pad(month)}-${pad(day)}T${pad(hours)}:${pad(minutes)}:${pad(seconds ?? 0)}`;
  const east = Math.round((Date.parse(`${clock}Z`) - Date.parse(clock)) / MINUTE);
  if (Number.isNaN(east)) return text;
  const offset = `${pad(Math.floor(Math.abs(east) / 60))}:${pad(Math.abs(east) % 60)}`;
  return `${clock}${fraction ?? (seconds ? '.999' : '')}${east < 0 ? '-' : '+'}${offset}`;
}
