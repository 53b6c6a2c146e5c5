import { ParserRuleContext, type Token } from 'antlr4ng';
import * as Sql from 'dt-sql-parser/dist/lib/spark/SparkSqlParser.js';
import type { Call, Expression, Item, Name, Query, Span, Star } from '../tree';
import { wordOf } from './dialect';
import { present, tokensOf, type StatementSource } from './source';

type Node = ParserRuleContext;

const KEYWORD_LITERAL = /^(NULL|TRUE|FALSE)$/i;

export function callOf(
  name: string,
  at: Span,
  operands: Expression[],
  clauses: Expression[] = [],
): Call {
  return { kind: 'call', name, operands, clauses, isWindowed: false, start: at.start, end: at.end };
}

function isExpression(node: Node): boolean {
  return (
    node instanceof Sql.BooleanExpressionContext ||
    node instanceof Sql.ValueExpressionContext ||
    node instanceof Sql.PrimaryExpressionContext ||
    node instanceof Sql.ColumnNameContext
  );
}

/** Whether it is a value in VALUES or an assignment. */
function isWritten({ parent }: Node): boolean {
  if (!parent || parent instanceof Sql.QuerySpecificationContext) return false;
  return (
    [Sql.QueryPrimaryContext, Sql.AssignmentContext, Sql.NotMatchedActionContext].some(
      (kind) => parent instanceof kind,
    ) || isWritten(parent)
  );
}

/** Turns the library's parse tree of an expression into ours. */
export class ExpressionReader {
  constructor(
    private readonly source: StatementSource,
    private readonly query: (node: Sql.QueryContext) => Query,
  ) {}

  /** The outermost expressions in a clause, in order. */
  all(node: Node | null | undefined): Expression[] {
    if (!node) return [];
    return isExpression(node) ? [this.#expression(node)] : this.#inside(node);
  }

  one(node: Node | null | undefined): Expression {
    return present(this.all(node)[0]);
  }

  item(node: Sql.NamedExpressionContext): Item {
    const { file } = this.source;
    const star = node.tableAllColumns();
    const expression = star ? this.#star(star) : this.one(node.selectExpressionColumnName());
    const aliases = file.names(node.errorCapturingIdentifier() ?? node.identifierList());
    return { expression, aliases, ...file.span(node) };
  }

  #inside(node: Node): Expression[] {
    return (node.children ?? []).flatMap((child) =>
      child instanceof ParserRuleContext ? this.all(child) : [],
    );
  }

  #expression(node: Node): Expression {
    if (node instanceof Sql.BooleanExpressionContext) return this.#condition(node);
    if (node instanceof Sql.ValueExpressionContext) {
      const operator = node._operator?.text ?? node.comparisonOperator()?.getText();
      if (!operator) return this.one(node.primaryExpression());
      return callOf(operator.toLowerCase(), this.source.file.span(node), this.#inside(node));
    }
    const isPrimary = node instanceof Sql.PrimaryExpressionContext;
    return this.#suffixed(isPrimary ? this.#primary(node) : this.#reference(node), node);
  }

