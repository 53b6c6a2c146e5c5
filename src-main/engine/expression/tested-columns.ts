import type { ComparedConstant, TestedColumn } from '../model/file-index';
import { isPrimitive, type FieldPath } from '../model/schema';
import { isLossless } from './casts/cast';
import { splitPattern } from './like';
import { isNumeric } from './numeric-types';
import { constantOf, literal, operandsOf, STRING, type Expression } from './tree';

/** The column that an operand is, perhaps as a wider number. */
function columnOf(node: Expression): FieldPath | undefined {
  if (node.kind === 'column') return node.path;
  if (node.kind !== 'cast') return undefined;
  const { operand, type } = node;
  return isNumeric(type) && isLossless(operand.type, type) ? columnOf(operand) : undefined;
}

/** A test's operand, and what it is compared with. This must agree with `skipping.ts`. */
function sidesOf(node: Expression): [operand: Expression, others: Expression[]] | undefined {
  switch (node.kind) {
    case 'compare':
      return node.left.kind === 'literal' ? [node.right, [node.left]] : [node.left, [node.right]];
    case 'in':
      return [node.operand, node.list];
    case 'is-null':
      return [node.operand, []];
    case 'like':
      return [node.operand, [literal(STRING, splitPattern(node.pattern).prefix)]];
    default:
      return undefined;
  }
}

function toConstants(constants: Expression[]): ComparedConstant[] {
  return constants.flatMap((node) => {
    const value = constantOf(node) ?? undefined;
    return value !== undefined && isPrimitive(node.type) ? [{ type: node.type, value }] : [];
  });
}

/** The columns and constants that `mayMatch` uses. Files alike in those are tested only once. */
export function testedColumns(predicate: Expression): TestedColumn[] {
  const found = new Map<string, TestedColumn>();
  const note = (path: FieldPath, constants: ComparedConstant[] | null): void => {
    const key = JSON.stringify(path.map(({ identity }) => identity));
    const { constants: known = [] } = found.get(key) ?? {};
    found.set(key, { path, constants: known && constants && known.concat(constants) });
  };
  const visit = (node: Expression): void => {
    const [operand, others = []] = sidesOf(node) ?? [];
    const path = operand && columnOf(operand);
    if (path && others.every(({ kind }) => kind === 'literal')) note(path, toConstants(others));
    else if (node.kind === 'column') note(node.path, null);
    else operandsOf(node).forEach(visit);
  };
  visit(predicate);
  return [...found.values()];
}
