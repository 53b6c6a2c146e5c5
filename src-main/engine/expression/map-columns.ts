import type { FieldPath } from '../model/schema';
import { operandsOf, type Expression } from './tree';

/** The same node over other operands of the same types. */
export function mapOperands(
  node: Expression,
  change: (operand: Expression) => Expression,
): Expression {
  const operands = new Set<unknown>(operandsOf(node));
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit);
    return operands.has(value) ? change(value as Expression) : value;
  };
  const members = (object: object) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, visit(value)]));
  return {
    ...members(node),
    ...(node.kind === 'case' && { branches: node.branches.map(members) }),
  } as Expression;
}

/** The same expression over other columns of the same types. */
export function mapColumns(node: Expression, change: (path: FieldPath) => FieldPath): Expression {
  if (node.kind === 'column') return { ...node, path: change(node.path) };
  return mapOperands(node, (operand) => mapColumns(operand, change));
}
