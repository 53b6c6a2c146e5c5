import { formatScalar } from '../../model/scalars';
import { INTEGER_BITS, isInteger, isPrimitive, typeName, type DataType } from '../../model/schema';
import { invalid, unsupported } from '../errors';
import { isExact, isFloating, isNumeric, scaleOf, wholeDigits } from '../numeric-types';
import { literal, type Expression, type Node } from '../tree';
import { castValue } from './values';

const EXAMPLES: Partial<Record<DataType['kind'], string>> = {
  boolean: 'Write TRUE or FALSE.',
  date: "Write a date as '2026-03-01'.",
  time: "Write a time as '09:30:00'.",
  timestamp: "Write a timestamp as '2026-03-01 09:30:00', in UTC or with an offset such as +01:00.",
  uuid: "Write a UUID as 'f79c3e09-677c-4bbd-a479-3f349cb785e7'.",
};

export function isTemporal(type: DataType): boolean {
  return type.kind === 'date' || type.kind === 'timestamp';
}

export function isNanoseconds(type: DataType): boolean {
  return type.kind === 'timestamp' && type.unit === 'nanos';
}

export function sameType(left: DataType, right: DataType): boolean {
  if (left.kind !== right.kind) return false;
  return left.kind === 'string' || typeName(left) === typeName(right);
}

export function requireUncollated(type: DataType): void {
  if (type.kind !== 'string' || !type.collation || /\bUTF8_BINARY$/i.test(type.collation)) return;
  throw unsupported(
    `Text with the collation ${type.collation}`,
    'CAST(… AS STRING) gives the same text, to be compared byte by byte.',
  );
}

/** Whether every value converts, and no two values convert to the same. */
export function isLossless(from: DataType, to: DataType): boolean {
  if (isInteger(from) && isInteger(to)) return INTEGER_BITS[from.kind] <= INTEGER_BITS[to.kind];
  if (isExact(from) && to.kind === 'decimal') {
    return wholeDigits(from) <= wholeDigits(to) && scaleOf(from) <= to.scale;
  }
  if (from.kind === 'timestamp' && to.kind === 'timestamp') return from.unit === to.unit;
  if (to.kind === 'double') return ['byte', 'short', 'int', 'float'].includes(from.kind);
  return (from.kind === 'fixed' && to.kind === 'binary') || sameType(from, to);
}

/** Whether every value converts. No table holds a date too distant to be a timestamp. */
export function isTotal(from: DataType, to: DataType): boolean {
  if (isTemporal(from) && isTemporal(to) && !isNanoseconds(to)) return true;
  return isLossless(from, to) || (isNumeric(from) && isFloating(to));
}

function isSupported(operand: Expression, to: DataType): boolean {
  const from = operand.type;
  if (!isPrimitive(from)) return false;
  if (from.kind === 'string') {
    return to.kind === 'uuid' || to.kind === 'time'
      ? operand.kind === 'literal'
      : to.kind !== 'fixed';
  }
  // Java's text for a float depends on its version, and Spark's strings may hold any bytes.
  if (to.kind === 'string')
    return isExact(from) || isTemporal(from) || ['boolean', 'uuid'].includes(from.kind);
  const isCountable = (type: DataType): boolean => isNumeric(type) || type.kind === 'boolean';
  if (isCountable(from) && isCountable(to)) return true;
  return (isTemporal(from) && isTemporal(to)) || isLossless(from, to);
}

function castLiteral(
  operand: Node<'literal'>,
  type: DataType,
  onFailure: 'error' | 'null',
): Expression {
  const { value, type: from } = operand;
  if (value === null || !isPrimitive(from)) return literal(type, null);
  const converted =
    (isNanoseconds(type) ? operand.nanos : undefined) ?? castValue(value, from, type);
  if (converted !== undefined) {
    if (type.kind !== 'timestamp') return literal(type, converted);
    const nanos = operand.nanos ?? castValue(value, from, { ...type, unit: 'nanos' }) ?? undefined;
    return { ...literal(type, converted), nanos };
  }
  // To Spark, literals such as 'today' are dates.
  if (onFailure === 'null' && !isTemporal(type)) return { kind: 'cast', type, operand, onFailure };
  throw invalid(
    `'${formatScalar(from, value)}' is not a value of type ${typeName(type)}.`,
    EXAMPLES[type.kind] ?? 'Write a number that the type can hold, without quotes.',
  );
}

export function cast(
  operand: Expression,
  type: DataType,
  onFailure: 'error' | 'null' = 'error',
): Expression {
  if (typeName(operand.type) === typeName(type)) return operand;
  if (operand.type.kind === 'void') return literal(type, null);
  if (!isSupported(operand, type)) {
    throw unsupported(`A cast from ${typeName(operand.type)} to ${typeName(type)}`);
  }
  if (operand.kind === 'literal') return castLiteral(operand, type, onFailure);
  return { kind: 'cast', type, operand, onFailure };
}
