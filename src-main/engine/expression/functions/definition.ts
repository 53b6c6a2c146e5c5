import type { DataType, Scalar } from '../../model/schema';
import { coerce } from '../coercion';
import type { Expression, Node } from '../tree';

interface Arity {
  /** The least and the most operands. Never less than one. */
  arity: [number, number];
}

export type Operands = [Expression, ...Expression[]];

/** A function that stays in the tree. */
export interface Evaluated extends Arity {
  /** Checks and converts the operands. */
  bind(operands: Operands): { type: DataType; operands: Expression[] };
  /** Throws if a constant operand, such as a unit or a format, is not one that we know. */
  check?(operands: Operands): unknown;
  /** DuckDB's SQL, given that of the operands. The result is cast to the call's type. */
  sql(operands: string[], call: Node<'call'>): string;
  /** Whether some values make it fail. */
  canFail?: boolean;
  /** The function itself, if non-decreasing in one operand. Data skipping applies it to bounds. */
  rising?: (value: Scalar) => Scalar;
}

/** A function that is rewritten as another expression when it is parsed. */
export interface Rewritten extends Arity {
  rewrite(operands: Operands): Expression;
}

export type Functions = Record<string, Evaluated | Rewritten>;

export function signature(
  parameters: DataType[],
  type: DataType,
  optional = 0,
): Pick<Evaluated, 'arity' | 'bind'> {
  return {
    arity: [parameters.length - optional, parameters.length],
    bind: (operands) => ({
      type,
      operands: operands.map((operand, index) => coerce(operand, parameters[index] ?? type)),
    }),
  };
}

/** For a function that DuckDB has, with the same meaning. */
export function native(name: string): Evaluated['sql'] {
  return (operands) => `${name}(${operands.join(', ')})`;
}
