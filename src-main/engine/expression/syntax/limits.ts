import type { LakewrightError } from '../../../contract/errors';
import { LIMITS } from '../../util/limits';
import { invalid } from '../errors';
import { operandsOf, type Expression } from '../tree';

const measures = new WeakMap<Expression, { depth: number; nodes: number }>();

function measure(expression: Expression): { depth: number; nodes: number } {
  const known = measures.get(expression);
  if (known) return known;
  const total = { depth: 1, nodes: 1 };
  for (const operand of operandsOf(expression)) {
    const { depth, nodes } = measure(operand);
    total.depth = Math.max(total.depth, depth + 1);
    total.nodes += nodes;
  }
  measures.set(expression, total);
  return total;
}

export function tooComplex(position?: number): LakewrightError {
  return invalid(
    'The expression is too deeply nested.',
    `Keep it within ${LIMITS.expressionDepth} levels. Lists joined by AND, OR or IN count as one.`,
    position,
  );
}

export function withinLimits(expression: Expression): Expression {
  const { depth, nodes } = measure(expression);
  if (depth > LIMITS.expressionDepth || nodes > LIMITS.expressionNodes) throw tooComplex();
  return expression;
}
