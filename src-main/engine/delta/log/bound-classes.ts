import { literalSql } from '../../duckdb/sql';
import type { ComparedConstant, TestedColumn } from '../../model/file-index';
import { formatScalar } from '../../model/scalars';
import { INTEGER_BITS, isPrimitive, type PrimitiveType } from '../../model/schema';

/**
 * SQL that sorts a column's recorded bounds into classes, so that data skipping treats all bounds
 * in a class alike. A bound in a standard format is classed by which side of each compared constant
 * it lies on, if it is further from them than `statisticsRange` could move it. Any other bound gets
 * a class of its own, keyed by its JSON text.
 */
export interface Classifier {
  /** Parses the bound's JSON text. Null unless that is in a standard format. */
  value(json: string): string;
  /** Two grouping keys: the bound's side of the constants, and its text if that is not enough. */
  keys(json: string, value: string): [string, string];
}

const MOST_CONSTANTS = 100;
/** Beyond this, a decimal does not survive DuckDB's JSON parser. */
const DOUBLE_DIGITS = 15;
/** This margin exceeds the rounding error of a float, and so of a double too. */
const [FLOAT_SLACK, DOUBLE_SLACK] = [1e-6, 1e-12];
const [SECOND, DAY] = [1e6, 86_400e6];
/** From 1901, since older bounds allow for the legacy calendar. */
const TIMESTAMP = String.raw`"(190[1-9]|19[1-9]\d|[2-9]\d{3})-\d\d-\d\dT([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?(Z|[+-](0\d|1[0-4]):[0-5]\d)?"`;

export const textSql = (text: string): string => literalSql({ kind: 'string' }, text);
const doubleSql = (value: number): string => literalSql({ kind: 'double' }, value);

/** DuckDB writes every other JSON number with a point or an exponent. */
const isWhole = (json: string): string =>
  `NOT contains(${json}, '.') AND NOT contains(${json}, 'e')`;

function keysOf(json: string, value: string, isNear: string[], isPast: string[]): [string, string] {
  const side = isPast.map((test) => `CAST(${test} AS INTEGER)`).join(' + ') || `${value} IS NULL`;
  return [side, `CASE WHEN ${[`${value} IS NULL`, ...isNear].join(' OR ')} THEN ${json} END`];
}

function byDistance(
  marks: number[],
  slack: (mark: number, json: string) => string,
): Classifier['keys'] {
  const finite = marks.filter(Number.isFinite);
  return (json, value) =>
    keysOf(
      json,
      value,
      finite.map((mark) => `abs(${value} - ${doubleSql(mark)}) <= ${slack(mark, json)}`),
      finite.map((mark) => `${value} > ${doubleSql(mark)}`),
    );
}

/** `isSpelled` and `limit` admit only what `parseScalar` does. */
function numbers(
  isSpelled: (json: string) => string,
  limit: number,
  slack: number,
  constants: ComparedConstant[],
): Classifier {
  const marks = constants.map(({ type, value }) => Number(formatScalar(type, value)));
  return {
    value(json) {
      const number = `TRY_CAST(${json} AS DOUBLE)`;
      return `CASE WHEN ${isSpelled(json)} AND abs(${number}) < ${doubleSql(limit)} THEN ${number} END`;
    },
    // The floats nearest to zero are far apart for their size.
    keys: byDistance(marks, (mark) => doubleSql(Math.abs(mark) * slack + 1e-37)),
  };
}

function timestamps(constants: ComparedConstant[]): Classifier {
  return {
    value: (json) => `CASE WHEN regexp_full_match(${json}, '${TIMESTAMP}')
      THEN CAST(epoch_us(TRY_CAST(substr(${json}, 2, 19) AS TIMESTAMP)) AS DOUBLE) END`,
    keys: byDistance(
      constants.map(({ value }) => Number(value)),
      (_, json) => `CASE WHEN suffix(${json}, 'Z"') THEN ${2 * SECOND} ELSE ${DAY} END`,
    ),
  };
}

function strings(constants: ComparedConstant[]): Classifier | undefined {
  if (constants.some(({ value }) => typeof value !== 'string' || !value.isWellFormed()))
    return undefined;
  const marks = constants.map(({ value }) => textSql(value as string));
  return {
    value: (json) =>
      `CASE WHEN prefix(${json}, '"') AND NOT contains(${json}, '\\') THEN ${json}[2:-2] END`,
    keys: (json, value) =>
      keysOf(
        json,
        value,
        // A string maximum may have been truncated, so it covers every string that starts with it,
        // less its last character.
        marks.map((mark) => `prefix(${mark}, left(${value}, -1))`),
        // LIKE also asks whether a bound starts with its prefix.
        marks.flatMap((mark) => [
          `${value} > ${mark}`,
          `(${value} > ${mark} AND NOT prefix(${value}, ${mark}))`,
        ]),
      ),
  };
}

function byConstants(type: PrimitiveType, constants: ComparedConstant[]): Classifier | undefined {
  switch (type.kind) {
    case 'int':
    case 'long':
      return numbers(isWhole, 2 ** (INTEGER_BITS[type.kind] - 1), DOUBLE_SLACK, constants);
    case 'float':
    case 'double':
      return numbers(() => 'true', 3e38, FLOAT_SLACK, constants);
    case 'decimal': {
      if (type.precision > DOUBLE_DIGITS) return undefined;
      const pattern = `-?\\d+(\\.\\d{0,${type.scale}}0*)?`;
      const isSpelled = (json: string) => `regexp_full_match(${json}, '${pattern}')`;
      return numbers(isSpelled, 10 ** (type.precision - type.scale), DOUBLE_SLACK, constants);
    }
    case 'timestamp':
      return timestamps(constants);
    case 'string':
      return strings(constants);
    default:
      return undefined;
  }
}

/** Undefined where nearly every file would be a class of its own. */
export function classifierOf({ path, constants }: TestedColumn): Classifier | undefined {
  const type = path.at(-1)?.type;
  // No bounds are read for nested or binary columns.
  if (!type || !isPrimitive(type) || type.kind === 'binary')
    return { value: () => 'NULL', keys: (_, value) => [value, value] };
  // These types have few distinct values, so each bound can be a class of its own.
  if (['boolean', 'byte', 'short', 'date'].includes(type.kind))
    return { value: () => 'NULL', keys: (json, value) => [value, json] };
  return constants && constants.length <= MOST_CONSTANTS ? byConstants(type, constants) : undefined;
}

/** SQL over two bounds' texts and `Classifier.value`s: true wherever the minimum may be the greater. */
export function mayBeReversed(
  { path }: TestedColumn,
  [min, max]: [string, string],
  [low, high]: [string, string],
): string {
  const onlyOneParses = `(${low} IS NULL) <> (${high} IS NULL) AND ${min} <> ${max}`;
  if (path.at(-1)?.type.kind !== 'timestamp')
    return `${onlyOneParses} OR (${low} >= ${high} AND ${min} <> ${max})`;
  // A timestamp's value leaves out its fraction and its offset.
  const offset = (json: string) => `regexp_extract(${json}, '[+-]\\d\\d:\\d\\d"$')`;
  return `${onlyOneParses} OR ${low} > ${high}
    OR (${low} = ${high} AND (${min} > ${max} OR length(${min}) <> length(${max})))
    OR (NOT (suffix(${min}, 'Z"') AND suffix(${max}, 'Z"')) AND ${offset(min)} <> ${offset(max)})`;
}
