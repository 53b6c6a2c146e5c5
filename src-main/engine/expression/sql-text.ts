import { literalSql } from '../duckdb/sql';
import { STRING } from './tree';

export function textSql(text: string): string {
  return literalSql(STRING, text);
}

/** SQL that fails the query if a row reaches it. */
export function failureSql(message: string, culpritSql?: string): string {
  return `error(${textSql(message)}${culpritSql ? ` || CAST(${culpritSql} AS VARCHAR)` : ''})`;
}
