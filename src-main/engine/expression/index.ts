export { testedColumns } from './landmarks';
export { mayMatch, mustMatch } from './skipping';
export { parseExpression, parsePredicate } from './syntax/parser';
export { toDuckDb } from './to-duckdb';
export { toSparkSql } from './to-spark';
export { referencedColumns, type Expression } from './tree';
export { parseClause } from './syntax/clauses';
export { parseDataType, typeSql } from './syntax/data-types';
export { parseDdl } from './syntax/ddl';
