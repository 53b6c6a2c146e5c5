import type { ColumnRange, RangeLookup } from '../model/data-file';
import { compareScalars } from '../model/scalars';
import type { DataType, Scalar } from '../model/schema';
import { splitPattern } from './like';
import { isFloating } from './numeric-types';
import { mayHaveNaN, rangeOf } from './ranges';
import {
  BOOLEAN,
  constantOf,
  literal,
  type ComparisonOperator,
  type Expression,
  type Node,
} from './tree';

/** A bit set of the results that some row might give. Too many is safe; too few is not. */
type Outcomes = number;
type Judge = (ranges: RangeLookup) => Outcomes;

const TRUE = 1;
const FALSE = 2;
const NULL = 4;
const ANY = TRUE | FALSE | NULL;

/** A bit set of the ways in which a left value might compare with a right one. */
const BELOW = 1;
const EQUAL = 2;
const ABOVE = 4;
const SATISFIED_BY: Record<ComparisonOperator, number> = {
  '=': EQUAL,
  '<=>': EQUAL,
  '<': BELOW,
  '<=': BELOW | EQUAL,
  '>': ABOVE,
  '>=': ABOVE | EQUAL,
};

const mayBeNull = (range: ColumnRange): boolean => range.hasNulls !== false;
const mayHaveValues = (range: ColumnRange): boolean => range.hasValues !== false;

function negated(outcomes: Outcomes): Outcomes {
  return (outcomes & NULL) | (outcomes & TRUE ? FALSE : 0) | (outcomes & FALSE ? TRUE : 0);
}

function both(left: Outcomes, right: Outcomes): Outcomes {
  const mayBeUnknown = (left | right) & NULL && left & ~FALSE && right & ~FALSE;
  return (left & right & TRUE) | ((left | right) & FALSE) | (mayBeUnknown ? NULL : 0);
}

/** Compares two bounds. An absent bound is infinite. */
function order(low: Scalar | undefined, high: Scalar | undefined): number {
  return low === undefined || high === undefined ? -1 : compareScalars(low, high);
}

/** Floats are never tested with `mayContain`, since 0 and -0 are equal but hash differently. */
function isRuledOut(range: ColumnRange, value: Scalar, type: DataType): boolean {
  return !isFloating(type) && range.mayContain?.(value) === false;
}

function standings(left: ColumnRange, right: ColumnRange, type: DataType): number {
  if (!mayHaveValues(left) || !mayHaveValues(right)) return 0;
  const [lowest, highest] = [order(left.min, right.max), order(right.min, left.max)];
  const [leftNaN, rightNaN] = [mayHaveNaN(left, type), mayHaveNaN(right, type)];
  const only = right.min === right.max ? right.min : undefined;
  const overlap =
    lowest <= 0 && highest <= 0 && (only === undefined || !isRuledOut(left, only, type));
  return (
    (lowest < 0 || rightNaN ? BELOW : 0) |
    (overlap || (leftNaN && rightNaN) ? EQUAL : 0) |
    (highest < 0 || leftNaN ? ABOVE : 0)
  );
}

/** Compares with the literal NaN. Bounds leave NaN out, so its range would mean any value. */
function standingsToNaN(left: ColumnRange, _right: ColumnRange, type: DataType): number {
  return (mayHaveValues(left) ? BELOW : 0) | (mayHaveNaN(left, type) ? EQUAL : 0);
}

function nullSafeOutcomes(left: ColumnRange, right: ColumnRange): Outcomes {
  const mayDiffer =
    (mayBeNull(left) && mayHaveValues(right)) || (mayHaveValues(left) && mayBeNull(right));
  return (mayBeNull(left) && mayBeNull(right) ? TRUE : 0) | (mayDiffer ? FALSE : 0);
}

function comparisonJudge(operator: ComparisonOperator, left: Expression, right: Expression): Judge {
  const [leftRange, rightRange, wanted] = [rangeOf(left), rangeOf(right), SATISFIED_BY[operator]];
  const stand = Number.isNaN(constantOf(right)) ? standingsToNaN : standings;
  return (ranges) => {
    const [a, b] = [leftRange(ranges), rightRange(ranges)];
    const possible = stand(a, b, left.type);
    const ofValues = (possible & wanted ? TRUE : 0) | (possible & ~wanted ? FALSE : 0);
    if (operator === '<=>') return ofValues | nullSafeOutcomes(a, b);
    return ofValues | (mayBeNull(a) || mayBeNull(b) ? NULL : 0);
  };
}

function firstAtLeast(sorted: Scalar[], bound: Scalar | undefined): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (order(bound, sorted[middle]) <= 0) high = middle;
    else low = middle + 1;
  }
  return low;
}

