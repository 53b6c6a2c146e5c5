import { constantOf, STRING, type Expression } from './tree';

const widthOf = (side: Expression) =>
  side.kind === 'column' ? side.path.at(-1)?.paddedTo : undefined;

/**
 * Spark pads both sides where a `char(n)` column meets a literal or another such column, so
 * trailing spaces do not count. Text of just that width is left alone, and can still skip files.
 */
export function ignoringPadding(subject: Expression, others: Expression[]): Expression[] {
  const [sides, width] = [[subject, ...others], widthOf(subject)];
  const isPadded = (side: Expression) =>
    widthOf(side) !== undefined || typeof constantOf(side) === 'string';
  const fillsWidth = (side: Expression) => {
    const text = constantOf(side);
    return typeof text === 'string' && Array.from(text).length === width && !text.endsWith(' ');
  };
  const known = others.filter((side) => constantOf(side) !== null);
  if (width === undefined || !known.every(isPadded) || known.every(fillsWidth)) return sides;
  return sides.map((side) =>
    isPadded(side) ? { kind: 'call', type: STRING, name: 'rtrim', operands: [side] } : side,
  );
}
