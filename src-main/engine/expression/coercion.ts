import { INTEGER_BITS, isInteger, isPrimitive, typeName, type DataType } from '../model/schema';
import { cast, isTemporal, requireUncollated, sameType } from './casts/cast';
import { invalid } from './errors';
import {
  asDecimalType,
  boundedDecimal,
  isFloating,
  isNumeric,
  scaleOf,
  wholeDigits,
} from './numeric-types';
import { BINARY, DOUBLE, LONG, STRING, type Expression } from './tree';

/** Spark's implicit conversions in ANSI mode. */

function widerNumber(left: DataType, right: DataType): DataType {
  if (isFloating(left) || isFloating(right)) return DOUBLE;
  if (isInteger(left) && isInteger(right)) {
    return INTEGER_BITS[left.kind] > INTEGER_BITS[right.kind] ? left : right;
  }
  return boundedDecimal(
    Math.max(wholeDigits(left), wholeDigits(right)),
    Math.max(scaleOf(left), scaleOf(right)),
  );
}

function widerTime(...types: DataType[]): DataType {
  const timestamps = types.filter((type) => type.kind === 'timestamp');
  return {
    kind: 'timestamp',
    zoned: timestamps.some((type) => type.zoned),
    unit: timestamps.some((type) => type.unit === 'nanos') ? 'nanos' : 'micros',
  };
}

/** What a string becomes beside a value of another type. */
function promotedString(other: DataType): DataType | undefined {
  if (isNumeric(other)) return isInteger(other) ? LONG : DOUBLE;
  if (other.kind === 'uuid') return STRING;
  if (other.kind === 'fixed') return BINARY;
  return isPrimitive(other) ? other : undefined;
}

export function isBytes(type: DataType): boolean {
  return type.kind === 'binary' || type.kind === 'fixed';
}

function widerType(left: DataType, right: DataType): DataType | undefined {
  if (left.kind === 'void') return right;
  if (right.kind === 'void' || sameType(left, right)) return left;
  if (left.kind === 'string') return promotedString(right);
  if (right.kind === 'string') return promotedString(left);
  if (isNumeric(left) && isNumeric(right)) return widerNumber(left, right);
  if (isTemporal(left) && isTemporal(right)) return widerTime(left, right);
  return isBytes(left) && isBytes(right) ? BINARY : undefined;
}

export function commonType(types: DataType[]): DataType {
  return types.reduce((left, right) => {
    [left, right].forEach(requireUncollated);
    const wider = widerType(left, right);
    if (wider) return wider;
    throw invalid(
      `The types ${typeName(left)} and ${typeName(right)} do not go together.`,
      isTemporal(left) && isNumeric(right)
        ? "Put dates and times in quotes, as in '2026-03-01'."
        : 'Convert one side with CAST(… AS type).',
    );
  });
}

/** The types with which the two sides of an operator meet. */
export function operandTypes(left: Expression, right: Expression): DataType[] {
  const hasDecimal = left.type.kind === 'decimal' || right.type.kind === 'decimal';
  return [left, right].map((side) =>
    hasDecimal && isInteger(side.type) ? asDecimalType(side) : side.type,
  );
}

function isAssignable(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || sameType(from, to)) return true;
  if (from.kind === 'string' || to.kind === 'string') return isPrimitive(from) && isPrimitive(to);
  return [isNumeric, isTemporal, isBytes].some((family) => family(from) && family(to));
}

/** Converts an operand to the type that a function asks for. */
export function coerce(operand: Expression, type: DataType): Expression {
  requireUncollated(operand.type);
  if (isAssignable(operand.type, type)) return cast(operand, type);
  throw invalid(
    `Expected a value of type ${typeName(type)}, but this is ${typeName(operand.type)}.`,
    'Convert it with CAST(… AS type).',
  );
}
