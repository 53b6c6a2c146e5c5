export { mayMatch, mustMatch } from './skipping';
export { parseExpression, parsePredicate } from './syntax/parser';
export { toDuckDb } from './to-duckdb';
export { toSparkSql } from './to-spark';
export { referencedColumns, type Expression } from './tree';
