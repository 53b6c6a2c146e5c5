import type { DateOrder, DecimalMark } from '../../contract/sources';
import { parseTimestamp } from '../model/temporal';
import type { TimeZone } from '../model/time-zone';

/** Parses numbers and dates as people write them, into the canonical text that the model reads. */

const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,4})?$/i;
/** A number whose point must be a decimal point, since it is not followed by just three digits. */
const POINT_ONLY = /^-?\d+\.(\d\d?|\d{4,})$/;
export const NON_FINITE = /^(nan|[+-]?inf(inity)?)$/i;

function numberPattern(groups: string, mark: string): RegExp {
  const grouped = String.raw`[1-9]\d{0,2}(?:[${groups} '’]\d{3})+|[1-9]\d?(?:[${groups}]\d\d)+[${groups}]\d{3}`;
  return new RegExp(String.raw`^([+-]?)(${grouped}|\d*)(?:${mark}(\d+))?(e[+-]?\d{1,4})?$`, 'i');
}

const NUMBERS = { point: numberPattern(',', '\\.'), comma: numberPattern('.', ',') };

export function readNumber(text: string, mark: DecimalMark): string | undefined {
  if (mark === 'point' && PLAIN_NUMBER.test(text)) return text;
  if (mark === 'comma' && POINT_ONLY.test(text)) return undefined;
  const tidy = text
    .replace(/[\uff0b-\uff19\u00a0\u202f\u2009]/g, (wide) => wide.normalize('NFKC'))
    .trim()
    .replace('\u2212', '-')
    .replace(/^\((.+)\)$|^(.+)-$/, '-$1$2');
  const [, sign = '', whole = '', fraction, exponent = ''] = NUMBERS[mark].exec(tidy) ?? [];
  if (!whole && !fraction) return undefined;
  return `${sign}${whole.replace(/\D/g, '') || '0'}${fraction ? `.${fraction}` : ''}${exponent}`;
}

const MONTHS =
  'january february march april may june july august september october november december'.split(
    ' ',
  );
const CLOCK = String.raw`(?:(?:T|,? +)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$`;
const [YEAR_FIRST, YEAR_LAST, NAME_FIRST] = [
  String.raw`^([+-]\d{4,7}|\d{4})([-/.])(\d\d?)\2(\d\d?)`,
  String.raw`^(\d\d?)([-/. ])(\d\d?|[a-z]{3,9})\2(\d{4})`,
  String.raw`^([a-z]{3,9})\.?( )(\d\d?),? (\d{4})`,
].map((date) => new RegExp(date + CLOCK, 'i')) as [RegExp, RegExp, RegExp];

/** A valid ISO date, which DuckDB reads as it is. Most values match, and skip slower parsing. */
export const DATE_PATTERN = String.raw`\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`;
export const TIME_PATTERN = String.raw`[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?`;
export const PLAIN_DATE = new RegExp(`^${DATE_PATTERN}$`);
export const PLAIN_TIMESTAMP = new RegExp(`^${DATE_PATTERN}${TIME_PATTERN}Z?$`);

function monthOf(text: string): string {
  if (/\d/.test(text)) return text;
  return String(MONTHS.findIndex((name) => name.startsWith(text.toLowerCase())) + 1);
}

/** Reads a date or timestamp into ISO form. Dotted dates are day-first unless `isStated`. */
export function readDate(text: string, order: DateOrder, isStated = false): string | undefined {
  const trimmed = text.trim();
  const match = YEAR_FIRST.exec(trimmed) ?? YEAR_LAST.exec(trimmed) ?? NAME_FIRST.exec(trimmed);
  if (!match) return undefined;
  const [, first = '', separator, second = '', third = '', hours, clock = '', half, zone = ''] =
    match;
  const isMonthFirst =
    /^\D/.test(first) || (order === 'mdy' && (isStated || separator !== '.') && /\d/.test(second));
  const date = /\d{4}/.test(first)
    ? [first, second, third]
    : [third, monthOf(isMonthFirst ? first : second), isMonthFirst ? second : first];
  if (half && Number(hours) > 12) return undefined;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const time = hours === undefined ? '' : `T${hour}${clock}${zone.replace(/^[a-z]+$/i, 'Z')}`;
  const iso = date.map((part) => part.padStart(2, '0')).join('-') + time;
  return parseTimestamp(iso, 'nanos') === undefined ? undefined : iso;
}

/** The `Z` or UTC offset at the end of a `readDate` result. */
export function zoneOf(iso: string): string | undefined {
  return /T.*?(Z|[+-].*)$/.exec(iso)?.[1];
}

/** What is known of how one column is written. */
export interface Spelling {
  decimal?: DecimalMark;
  dateOrder?: DateOrder;
  isOrderStated?: boolean;
  isCsv?: boolean;
  /** The time zone for timestamps that have none. */
  zone?: TimeZone;
}
