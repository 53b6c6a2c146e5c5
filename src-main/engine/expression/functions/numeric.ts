import { sqlType } from '../../duckdb/sql';
import { isInteger, MAX_PRECISION, type DataType } from '../../model/schema';
import { plainDigitsSql } from '../casts/sql';
import { coerce } from '../coercion';
import { unsupported } from '../errors';
import { decimalType, isFloating, isNumeric, wholeDigits } from '../numeric-types';
import {
  BOOLEAN,
  constantOf,
  DOUBLE,
  INT,
  literal,
  LONG,
  type Expression,
  type Node,
} from '../tree';
import { native, signature, type Evaluated, type Functions } from './definition';

/** A double has at most this many significant digits. */
const DOUBLE_DIGITS = 17;
const MAX_PLACES = 15;

function asNumber(operand: Expression): Expression {
  return isNumeric(operand.type) ? operand : coerce(operand, DOUBLE);
}

const keepingType: Evaluated['bind'] = ([operand]) => {
  const number = asNumber(operand);
  return { type: number.type, operands: [number] };
};

function roundedType(type: DataType, places: number): DataType {
  if (type.kind !== 'decimal') return type;
  const scale = Math.min(type.scale, Math.max(places, 0));
  const whole = Math.max(wholeDigits(type), -places) + 1;
  return decimalType(Math.min(whole + scale, MAX_PRECISION), scale);
}

const bindRound: Evaluated['bind'] = ([operand, scale = literal(INT, 0n)]) => {
  const [number, places] = [asNumber(operand), constantOf(coerce(scale, INT))];
  const least = isFloating(number.type) ? 0 : -MAX_PLACES;
  if (typeof places !== 'bigint' || places < least || places > MAX_PLACES) {
    throw unsupported('Rounding to such places', `Give a number from ${least} to ${MAX_PLACES}.`);
  }
  return {
    type: roundedType(number.type, Number(places)),
    operands: [number, literal(INT, places)],
  };
};

/** Spark rounds a double's shortest text, so that 1.005 goes up although the double is lower. */
function roundSql([number = '']: string[], { type, operands }: Node<'call'>): string {
  const places = Number(constantOf(operands[1]));
  if (isInteger(type)) return `round(CAST(${number} AS HUGEINT), ${places})`;
  if (type.kind === 'decimal') return `round(${number}, ${places})`;
  const double = `CAST(${number} AS DOUBLE)`;
  const exact = `CAST(${plainDigitsSql(number)} AS DECIMAL(${MAX_PRECISION},${places + DOUBLE_DIGITS + 1}))`;
  const rounded = `CAST(CAST(round(${exact}, ${places}) AS VARCHAR) AS ${sqlType(type)})`;
  return `CASE WHEN abs(${double}) < 1e${DOUBLE_DIGITS - places} THEN ${rounded} ELSE ${number} END`;
}

/** A double that no long can hold gives the nearest long, and NaN gives 0. */
function toWhole(name: 'floor' | 'ceil'): Evaluated {
  return {
    arity: [1, 1],
    bind: ([operand]) => {
      const { type } = operand;
      if (type.kind !== 'decimal') {
        return { type: LONG, operands: [type.kind === 'long' ? operand : coerce(operand, DOUBLE)] };
      }
      return { type: type.scale === 0 ? type : roundedType(type, 0), operands: [operand] };
    },
    sql: ([number = ''], { type, operands: [operand] }) => {
      if (operand?.type.kind === 'long') return number;
      if (type.kind === 'decimal') return `${name}(${number})`;
      const nearest = `CASE WHEN isnan(${number}) THEN 0 WHEN ${number} > 0 THEN ${2n ** 63n - 1n} WHEN ${number} < 0 THEN ${-(2n ** 63n)} END`;
      return `coalesce(TRY_CAST(${name}(${number}) AS BIGINT), ${nearest})`;
    },
  };
}

export const NUMERIC_FUNCTIONS: Functions = {
  abs: { arity: [1, 1], bind: keepingType, sql: native('abs'), canFail: true },
  negative: { arity: [1, 1], bind: keepingType, sql: native('-'), canFail: true },
  positive: { arity: [1, 1], rewrite: ([operand]) => asNumber(operand) },
  round: { arity: [1, 2], bind: bindRound, sql: roundSql, canFail: true },
  floor: toWhole('floor'),
  ceil: toWhole('ceil'),
  isnan: {
    ...signature([DOUBLE], BOOLEAN),
    sql: ([number]) => `coalesce(isnan(${number}), FALSE)`,
  },
};
