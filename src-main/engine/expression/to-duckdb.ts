import { columnSql, literalSql, quoteName, sqlNames, sqlType } from '../duckdb/sql';
import { childrenOf, isPrimitive, type Schema } from '../model/schema';
import { arithmeticSql } from './arithmetic';
import { isTotal } from './casts/cast';
import { castSql } from './casts/sql';
import { definitionOf } from './functions';
import { subscriptSql } from './functions/collections';
import { textSql } from './sql-text';
import { tooComplex } from './syntax/limits';
import { toSparkSql } from './to-spark';
import { operandsOf, type Expression, type Node } from './tree';

type Compile = (expression: Expression) => string;

/** Some translations repeat an operand, so nesting them multiplies the length. */
const LENGTH_ALLOWANCE = 1_000_000;
const LENGTH_PER_CHARACTER = 100;

function canFail(node: Expression): boolean {
  if (node.kind === 'arithmetic' || node.kind === 'subscript') return true;
  if (node.kind === 'cast' && !isTotal(node.operand.type, node.type)) return true;
  if (node.kind === 'call' && definitionOf(node).canFail) return true;
  return operandsOf(node).some(canFail);
}

/** Spark short-circuits AND and OR, which `n <> 0 AND 1 / n > 2` relies on. DuckDB does not. */
function junctionSql({ kind, operands }: Node<'and' | 'or'>, compile: Compile): string {
  const parts = operands.map(compile);
  const joined = `(${parts.join(` ${kind.toUpperCase()} `)})`;
  const guards = parts.slice(0, Math.max(0, operands.findLastIndex(canFail)));
  if (guards.length === 0) return joined;
  const decided = kind === 'and' ? 'FALSE' : 'TRUE';
  const exits = guards.map((guard) => `WHEN ${guard} = ${decided} THEN ${decided}`);
  return `CASE ${exits.join(' ')} ELSE ${joined} END`;
}

function memberSql({ operand, field }: Node<'member'>, compile: Compile): string {
  const fields = childrenOf(operand.type);
  return `(${compile(operand)}).${quoteName(sqlNames(fields)[fields.indexOf(field)] ?? '')}`;
}

function callSql(node: Node<'call'>, compile: Compile): string {
  const sql = definitionOf(node).sql(node.operands.map(compile), node);
  return isPrimitive(node.type) ? `CAST(${sql} AS ${sqlType(node.type)})` : sql;
}

function nodeSql(node: Expression, schema: Schema, compile: Compile): string {
  switch (node.kind) {
    case 'literal':
      return literalSql(node.type, node.value);
    case 'column':
      return columnSql(schema, node.path);
    case 'member':
      return memberSql(node, compile);
    case 'and':
    case 'or':
      return junctionSql(node, compile);
    case 'not':
      return `(NOT ${compile(node.operand)})`;
    case 'is-null':
      return `(${compile(node.operand)} IS NULL)`;
    case 'compare': {
      const operator = node.operator === '<=>' ? 'IS NOT DISTINCT FROM' : node.operator;
      return `(${compile(node.left)} ${operator} ${compile(node.right)})`;
    }
    case 'in':
      return `(${compile(node.operand)} IN (${node.list.map(compile).join(', ')}))`;
    case 'like': {
      const escape = node.pattern.includes('\\') ? " ESCAPE '\\'" : '';
      return `(${compile(node.operand)} LIKE ${textSql(node.pattern)}${escape})`;
    }
    case 'arithmetic':
      return arithmeticSql(node, compile(node.left), compile(node.right));
    case 'case': {
      const branches = node.branches.map(
        ({ when, then }) => `WHEN ${compile(when)} THEN ${compile(then)}`,
      );
      return `CASE ${branches.join(' ')} ELSE ${compile(node.otherwise)} END`;
    }
    case 'cast':
      return castSql(node, compile(node.operand));
    case 'subscript':
      return subscriptSql(node, compile(node.operand), compile(node.key));
    case 'call':
      return callSql(node, compile);
  }
}

/** SQL over a scan of `schema` whose value is Spark's, in the type `sqlType(expression.type)`. */
export function toDuckDb(expression: Expression, schema: Schema): string {
  const limit = LENGTH_ALLOWANCE + LENGTH_PER_CHARACTER * toSparkSql(expression).length;
  const compile: Compile = (node) => {
    const sql = nodeSql(node, schema, compile);
    if (sql.length > limit) throw tooComplex();
    return sql;
  };
  return compile(expression);
}
