import { INTEGER_BITS, type PrimitiveType, type Scalar } from './schema';
import {
  formatDate,
  formatTime,
  formatTimestamp,
  parseDate,
  parseTime,
  parseTimestamp,
} from './temporal';

const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,4}))?$/i;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;
const NON_FINITE = new Map([
  ['nan', NaN],
  ['inf', Infinity],
  ['infinity', Infinity],
  ['-inf', -Infinity],
  ['-infinity', -Infinity],
]);

export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The unscaled value; undefined if the text is no number or the scale would lose a digit. */
export function parseDecimal(text: string, scale: number): bigint | undefined {
  const [, sign, whole = '', fraction = '', exponent = 0] = NUMBER.exec(text) ?? [];
  if (!whole && !fraction) return undefined;
  const digits = BigInt(`${sign ?? ''}${whole}${fraction}`);
  const shift = scale + Number(exponent) - fraction.length;
  if (shift >= 0) return digits * 10n ** BigInt(shift);
  const divisor = 10n ** BigInt(-shift);
  return digits % divisor === 0n ? digits / divisor : undefined;
}

function formatDouble(value: number): string {
  return Object.is(value, -0) ? '-0.0' : String(value);
}

/** The fewest digits that give the same 32-bit float back. */
function formatFloat(value: number): string {
  if (value === 0 || !Number.isFinite(value)) return formatDouble(value);
  for (let digits = 1; digits < 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Math.fround(candidate) === value) return String(candidate);
  }
  return String(Number(value.toPrecision(9)));
}

function parseDouble(text: string): number | undefined {
  if (NUMBER.test(text) && /\d/.test(text.replace(/e.*/i, ''))) return Number(text);
  return NON_FINITE.get(text.toLowerCase().replace(/^\+/, ''));
}

/** The one text of a value, in the grid and in export alike. */
export function formatScalar(type: PrimitiveType, value: Scalar): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (typeof value === 'number')
    return type.kind === 'float' ? formatFloat(value) : formatDouble(value);
  if (typeof value !== 'bigint') return String(value);
  switch (type.kind) {
    case 'decimal':
      return formatDecimal(value, type.scale);
    case 'date':
      return formatDate(value);
    case 'time':
      return formatTime(value, 'micros');
    case 'timestamp':
      return formatTimestamp(value, type.unit) + (type.zoned ? 'Z' : '');
    default:
      return String(value);
  }
}

function within(value: bigint | undefined, least: bigint, limit: bigint): bigint | undefined {
  return value !== undefined && value >= least && value < limit ? value : undefined;
}

/** The value, if that many bits hold it. */
export function signed(value: bigint | undefined, bits: number): bigint | undefined {
  const limit = 1n << BigInt(bits - 1);
  return within(value, -limit, limit);
}

export function decimalWithin(precision: number, value: bigint | undefined): bigint | undefined {
  const limit = 10n ** BigInt(precision);
  return within(value, 1n - limit, limit);
}

/** The inverse of `formatScalar`. Undefined if the type cannot hold exactly that value. */
export function parseScalar(type: PrimitiveType, text: string): Scalar | undefined {
  switch (type.kind) {
    case 'string':
      return text;
    case 'boolean':
      return /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined;
    case 'byte':
    case 'short':
    case 'int':
    case 'long':
      return signed(parseDecimal(text, 0), INTEGER_BITS[type.kind]);
    case 'decimal':
      return decimalWithin(type.precision, parseDecimal(text, type.scale));
    case 'double':
      return parseDouble(text);
    case 'float': {
      const value = parseDouble(text);
      return value === undefined ? undefined : Math.fround(value);
    }
    case 'date':
      return signed(parseDate(text), 32);
    case 'time':
      return parseTime(text, 'micros');
    case 'timestamp':
      return signed(parseTimestamp(text, type.unit), 64);
    case 'uuid':
      return UUID.test(text) ? text.toLowerCase() : undefined;
    case 'binary':
    case 'fixed': {
      if (!BASE64.test(text)) return undefined;
      const bytes = new Uint8Array(Buffer.from(text, 'base64'));
      return type.kind === 'fixed' && bytes.length !== type.length ? undefined : bytes;
    }
  }
}

/** UTF-8 order, which differs from JavaScript's where surrogates meet U+E000 and above. */
function compareStrings(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  for (let index = 0; index < shared; index++) {
    if (left.charCodeAt(index) !== right.charCodeAt(index)) {
      return (left.codePointAt(index) ?? 0) - (right.codePointAt(index) ?? 0);
    }
  }
  return left.length - right.length;
}

/** Orders two values of one type as Spark and DuckDB do: NaN is highest, and -0 equals 0. */
export function compareScalars(left: Scalar, right: Scalar): number {
  if (typeof left === 'string' && typeof right === 'string') return compareStrings(left, right);
  if (left instanceof Uint8Array && right instanceof Uint8Array) return Buffer.compare(left, right);
  if (Number.isNaN(left) || Number.isNaN(right)) {
    return Number(Number.isNaN(left)) - Number(Number.isNaN(right));
  }
  return left < right ? -1 : Number(left > right);
}
