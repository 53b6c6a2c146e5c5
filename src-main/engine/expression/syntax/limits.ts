import type { LakewrightError } from '../../../contract/errors';
import { invalid } from '../errors';
import { operandsOf, type Expression } from '../tree';

/** Everything that walks a tree recurses, and so does DuckDB. Lists of any length stay flat. */
export const MAX_DEPTH = 64;
/** BETWEEN and the like use an operand twice, so a short text can stand for a vast tree. */
const MAX_NODES = 1_000_000;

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
    `Keep it within ${MAX_DEPTH} levels. Lists joined by AND, OR or IN count as one.`,
    position,
  );
}

export function withinLimits(expression: Expression): Expression {
  const { depth, nodes } = measure(expression);
  if (depth > MAX_DEPTH || nodes > MAX_NODES) throw tooComplex();
  return expression;
}