function mayHoldAny(range: ColumnRange, sorted: Scalar[], type: DataType): boolean {
  for (let index = firstAtLeast(sorted, range.min); ; index++) {
    const value = sorted[index];
    if (value === undefined || order(value, range.max) > 0) return false;
    if (!isRuledOut(range, value, type)) return true;
  }
}

/** Evaluates a test that gives null for null. `ofValues` evaluates it for the other values. */
function valueJudge(operand: Expression, ofValues: (range: ColumnRange) => Outcomes): Judge {
  const operandRange = rangeOf(operand);
  return (ranges) => {
    const range = operandRange(ranges);
    return (mayBeNull(range) ? NULL : 0) | (mayHaveValues(range) ? ofValues(range) : 0);
  };
}

function listJudge({ operand, list }: Node<'in'>): Judge {
  const values = list.map(constantOf);
  if (values.includes(undefined)) {
    return anyJudge(list.map((item) => comparisonJudge('=', operand, item)));
  }
  const sorted = values
    .filter((value): value is Scalar => value !== null && !Number.isNaN(value))
    .sort(compareScalars);
  const [listsNaN, miss] = [values.includes(NaN), values.includes(null) ? NULL : FALSE];
  return valueJudge(operand, (range) => {
    const hasNaN = mayHaveNaN(range, operand.type);
    const mayHit = mayHoldAny(range, sorted, operand.type);
    const mustHit = mayHit && order(range.min, range.max) === 0 && (listsNaN || !hasNaN);
    return (mayHit || (listsNaN && hasNaN) ? TRUE : 0) | (mustHit ? 0 : miss);
  });
}

/** `rest` is what a LIKE pattern asks for after the prefix. */
function prefixJudge(operand: Expression, prefix: string, rest: string): Judge {
  if (rest === '') return comparisonJudge('=', operand, literal(operand.type, prefix));
  const hasPrefix = (bound?: Scalar): boolean =>
    typeof bound === 'string' && bound.startsWith(prefix);
  const prefixDecides = /^%+$/.test(rest);
  return valueJudge(operand, ({ min, max }) => {
    if (order(prefix, max) > 0 || (order(min, prefix) > 0 && !hasPrefix(min))) return FALSE;
    return prefixDecides && hasPrefix(min) && hasPrefix(max) ? TRUE : TRUE | FALSE;
  });
}

function callJudge({ name, operands: [first, second] }: Node<'call'>): Judge {
  const prefix = constantOf(second);
  if (first && name === 'startswith' && typeof prefix === 'string') {
    return prefixJudge(first, prefix, '%');
  }
  if (first && name === 'isnan') return comparisonJudge('<=>', first, literal(first.type, NaN));
  return () => ANY;
}

function allJudge(judges: Judge[]): Judge {
  return (ranges) => {
    let outcomes = TRUE;
    for (const judge of judges) {
      outcomes = both(outcomes, judge(ranges));
      if (outcomes === FALSE) break;
    }
    return outcomes;
  };
}

function notJudge(judge: Judge): Judge {
  return (ranges) => negated(judge(ranges));
}

function anyJudge(judges: Judge[]): Judge {
  return notJudge(allJudge(judges.map(notJudge)));
}

function judgeOf(node: Expression): Judge {
  switch (node.kind) {
    case 'and':
      return allJudge(node.operands.map(judgeOf));
    case 'or':
      return anyJudge(node.operands.map(judgeOf));
    case 'not':
      return notJudge(judgeOf(node.operand));
    case 'is-null':
      return comparisonJudge('<=>', node.operand, literal(node.operand.type, null));
    case 'compare':
      return comparisonJudge(node.operator, node.left, node.right);
    case 'in':
      return listJudge(node);
    case 'like': {
      const { prefix, rest } = splitPattern(node.pattern);
      return prefixJudge(node.operand, prefix, rest);
    }
    case 'call':
      return callJudge(node);
    default:
      return comparisonJudge('=', node, literal(BOOLEAN, true));
  }
}

const judges = new WeakMap<Expression, Judge>();

function outcomesOf(predicate: Expression, ranges: RangeLookup): Outcomes {
  let judge = judges.get(predicate);
  if (!judge) judges.set(predicate, (judge = judgeOf(predicate)));
  return judge(ranges);
}

/** False only if no row within the ranges can make the predicate true. */
export function mayMatch(predicate: Expression, ranges: RangeLookup): boolean {
  return (outcomesOf(predicate, ranges) & TRUE) !== 0;
}

/** True only if every row within the ranges makes the predicate true. */
export function mustMatch(predicate: Expression, ranges: RangeLookup): boolean {
  return outcomesOf(predicate, ranges) === TRUE;
}
