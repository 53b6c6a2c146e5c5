import { LakewrightError } from '../../contract/errors';
import { floorDivide, fromEpochDay, toEpochDay } from './calendar';

export type TimeUnit = 'micros' | 'nanos';

const FRACTION_DIGITS: Record<TimeUnit, number> = { micros: 6, nanos: 9 };
export const TICKS_PER_SECOND: Record<TimeUnit, bigint> = { micros: 10n ** 6n, nanos: 10n ** 9n };
export const SECONDS_PER_DAY = 86_400n;

const DATE = /^([+-]?\d{4,7})-(\d\d?)-(\d\d?)$/;
const TIME = /^(\d\d?):(\d\d?)(?::(\d\d?)(?:[.,](\d+))?)?$/;
const TIMESTAMP =
  /^([+-]?\d+-\d+-\d+)(?:[T ]([\d:.,]+) ?(?:(Z|UTC)|([+-])(\d\d)(?::?(\d\d))?(?::(\d\d))?)?)?$/i;

const pad = (value: number | bigint, width = 2): string => String(value).padStart(width, '0');

export function formatDate(epochDay: bigint): string {
  const { year, month, day } = fromEpochDay(Number(epochDay));
  const yearText =
    year >= 0 && year <= 9999 ? pad(year, 4) : (year < 0 ? '-' : '+') + pad(Math.abs(year), 6);
  return `${yearText}-${pad(month)}-${pad(day)}`;
}

/** The fraction has as many groups of three digits as the value needs. */
export function formatTime(ticks: bigint, unit: TimeUnit): string {
  const seconds = Number(ticks / TICKS_PER_SECOND[unit]);
  const fraction = pad(ticks % TICKS_PER_SECOND[unit], FRACTION_DIGITS[unit]).replace(
    /(000)+$/,
    '',
  );
  const clock = `${pad(Math.floor(seconds / 3600))}:${pad(Math.floor(seconds / 60) % 60)}:${pad(seconds % 60)}`;
  return fraction ? `${clock}.${fraction}` : clock;
}

/** Formats a timestamp as ISO 8601, with no time zone. */
export function formatTimestamp(ticks: bigint, unit: TimeUnit): string {
  const ticksPerDay = SECONDS_PER_DAY * TICKS_PER_SECOND[unit];
  const day = floorDivide(ticks, ticksPerDay);
  return `${formatDate(day)}T${formatTime(ticks - day * ticksPerDay, unit)}`;
}

export function parseDate(text: string): bigint | undefined {
  const match = DATE.exec(text);
  if (!match) return undefined;
  const date = { year: Number(match[1]), month: Number(match[2]), day: Number(match[3]) };
  const epochDay = toEpochDay(date);
  const actual = fromEpochDay(epochDay);
  return actual.month === date.month && actual.day === date.day ? BigInt(epochDay) : undefined;
}

/** Undefined if the text is not a time of day, or is more precise than the unit. */
export function parseTime(text: string, unit: TimeUnit): bigint | undefined {
  const match = TIME.exec(text);
  if (!match) return undefined;
  const [hours, minutes, seconds] = [Number(match[1]), Number(match[2]), Number(match[3] ?? 0)];
  const fraction = (match[4] ?? '').replace(/0+$/, '').padEnd(FRACTION_DIGITS[unit], '0');
  if (hours > 23 || minutes > 59 || seconds > 59) return undefined;
  if (fraction.length > FRACTION_DIGITS[unit]) return undefined;
  return BigInt(hours * 3600 + minutes * 60 + seconds) * TICKS_PER_SECOND[unit] + BigInt(fraction);
}

/** Text without a zone is read as UTC, and a date alone as its midnight. */
export function parseTimestamp(text: string, unit: TimeUnit): bigint | undefined {
  const match = TIMESTAMP.exec(text);
  if (!match) return undefined;
  const [, date = '', time = '0:0', , sign, hours = 0, minutes = 0, seconds = 0] = match;
  const day = parseDate(date);
  const ticks = parseTime(time, unit);
  if (day === undefined || ticks === undefined) return undefined;
  const offset = BigInt(Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
  return (
    (day * SECONDS_PER_DAY + (sign === '-' ? offset : -offset)) * TICKS_PER_SECOND[unit] + ticks
  );
}

/** A point in time as a user typed it, in milliseconds since the epoch. */
export function parseInstant(text: string): number | undefined {
  const nanos = parseTimestamp(text.trim(), 'nanos');
  return nanos === undefined ? undefined : Number(floorDivide(nanos, 1_000_000n));
}

export function requireInstant(text: string): number {
  const instant = parseInstant(text);
  if (instant !== undefined) return instant;
  throw new LakewrightError('invalid-input', `"${text}" is not a timestamp.`, {
    hint: 'Write it in ISO 8601, for example 2026-03-01T09:30:00Z. Without a zone it means UTC.',
  });
}

/** Always with milliseconds, so that such texts sort in time order. */
export function formatInstant(milliseconds: number): string {
  const text = formatTimestamp(BigInt(Math.floor(milliseconds)) * 1000n, 'micros');
  return `${text}${text.includes('.') ? '' : '.000'}Z`;
}
