import type { ColumnRange } from '../../model/data-file';
import { INTEGER_BITS, isInteger, namedField, type DataType } from '../../model/schema';
import { isExact, isFloating, scaleOf } from '../numeric-types';
import { textSql } from '../sql-text';
import { toDuckDb } from '../to-duckdb';
import { columnAt, type Expression } from '../tree';
import { cast, isLossless } from './cast';

/** The column of a relation that holds the value under test. */
export const VALUE = 'value';
const EXACT_DIGITS = { float: 6, double: 15 };

/** SQL conditions on a value that is not null. */
export interface CastTests {
  fails: string;
  /** Only meaningful where `fails` is false. */
  isInexact: string;
}

/** Text may spell one value in many ways, so only what the new type cannot hold counts as lost. */
function textLossSql(to: DataType, sql: (type?: DataType) => string): string {
  const text = `trim(${sql()})`;
  const has = (pattern: string) => `regexp_matches(${text}, ${textSql(pattern)})`;
  const digitsBeyond = (places: number) => has(String.raw`\.\d{${places}}\d*[1-9]`);
  // Leading zeros carry meaning in codes.
  const isPadded = has(String.raw`^[+-]?0\d`);
  if (isExact(to)) return `(${isPadded} OR ${digitsBeyond(scaleOf(to))})`;
  if (to.kind === 'float' || to.kind === 'double') {
    const digits = (of: string) =>
      `trim(regexp_replace(regexp_replace(${of}, '[eE].*', ''), '[^0-9]', '', 'g'), '0')`;
    const same = `${digits(text)} = ${digits(`CAST(${sql(to)} AS VARCHAR)`)}`;
    const inRange = `isfinite(${sql(to)}) AND abs(${sql(to)}) > 1e-37`;
    const fits = `length(${digits(text)}) <= ${EXACT_DIGITS[to.kind]} AND ${inRange}`;
    return `(${isPadded} OR NOT (${same} OR (${fits})))`;
  }
  if (to.kind === 'date') return has(String.raw`\d[ T].*[^0:.Z ]`);
  if (to.kind !== 'timestamp') return 'FALSE';
  const hasOffset = to.zoned ? 'FALSE' : has(String.raw`:.*[+-].*[1-9]`);
  return `(${digitsBeyond(to.unit === 'nanos' ? 9 : 6)} OR ${hasOffset})`;
}

/** Throws if Lakewright cannot make the cast exactly as Spark does. */
export function castTests(from: DataType, to: DataType): CastTests {
  const field = namedField(VALUE, from);
  const value = columnAt([field]);
  const compile = (expression: Expression) => `(${toDuckDb(expression, [field])})`;
  const sql = (type?: DataType) => compile(type ? cast(value, type, 'null') : value);
  const fails = `${sql(to)} IS NULL`;
  if (from.kind === 'string') return { fails, isInexact: textLossSql(to, sql) };
  if (isLossless(from, to) || to.kind === 'string') return { fails, isInexact: 'FALSE' };
  const back = compile(cast(cast(value, to, 'null'), from, 'null'));
  // Spark saturates 2^63 back to the largest long, which would hide the rounding.
  const saturates =
    from.kind === 'long' && isFloating(to) ? ` OR ${sql()} = 9223372036854775807` : '';
  return { fails, isInexact: `(${back} IS DISTINCT FROM ${sql()}${saturates})` };
}

/** Whether a file's bounds alone prove that every value converts exactly. */
export function fitsByBounds(from: DataType, to: DataType, { min, max }: ColumnRange): boolean {
  if (isLossless(from, to)) return true;
  if (!isExact(from) || typeof min !== 'bigint' || typeof max !== 'bigint') return false;
  if (!isExact(to) || scaleOf(to) < scaleOf(from)) return false;
  const factor = 10n ** BigInt(scaleOf(to) - scaleOf(from));
  const limit = isInteger(to)
    ? 2n ** BigInt(INTEGER_BITS[to.kind] - 1)
    : 10n ** BigInt(to.kind === 'decimal' ? to.precision : 0);
  return min * factor > -limit && max * factor < limit;
}
