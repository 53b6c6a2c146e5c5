import { numberText, parseVerbatim, type Json } from '../codecs/json';
import { formatScalar, parseScalar } from '../model/scalars';
import type { PrimitiveType, Scalar } from '../model/schema';
import { SECONDS_PER_DAY, TICKS_PER_SECOND } from '../model/temporal';
import { orUndefined } from '../util/or-undefined';

/** Iceberg's three encodings of a single value: binary, JSON and Avro. */

const UTF8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Two's complement, big-endian, in the fewest bytes unless `size` is given. */
function twosComplement(value: bigint, size?: number): Buffer {
  let length = size ?? 1;
  while (size === undefined && BigInt.asIntN(length * 8, value) !== value) length++;
  const digits = BigInt.asUintN(length * 8, value).toString(16);
  return Buffer.from(digits.padStart(length * 2, '0'), 'hex');
}

export function decimalBytes(precision: number): number {
  return twosComplement(10n ** BigInt(precision) - 1n).length;
}

function fixedWidth(size: number, write: (bytes: Buffer) => void): Buffer {
  const bytes = Buffer.alloc(size);
  write(bytes);
  return bytes;
}

export function toBytes(type: PrimitiveType, value: Scalar): Buffer {
  if (value instanceof Uint8Array) return Buffer.from(value);
  switch (typeof value) {
    case 'boolean':
      return Buffer.of(Number(value));
    case 'string':
      return type.kind === 'uuid'
        ? Buffer.from(value.replaceAll('-', ''), 'hex')
        : Buffer.from(value);
    case 'number':
      return type.kind === 'float'
        ? fixedWidth(4, (bytes) => bytes.writeFloatLE(value))
        : fixedWidth(8, (bytes) => bytes.writeDoubleLE(value));
    case 'bigint':
      if (type.kind === 'decimal') return twosComplement(value);
      return type.kind === 'int' || type.kind === 'date'
        ? fixedWidth(4, (bytes) => bytes.writeInt32LE(Number(value)))
        : fixedWidth(8, (bytes) => bytes.writeBigInt64LE(value));
  }
}

/** Encodes a lower or upper bound. Iceberg orders -0 before 0, unlike `compareScalars`. */
export function boundBytes(type: PrimitiveType, value: Scalar, end: 'lower' | 'upper'): Buffer {
  return toBytes(type, value === 0 ? (end === 'lower' ? -0 : 0) : value);
}

/** Widens a 32-bit value written before its column was promoted to long or timestamp. */
function promoteInt(type: PrimitiveType, value: number): bigint {
  const ticks = type.kind === 'timestamp' ? SECONDS_PER_DAY * TICKS_PER_SECOND[type.unit] : 1n;
  return BigInt(value) * ticks;
}

/** Promotion keeps old values' bytes, so numbers are decoded by length. Undefined if malformed. */
export function fromBytes(type: PrimitiveType, bytes: Buffer): Scalar | undefined {
  switch (type.kind) {
    case 'binary':
    case 'fixed':
      return bytes;
    case 'string':
      return orUndefined(() => UTF8.decode(bytes));
    case 'boolean':
      return bytes.length === 1 ? bytes[0] !== 0 : undefined;
    case 'uuid':
      if (bytes.length !== 16) return undefined;
      return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    case 'decimal':
      if (bytes.length === 0) return undefined;
      return BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`));
    case 'float':
    case 'double':
      if (bytes.length === 4) return bytes.readFloatLE();
      return bytes.length === 8 ? bytes.readDoubleLE() : undefined;
    default:
      if (bytes.length === 4) return promoteInt(type, bytes.readInt32LE());
      return bytes.length === 8 ? bytes.readBigInt64LE() : undefined;
  }
}

/** Whether a bound is as long as its type, or as one that the type can be promoted from. */
export function fitsWidth(type: PrimitiveType, { length }: Buffer): boolean {
  if (type.kind === 'int' || type.kind === 'date' || type.kind === 'float') return length === 4;
  const isAlwaysWide = type.kind === 'time' || (type.kind === 'timestamp' && type.zoned);
  return !isAlwaysWide || length === 8;
}

/** A default value. Undefined if malformed. */
export function fromJson(type: PrimitiveType, value: Json): Scalar | undefined {
  const text =
    typeof value === 'string' || typeof value === 'boolean' ? `${value}` : numberText(value);
  if (text === undefined) return undefined;
  if (type.kind !== 'binary' && type.kind !== 'fixed') return parseScalar(type, text);
  return /^([\da-f]{2})*$/i.test(text) ? Buffer.from(text, 'hex') : undefined;
}

/** The inverse of `fromJson`, in the spec's single-value form. Floats must be finite. */
export function toJson(type: PrimitiveType, value: Scalar): Json {
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex').toUpperCase();
  if (typeof value === 'boolean') return value;
  const text = formatScalar(type, value);
  if (typeof value === 'number') return parseVerbatim(/[.e]/.test(text) ? text : `${text}.0`);
  if (type.kind === 'int' || type.kind === 'long') return parseVerbatim(text);
  return type.kind === 'timestamp' ? text.replace(' ', 'T').replace(/Z$/, '+00:00') : text;
}

export type AvroValue = null | boolean | number | bigint | string | Buffer;

/** A partition value. Undefined if malformed. */
export function fromAvro(type: PrimitiveType, value: AvroValue): Scalar | null | undefined {
  if (Buffer.isBuffer(value)) return fromBytes(type, value);
  if (typeof value === 'string') return parseScalar(type, value);
  if (typeof value !== 'number' || type.kind === 'float' || type.kind === 'double') return value;
  return Number.isInteger(value) ? promoteInt(type, value) : undefined;
}

export function toAvro(type: PrimitiveType, value: Scalar | null): AvroValue {
  if (value === null) return null;
  if (value instanceof Uint8Array || type.kind === 'uuid') return toBytes(type, value);
  if (typeof value !== 'bigint') return value;
  if (type.kind === 'decimal') return twosComplement(value, decimalBytes(type.precision));
  return type.kind === 'int' || type.kind === 'date' ? Number(value) : value;
}

/** The first `length` code points or bytes. Other values are not cut. */
export function prefixOf(value: Scalar, length: number): Scalar {
  if (value instanceof Uint8Array) return value.subarray(0, length);
  if (typeof value !== 'string' || value.length <= length) return value;
  return Array.from(value.slice(0, length * 2))
    .slice(0, length)
    .join('');
}

export function lengthOf(value: string | Uint8Array): number {
  return Array.from<unknown>(value).length;
}

const LAST_CODE_POINT = 0x10ffff;
const FIRST_SURROGATE = 0xd800;
const AFTER_SURROGATES = 0xe000;

/** A value above all that start with `prefix`, if there is one. */
export function above(prefix: string | Uint8Array): Scalar | undefined {
  const isText = typeof prefix === 'string';
  const units = isText ? Array.from(prefix, (point) => point.codePointAt(0) ?? 0) : [...prefix];
  while (units.at(-1) === (isText ? LAST_CODE_POINT : 0xff)) units.pop();
  const last = units.pop();
  if (last === undefined) return undefined;
  units.push(last + 1 === FIRST_SURROGATE ? AFTER_SURROGATES : last + 1);
  return isText ? units.map((point) => String.fromCodePoint(point)).join('') : Buffer.from(units);
}
