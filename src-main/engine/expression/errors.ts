import { hasCode, LakewrightError } from '../../contract/errors';
import { literalSql } from '../duckdb/sql';
import { STRING } from './tree';

export function invalid(message: string, hint?: string, position?: number): LakewrightError {
  return new LakewrightError('invalid-expression', message, { hint, position });
}

/** For what Spark can do, and we cannot do with exactly the same result. */
export function unsupported(what: string, hint?: string, position?: number): LakewrightError {
  return invalid(
    `${what} is not supported in expressions.`,
    hint ?? 'Lakewright evaluates only what it can evaluate exactly as Spark does.',
    position,
  );
}

/** Gives a position to the refusals of code that knows only the tree. */
export function locatedAt<T>(position: number, build: () => T): T {
  try {
    return build();
  } catch (error) {
    if (!hasCode(error, 'invalid-expression') || error.data.position !== undefined) throw error;
    throw LakewrightError.from({ ...error.data, position });
  }
}

export function textSql(text: string): string {
  return literalSql(STRING, text);
}

/** SQL that fails the query if a row reaches it. */
export function failureSql(message: string, culpritSql?: string): string {
  return `error(${textSql(message)}${culpritSql ? ` || CAST(${culpritSql} AS VARCHAR)` : ''})`;
}

function editDistance(left: string, right: string): number {
  let previous = Array.from({ length: right.length + 1 }, (_, index) => index);
  for (let row = 0; row < left.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < right.length; column++) {
      const replace = (previous[column] ?? 0) + Number(left[row] !== right[column]);
      current.push(Math.min(replace, (previous[column + 1] ?? 0) + 1, (current[column] ?? 0) + 1));
    }
    previous = current;
  }
  return previous[right.length] ?? 0;
}

const SUGGESTIONS = 3;
const COMPARED_LENGTH = 64;

export function nearestNames(wanted: string, names: string[]): string[] {
  const plain = (name: string): string => name.slice(0, COMPARED_LENGTH).toLowerCase();
  return names
    .map((name) => ({ name, distance: editDistance(plain(wanted), plain(name)) }))
    .sort((left, right) => left.distance - right.distance)
    .slice(0, SUGGESTIONS)
    .map(({ name }) => name);
}
