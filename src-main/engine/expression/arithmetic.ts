import { sqlType } from '../duckdb/sql';
import { formatDecimal } from '../model/scalars';
import { isInteger, MAX_PRECISION, typeName, type DataType } from '../model/schema';
import { cast } from './casts/cast';
import { commonType } from './coercion';
import { invalid, unsupported } from './errors';
import { call } from './functions';
import {
  asDecimalType,
  boundedDecimal,
  decimalType,
  isNumeric,
  scaleOf,
  wholeDigits,
  type DecimalType,
} from './numeric-types';
import { failureSql } from './sql-text';
import { DOUBLE, LONG, type ArithmeticOperator, type Expression, type Node } from './tree';

const KEPT_SCALE = 6;

function decimalResult(
  operator: ArithmeticOperator,
  left: DecimalType,
  right: DecimalType,
): DataType {
  const [leftWhole, rightWhole] = [wholeDigits(left), wholeDigits(right)];
  const scale = Math.max(left.scale, right.scale);
  switch (operator) {
    case '*':
      return boundedDecimal(leftWhole + rightWhole + 1, left.scale + right.scale, KEPT_SCALE);
    case '/': {
      const places = Math.max(KEPT_SCALE, left.scale + right.precision + 1);
      return boundedDecimal(leftWhole + right.scale, places, KEPT_SCALE);
    }
    case '%':
      return boundedDecimal(Math.min(leftWhole, rightWhole), scale, KEPT_SCALE);
    default:
      return boundedDecimal(Math.max(leftWhole, rightWhole) + 1, scale, KEPT_SCALE);
  }
}

function decimalArithmetic(
  operator: ArithmeticOperator,
  left: Expression,
  right: Expression,
): Expression {
  const [leftType, rightType] = [asDecimalType(left), asDecimalType(right)];
  if (operator === '*' && leftType.scale + rightType.scale > MAX_PRECISION) {
    throw unsupported(`A product with more than ${MAX_PRECISION} decimal places`);
  }
  const type = decimalResult(operator, leftType, rightType);
  return {
    kind: 'arithmetic',
    type,
    operator,
    left: cast(left, leftType),
    right: cast(right, rightType),
  };
}

function dateArithmetic(
  operator: ArithmeticOperator,
  left: Expression,
  right: Expression,
): Expression | undefined {
  const [date, days] =
    operator === '+' && right.type.kind === 'date' ? [right, left] : [left, right];
  if (date.type.kind !== 'date' || !isInteger(days.type)) return undefined;
  if (operator === '+') return call('date_add', [date, days]);
  return operator === '-' ? call('date_sub', [date, days]) : undefined;
}

function numericType(operator: ArithmeticOperator, left: DataType, right: DataType): DataType {
  const isOperand = (type: DataType): boolean =>
    isNumeric(type) || type.kind === 'void' || type.kind === 'string';
  if (isOperand(left) && isOperand(right) && (isNumeric(left) || isNumeric(right))) {
    const type = commonType([left, right]);
    if (operator !== 'div') return operator === '/' && type.kind !== 'decimal' ? DOUBLE : type;
    if (isInteger(type)) return LONG;
  }
  throw invalid(
    `Cannot compute ${typeName(left)} ${operator} ${typeName(right)}.`,
    'Join text with ||, count days with datediff, or convert a side with CAST(… AS type).',
  );
}

export function arithmetic(
  operator: ArithmeticOperator,
  left: Expression,
  right: Expression,
): Expression {
  const shifted = dateArithmetic(operator, left, right);
  if (shifted) return shifted;
  const type = numericType(operator, left.type, right.type);
  const typed = (side: Expression): Expression =>
    side.type.kind === 'void' ? cast(side, type) : side;
  if (type.kind === 'decimal') return decimalArithmetic(operator, typed(left), typed(right));
  return { kind: 'arithmetic', type, operator, left: cast(left, type), right: cast(right, type) };
}

function widest(sql: string, scale: number): string {
  return `CAST(${sql} AS ${sqlType(decimalType(MAX_PRECISION, scale))})`;
}

/** DuckDB divides decimals as doubles, so this divides their digits and rounds half up. */
function quotientSql({ type, left, right }: Node<'arithmetic'>, a: string, b: string): string {
  const scale = scaleOf(type);
  const shift = scale - scaleOf(left.type) + scaleOf(right.type);
  const digits = (sql: string, zeros: number): string =>
    `CAST(replace(CAST(${sql} AS VARCHAR), '.', '') || '${'0'.repeat(Math.max(0, zeros))}' AS HUGEINT)`;
  const tenths = `(${digits(a, shift + 1)} // ${digits(b, -shift)})`;
  const rounded = `CAST(round(${tenths}, -1) // 10 AS DECIMAL(${MAX_PRECISION},0))`;
  return `${rounded} * ${widest(`'${formatDecimal(1n, scale)}'`, scale)}`;
}

/** Where a step needs more than 38 digits, the query fails; it never gives another value. */
function decimalSql(node: Node<'arithmetic'>, a: string, b: string): string {
  const [leftScale, rightScale] = [scaleOf(node.left.type), scaleOf(node.right.type)];
  if (node.operator === '/') return quotientSql(node, a, b);
  if (node.operator === '*') return `${widest(a, leftScale)} * ${widest(b, rightScale)}`;
  const scale = Math.max(leftScale, rightScale);
  return `${widest(a, scale)} ${node.operator} ${widest(b, scale)}`;
}

function resultSql(node: Node<'arithmetic'>, a: string, b: string): string {
  if (node.type.kind === 'decimal') return decimalSql(node, a, b);
  if (node.operator === 'div') return `${a} // ${b}`;
  // DuckDB reports an overflow for the lowest integer modulo -1.
  if (node.operator === '%' && isInteger(node.type)) return `CAST(${a} AS HUGEINT) % ${b}`;
  // `| 0` keeps DuckDB from turning `n + 1 > 0` into `n > -1`, which would hide an overflow.
  if (isInteger(node.type)) return `(${a} ${node.operator} ${b}) | 0`;
  return `${a} ${node.operator} ${b}`;
}

export function arithmeticSql(node: Node<'arithmetic'>, a: string, b: string): string {
  const result = `CAST(${resultSql(node, a, b)} AS ${sqlType(node.type)})`;
  if (['+', '-', '*'].includes(node.operator)) return result;
  return `CASE WHEN ${b} = 0 AND ${a} IS NOT NULL THEN ${failureSql('Division by zero.')} ELSE ${result} END`;
}
