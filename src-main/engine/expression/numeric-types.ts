import { isInteger, MAX_PRECISION, type DataType, type IntegerKind } from '../model/schema';
import { constantOf, type Expression } from './tree';

export type DecimalType = DataType & { kind: 'decimal' };

const INTEGER_DIGITS: Record<IntegerKind, number> = { byte: 3, short: 5, int: 10, long: 20 };

export function isFloating(type: DataType): boolean {
  return type.kind === 'float' || type.kind === 'double';
}

export function isExact(type: DataType): boolean {
  return isInteger(type) || type.kind === 'decimal';
}

export function isNumeric(type: DataType): boolean {
  return isExact(type) || isFloating(type);
}

export function decimalType(precision: number, scale: number): DecimalType {
  return { kind: 'decimal', precision, scale };
}

export function digitCount(value: bigint): number {
  return String(value < 0n ? -value : value).length;
}

export function scaleOf(type: DataType): number {
  return type.kind === 'decimal' ? type.scale : 0;
}

/** The digits that an exact type has before the point. */
export function wholeDigits(type: DataType): number {
  if (type.kind === 'decimal') return type.precision - type.scale;
  return isInteger(type) ? INTEGER_DIGITS[type.kind] : 0;
}

/** The type of an exact operand beside a decimal. A literal has only the digits that it needs. */
export function asDecimalType(operand: Expression): DecimalType {
  const { type } = operand;
  if (type.kind === 'decimal') return type;
  const value = constantOf(operand);
  const isMeasured = typeof value === 'bigint' && type.kind !== 'byte';
  return decimalType(isMeasured ? digitCount(value) : wholeDigits(type), 0);
}

/** Beyond 38 digits Spark gives up decimal places, but keeps `keptScale` of them. */
export function boundedDecimal(whole: number, scale: number, keptScale = 0): DecimalType {
  if (whole + scale <= MAX_PRECISION) return decimalType(Math.max(1, whole + scale), scale);
  return decimalType(MAX_PRECISION, Math.max(MAX_PRECISION - whole, Math.min(scale, keptScale)));
}
