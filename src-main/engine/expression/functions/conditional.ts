import { isPrimitive, typeName } from '../../model/schema';
import { cast } from '../casts/cast';
import { commonType } from '../coercion';
import { unsupported } from '../errors';
import { asCondition, choice, compare, isNull, not } from '../predicates';
import { NULL } from '../tree';
import { native, type Evaluated, type Functions } from './definition';

const unified: Evaluated['bind'] = (operands) => {
  const type = commonType(operands.map((operand) => operand.type));
  return { type, operands: operands.map((operand) => cast(operand, type)) };
};

const ordered: Evaluated['bind'] = (operands) => {
  const bound = unified(operands);
  if (isPrimitive(bound.type)) return bound;
  throw unsupported(`Ordering values of type ${typeName(bound.type)}`);
};

export const CONDITIONAL_FUNCTIONS: Functions = {
  coalesce: { arity: [1, Infinity], bind: unified, sql: native('coalesce') },
  nvl: { arity: [2, 2], bind: unified, sql: native('coalesce') },
  // DuckDB's own greatest and least turn -0 into 0.
  greatest: {
    arity: [2, Infinity],
    bind: ordered,
    sql: (operands) => `list_max([${operands.join(', ')}])`,
  },
  least: {
    arity: [2, Infinity],
    bind: ordered,
    sql: (operands) => `list_min([${operands.join(', ')}])`,
  },
  isnull: { arity: [1, 1], rewrite: ([operand]) => isNull(operand) },
  isnotnull: { arity: [1, 1], rewrite: ([operand]) => not(isNull(operand)) },
  if: {
    arity: [3, 3],
    rewrite: ([when, then = NULL, otherwise = NULL]) =>
      choice([{ when: asCondition(when), then }], otherwise),
  },
  nullif: {
    arity: [2, 2],
    rewrite: ([value, other = NULL]) =>
      choice([{ when: compare('=', value, other), then: NULL }], value),
  },
};
