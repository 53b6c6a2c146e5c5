import type { Expression as Constant } from '../../../expression';
import { arithmetic } from '../../../expression/arithmetic';
import { isTemporal } from '../../../expression/casts/cast';
import { isNumeric } from '../../../expression/numeric-types';
import {
  BOOLEAN,
  DATE,
  STRING,
  TIMESTAMP,
  type ArithmeticOperator,
} from '../../../expression/tree';
import { childrenOf, isInteger, isPrimitive, type DataType } from '../../../model/schema';
import type { Typed, Typing, Value } from './binding';
import { common, ruleFor, type Rule } from './signatures';
import { attempt, isKnown, isNested, isOrderable, sameFamily, UNKNOWN, widest } from './types';

const UNITS = ['year', 'month', 'day', 'hour', 'minute', 'second'];

const interval = (units: string): DataType => ({ kind: 'unsupported', name: `interval ${units}` });

export function intervalType(text: string): DataType {
  const words = text.toLowerCase().replaceAll('week', 'day');
  const [first, ...others] = UNITS.filter((unit) => words.includes(unit));
  const last = others.at(-1);
  return first ? interval(last ? `${first} to ${last}` : first) : UNKNOWN;
}

function intervalUnits(type: DataType): string | undefined {
  return type.kind === 'unsupported' ? /^interval (.*)/.exec(type.name)?.[1] : undefined;
}

function timeArithmetic(operator: string, left: DataType, right: DataType): Typing {
  const [time, other] = operator === '+' && !isTemporal(left) ? [right, left] : [left, right];
  if (operator !== '+' && operator !== '-') return { rejects: [left, right] };
  if (!isTemporal(time)) return {};
  const units = intervalUnits(other);
  if (units)
    return { type: time.kind === 'date' && /hour|minute|second/.test(units) ? TIMESTAMP : time };
  if (isTemporal(other) && operator === '-')
    return {
      type: interval(time.kind === 'date' && other.kind === 'date' ? 'day' : 'day to second'),
    };
  if (time.kind === 'date' && isInteger(other) && other.kind !== 'long') return { type: DATE };
  return isNumeric(other) || isTemporal(other) ? { rejects: [left, right] } : {};
}

export function arithmeticRule(operator: ArithmeticOperator): Rule {
  const operand = ({ constant, type }: Value): Constant =>
    constant ?? { kind: 'column', type, path: [] };
  return (operands) => {
    const [left, right] = operands;
    if (!left || !right) return ruleFor('any -> number')(operands);
    const types = [left.type, right.type];
    if (types.some((type) => isNested(type) || type.kind === 'boolean')) return { rejects: types };
    if (types.some(isTemporal)) return timeArithmetic(operator, left.type, right.type);
    if (!types.every(isKnown)) return {};
    return { type: attempt(() => arithmetic(operator, operand(left), operand(right)).type) };
  };
}

/** For operands that are compared with one another. */
export function compared(operands: Typed[]): Typing {
  const types = operands.map(({ type }) => type);
  const met = widest(types);
  if (met === null || (met && !isOrderable(met))) return { rejects: types };
  return {
    type: BOOLEAN,
    tolerates: (index, was) => met !== undefined || sameFamily(was, types[index] ?? UNKNOWN),
  };
}

export function conditions(operands: Typed[]): Typing {
  const wrong = operands.find(({ type }) => isNested(type) || isNumeric(type) || isTemporal(type));
  if (wrong) return { rejects: [wrong.type] };
  return { type: BOOLEAN, tolerates: (index) => operands[index]?.type.kind === 'boolean' };
}

export function concatenation(operands: Value[]): Typing {
  const types = operands.map(({ type }) => type);
  if (types.length > 0 && types.every(({ kind }) => kind === 'list')) return common(operands);
  if (types.some(({ kind }) => kind === 'binary' || kind === 'list')) return {};
  const isText = types.some((type) => isPrimitive(type));
  return isText ? ruleFor('text… -> string')(operands) : {};
}

/** Whether Spark casts one to the other. Undefined where we do not know. */
export function casts(from: DataType, to: DataType): boolean | undefined {
  if (from.kind === 'void') return true;
  if (isPrimitive(from) && isPrimitive(to)) {
    if (from.kind === to.kind || sameFamily(from, to)) return true;
    const isDateAndNumber =
      [from, to].some(isNumeric) && [from, to].some(({ kind }) => kind === 'date');
    return isDateAndNumber ? false : [from, to].some(({ kind }) => kind === 'string') || undefined;
  }
  if (!isNested(from) || !isNested(to)) return undefined;
  const [given, wanted] = [childrenOf(from), childrenOf(to)];
  if (from.kind !== to.kind || given.length !== wanted.length) return false;
  const each = given.map(({ type }, index) => casts(type, wanted[index]?.type ?? STRING));
  return each.includes(false) ? false : each.every(Boolean) || undefined;
}

export function castTo(type: DataType): Rule {
  return ([operand]) => {
    const from = operand?.type ?? UNKNOWN;
    const isValid = casts(from, type);
    return isValid === false ? { rejects: [from] } : { type, tolerates: () => isValid === true };
  };
}