  #suffixed(expression: Expression, node: Node): Expression {
    const { file, hidden } = this.source;
    const last = present(node.stop);
    const suffixes = hidden.suffixes.get(last) ?? [];
    hidden.suffixes.delete(last);
    return suffixes.reduce((operand: Expression, tokens) => {
      const [first, second, third] = tokens;
      const at = file.span(node, tokens.at(-1));
      if (wordOf(second) !== ':' || !third)
        return callOf(wordOf(first).toLowerCase(), at, [operand]);
      return { kind: 'cast', operand, type: file.slice(file.span(third, tokens.at(-1))), ...at };
    }, expression);
  }

  #condition(node: Sql.BooleanExpressionContext): Expression {
    const at = this.source.file.span(node);
    const [value, predicate, query] = [node.valueExpression(), node.predicate(), node.query()];
    if (query) return { kind: 'exists', query: this.query(query), ...at };
    if (!value) return callOf(node._operator?.text?.toLowerCase() ?? 'not', at, this.#inside(node));
    const operand = this.one(value);
    if (!predicate) return operand;
    const listed = predicate.query();
    if (listed) return { kind: 'in-query', operand, query: this.query(listed), ...at };
    const kind = wordOf(predicate._kind).toLowerCase();
    const name = kind === 'distinct' ? '<=>' : predicate.KW_IS() ? `is-${kind}` : kind;
    return callOf(name, at, [operand, ...this.#inside(predicate)]);
  }

  #reference(node: Node): Expression {
    const { file } = this.source;
    const at = file.span(node);
    const text = file.slice(at);
    if (KEYWORD_LITERAL.test(text) || (/^DEFAULT$/i.test(text) && isWritten(node)))
      return { kind: 'literal', text, ...at };
    return { kind: 'reference', parts: file.names(node), ...at };
  }

  #star(node: Node): Star {
    const { file, hidden } = this.source;
    const star = present(node.stop);
    const paths: Token[][] = [];
    for (const token of hidden.exceptions.get(star) ?? []) {
      if (token.text === ',' || paths.length === 0) paths.push([]);
      paths.at(-1)?.push(token);
    }
    hidden.exceptions.delete(star);
    const except = paths.map((path) => file.names(path));
    const qualifier = file.names(tokensOf(node).slice(0, -1));
    return { kind: 'star', qualifier, except, ...file.span(node) };
  }

  #primary(node: Sql.PrimaryExpressionContext): Expression {
    const { file } = this.source;
    const at = file.span(node);
    const names = (): Name[] => node.identifier().flatMap((each) => file.names(each));
    const [constant, query, type] = [node.constant(), node.query(), node.dataType()];
    if (node.columnNamePath() ?? node.getChildCount() === 1) {
      if (constant)
        return { kind: constant.interval() ? 'interval' : 'literal', text: file.slice(at), ...at };
      return node.ASTERISK() ? this.#star(node) : this.#reference(node);
    }
    if (node.ASTERISK()) return this.#star(node);
    if (query) return { kind: 'scalar', query: this.query(query), ...at };
    if (node.KW_IDENTIFIER()) throw this.source.unsupported('IDENTIFIER(…)', node);
    if (type) {
      const operand = this.one(node.expression(0));
      return { kind: 'cast', operand, type: file.slice(file.span(type)), ...at };
    }
    if (node.ARROW())
      return { kind: 'lambda', parameters: names(), body: this.one(node.expression(0)), ...at };
    if (node.KW_STRUCT() ?? node.namedExpression(0))
      return {
        kind: 'struct',
        items: node.namedExpression().map((each) => this.item(each)),
        ...at,
      };
    if (node.LEFT_BRACKET()) return callOf('[]', at, this.#inside(node));
    if (node.DOT()) {
      const base = this.one(node.primaryExpression());
      return { kind: 'field', base, name: present(names()[0]), ...at };
    }
    if (node.KW_CASE()) return this.#case(node, at);
    return wordOf(node.start) === '(' ? this.one(node.expression(0)) : this.#call(node, at);
  }

  #case(node: Sql.PrimaryExpressionContext, at: Span): Call {
    const branches = node.whenClause();
    const tests = branches.map((branch) => this.one(branch._condition));
    const results = branches.map((branch) => this.one(branch._result));
    const subject = node.expression().find((each) => each !== node._elseExpression);
    const clauses = subject ? [callOf('in', at, [this.one(subject), ...tests])] : tests;
    return callOf('case', at, [...results, ...this.all(node._elseExpression)], clauses);
  }

  #call(node: Sql.PrimaryExpressionContext, at: Span): Call {
    const { file } = this.source;
    const named = node.functionName();
    let name = (
      named ? this.source.qualifiedName(named).parts.join('.') : wordOf(node.start)
    ).toLowerCase();
    if (node.datetimeUnit()) name = name.endsWith('add') ? 'timestampadd' : 'timestampdiff';
    const window = node.windowSpec();
    const trailing: unknown[] = [window, node.booleanExpression()];
    const operands = (node.children ?? []).flatMap((child) =>
      child instanceof ParserRuleContext && child !== named && !trailing.includes(child)
        ? this.all(child)
        : [],
    );
    if (node._field) {
      const unit = file.span(node._field);
      operands.unshift({ kind: 'literal', text: `'${file.slice(unit)}'`, ...unit });
    }
    const clauses = [...this.all(node.booleanExpression()), ...this.all(window)];
    const isDistinct = Boolean(node.setQuantifier()?.KW_DISTINCT());
    return { ...callOf(name, at, operands, clauses), isWindowed: window !== null, isDistinct };
  }
}
