import { parseDecimal, parseScalar } from '../../model/scalars';
import { MAX_PRECISION, type PrimitiveType } from '../../model/schema';
import { cast } from '../casts/cast';
import { nearestFloat } from '../casts/from-text';
import { invalid } from '../errors';
import { decimalType, digitCount } from '../numeric-types';
import {
  BINARY,
  BOOLEAN,
  DOUBLE,
  INT,
  literal,
  LONG,
  NULL,
  STRING,
  type Expression,
} from '../tree';
import type { Cursor } from './cursor';
import { typeNamed } from './type-names';

const INTEGER_SUFFIXES: Record<string, PrimitiveType> = {
  Y: { kind: 'byte' },
  S: { kind: 'short' },
  L: LONG,
};
const TYPED_TEXT = new Set(['date', 'time', 'timestamp']);

function integerLiteral(type: PrimitiveType, digits: string): Expression | undefined {
  const value = parseScalar(type, digits);
  return value === undefined ? undefined : literal(type, value);
}

function decimalLiteral(digits: string): Expression | undefined {
  const [mantissa = '', exponent = 0] = digits.split('E');
  const scale = Math.max(0, (mantissa.split('.')[1] ?? '').length - Number(exponent));
  const value = scale > MAX_PRECISION ? undefined : parseDecimal(digits, scale);
  if (value === undefined || digitCount(value) > MAX_PRECISION) return undefined;
  return literal(decimalType(Math.max(digitCount(value), scale), scale), value);
}

function floatingLiteral(type: PrimitiveType, value: number): Expression | undefined {
  return Number.isFinite(value) ? literal(type, value) : undefined;
}

function typedNumber(digits: string, suffix: string): Expression | undefined {
  const integer = INTEGER_SUFFIXES[suffix];
  if (integer) return integerLiteral(integer, digits);
  if (suffix === 'F') return floatingLiteral({ kind: 'float' }, nearestFloat(digits));
  if (suffix === 'BD') return decimalLiteral(digits);
  if (suffix === 'D' || digits.includes('E')) return floatingLiteral(DOUBLE, Number(digits));
  if (digits.includes('.')) return decimalLiteral(digits);
  return integerLiteral(INT, digits) ?? integerLiteral(LONG, digits) ?? decimalLiteral(digits);
}

/** The sign belongs to the literal, so that -2147483648 is an int. */
function readNumber(cursor: Cursor): Expression {
  const text = ((cursor.accept('-') ? '-' : '') + cursor.next().text).toUpperCase();
  const digits = text.replace(/[A-Z]+$/, '');
  const number = typedNumber(digits, text.slice(digits.length));
  if (number) return number;
  throw invalid(
    `The number ${text} is out of range for its type.`,
    `Exact numbers have at most ${MAX_PRECISION} digits. The suffix D makes a double.`,
  );
}

function bytesLiteral(hex: string): Expression {
  if (!/^[\da-f]*$/i.test(hex)) throw invalid(`X'${hex}' is not hexadecimal.`);
  return literal(BINARY, new Uint8Array(Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex')));
}

/** Neighbouring strings are one string. */
function readString(cursor: Cursor): Expression {
  let text = '';
  while (cursor.peek().kind === 'string') text += cursor.next().text;
  return literal(STRING, text);
}

/** Undefined, with the cursor unmoved, if no literal follows. */
export function readLiteral(cursor: Cursor): Expression | undefined {
  const [{ kind }, following] = [cursor.peek(), cursor.peek(1).kind];
  if (kind === 'number' || (cursor.keyword() === '-' && following === 'number')) {
    return readNumber(cursor);
  }
  if (kind === 'string') return readString(cursor);
  if (kind === 'bytes') return bytesLiteral(cursor.next().text);
  if (cursor.accept('NULL')) return NULL;
  if (cursor.accept('TRUE')) return literal(BOOLEAN, true);
  if (cursor.accept('FALSE')) return literal(BOOLEAN, false);
  const type = following === 'string' ? typeNamed(cursor.keyword()) : undefined;
  if (!type || !TYPED_TEXT.has(type.kind)) return undefined;
  cursor.next();
  return cast(literal(STRING, cursor.next().text), type);
}
