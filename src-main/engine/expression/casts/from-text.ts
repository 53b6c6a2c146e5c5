import { decimalWithin, parseDecimal, parseScalar, signed } from '../../model/scalars';
import { isInteger, type PrimitiveType, type Scalar } from '../../model/schema';
import { parseDate, parseTimestamp } from '../../model/temporal';

/** The text that Spark casts to each type. The patterns work alike in JavaScript and DuckDB. */

export const PADDING = String.raw`^[\x00-\x20\x7f]+|[\x00-\x20\x7f]+$`;
export const TRUE_TEXT = '^(t|true|y|yes|1)$';
export const FALSE_TEXT = '^(f|false|n|no|0)$';
export const INTEGER_TEXT = String.raw`^[+-]?\d+$`;
const NUMBER = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)`;
export const DECIMAL_TEXT = `^${NUMBER}$`;
export const FLOATING_TEXT = String.raw`^(?:(${NUMBER}(?:e[+-]?\d+)?)[df]?|([+-]?inf(?:inity)?|nan))$`;
/** Groups: year, month, day. Whatever follows a whole date is ignored. */
export const DATE_TEXT = String.raw`^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T][\s\S]*)?)?)?$`;
/** Groups: year, month, day, hour, minute, second, fraction, offset. */
export const TIMESTAMP_TEXT =
  String.raw`^([+-]?\d{4,6})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]([01]?\d|2[0-3])(?::([0-5]?\d)` +
  String.raw`(?::([0-5]?\d)(?:\.(\d*))? ?(?:Z|UTC|GMT|([+-](?:0\d|1[0-7])(?::?[0-5]\d)?))?)?)?)?)?)?$`;

const EXACT_PLACES = 400;

/** Rounding to a double first goes wrong where that double lies halfway between two floats. */
export function nearestFloat(text: string): number {
  const double = Number(text);
  const nudge = Math.abs(double) * Number.EPSILON;
  const [below, above] = [Math.fround(double - nudge), Math.fround(double + nudge)];
  if (below === above || !Number.isFinite(double)) return Math.fround(double);
  const exact = parseDecimal(text, EXACT_PLACES);
  const halfway = parseDecimal(((below + above) / 2).toPrecision(100), EXACT_PLACES);
  if (exact === undefined || halfway === undefined || exact === halfway) return Math.fround(double);
  return exact < halfway ? below : above;
}

const padding = new RegExp(PADDING, 'g');
const trueText = new RegExp(TRUE_TEXT, 'i');
const falseText = new RegExp(FALSE_TEXT, 'i');
const integerText = new RegExp(INTEGER_TEXT);
const decimalText = new RegExp(DECIMAL_TEXT);
const floatingText = new RegExp(FLOATING_TEXT, 'i');
const dateText = new RegExp(DATE_TEXT);
const timestampText = new RegExp(TIMESTAMP_TEXT);

/** Rounds half away from zero. */
export function roundedDecimal(text: string, scale: number): bigint | undefined {
  const [mantissa = '', exponent = 0] = text.split('e');
  const extra = Math.max(0, (mantissa.split('.')[1] ?? '').length - Number(exponent) - scale);
  const value = parseDecimal(text, scale + extra);
  if (value === undefined) return undefined;
  const unit = 10n ** BigInt(extra);
  return (value + (value < 0n ? -unit : unit) / 2n) / unit;
}

function floatingFrom(text: string, type: PrimitiveType): Scalar | undefined {
  const [, digits, word] = floatingText.exec(text) ?? [];
  if (digits) return type.kind === 'float' ? nearestFloat(digits) : Number(digits);
  return word ? parseScalar(type, word) : undefined;
}

function dateFrom(text: string): Scalar | undefined {
  const [, year, month = 1, day = 1] = dateText.exec(text) ?? [];
  return year ? signed(parseDate(`${year}-${month}-${day}`), 32) : undefined;
}

/** Spark drops digits that the type cannot hold, and the offset if the type has no zone. */
function timestampFrom(
  text: string,
  type: PrimitiveType & { kind: 'timestamp' },
): Scalar | undefined {
  const [, year, month = 1, day = 1, hour = 0, minute = 0, second = 0, fraction = '', offset = ''] =
    timestampText.exec(text) ?? [];
  if (!year) return undefined;
  const digits = fraction.slice(0, type.unit === 'nanos' ? 9 : 6) || '0';
  const iso = `${year}-${month}-${day}T${hour}:${minute}:${second}.${digits}`;
  return signed(parseTimestamp(type.zoned ? iso + offset : iso, type.unit), 64);
}

export function fromText(padded: string, type: PrimitiveType): Scalar | undefined {
  if (type.kind === 'string') return padded;
  if (type.kind === 'binary') return new Uint8Array(Buffer.from(padded));
  const text = padded.replace(padding, '');
  if (isInteger(type)) return integerText.test(text) ? parseScalar(type, text) : undefined;

  switch (type.kind) {
    case 'boolean':
      return trueText.test(text) ? true : falseText.test(text) ? false : undefined;
    case 'decimal':
      return decimalText.test(text)
        ? decimalWithin(type.precision, roundedDecimal(text, type.scale))
        : undefined;
    case 'float':
    case 'double':
      return floatingFrom(text, type);
    case 'date':
      return dateFrom(text);
    case 'timestamp':
      return timestampFrom(text, type);
    default:
      return parseScalar(type, text);
  }
}
